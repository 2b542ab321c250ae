"""Smooths a path without moving its ends."""

import math

import numpy as np

from .arrays import Array

_REACH = 3  # standard deviations


def blurred(values: Array, deviation: float) -> Array:
    """Along the first axis, by a Gaussian of so many rows. Past either end, the values keep their speed."""
    reach = min(math.ceil(_REACH * deviation), len(values) - 1)
    weights = np.exp(-((np.arange(-reach, reach + 1) / deviation) ** 2) / 2)
    padded = np.pad(values, [(reach, reach), *[(0, 0)] * (values.ndim - 1)], "reflect", reflect_type="odd")
    return np.lib.stride_tricks.sliding_window_view(padded, len(weights), axis=0) @ (weights / weights.sum())
