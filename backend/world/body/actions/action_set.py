"""All the actions of one body: which it may choose, and how users and networks name them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, pairwise
from typing import Any

import numpy as np

from ....errors import ChoreographyError, suggest
from ...geometry.arrays import Array
from ...state import STEP_RATE
from ..ways import SWORD
from .action import FLY, FREE, INVOLUNTARY, ROLES, Action, Impact, numbered
from .playing import Playing, foot_pace

STANDING_PACE = 0.12  # metres a second


@dataclass(frozen=True)
class ActionSet:
    """One body's actions. An action's place in the set is its index in the networks; its id is for users."""

    body: str
    actions: tuple[Action, ...]
    ways: tuple[str, ...] = (SWORD,)  # in which the fighter fights
    barred: frozenset[int] = frozenset()  # the ids of actions that only a key plays, whatever its ways

    def __post_init__(self) -> None:
        if any(action.role not in ROLES or not action.seconds > 0 or action.decision_steps < 1 for action in self):
            raise ValueError(f"an action of the {self.body} has an unknown role or no length")
        if not self.with_role("idle"):
            raise ValueError(f"the {self.body} has no idle action")

    def __iter__(self) -> Iterator[Action]:
        return iter(self.actions)

    def __len__(self) -> int:
        return len(self.actions)

    def index(self, action: Action) -> int:
        return self._indices[action.id]

    def with_role(self, *roles: str) -> list[Action]:
        return [action for action in self if action.role in roles]

    def usable(self, *roles: str) -> list[Action]:
        """Those of these roles that the fighter plays by itself. Its own clips come first."""
        return [action for action in self._repertoire if action.role in roles]

    @cached_property
    def is_usable(self) -> Array:
        """Which actions the fighter plays by itself."""
        suits = [not action.ways or bool({*action.ways} & {*self.ways}) for action in self]
        return np.array(suits) & [action.id not in self.barred for action in self]

    @cached_property
    def idle(self) -> Action:
        return self.usable("idle")[0]

    @cached_property
    def flying(self) -> tuple[Action, ...]:
        """Its beat of the wings and then its glide, if it has those: the shortest and the longest of the role fly.

        A fighter's own clips come before what its networks have learned.
        """
        usable = self.usable(FLY)
        found = sorted([each for each in usable if each.like is not None] or usable, key=lambda each: each.seconds)
        return (*found[:1], *found[1:][-1:])

    def find(self, key: str | int, where: str = "") -> Action:
        """The action with this name or id. One that has been renamed still answers to its `numbered` name."""
        if action := self._by_key.get(key.strip().lower() if isinstance(key, str) else key):
            return action
        remedy = suggest(str(key), [*(action.name for action in self), FREE])
        raise ChoreographyError(f"{self.body}{where}: no action {key!r}; {remedy}")

    def reaction(self, kind: str) -> Action | None:
        """For a flinch, a stagger, a knock_down or a death. With one flinch alone, a body staggers in that."""
        found = self.usable({"knock_down": "fall", "death": "death"}.get(kind, "reaction"))
        return found[kind == "stagger" and len(found) > 1] if found else None

    def keyed(self, key: str | int, where: str = "") -> Action | None:
        """The action that a key names; None if it frees the body."""
        return None if str(key).strip().lower() == FREE else self.find(key, where)

    def choices(self, playing: Playing, released: bool = False) -> Array:
        """Which actions the model may pick for the next step. Only a blow, or a `free` key, interrupts an action."""
        role = playing.action.role
        if playing.may_choose or released:
            fallen = role in ("fall", "death") and self.having("rise").any()
            allowed = self.having("rise") if fallen else ~self.having("rise", "death", FLY)  # those must be keyed
            return allowed & self.is_usable
        allowed = self.having("reaction", "fall") & (role not in ("reaction", "fall", "rise", "death"))
        allowed[self.index(playing.action)] = True
        return allowed

    def sized(self, body: str, scale: float) -> "ActionSet":
        """For a fighter `scale` times the size. Times go with its square root, so that all falls at the same g."""
        if scale == 1:
            return ActionSet(body, self.actions)
        slower = math.sqrt(scale)
        return ActionSet(
            body,
            tuple(
                replace(
                    action,
                    seconds=action.seconds * slower,
                    velocity=(action.velocity[0] * slower, action.velocity[1] * slower),
                    impact=action.impact and action.impact.sized(scale),
                    twists=tuple(each / scale for each in action.twists),
                )
                for action in self
            ),
        )

    @cached_property
    def standing(self) -> Array:
        """Which actions stay on the spot."""
        return np.array([action.speed < STANDING_PACE and not action.turn for action in self])

    def gait_for(self, motion: Array, leg_length: float, current: Action) -> Action:
        """The gait that needs the least warping to follow a root motion (x, y, z, turn)."""
        pace = max(foot_pace(motion, leg_length), 1e-3)
        # What turning adds to the pace counts as walking forwards, so that a turn on the spot is a walk.
        forwards = motion[2] * STEP_RATE + 0.5 * (pace - math.hypot(motion[0], motion[2]) * STEP_RATE)
        direction = math.atan2(motion[0] * STEP_RATE, forwards)

        def misfit(gait: Action) -> float:
            angle = math.remainder(direction - math.atan2(*gait.velocity), math.tau)
            return 1.5 * abs(angle) + abs(math.log(pace / gait.speed)) - 0.25 * (gait.id == current.id)

        return min(self.usable("travel"), key=misfit, default=self.idle)

    @cached_property
    def speeds(self) -> Array:
        """Of each action, in metres a second."""
        return np.array([action.speed for action in self])

    @cached_property
    def forwards(self) -> Array:
        """For each action 1 if it advances, -1 if it retreats, and otherwise 0."""
        return np.sign([action.velocity[1] for action in self])

    @cached_property
    def forced(self) -> Array:
        """Which actions only a blow or a key brings about."""
        return self.having(*INVOLUNTARY)

    @cached_property
    def longest_range(self) -> float:
        """Of the attacks that the fighter chooses."""
        return max((attack.range for attack in self.usable("attack")), default=0.0)

    @cached_property
    def top_speed(self) -> float:
        """Metres a second that the fastest gait can be stretched to."""
        return 1.4 * max((gait.speed for gait in self.usable("travel")), default=0.0)

    def to_json(self) -> list[dict[str, Any]]:
        """Limits that repeat those of the action before are left out: an imported body has a thousand alike."""
        items = [action.to_json() for action in self]
        for item, (before, action) in zip(items[1:], pairwise(self), strict=True):
            if (action.jolts, action.twists) == (before.jolts, before.twists):
                del item["jolts"], item["twists"]
        return items

    @classmethod
    def from_json(cls, body: str, data: list[dict[str, Any]]) -> "ActionSet":
        actions: list[Action] = []
        for item in data:
            given: dict[str, Any] = {"jolts": actions[-1].jolts, "twists": actions[-1].twists} if actions else {}
            given |= {name: tuple(value) if isinstance(value, list) else value for name, value in item.items()}
            actions.append(Action(**{**given, "impact": Impact(**item["impact"]) if item["impact"] else None}))
        return cls(body, tuple(actions))

    @cached_property
    def _by_key(self) -> dict[str | int, Action]:
        keys: dict[str | int, Action] = {numbered(action.id): action for action in self}
        return keys | {action.id: action for action in self} | {action.name: action for action in self}

    @cached_property
    def _repertoire(self) -> list[Action]:
        return sorted(compress(self, self.is_usable), key=lambda action: action.like is None)

    @cached_property
    def _indices(self) -> dict[int, int]:
        return {action.id: index for index, action in enumerate(self)}

    def having(self, *roles: str) -> Array:
        """Which actions have one of these roles. The array is shared, and must not be changed."""
        if roles not in self._masks:
            self._masks[roles] = np.array([action.role in roles for action in self])
        return self._masks[roles]

    @cached_property
    def _masks(self) -> dict[tuple[str, ...], Array]:
        return {}
