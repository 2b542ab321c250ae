"""Small tools for the curves of a captured take. All work along the first axis, at the rate of a rig's samples."""

import math

import numpy as np

from ...world.geometry.arrays import Array
from ...world.geometry.rotations import length
from ..rigs.rig_motion import SAMPLE_RATE

_REACH = 3  # standard deviations of a Gaussian


def rows_in(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE)


def smoothed(values: Array, seconds: float) -> Array:
    """Blurred by a Gaussian of that standard deviation. Past either end, the values keep their speed."""
    deviation = seconds * SAMPLE_RATE
    reach = min(math.ceil(_REACH * deviation), len(values) - 1)
    weights = np.exp(-((np.arange(-reach, reach + 1) / deviation) ** 2) / 2)
    padded = np.pad(values, [(reach, reach), *[(0, 0)] * (values.ndim - 1)], "reflect", reflect_type="odd")
    return np.lib.stride_tricks.sliding_window_view(padded, len(weights), axis=0) @ (weights / weights.sum())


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
