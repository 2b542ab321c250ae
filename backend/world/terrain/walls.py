"""Upright faces, which a vertical query misses: a fence has no top, and the ground runs on under a crate."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import cross, dot, length
from .columns import Columns, bounds
from .surfaces import face_normals, outside

_UPRIGHT = 0.1  # a face whose normal rises less than this is a wall; steep ground shows in the heights instead
_FEW = 2000  # faces, which are quicker to go through than to look up
_BATCH = 400_000  # segments times faces that are tested at once


def upright(corners: Array) -> Array:
    """Those of the triangles (N, 3, 3) that are walls."""
    normals = face_normals(corners)
    return corners[np.abs(normals[:, 1]) < _UPRIGHT * length(normals)[:, 0]]


def overhanging(corners: Array) -> Array:
    """Those that face downwards, and are no walls."""
    normals = face_normals(corners)
    rises = normals[:, 1] * outside(corners, normals[:, 1]) if len(corners) else normals[:, 1]
    return corners[rises < -_UPRIGHT * length(normals)[:, 0]]


class Walls:
    """Triangles (N, 3, 3) that are looked up by place."""

    def __init__(self, corners: Array) -> None:
        self._corners = corners
        self._low, self._high = bounds(self._corners)
        self._columns = Columns(self._low[:, ::2], self._high[:, ::2]) if len(self._corners) > _FEW else None

    def __bool__(self) -> bool:
        return len(self._corners) > 0

    def near(self, point: Array, reach: float) -> Array:
        """The faces (K, 3, 3) whose boxes come within `reach` metres of a point, along each axis."""
        if not self:
            return self._corners
        low, high = point - reach, point + reach
        faces = self._columns.within(low[::2], high[::2]) if self._columns else np.arange(len(self._low))
        return self._corners[faces[((self._low[faces] <= high) & (self._high[faces] >= low)).all(1)]]

    def near_on_frames(self, point: Array, reach: float) -> Array:
        """The same (F, K, 3, 3) on each frame, or on one that stands for all if they do not move."""
        return self.near(point, reach)[None]

    def crossed(self, starts: Array, ends: Array) -> Array:
        """Whether each segment (...,) passes through a wall, from either side."""
        starts, ends = np.broadcast_arrays(starts, ends)
        if not self or not starts.size:
            return np.zeros(starts.shape[:-1], bool)
        shape = starts.shape[:-1]
        starts = starts.reshape(-1, 3)
        ends = ends.reshape(-1, 3)
        low = np.minimum(starts, ends).min(0)
        high = np.maximum(starts, ends).max(0)
        faces = self._columns.within(low[::2], high[::2]) if self._columns else np.arange(len(self._low))
        return self._crossed(starts, ends, faces).reshape(shape)

    def _crossed(self, starts: Array, ends: Array, faces: Array) -> Array:
        low = np.minimum(starts, ends).min(0)
        high = np.maximum(starts, ends).max(0)
        faces = faces[((self._low[faces] <= high) & (self._high[faces] >= low)).all(1)]
        if len(starts) > 1 and len(starts) * len(faces) > _BATCH:
            halves = (slice(len(starts) // 2), slice(len(starts) // 2, None))
            return np.concatenate([self._crossed(starts[half], ends[half], faces) for half in halves])
        return pierced(self._corners[faces], starts[:, None], ends[:, None]).any(1)


def pierced(corners: Array, starts: Array, ends: Array) -> Array:
    """Whether segments (..., 3) pass through triangles (N, 3, 3), with which they broadcast."""
    # Möller-Trumbore, with every term multiplied by the determinant so that nothing is divided by zero.
    corner, first, second = corners.swapaxes(0, 1)
    first, second, along, offset = first - corner, second - corner, ends - starts, starts - corner
    p, q = cross(along, second), cross(offset, first)
    determinant = dot(p, first)
    u, v, t = (np.sign(determinant) * dot(*pair) for pair in ((offset, p), (along, q), (q, second)))
    size = np.abs(determinant)
    return ((size > 1e-12) & (u >= 0) & (v >= 0) & (u + v <= size) & (t >= 0) & (t <= size))[..., 0]
