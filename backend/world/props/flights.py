"""The flight of an arrow or a thrown prop on scene frames: one arc at g, from the real hand to the real part."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..body.guarding import guarding_bones
from ..choreography.choreography import Hit
from ..falls.dropping import Aftermath
from ..geometry.arrays import Array
from ..geometry.boxes import Box
from ..geometry.rotations import UP, cross, dot, limited, quaternion_from, unit
from ..missiles.arcs import Arc, top_speed
from ..missiles.loosing import LONGEST_FREE_FLIGHT, arc_of
from ..planner.hits import sides_of
from ..planner.launches import aimed_bones, bones_round
from ..state import STEP_RATE
from ..take.props import Launch
from ..take.take import Contact
from .flesh import Balls, balls_of, gaps_between
from .touching import Touched, arriving

_SAME_STEP = 0.5  # a lock gives a launch back from rounded numbers
_DODGED_SECONDS = 0.35  # before a miss. It goes where the part was then
_NEAR_MISS = 0.2  # metres
_MISS_STRIDE = 0.1  # metres further aside, that are tried
_MOST_STRIDES = 60
_PASSING = np.linspace(-0.15, 0.15, 13)  # seconds round a miss, in which it must stay clear
_REBOUND = 0.18  # of the speed with which a thing meets a body
_GLANCE = 0.3  # of its speed along the body's surface, that it keeps
_FASTEST_REBOUND = 3.0  # metres a second

Turning = Callable[[Arc, Array], Array]  # how a thing is turned (..., 3, 3), so many seconds (...,) along an arc


class Flying(NamedTuple):
    """A thing as it leaves the hand."""

    box: Box
    row: int  # the last on which it is held
    lead: float  # metres from its centre to the point that it strikes with
    turning: Turning


class Flight(NamedTuple):
    arc: Arc  # of its centre, from that row's time on
    arrival: int | None = None  # the row on which it meets a fighter
    contact: Contact | None = None
    touched: Touched | None = None


def release_row(fight: Aftermath, launch: Launch) -> int:
    """The last row before something is on its way. That is before the row of its hit, however near the target."""
    nearest = int(np.abs(fight.seconds - launch.step / STEP_RATE).argmin())
    before_end = int(np.searchsorted(fight.seconds, launch.ends / STEP_RATE - 1e-9)) - 1
    return max(min(nearest, before_end), 0) if launch.frame is not None else nearest


def flight_of(fight: Aftermath, launch: Launch, contacts: Sequence[Contact], thing: Flying) -> Flight:
    """To the part that the loop has it strike. Otherwise it goes as it was aimed, or just past its target."""
    hit = next((each for each in fight.choreography.hits if _is_for(fight, each, launch)), None)
    contact = next((each for each in contacts if _is_of(each, launch)), None)
    if not (hit or contact):
        return Flight(Arc(thing.box.centre, np.array(launch.velocity)))
    step = contact.step if contact else launch.ends
    row = int(np.searchsorted(fight.seconds, max(step / STEP_RATE, fight.seconds[thing.row] + 2e-9) - 1e-9))
    if row >= len(fight.seconds):
        return Flight(Arc(thing.box.centre, np.array(launch.velocity)))
    if contact:
        skeleton = fight.cast[contact.on].skeleton
        bones = aimed_bones(hit, skeleton) if hit else bones_round(skeleton, skeleton.names.index(contact.part))
        if not hit and contact.outcome == "guarded":
            bones = guarding_bones(skeleton).tolist()
        met = None if hit else arc_of(launch).place_at((contact.step - launch.step) / STEP_RATE)
        return _striking(fight, thing, contact, row, bones, met)
    assert hit is not None
    return _passing(fight, thing, hit, row)


def _is_for(fight: Aftermath, hit: Hit, launch: Launch) -> bool:
    return hit.frame == launch.frame and hit.is_ranged and sides_of(hit, fight.cast)[0] == launch.by


def _is_of(contact: Contact, launch: Launch) -> bool:
    return contact.by == launch.by and contact.launched is not None and abs(contact.launched - launch.step) < _SAME_STEP


def _striking(
    fight: Aftermath, thing: Flying, contact: Contact, row: int, bones: list[int], met: Array | None
) -> Flight:
    """It arrives on that row, near to where the loop `met` the fighter or else to the middle of the bones."""
    seconds = float(fight.seconds[row] - fight.seconds[thing.row])
    balls = balls_of(fight, contact.on, row, with_weapon=True)
    bones = _with_flesh(fight, contact.on, balls, bones)
    if not np.isin(bones, fight.cast[contact.on].skeleton.flesh).all():
        balls = balls.on([*bones, *fight.cast[contact.on].skeleton.flesh])
    middle = balls.on(bones).centres.mean(0)
    arc = Arc.between(thing.box.centre, middle, seconds)
    box = thing.box._replace(turn=thing.turning(arc, np.array(seconds)))
    touched = arriving(box, unit(arc.velocity_at(seconds)), thing.lead, balls, bones, middle if met is None else met)
    return Flight(Arc.between(thing.box.centre, touched.box.centre, seconds), row, contact, touched)


def _passing(fight: Aftermath, thing: Flying, hit: Hit, row: int) -> Flight:
    """A hit that does not land. It is aimed at its part all the same, unless it is keyed to miss."""
    by, target = sides_of(hit, fight.cast)
    seconds = float(fight.seconds[row] - fight.seconds[thing.row])
    is_miss = hit.reaction == "miss"
    seen = int(np.searchsorted(fight.seconds, fight.seconds[row] - _DODGED_SECONDS)) if is_miss else row
    balls = balls_of(fight, target, seen, with_weapon=True)
    mark = balls.on(_with_flesh(fight, target, balls, aimed_bones(hit, fight.cast[target].skeleton))).centres.mean(0)
    if is_miss:
        mark = _beside(fight, thing, target, row, mark)
    arc = Arc.between(thing.box.centre, mark, seconds)
    return Flight(arc.no_faster_than(top_speed(hit.is_shot, fight.cast[by].scale)))


def _beside(fight: Aftermath, thing: Flying, target: int, row: int, mark: Array) -> Array:
    """The nearest place to one side of a `mark`, through which the thing passes clear of the target on that row."""
    seconds = float(fight.seconds[row] - fight.seconds[thing.row])
    times = np.maximum(seconds + _PASSING, 0.0)
    rows = np.minimum(np.searchsorted(fight.seconds, fight.seconds[thing.row] + times), len(fight.seconds) - 1)
    balls = Balls.joined([balls_of(fight, target, each) for each in np.unique(rows).tolist()])
    side = unit(cross(UP, mark - thing.box.centre))
    side = side * math.copysign(1.0, float((side * (mark - balls.centres.mean(0))).sum()))
    for strides in range(_MOST_STRIDES):
        aside = mark + strides * _MISS_STRIDE * side
        arc = Arc.between(thing.box.centre, aside, seconds)
        passing = Box(arc.place_at(times), thing.turning(arc, times), thing.box.half)
        if gaps_between(passing, balls).least.min() > _NEAR_MISS:
            break
    return aside


def _with_flesh(fight: Aftermath, index: int, balls: Balls, bones: list[int]) -> list[int]:
    """Those bones or, if nothing of them is to be seen, the trunk's."""
    return bones if np.isin(balls.bones, bones).any() else fight.cast[index].skeleton.torso.tolist()


def track_along(fight: Aftermath, thing: Flying, arc: Arc, rows: slice) -> Array:
    """The thing's track on those rows of its flight."""
    seconds = fight.seconds[rows] - fight.seconds[thing.row]
    return np.hstack([arc.place_at(seconds), quaternion_from(thing.turning(arc, seconds))])


def first_stop(fight: Aftermath, row: int, arc: Arc) -> int | None:
    """The row on which an arc that sets off on that `row` has met the terrain, if it does within the take."""
    seconds = fight.seconds[row] + arc.seconds_in_the_clear(fight.terrain_on(row), LONGEST_FREE_FLIGHT)
    stop = max(int(np.searchsorted(fight.seconds, seconds)), row + 1)
    return stop if stop < len(fight.seconds) else None


def rebound(velocity: Array, normal: Array) -> Array:
    """The velocity with which a thing leaves a body, whose surface has that `normal`."""
    inwards = dot(velocity, normal) * normal
    return limited(_GLANCE * (velocity - inwards) - _REBOUND * inwards, _FASTEST_REBOUND)
