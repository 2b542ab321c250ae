"""Where a root can go, and what the networks read of the ground round it."""

import math

import numpy as np

from ..geometry.arrays import Array
from .compiling import compiled
from .ground import Floor, first_wall, probe
from .vectors import Vec, add, dot, level, size, times, unit

_PROBE, _STEP = 0.3, 0.45  # metres between samples, and up or down between two of them, for a body of scale 1
_FAN, _FAN_STEP = 21, math.radians(12)


@compiled
def _open(floor: Floor, walls: Array, root: Vec, way: Vec, reach: float, sizes: Vec) -> float:
    """Metres, up to `reach`, before a wall, a cliff, the edge, or a roof that is lower than the body and than here.

    `sizes` are the body's height, its scale, and the drop beyond a step that it may go over.
    """
    tall, scale, drop = sizes
    count, step = max(math.ceil(reach / (_PROBE * scale)), 1), _STEP * scale
    last, room = root, min(tall, probe(floor, root[0], root[2], root[1])[2] - root[1] - 0.05)
    for sample in range(count):
        x, _, z = add(root, times(way, reach * (sample + 1) / count))
        height = probe(floor, x, z, last[1])[0]
        barred = not -step - drop <= height - last[1] <= step
        height = last[1] if height < last[1] - step else height
        if len(walls) and not barred:
            eyes = (0.0, step + 0.05, 0.0)
            barred = first_wall(walls, add(last, eyes), add((x, height, z), eyes))[0] <= 1
            barred = barred or probe(floor, x, z, height)[2] - height < room
        if barred:
            return reach * sample / count
        last = (x, height, z)
    return reach


@compiled
def slide_along(floor: Floor, walls: Array, root: Vec, step: Vec, margin: float, sizes: Vec) -> Vec:
    """A level step, less the part that leads to within `margin` of a wall or an edge."""
    wall, reach, blocked = (0.0, 0.0, 0.0), margin + size(step), False
    for turn in range(16):
        way = (math.sin(turn * math.pi / 8), 0.0, math.cos(turn * math.pi / 8))
        if _open(floor, walls, root, way, reach, sizes) < reach:
            wall, blocked = add(wall, way), True
    if blocked:
        step = add(step, times(unit(wall), -max(dot(step, unit(wall)), 0.0)))
        # In a corner or a narrow passage the walls have no one direction, so the way ahead itself must be open.
        if size(step) > 0 and _open(floor, walls, root, unit(step), size(step) + 0.2, sizes) < size(step):
            return 0.0, 0.0, 0.0
    return level(step)


@compiled
def detour(
    floor: Floor, walls: Array, root: Vec, yaw: float, bearing: float, distance: float, width: float, scale: float
) -> float:
    """Radians to turn to skirt what lies between a fighter and its target; NaN if the way is open."""
    blocked, ahead = np.zeros(_FAN, np.bool_), _FAN // 2
    for ray in range(_FAN):
        angle = (ray - ahead) * _FAN_STEP
        sight = min(scale * (1.3 + 1.7 * max(math.cos(angle), 0.0) ** 0.7), distance)
        way = (math.sin(yaw + angle), 0.0, math.cos(yaw + angle))
        free = _open(floor, walls, root, way, sight, (0.0, scale, 0.0))
        if free < sight - _PROBE * scale:  # an obstruction also rules out the directions that would graze it
            shadow = int(math.atan2(width, free + _PROBE * scale) / _FAN_STEP)
            for other in range(max(ray - shadow, 0), min(ray + shadow + 1, _FAN)):
                blocked[other] = True
    if blocked[ahead]:
        best, least = 0, math.inf
        for ray in range(_FAN):  # left, unless the right is far shorter, so that it does not dither
            cost = abs(ray - ahead) * _FAN_STEP + 0.9 * (ray < ahead) + 9.0 * blocked[ray]
            best, least = (ray, cost) if cost < least else (best, least)
        return (best - ahead) * _FAN_STEP
    goal = min(max(ahead + round(bearing / _FAN_STEP), 0), _FAN - 1)
    side = 1 if goal >= ahead else -1
    for ray in range(ahead, goal + side, side):
        if blocked[ray]:
            return (ray - side - ahead) * _FAN_STEP
    return math.nan


@compiled
def heights_round(floor: Floor, root: Vec, yaw: float, places: Array, scale: float) -> Array:
    """The ground at `places` (K, 3) in the root's frame, all at the body's own size. A hole reads as level."""
    heights, cos, sin = np.zeros(len(places)), scale * math.cos(yaw), scale * math.sin(yaw)
    for index in range(len(places)):
        x, z = places[index, 0], places[index, 2]
        height = probe(floor, root[0] + cos * x + sin * z, root[2] + cos * z - sin * x, root[1])[0]
        heights[index] = 0.0 if math.isnan(height) else (height - root[1]) / scale
    return heights
