"""Cubic curves through keys that several channels share, with slopes that fit the frames between the keys."""

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array

_STRAIGHTENING = 1e-4  # the pull towards a straight line, which decides slopes that too few frames leave open
_TIE = 1e6  # the stiffness that holds the two slopes of a smooth key together


@dataclass(frozen=True)
class Spline:
    """K keys on C channels. Slopes are in a channel's units a frame."""

    rows: Array  # (K,) rising frame numbers, counted from the first key
    values: Array  # (K, C)
    arriving: Array  # (K, C) slopes
    leaving: Array  # (K, C) slopes
    is_broken: Array  # (K, C) where those two may differ

    def sampled(self) -> Array:
        """Return the values (F, C) on every frame from the first key to the last."""
        if len(self.rows) == 1:
            return self.values
        segments, shares = segments_of(self.rows)
        lengths = np.diff(self.rows)[segments, None]
        start = self.values[segments]
        rise = self.values[segments + 1] - start
        early, late = bulges(shares[:, None])
        after_start = early * (self.leaving[segments] * lengths - rise)
        before_end = late * (self.arriving[segments + 1] * lengths - rise)
        return start + shares[:, None] * rise + after_start + before_end


def segments_of(rows: Array) -> tuple[Array, Array]:
    """For each frame, return the number of the key before it, and its share of the way from there to the next."""
    frames = np.arange(rows[-1] + 1)
    segments = np.minimum(np.searchsorted(rows, frames, side="right") - 1, len(rows) - 2)
    return segments, (frames - rows[segments]) / np.diff(rows)[segments]


def bulges(shares: Array) -> tuple[Array, Array]:
    """Return how far the slope at a segment's start, and that at its end, lift the curve off the straight line."""
    return shares * (1 - shares) ** 2, -(shares**2) * (1 - shares)


def misfit_matrix(length: int) -> Array:
    """Return the matrix that turns a segment's `length` + 1 values into the errors of the best cubic between its ends.

    It has a row for each frame between those ends.
    """
    shares = np.arange(1, length) / length
    off_line = np.eye(length + 1)[1:-1]
    off_line[:, 0] = shares - 1
    off_line[:, -1] = -shares
    basis = np.column_stack(bulges(shares))
    fit = basis @ np.linalg.solve(basis.T @ basis + _STRAIGHTENING * np.eye(2), basis.T)
    return fit @ off_line - off_line


def fitted(values: Array, rows: Array, is_broken: Array) -> Spline:
    """Return the curve that has these `values` (F, C) on the keyed `rows`, and is nearest to them in between."""
    keyed = values[rows]
    if len(rows) == 1:
        return Spline(rows, keyed, 0 * keyed, 0 * keyed, is_broken)
    segments, shares = segments_of(rows)
    lengths = np.diff(rows)[:, None]
    chords = np.diff(keyed, axis=0) / lengths
    off_line = values - keyed[segments] - (shares[:, None] * lengths[segments]) * chords[segments]
    early, late = bulges(shares[:, None])

    def summed(terms: Array) -> Array:
        return np.add.reduceat(terms, rows[:-1])

    # The unknowns are the slopes in order of time: each segment's first, then its last.
    own = lengths**2 * (summed(early**2) + _STRAIGHTENING)
    across = lengths**2 * summed(early * late)
    ties = _TIE * ~is_broken[1:-1]
    diagonal = np.repeat(own + 0 * chords, 2, axis=0)
    diagonal[1:-1] += np.repeat(ties, 2, axis=0)
    beside = np.empty_like(diagonal[1:])
    beside[0::2] = across
    beside[1::2] = -ties
    wanted = np.repeat((own + across) * chords, 2, axis=0)
    wanted[0::2] += lengths * summed(early * off_line)
    wanted[1::2] += lengths * summed(late * off_line)
    slopes = _solve_tridiagonal(diagonal, beside, wanted)

    leaving = np.concatenate([slopes[0::2], slopes[-1:]])
    arriving = np.concatenate([slopes[:1], slopes[1::2]])
    return Spline(rows, keyed, np.where(is_broken, arriving, leaving), leaving, is_broken)


def _solve_tridiagonal(diagonal: Array, beside: Array, wanted: Array) -> Array:
    """Solve one symmetric system for each column, by Thomas's algorithm. The arrays are overwritten."""
    for row in range(1, len(diagonal)):
        factor = beside[row - 1] / diagonal[row - 1]
        diagonal[row] -= factor * beside[row - 1]
        wanted[row] -= factor * wanted[row - 1]
    wanted /= diagonal
    factors = beside / diagonal[:-1]
    for row in reversed(range(len(beside))):
        wanted[row] -= factors[row] * wanted[row + 1]
    return wanted
