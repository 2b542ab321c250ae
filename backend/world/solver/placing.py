"""Puts a figure into the world in a pose, and says how it then stands on the ground."""

import math
from typing import NamedTuple

import numpy as np

from ..body.skeleton import HIPS, ROOT
from ..geometry.arrays import Array
from ..terrain.terrain import STEP_UP
from .compiling import compiled, compiled_concurrent, compiled_in_place
from .cones import placed_cones, reach_along
from .figure import NO_LEG, Figure
from .ground import Floor, on_frame, probe
from .vectors import (
    AXES,
    ZERO,
    Quat,
    Vec,
    add,
    as_vec,
    inverse,
    level,
    mix,
    normalised,
    product,
    put,
    quat,
    size,
    store,
    sub,
    times,
    turned,
    unit,
    vec,
)

# Where a foot is in the world, and the metres from its sole down to the ground.
FOOTPRINT = np.dtype([("turn", float, 4), ("place", float, 3), ("gap", float)])
WALKABLE = 0.5  # the least rise of the normal of ground that a sole can stand on

_CLIFF = 0.6  # metres by which ground must rise, beyond a slope of 45 degrees from the root, to be a cliff
_CLIFF_FOOT = 0.3  # metres over the root, from which ground is part of that cliff
_HALVINGS = 8  # in the search for a cliff's face
_SOLE_SOFTNESS = 0.01  # leg lengths over the lowest ball of a sole, within which other balls touch too


class Placed(NamedTuple):
    """A figure's joints in the world."""

    points: Array  # (P, 3)
    turns: Array  # (P, 4) from the rest pose


@compiled
def place(figure: Figure, root: Array, hips: Array, rotations: Array) -> Placed:
    """Forward kinematics. The `hips` are in the root's frame, and each of the `rotations` is in its parent's."""
    points = np.empty((len(rotations), 3))
    turns = np.empty((len(rotations), 4))
    put(points, ROOT, as_vec(root))
    put(turns, ROOT, quat(rotations, ROOT))
    for joint in range(HIPS, len(rotations)):
        parent = figure.parents[joint]
        offset = as_vec(hips) if joint == HIPS else vec(figure.offsets, joint)
        put(points, joint, add(vec(points, parent), turned(quat(turns, parent), offset)))
        put(turns, joint, product(quat(turns, parent), quat(rotations, joint)))
    return Placed(points, turns)


@compiled
def points_and_cones(figure: Figure, root: Array, hips: Array, rotations: Array) -> tuple[Array, Array]:
    """The joints (P, 3) and the cones of one pose, in the world."""
    placed = place(figure, root, hips, rotations)
    return placed.points, placed_cones(figure.cones, placed.points, placed.turns)


@compiled
def placed_run(figure: Figure, roots: Array, hips: Array, rotations: Array) -> tuple[Array, Array]:
    """For T poses: the joints (T, P, 3), and the matrices (T, P, 3, 3) that turn each bone from its rest pose.

    The `rotations` may have been rounded, as a take's are.
    """
    count, joints, _ = rotations.shape
    points = np.empty((count, joints, 3))
    matrices = np.empty((count, joints, 3, 3))
    exact = np.empty((joints, 4))
    for row in range(count):
        for joint in range(joints):
            put(exact, joint, normalised(quat(rotations[row], joint)))
        placed = place(figure, roots[row], hips[row], exact)
        for joint in range(joints):
            put(points[row], joint, vec(placed.points, joint))
            for column, axis in enumerate(AXES):
                store(matrices[row, joint, :, column], turned(quat(placed.turns, joint), axis))
    return points, matrices


@compiled_in_place
def carried(placed: Placed, joint: int, offset: Vec) -> Vec:
    """Where in the world a point lies that is `offset` from a joint at rest."""
    return add(vec(placed.points, joint), turned(quat(placed.turns, joint), offset))


@compiled_in_place
def bone_span(figure: Figure, first: int) -> tuple[float, int]:
    """Of the bone whose balls begin at `first`: the metres that they reach from its joint, and where they end."""
    span = 0.0
    end = first
    while end < len(figure.balls) and figure.balls[end].joint == figure.balls[first].joint:
        ball = figure.balls[end]
        span = max(span, size(as_vec(ball.centre)) + max(as_vec(ball.radii)))
        end += 1
    return span, end


@compiled_in_place
def centre_of_mass(figure: Figure, placed: Placed) -> Vec:
    """The balls' masses are shares, which add up to 1."""
    centre = ZERO
    for ball in figure.balls:
        centre = add(centre, times(carried(placed, ball.joint, as_vec(ball.centre)), ball.mass))
    return centre


@compiled_in_place
def clearance(floor: Floor, centre: Vec, radii: Vec, turn: Quat, root: Vec) -> tuple[float, Vec]:
    """Metres from a squashed ball to the ground, negative inside it, and the way out. Infinite over a hole.

    The fighter's `root` says which floor is meant, where there are several.
    """
    height, normal, roof = probe(floor, centre[0], centre[2], root[1])
    is_under_bridge = height > root[1] + STEP_UP and centre[1] < roof < height  # with a hole beneath
    if math.isnan(height) or is_under_bridge:
        return math.inf, normal
    away = size(level(sub(centre, root)))
    if height > centre[1] and height - root[1] > _CLIFF + away:  # the top of a cliff is no way out of it
        depth = (1 - _share_before_cliff(floor, root, centre)) * away
        return -depth - radii[0], unit(level(sub(root, centre)))
    above = centre[1] - height
    from_plane = above * normal[1] - reach_along(radii, turn, normal)
    # High over a cliff's face, its plane runs on through the air. So the height alone gives a second bound.
    from_height = min(0.5 * above, above) - 2 * max(radii)
    return max(from_plane, from_height), normal


@compiled_in_place
def _share_before_cliff(floor: Floor, root: Vec, point: Vec) -> float:
    """The share of the way from the root to a point inside a cliff that lies in the open."""
    outside = 0.0
    inside = 1.0
    for _ in range(_HALVINGS):
        middle = (outside + inside) / 2
        x, _, z = mix(root, point, middle)
        if probe(floor, x, z, root[1])[0] > max(point[1], root[1] + _CLIFF_FOOT):
            inside = middle
        else:
            outside = middle
    return outside


@compiled_in_place
def gap_under_body(figure: Figure, floor: Floor, placed: Placed) -> float:
    """Metres from the ground to the lowest part that is not a sole."""
    least = math.inf
    root = vec(placed.points, ROOT)
    for ball in figure.balls:
        if ball.leg == NO_LEG:
            centre = carried(placed, ball.joint, as_vec(ball.centre))
            gap, _ = clearance(floor, centre, as_vec(ball.radii), quat(placed.turns, ball.joint), root)
            least = min(least, gap)
    return least


@compiled_in_place
def sole(figure: Figure, floor: Floor, leg: int, placed: Placed, at: Vec, turn: Quat) -> tuple[float, Vec]:
    """For a foot moved to `at` and `turn`: metres that it can sink, and where it would touch, in its own frame.

    That place is a mean over the lowest balls, so it moves smoothly as a foot rolls from heel to toe.
    """
    foot = figure.legs[leg].foot
    root = vec(placed.points, ROOT)
    change = product(turn, inverse(quat(placed.turns, foot)))
    softness = _SOLE_SOFTNESS * figure.leg_length
    lowest = math.inf
    touch = ZERO
    total_weight = 0.0
    for ball in figure.balls:
        if ball.leg != leg:
            continue
        arm = turned(change, sub(carried(placed, ball.joint, as_vec(ball.centre)), vec(placed.points, foot)))
        ball_turn = product(change, quat(placed.turns, ball.joint))
        gap, normal = clearance(floor, add(at, arm), as_vec(ball.radii), ball_turn, root)
        if normal[1] <= WALKABLE or gap == math.inf:
            continue
        room = gap / normal[1]
        if room < lowest:
            total_weight *= math.exp((room - lowest) / softness)
            lowest = room
        weight = math.exp((lowest - room) / softness)
        total_weight += weight
        underside = sub(arm, times(normal, ball.radii[1]))
        touch = mix(touch, underside, weight / total_weight)
    return lowest, turned(inverse(turn), touch)


@compiled_in_place
def gap_under_foot(figure: Figure, floor: Floor, leg: int, placed: Placed) -> float:
    """Metres that a foot can sink from where it is placed."""
    foot = figure.legs[leg].foot
    return sole(figure, floor, leg, placed, vec(placed.points, foot), quat(placed.turns, foot))[0]


@compiled_concurrent
def footprints(figure: Figure, floor: Floor, roots: Array, hips: Array, rotations: Array) -> Array:
    """A FOOTPRINT (T, legs) for each foot in each of T poses."""
    prints = np.empty((len(roots), len(figure.legs)), FOOTPRINT)
    for row in range(len(roots)):
        placed = place(figure, roots[row], hips[row], rotations[row])
        for leg in range(len(figure.legs)):
            foot = figure.legs[leg].foot
            store(prints[row, leg].turn, quat(placed.turns, foot))
            store(prints[row, leg].place, vec(placed.points, foot))
            prints[row, leg].gap = gap_under_foot(figure, on_frame(floor, row), leg, placed)
    return prints


@compiled
def centres_and_gaps(figure: Figure, floor: Floor, roots: Array, hips: Array, rotations: Array) -> tuple[Array, Array]:
    """For each of T poses: the height of the centre of mass, and the metres under the lowest part."""
    heights = np.empty(len(roots))
    gaps = np.empty(len(roots))
    for row in range(len(roots)):
        placed = place(figure, roots[row], hips[row], rotations[row])
        heights[row] = centre_of_mass(figure, placed)[1]
        own_floor = on_frame(floor, row)
        gaps[row] = gap_under_body(figure, own_floor, placed)
        for leg in range(len(figure.legs)):
            gaps[row] = min(gaps[row], gap_under_foot(figure, own_floor, leg, placed))
    return heights, gaps
