"""Curves between steps, where straight lines would show: in slow motion, and through a flight."""

import numpy as np

from ...body.bridge import Pose
from ...geometry.arrays import Array
from ...geometry.rotations import unit
from ...solver.footwork import GRAVITY

_OFF_GROUND = 0.012  # metres
_MOST_CHANGE = 0.16  # leg lengths; a body that is further from any arc is left as it is, and reported


def curved(steps: Pose, before: Array, shares: Array) -> Pose:
    """Catmull-Rom's curve through the poses of consecutive steps, `shares` of a step after those `before`."""
    around, t = np.clip(before + np.arange(-1, 3)[:, None], 0, len(steps.root) - 1), shares
    weights = np.array([t * (t * (2 - t) - 1), t * t * (3 * t - 5) + 2, t * (t * (4 - 3 * t) + 1), t * t * (t - 1)]) / 2
    turns = steps.rotations[around]
    turns = turns * np.where((turns * turns[1]).sum(-1, keepdims=True) < 0, -1, 1)
    root, hips = ((weights[..., None] * each[around]).sum(0) for each in (steps.root, steps.hips))
    return Pose(root, hips, unit((weights[..., None, None] * turns).sum(0)))


def flight_lifts(positions: Array, weights: Array, leg_length: float) -> Array:
    """Metres (F,) that put the centre of mass on gravity's arc in each flight.

    `weights` (F, 2) are its height and the metres under the body, on frames that lie at these fractional steps.
    """
    (centres, gaps), lifts = weights.T, np.zeros(len(positions))
    edges = np.flatnonzero(np.diff((gaps > _OFF_GROUND) & np.isfinite(gaps), prepend=False, append=False))
    for first, stop in edges.reshape(-1, 2).tolist():
        times, rows = positions[first:stop] - positions[first], slice(first, stop)
        if times[-1] > 1 and len(np.unique(times)) > 2:
            unfallen = centres[rows] + GRAVITY * times**2 / 2
            lift = np.polyval(np.polyfit(times, unfallen, 1), times) - unfallen
            lifts[rows] = np.maximum(lift, -gaps[rows]) * (np.abs(lift).max() < _MOST_CHANGE * leg_length)
    return lifts
