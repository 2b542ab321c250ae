"""Turns a chain of spots into a line that someone would walk: straight where it can be, and round at its corners."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..geometry.arrays import Array
from ..geometry.rotations import length
from .regions import Region
from .walker import COMFORT_CELLS

_LEEWAY = 0.6  # cells of clearance that a short cut may give up
_NEARBY = 4  # spots
_STRAIGHTENINGS = 2  # the second takes out corners that the first put in the open
_ROUNDING_PASSES = 40  # each spreads a corner by about half a cell
_ROUNDING_ROOM = COMFORT_CELLS - 1  # cells from a wall, to which a corner may be cut


def smoothed(region: Region, spots: Array) -> Array:
    """Points (K, 3) about a cell apart, from the first of the `spots` to the last. All are on foot."""
    for _ in range(_STRAIGHTENINGS):
        points = _straightened(region, spots)
        spots = region.spots_at(points)
    return _rounded(region, points)


def _straightened(region: Region, spots: Array) -> Array:
    places = region.places(spots)
    pieces, at = [places[:1]], 0
    while at < len(spots) - 1:
        at, line = _furthest_in_line(region, spots, places, at)
        pieces.append(line[1:])
    return np.concatenate(pieces)


def _furthest_in_line(region: Region, spots: Array, places: Array, start: int) -> tuple[int, Array]:
    """A late row of the chain to which one can walk straight from the row `start`, and the points of that line."""
    reached, line = start + 1, places[start : start + 2]
    blocked = len(spots)
    tried = blocked - 1
    while reached < tried:
        rows = slice(start, tried + 1)
        found = _line_beside(region, spots[rows], places[rows])
        if found is None:
            blocked = tried
        else:
            reached, line = tried, found
        tried = (reached + blocked) // 2
    return reached, line


def _line_beside(region: Region, spots: Array, places: Array) -> Array | None:
    """The straight line between the ends of a chain, unless it is blocked, or has less room than the chain there."""
    count = max(int(np.ceil(length((places[-1] - places[0])[::2])[0] / region.walker.cell)), 1) + 1
    abreast = np.linspace(0, len(spots) - 1, count).round().astype(int)
    line = np.linspace(places[0], places[-1], count)
    line[:, 1] = places[abreast, 1]
    found = region.spots_at(line)
    if (found < 0).any():
        return None
    line[:, 1] = region.graph.heights[found]
    has_room = region.clearances[found] >= _least_nearby(region.clearances[spots])[abreast] - _LEEWAY
    is_as_high = region.must_duck[found].any() <= region.must_duck[spots].any()
    return line if has_room.all() and is_as_high and np.abs(np.diff(line[:, 1])).max() <= region.walker.step else None


def _least_nearby(clearances: Array) -> Array:
    """A line passes a door a little sooner or later than the chain does."""
    return sliding_window_view(np.pad(clearances, _NEARBY, "edge"), 2 * _NEARBY + 1).min(1)


def _rounded(region: Region, points: Array) -> Array:
    """Each point is drawn towards its neighbours, as far as that leaves it room."""
    inner = points[1:-1]
    if not len(inner):
        return points
    needed = np.minimum(region.clearances[region.spots_at(inner)], _ROUNDING_ROOM)
    for _ in range(_ROUNDING_PASSES):
        moved = (points[:-2] + 2 * inner + points[2:]) / 4
        found = region.spots_at(moved)
        moved[:, 1] = region.graph.heights[found]
        is_on_its_floor = (found >= 0) & (np.abs(moved[:, 1] - inner[:, 1]) <= region.walker.step)
        may_move = is_on_its_floor & (region.clearances[found] >= needed)
        inner[may_move] = moved[may_move]
    return points
