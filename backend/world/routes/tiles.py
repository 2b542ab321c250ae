"""The map of where a walker can stand, in square tiles. Each is made when first needed, and kept until it is edited."""

import hashlib
from collections import OrderedDict
from collections.abc import Hashable
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import length
from ..terrain.columns import bounds
from ..terrain.rims import STEEPEST_FLOOR
from ..terrain.surfaces import face_normals, hashes_of
from ..terrain.terrain import Terrain
from .footings import Footings
from .hurdles import LONGEST_JUMP, jumps_among
from .walker import COMFORT_CELLS, RADIUS_CELLS, Walker

TILE_CELLS = 160  # each way
BORDER_CELLS = LONGEST_JUMP + int(COMFORT_CELLS)  # round a tile, on which it depends too
_MOST_TILES = 300  # that are kept. One of open ground takes 0.4 MB


class Tile(NamedTuple):
    """The N spots on which a root can stand, in the order of their cells."""

    cells: Array  # (N, 2) counted from the world's origin
    heights: Array
    clearances: Array  # cells to the nearest wall or drop
    must_duck: Array
    jump_starts: Array  # (J,) spots
    jump_cells: Array  # (J, 2) where those land, which may be in another tile
    jump_heights: Array


class _Survey:
    """What tiles are made from, for one terrain that does not move."""

    def __init__(self, terrain: Terrain) -> None:
        corners, fences = terrain.underfoot.corners, terrain.underfoot.fences
        faces = np.concatenate([corners, fences]) if len(fences) else corners
        normals = face_normals(faces)
        self.is_steep = np.abs(normals[:, 1]) < STEEPEST_FLOOR * length(normals)[:, 0]
        self.faces = faces
        self.low, self.high = (np.ascontiguousarray(each.T) for each in bounds(faces[..., ::2]))
        self.hashes = hashes_of(faces)
        self.tiles: dict[tuple[Walker, int, int], Hashable] = {}  # the key under which each is kept


_surveys: WeakKeyDictionary[Terrain, _Survey] = WeakKeyDictionary()
_kept: OrderedDict[Hashable, Tile] = OrderedDict()


def tile_at(terrain: Terrain, walker: Walker, across: int, along: int) -> Tile:
    """One tile of a terrain without movers. Terrains that are the same round it share it."""
    if terrain not in _surveys:
        _surveys[terrain] = _Survey(terrain)
    survey = _surveys[terrain]
    key = survey.tiles.get((walker, across, along))
    if key not in _kept:
        first = np.array([across, along]) * TILE_CELLS - BORDER_CELLS
        low = first * walker.cell
        high = low + (TILE_CELLS + 2 * BORDER_CELLS) * walker.cell
        is_near = ((survey.low <= high[:, None]) & (survey.high >= low[:, None])).all(0)
        key = walker, across, along, int(survey.hashes[is_near].sum()), _field_digest(terrain, low, high)
        survey.tiles[walker, across, along] = key
        if key not in _kept:
            steep = survey.faces[is_near & survey.is_steep]
            _kept[key] = _tile_of(Footings(terrain, steep, walker, first, TILE_CELLS + 2 * BORDER_CELLS), first)
    _kept.move_to_end(key)
    while len(_kept) > _MOST_TILES:
        _kept.popitem(last=False)
    return _kept[key]


def _field_digest(terrain: Terrain, low: Array, high: Array) -> bytes:
    if terrain.field is None:
        return b""
    return hashlib.sha256(b"".join(each.tobytes() for each in vars(terrain.field.cropped(low, high)).values())).digest()


def _tile_of(footings: Footings, first: Array) -> Tile:
    inner = footings.places - BORDER_CELLS
    is_spot = ((inner >= 0) & (inner < TILE_CELLS)).all(1) & (footings.clearances >= RADIUS_CELLS)
    jumps = jumps_among(footings, is_spot)
    return Tile(
        cells=(footings.places[is_spot] + first).astype(np.int32),
        heights=footings.heights[is_spot].astype(np.float32),
        clearances=footings.clearances[is_spot].astype(np.float16),
        must_duck=footings.headrooms[is_spot] < footings.walker.height,
        jump_starts=(np.cumsum(is_spot) - 1)[jumps.starts],
        jump_cells=footings.places[jumps.landings] + first,
        jump_heights=footings.heights[jumps.landings],
    )
