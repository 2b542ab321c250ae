"""Tasks that keep a body out of the ground and the walls. Each bone gets one row, for its deepest ball."""

import math
from typing import NamedTuple

import numpy as np

from ...body.skeleton import HIPS, ROOT
from ...geometry.arrays import Array
from ..compiling import FIRST, compiled, compiled_in_place
from ..cones import reach_along
from ..constraints import FIRM, LOOSE
from ..figure import NO_LEG, Figure
from ..ground import Floor, first_wall, gather_walls, is_surely_clear
from ..placing import WALKABLE, Placed, bone_span, carried, clearance
from ..vectors import ZERO, Vec, add, as_vec, dot, mix, put, quat, size, sub, times, vec
from .rows import NEAR, Row

_GROUND_SOFTNESS = 10 * FIRM
_WALL_SOFTNESS = 20 * FIRM
_CLEARANCE_SOFTNESS = 0.05
_RIM = 1.5  # radii from a ball's centre, out to which a wall is looked for
_COMPASS = ((1.0, 0.0, 0.0), (0.0, 0.0, -1.0), (-1.0, 0.0, 0.0), (0.0, 0.0, 1.0))


class _Lowest(NamedTuple):
    """The ball of one bone that is nearest to the ground."""

    gap: float  # metres
    centre: Vec
    way_out: Vec
    clearance: float  # metres that it should keep, as a swinging sole


@compiled
def clear_ground(figure: Figure, floor: Floor, placed: Placed, feet: Array, rows: list[Row]) -> None:
    """Add a row for each bone that is in the ground or near it, and one for a swinging foot that is too low."""
    near = NEAR * figure.leg_length
    end = FIRST
    while end < len(figure.balls):
        first, joint = end, figure.balls[end].joint
        span, end = bone_span(figure, first)
        if figure.balls[first].leg == NO_LEG and is_surely_clear(floor, vec(placed.points, joint), span + near):
            continue
        gap, centre, way_out, wanted = _lowest_ball(figure, floor, placed, feet, first, end)
        if gap < near:
            rows.append(Row(joint, ROOT, centre, way_out, ZERO, -gap, _GROUND_SOFTNESS, True))
        if wanted > 0 and gap < wanted + near:
            rows.append(Row(joint, ROOT, centre, way_out, ZERO, wanted - gap, _CLEARANCE_SOFTNESS, True))


@compiled_in_place
def _lowest_ball(figure: Figure, floor: Floor, placed: Placed, feet: Array, first: int, end: int) -> _Lowest:
    """Of the balls from `first` up to `end`. A sole that its foot's own task keeps on the ground does not count."""
    root = vec(placed.points, ROOT)
    joint = figure.balls[first].joint
    least, point, way_out, wanted = math.inf, ZERO, ZERO, 0.0
    for index in range(first, end):
        ball = figure.balls[index]
        centre = carried(placed, joint, as_vec(ball.centre))
        gap, normal = clearance(floor, centre, as_vec(ball.radii), quat(placed.turns, joint), root)
        is_sole = ball.leg != NO_LEG and normal[1] > WALKABLE
        if gap < least and not (is_sole and feet[ball.leg].softness <= LOOSE):
            least, point, way_out = gap, centre, normal
            wanted = feet[ball.leg].clearance if is_sole else 0.0
    return _Lowest(least, point, way_out, wanted)


@compiled
def clear_walls(figure: Figure, walls: Array, placed: Placed, rows: list[Row]) -> None:
    """Add a row for each bone that reaches through a wall, to bring it back to the side that the hips are on."""
    walls = _walls_round_body(figure, walls, placed)
    if not len(walls):
        return
    normals, offsets = _walls_behind_joints(figure, walls, placed)
    near = np.empty_like(walls)
    end = FIRST
    while end < len(figure.balls):
        first, joint = end, figure.balls[end].joint
        span, end = bone_span(figure, first)
        count = gather_walls(walls, vec(placed.points, joint), _RIM * span, near)
        behind = vec(normals, joint), offsets[joint]
        depth, point, way_out = _deepest_ball(figure.balls[first:end], near[:count], placed, behind)
        if depth > 0:
            rows.append(Row(joint, ROOT, point, way_out, ZERO, depth, _WALL_SOFTNESS, True))


@compiled
def _walls_round_body(figure: Figure, walls: Array, placed: Placed) -> Array:
    """Those that any bone could touch."""
    hips = vec(placed.points, HIPS)
    reach = 0.0
    end = FIRST
    while end < len(figure.balls):
        joint = figure.balls[end].joint
        span, end = bone_span(figure, end)
        reach = max(reach, size(sub(vec(placed.points, joint), hips)) + _RIM * span)
    near = np.empty_like(walls)
    return near[: gather_walls(walls, hips, reach, near)]


@compiled_in_place
def _deepest_ball(balls: Array, walls: Array, placed: Placed, behind: tuple[Vec, float]) -> tuple[float, Vec, Vec]:
    """Of one bone, whose joint may lie `behind` a wall's plane: its metres in a wall, its centre and the way out."""
    deepest, point, way_out = 0.0, ZERO, ZERO
    for index in range(len(balls)):
        ball = balls[index]
        centre = carried(placed, ball.joint, as_vec(ball.centre))
        radii = as_vec(ball.radii)
        normal, offset = behind
        if size(normal) == 0:
            normal, offset = _wall_between(walls, vec(placed.points, ball.joint), centre)
        for direction in _COMPASS:
            if size(normal) == 0:
                normal, offset = _wall_between(walls, centre, add(centre, times(direction, _RIM * max(radii))))
        depth = offset - dot(normal, centre) + reach_along(radii, quat(placed.turns, ball.joint), normal)
        if depth > deepest:
            deepest, point, way_out = depth, centre, normal
    return deepest, point, way_out


@compiled
def _walls_behind_joints(figure: Figure, walls: Array, placed: Placed) -> tuple[Array, Array]:
    """The plane of the wall that each joint lies past, going along the bones from the hips; all 0 for none."""
    normals = np.zeros((len(placed.points), 3))
    offsets = np.zeros(len(placed.points))
    for joint in range(HIPS + 1, len(placed.points)):
        parent = figure.parents[joint]
        here = vec(placed.points, joint)
        normal, offset = vec(normals, parent), offsets[parent]
        is_still_past = dot(normal, here) < offset
        if not is_still_past:
            normal, offset = _wall_between(walls, vec(placed.points, parent), here)
        put(normals, joint, normal)
        offsets[joint] = offset
    return normals, offsets


@compiled_in_place
def _wall_between(walls: Array, start: Vec, end: Vec) -> tuple[Vec, float]:
    """The plane of the first wall on a segment: its normal, and that times a point of it. Both are 0 without one."""
    share, normal = first_wall(walls, start, end)
    return normal, dot(normal, mix(start, end, min(share, 1.0)))
