"""Small tools for the curves of a captured take. All work along the first axis, at the rate of a rig's samples."""

import numpy as np

from ...world.geometry.arrays import Array
from ...world.geometry.blurring import blurred
from ...world.geometry.rotations import length
from ..rigs.rig_motion import SAMPLE_RATE


def rows_in(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE)


def smoothed(values: Array, seconds: float) -> Array:
    """Blurred by a Gaussian of that standard deviation."""
    return blurred(values, seconds * SAMPLE_RATE)


def velocities(path: Array) -> Array:
    """Per second."""
    return np.gradient(path, axis=0) * SAMPLE_RATE


def speeds(path: Array) -> Array:
    """Metres a second (F, ...) along a path (F, ..., 3)."""
    return length(velocities(path))[..., 0]


def peaks(values: Array, seconds: float) -> list[int]:
    """The rows whose value is the highest within so many seconds either way. None is that near an end."""
    reach = rows_in(seconds)
    if len(values) <= 2 * reach:
        return []
    windows = np.lib.stride_tricks.sliding_window_view(values, 2 * reach + 1)
    return (np.flatnonzero(windows.argmax(1) == reach) + reach).tolist()
