"""The collision geometry: a body is made of cones with round ends. Each is a row of numbers."""

import math
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array
from .compiling import compiled, compiled_in_place
from .vectors import (
    ZERO,
    Quat,
    Vec,
    add,
    clamp,
    dot,
    inverse,
    mix,
    nearest_points,
    quat,
    raised,
    size,
    sub,
    times,
    turned,
    unit,
    vec,
)

# A row's columns.
START = 0  # (3) the centre of one end
END = 3  # (3) that of the other
RADII = 6  # (2) at those ends
SQUASH = 8  # (3) scales the thickness along the bone's own x, y and z
JOINT = 11  # that carries it
TURN = 12  # (4) that joint's rotation in the world
THICKEST = 16  # metres from its axis, which no part of it passes
BOUND = 17  # and from the middle of that
FIRMNESS = 18  # of two cones that meet, the less firm gives way
MARKED = 19  # 1 on another fighter's cone that must be touched
CONE_SIZE = 20

NO_CONES = np.zeros((0, CONE_SIZE))
_STEEPEST_TAPER = 0.9  # a cone that tapers faster is nearly its larger ball


class Gap(NamedTuple):
    """Where one of our cones comes nearest to one of theirs."""

    metres: float  # negative where they overlap
    ours: int  # the rows of the two cones; -1 if none is near enough
    theirs: int
    point: Vec  # on their surface
    normal: Vec  # out of their surface


@compiled_in_place
def vec_at(cones: Array, row: int, column: int) -> Vec:
    return cones[row, column], cones[row, column + 1], cones[row, column + 2]


@compiled_in_place
def put_at(cones: Array, row: int, column: int, values: tuple[float, ...]) -> None:
    for index in range(len(values)):
        cones[row, column + index] = values[index]


@compiled_in_place
def _turn_of(cones: Array, row: int) -> Quat:
    return cones[row, TURN], cones[row, TURN + 1], cones[row, TURN + 2], cones[row, TURN + 3]


@compiled_in_place
def middle_of(cones: Array, row: int) -> Vec:
    return mix(vec_at(cones, row, START), vec_at(cones, row, END), 0.5)


@compiled
def placed_cones(at_rest: Array, points: Array, turns: Array) -> Array:
    """Move cones whose ends are given from their joints into the world, for those joints' `points` and `turns`."""
    cones = np.empty_like(at_rest)
    put_cones(at_rest, points, turns, cones)
    return cones


@compiled_in_place
def put_cones(at_rest: Array, points: Array, turns: Array, cones: Array) -> None:
    """The same, into `cones`."""
    for row in range(len(cones)):
        for column in range(RADII, CONE_SIZE):
            cones[row, column] = at_rest[row, column]
        joint = int(at_rest[row, JOINT])
        turn = quat(turns, joint)
        for column in (START, END):
            put_at(cones, row, column, add(vec(points, joint), turned(turn, vec_at(at_rest, row, column))))
        put_at(cones, row, TURN, turn)


@compiled_in_place
def reach_along(radii: Vec, turn: Quat, direction: Vec) -> float:
    """Metres from a squashed ball's centre to its furthest side in a direction."""
    x, y, z = turned(inverse(turn), direction)
    return size((x * radii[0], y * radii[1], z * radii[2]))


@compiled_in_place
def _nearest_ball(cones: Array, row: int, point: Vec) -> tuple[Vec, float]:
    """A cone is a row of balls. Find the centre and the radius of the one whose surface is nearest to a point."""
    start = vec_at(cones, row, START)
    end = vec_at(cones, row, END)
    axis = unit(sub(end, start))
    span = max(size(sub(end, start)), 1e-9)
    growth = cones[row, RADII + 1] - cones[row, RADII]
    taper = clamp(growth / span, -_STEEPEST_TAPER, _STEEPEST_TAPER)
    along = dot(sub(point, start), axis)
    across = size(sub(sub(point, start), times(axis, along)))
    share = clamp((along + across * taper / math.sqrt(1 - taper * taper)) / span, 0.0, 1.0)
    return mix(start, end, share), cones[row, RADII] + share * growth


@compiled_in_place
def may_be_within(ours: Array, own: int, theirs: Array, other: int, metres: float) -> bool:
    """A quick test, which is false only if the gap between two cones is surely wider than `metres`."""
    apart = sub(middle_of(ours, own), middle_of(theirs, other))
    reach = ours[own, BOUND] + theirs[other, BOUND] + metres
    return reach > 0 and dot(apart, apart) < reach * reach


@compiled_in_place
def nearer_gap(ours: Array, own: int, theirs: Array, other: int, least: Gap) -> Gap:
    """The gap between our cone in row `own` and theirs in row `other`, or the `least` so far if that is less."""
    here, there = nearest_points(
        vec_at(ours, own, START), vec_at(ours, own, END), vec_at(theirs, other, START), vec_at(theirs, other, END)
    )
    if size(sub(here, there)) - ours[own, THICKEST] - theirs[other, THICKEST] >= least.metres:
        return least
    there, their_radius = _nearest_ball(theirs, other, here)
    here, radius = _nearest_ball(ours, own, there)
    normal = unit(raised(sub(here, there), 1e-9))  # axes that cross part upwards
    radius *= reach_along(vec_at(ours, own, SQUASH), _turn_of(ours, own), normal)
    their_radius *= reach_along(vec_at(theirs, other, SQUASH), _turn_of(theirs, other), normal)
    metres = size(sub(here, there)) - radius - their_radius
    if metres >= least.metres:
        return least
    return Gap(metres, own, other, add(there, times(normal, their_radius)), normal)


@compiled_in_place
def no_gap(within: float) -> Gap:
    """What a search for gaps under `within` metres starts from, and returns if it finds none."""
    return Gap(within, -1, -1, ZERO, ZERO)


@compiled_in_place
def least_gap(ours: Array, theirs: Array, within: float) -> Gap:
    """The least gap between any of our cones and any of theirs, if it is under `within` metres."""
    least = no_gap(within)
    for own in range(len(ours)):
        for other in range(len(theirs)):
            if may_be_within(ours, own, theirs, other, least.metres):
                least = nearer_gap(ours, own, theirs, other, least)
    return least


@compiled
def bounding_balls(cones: Array) -> Array:
    """The middles' x, y and z and then the bounds (4, S). Many of these are quicker to compare than the cones' rows."""
    balls = np.empty((4, len(cones)))
    for row in range(len(cones)):
        balls[0, row], balls[1, row], balls[2, row] = middle_of(cones, row)
        balls[3, row] = cones[row, BOUND]
    return balls


@compiled_in_place
def balls_are_within(ours: Array, own: int | np.uint64, theirs: Array, other: int | np.uint64, metres: float) -> bool:
    """As `may_be_within`, for two columns of bounding balls and `metres` that are not negative."""
    x = ours[0, own] - theirs[0, other]
    y = ours[1, own] - theirs[1, other]
    z = ours[2, own] - theirs[2, other]
    reach = ours[3, own] + theirs[3, other] + metres
    return x * x + y * y + z * z < reach * reach


@compiled
def near_cones(ours: Array, theirs: Array, within: float) -> Array:
    """Those of their cones that may be `within` metres of one of ours."""
    our_balls, their_balls = bounding_balls(ours), bounding_balls(theirs)
    near = np.empty_like(theirs)
    count = 0
    for other in range(len(theirs)):
        neighbours = 0
        for own in range(len(ours)):
            neighbours += balls_are_within(our_balls, own, their_balls, other, within)
        if neighbours:
            for column in range(CONE_SIZE):
                near[count, column] = theirs[other, column]
            count += 1
    return near[:count]
