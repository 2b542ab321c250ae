"""Smoothness in time: corrections to a run of poses should be small, and should speed up and slow down gently.

For each joint's correction c, the cost is the sum over the frames of c² + (c'' SMOOTHING_SECONDS²)². That couples only
frames that are at most two apart, so its matrix has five bands, and is solved in a time that grows with the frames.
"""

import numpy as np

from ..geometry.arrays import Array
from .compiling import compiled, compiled_in_place

SMOOTHING_SECONDS = 0.08  # a correction that one frame needs is spread over about three times this, either way
_HELD = 1e9  # the weight that keeps a held joint's correction as it is
_BANDS = 3  # the diagonal, and the two below it


@compiled
def _cost_bands(seconds: Array) -> Array:
    """The cost's matrix (F, 3) for frames at these times. Column k couples a frame to the one k before it."""
    bands = np.zeros((len(seconds), _BANDS))
    bands[:, 0] = 1.0
    for middle in range(1, len(seconds) - 1):
        before = seconds[middle] - seconds[middle - 1]
        after = seconds[middle + 1] - seconds[middle]
        scale = 2 * SMOOTHING_SECONDS**2 / (before + after)
        weights = (scale / before, -scale / before - scale / after, scale / after)  # of the three frames, in c''
        for later in range(_BANDS):
            for earlier in range(later + 1):
                bands[middle - 1 + later, later - earlier] += weights[later] * weights[earlier]
    return bands


@compiled
def factorise(seconds: Array, freedom: Array, pull: float) -> Array:
    """Factorise the cost as L D Lᵀ, plus `pull` times the squared distance from wanted corrections.

    Returns (3, F, P): one over D, and then the two bands of L. A joint with no `freedom` (F, P) is held.
    """
    bands = _cost_bands(seconds)
    frames, joints = freedom.shape
    factor = np.zeros((_BANDS, frames, joints))
    for frame in range(frames):
        for joint in range(joints):
            diagonal = bands[frame, 0] + (pull if freedom[frame, joint] else _HELD)
            to_last = bands[frame, 1]
            if frame >= 2:
                factor[2, frame, joint] = bands[frame, 2] * factor[0, frame - 2, joint]
                diagonal -= factor[2, frame, joint] * bands[frame, 2]
                to_last -= bands[frame, 2] * factor[1, frame - 1, joint]
            if frame >= 1:
                factor[1, frame, joint] = to_last * factor[0, frame - 1, joint]
                diagonal -= factor[1, frame, joint] * to_last
            factor[0, frame, joint] = 1 / diagonal
    return factor


@compiled_in_place
def smooth(factor: Array, freedom: Array, pull: float, corrections: Array) -> None:
    """Replace the wanted `corrections` (F, P, 3) with those that cost least. `factor` is from `factorise`."""
    frames, joints = freedom.shape
    for frame in range(frames):
        # The factor's bands are 0 where they would reach outside the run, so any frame will do there.
        last, before_last = max(frame - 1, 0), max(frame - 2, 0)
        for joint in range(joints):
            weight = pull if freedom[frame, joint] else _HELD
            for axis in range(3):
                value = weight * corrections[frame, joint, axis]
                value -= factor[1, frame, joint] * corrections[last, joint, axis]
                value -= factor[2, frame, joint] * corrections[before_last, joint, axis]
                corrections[frame, joint, axis] = value
    for frame in range(frames - 1, -1, -1):
        for joint in range(joints):
            for axis in range(3):
                value = factor[0, frame, joint] * corrections[frame, joint, axis]
                if frame + 1 < frames:
                    value -= factor[1, frame + 1, joint] * corrections[frame + 1, joint, axis]
                if frame + 2 < frames:
                    value -= factor[2, frame + 2, joint] * corrections[frame + 2, joint, axis]
                corrections[frame, joint, axis] = value
