"""Cuts a mesh's faces into triangles that cover each face and nothing else."""

from collections.abc import Callable

import numpy as np

from ....errors import warn
from ...geometry.arrays import Array
from ...geometry.rotations import cross, length, unit
from ..surfaces import face_normals
from ..terrain import check_triangles

Cutter = Callable[[Array], Array]  # from an outline (N, 2) to its triangles (M, 3), wound either way
_SLIVER = 1e-9  # of a face's area: a triangle so small has no side to face
_NOT_UPRIGHT = 0.05  # the least that the normal of a sloping triangle points up or down
_SAME_AREA = 1e-3


def earcut(outline: Array) -> Array:
    import mapbox_earcut  # Blender does not ship it, and brings a cutter of its own

    return mapbox_earcut.triangulate_float64(outline, np.array([len(outline)], np.uint32)).reshape(-1, 3)


def triangulated(vertices: Array, corners: Array, sizes: Array, up: int, cut: Cutter) -> Array:
    """`corners` lists the faces' vertex numbers one face after another, and `up` is the number of the upward axis."""
    fans, starts = sizes - 2, np.cumsum(sizes) - sizes
    check_triangles(int(fans.sum()))
    if (fans == 1).all():
        return corners.reshape(-1, 3)
    first, fan_starts = np.repeat(starts, fans), np.cumsum(fans) - fans
    second = first + 1 + np.arange(len(first)) - np.repeat(fan_starts, fans)
    triangles = corners[np.stack([first, second, second + 1], axis=1)]
    if not (corners.min() >= 0 and corners.max() < len(vertices) and np.isfinite(vertices).all()):
        return triangles  # the terrain refuses them, and says why
    parts = face_normals(vertices[triangles])
    normals = np.add.reduceat(parts, fan_starts)
    folded = _folded(parts, normals, fans, up)
    # A concave quad has only its other diagonal.
    (quads,) = (folded & (sizes == 4)).nonzero()
    other_way = corners[starts[quads, None, None] + [[1, 2, 3], [1, 3, 0]]]
    triangles[fan_starts[quads, None] + [0, 1]] = other_way
    kept, pieces, crossed = np.repeat(~folded | (sizes == 4), fans), [], []
    for face in np.flatnonzero(folded & (sizes > 4)):
        own = corners[starts[face] : starts[face] + sizes[face]]
        found, covers = _cut_face(vertices[own], normals[face], cut)
        pieces.append(own[found])
        crossed += [face + 1] * (not covers)
    if crossed:
        warn(f"the outline of face {crossed[0]} crosses itself, so the ground there may be wrong; repair the mesh")
    return np.concatenate([triangles[kept], *pieces]) if pieces else triangles


def _folded(parts: Array, normals: Array, fans: Array, up: int) -> Array:
    """For each face, whether a triangle of the fan from its first corner lies the wrong way round."""
    starts = np.cumsum(fans) - fans
    along = np.einsum("ij,ij->i", parts, np.repeat(normals, fans, 0))
    backwards = np.minimum.reduceat(along, starts) < -_SLIVER * np.einsum("ij,ij->i", normals, normals)
    if not backwards.any():
        return backwards
    # A sharp ridge across a face is no fold, as long as both its slopes face the sky.
    rise = unit(parts)[:, up] * np.repeat(np.sign(normals[:, up]), fans)
    return backwards & (np.minimum.reduceat(rise, starts) < _NOT_UPRIGHT)


def _cut_face(points: Array, normal: Array, cut: Cutter) -> tuple[Array, bool]:
    """Cut a face into triangles that are wound as it is, and tell whether their areas add up to its own."""
    across = unit(cross(normal, np.eye(3)[np.abs(normal).argmin()]))
    outline = (points - points[0]) @ np.transpose([across, cross(unit(normal), across)])
    found = cut(outline).astype(int)
    origins = outline[found[:, 0]]
    first = outline[found[:, 1]] - origins
    second = outline[found[:, 2]] - origins
    areas = first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]
    whole = float(length(normal)[0])
    return np.where(areas[:, None] < 0, found[:, ::-1], found), abs(np.abs(areas).sum() - whole) <= _SAME_AREA * whole
