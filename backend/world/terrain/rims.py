"""The rims of floors. A narrow gap beyond one is bridged, and that of an obstacle is fenced."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, UP, cross, length, unit
from .columns import expand
from .surfaces import Facets, face_normals

STEEPEST_FLOOR = 0.64  # the least rise of a floor's normal, which is that of a slope of 50 degrees
WIDEST_GAP = 0.09  # metres: a little less than a foot's width
NARROWEST_GAP = 1e-5
_GAPS = np.array([NARROWEST_GAP, 0.012, 0.03, 0.06, WIDEST_GAP])  # metres beyond a rim, at which floor is looked for
_SAME_FLOOR = 0.04  # metres of height between the two sides of a gap
_LONGEST_BRIDGE = 0.3  # metres along a rim
_MOST_BRIDGES = 300_000  # beyond which they get longer instead
_SUNK = 1e-4  # metres, so that a bridge is never on top of a floor
_FENCE_HEIGHT = 2.0  # metres


def rims_of(corners: Array, triangles: Array) -> Array:
    """The edges (R, 2, 3) that only one floor has, among triangles that face outwards and are welded."""
    normals = face_normals(corners)
    floors = np.flatnonzero(normals[:, 1] > STEEPEST_FLOOR * length(normals)[:, 0])
    starts = triangles[floors].astype(np.int64)
    ends = np.roll(starts, -1, axis=1)
    keys = ((np.minimum(starts, ends) << 32) | np.maximum(starts, ends)).ravel()
    _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    face, corner = np.divmod(np.sort(firsts[counts == 1]), 3)
    return np.stack([corners[floors[face], corner], corners[floors[face], (corner + 1) % 3]], axis=1)


def bridges(rims: Array, facets: Facets) -> Array:
    """Triangles (B, 3, 3) over each gap that is narrower than a foot, between floors of about one height."""
    starts, ends = _in_short_pieces(rims)
    along = unit((ends - starts) * LEVEL)
    outwards = cross(along, UP)
    middles = (starts + ends) / 2
    probes = (middles[:, None] + _GAPS[:, None] * outwards[:, None]).reshape(-1, 3)
    owner, heights, _, is_ceiling = facets.crossings(probes)
    rises = heights - probes[owner, 1]
    is_floor = (np.abs(rises) < _SAME_FLOOR) & ~is_ceiling
    found = np.full(len(probes), np.nan)
    found[owner[is_floor]] = rises[is_floor]
    found = found.reshape(-1, len(_GAPS))

    first = np.isfinite(found).argmax(1)  # 0 if the floor runs on, and also if there is none
    (gapped,) = first.nonzero()
    width = _GAPS[first[gapped], None]
    across = width * outwards[gapped] + found[gapped, first[gapped], None] * UP
    overhang = width * along[gapped]  # for the hole where four tiles meet
    return _quads(starts[gapped] - overhang, ends[gapped] + overhang, across) - _SUNK * UP


def fences(rims: Array) -> Array:
    """Upright triangles (2R, 3, 3) that stand on the rims."""
    return _quads(rims[:, 0], rims[:, 1], _FENCE_HEIGHT * UP)


def _in_short_pieces(rims: Array) -> tuple[Array, Array]:
    """The starts and the ends of the pieces."""
    ways = rims[:, 1] - rims[:, 0]
    metres = length(ways)[:, 0]
    longest = max(_LONGEST_BRIDGE, metres.sum() / _MOST_BRIDGES)
    counts = np.ceil(metres / longest).astype(int)
    rim, rank = expand(counts)
    pieces = ways[rim] / counts[rim, None]
    starts = rims[rim, 0] + rank[:, None] * pieces
    return starts, starts + pieces


def _quads(starts: Array, ends: Array, across: Array) -> Array:
    """Two triangles for each edge that is swept `across`."""
    near = np.stack([starts, starts + across, ends], axis=1)
    far = np.stack([ends, starts + across, ends + across], axis=1)
    return np.concatenate([near, far])
