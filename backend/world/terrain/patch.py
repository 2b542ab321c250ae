"""What the networks are told about the ground: a patch of heights round each body, relative to its root."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import UP, transposed, yaw_matrix
from .terrain import Terrain

PATCH_SIDE = 11
PATCH_CELL = 0.4  # metres
PATCH_AHEAD = 1.0  # metres
PATCH_SIZE = PATCH_SIDE**2
HEIGHT_RANGE = 2.0  # metres; heights beyond it say nothing more about footing

_EYE_HEIGHT = 0.9  # metres; a lower wall, such as a stair, hides nothing
_side = (np.arange(PATCH_SIDE) - PATCH_SIDE // 2) * PATCH_CELL
_PATCH = np.array([(x, 0.0, z + PATCH_AHEAD) for z in _side for x in _side])


def patch_points(roots: Array, yaws: Array) -> Array:
    """Where the heights are sampled (..., 121, 3), level with the roots."""
    return roots[..., None, :] + _PATCH @ transposed(yaw_matrix(yaws))


def height_patch(terrain: Terrain, roots: Array, yaws: Array) -> Array:
    """Ground heights (..., 121) relative to roots (..., 3). A hole reads as a pit, and a wall as a cliff."""
    points = patch_points(roots, yaws)
    heights = terrain.ground(points, roots[..., 1:2]).height - roots[..., 1:2]
    heights = np.minimum(np.fmax(heights, -HEIGHT_RANGE), HEIGHT_RANGE)
    if terrain.walls:
        eyes = roots[..., None, :] + _EYE_HEIGHT * UP
        seen = points + (heights[..., None] + _EYE_HEIGHT) * UP
        heights[terrain.walls.crossed(eyes, seen)] = HEIGHT_RANGE
    return heights
