"""Finds who is near whom with a grid, so that the cost grows with the number of bodies and not with its square."""

import numpy as np

from .arrays import Array

_ROW = 2**32  # between the numbers of two cells that lie side by side along X
_ROWS_AROUND = _ROW * np.array([-1, 0, 1])


def near_pairs(these: Array, those: Array, reach: float) -> tuple[Array, Array]:
    """The rows of `these` (N, 3) and of `those` (M, 3) that are within `reach` metres of each other, seen from above.

    The pairs are in the order of `these`.
    """
    cells = _cell_numbers(those, reach)
    order = np.argsort(cells, kind="stable")
    middles = (_cell_numbers(these, reach)[:, None] + _ROWS_AROUND).ravel()
    firsts = np.searchsorted(cells[order], middles - 1)
    ends = np.searchsorted(cells[order], middles + 1, side="right")
    counts = ends - firsts
    runs = np.repeat(np.arange(len(counts)), counts)
    ranks = np.arange(len(runs)) - (np.cumsum(counts) - counts)[runs]
    ours = runs // len(_ROWS_AROUND)
    theirs = order[firsts[runs] + ranks]
    is_near = level_distance(these[ours], those[theirs]) <= reach
    return ours[is_near], theirs[is_near]


def level_distance(one: Array, other: Array) -> Array:
    """Metres (...,) between points (..., 3), seen from above."""
    return np.hypot(one[..., 0] - other[..., 0], one[..., 2] - other[..., 2])


def summed(owners: Array, vectors: Array, count: int) -> Array:
    """(count, 3): for each owner, the sum of its `vectors` (K, 3)."""
    return np.stack([np.bincount(owners, axis, count) for axis in vectors.T], axis=1).astype(float)


def least_of_each(owners: Array, costs: Array) -> Array:
    """For each owner that occurs, the row of its lowest cost."""
    order = np.lexsort((costs, owners))
    return order[np.diff(owners[order], prepend=-1) > 0]


def _cell_numbers(points: Array, width: float) -> Array:
    cells = np.floor(points[:, ::2] / width).astype(np.int64)
    return cells[:, 0] * _ROW + cells[:, 1]
