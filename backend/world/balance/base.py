"""The base of support: the outline of all that a body stands or lies on."""

import math

import numpy as np

from ..geometry.arrays import Array
from ..solver.compiling import compiled, compiled_in_place
from ..solver.placing import WALKABLE
from ..solver.vectors import ZERO, Vec, add, put, unit, vec
from .loads import TOUCHING, Loads


@compiled
def bearing_places(loads: Loads, fractional_step: float) -> tuple[Array, Vec]:
    """The places (N, 3) that bear weight round a fractional step, and the mean normal of the ground there.

    Loads are blurred over the steps either side, so a part that is down on any of those counts.
    """
    nearest = round(fractional_step)
    steps = range(max(nearest - 1, 0), min(nearest + 2, len(loads.gaps)))
    places = np.empty((loads.gaps.shape[1], 3))
    count = 0
    normal = ZERO
    for ball in range(len(places)):
        lowest, least_gap = nearest, math.inf
        for step in steps:
            if loads.gaps[step, ball] < least_gap and loads.normals[step, ball, 1] > WALKABLE:
                lowest, least_gap = step, loads.gaps[step, ball]
        if least_gap < TOUCHING:
            put(places, count, vec(loads.places[lowest], ball))
            normal = add(normal, vec(loads.normals[lowest], ball))
            count += 1
    return places[:count], unit(normal)


@compiled
def outline(places: Array) -> list[int]:
    """The rows of `places` (N, 3) that are corners of their convex hull from above, anticlockwise (gift wrapping)."""
    first = 0
    for row in range(len(places)):
        if (places[row, 0], places[row, 2]) < (places[first, 0], places[first, 2]):
            first = row
    corners = [first]
    for _ in range(len(places) - 1):
        following = _next_corner(places, corners[-1])
        if following in corners:
            break
        corners.append(following)
    return corners


@compiled_in_place
def _next_corner(places: Array, corner: int) -> int:
    """The place that has all the others on its left, seen from a `corner`. Of several in a line, it is the furthest."""
    best, best_x, best_z = corner, 0.0, 0.0
    for row in range(len(places)):
        x = places[row, 0] - places[corner, 0]
        z = places[row, 2] - places[corner, 2]
        to_the_right = best_x * z - best_z * x
        if to_the_right > 0 or (to_the_right == 0 and math.hypot(x, z) > math.hypot(best_x, best_z)):
            best, best_x, best_z = row, x, z
    return best
