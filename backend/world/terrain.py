"""Layered terrain: exact vertical queries on the source triangles, in the state's axes."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..errors import TerrainError
from .rotations import UP, Array, cross, length, unit
from .walls import Walls

MAX_TRIANGLES = 4_000_000
STEP_UP = 1.0  # metres: a floor this far above the reference height still belongs to its layer
HEADROOM = 2.0  # metres that a start needs above its floor


@dataclass(frozen=True)
class Ground:
    height: Array  # metres; NaN where there is no ground
    normal: Array


@dataclass(frozen=True, eq=False)
class Terrain:
    """A triangle mesh. With no triangles it is endless flat ground at height 0."""

    vertices: Array  # (V, 3) metres
    triangles: Array  # (N, 3) vertex numbers

    def __post_init__(self) -> None:
        shapes_fit = self.vertices.shape[1:] == (3,) == self.triangles.shape[1:]
        if not shapes_fit or self.vertices.dtype.kind != "f" or self.triangles.dtype.kind not in "iu":
            raise TerrainError("the terrain is not a list of vertices and triangles; export it again")
        if len(self.triangles) > MAX_TRIANGLES:
            raise TerrainError(f"the terrain has over {MAX_TRIANGLES:,} triangles; crop or decimate it")
        if not np.isfinite(self.vertices).all():
            raise TerrainError("the terrain has a vertex that is not a finite number; repair the mesh")
        if not self.is_flat and not 0 <= self.triangles.min() <= self.triangles.max() < len(self.vertices):
            raise TerrainError("a face of the terrain uses a vertex that does not exist; repair the mesh")

    @classmethod
    def flat(cls) -> "Terrain":
        return cls(np.zeros((0, 3)), np.zeros((0, 3), np.int32))

    @classmethod
    def from_heights(cls, heights: Array, size: tuple[float, float]) -> "Terrain":
        """A grid centred on the origin, `size` metres wide and deep. Row 0 is Blender's +Y edge; NaN is a hole."""
        rows, columns = heights.shape
        if 2 * (rows - 1) * (columns - 1) > MAX_TRIANGLES:
            side = int((MAX_TRIANGLES / 2) ** 0.5)
            raise TerrainError(f"a height map of {columns} x {rows} is too large; resize it to {side} x {side} or less")
        x, z = np.meshgrid(np.linspace(-0.5, 0.5, columns) * size[0], np.linspace(-0.5, 0.5, rows) * size[1])
        corner = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)[:-1, :-1].reshape(-1, 1, 1)
        triangles = (corner + np.array([[0, columns, 1], [1, columns, columns + 1]], np.int32)).reshape(-1, 3)
        triangles = triangles[np.isfinite(heights.ravel()[triangles]).all(1)]
        if not len(triangles):
            raise TerrainError("the height map has no area with data; it needs at least 2 x 2 filled cells")
        return cls(np.stack([x, np.where(np.isfinite(heights), heights, 0), z], -1).reshape(-1, 3), triangles)

    @property
    def is_flat(self) -> bool:
        return len(self.triangles) == 0

    def ground(self, points: Array, reference: ArrayLike) -> Ground:
        """The ground under or over `points` (..., 3), on the layer of the `reference` height.

        That is the highest floor at most STEP_UP above the reference or, failing that, the lowest one above it.
        """
        shape = points.shape[:-1]
        normal = np.tile(UP, (int(np.prod(shape)), 1))
        height = np.full(len(normal), 0.0 if self.is_flat else np.nan)
        if not self.is_flat:
            owner, triangle, hit = self._index.hits(points.reshape(-1, 3))
            rise = hit - np.broadcast_to(reference, shape).ravel()[owner]
            cost = np.where(rise <= STEP_UP, -rise, 1e6 + rise) + 1e7 * self._index.is_ceiling[triangle]
            order = np.lexsort((cost, owner))
            best = order[np.diff(owner[order], prepend=-1) > 0]
            height[owner[best]] = hit[best]
            normal[owner[best]] = self._index.normals[triangle[best]]
        return Ground(height.reshape(shape), normal.reshape(*shape, 3))

    def lowest_floor(self, point: Array) -> float:
        """Height of the lowest floor with headroom under or over `point`; NaN if there is no ground."""
        if self.is_flat:
            return 0.0
        _, triangle, hit = self._index.hits(point[None])
        for floor in np.sort(hit[~self._index.is_ceiling[triangle]]):
            if not ((hit > floor + 1e-4) & (hit < floor + HEADROOM)).any():
                return float(floor)
        return float(hit.max()) if len(hit) else float("nan")

    def cropped(self, points: Array, margin: float) -> "Terrain":
        """The triangles within `margin` metres, seen from above, of the box around `points`."""
        plan, corners = points.reshape(-1, 3)[:, ::2], self.vertices[:, ::2][self.triangles]
        near = ((corners.max(1) >= plan.min(0) - margin) & (corners.min(1) <= plan.max(0) + margin)).all(1)
        if near.all() or not near.any():
            return self
        used, triangles = np.unique(self.triangles[near], return_inverse=True)
        return Terrain(self.vertices[used], triangles.reshape(-1, 3).astype(np.int32))

    def to_arrays(self) -> dict[str, Array]:
        return {"terrain_vertices": self.vertices, "terrain_triangles": self.triangles}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> "Terrain":
        return cls(arrays["terrain_vertices"], arrays["terrain_triangles"])

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.vertices.tobytes() + self.triangles.tobytes()).hexdigest()

    @cached_property
    def walls(self) -> Walls:
        return Walls(self.vertices.astype(float)[self.triangles])

    @cached_property
    def _index(self) -> "_ColumnIndex":
        return _ColumnIndex(self.vertices.astype(float)[self.triangles])


class _ColumnIndex:
    """Triangles binned into a grid of vertical columns."""

    def __init__(self, corners: Array) -> None:
        normals = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        level = np.abs(normals[:, 1]) > 1e-6 * length(normals)[:, 0]
        if not level.any():
            raise TerrainError("the terrain has only vertical faces, so nothing to stand on; check which axis is up")
        corners, normals = corners[level], normals[level]
        area = normals[:, 1]
        self.is_ceiling = area * _outside(area, corners[:, :, 1].mean(1)) < 0
        self.normals = unit(normals) * np.sign(area)[:, None]
        first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
        inverse = np.stack([-second[:, 2], second[:, 0], first[:, 2], -first[:, 0]], 1) / area[:, None]
        self._table = np.column_stack([corners[:, 0], inverse, first[:, 1], second[:, 1]])
        self._bin(corners[:, :, ::2].min(1), corners[:, :, ::2].max(1))

    def _bin(self, low: Array, high: Array) -> None:
        self._origin = low.min(0)
        extent = high.max(0) - self._origin
        self._cell = max(0.7 * float(np.sqrt(extent.prod() / len(low))), float(extent.max()) / 4096)
        while True:
            first = self._cells(low)
            spans = self._cells(high) - first + 1
            if spans.prod(1).sum() <= 12 * len(low) + 100_000:
                break
            self._cell *= 1.5
        self._shape = self._cells(high.max(0)) + 1
        triangle, rank = _expand(spans.prod(1))
        across, along = np.divmod(rank, spans[triangle, 1])
        cell = (first[triangle, 0] + across) * self._shape[1] + first[triangle, 1] + along
        self._entries = triangle[np.argsort(cell, kind="stable")].astype(np.int32)
        self._starts = np.concatenate([[0], np.cumsum(np.bincount(cell, minlength=self._shape.prod()))])

    def _cells(self, plan: Array) -> Array:
        return np.floor((plan - self._origin) / self._cell).astype(np.int64)

    def hits(self, points: Array) -> tuple[Array, Array, Array]:
        """Each crossing of the vertical lines through `points` (N, 3): the point's number, triangle and height."""
        cells = np.clip(self._cells(points[:, ::2]), 0, self._shape - 1)
        cell = cells[:, 0] * self._shape[1] + cells[:, 1]
        start = self._starts[cell]
        owner, rank = _expand(self._starts[cell + 1] - start)
        triangle = self._entries[start[owner] + rank]
        row = self._table[triangle].T
        x, z = points[owner, 0] - row[0], points[owner, 2] - row[2]
        u, v = row[3] * x + row[4] * z, row[5] * x + row[6] * z
        inside = (np.minimum(u, v) >= -1e-9) & (u + v <= 1 + 1e-9)
        return owner[inside], triangle[inside], (row[1] + u * row[7] + v * row[8])[inside]


def _expand(counts: Array) -> tuple[Array, Array]:
    """For counts [2, 1]: owners [0, 0, 1] and ranks [0, 1, 0]."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def _outside(areas: Array, heights: Array) -> float:
    """+1 if the normals point out of the ground, -1 if they are flipped: by area for a sheet, by volume for a solid."""
    sheet = abs(areas.sum()) > 0.1 * np.abs(areas).sum()
    return -1.0 if (areas.sum() if sheet else (areas * (heights - heights.mean())).sum()) < 0 else 1.0
