"""The places in a square of cells on which one size of fighter could put a foot, and the room round each."""

from functools import cached_property

import numpy as np

from ..geometry.arrays import Array
from ..terrain.rims import STEEPEST_FLOOR
from ..terrain.terrain import STEP_UP, Terrain
from .solids import Solids, keys_of, wall_spans
from .walker import COMFORT_CELLS, Walker

_SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])
_UNDERSIDE = 1e-3  # metres by which a ceiling counts as lower, so that it sorts before a floor at its height
_STEEPEST = 1.2  # the slope between two steep cells, beyond which they are a cliff
_EDGE_CELLS = 2  # beyond a footing, at which a drop counts as lying. A root may go nearer to one than to a wall
_FAR = 100  # cells


class Footings:
    """Of `side` by `side` cells from the cell `first` on. They are in the order of their cells, lowest first."""

    def __init__(self, terrain: Terrain, steep: Array, walker: Walker, first: Array, side: int) -> None:
        """`steep` are the terrain's triangles there that are too steep to walk on, and its fences."""
        self.walker = walker
        self.side = side
        centres = (first + np.indices((side, side)).reshape(2, -1).T + 0.5) * walker.cell
        cells, heights, normals, is_ceiling = terrain.crossings(np.insert(centres, 1, 0.0, axis=1))
        places, lows, highs = wall_spans(steep, walker.cell, first * walker.cell, (first + side) * walker.cell)
        walled = self.number_of(np.clip(np.floor(places / walker.cell).astype(int) - first, 0, side - 1))
        self.solids = Solids(np.r_[cells, walled], np.r_[heights, lows], np.r_[heights, highs])

        keys = keys_of(cells, heights - _UNDERSIDE * is_ceiling)
        order = np.argsort(keys, kind="stable")
        is_uncovered = np.diff(keys[order], append=np.inf) > walker.step
        is_floor = ~is_ceiling[order]
        # Any body is put on a floor that is within STEP_UP above it, so even a small one cannot pass under a table.
        is_topmost = np.diff(keys[order[is_floor]], append=np.inf) > STEP_UP
        floors = order[is_floor][is_uncovered[is_floor] & is_topmost]
        headrooms = self.solids.room_over(cells[floors], heights[floors] + walker.step) - heights[floors]
        floors, self.headrooms = floors[headrooms >= walker.ducked], headrooms[headrooms >= walker.ducked]
        self.cells = cells[floors]
        self.heights = heights[floors]
        self.places = np.column_stack(np.divmod(self.cells, side))  # (N, 2) in cells
        self._is_steep = normals[floors, 1] < STEEPEST_FLOOR
        self._keys = np.r_[keys[floors], np.inf]

    def number_of(self, places: Array) -> Array:
        """Of the cells at these places (..., 2). One outside the square has a number that nothing is in."""
        across, along = places[..., 0], places[..., 1]
        is_inside = (np.minimum(across, along) >= 0) & (np.maximum(across, along) < self.side)
        return np.where(is_inside, across * self.side + along, self.side**2)

    def find(self, cells: Array, heights: Array, within: float) -> Array:
        """The footing in each cell that is so near to a height, or -1."""
        wanted = keys_of(cells, heights)
        rows = np.searchsorted(self._keys, wanted - within)
        return np.where(self._keys[rows] <= wanted + within, rows, -1)

    @cached_property
    def to_obstacles(self) -> Array:
        """Cells (N, 2) from each footing to the nearest wall or drop. Beyond comfort, that is only far."""
        offsets = np.full((len(self.cells), 2), _FAR)
        neighbours = []
        for side in _SIDES:
            beside = self.number_of(self.places + side)
            neighbours.append(self._linked(beside))
            (ends,) = ((neighbours[-1] < 0) & (beside < self.side**2)).nonzero()
            room = self.solids.room_over(beside[ends], self.heights[ends] + self.walker.step) - self.heights[ends]
            _keep_nearer(offsets, ends, np.where(room < self.walker.ducked, 1, _EDGE_CELLS)[:, None] * side)

        changed = np.flatnonzero(offsets[:, 0] != _FAR)
        while len(changed):
            reached = []
            for side, linked in zip(_SIDES, neighbours, strict=True):
                sources = changed[linked[changed] >= 0]
                reached.append(_keep_nearer(offsets, linked[sources], offsets[sources] - side))
            changed = np.unique(np.concatenate(reached))
        return offsets

    @cached_property
    def clearances(self) -> Array:
        """The lengths (N,) of those, up to comfort."""
        return np.minimum(np.sqrt(_squared(self.to_obstacles)), COMFORT_CELLS)

    def _linked(self, beside: Array) -> Array:
        """The footing that each can step on to in the cell `beside` it, or -1."""
        found = self.find(beside, self.heights, self.walker.step)
        is_cliff = np.abs(self.heights[found] - self.heights) > _STEEPEST * self.walker.cell
        return np.where(is_cliff & self._is_steep & self._is_steep[found], -1, found)


def _keep_nearer(offsets: Array, rows: Array, others: Array) -> Array:
    """Replace those of the `rows` for which the `others` are shorter, and within comfort. Returns them."""
    is_nearer = _squared(others) < np.minimum(_squared(offsets[rows]), COMFORT_CELLS**2)
    offsets[rows[is_nearer]] = others[is_nearer]
    return rows[is_nearer]


def _squared(offsets: Array) -> Array:
    return offsets[:, 0] ** 2 + offsets[:, 1] ** 2
