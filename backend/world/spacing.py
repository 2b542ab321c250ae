"""Limits on where a free root may go: not into the opponent, not up a wall, not off the ground."""

import math

import numpy as np

from .cast import Cast
from .rotations import Array, unit, yaw_matrix
from .terrain import Terrain

_PROBE = 0.3  # metres between the samples that look for a wall
_STEP = 0.45  # metres up or down that a body can step between two of them
AROUND = yaw_matrix(np.arange(16) * np.pi / 8)[..., 2]


def personal_space(cast: Cast) -> float:
    """Metres between the roots at which the bodies are chest to chest."""
    return 0.56 * sum(body.skeleton.leg_length for body in cast)


def within_range(start: Array, wanted: Array, opponent: Array, nearest: float, furthest: float) -> Array:
    """`wanted`, slid round the opponent to stay in range. A body already out of range just gets no worse."""
    was, distance = (math.hypot(*(at - opponent)[::2]) for at in (start, wanted))
    allowed = min(max(distance, min(nearest, was)), max(furthest, was))
    if allowed == distance:
        return wanted
    if distance < 1e-6:
        return start.copy()
    moved = opponent + (wanted - opponent) * allowed / distance
    moved[1] = wanted[1]
    return moved


def open_distances(terrain: Terrain, root: Array, directions: Array, reach: float, tall: float = 0.0) -> Array:
    """Metres (N,), up to `reach`, that can be walked along each direction (N, 3) before a wall, a cliff or the edge.

    A roof under `tall` metres bars the way too, unless the root is under one as low already.
    """
    samples = np.linspace(0, reach, math.ceil(reach / _PROBE) + 1)
    trail = root + directions[:, None] * samples[:, None]
    heights = terrain.ground(trail[:, 1:], root[1]).height
    passable = np.abs(np.diff(heights, axis=1, prepend=root[1])) <= _STEP
    if terrain.walls:
        trail[:, 1:, 1] = np.nan_to_num(heights, nan=root[1])
        room = terrain.headroom(trail)
        passable &= room[:, 1:] >= np.minimum(tall, room[:, :1] - 0.05)
        trail[..., 1] += _STEP + 0.05
        passable &= ~terrain.walls.crossed(trail[:, :-1], trail[:, 1:])
    return samples[np.cumprod(passable, axis=1).sum(1)]


def along_walls(terrain: Terrain, start: Array, wanted: Array, leg_length: float, tall: float = 0.0) -> Array:
    """`wanted`, less the part of the step that leads into a wall or over an edge."""
    step = (wanted - start) * [1.0, 0.0, 1.0]
    size = math.hypot(step[0], step[2])
    if terrain.is_flat or size == 0:
        return wanted
    reach = 0.5 * leg_length**1.5 + size
    blocked = AROUND[open_distances(terrain, start, AROUND, reach, tall) < reach]
    if len(blocked):
        wall = unit(blocked.sum(0))
        step -= max(float(step @ wall), 0.0) * wall
        size = math.hypot(step[0], step[2])
        # In a corner or a narrow passage the walls have no one direction, so the way ahead itself must be open.
        if size > 0 and open_distances(terrain, start, step[None] / size, size + 0.2, tall)[0] < size:
            return start.copy()
    return start + step


def turn_limit(leg_length: float) -> float:
    """Radians that a body turns in one step, at most, when nothing forces it. Big bodies turn slowly."""
    return min(0.25 / leg_length**2.4, 0.4)


def turning_steps(leg_length: float) -> int:
    """Steps that a body is given to come round to a heading."""
    return max(round(2.4 / turn_limit(leg_length)), 14)
