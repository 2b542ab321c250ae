"""Smoothness in time: corrections to a run of poses should be small, and should speed up and slow down gently.

For each joint's correction c, the cost is the sum over the frames of c² + (c'' SMOOTHING_SECONDS²)². That couples only
frames that are at most two apart, so its matrix has five bands, and is solved in a time that grows with the frames.
"""

from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array
from .compiling import compiled, compiled_in_place

SMOOTHING_SECONDS = 0.08  # a correction that one frame needs is spread over about three times this, either way
_HELD = 1e9  # the weight that keeps a held joint's correction as it is
_BANDS = 3  # the diagonal, and the two below it


class Factor(NamedTuple):
    """The cost's matrix as L D Lᵀ. Each array (F, 3P) has a column for each axis of each joint."""

    pulls: Array  # towards the wanted corrections
    inverse_diagonal: Array  # of D
    to_last: Array  # the two bands of L
    to_before_last: Array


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
def factorise(seconds: Array, freedom: Array, pull: float) -> Factor:
    """Factorise the cost plus `pull` times the squared distance from wanted corrections.

    A joint with no `freedom` (F, P) is held.
    """
    bands = _cost_bands(seconds)
    shape = len(freedom), 3 * freedom.shape[1]
    factor = Factor(np.empty(shape), np.empty(shape), np.zeros(shape), np.zeros(shape))
    pulls, inverse_diagonal, to_last, to_before_last = factor
    for frame in range(shape[0]):
        for column in range(shape[1]):
            pulls[frame, column] = pull if freedom[frame, column // 3] else _HELD
        for column in range(shape[1]):
            diagonal = bands[frame, 0] + pulls[frame, column]
            coupling = bands[frame, 1]
            if frame >= 2:
                to_before_last[frame, column] = bands[frame, 2] * inverse_diagonal[frame - 2, column]
                diagonal -= to_before_last[frame, column] * bands[frame, 2]
                coupling -= bands[frame, 2] * to_last[frame - 1, column]
            if frame >= 1:
                to_last[frame, column] = coupling * inverse_diagonal[frame - 1, column]
                diagonal -= to_last[frame, column] * coupling
            inverse_diagonal[frame, column] = 1 / diagonal
    return factor


@compiled
def smooth(factor: Factor, corrections: Array) -> None:
    """Replace the wanted `corrections` (F, P, 3) with those that cost least."""
    _substitute(factor, corrections.reshape(factor.pulls.shape))


@compiled_in_place
def _substitute(factor: Factor, rows: Array) -> None:
    """Solve for `rows` (F, 3P) in place, forwards and then backwards."""
    frames = len(rows)
    for frame in range(frames):
        _scale(rows[frame], factor.pulls[frame])
        if frame >= 1:
            _take_away(rows[frame], factor.to_last[frame], rows[frame - 1])
        if frame >= 2:
            _take_away(rows[frame], factor.to_before_last[frame], rows[frame - 2])
    for frame in range(frames - 1, -1, -1):
        _scale(rows[frame], factor.inverse_diagonal[frame])
        if frame + 1 < frames:
            _take_away(rows[frame], factor.to_last[frame + 1], rows[frame + 1])
        if frame + 2 < frames:
            _take_away(rows[frame], factor.to_before_last[frame + 2], rows[frame + 2])


@compiled_in_place
def _scale(row: Array, factors: Array) -> None:
    for column in range(len(row)):
        row[column] *= factors[column]


@compiled_in_place
def _take_away(row: Array, factors: Array, other: Array) -> None:
    for column in range(len(row)):
        row[column] -= factors[column] * other[column]
