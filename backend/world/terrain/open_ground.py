"""Whether a place is inside something solid, and where the nearest one with room is."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import UP, yaw_matrix
from .rims import STEEPEST_FLOOR
from .terrain import Terrain

_KNEE = 0.5  # metres over a floor, at which walls are looked for
_WIDEST_SOLID = 4.0  # metres from a place to all sides of what it is in. Anything wider is taken for a room
_ALL_ROUND = yaw_matrix(0.1 + np.arange(12) * np.pi / 6)[..., 2]
_RINGS = 0.4 * np.arange(1, 21)  # metres from a place, at which others are tried
_UNEVEN = 0.45  # metres by which the floor round a place may differ from its own, besides its slope


def is_in_solid(terrain: Terrain, place: Array) -> bool:
    """For a place on a floor that runs on under a pillar or a wall: the next face up is a top, and walls shut it in."""
    _, heights, _, is_ceiling = terrain.crossings(place[None])
    above = np.flatnonzero(heights > place[1] + _KNEE)
    if not len(above) or is_ceiling[above[heights[above].argmin()]]:
        return False
    knee = place + _KNEE * UP
    return bool(terrain.walls.crossed(knee, knee + _WIDEST_SOLID * _ALL_ROUND).all())


def is_by_wall(terrain: Terrain, place: Array, metres: float) -> bool:
    """Whether a wall or an obstacle is within so many metres of a place on a floor."""
    knee = place + _KNEE * UP
    return bool(terrain.barriers.crossed(knee, knee + metres * _ALL_ROUND).any())


def nearest_open_place(terrain: Terrain, place: Array, room: float, height: float, taken: Array) -> Array:
    """The place itself or the nearest where a body has `room` metres all round, or else the place after all.

    It is at least as far from the `taken` places (K, 3) as two such bodies need.
    """
    candidates = np.vstack([place, (place + _RINGS[:, None, None] * _ALL_ROUND).reshape(-1, 3)])
    for number, candidate in enumerate(candidates):
        is_crowded = number > 0 and (np.hypot(*(taken - candidate)[:, ::2].T) < 2 * room).any()
        if not is_crowded and _is_open(terrain, candidate, room, height):
            return candidate
    return place


def _is_open(terrain: Terrain, place: Array, room: float, height: float) -> bool:
    place = place.copy()
    place[1] = terrain.ground(place, np.nan_to_num(place[1])).height
    if is_in_solid(terrain, place):  # its lowest open floor would be the top of the pillar
        return False
    place[1] = terrain.lowest_floor(place)
    if np.isnan(place[1]) or terrain.headroom(place) < height:
        return False
    rim = place + room * _ALL_ROUND
    ground = terrain.ground(np.vstack([place, rim]), place[1])
    is_level = np.abs(ground.height - place[1]).max() < _UNEVEN + room * (1 - ground.normal[0, 1] ** 2) ** 0.5
    is_walled = is_by_wall(terrain, place, room)
    return bool(is_level and ground.normal[0, 1] > STEEPEST_FLOOR and not is_walled and not is_in_solid(terrain, place))
