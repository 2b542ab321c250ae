"""A rectangle of tiles, joined into one graph that can be searched."""

from collections import OrderedDict
from itertools import product
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array
from ..terrain.columns import expand
from ..terrain.terrain import Terrain
from .search import Graph
from .tiles import TILE_CELLS, Tile, tile_at
from .walker import COMFORT_CELLS, RADIUS_CELLS, Walker

_CROWDED_COST = 0.6  # times the way, that is added right beside a wall
_DUCKING_COST = 0.5
_MOST_REGIONS = 4  # that are kept


class Region(NamedTuple):
    """Its spots are numbered as in its graph."""

    walker: Walker
    first_cell: Array  # (2,)
    graph: Graph
    clearances: Array  # cells
    must_duck: Array
    is_whole: bool  # it has all of the terrain

    def places(self, spots: Array | slice) -> Array:
        """(..., 3) in the world."""
        plan = (self.graph.cells[spots] + self.first_cell + 0.5) * self.walker.cell
        return np.insert(plan, 1, self.graph.heights[spots], axis=-1)

    def spots_at(self, points: Array) -> Array:
        """The spot in the cell of each point (K, 3) that is nearest to its height, or -1 if the cell has none."""
        cells = np.floor(points[:, ::2] / self.walker.cell).astype(int) - self.first_cell
        return _nearest_in_cells(self.graph, cells, points[:, 1])

    def spots_near(self, point: Array, reach: float) -> Array:
        """Those on any floor within a square round a point."""
        plans = np.array([point[::2] - reach, point[::2] + reach])
        corners = np.floor(plans / self.walker.cell).astype(int) - self.first_cell
        (left, front), (right, back) = np.maximum(corners, 0)
        square = np.s_[left : right + 1, front : back + 1]
        cell, rank = expand(self.graph.counts[square].ravel())
        return self.graph.firsts[square].ravel()[cell] + rank


_kept: OrderedDict[tuple, Region] = OrderedDict()


def region_over(terrain: Terrain, walker: Walker, low: Array, high: Array) -> Region:
    """The tiles that a rectangle (x, z) touches, as far as the terrain goes. That must have no movers."""
    size = TILE_CELLS * walker.cell
    least, most = np.floor(terrain.extent / size).astype(int)
    first, last = (np.clip(np.floor(corner / size).astype(int), least, most) for corner in (low, high))
    key = terrain.digest, walker, *first.tolist(), *last.tolist()
    if key not in _kept:
        rows, columns = (range(begins, ends + 1) for begins, ends in zip(first.tolist(), last.tolist(), strict=True))
        tiles = [tile_at(terrain, walker, across, along) for across, along in product(rows, columns)]
        is_whole = np.array_equal([first, last], [least, most])
        _kept[key] = _joined(tiles, walker, first * TILE_CELLS, (last - first + 1) * TILE_CELLS, is_whole)
    _kept.move_to_end(key)
    while len(_kept) > _MOST_REGIONS:
        _kept.popitem(last=False)
    return _kept[key]


def _joined(tiles: list[Tile], walker: Walker, first_cell: Array, shape: Array, is_whole: bool) -> Region:
    whole = Tile(*map(np.concatenate, zip(*tiles, strict=True)))
    cells = (whole.cells - first_cell).astype(np.int32)
    numbers = cells[:, 0] * shape[1] + cells[:, 1]
    counts = np.bincount(numbers, minlength=shape.prod()).astype(np.int32).reshape(shape)
    lowest = np.flatnonzero(np.diff(numbers, prepend=-1))
    firsts = np.zeros(shape, np.int32)
    firsts.ravel()[numbers[lowest]] = lowest

    clearances = whole.clearances.astype(float)
    crowding = (COMFORT_CELLS - clearances) / (COMFORT_CELLS - RADIUS_CELLS)
    costs = 1 + _CROWDED_COST * crowding**2 + _DUCKING_COST * whole.must_duck
    graph = Graph(firsts, counts, cells, whole.heights.astype(float), costs, np.zeros(0, int), np.zeros(0, int))

    spots_before = np.cumsum([0, *(len(tile.heights) for tile in tiles[:-1])])
    starts = whole.jump_starts + spots_before.repeat([len(tile.jump_starts) for tile in tiles])
    landings = _nearest_in_cells(graph, whole.jump_cells - first_cell, whole.jump_heights)
    jump_firsts = np.searchsorted(starts[landings >= 0], np.arange(len(costs) + 1))
    graph = graph._replace(jump_firsts=jump_firsts, jump_landings=landings[landings >= 0])
    return Region(walker, first_cell, graph, clearances, whole.must_duck, is_whole)


def _nearest_in_cells(graph: Graph, cells: Array, heights: Array) -> Array:
    is_inside = ((cells >= 0) & (cells < graph.counts.shape)).all(1)
    across, along = (cells * is_inside[:, None]).T
    counts = graph.counts[across, along] * is_inside
    if not counts.any():
        return np.full(len(cells), -1)
    candidates = graph.firsts[across, along, None] + np.minimum(np.arange(counts.max()), counts[:, None] - 1)
    nearest = np.abs(graph.heights[candidates] - heights[:, None]).argmin(1)
    return np.where(counts > 0, candidates[np.arange(len(cells)), nearest], -1).astype(int)
