"""Boxes binned into a grid of vertical columns, to find the few triangles near a place among millions."""

import numpy as np

from ..geometry.arrays import Array


class Columns:
    def __init__(self, low: Array, high: Array) -> None:
        """`low` and `high` (N, 2) are the boxes' corners, seen from above."""
        self._origin = low.min(0)
        extent = high.max(0) - self._origin
        coarseness = 0.7 if len(low) < 300_000 else 2.0  # fine columns are quicker to ask, and slower to build
        self._cell = max(coarseness * float(np.sqrt(extent.prod() / len(low))), float(extent.max()) / 4096, 1e-6)
        while True:
            first = self._cells(low)
            spans = self._cells(high) - first + 1
            if (spans[:, 0] * spans[:, 1]).sum() <= 12 * len(low) + 100_000:
                break
            self._cell *= 1.5
        self._shape = self._cells(high.max(0)) + 1
        box, cell = self._covered(first, spans)
        self._entries = box[np.argsort(cell, kind="stable")].astype(np.int32)
        self._counts = np.bincount(cell, minlength=self._shape.prod())
        self._ends = np.cumsum(self._counts)
        self._last, self._strides = self._shape - 1.0, np.array([self._shape[1], 1.0])

    def arrays(self) -> tuple[Array, Array, tuple[float, ...]]:
        """The boxes of each column in turn, where each column's end, and the grid: its origin, cell and shape."""
        return self._entries, self._ends.astype(np.int64), tuple(map(float, (*self._origin, self._cell, *self._shape)))

    def at(self, plan: Array) -> tuple[Array, Array]:
        """For places (N, 2), pairs of a place's number and a box that may hold it."""
        cells = np.fmin(np.fmax(np.floor((plan - self._origin) / self._cell), 0.0), self._last)
        return self._listed((cells @ self._strides).astype(np.intp))

    def within(self, low: Array, high: Array) -> Array:
        """The boxes that may reach into one rectangle."""
        first, last = (np.clip(self._cells(corner), 0, self._shape - 1)[None] for corner in (low, high))
        return np.unique(self._listed(self._covered(first, last - first + 1)[1])[1])

    def _cells(self, plan: Array) -> Array:
        return np.floor((plan - self._origin) / self._cell).astype(np.int64)

    def _covered(self, first: Array, spans: Array) -> tuple[Array, Array]:
        box, rank = expand(spans[:, 0] * spans[:, 1])
        across, along = np.divmod(rank, spans[box, 1])
        return box, (first[box, 0] + across) * self._shape[1] + first[box, 1] + along

    def _listed(self, cells: Array) -> tuple[Array, Array]:
        counts = self._counts.take(cells)
        owner = np.arange(len(cells)).repeat(counts)
        return owner, self._entries.take((self._ends.take(cells) - counts.cumsum()).take(owner) + np.arange(len(owner)))


def bounds(corners: Array) -> tuple[Array, Array]:
    """Of triangles (N, 3, D). Several times faster than a reduction over the short middle axis."""
    first, second, third = corners.swapaxes(0, 1)
    return np.minimum(np.minimum(first, second), third), np.maximum(np.maximum(first, second), third)


def expand(counts: Array) -> tuple[Array, Array]:
    """For counts [2, 1]: owners [0, 0, 1] and ranks [0, 1, 0]."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
