"""What only a pair's networks are told about the ground and the opponent. All of it is relative to the body."""

import numpy as np

from ...world.body.skeleton import ROOT, Skeleton
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import clamp, length, wrap, yaw_matrix
from ...world.terrain.clearance import heights_over_ground
from ...world.terrain.patch import HEIGHT_RANGE, PATCH_SIDE
from ...world.terrain.terrain import Terrain

KEY_JOINTS = 11
OPPONENT_SIZE = 7
MOTION_SIZE = 4  # the root's step (x, y, z) in metres and its turn in radians

_SLOPES = np.gradient(np.eye(PATCH_SIDE, dtype=np.float32), axis=0)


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
    return clamp(heights, -HEIGHT_RANGE, HEIGHT_RANGE)


def opponent_view(roots: Array, yaws: Array) -> Array:
    """How each body sees the other (..., 2, 7), from roots (..., 2, 3) and yaws (..., 2)."""
    offset = ((roots[..., ::-1, :] - roots)[..., None, :] @ yaw_matrix(yaws))[..., 0, ::2]
    distance = np.maximum(length(offset), 1e-6)
    near = np.minimum(distance, 14.0)  # further away, a body behaves as it does at this distance
    facing = wrap(yaws[..., ::-1] - yaws)[..., None]
    direction = offset / distance
    return np.concatenate([direction, direction * near / 5, np.log1p(near), np.cos(facing), np.sin(facing)], axis=-1)
