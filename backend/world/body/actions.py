"""Named actions, and the weightless clock that moves a body through them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import compress, pairwise
from typing import Any

import numpy as np

from ...errors import ChoreographyError, suggest
from ..geometry.arrays import Array
from ..state import STEP_RATE
from .holds import Hold
from .phases import Phases
from .ways import PLAIN_STYLE, SWORD, USUAL

FREE = "free"  # the key that hands a body back to the model
OTHER = "other"  # the role of a recorded action of which nothing is known
FLY = "fly"  # the role of a beat of the wings, or a glide
LOOP_ROLES = ("idle", "travel", "guard", OTHER, FLY)
# A .blend stores a role by its place here.
ROLES = (
    *("idle", "travel", "guard", "turn", "attack", "dodge", "display", "reaction", "fall", "rise", "death"),
    *(OTHER, FLY),
)
_INVOLUNTARY = ("reaction", "fall", "death")

DECISION_STEPS = 6  # a loop is reconsidered this often; choosing at every step would never leave it at temperature 0
BLEND_STEPS = 6
MAX_LAYERS = 4
STANDING_PACE = 0.12  # metres a second
CADENCE = (0.6, 1.9)  # slowest and fastest playback of a gait; beyond them only the stride changes


@dataclass(frozen=True)
class Impact:
    """The moment at which an attack strikes."""

    progress: float
    part: str  # the joint at which the striking capsule ends
    range: float = 0.0  # metres between the roots, at its start, from which it strikes a standing opponent
    lunge: float = 0.0  # metres that the root has gone by then, if PoseGPT has learned to lunge by more and by less

    def sized(self, scale: float) -> "Impact":
        return replace(self, range=self.range * scale, lunge=self.lunge * scale)

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "lunge" or value}


@dataclass(frozen=True)
class Action:
    name: str
    id: int  # permanent: timeline keys store it
    role: str
    seconds: float
    velocity: tuple[float, float] = (0.0, 0.0)  # mean (x, z) metres a second in the body's frame
    turn: float = 0.0  # degrees to the left, over the whole action
    impact: Impact | None = None
    contacts: tuple[str, ...] = ()  # per foot, a "1" for each evenly spaced sample at which it is on the ground
    jolts: tuple[float, ...] = ()  # per joint, the source clip's largest second difference in metres
    twists: tuple[float, ...] = ()  # the same for each bone's twist, in degrees
    decision_steps: int = DECISION_STEPS  # 1 for a loop that is learned from recordings, which change on any step
    ways: tuple[str, ...] = ()  # of fighting, in which a free fighter chooses it. With none, it does in all
    performances: tuple[str, ...] = ()  # what each of those that PoseGPT knows is marked with, if there are several
    like: int | None = None  # of a clip with a role: the id of the learned action that the networks see in its place

    @cached_property
    def loops(self) -> bool:
        return self.role in LOOP_ROLES

    @cached_property
    def is_involuntary(self) -> bool:
        """Whether only a blow or a key brings it about."""
        return self.role in _INVOLUNTARY

    @cached_property
    def is_down(self) -> bool:
        """Whether the body is on the ground in it, or on its way there or back."""
        return self.role in ("fall", "rise", "death")

    @property
    def kind(self) -> str:
        return "loop" if self.loops else "once"

    @cached_property
    def speed(self) -> float:
        return math.hypot(*self.velocity)

    @cached_property
    def limits(self) -> Array:
        """`jolts` and `twists` (2, P), in metres and radians."""
        return np.array([self.jolts, np.radians(self.twists)])

    @property
    def range(self) -> float:
        return self.impact.range if self.impact else 0.0

    @cached_property
    def marks(self) -> tuple[str, ...]:
        """What each of its performances is marked with. There is at least one."""
        return self.performances or (USUAL,)

    def cadence(self, pace: float) -> float:
        """Playback rate of a gait at `pace` metres a second. Cadence and stride share a change of speed equally."""
        return min(max(math.sqrt(pace / self.speed), CADENCE[0]), CADENCE[1])

    def to_json(self) -> dict[str, Any]:
        item = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "like"}
        item["impact"] = self.impact and self.impact.to_json()
        for name in ("ways", "performances"):
            if not item[name]:
                del item[name]
        return item


@dataclass(frozen=True)
class Playing:
    """Where a body is in its current action."""

    action: Action
    progress: float = 0.0  # 0 to 1
    age: int = 0  # steps since it began
    speed: float = 1.0
    outgoing: "Playing | None" = None  # the action that is still fading out
    delay: float = 0.0  # the share of a step after its first at which it really begins: frames fall between steps
    under: "Playing | None" = field(default=None, repr=False)  # all that played before, with its own fades
    hold: Hold | None = None
    phases: Phases | None = None  # where they have speeds of their own; `speed` then follows them
    performance: int = 0  # which of the action's
    style: tuple[float, ...] = PLAIN_STYLE
    lunge: float = 1.0  # times an attack's own travel

    @property
    def mark(self) -> str:
        """Of its performance."""
        return self.action.marks[self.performance]

    @property
    def style_row(self) -> list[float]:
        """Its performance, its lunge and its style, as a take stores them."""
        return [self.performance, self.lunge, *self.style]

    def styled_as(self, row: Sequence[float]) -> "Playing":
        """With what a `style_row` says. A performance that the action no longer has becomes its first."""
        performance, lunge, *style = row
        performance = int(performance) if 0 <= performance < len(self.action.marks) else 0
        return replace(self, performance=performance, lunge=lunge, style=tuple(style))

    @property
    def blend(self) -> float:
        """This action's share of the pose; what played before has the rest."""
        share = min((self.age + 1 - self.delay) / BLEND_STEPS, 1.0) if self.outgoing else 1.0
        return share * share * (3 - 2 * share)

    @property
    def layers(self) -> list[tuple["Playing", float]]:
        """The actions that show, newest first, with their shares. A fade that is cut into runs on underneath."""
        found: list[tuple[Playing, float]] = []
        now, left = self, 1.0
        while (below := now.under or now.outgoing) and len(found) < MAX_LAYERS - 1:
            found.append((now, left * now.blend))
            now, left = below, left - found[-1][1]
        return [*found, (now, left)]

    @property
    def stride(self) -> float:
        """Steps of the action at its own speed that this step has covered. A delayed start covers fewer."""
        if self.age:
            return self.speed * self.unheld * (1 - self.delay * (self.age == 1))
        return min(self.progress * self.action.seconds * STEP_RATE, self.speed)

    @property
    def unheld(self) -> float:
        """The share of its speed that a hold has left it on this step."""
        return self.hold.speed_at(self.age - 1) if self.hold else 1.0

    @property
    def steps_left(self) -> float:
        held = self.hold.steps - self.hold.lost_by(self.age) if self.hold else 0.0
        if self.phases:
            return self.phases.end - self.phases.skipped - self._without_hold(self.age) + held
        return (1 - self.progress) * self.action.seconds * STEP_RATE / self.speed + held

    @property
    def seconds_to_impact(self) -> float:
        """At the action's own speed. It is negative after the impact, and infinite for an action without one."""
        impact = self.action.impact
        return (impact.progress - self.progress) * self.action.seconds if impact else math.inf

    @property
    def finished(self) -> bool:
        """Whether a one-shot has no room for another step. Death never finishes."""
        return not self.action.loops and self.action.role != "death" and self.steps_left < 1 - 1e-6

    @property
    def may_choose(self) -> bool:
        return self.finished or (self.action.loops and (self.age + 1) % self.action.decision_steps == 0)

    def rate(self, pace: float) -> float:
        """Playback rate. `pace` is the speed of the feet over the ground in the last step, in metres a second."""
        return self.action.cadence(pace) if self.action.role == "travel" else self.speed

    def advanced(self, pace: float) -> "Playing":
        """The same action one step later."""
        speed, steps = self.speed, self.rate(pace)
        if self.phases:
            speed = steps = self.phases.speed_between(self._without_hold(self.age), self._without_hold(self.age + 1))
        steps *= 1 if self.age else 1 - self.delay
        if self.hold:
            steps *= self.hold.speed_at(self.age)
        progress = self.progress + steps / (self.action.seconds * STEP_RATE)
        progress = progress % 1.0 if self.action.loops else min(progress, 1.0)
        fading = self.age + 2 - self.delay < BLEND_STEPS
        outgoing = self.outgoing.advanced(pace) if self.outgoing and fading else None
        under = self.under.advanced(pace) if self.under and fading else None
        timing = self.delay, under, self.hold, self.phases
        manner = self.performance, self.style, self.lunge
        return Playing(self.action, progress, self.age + 1, speed, outgoing, *timing, *manner)

    def _without_hold(self, age: int) -> float:
        """The steps since it began, less those that a hold has added."""
        return age - self.hold.lost_by(age) if self.hold else age

    def with_each(self, changed: Callable[["Playing"], "Playing"]) -> "Playing":
        """With one change made to itself, and to every action that is fading out under it."""
        if not (self.outgoing or self.under):
            return changed(self)
        outgoing = self.outgoing and self.outgoing.with_each(changed)
        under = self.under and self.under.with_each(changed)
        return replace(changed(self), outgoing=outgoing, under=under)

    def cut_to(self, start: "Playing", pace: float) -> "Playing":
        """One step later, beginning `start`, while whichever action shows most fades out."""
        leading = self.outgoing if self.outgoing and self.blend < 0.5 else self
        outgoing = replace(leading, outgoing=None, under=None).advanced(pace)
        return replace(start, outgoing=outgoing, under=self.advanced(pace) if self.outgoing else None)

    def followed_by(self, action: Action, pace: float) -> "Playing":
        """One step later, given the action chosen for it."""
        if action.id == self.action.id and not self.finished:
            return self.advanced(pace)
        return self.keyed(Playing(action), pace)

    def keyed(self, start: "Playing", pace: float) -> "Playing":
        """As `cut_to`, but a loop that is playing goes on, and gaits keep their phase: all start on the same foot."""
        if start.action.loops and start.action.id == self.action.id:
            return replace(self.advanced(pace), speed=start.speed)
        in_stride = start.action.role == self.action.role == "travel"
        in_phase = replace(start, progress=self.advanced(pace).progress, delay=0.0)
        return self.cut_to(in_phase if in_stride else start, pace)

    def joining(self, recorded: "Playing", pace: float) -> "Playing":
        """One step later, at the action and progress of a recorded step. It fades in unless it is playing already."""
        own = self.advanced(pace)
        seconds_apart = abs(math.remainder(own.progress - recorded.progress, 1)) * own.action.seconds
        if own.action.id == recorded.action.id and seconds_apart < 0.08:
            timed = replace(own, progress=recorded.progress, speed=recorded.speed)
            if own.performance == recorded.performance:
                return replace(timed, style=recorded.style, lunge=recorded.lunge)
        return self.cut_to(replace(recorded, age=0), pace)


def numbered(number: int) -> str:
    """The name of an action that has been given none."""
    return f"action_{number}"


def foot_pace(motion: Array, leg_length: float) -> float:
    """Metres a second that the feet cover for a root motion (x, y, z, turn). Turning on the spot takes steps too."""
    x, _, z, turn = motion.tolist()
    return (math.hypot(x, z) + 0.4 * leg_length * abs(turn)) * STEP_RATE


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
        return self.having(*_INVOLUNTARY)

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
