"""Leads a keyed path round what lies between two of its keys."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np

from ..body.bodies import Body
from ..choreography.choreography import Choreography, PathKey
from ..choreography.paths import curve_pieces, place
from ..geometry.arrays import Array
from ..routes.finding import find_route
from ..routes.straight import walked_heights
from ..routes.walker import Walker, walker_of
from ..terrain.open_ground import is_in_solid
from ..terrain.terrain import STEP_UP, Terrain, floor_for

_NO_DETOUR = np.zeros((0, 2))
_BRUSHING = 0.7  # of a walker's radius. A keyed curve may pass a wall as near as this
_SPACING_CELLS = 4  # between the points of a detour
_MOST_KEPT = 256  # detours, for each terrain

_kept: WeakKeyDictionary[Terrain, dict[tuple, Array]] = WeakKeyDictionary()


def detours_of(
    choreography: Choreography, terrain: Terrain, body: Body, index: int, span: Sequence[PathKey]
) -> tuple[Array, ...]:
    """For `path_positions`: the points between each key of a fighter's span and the next, or () if none needs any.

    A piece stays as it is keyed if it can be walked or dropped down, if it jumps or flies, or if no way leads round.
    """
    terrain, track = terrain.still, choreography.tracks[index]
    if len(span) < 2 or not choreography.rules.walls or terrain.is_open_country:
        return ()
    walker = walker_of(body)
    start = track.start.at or ()
    here = _on_floor(terrain, span[0], start[2] if len(start) > 2 else -math.inf)
    detours = []
    for (before, key), piece in zip(pairwise(span), _pieces(tuple(span)), strict=True):
        has_jump = any(jump.frames[0] < key.frame and jump.frames[1] > before.frame for jump in track.jumps)
        there = _on_floor(terrain, key, here[1])
        detours.append(_NO_DETOUR)
        if np.isfinite([here, there]).all() and not (has_jump or before.fly or key.fly):
            curve = np.insert(piece, 1, here[1], axis=1)
            arrival = walked_heights(terrain, walker, curve, _BRUSHING * walker.radius, may_drop=True)[-1]
            if math.isnan(arrival) or (len(key.at) > 2 and abs(arrival - there[1]) > STEP_UP):
                detours[-1] = _way_round(terrain, walker, here, there)
            else:
                there[1] = arrival
        here = there
    return tuple(detours) if any(len(each) for each in detours) else ()


_pieces = lru_cache(maxsize=64)(curve_pieces)


def _on_floor(terrain: Terrain, key: PathKey, last_height: float) -> Array:
    """A key's place on the floor that it names or else, of several, on the one that it comes from."""
    point = place(key.at)
    if math.isnan(point[1]):
        point[1] = floor_for(terrain.open_floors(point) or (math.nan,), last_height)
    else:
        point[1] = terrain.ground(point, point[1]).height
    return point


def _way_round(terrain: Terrain, walker: Walker, start: Array, end: Array) -> Array:
    kept = _kept.setdefault(terrain, {})
    key = walker, start.tobytes(), end.tobytes()
    if key not in kept:
        if len(kept) >= _MOST_KEPT:
            kept.clear()
        kept[key] = _NO_DETOUR if is_in_solid(terrain, end) else _points_of_route(terrain, walker, start, end)
    return kept[key]


def _points_of_route(terrain: Terrain, walker: Walker, start: Array, end: Array) -> Array:
    route = find_route(terrain, walker, start, end, may_jump=False)
    if not route.arrives:
        return _NO_DETOUR
    metres = route.distances[-1]
    between = np.linspace(0, metres, math.ceil(metres / (_SPACING_CELLS * walker.cell)) + 1)[1:-1]
    return np.array([route.place_at(each)[::2] for each in between.tolist()]).reshape(-1, 2)
