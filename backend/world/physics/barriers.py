"""Where a root can go among walls, cliffs and edges, and what the networks read of the ground round it."""

import math
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array
from ..routes.walker import STEP_HEIGHT
from ..solver.compiling import compiled, compiled_in_place
from ..solver.ground import Floor, first_wall, ground_height, probe
from ..solver.ledges import is_by_ledge, ramp_height
from ..solver.vectors import ZERO, Vec, add, dot, level, raised, size, sub, times, unit

_SAMPLE = 0.3  # metres between two samples of the ground, which may differ by a step
_ROOF_SAMPLE = 0.08  # metres, so that a beam is not missed
_SLACK = 0.05  # metres
_DIRECTIONS = 16  # in which walls are looked for, round a root
_CLOSING = 0.3  # of the room that is left before a wall, that a root may use up in a step
_HALVINGS = 7  # in the search for that room
_AHEAD = 0.2  # metres beyond a step that are sampled too
_RAYS = 21  # of the fan that looks for a way round
_RAY_ANGLE = math.radians(12)
_SIDE_SIGHT = 1.3  # metres that the fan sees to the side
_EXTRA_SIGHT = 1.7  # and more than that straight ahead
_SIGHT_SHAPE = 0.7  # the power of the cosine with which that falls off
_LEFT_BIAS = 0.9  # radians by which a way to the right must be shorter, so that a fighter does not dither
_BLOCKED_COST = 9.0  # radians


class Fit(NamedTuple):
    """What decides where a body fits."""

    height: float  # metres
    scale: float
    drop: float  # metres, beyond a step, of the deepest edge that it goes over


@compiled_in_place
def _direction(yaw: float) -> Vec:
    return math.sin(yaw), 0.0, math.cos(yaw)


@compiled_in_place
def _is_surely_open(floor: Floor, walls: Array, root: Vec, reach: float, scale: float) -> bool:
    """A quick test, which is true only if every way from a root is open for `reach` metres."""
    x, y, z = root
    if len(walls) or floor.steepest == math.inf:
        return False
    off_ground = abs(ground_height(floor, x, z, y) - y)
    is_gentle = off_ground + floor.steepest * _SAMPLE * scale < STEP_HEIGHT * scale
    corners = ground_height(floor, x - reach, z - reach, y) + ground_height(floor, x + reach, z + reach, y)
    return is_gentle and not math.isnan(corners)


@compiled_in_place
def _open_metres(floor: Floor, walls: Array, root: Vec, way: Vec, reach: float, fit: Fit) -> float:
    """How far, up to `reach`, a way is free of walls, cliffs, edges, and roofs lower than the body and than here."""
    count = max(math.ceil(reach / (_SAMPLE * fit.scale)), 1)
    step = STEP_HEIGHT * fit.scale
    _, _, roof_here = probe(floor, root[0], root[2], root[1])
    room = min(fit.height, roof_here - root[1] - _SLACK)
    last = root
    for sample in range(count):
        x, _, z = add(root, times(way, reach * (sample + 1) / count))
        height, _, _ = probe(floor, x, z, last[1])
        is_barred = not -step - fit.drop <= height - last[1] <= step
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
def _towards_walls(floor: Floor, walls: Array, root: Vec, reach: float, fit: Fit) -> tuple[bool, Vec]:
    """Whether any way is blocked within `reach`, and the mean direction of those that are."""
    if _is_surely_open(floor, walls, root, reach, fit.scale):
        return False, ZERO
    total = ZERO
    is_blocked = False
    for turn in range(_DIRECTIONS):
        way = _direction(turn * math.tau / _DIRECTIONS)
        if _open_metres(floor, walls, root, way, reach, fit) < reach:
            total = add(total, way)
            is_blocked = True
    return is_blocked, unit(total)


@compiled_in_place
def _braked(floor: Floor, walls: Array, root: Vec, step: Vec, margin: float, fit: Fit) -> Vec:
    """A level step, slowed towards a wall or an edge that lies ahead, so that a lunge does not stop dead at it."""
    reach = margin + size(step) / _CLOSING
    if _open_metres(floor, walls, root, unit(step), reach, fit) == reach:
        return step
    _, wall = _towards_walls(floor, walls, root, reach, fit)
    free, blocked = 0.0, reach
    for _ in range(_HALVINGS):
        middle = (free + blocked) / 2
        if _open_metres(floor, walls, root, wall, middle, fit) < middle:
            blocked = middle
        else:
            free = middle
    return sub(step, times(wall, max(dot(step, wall) - _CLOSING * max(blocked - margin, 0.0), 0.0)))


@compiled_in_place
def slide_along(floor: Floor, walls: Array, root: Vec, step: Vec, margin: float, fit: Fit, brakes: bool) -> Vec:
    """A level step, less the part that leads to within `margin` metres of a wall or an edge."""
    if brakes:
        step = _braked(floor, walls, root, step, margin, fit)
    is_blocked, wall = _towards_walls(floor, walls, root, margin + size(step), fit)
    if not is_blocked:
        return level(step)
    step = sub(step, times(wall, max(dot(step, wall), 0.0)))
    # In a corner or a narrow passage the walls have no one direction, so the way ahead itself must be open.
    if size(step) > 0 and _open_metres(floor, walls, root, unit(step), size(step) + _AHEAD, fit) < size(step):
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
        free = _open_metres(floor, walls, root, _direction(yaw + angle), sight, Fit(0.0, scale, 0.0))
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
    if _is_surely_open(floor, walls, root, scale * (_SIDE_SIGHT + _EXTRA_SIGHT), scale):
        return math.nan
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


@compiled_in_place
def lowest_roof(floor: Floor, root: Vec, way: Vec, behind: float, ahead: float, step: float) -> float:
    """Metres of headroom along a level way through a root, as far as the ground is within a `step` of it."""
    lowest = math.inf
    count = math.ceil((behind + ahead) / _ROOF_SAMPLE)
    for sample in range(count + 1):
        x, _, z = add(root, times(way, sample * _ROOF_SAMPLE - behind))
        height, _, roof = probe(floor, x, z, root[1] + step)
        if abs(height - root[1]) < step:
            lowest = min(lowest, roof - height)
    return lowest


@compiled_in_place
def push_from(walls: Array, knee: Vec, margin: float) -> Vec:
    """The level move that takes a point `margin` metres away from the nearest of the walls."""
    deepest, push = 0.0, ZERO
    for turn in range(_DIRECTIONS):
        way = times(_direction(turn * math.tau / _DIRECTIONS), margin)
        share, normal = first_wall(walls, knee, add(knee, way))
        depth = margin + share * dot(way, normal) if share <= 1 else 0.0
        if depth > deepest:
            deepest, push = depth, times(level(normal), depth)
    return push


@compiled
def heights_round(floor: Floor, root: Vec, yaw: float, places: Array, scale: float, leg_length: float) -> Array:
    """The ground's heights at `places` (K, 3) in the root's frame, at the body's own size. A hole is level.

    Stairs read as the slope that the root follows, which is what the networks have learned to walk on.
    """
    is_on_stairs = is_by_ledge(floor, root, root[1], leg_length)
    heights = np.zeros(len(places))
    cos = scale * math.cos(yaw)
    sin = scale * math.sin(yaw)
    for index in range(len(places)):
        x, z = places[index, 0], places[index, 2]
        world_x = root[0] + cos * x + sin * z
        world_z = root[2] + cos * z - sin * x
        if is_on_stairs:
            height = ramp_height(floor, world_x, world_z, root[1], leg_length)
        else:
            height, _, _ = probe(floor, world_x, world_z, root[1])
        if not math.isnan(height):
            heights[index] = (height - root[1]) / scale
    return heights
