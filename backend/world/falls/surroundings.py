"""Lays a rag doll's planes on what is nearest to each of its balls: the ground, and a wall or another fighter."""

import math
from typing import NamedTuple

import numpy as np

from ..body.skeleton import HIPS
from ..geometry.arrays import Array
from ..solver import cones
from ..solver.compiling import FIRST, compiled, compiled_in_place
from ..solver.figure import Figure
from ..solver.ground import Floor, first_wall, gather_walls, probe
from ..solver.placing import Placed, carried
from ..solver.vectors import UP, Quat, Vec, add, as_vec, dot, mix, normalised, put, quat, sub, times, vec
from ..terrain.terrain import STEP_UP

_FORESEEN = 0.25  # metres beyond a ball's surface, within which it could meet something before the planes move again
_FAR = 100.0  # metres to a plane that stands for nothing
_CLIFF_SHARE = 0.25  # of its height over a steep face, that a ball is taken to be away from it at least
_DEEPEST_IN_TERRAIN = 0.05  # metres. A ball that is deeper is pushed out no harder
_DEEPEST_IN_FIGHTER = 0.005  # the same, so that a foot which is put down on a body does not shoot it away
_NUDGE = 1e-12  # gives a half turn an axis
_COMPASS = ((1.0, 0.0, 0.0), (0.0, 0.0, -1.0), (-1.0, 0.0, 0.0), (0.0, 0.0, 1.0))


class Surroundings(NamedTuple):
    floor: Floor
    footing: float  # the height of a level floor that stands in where the terrain has no ground
    walls: Array  # (K, 3, 3) triangles
    others: Array  # the cones of the other fighters
    last_flesh: int  # the last joint that meets those. A weapon does not, or the body would hang from it


class _Surface(NamedTuple):
    gap: float  # metres from a ball's own
    normal: Vec


class _Ball(NamedTuple):
    centre: Vec
    radii: Vec
    turn: Quat


@compiled
def lay_planes(figure: Figure, placed: Placed, near: Surroundings, places: Array, turns: Array) -> None:
    """Write the `places` (2B, 3) and `turns` (2B, 4) of the planes: for each ball its ground, and then its obstacle."""
    walls = np.empty_like(near.walls)
    as_cone = np.zeros((1, cones.CONE_SIZE))
    for index, own in enumerate(figure.balls):
        ball = _Ball(carried(placed, own.joint, as_vec(own.centre)), as_vec(own.radii), quat(placed.turns, own.joint))
        ground = _ground(near.floor, near.footing, ball)
        count = gather_walls(near.walls, ball.centre, max(ball.radii) + _FORESEEN, walls)
        wall = _wall(walls[:count], ball, vec(placed.points, HIPS))
        fighter = _fighter(near.others, ball, as_cone) if own.joint <= near.last_flesh else _Surface(_FAR, UP)
        for row, surface in enumerate((ground, wall if wall.gap < fighter.gap else fighter)):
            put(places, 2 * index + row, sub(ball.centre, times(surface.normal, min(ball.radii) + surface.gap)))
            put(turns, 2 * index + row, _facing(surface.normal))


@compiled_in_place
def _facing(normal: Vec) -> Quat:
    """The least turn that takes +z, which is the normal of MuJoCo's planes, to another."""
    x, y, z = normal
    return normalised((1 + z, _NUDGE - y, x, 0.0))


@compiled_in_place
def _ground(floor: Floor, footing: float, ball: _Ball) -> _Surface:
    """The surface under a ball. One that is over STEP_UP above it is a roof, and is left out."""
    x, y, z = ball.centre
    height, normal, _ = probe(floor, x, z, y + max(ball.radii) - STEP_UP)
    if math.isnan(height):
        height, normal = footing, UP
    over_plane = (y - height) * normal[1]
    if over_plane < -STEP_UP:
        return _Surface(_FAR, UP)
    gap = over_plane - cones.reach_along(ball.radii, ball.turn, normal)
    # High over a cliff's face, its plane runs on through the air. So the height alone gives a second bound.
    over_face = y - height
    gap = max(gap, min(_CLIFF_SHARE * over_face, over_face) - 2 * max(ball.radii))
    return _Surface(max(gap, -_DEEPEST_IN_TERRAIN), normal)


@compiled_in_place
def _wall(walls: Array, ball: _Ball, hips: Vec) -> _Surface:
    """The wall between the hips and a ball, or else the nearest one beside it."""
    nearest = _wall_on(walls, ball, hips, ball.centre)
    if nearest.gap < _FAR:
        return nearest
    for way in _COMPASS:
        found = _wall_on(walls, ball, ball.centre, add(ball.centre, times(way, max(ball.radii) + _FORESEEN)))
        if found.gap < nearest.gap:
            nearest = found
    return nearest


@compiled_in_place
def _wall_on(walls: Array, ball: _Ball, start: Vec, end: Vec) -> _Surface:
    """The first wall on a segment, as the ball meets it."""
    share, normal = first_wall(walls, start, end)
    if share > 1:
        return _Surface(_FAR, UP)
    gap = dot(normal, sub(ball.centre, mix(start, end, share))) - cones.reach_along(ball.radii, ball.turn, normal)
    return _Surface(max(gap, -_DEEPEST_IN_TERRAIN), normal)


@compiled_in_place
def _fighter(others: Array, ball: _Ball, as_cone: Array) -> _Surface:
    """The nearest of the `others`' cones. The ball is written to `as_cone`, as one of no length."""
    for column in (cones.START, cones.END):
        cones.put_at(as_cone, FIRST, column, ball.centre)
    cones.put_at(as_cone, FIRST, cones.RADII, (1.0, 1.0))
    cones.put_at(as_cone, FIRST, cones.SQUASH, ball.radii)
    cones.put_at(as_cone, FIRST, cones.TURN, ball.turn)
    as_cone[0, cones.THICKEST] = max(ball.radii)
    as_cone[0, cones.BOUND] = max(ball.radii)
    gap = cones.least_gap(as_cone, others, _FORESEEN)
    if gap.theirs < 0:
        return _Surface(_FAR, UP)
    return _Surface(max(gap.metres, -_DEEPEST_IN_FIGHTER), gap.normal)
