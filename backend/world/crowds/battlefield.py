"""Where one crowd may stand, and the routes across that.

It is the map that named fighters' routes use, less what the crowd avoids. Routes join a coarser lattice of its spots,
the nodes. One search from all enemies at once gives every extra its way.
"""

from collections.abc import Sequence

import numpy as np

from ..choreography.crowds import Avoided
from ..geometry import axes
from ..geometry.arrays import Array
from ..geometry.neighbours import level_distance
from ..geometry.rotations import LEVEL, unit
from ..routes.regions import Region, region_over
from ..routes.search import Graph
from ..routes.walker import COMFORT_CELLS, Walker
from ..terrain.terrain import Terrain

NO_NODE = -1
_NODE_CELLS = 3  # between two nodes. A wall with the room on its two sides is wider than their diagonal
_AROUND = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)])
_CORNERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])
_HOPS = np.array([5, 2, 1, 0])  # nodes ahead, that are tried in turn
_ALONG = np.array([0.15, 0.35, 0.6, 0.8])[:, None]  # shares of the way to one, at which that must be open
_BEYOND = 20  # nodes, so that whoever is pushed back before the next search still has a route
_STEEPEST = 1.0  # the slope between two nodes that can be walked, if that allows more than a step's height


class Battlefield:
    def __init__(self, terrain: Terrain, walker: Walker, box: Array, avoid: Sequence[Avoided]) -> None:
        """`box` has the lowest and the highest (x, z). The terrain must have no movers.

        A root keeps a body's height away from what is avoided, so that neither a lunge nor a fall reaches into it.
        """
        self.walker = walker
        self.spacing = _NODE_CELLS * walker.cell  # metres between two nodes
        self._box = box
        self._centres = axes.to_state(np.reshape([(*each.at[:2], 0.0) for each in avoid], (-1, 3)))
        self._radii = np.array([each.radius + walker.height for each in avoid])
        self._stride = 1 if terrain.is_flat else _NODE_CELLS
        if terrain.is_flat:
            self._region = _level_region(walker._replace(cell=self.spacing), box)
        else:
            self._region = region_over(terrain, walker, *box)

        graph = self._region.graph
        spots = np.flatnonzero((graph.cells % self._stride == 0).all(1))
        spots = spots[self._is_allowed(self._region.places(spots))]
        self.places = self._region.places(spots)  # (S, 3) of the nodes
        self.costs = graph.costs[spots]  # of walking a metre there
        self._node_of_spot = np.full(len(graph.costs) + 1, NO_NODE, np.int32)  # the last is for no spot
        self._node_of_spot[spots] = np.arange(len(spots))
        offsets = self.spacing * np.insert(_AROUND, 1, 0, axis=1)
        self.neighbours = np.stack([self._nodes_at(self.places + each) for each in offsets], axis=1)  # (S, 8)
        self._lengths = np.hypot(*offsets[:, ::2].T)

    def is_open(self, points: Array) -> Array:
        """Whether a root may stand at points (..., 3), on a floor that is within a step of their heights."""
        flat = points.reshape(-1, 3)
        return ((self._spots_at(flat, self.walker.step) >= 0) & self._is_allowed(flat)).reshape(points.shape[:-1])

    def nodes_round(self, points: Array) -> Array:
        """(N, 4) the nodes at the corners of the lattice's square in which each point lies, or NO_NODE."""
        region = self._region
        origin = (region.first_cell + 0.5) * region.walker.cell
        squares = np.floor((points[:, ::2] - origin) / self.spacing)
        corners = np.repeat(points[:, None], len(_CORNERS), axis=1)
        corners[..., ::2] = origin + (squares[:, None] + _CORNERS) * self.spacing
        return self._nodes_at(corners.reshape(-1, 3)).reshape(-1, len(_CORNERS))

    def distances_from(self, nodes: Array, head_starts: Array, costs: Array, wanted: Array | None = None) -> Array:
        """(S + 1,) the least cost of a walk from any of the `nodes`, each of which begins at its own.

        It is infinite where there is no way, and in the last place, which NO_NODE picks.
        With nodes that are `wanted`, the search ends a little beyond the furthest of those.
        """
        distances = np.full(len(self.places) + 1, np.inf)
        np.minimum.at(distances, nodes, head_starts)
        distances[NO_NODE] = -np.inf  # so that no way leads there
        waiting = np.unique(nodes[nodes != NO_NODE])
        while len(waiting):
            # Only the nearest of those that wait go on, as in Dijkstra's search, so few nodes are reached twice.
            nearest = distances[waiting].min()
            if wanted is not None and nearest > distances[wanted].max(initial=0.0) + _BEYOND * self.spacing:
                break
            is_due = distances[waiting] <= nearest + 2 * self.spacing
            due = waiting[is_due]
            reached = self.neighbours[due]
            totals = distances[due, None] + costs[due, None] * self._lengths
            is_shorter = totals < distances[reached]
            np.minimum.at(distances, reached[is_shorter], totals[is_shorter])
            waiting = np.union1d(waiting[~is_due], reached[is_shorter])
        distances[NO_NODE] = np.inf
        return distances

    def ways_down(self, places: Array, nodes: Array, distances: Array) -> Array:
        """The level directions (N, 3) in which those at `places`, beside their `nodes`, go down the `distances`.

        Each makes for the furthest of the next few nodes that it can walk straight to.
        """
        rows, chain = np.arange(len(nodes)), [nodes]
        for _ in range(_HOPS[0]):
            around = self.neighbours[nodes]
            slopes = (distances[around] - distances[nodes, None]) / self._lengths
            best = slopes.argmin(1)
            nodes = np.where(slopes[rows, best] < 0, around[rows, best], nodes)
            chain.append(nodes)
        lines = self.places[np.array(chain)[_HOPS].T] - places[:, None]
        is_clear = self.is_open(places[:, None, None] + _ALONG * lines[:, :, None]).all(2)
        is_clear[:, -1] = True
        return unit(lines[rows, is_clear.argmax(1)] * LEVEL)

    def _nodes_at(self, points: Array) -> Array:
        return self._node_of_spot[self._spots_at(points, max(self.walker.step, _STEEPEST * self.spacing))]

    def _spots_at(self, points: Array, within: float) -> Array:
        """As the region's own, which is slower, and is asked only where floors lie over each other."""
        region, graph = self._region, self._region.graph
        if not len(graph.heights):
            return np.full(len(points), -1)
        across, along = (np.floor(points[:, ::2] / region.walker.cell).astype(int) - region.first_cell).T
        is_inside = (across >= 0) & (along >= 0) & (across < len(graph.counts)) & (along < graph.counts.shape[1])
        cells = (across * graph.counts.shape[1] + along) * is_inside
        counts, spots = graph.counts.take(cells) * is_inside, graph.firsts.take(cells)
        if (is_layered := counts > 1).any():
            spots[is_layered] = region.spots_at(points[is_layered])
        return np.where((counts > 0) & (np.abs(graph.heights[spots] - points[:, 1]) <= within), spots, -1)

    def _is_allowed(self, points: Array) -> Array:
        low, high = self._box
        is_allowed = ((points[:, ::2] >= low) & (points[:, ::2] <= high)).all(1)
        for centre, radius in zip(self._centres * LEVEL, self._radii, strict=True):
            is_allowed &= level_distance(points, centre) >= radius
        return is_allowed


def _level_region(walker: Walker, box: Array) -> Region:
    """The map of level ground with nothing on it."""
    first, last = np.floor(box / walker.cell).astype(int)
    shape = tuple(last - first + 1)
    cells = np.indices(shape).reshape(2, -1).T
    ones, no_jumps = np.ones(len(cells)), np.zeros(0, int)
    graph = Graph(np.arange(len(cells)).reshape(shape), np.ones(shape, int), cells, 0 * ones, ones, no_jumps, no_jumps)
    return Region(walker, first, graph, COMFORT_CELLS * ones, np.zeros(len(cells), bool), is_whole=False)
