"""Whether the terrain lies between two places, be it a hill, a wall or a roof."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import length
from .columns import Columns, bounds, expand
from .walls import pierced

_STEP = 0.5  # metres between the places along a line at which faces are looked up
_BATCH = 500  # lines that are tested at once


class Sight:
    def __init__(self, corners: Array) -> None:
        """Of triangles (N, 3, 3)."""
        low, high = bounds(corners)
        self._corners, self._low, self._high = corners, low - _STEP / 2, high + _STEP / 2
        self._columns = Columns(self._low[:, ::2], self._high[:, ::2]) if len(corners) else None

    def blocked(self, starts: Array, ends: Array) -> Array:
        """Whether each segment (...,) passes through a face, from either side."""
        starts, ends = np.broadcast_arrays(starts, ends)
        shape = starts.shape[:-1]
        starts = starts.reshape(-1, 3)
        ends = ends.reshape(-1, 3)
        found = np.zeros(len(starts), bool)
        for first in range(0, len(starts) if self._columns else 0, _BATCH):
            found[first + self._blocked(starts[first : first + _BATCH], ends[first : first + _BATCH])] = True
        return found.reshape(shape)

    def _blocked(self, starts: Array, ends: Array) -> Array:
        assert self._columns
        counts = (length(ends - starts)[:, 0] / _STEP).astype(int) + 1
        line, rank = expand(counts)
        places = starts[line] + (ends - starts)[line] * ((rank + 0.5) / counts[line])[:, None]
        place, face = self._columns.at(places[:, ::2])
        for axis in (1, 0, 2):
            near = (self._low[face, axis] <= places[place, axis]) & (places[place, axis] <= self._high[face, axis])
            place, face = place[near], face[near]
        line, face = np.divmod(np.unique(line[place] * len(self._corners) + face), len(self._corners))
        return line[pierced(self._corners[face], starts[line], ends[line])]
