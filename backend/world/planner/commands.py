"""What the planner hands to the rollout."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..body.actions import Action, Playing
from ..choreography.choreography import Hit
from ..geometry.arrays import Array
from ..state import STEP_RATE
from ..take.recording import Recorded
from ..take.take import Take
from .step_notes import NO_NOTES, StepNotes

LOOK_AHEAD = 3 * STEP_RATE  # steps before a hit, a lock or a first path key in which the body may set off for it


class KeyedBlow(NamedTuple):
    """On each step of a hit's attack, up to the first one at or after its frame."""

    on: int
    parts: tuple[int, ...]  # the target's joints that count
    early: float  # 1 on the steps before the last; on that, how much of a step earlier the blow really lands
    reaction: str | None
    knock_back: float | None


@dataclass(frozen=True)
class Command:
    """Overrides for one body on one step. The default leaves everything to the model."""

    start: Playing | None = None  # an action to begin or, if it has an age, to go on with from exactly there
    held: bool = False  # a keyed action is playing, so the model does not choose
    release: bool = False  # the model chooses now, even in the middle of a one-shot
    goal: Array | None = None  # where the root must be `steps` from now; a height other than NaN picks the layer
    standoff: float | None = None  # instead of a goal: metres from the opponent
    steps: int = 1
    heading: float | str | None = None  # radians, TRAVEL or OPPONENT; it also counts without a goal
    turn_share: float = 1.0  # of the remaining turn to a heading in radians, to make on this step
    arrival: Array | None = None  # metres a step at which the root passes the goal
    exact: bool = True  # no rule may keep the root from the goal
    part: int | None = None  # the opponent's joint that `standoff` counts from, instead of its root
    loop: Action | None = None  # the keyed loop that holds
    errand: bool = False  # the body must get somewhere, so a keyed loop that stands still gives way to a gait
    due: int | None = None  # steps until a hit or a lock; the model starts nothing that would still be playing then
    still: bool = False  # the model stays on the spot
    seed: int | None = None  # instead of the choreography's
    recorded: Recorded | None = None  # a stored step to play
    early: int = 0  # steps until `recorded` is binding; until then the body only eases towards it
    upcoming: tuple[int, ...] = ()  # for a body that reads ahead: the ids of the actions keyed from this step on
    target: int | None = None  # the fighter to face; otherwise it picks its own
    if_struck: bool = False  # the action is a reaction to a blow, and gives way if that has missed
    blow: KeyedBlow | None = None
    yields: bool = False  # a reaction is keyed on the next step, so a blow on this one may direct it
    notes: StepNotes = NO_NOTES

    @property
    def locked(self) -> bool:
        return self.recorded is not None and self.early == 0

    def same_as(self, other: "Command") -> bool:
        return self is other or all(map(_same, vars(self).values(), vars(other).values()))


@dataclass(frozen=True)
class PlannedHit:
    """A hit in steps. From `first` to `last` the rollout tries it out, and moves the attacker until it lands."""

    hit: Hit
    attacker: int
    action: Action
    striking: int  # the attacker's joint
    parts: tuple[int, ...]  # the target's joints that count
    at: float
    first: int
    last: int
    on: int | None = None

    @property
    def target(self) -> int:
        return 1 - self.attacker if self.on is None else self.on


@dataclass(frozen=True, eq=False)
class LockedSpan:
    """One body's share of a lock."""

    body: int
    frames: tuple[int, int]
    source: Take
    approach: int  # the first step on which the lock may overrule a key
    steps: range
    place: int | None = None  # the fighter's in the source, if that is another

    @property
    def theirs(self) -> int:
        return self.body if self.place is None else self.place


@dataclass(frozen=True)
class Plan:
    roots: Array  # (N, 3) before the first step
    yaws: Array  # (N,)
    commands: list[tuple[Command, ...]]  # per step and body
    strikes: tuple[PlannedHit, ...] = ()
    locked: tuple[LockedSpan, ...] = ()

    @cached_property
    def strikes_by_first_step(self) -> dict[int, PlannedHit]:
        """A hit whose steps all belong to the one before it is left out."""
        return {strike.first: strike for strike in self.strikes if strike.first <= strike.last}


def _same(one: Any, other: Any) -> bool:
    if one is other:
        return True
    if isinstance(one, np.ndarray) and isinstance(other, np.ndarray):
        return one.tobytes() == other.tobytes()
    return type(one) is type(other) and one == other
