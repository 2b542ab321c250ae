"""Plays a choreography's props through a finished fight: lying, knocked over, carried, swung, dropped and thrown."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...progress import Progress
from ..body.skeleton import HIPS
from ..choreography.prop_checks import carry_for
from ..choreography.props import Prop
from ..falls.dropping import Aftermath
from ..geometry.arrays import Array
from ..geometry.rotations import UP, about_axis, cross, length, unit
from ..missiles.arcs import Arc
from ..planner.carries import (
    FINISH_STEPS,
    Carrying,
    arm_for,
    carryings_of,
    fetching_steps,
    first_place,
    mass_of,
    size_of,
)
from ..planner.launches import aimed_bones
from ..solver.parts import parts_of
from ..state import STEP_RATE
from ..take.loose import PLACE
from ..take.props import NO_HOLDER, Launch, PropKind, PropMotion, prop_id
from ..take.take import Contact
from .flights import Flying, first_stop, flight_of, rebound, release_row, track_along
from .holding import FURTHEST_GRASP, Hand, Swung, fist_at, held, nearest_grip
from .loose import Loose
from .outcome import Outcome

_TUMBLE = 2.6  # metres a second at which a thrown prop's corners go round it
_FASTEST_TUMBLE = 14.0  # radians a second
_CLEAR_OF_HAND = 0.4  # seconds after it is let go, for which its holder is not in its way
_SPIN_KEPT = 0.5  # as it bounces off a body


@dataclass
class _Playing:
    """One prop, on its way through the rows."""

    prop: Prop
    place: int  # in the choreography's list
    loose: Loose
    holders: Array
    carryings: list[Carrying]  # that are still to come, the soonest first
    written: int = 0  # the last row of its track that is final
    spared: dict[int, float] = field(default_factory=dict)  # fighters that are not in its way, until so many seconds


def play_boxes(
    fight: Aftermath,
    is_dead: Array,
    launches: Sequence[Launch],
    contacts: Sequence[Contact],
    outcome: Outcome,
    progress: Progress,
) -> None:
    """Add each prop's motion to the `outcome`. `is_dead` (F, N) says who can hold nothing on each row."""
    playing = [_begun(fight, prop, place) for place, prop in enumerate(fight.choreography.props)]
    everything = [each.loose for each in playing]
    hips = np.stack([motion.scene_points[:, HIPS] for motion in fight.motions], axis=1)
    extents = np.array([parts_of(body.skeleton).extent for body in fight.cast])
    reaches = np.array([math.hypot(*each.loose.size) / 2 for each in playing])
    for row in range(len(fight.seconds)):
        last = max(row - 1, 0)
        places = np.array([each.loose.track[last, PLACE] for each in playing])
        is_near = length(places[:, None] - hips[row])[..., 0] < reaches[:, None] + extents
        is_all_still = not fight.terrain.movers and all(_lies_still(each, last) for each in playing)
        if not is_all_still:
            progress("Finishing", 1.0)
        for each, near in zip(playing, is_near, strict=True):
            if row > each.written and is_all_still and not near.any():
                each.loose.track[row] = each.loose.track[last]
            elif row > each.written:
                each.loose.advance(row, _in_its_way(fight, each, row), everything)
            if each.carryings and _first_row(fight, each.carryings[0]) == row:
                _carry(fight, each, is_dead, launches, contacts, outcome)
    for each in playing:
        track, visible = each.loose.track, np.ones(len(fight.seconds), bool)
        motion = PropMotion(
            each.prop.name, prop_id(each.place), PropKind.BOX, each.loose.size, track, each.holders, visible
        )
        outcome.props.append(motion)


def _begun(fight: Aftermath, prop: Prop, place: int) -> _Playing:
    rows, (first, last) = len(fight.seconds), fight.choreography.frames
    loose = Loose(fight, size_of(prop), mass_of(prop), np.tile(first_place(prop), (rows, 1)))
    own = [each for each in carryings_of(fight.choreography) if each.carry.prop == prop.name]
    in_range = [each for each in own if each.carry.frames[1] >= first and each.carry.frames[0] <= last]
    return _Playing(
        prop, place, loose, np.full(rows, NO_HOLDER, np.int8), sorted(in_range, key=lambda each: each.carry.frames)
    )


def _lies_still(playing: _Playing, row: int) -> bool:
    track = playing.loose.track
    return playing.loose.is_resting and row >= playing.written and np.array_equal(track[row], track[max(row - 1, 0)])


def _first_row(fight: Aftermath, carrying: Carrying) -> int:
    return max(carrying.carry.frames[0] - fight.choreography.frames[0], 0)


def _in_its_way(fight: Aftermath, playing: _Playing, row: int) -> list[int]:
    """Nobody is, from when a fighter may set off for it. So where it is picked up does not hang on the way there."""
    seconds = fight.seconds[row]
    if not fight.choreography.rules.bodies:
        return []
    for fighter, carry in playing.carryings[:1]:
        if seconds * STEP_RATE >= fetching_steps(fight.choreography, fight.cast[fighter], carry).start - FINISH_STEPS:
            return []
    return [each for each in range(len(fight.cast)) if seconds > playing.spared.get(each, -math.inf)]


def _carry(
    fight: Aftermath,
    playing: _Playing,
    is_dead: Array,
    launches: Sequence[Launch],
    contacts: Sequence[Contact],
    outcome: Outcome,
) -> None:
    """Write the rows of its next carry, and of the flight with which that ends. A hand that misses it writes none."""
    carrying, timing, loose = playing.carryings.pop(0), fight.choreography, playing.loose
    fighter, carry = carrying
    body, first = fight.cast[fighter], _first_row(fight, carrying)
    hand, lying = Hand(fighter, arm_for(timing, body, carry)), loose.box_on(first)
    _, gap = nearest_grip(lying, fist_at(fight, hand, first))
    if is_dead[first, fighter] or (first and gap > FURTHEST_GRASP * body.skeleton.leg_length):
        return

    hits = [hit for hit in timing.hits if hit.by == body.name and carry_for(timing, hit) == carry]
    thrown = {hit.frame for hit in hits if hit.is_ranged}
    launch = next((each for each in launches if each.by == fighter and each.prop and each.frame in thrown), None)
    last = release_row(fight, launch) if launch else carry.frames[1] - timing.frames[0]
    last = min(max(last, first), first + int(np.argmax(np.r_[is_dead[first:, fighter], True])) - 1)
    landed = {}
    for hit in (hit for hit in hits if not hit.is_ranged and first < hit.frame - timing.frames[0] <= last):
        keys = fighter, round(timing.step_at(hit.frame), 6)
        for contact in (each for each in contacts if (each.by, round(each.step, 6)) == keys):
            landed[hit.frame - timing.frames[0]] = (
                contact,
                Swung(contact.on, aimed_bones(hit, fight.cast[contact.on].skeleton)),
            )
    in_hand = held(fight, hand, lying, range(first, last + 1), {row: swung for row, (_, swung) in landed.items()})
    for row, touched in in_hand.touches.items():
        outcome.note_touch(landed[row][0], touched)
    loose.track[first : last + 1] = in_hand.track
    playing.holders[first : last + 1] = fighter
    playing.written = last
    playing.spared = {fighter: fight.seconds[last] + _CLEAR_OF_HAND}
    if launch:
        _throw(fight, playing, launch, contacts, outcome)
    else:
        loose.let_go(last)


def _throw(fight: Aftermath, playing: _Playing, launch: Launch, contacts: Sequence[Contact], outcome: Outcome) -> None:
    """It tumbles forwards along its arc. From where that meets a fighter, it bounces off."""
    loose, row = playing.loose, playing.written
    box = loose.box_on(row)
    rate = min(_TUMBLE / float(length(box.half)[0]), _FASTEST_TUMBLE)
    axis = unit(cross(UP, np.array(launch.velocity)))

    def turning(_: Arc, seconds: Array) -> Array:
        return about_axis(axis, rate * seconds) @ box.turn

    thing = Flying(box, row, 0.0, turning)
    flight = flight_of(fight, launch, contacts, thing)
    if not (flight.arrival and flight.touched and flight.contact):
        loose.let_go(row, flight.arc.velocity, rate * axis)
        outcome.note_flight(launch, playing.place, first_stop(fight, row, flight.arc))
        return
    rows = slice(row + 1, flight.arrival + 1)
    loose.track[rows] = track_along(fight, thing, flight.arc, rows)
    playing.written = flight.arrival
    velocity = flight.arc.velocity_at(fight.seconds[flight.arrival] - fight.seconds[row])
    loose.let_go(flight.arrival, rebound(velocity, flight.touched.normal), _SPIN_KEPT * rate * axis)
    outcome.note_touch(flight.contact, flight.touched)
    outcome.note_flight(launch, playing.place, flight.arrival)
