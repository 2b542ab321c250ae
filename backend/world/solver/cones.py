"""A body's visible shapes, which are cones with round ends, as rows of numbers; and the gap between two of them."""

import math

import numpy as np

from ..geometry.arrays import Array
from .compiling import compiled
from .figure import Figure, reach_along
from .vectors import Quat, Vec, add, clamp, dot, mix, nearest_points, put, quat, size, sub, times, turned, unit, vec

# A row's columns, after the centre of its first end. In a figure the centres are from the joint, and there is no turn.
END, RADII, SQUASH, JOINT, TURN = 3, 6, 8, 11, 12
CONE_SIZE = 16
NO_CONES = np.zeros((0, CONE_SIZE))


@compiled
def _triple(cones: Array, row: int, first: int) -> Vec:
    return cones[row, first], cones[row, first + 1], cones[row, first + 2]


@compiled
def _turn(cones: Array, row: int) -> Quat:
    return cones[row, TURN], cones[row, TURN + 1], cones[row, TURN + 2], cones[row, TURN + 3]


@compiled
def placed_cones(figure: Figure, chosen: Array, points: Array, world: Array) -> Array:
    """The figure's `chosen` cones, in the world."""
    cones = np.empty((len(chosen), CONE_SIZE))
    for row in range(len(chosen)):
        own = chosen[row]
        joint = int(figure.cones[own, JOINT])
        at, turn = vec(points, joint), quat(world, joint)
        ends = (*add(at, turned(turn, vec(figure.cones, own))), *add(at, turned(turn, _triple(figure.cones, own, END))))
        radii = figure.cones[own, RADII], figure.cones[own, RADII + 1]
        put(cones, row, (*ends, *radii, *_triple(figure.cones, own, SQUASH), 1.0 * joint, *turn))
    return cones


@compiled
def ends_of(cones: Array, row: int) -> tuple[Vec, Vec]:
    return vec(cones, row), _triple(cones, row, END)


@compiled
def bound_of(cones: Array, row: int) -> tuple[Vec, float]:
    """A ball round the cone."""
    start, end = ends_of(cones, row)
    widest = max(cones[row, RADII], cones[row, RADII + 1]) * max(_triple(cones, row, SQUASH))
    return mix(start, end, 0.5), size(sub(end, start)) / 2 + widest


@compiled
def _nearest_ball(cones: Array, row: int, ends: tuple[Vec, Vec], point: Vec) -> tuple[Vec, float]:
    """Of the row of balls that a cone is."""
    axis, span = unit(sub(ends[1], ends[0])), max(size(sub(ends[1], ends[0])), 1e-9)
    near, far = cones[row, RADII], cones[row, RADII + 1]
    taper, along = clamp((far - near) / span, -0.9, 0.9), dot(sub(point, ends[0]), axis)
    across = size(sub(sub(point, ends[0]), times(axis, along)))
    share = clamp((along + across * taper / math.sqrt(1 - taper * taper)) / span, 0.0, 1.0)
    return mix(ends[0], ends[1], share), near + share * (far - near)


@compiled
def gap_between(
    ours: Array, own: int, ends: tuple[Vec, Vec], theirs: Array, other: int, their_ends: tuple[Vec, Vec]
) -> tuple[float, Vec, Vec]:
    """For two cones with these ends: metres between them, the nearest point of the other's, and its normal there."""
    here = nearest_points(ends[0], ends[1], their_ends[0], their_ends[1])[0]
    there, their_radius = _nearest_ball(theirs, other, their_ends, here)
    here, radius = _nearest_ball(ours, own, ends, there)
    normal = unit(add(sub(here, there), (0.0, 1e-9, 0.0)))
    radius *= reach_along(_triple(ours, own, SQUASH), _turn(ours, own), normal)
    their_radius *= reach_along(_triple(theirs, other, SQUASH), _turn(theirs, other), normal)
    return size(sub(here, there)) - radius - their_radius, add(there, times(normal, their_radius)), normal


@compiled
def least_gap(ours: Array, theirs: Array, shift: Vec, within: float) -> tuple[float, int, int, Vec, Vec]:
    """With ours moved by `shift`: the least gap, both rows, its point and normal. Rows are -1 beyond `within`."""
    best = within, -1, -1, shift, shift
    bounds = np.empty((len(theirs), 4))
    for other in range(len(theirs)):
        centre, radius = bound_of(theirs, other)
        put(bounds, other, (*centre, radius))
    for own in range(len(ours)):
        (centre, radius), (start, end) = bound_of(ours, own), ends_of(ours, own)
        for other in range(len(theirs)):
            apart, reach = sub(add(centre, shift), vec(bounds, other)), radius + bounds[other, 3] + best[0]
            if reach > 0 and dot(apart, apart) < reach * reach:
                ends = add(start, shift), add(end, shift)
                gap, point, normal = gap_between(ours, own, ends, theirs, other, ends_of(theirs, other))
                if gap < best[0]:
                    best = gap, own, other, point, normal
    return best
