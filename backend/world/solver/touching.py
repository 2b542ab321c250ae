"""Bodies against each other: how far a trunk must move to get out of another, and where a swing first touches."""

import math

import numpy as np

from ..geometry.arrays import Array
from .compiling import compiled
from .cones import END, bound_of, ends_of, least_gap
from .vectors import Vec, add, level, mix, nearest_points, put, size, sub, times, unit

_SWEEP = 0.05  # metres that a striking part moves between two looks
_STILL = (0.0, 0.0, 0.0)


@compiled
def way_out(ours: Array, theirs: Array, shift: Vec, away: Vec, margin: float) -> Vec:
    """The level move, beyond `shift`, that leaves `margin` metres between our cones and theirs."""
    move = _STILL
    for _ in range(4):
        gap, own, _, _, normal = least_gap(ours, theirs, add(shift, move), margin - 1e-3)
        if own < 0:
            break
        # Leaning `away` decides the matter when a part comes down from straight above.
        move = add(move, times(unit(add(level(normal), times(away, 0.4))), margin - gap))
    return move


@compiled
def near_cones(ours: Array, theirs: Array, within: float) -> Array:
    """Those of theirs that may be `within` metres of one of ours."""
    near = np.zeros(len(theirs), np.bool_)
    for other in range(len(theirs)):
        centre, radius = bound_of(theirs, other)
        for own in range(len(ours)):
            own_centre, own_radius = bound_of(ours, own)
            near[other] |= size(sub(centre, own_centre)) < radius + own_radius + within
    return theirs[near]


@compiled
def _between(was: Array, now: Array, share: float, cones: Array) -> None:
    """A cone keeps its length as it swings."""
    for row in range(len(now)):
        (start, end), (last_start, last_end) = ends_of(was, row), ends_of(now, row)
        along = times(unit(mix(sub(end, start), sub(last_end, last_start), share)), size(sub(last_end, last_start)))
        start = mix(start, last_start, share)
        put(cones, row, (*start, *add(start, along)))


@compiled
def first_touch(
    was: Array, now: Array, theirs_was: Array, theirs: Array, within: float
) -> tuple[int, float, Vec, Vec, Vec]:
    """Sweeps our cones from where they were on the last step to where they are now.

    Returns the row of theirs that they first touch, or -1; the share of the step that has passed; the point and the
    normal there; and how far our part moves there in a step.
    """
    ours, others, travel = now.copy(), theirs.copy(), 0.0
    for row in range(len(now)):
        travel = max(travel, size(sub(ends_of(now, row)[1], ends_of(was, row)[1])))
    looks = min(math.ceil(travel / _SWEEP) + 1, 64)
    for look in range(1, looks + 1):
        _between(was, now, look / looks, ours)
        _between(theirs_was, theirs, look / looks, others)
        _, own, other, point, normal = least_gap(ours, others, _STILL, within)
        if own >= 0:
            return other, look / looks, point, normal, movement(was, now, own, ends_of(ours, own), point)
    return -1, 1.0, _STILL, _STILL, _STILL


@compiled
def movement(was: Array, now: Array, row: int, ends: tuple[Vec, Vec], point: Vec) -> Vec:
    """How far a cone moves in a step, where it is nearest to a point when it has these ends."""
    out = size(sub(nearest_points(ends[0], ends[1], point, point)[0], ends[0])) / max(size(sub(ends[1], ends[0])), 1e-9)
    first = (now[row, 0] - was[row, 0], now[row, 1] - was[row, 1], now[row, 2] - was[row, 2])
    last = (now[row, END] - was[row, END], now[row, END + 1] - was[row, END + 1], now[row, END + 2] - was[row, END + 2])
    return mix(first, last, out)
