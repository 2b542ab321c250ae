"""Weighted means of neighbouring poses, which is all that rounding a corner or interpolating on a curve takes."""

import numpy as np

from ..body.bridge import Pose
from ..body.skeleton import HIPS, ROOT
from ..geometry.arrays import Array
from ..solver.compiling import compiled_concurrent, compiled_in_place
from ..solver.solve import Poses
from ..solver.solver import arrays_of
from ..solver.vectors import add, inverse, normalised, product, put, quat, sub, turned, vec


def cubic_weights(shares: Array) -> Array:
    """Catmull-Rom's weights (F, 4) for the two rows before each place and the two after it."""
    t = shares
    columns = (
        t * (t * (2 - t) - 1),
        t * t * (3 * t - 5) + 2,
        t * (t * (4 - 3 * t) + 1),
        t * t * (t - 1),
    )
    return np.stack(columns, axis=1) / 2


def linear_weights(shares: Array) -> Array:
    """The weights (F, 4) of a straight line, for the same rows as `cubic_weights` has."""
    nothing = np.zeros_like(shares)
    return np.stack([nothing, 1 - shares, shares, nothing], axis=1)


def blended(poses: Pose, firsts: Array, weights: Array, root_weights: Array) -> Pose:
    """F poses, each a mean of K consecutive `poses` from one of the rows `firsts` (F,), by `weights` (F, K).

    The root has weights of its own. The hips are blended in the world, so that they follow their curve whatever the
    root does. Beyond its ends, the run of poses goes on as it would if it were mirrored there.
    """
    return Pose(*_blended(arrays_of(poses), firsts.astype(np.int64), weights, root_weights))


@compiled_concurrent
def _blended(poses: Poses, firsts: Array, weights: Array, root_weights: Array) -> Poses:
    count, joints, _ = poses.rotations.shape
    hips = np.empty((count, 3))
    rotations = poses.rotations.copy()
    for row in range(count):
        facing = quat(poses.rotations[row], ROOT)
        put(hips, row, add(vec(poses.roots, row), turned(facing, vec(poses.hips, row))))
        put(rotations[row], HIPS, product(facing, quat(rotations[row], HIPS)))

    frames = len(firsts)
    means = Poses(np.zeros((frames, 3)), np.zeros((frames, 3)), np.zeros((frames, joints, 4)))
    for frame in range(frames):
        middle = min(max(firsts[frame] + (weights.shape[1] - 1) // 2, 0), count - 1)
        for tap in range(weights.shape[1]):
            for row, factor in _mirrored(firsts[frame] + tap, count):
                weight = factor * weights[frame, tap]
                root_weight = factor * root_weights[frame, tap]
                for axis in range(3):
                    means.roots[frame, axis] += root_weight * poses.roots[row, axis]
                    means.hips[frame, axis] += weight * hips[row, axis]
                for joint in range(joints):
                    own_weight = root_weight if joint == ROOT else weight
                    _add_turn(rotations, row, middle, joint, own_weight, means.rotations, frame)
        mean = means.rotations[frame]
        for joint in range(joints):
            put(mean, joint, normalised(quat(mean, joint)))
        to_root = inverse(quat(mean, ROOT))
        put(means.hips, frame, turned(to_root, sub(vec(means.hips, frame), vec(means.roots, frame))))
        put(mean, HIPS, product(to_root, quat(mean, HIPS)))
    return means


@compiled_in_place
def _mirrored(row: int, count: int) -> tuple[tuple[int, float], tuple[int, float]]:
    """Two rows and their factors, whose sum stands for a row that may lie outside the run."""
    last = count - 1
    if row < 0:
        return (0, 2.0), (min(-row, last), -1.0)
    if row > last:
        return (last, 2.0), (max(2 * last - row, 0), -1.0)
    return (row, 1.0), (row, 0.0)


@compiled_in_place
def _add_turn(rotations: Array, row: int, middle: int, joint: int, weight: float, sums: Array, frame: int) -> None:
    """Add a joint's weighted quaternion on one row to the `sums`, with the sign that it has on the `middle` row."""
    if weight == 0:
        return
    alike = 0.0
    for part in range(4):
        alike += rotations[row, joint, part] * rotations[middle, joint, part]
    signed = weight if alike >= 0 else -weight
    for part in range(4):
        sums[frame, joint, part] += signed * rotations[row, joint, part]
