"""Curves between steps, where straight lines would show: in slow motion, and through a flight."""

import numpy as np

from ...body.bridge import Pose
from ...geometry.arrays import Array
from ...geometry.rotations import unit
from ...solver.footwork import GRAVITY

_OFF_GROUND = 0.012  # metres


def curved(steps: Pose, before: Array, shares: Array) -> Pose:
    """Catmull-Rom's curve through the poses of consecutive steps, `shares` of a step after those `before`."""
    around, t = np.clip(before + np.arange(-1, 3)[:, None], 0, len(steps.root) - 1), shares
    weights = np.array([t * (t * (2 - t) - 1), t * t * (3 * t - 5) + 2, t * (t * (4 - 3 * t) + 1), t * t * (t - 1)]) / 2
    turns = steps.rotations[around]
    turns = turns * np.where((turns * turns[1]).sum(-1, keepdims=True) < 0, -1, 1)
    root, hips = ((weights[..., None] * each[around]).sum(0) for each in (steps.root, steps.hips))
    return Pose(root, hips, unit((weights[..., None, None] * turns).sum(0)))


def flight_lifts(steps: Array, frames: Array, before: Array, shares: Array) -> Array:
    """Metres (F,) that keep the centre of mass on its arc between two steps, and until it meets the ground.

    `steps` (T, 2) and `frames` (F, 2) have its height, and the metres under the body. No later step counts.
    """
    (earlier, _), (last, was_clear), (then, is_clear) = (
        steps[np.clip(before + k, 0, len(steps) - 1)].T for k in (-1, 0, 1)
    )
    between = last + shares * (then - last) + GRAVITY * shares * (1 - shares) / 2
    onwards = last + shares * (last - earlier) - GRAVITY * shares * (1 + shares) / 2
    lifts = np.where(is_clear > _OFF_GROUND, between - frames[:, 0], np.minimum(onwards - frames[:, 0], 0))
    flying = (was_clear > _OFF_GROUND) & np.isfinite(was_clear) & (shares > 0)
    return np.where(flying, np.maximum(lifts, -np.maximum(frames[:, 1], 0)), 0.0)
