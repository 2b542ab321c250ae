"""Where a fight begins when nobody has said."""

from collections.abc import Sequence

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import UP, length, yaw_matrix
from .terrain import Terrain

START_DISTANCE = 4.0  # metres from the middle of a fight to each body
_STARTS = np.array([[0.0, 0.0, -START_DISTANCE], [0.0, 0.0, START_DISTANCE]])
_FOOTPRINT = np.array([(x, 0.0, z) for x in np.linspace(-4, 4, 7) for z in np.linspace(-8, 6, 11)])
_CANDIDATES = 25  # along each side of the terrain


def default_starts(terrain: Terrain) -> Array:
    """Both roots (2, 3), either side of the origin or, if the terrain is elsewhere, of its best clearing."""
    at_origin = np.isfinite(terrain.ground(_STARTS, 0.0).height).all()
    return _STARTS if at_origin else _STARTS + find_start_place(terrain)


def team_starts(teams: Sequence[int], girths: Sequence[float]) -> Array:
    """Places (N, 3) round the origin: teams evenly on a ring, and each side by side. Two stand as `default_starts`."""
    sides = list(dict.fromkeys(teams))
    places = np.zeros((len(teams), 3))
    widths = [max(3.2 * girth, 1.0) for girth in girths]
    radius = 0.0  # a single team stands in the middle
    if len(sides) > 1:
        radius = max(START_DISTANCE, max(widths))
    if len(sides) > 2:
        radius = max(radius, sum(widths) / 4)
    for number, side in enumerate(sides):
        members = np.flatnonzero(np.equal(teams, side))
        angle = 2 * np.pi * number / len(sides)
        edges = np.cumsum([0, *(widths[member] for member in members)])
        across = (edges[:-1] + edges[1:] - edges[-1]) / 2
        places[members] = (np.c_[across, 0 * across, 0 * across - radius] @ yaw_matrix(angle).T).round(6)
    return places


def find_start_place(terrain: Terrain) -> Array:
    """The middle of the most level open ground; of equally good places, the nearest to the terrain's centre."""
    terrain = terrain.frozen()
    used = terrain.vertices[np.bincount(terrain.triangles.ravel(), minlength=len(terrain.vertices)) > 0]
    low, high = used.min(0), used.max(0)
    x, z = np.meshgrid(*(np.linspace(low[axis], high[axis], _CANDIDATES) for axis in (0, 2)))
    places = np.stack([x.ravel(), np.zeros(x.size), z.ravel()], axis=1)
    heights = terrain.ground(places[:, None] + _FOOTPRINT, low[1]).height
    known = np.isfinite(heights)
    roughness = np.ma.masked_array(heights, ~known).std(1).filled(0.0)
    stranded = np.isnan(terrain.ground(places[:, None] + _STARTS, low[1]).height).any(1)
    levels = np.ma.masked_array(heights, ~known).mean(1).filled(0.0)[:, None] * UP + UP
    walled = [terrain.walls.crossed(eye, eye + _FOOTPRINT).mean() for eye in places + levels]
    off_centre = length((places - (low + high) / 2)[:, ::2])[:, 0] / np.ptp(used, axis=0).max()
    return places[
        (roughness + 3 * np.array(walled) + 0.5 * off_centre + 20 * (1 - known.mean(1)) + 1e6 * stranded).argmin()
    ].round(1)
