"""What is solid in each column of a square of cells, as spans of height."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import dot, length, unit
from ..terrain.columns import expand

_SPAN = 1e5  # metres that keep one cell's heights apart from the next one's, in a sorted key
_SAMPLES_PER_CELL = 2.5  # along a wall


def keys_of(cells: Array, heights: Array) -> Array:
    """Numbers that sort by cell, and then by height."""
    return cells * _SPAN + heights


class Solids:
    """Cells are numbered, and may have any number of spans."""

    def __init__(self, cells: Array, lows: Array, highs: Array) -> None:
        order = np.argsort(keys_of(cells, lows), kind="stable")
        self._cells = np.r_[-1, cells[order], -1]  # with a row of no cell at either end
        self._lows = np.r_[0.0, lows[order], 0.0]
        self._keys = keys_of(cells, lows)[order]
        self._tops = np.r_[0.0, np.maximum.accumulate(keys_of(cells, highs)[order]), 0.0] - self._cells * _SPAN

    def top_under(self, cells: Array, heights: Array) -> Array:
        """The highest top of what begins under these heights, or -inf."""
        rows = np.searchsorted(self._keys, keys_of(cells, heights))
        return np.where(self._cells[rows] == cells, self._tops[rows], -np.inf)

    def room_over(self, cells: Array, heights: Array) -> Array:
        """The first solid height from these upwards, or inf."""
        rows = np.searchsorted(self._keys, keys_of(cells, heights))
        is_inside = (self._cells[rows] == cells) & (self._tops[rows] > heights)
        above = np.where(self._cells[rows + 1] == cells, self._lows[rows + 1], np.inf)
        return np.where(is_inside, heights, above)


def wall_spans(corners: Array, cell: float, low: Array, high: Array) -> tuple[Array, Array, Array]:
    """Places (S, 2) along steep triangles, with each one's lowest and highest height there.

    Only the rectangle from `low` to `high` is covered, and only faces that could slip between two cells' centres.
    """
    plans = corners[..., ::2]
    sides = length(np.roll(plans, -1, axis=1) - plans)[..., 0]
    order = (sides.argmax(1)[:, None] + np.arange(3)) % 3
    start, end, apex = np.take_along_axis(corners, order[..., None], axis=1).swapaxes(0, 1)
    longest = np.maximum(sides.max(1, initial=0.0), 1e-9)
    along = unit((end - start)[:, ::2])
    apex_share = dot((apex - start)[:, ::2], along)[:, 0] / longest

    middle = (low + high) / 2
    reach = float(np.hypot(*(high - low))) / 2
    nearest = dot(middle - start[:, ::2], along)[:, 0]
    spacing = cell / _SAMPLES_PER_CELL
    intervals = np.ceil(longest / spacing)
    first = np.clip(np.floor((nearest - reach) / longest * intervals), 0, intervals)
    last = np.clip(np.ceil((nearest + reach) / longest * intervals), 0, intervals)
    face, rank = expand((last - first + 1).astype(int))
    shares = ((first[face] + rank) / intervals[face])[:, None]

    # A cut across the face runs from its longest side to one of the other two.
    start, end, apex = (corner[face] for corner in (start, end, apex))
    apex_share = apex_share[face, None]
    on_longest = start + shares * (end - start)
    before_apex = start + (apex - start) * (shares + 1e-9) / (apex_share + 1e-9)
    after_apex = end + (apex - end) * (1 - shares + 1e-9) / (1 - apex_share + 1e-9)
    opposite = np.where(shares < apex_share, before_apex, after_apex)
    places = (on_longest + opposite)[:, ::2] / 2
    is_kept = (length((opposite - on_longest)[:, ::2])[:, 0] < cell) & ((places >= low) & (places < high)).all(1)
    heights = np.stack([on_longest[is_kept, 1], opposite[is_kept, 1]])
    return places[is_kept], heights.min(0), heights.max(0)
