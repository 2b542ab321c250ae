"""Cuts a Bézier segment of an F-curve in two, without changing its shape."""

import numpy as np

from ...geometry.arrays import Array

_HALVINGS = 50  # of the interval in which the cut is looked for


def split(points: Array, frame: float) -> tuple[Array, Array]:
    """Return the segments before and after a frame. A segment (4, 2) is a key, two handles and the next key."""
    start, leaving, arriving, end = points
    span = end[0] - start[0]
    # Blender plays a handle that reaches past the other key as if it ended there.
    leaving = start + (leaving - start) * span / max(leaving[0] - start[0], span)
    arriving = end + (arriving - end) * span / max(end[0] - arriving[0], span)
    played = np.array([start, leaving, arriving, end])
    low, high = 0.0, 1.0
    for _ in range(_HALVINGS):
        share = (low + high) / 2
        before, after = _de_casteljau(played, share)
        if after[0, 0] < frame:
            low = share
        else:
            high = share
    return before, after


def _de_casteljau(points: Array, share: float) -> tuple[Array, Array]:
    levels = [points]
    while len(levels[-1]) > 1:
        levels.append(levels[-1][:-1] + share * np.diff(levels[-1], axis=0))
    return np.array([level[0] for level in levels]), np.array([level[-1] for level in reversed(levels)])
