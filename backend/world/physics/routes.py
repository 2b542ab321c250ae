"""Where a root can go among walls, cliffs and edges, and what the networks read of the ground round it."""

import math
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array
from ..solver.compiling import compiled, compiled_in_place
from ..solver.ground import Floor, first_wall, probe
from ..solver.vectors import ZERO, Vec, add, dot, level, raised, size, sub, times, unit

STEP_HEIGHT = 0.45  # metres up or down between two samples that a body of scale 1 can walk
_SAMPLE = 0.3  # metres between those samples
_SLACK = 0.05  # metres
_DIRECTIONS = 16  # in which walls are looked for, round a root
_AHEAD = 0.2  # metres beyond a step that are sampled too
_RAYS = 21  # of the fan that looks for a way round
_RAY_ANGLE = math.radians(12)
_SIDE_SIGHT = 1.3  # metres that the fan sees to the side
_EXTRA_SIGHT = 1.7  # and more than that straight ahead
_SIGHT_SHAPE = 0.7  # the power of the cosine with which that falls off
_LEFT_BIAS = 0.9  # radians by which a way to the right must be shorter, so that a fighter does not dither
_BLOCKED_COST = 9.0  # radians


class Walker(NamedTuple):
    """What decides where a body fits."""

    height: float  # metres
    scale: float
    drop: float  # metres, beyond a step, of the deepest edge that it goes over


@compiled_in_place
def _direction(yaw: float) -> Vec:
    return math.sin(yaw), 0.0, math.cos(yaw)


@compiled_in_place
def _open_metres(floor: Floor, walls: Array, root: Vec, way: Vec, reach: float, walker: Walker) -> float:
    """How far, up to `reach`, a way is free of walls, cliffs, edges, and roofs lower than the body and than here."""
    count = max(math.ceil(reach / (_SAMPLE * walker.scale)), 1)
    step = STEP_HEIGHT * walker.scale
    _, _, roof_here = probe(floor, root[0], root[2], root[1])
    room = min(walker.height, roof_here - root[1] - _SLACK)
    last = root
    for sample in range(count):
        x, _, z = add(root, times(way, reach * (sample + 1) / count))
        height, _, _ = probe(floor, x, z, last[1])
        is_barred = not -step - walker.drop <= height - last[1] <= step
        if height < last[1] - step:  # it goes on through the air
            height = last[1]
        here = (x, height, z)
        if len(walls) and not is_barred:
            share, _ = first_wall(walls, raised(last, step + _SLACK), raised(here, step + _SLACK))
            _, _, roof = probe(floor, x, z, height)
            is_barred = share <= 1 or roof - height < room
        if is_barred:
            return reach * sample / count
        last = here
    return reach


@compiled_in_place
def slide_along(floor: Floor, walls: Array, root: Vec, step: Vec, margin: float, walker: Walker) -> Vec:
    """A level step, less the part that leads to within `margin` metres of a wall or an edge."""
    reach = margin + size(step)
    towards_walls = ZERO
    is_blocked = False
    for turn in range(_DIRECTIONS):
        way = _direction(turn * math.tau / _DIRECTIONS)
        if _open_metres(floor, walls, root, way, reach, walker) < reach:
            towards_walls = add(towards_walls, way)
            is_blocked = True
    if not is_blocked:
        return level(step)
    wall = unit(towards_walls)
    step = sub(step, times(wall, max(dot(step, wall), 0.0)))
    # In a corner or a narrow passage the walls have no one direction, so the way ahead itself must be open.
    if size(step) > 0 and _open_metres(floor, walls, root, unit(step), size(step) + _AHEAD, walker) < size(step):
        return ZERO
    return level(step)


@compiled
def _blocked_rays(
    floor: Floor, walls: Array, root: Vec, yaw: float, distance: float, width: float, scale: float
) -> Array:
    """Which rays of the fan, from right to left, meet something within `distance`, or pass within `width` of it."""
    blocked = np.zeros(_RAYS, np.bool_)
    for ray in range(_RAYS):
        angle = (ray - _RAYS // 2) * _RAY_ANGLE
        sight = scale * (_SIDE_SIGHT + _EXTRA_SIGHT * max(math.cos(angle), 0.0) ** _SIGHT_SHAPE)
        sight = min(sight, distance)
        free = _open_metres(floor, walls, root, _direction(yaw + angle), sight, Walker(0.0, scale, 0.0))
        if free < sight - _SAMPLE * scale:
            shadow = int(math.atan2(width, free + _SAMPLE * scale) / _RAY_ANGLE)
            for other in range(max(ray - shadow, 0), min(ray + shadow + 1, _RAYS)):
                blocked[other] = True
    return blocked


@compiled
def detour(
    floor: Floor, walls: Array, root: Vec, yaw: float, bearing: float, distance: float, width: float, scale: float
) -> float:
    """Radians to turn to skirt what lies between a fighter and a target at this `bearing`; NaN if the way is open."""
    blocked = _blocked_rays(floor, walls, root, yaw, distance, width, scale)
    ahead = _RAYS // 2
    if blocked[ahead]:
        return _nearest_open_angle(blocked)
    goal = min(max(ahead + round(bearing / _RAY_ANGLE), 0), _RAYS - 1)
    side = 1 if goal >= ahead else -1
    for ray in range(ahead, goal + side, side):
        if blocked[ray]:
            return (ray - side - ahead) * _RAY_ANGLE
    return math.nan


@compiled_in_place
def _nearest_open_angle(blocked: Array) -> float:
    best = 0.0
    least = math.inf
    for ray in range(_RAYS):
        angle = (ray - _RAYS // 2) * _RAY_ANGLE
        cost = abs(angle)
        if angle < 0:
            cost += _LEFT_BIAS
        if blocked[ray]:
            cost += _BLOCKED_COST
        if cost < least:
            best, least = angle, cost
    return best


@compiled
def heights_round(floor: Floor, root: Vec, yaw: float, places: Array, scale: float) -> Array:
    """The ground's heights at `places` (K, 3) in the root's frame, at the body's own size. A hole is level."""
    heights = np.zeros(len(places))
    cos = scale * math.cos(yaw)
    sin = scale * math.sin(yaw)
    for index in range(len(places)):
        x, z = places[index, 0], places[index, 2]
        world_x = root[0] + cos * x + sin * z
        world_z = root[2] + cos * z - sin * x
        height, _, _ = probe(floor, world_x, world_z, root[1])
        if not math.isnan(height):
            heights[index] = (height - root[1]) / scale
    return heights
