"""A change that is exact on one frame and fades out over those around it."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import matrix_from, quaternion_from, slerp, transposed
from .bridge import Pose

_NO_TURN = np.array([1.0, 0.0, 0.0, 0.0])


def offset_like(poses: Pose, before: Pose, after: Pose, shares: Array) -> Pose:
    """`poses` (F), each changed by its share (F,) of what turns the single pose `before` into `after`."""
    change = quaternion_from(matrix_from(after.rotations) @ transposed(matrix_from(before.rotations)))
    turns = matrix_from(slerp(_NO_TURN, change, shares[:, None, None]))
    return Pose(
        poses.root + shares[:, None] * (after.root - before.root),
        poses.hips + shares[:, None] * (after.hips - before.hips),
        quaternion_from(turns @ matrix_from(poses.rotations)),
    )
