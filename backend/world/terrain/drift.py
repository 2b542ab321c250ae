"""How far ground that moves takes what is on it, from each of a terrain's frames to the next."""

import numpy as np

from ..geometry.arrays import Array
from .terrain import Terrain


def moves_over_ground(terrain: Terrain, points: Array, references: Array) -> Array:
    """Metres (N - 1, ..., 3) that points go from each of the terrain's N frames to the next, over the ground."""
    if not terrain.movers:
        return np.diff(points, axis=0)
    return points[1:] - carried_to_next(terrain, points[:-1], references[:-1])


def carried_to_next(terrain: Terrain, points: Array, references: Array) -> Array:
    """Where the ground takes points (N - 1, ..., 3) from each of the terrain's N frames but the last, by the next."""
    before = terrain.on(terrain.frames[:-1])
    return before.carried(points, before.ground(points, references).mover, terrain.frames[1:])
