"""The 276 numbers of one step: metres, Y up, right-handed; a body faces its local +Z."""

import numpy as np

from .geometry.arrays import Array
from .geometry.rotations import frame_from, transposed

STEP_RATE = 20  # steps per second
STATE_SIZE = 276
POSE_SIZE = 258

BODIES = ("monster", "hunter")
MONSTER, HUNTER = 0, 1

# Indexed by body. The hunter's pose block ends with the weapon's base and tip.
ROOT_STEP = (slice(0, 3), slice(162, 165))
POSE = (slice(3, 162), slice(165, 264))
ROTATION = (slice(264, 270), slice(270, 276))
JOINTS = (54, 32)
POINTS = (54, 34)  # joints, then weapon points

POSE_COLUMNS = np.r_[POSE[MONSTER], POSE[HUNTER]]


def root_rotation(state: Array, body: int) -> Array:
    """Local-to-world matrices (..., 3, 3)."""
    columns = state[..., ROTATION[body]].astype(float)
    return frame_from(columns[..., :3], columns[..., 3:])


def local_points(state: Array, body: int) -> Array:
    """Points (..., P, 3) in the root's frame. Point 0 is the root itself."""
    points = np.zeros((*state.shape[:-1], POINTS[body], 3))
    points[..., 1:, :] = state[..., POSE[body]].reshape(*state.shape[:-1], -1, 3)
    return points


def write_root(state: Array, body: int, rotation: Array, step: Array) -> None:
    """Store a root rotation (..., 3, 3) and the displacement (..., 3) in that frame."""
    state[..., ROTATION[body]] = transposed(rotation)[..., :2, :].reshape(*state.shape[:-1], 6)
    state[..., ROOT_STEP[body]] = step


def write_points(state: Array, body: int, world: Array, rotation: Array | None = None) -> None:
    """Store world points (..., P, 3) in the frame of the root rotation that `state` holds, which may be passed too."""
    local = (world[..., 1:, :] - world[..., :1, :]) @ (root_rotation(state, body) if rotation is None else rotation)
    state[..., POSE[body]] = local.reshape(*state.shape[:-1], -1)
