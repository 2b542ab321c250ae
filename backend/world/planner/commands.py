"""What the planner hands to the loop: one command for each fighter on each step."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..body.actions.action import Action
from ..body.actions.playing import Playing
from ..choreography.choreography import Hit
from ..geometry.arrays import Array
from ..state import STEP_RATE
from ..take.grabs import PlayedGrab
from ..take.recording import Recorded
from ..take.take import Take
from .step_notes import NO_NOTES, StepNotes

LOOK_AHEAD = 3 * STEP_RATE  # steps before a hit, a lock or a first path key in which the body may set off for it


class ActionCue(NamedTuple):
    """What the keys say about a fighter's action. The default leaves that to the model."""

    start: Playing | None = None  # an action to begin or, if it has an age, to go on with from exactly there
    held: bool = False  # a keyed action is playing, so the model does not choose
    release: bool = False  # the model chooses now, even in the middle of a one-shot
    loop: Action | None = None  # the keyed loop that holds
    if_struck: bool = False  # the action is a reaction to a blow, and gives way if that has missed
    yields: bool = False  # a reaction is keyed on the next step, so a blow on this one may direct it
    seed: int | None = None  # for the model's choice, instead of the choreography's
    upcoming: tuple[int, ...] = ()  # for a body that reads ahead: the ids of the actions keyed from this step on


class Goal(NamedTuple):
    """Where a root must be in so many steps."""

    at: tuple[float, float]  # x and z
    floor: float | None = None  # a height that picks among several floors
    steps: int = 1
    arrival: tuple[float, ...] | None = None  # metres a step at which the root passes there
    exact: bool = True  # no rule may keep the root from it
    must_walk: bool = False  # a keyed loop that stands still gives way to a gait, and a fallen body gets up

    @classmethod
    def on(cls, place: Array) -> "Goal":
        """To be exactly at a place (3,) on this step."""
        x, y, z = place.tolist()
        return cls((x, z), y)

    @classmethod
    def on_any_floor(cls, place: Array, steps: int, arrival: Array | None = None, exact: bool = True) -> "Goal":
        """To walk to a place (3,), whatever its height."""
        x, _, z = place.tolist()
        return cls((x, z), None, steps, None if arrival is None else tuple(arrival.tolist()), exact, must_walk=True)


class Course(NamedTuple):
    """Where a path's fly keys have a root on one step, from the crouch before a take-off to the landing."""

    place: tuple[float, ...]
    step: tuple[float, ...]  # its move to there
    last_step: tuple[float, ...]  # and the move before that
    due: int  # steps, with this one, in which a root that is off the course must be back on it
    lifts_in: float  # steps until the take-off. It is negative after that
    lands_in: float
    aside: tuple[float, ...] = (0.0, 0.0, 0.0)  # by which the root is to be off the course when that is due

    @property
    def is_in_the_air(self) -> bool:
        return self.lifts_in < 0


class Approach(NamedTuple):
    """To be at a distance from the target in so many steps, wherever that then is."""

    standoff: float  # metres
    part: int | None  # the target's joint that this counts from, instead of its root
    steps: int


class Heading(NamedTuple):
    towards: float | str  # radians, TRAVEL or OPPONENT
    share: float = 1.0  # of the remaining turn to so many radians, that is made on this step
    most: float = math.inf  # radians on this step


class Deadline(NamedTuple):
    """A hit, a note or a lock is coming, so the model starts nothing that would still be playing then."""

    steps: int
    still: bool = False  # nor anything that leaves the spot


class Replay(NamedTuple):
    """A stored step to play."""

    recorded: Recorded
    early: int = 0  # steps until the lock begins; until then the body only eases towards it


class KeyedBlow(NamedTuple):
    """On each step of a hit's attack, up to the first one at or after its frame."""

    on: int  # the target
    parts: tuple[int, ...]  # the target's joints that count
    early: float  # 1 on the steps before the last; on that, how much of a step earlier the blow really lands
    reaction: str | None
    knock_back: float | None
    to: tuple[float, ...] | None = None  # where the target's hips come down, as the hit has that
    prop: str | None = None  # that is swung or thrown
    reach: float = 0.0  # metres that the fist stays from the target, because it swings that


class KeyedLaunch(NamedTuple):
    """A hit by a throw or a shot, on each step from before its wind-up until it has arrived."""

    frame: int
    at: float  # the fractional step of that
    action: Action
    blow: KeyedBlow
    bones: tuple[int, ...]  # the target's joints that carry what it must touch
    earliest: float  # the step from which its wind-up may begin
    release: float | None  # the step on which it lets go, if a carry says so
    held: float  # steps for which the top of its wind-up is held
    mass: float  # kilograms of the prop


class Manner(NamedTuple):
    """What the keys and the outcome say about how a fighter carries itself. What is None is left to the fight."""

    aggression: float = 0.5
    wounded: float | None = None
    part: int | None = None  # the wounded joint
    tired: float | None = None
    proud: float = 0.0
    fortune: float = 0.0  # from -1, as it is about to lose, to 1, as it is about to win
    is_doomed: bool = False  # its death is overdue, so any blow that lands kills it
    is_disarmed: bool = False
    is_laden: bool = False  # it carries something too bulky to put its fists up with


@dataclass(frozen=True)
class Command:
    """Overrides for one fighter on one step. The default leaves everything to the model."""

    action: ActionCue = ActionCue()  # noqa: RUF009
    goal: Goal | Approach | None = None
    heading: Heading | None = None
    deadline: Deadline | None = None
    target: int | None = None  # the fighter to face; otherwise it picks its own
    blow: KeyedBlow | None = None
    launches: tuple[KeyedLaunch, ...] = ()  # the soonest first
    grab: PlayedGrab | None = None  # that it is keyed to make
    course: Course | None = None  # in place of the goal, for a fighter that flies
    is_on_flight_path: bool = False  # its path has fly keys, so that cannot drag it once it is down
    notes: StepNotes = NO_NOTES
    replay: Replay | None = None
    lying_at: tuple[float, ...] | None = None  # a lock begins with it down and its hips there, so a fall is aimed there
    manner: Manner = Manner()  # noqa: RUF009

    @property
    def locked(self) -> bool:
        return self.replay is not None and self.replay.early == 0

    @property
    def is_directed(self) -> bool:
        """Whether a key, a path, a lock or a note has the fighter, so that no blow may interrupt it."""
        is_held = self.action.held and not self.action.yields
        is_on_path = self.has_place and self.deadline is None
        has_note = bool(self.notes.calm or self.notes.pins)
        return is_held or self.replay is not None or is_on_path or self.must_walk or has_note

    @property
    def has_place(self) -> bool:
        """Whether its goal is a fixed place, and not the target."""
        return isinstance(self.goal, Goal)

    @property
    def has_fixed_heading(self) -> bool:
        return self.heading is not None and not isinstance(self.heading.towards, str)

    @property
    def must_walk(self) -> bool:
        return isinstance(self.goal, Approach) or (self.goal is not None and self.goal.must_walk)


FREE = Command()
HELD = Command(ActionCue(held=True))


@dataclass(frozen=True)
class PlannedHit:
    """A hit in steps. From `first` to `last` the loop tries it out, and moves the attacker until it lands."""

    hit: Hit
    attacker: int
    action: Action
    striking: int  # the attacker's joint
    parts: tuple[int, ...]  # the target's joints that count
    at: float  # the fractional step of the impact
    first: int
    last: int
    target: int
    reach: float = 0.0  # metres that a prop adds to the striking part


@dataclass(frozen=True, eq=False)
class LockedSpan:
    """One fighter's share of a lock."""

    body: int
    frames: tuple[int, int]
    source: Take
    approach: int  # the first step on which the lock may overrule a key
    steps: range
    theirs: int  # the fighter's place in the source


@dataclass(frozen=True)
class Plan:
    roots: Array  # (N, 3) before the first step
    yaws: Array  # (N,)
    commands: list[tuple[Command, ...]]  # by step and fighter
    strikes: tuple[PlannedHit, ...] = ()
    locked: tuple[LockedSpan, ...] = ()
    opening: Take | None = None  # of a loop: the same fight without its way back

    @cached_property
    def strikes_by_first_step(self) -> dict[int, PlannedHit]:
        """A hit whose steps all belong to the one before it is left out, and so is a throw or a shot."""
        return {strike.first: strike for strike in self.strikes if strike.first <= strike.last}
