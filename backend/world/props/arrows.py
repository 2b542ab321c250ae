"""Plays the archers' arrows through a finished fight: on the string, in the air, and stuck or lying where they end."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..body.bridge import world_rotations
from ..body.performers.handling.bows import arrow_size
from ..body.performers.handling.hands import arm_on, fist_of
from ..body.performers.handling.moves import NOCKED
from ..body.ranged.names import IDS, SHOOT
from ..falls.dropping import Aftermath, carried_row
from ..geometry.arrays import Array
from ..geometry.boxes import Box
from ..geometry.rotations import UP, cross, frame_from, matrix_from, quaternion_from, rotate, transposed, unit
from ..missiles.arcs import Arc
from ..missiles.loosing import LONGEST_FREE_FLIGHT
from ..state import STEP_RATE
from ..take.loose import PLACE, TRACK_COLUMNS, TURN
from ..take.props import NO_HOLDER, Launch, PropKind, PropMotion
from ..take.take import Contact
from ..terrain.movers import STILL
from ..terrain.terrain import STEP_UP
from .flights import Flight, Flying, flight_of, rebound, release_row, track_along
from .loose import Loose
from .outcome import Outcome

QUIVER = 12  # tracks for each archer. A later arrow takes that of the oldest
_GLANCING = ("guarded", "grazed")  # outcomes
_SUNK = 0.11  # of its length, that an arrow goes into what it sticks in
_OVER_FIST = 0.03  # of its length, at which it rests over the middle of the bow hand
_MASS = 0.03  # kilograms
_CARTWHEEL = 9.0  # radians a second, with which it glances off
_OVERHEAD = 0.3  # metres over its point, up to which a floor counts as what it has struck


def play_arrows(
    fight: Aftermath, index: int, actions: Array, progress: Array, contacts: Sequence[Contact], outcome: Outcome
) -> None:
    """Add one archer's arrows to the `outcome`, given the id of its action and the `progress` of that on each step."""
    launches = [each for each in outcome.launches if each.by == index and each.prop is None]
    quiver: list[PropMotion] = []
    draws = _draws(fight, index, actions, progress)
    for number, (first, stop) in enumerate(draws):
        if number < QUIVER:
            quiver.append(_unused(fight, index, number))
        is_last_use = number + QUIVER >= len(draws)
        arrow = quiver[number % QUIVER]
        drawn = fight.seconds[first] * STEP_RATE - 1, fight.seconds[stop - 1] * STEP_RATE + 1
        launch = next((each for each in launches if drawn[0] <= each.step <= drawn[1]), None)
        rows = slice(first, max(release_row(fight, launch), first) + 1 if launch else stop)
        arrow.track[rows] = _on_string(fight, index, rows, arrow.size)
        arrow.holders[rows], arrow.visible[rows] = index, True
        arrow.track[rows.stop :] = arrow.track[rows.stop - 1]
        if number < QUIVER:
            arrow.track[:first] = arrow.track[first]
        if launch:
            until = len(fight.seconds) if is_last_use else draws[number + QUIVER][0] - 1
            arrival = _shoot(fight, _cut(arrow, until), rows.stop - 1, launch, contacts, outcome)
            arrow.track[until:] = arrow.track[until - 1]
            outcome.note_flight(launch, len(outcome.props) + number % QUIVER, arrival)
    outcome.props += quiver


def _draws(fight: Aftermath, index: int, actions: Array, progress: Array) -> list[tuple[int, int]]:
    """For each shot, the first row on which its arrow is on the string, and that after its release or its end."""
    impact = fight.cast[index].actions.find(IDS[SHOOT]).impact
    assert impact is not None
    is_shooting = actions == IDS[SHOOT]
    is_drawn = is_shooting & (progress >= NOCKED) & (progress < impact.progress)
    steps = np.flatnonzero(np.diff(is_drawn, prepend=False, append=False)).reshape(-1, 2)
    rows = np.searchsorted(fight.seconds, steps / STEP_RATE - 1e-9)
    return [(first, stop) for first, stop in rows.tolist() if first < stop]


def _unused(fight: Aftermath, index: int, number: int) -> PropMotion:
    rows, fighter = len(fight.seconds), fight.choreography.roster[index]
    return PropMotion(
        name=f"{fighter.name} arrow {number + 1}",
        id=f"arrow_{fighter.id}_{number}",
        kind=PropKind.ARROW,
        size=arrow_size(fight.cast[index].skeleton),
        track=np.zeros((rows, TRACK_COLUMNS)),
        holders=np.full(rows, NO_HOLDER, np.int8),
        visible=np.zeros(rows, bool),
    )


def _cut(arrow: PropMotion, rows: int) -> PropMotion:
    """The first so many rows of an arrow. What is written to them is written to the arrow."""
    return replace(arrow, track=arrow.track[:rows], holders=arrow.holders[:rows], visible=arrow.visible[:rows])


def _on_string(fight: Aftermath, index: int, rows: slice, size: tuple[float, ...]) -> Array:
    """The track of an arrow whose nock is in the drawing hand, and whose shaft lies over the bow hand."""
    skeleton, points = fight.cast[index].skeleton, fight.motions[index].scene_points[rows]
    nock, bow = (points[:, fist_of(skeleton, arm_on(skeleton, left))] for left in (False, True))
    way = unit(bow + _OVER_FIST * size[2] * UP - nock)
    return np.hstack([nock + size[2] / 2 * way, quaternion_from(_pointing(way))])


def _pointing(way: Array) -> Array:
    """The turns (..., 3, 3) that lay an arrow along these directions."""
    return frame_from(way, cross(UP, way) + 1e-9)[..., [1, 2, 0]]


def _shoot(
    fight: Aftermath, arrow: PropMotion, row: int, launch: Launch, contacts: Sequence[Contact], outcome: Outcome
) -> int | None:
    """Write an arrow's rows after the last on the string. Returns the row on which it meets something, if it does."""

    def turning(arc: Arc, seconds: Array) -> Array:
        return _pointing(arc.velocity_at(seconds))

    thing = Flying(Box.at(arrow.track[row], arrow.size), row, arrow.size[2] / 2, turning)
    flight = flight_of(fight, launch, contacts, thing)
    if not (flight.arrival and flight.touched and flight.contact):
        return _fly_into_terrain(fight, arrow, thing, flight.arc)
    rows = slice(row + 1, flight.arrival + 1)
    arrow.track[rows] = track_along(fight, thing, flight.arc, rows)
    arrow.track[flight.arrival, TURN] = quaternion_from(flight.touched.box.turn)
    arrow.visible[row:] = True
    outcome.note_touch(flight.contact, flight.touched)
    if flight.contact.outcome in _GLANCING:
        _glance(fight, arrow, flight, flight.arc.velocity_at(fight.seconds[flight.arrival] - fight.seconds[row]))
    else:
        _stick(fight, arrow, flight.arrival, flight.contact.on, flight.touched.bone)
    return flight.arrival


def _stick(fight: Aftermath, arrow: PropMotion, row: int, fighter: int, bone: int) -> None:
    """From the row on which it touches a fighter, it goes a little way in, and moves with that bone."""
    motion = fight.motions[fighter]
    turns = world_rotations(fight.cast[fighter].skeleton, motion.scene_pose[row : len(arrow.track)])[:, bone]
    since = turns[1:] @ transposed(turns[0])
    turn = matrix_from(arrow.track[row, TURN])
    sunk = arrow.track[row, PLACE] + _SUNK * arrow.size[2] * turn[:, 2]
    joints = motion.scene_points[row : len(arrow.track), bone]
    arrow.track[row + 1 :] = np.hstack([joints[1:] + rotate(since, sunk - joints[0]), quaternion_from(since @ turn)])


def _glance(fight: Aftermath, arrow: PropMotion, flight: Flight, velocity: Array) -> None:
    """It cartwheels off what it has struck, and comes to rest."""
    assert flight.arrival is not None and flight.touched is not None
    loose = Loose(fight, arrow.size, _MASS, arrow.track)
    spin = _CARTWHEEL * unit(cross(velocity, flight.touched.normal + UP))
    loose.let_go(flight.arrival, rebound(velocity, flight.touched.normal), spin)
    for row in range(flight.arrival + 1, len(arrow.track)):
        loose.advance(row, fighters=())
        if loose.is_resting and not fight.terrain.movers:
            arrow.track[row:] = arrow.track[row]
            return


def _fly_into_terrain(fight: Aftermath, arrow: PropMotion, thing: Flying, arc: Arc) -> int | None:
    """It sticks where its point meets a floor or a wall, and rides on with that. One that meets none is lost."""
    frames = fight.choreography.scene_frames[: len(arrow.track)]
    seconds = arc.seconds_in_the_clear(fight.terrain.on(frames[thing.row]), LONGEST_FREE_FLIGHT)
    end = fight.seconds[thing.row] + min(seconds, LONGEST_FREE_FLIGHT)
    stop = max(int(np.searchsorted(fight.seconds, end - thing.lead / arc.speed)), thing.row + 1)
    stop = min(stop, len(frames))
    rows = slice(thing.row + 1, stop)
    arrow.track[rows] = track_along(fight, thing, arc, rows)
    arrow.track[stop:] = arrow.track[stop - 1]
    arrow.visible[rows] = True
    if math.isinf(seconds) or stop >= len(frames):
        return None
    way = unit(arc.velocity_at(seconds))
    point = arc.place_at(seconds)
    stuck = np.r_[point + (_SUNK * arrow.size[2] - thing.lead) * way, quaternion_from(_pointing(way))]
    arrow.track[stop:] = stuck
    arrow.visible[stop:] = True
    terrain = fight.terrain.on(frames[stop])
    mover = int(terrain.ground(point, point[1] - STEP_UP + _OVERHEAD).mover)
    if mover != STILL:
        arrow.track[stop:] = [carried_row(terrain, stuck, mover, frame) for frame in frames[stop:].tolist()]
    return stop
