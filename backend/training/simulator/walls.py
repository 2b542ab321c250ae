"""Where the roots of the pair's teacher may go: not up a wall, and not off the ground."""

import math

import numpy as np

from ...world.geometry.arrays import Array
from ...world.geometry.rotations import unit, yaw_matrix
from ...world.terrain.terrain import Terrain

_PROBE = 0.3  # metres between the samples that look for a wall
_STEP = 0.45  # metres up or down that a body can step between two of them
AROUND = yaw_matrix(np.arange(16) * np.pi / 8)[..., 2]


def open_distances(terrain: Terrain, root: Array, directions: Array, reach: float, tall: float = 0.0) -> Array:
    """Metres (N,), up to `reach`, that can be walked along each direction (N, 3) before a wall, a cliff or the edge.

    A roof under `tall` metres bars the way too, unless the root is under one as low already.
    """
    return _open_distances(terrain, root[None], directions, np.array([reach]), tall)[0]


def _open_distances(terrain: Terrain, roots: Array, directions: Array, reach: Array, tall: float) -> Array:
    """For several roots, each with its own reach. A shorter trail repeats its last sample."""
    counts = np.maximum(np.ceil(reach / _PROBE), 1)[:, None]
    samples = reach[:, None] * np.minimum(np.arange(counts.max() + 1) / counts, 1)
    trail = roots[:, None, None] + directions[:, None] * samples[:, None, :, None]
    floors = roots[:, 1, None, None]
    heights = trail[..., 1].copy()
    heights[..., 1:] = terrain.ground(trail[:, :, 1:], floors).height
    passable = np.abs(heights[..., 1:] - heights[..., :-1]) <= _STEP
    if terrain.walls:
        trail[..., 1] = np.where(np.isnan(heights), floors, heights)
        room = terrain.headroom(trail)
        passable &= room[..., 1:] >= np.minimum(tall, room[..., :1] - 0.05)
        trail[..., 1] += _STEP + 0.05
        passable &= ~np.array([terrain.walls.crossed(each[:, :-1], each[:, 1:]) for each in trail])
    return reach[:, None] * np.minimum(passable.cumprod(2).sum(2) / counts, 1)


def _wall_reach(leg_length: float) -> float:
    return 0.5 * leg_length**1.5


def along_walls(terrain: Terrain, start: Array, wanted: Array, leg_length: float, tall: float = 0.0) -> Array:
    """`wanted`, less the part of the step that leads into a wall or over an edge."""
    step = (wanted - start) * [1.0, 0.0, 1.0]
    size = math.hypot(step[0], step[2])
    if terrain.is_flat or size == 0:
        return wanted
    reach = _wall_reach(leg_length) + size
    blocked = AROUND[open_distances(terrain, start, AROUND, reach, tall) < reach]
    if len(blocked):
        wall = unit(blocked.sum(0))
        step -= max(float(step @ wall), 0.0) * wall
        size = math.hypot(step[0], step[2])
        # In a corner or a narrow passage the walls have no one direction, so the way ahead itself must be open.
        if size > 0 and open_distances(terrain, start, step[None] / size, size + 0.2, tall)[0] < size:
            return start.copy()
    return start + step
