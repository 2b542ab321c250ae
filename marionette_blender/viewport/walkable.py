"""The Walkable overlay: the cells of the map on which a fighter's routes are found."""

from functools import lru_cache

import numpy as np

from ...backend.world.choreography.choreography import MAX_FIGHTERS
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import UP
from ...backend.world.routes.regions import region_over
from ...backend.world.routes.walker import Walker
from ...backend.world.terrain.movers import into_world
from ...backend.world.terrain.terrain import Terrain
from ...backend.world.terrain.underfoot import Use
from .figures import GREEN, YELLOW, Figure

_REACH_CELLS = 130  # round the fighter, which is about 18 m for a hunter
_RAISED = 0.03 * UP
_OPEN, _LOW = (*GREEN[:3], 0.45), (*YELLOW[:3], 0.55)
_SAME_HEIGHT = 0.05  # metres
_LEAST_RISE = 0.5  # of a normal that a cell is tilted to
_SQUARE = 0.5 * np.array([(-1, -1), (-1, 1), (1, 1), (-1, -1), (1, 1), (1, -1)])  # as two triangles


def on_still_ground(terrain: Terrain, walker: Walker, around: tuple[float, ...]) -> Figure:
    """Return the cells near a place, on every floor. Flat ground is all open."""
    reach = _REACH_CELLS * walker.cell
    middle = np.array(around)[::2]
    if terrain.is_flat:
        corners = np.insert(middle + 2 * reach * _SQUARE, 1, 0.0, axis=1) + _RAISED
        return Figure(faces=[(corners.reshape(-1, 3, 3), _OPEN)])
    return Figure() if terrain.still.is_flat else _cells(terrain.still, walker, middle - reach, middle + reach)


def on_movers(terrain: Terrain, walker: Walker, frame: int) -> Figure:
    figure = Figure()
    for mover in terrain.movers:
        placing = mover.placings(frame)
        figure.faces += [(into_world(placing, faces), tint) for faces, tint in _whole(mover.shape, walker).faces]
    return figure


@lru_cache(maxsize=2 * MAX_FIGHTERS)
def _whole(shape: Terrain, walker: Walker) -> Figure:
    return _cells(shape, walker, *shape.extent) if shape.underfoot.facets else Figure()


def _cells(terrain: Terrain, walker: Walker, low: Array, high: Array) -> Figure:
    """`low` and `high` are the (x, z) corners of what is shown."""
    region = region_over(terrain, walker, low, high)
    places = region.places(slice(None))
    is_near = ((places[:, ::2] >= low) & (places[:, ::2] <= high)).all(1)
    is_near[is_near] = ~_is_on_obstacle(terrain, places[is_near])
    places, must_duck = places[is_near], region.must_duck[is_near].astype(bool)
    normals = terrain.ground(places, places[:, 1]).normal
    slopes = -normals[:, ::2] / np.maximum(normals[:, 1:2], _LEAST_RISE)
    offsets = walker.cell * _SQUARE
    corners = places[:, None] + np.insert(offsets, 1, 0.0, axis=1) + (slopes @ offsets.T)[..., None] * UP + _RAISED
    return Figure(
        faces=[(corners[own].reshape(-1, 3, 3), tint) for own, tint in ((~must_duck, _OPEN), (must_duck, _LOW))]
    )


def _is_on_obstacle(terrain: Terrain, places: Array) -> Array:
    """The map has the tops of obstacles, so that a fighter can get off one. No route leads on to them."""
    obstacles = Terrain(terrain.vertices, terrain.triangles[terrain.triangle_uses == Use.OBSTACLE])
    if obstacles.is_flat or obstacles.underfoot.facets is None:
        return np.zeros(len(places), bool)
    return np.abs(obstacles.ground(places, places[:, 1]).height - places[:, 1]) < _SAME_HEIGHT
