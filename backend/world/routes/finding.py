"""The route from one place to another: round walls, through doors, up stairs, and over what is low."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, UP, length
from ..terrain.open_ground import is_in_solid
from ..terrain.terrain import Terrain
from .regions import Region, region_over
from .search import Graph, Query, cheapest_way
from .smoothing import smoothed
from .tiles import BORDER_CELLS
from .walker import COMFORT_CELLS, Walker

Search = Callable[[Graph, Query], tuple[Array, int, float]]

# In cells:
LONGEST_ROUTE = 1200  # in a straight line, which is 150 m for a human
_MARGINS = (64, 200, 500)  # round both ends, within which a way is looked for. Each is tried if the last is too small
_SNAPPING = 10  # from a place to the spot that stands for it
_ESCAPING = 40  # the same from inside a solid
_JUMP_COST = 40  # of walking, that a jump is worth avoiding by
_MOST_TRIES = 80  # spots near a place, of which one must be in sight of it
_EYE = 0.55  # of a walker's height


@dataclass(frozen=True, eq=False)
class Route:
    """K points on the ground, which begin at the start. They end at the goal or, failing that, as near as can be."""

    points: Array  # (K, 3)
    clearances: Array  # (K,) cells
    must_duck: Array  # (K,)
    is_take_off: Array  # (K,) whether the way to the next point is a jump
    arrives: bool
    searched: float  # metres: only ground whose distances from the start and the goal add up to less has had a say
    is_escape: bool = False  # it leads straight out of a solid

    @cached_property
    def distances(self) -> Array:
        """Level metres (K,) from the start."""
        return np.r_[0.0, np.cumsum(length(np.diff(self.points, axis=0) * LEVEL)[:, 0])]

    def place_at(self, metres: float) -> Array:
        return np.array([np.interp(metres, self.distances, axis) for axis in self.points.T])


def find_route(
    terrain: Terrain, walker: Walker, start: Array, goal: Array, may_jump: bool, search: Search = cheapest_way
) -> Route:
    """Between two places on their floors, on a terrain without movers."""
    direct = math.hypot(*(goal - start)[::2])
    slack = 2 * (BORDER_CELLS + _ESCAPING) * walker.cell
    if direct > LONGEST_ROUTE * walker.cell:
        return _straight(start, start, direct + slack)
    ends = np.array([start[::2], goal[::2]])
    if is_in_solid(terrain, start):
        return _way_out(terrain, walker, start, goal, direct + slack)

    for cells in _MARGINS:
        margin = cells * walker.cell
        region = region_over(terrain, walker, ends.min(0) - margin, ends.max(0) + margin)
        first = _spot_for(terrain, region, start)
        if first < 0:
            return _straight(start, start, direct + slack)
        last = _spot_for(terrain, region, goal)
        across, along = (goal[::2] / walker.cell - 0.5 - region.first_cell).tolist()
        jump_cost = _JUMP_COST * walker.cell if may_jump else math.inf
        query = Query(first, last, across, along, float(goal[1]), walker.cell, walker.step, jump_cost)
        before, reached, dearest = search(region.graph, query)
        if region.is_whole or dearest < math.hypot(direct, 2 * margin):  # no such way leaves the region
            break
    chain = [reached]
    while before[chain[-1]] >= 0:
        chain.append(before[chain[-1]])
    searched = max(dearest, direct) + slack
    return _route_along(region, np.array(chain[::-1]), start, goal if reached == last else None, searched)


def _route_along(region: Region, spots: Array, start: Array, goal: Array | None, searched: float) -> Route:
    is_jump = np.abs(np.diff(region.graph.cells[spots], axis=0)).max(1, initial=0) > 1
    walks = [smoothed(region, each) for each in np.split(spots, np.flatnonzero(is_jump) + 1)]
    on_map = np.concatenate(walks)
    is_take_off = np.zeros(len(on_map), bool)
    is_take_off[np.cumsum([len(each) for each in walks[:-1]], dtype=int) - 1] = True
    found = region.spots_at(on_map)
    points = np.vstack([start, on_map, on_map[-1] if goal is None else goal])
    clearances, must_duck = (np.pad(each[found], 1, "edge") for each in (region.clearances, region.must_duck))
    return Route(points, clearances, must_duck, np.pad(is_take_off, 1), goal is not None, searched)


def _straight(start: Array, end: Array, searched: float, is_escape: bool = False) -> Route:
    flags = np.zeros(2, bool)
    return Route(np.array([start, end]), np.full(2, COMFORT_CELLS), flags, flags, False, searched, is_escape)


def _nearest_first(region: Region, place: Array, cells: int) -> Array:
    """The spots within so many cells of a place that are on its floor."""
    walker = region.walker
    spots = region.spots_near(place, cells * walker.cell)
    offsets = region.places(spots) - place
    is_on_floor = np.abs(offsets[:, 1]) <= walker.step + length(offsets * LEVEL)[:, 0] / 2
    return spots[is_on_floor][np.argsort(length(offsets[is_on_floor])[:, 0], kind="stable")]


def _spot_for(terrain: Terrain, region: Region, place: Array) -> int:
    """The nearest spot with no barrier between it and a place, or -1."""
    spots = _nearest_first(region, place, _SNAPPING)[:_MOST_TRIES]
    lifts = np.array([region.walker.step, _EYE * region.walker.height])[:, None, None] * UP
    is_hidden = terrain.barriers.crossed(place + lifts, region.places(spots) + lifts).any(0)
    return int(next(iter(spots[~is_hidden]), -1))


def _way_out(terrain: Terrain, walker: Walker, start: Array, goal: Array, searched: float) -> Route:
    """To open ground near a place inside a solid. Of the two sides of a wall, the goal's is taken."""
    reach = _ESCAPING * walker.cell
    region = region_over(terrain, walker, start[::2] - reach, start[::2] + reach)
    spots = _nearest_first(region, start, _ESCAPING)
    places = region.places(spots[region.clearances[spots] >= COMFORT_CELLS - 1])
    knee = walker.step * UP
    places = places[terrain.walls.crossed(start + knee, places + knee)]
    costs = 2 * length(places - start)[:, 0] + length(places - goal)[:, 0]
    for place in places[np.argsort(costs, kind="stable")[:_MOST_TRIES]]:
        if not is_in_solid(terrain, place):
            return _straight(start, place, searched, is_escape=True)
    return _straight(start, start, searched)
