"""Finds grass and leaves: small loose sheets, which a foot goes through."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import length
from .surfaces import face_normals

_WELD = 1e-3  # metres within which two vertices are one
_MIX = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)
_LARGEST_CARD = 0.6  # square metres
_LARGEST_LEAF = 0.05
_LEANING = 0.7  # the mean rise of a card's normals is less than this
_LEVEL = 0.98  # and that of a leaf's less than this. A level scrap may be a tile
_ONE_SIDED = 0.6  # of its area, that a sheet's normals add up to. Those of a box or a tube cancel
_THINNEST_SOLID = 1e-3  # metres


def welded(vertices: Array, triangles: Array, within: float = _WELD) -> Array:
    """The triangles (N, 3), with one number for all vertices that lie at one place, to about `within` metres."""
    cells = np.round(vertices / within).astype(np.int64).view(np.uint64)
    mixed = cells * _MIX
    hashes = (mixed ^ (mixed >> np.uint64(29))).sum(1)
    return np.unique(hashes, return_inverse=True)[1][triangles]


def is_foliage(corners: Array, triangles: Array) -> Array:
    """(N,) for triangles with these `corners` (N, 3, 3) and these welded vertex numbers."""
    vertex_pieces = _pieces(triangles)
    pieces = vertex_pieces[triangles[:, 0]]
    normals = face_normals(corners) / 2

    def total(values: Array | None) -> Array:
        return np.bincount(pieces, values, len(vertex_pieces))

    area = total(length(normals)[:, 0])
    rise = total(np.abs(normals[:, 1])) / np.maximum(area, 1e-12)
    is_scrap = ((area < _LARGEST_CARD) & (rise < _LEANING)) | ((area < _LARGEST_LEAF) & (rise < _LEVEL))
    if not is_scrap[pieces].any():
        return np.zeros(len(pieces), bool)

    is_strip = np.bincount(vertex_pieces, minlength=len(area)) > total(None)  # a solid has fewer vertices than faces
    is_one_sided = length(np.column_stack([total(axis) for axis in normals.T]))[:, 0] > _ONE_SIDED * area
    anchors = np.zeros((len(area), 3))
    anchors[pieces] = corners[:, 0]
    volume = total(((corners[:, 0] - anchors[pieces]) * normals).sum(1)) / 3
    is_flat = np.abs(volume) < _THINNEST_SOLID * area / 2
    return (is_scrap & (is_strip | is_one_sided | is_flat))[pieces]


def _pieces(triangles: Array) -> Array:
    """For each vertex, the lowest number of any that triangles join it to."""
    labels = np.arange(triangles.max() + 1)
    ones = np.r_[triangles[:, 0], triangles[:, 1]]
    others = np.r_[triangles[:, 1], triangles[:, 2]]
    while len(ones):
        labels[np.maximum(ones, others)] = np.minimum(ones, others)
        while not np.array_equal(further := labels[labels], labels):
            labels = further
        ones, others = labels[ones], labels[others]
        are_apart = ones != others
        ones, others = ones[are_apart], others[are_apart]
    return labels
