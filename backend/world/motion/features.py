"""What the networks are told about the ground and the opponent. All of it is relative to the body."""

import numpy as np

from ..body.skeleton import ROOT, Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import UP, clamp, length, transposed, wrap, yaw_matrix
from ..terrain.clearance import heights_over_ground
from ..terrain.terrain import Terrain

PATCH_SIDE = 11
PATCH_CELL = 0.4  # metres
PATCH_AHEAD = 1.0  # metres
PATCH_SIZE = PATCH_SIDE**2
KEY_JOINTS = 11
OPPONENT_SIZE = 7
MOTION_SIZE = 4  # the root's step (x, y, z) in metres and its turn in radians

_RANGE = 2.0  # metres; heights beyond it say nothing more about footing
_EYE_HEIGHT = 0.9  # metres; a lower wall, such as a stair, hides nothing
_SLOPES = np.gradient(np.eye(PATCH_SIDE, dtype=np.float32), axis=0)
_side = (np.arange(PATCH_SIDE) - PATCH_SIDE // 2) * PATCH_CELL
_PATCH = np.array([(x, 0.0, z + PATCH_AHEAD) for z in _side for x in _side])


def patch_points(roots: Array, yaws: Array) -> Array:
    """Where the heights are sampled (..., 121, 3), level with the roots."""
    return roots[..., None, :] + _PATCH @ transposed(yaw_matrix(yaws))


def height_patch(terrain: Terrain, roots: Array, yaws: Array) -> Array:
    """Ground heights (..., 121) relative to roots (..., 3). A hole reads as a pit, and a wall as a cliff."""
    points = patch_points(roots, yaws)
    heights = terrain.ground(points, roots[..., 1:2]).height - roots[..., 1:2]
    heights = np.minimum(np.fmax(heights, -_RANGE), _RANGE)
    if terrain.walls:
        eyes, seen = roots[..., None, :] + _EYE_HEIGHT * UP, points + (heights[..., None] + _EYE_HEIGHT) * UP
        heights[terrain.walls.crossed(eyes, seen)] = _RANGE
    return heights


def marked_patch(patch: Array) -> Array:
    """(..., 242). A rock and a pit are the same obstacle and neither is a slope, so steep cells are marked."""
    grid = patch.reshape(*patch.shape[:-1], PATCH_SIDE, PATCH_SIDE)
    rise = np.maximum(np.abs(_SLOPES @ grid), np.abs(grid @ _SLOPES.T)).reshape(patch.shape)
    walls = clamp(np.maximum((rise - 0.33) * 8, (np.abs(patch) - 1.7) * 4), 0, 1)
    return 1.5 * np.concatenate([patch * (1 - walls), walls], axis=-1)


def key_clearance(skeleton: Skeleton, terrain: Terrain, points: Array) -> Array:
    """Ground clearance (N, 11) of a body's key joints."""
    joints = np.array(skeleton.key_joints)
    heights = heights_over_ground(terrain, points.take(joints, 1), skeleton.thickness[joints], points[:, ROOT])
    return clamp(heights, -_RANGE, _RANGE)


def opponent_view(roots: Array, yaws: Array) -> Array:
    """How each body sees the other (..., 2, 7), from roots (..., 2, 3) and yaws (..., 2)."""
    offset = ((roots[..., ::-1, :] - roots)[..., None, :] @ yaw_matrix(yaws))[..., 0, ::2]
    distance = np.maximum(length(offset), 1e-6)
    near = np.minimum(distance, 14.0)  # further away, a body behaves as it does at this distance
    facing = wrap(yaws[..., ::-1] - yaws)[..., None]
    direction = offset / distance
    return np.concatenate([direction, direction * near / 5, np.log1p(near), np.cos(facing), np.sin(facing)], axis=-1)
