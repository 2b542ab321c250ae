"""Where vertical lines cross the ground: on triangles, or on a height map too large to hold as triangles."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...errors import TerrainError
from ..geometry.arrays import Array
from ..geometry.rotations import cross, length, unit
from .columns import Columns, bounds

NOTHING_TO_STAND_ON = "the terrain has only vertical faces, so nothing to stand on; check which axis is up"
_LEAST_RISE = 1e-6  # of the normal of a face that is not upright
_MIX = np.random.default_rng(0).integers(1, 2**63, 9, np.uint64) | np.uint64(1)
_QUAD = np.array([[[0, 0], [1, 0], [0, 1]], [[0, 1], [1, 0], [1, 1]]])  # a cell's two triangles, as (row, column)
FacetArrays = tuple[Array, Array, Array, Array, Array, tuple[float, ...]]


class Crossings(NamedTuple):
    owner: Array  # the number of the point whose line it is
    height: Array
    normal: Array  # pointing up
    is_ceiling: Array


NO_CROSSINGS = Crossings(np.zeros(0, int), np.zeros(0), np.zeros((0, 3)), np.zeros(0, bool))


class Facets:
    """Triangles (N, 3, 3). Upright ones cannot be crossed, and are left out."""

    def __init__(self, corners: Array) -> None:
        normals = face_normals(corners)
        level = can_be_crossed(normals)
        if not level.any():
            raise TerrainError(NOTHING_TO_STAND_ON)
        corners, normals = (corners, normals) if level.all() else (corners[level], normals[level])
        area = normals[:, 1]
        self._is_ceiling = area * outside(corners, area) < 0
        self._normals = np.ascontiguousarray(unit(normals) * np.sign(area)[:, None])
        first = corners[:, 1] - corners[:, 0]
        second = corners[:, 2] - corners[:, 0]
        inverse = np.stack([-second[:, 2], second[:, 0], first[:, 2], -first[:, 0]], 1) / area[:, None]
        self._table = np.ascontiguousarray(np.column_stack([corners[:, 0], inverse, first[:, 1], second[:, 1]]))
        self._columns = Columns(*bounds(corners[:, :, ::2]))

    def arrays(self) -> FacetArrays:
        """For the compiled query."""
        return self._table, self._normals, self._is_ceiling, *self._columns.arrays()

    @staticmethod
    def no_arrays() -> FacetArrays:
        indices = np.zeros(0, np.int32), np.zeros(0, np.int64)
        return np.zeros((0, 9)), np.zeros((0, 3)), np.zeros(0, bool), *indices, (0.0,) * 5

    def crossings(self, points: Array) -> Crossings:
        owner, triangle = self._columns.at(points[:, ::2])
        # A row of the table has a triangle's first corner, the matrix that takes an offset from that corner to shares
        # u and v of its two edges, and how far each edge rises.
        rows = self._table.take(triangle, 0).T
        corner_x, corner_y, corner_z, u_per_x, u_per_z, v_per_x, v_per_z, u_rise, v_rise = rows
        point_x, _, point_z = points.take(owner, 0).T
        x = point_x - corner_x
        z = point_z - corner_z
        u = u_per_x * x + u_per_z * z
        v = v_per_x * x + v_per_z * z
        (inside,) = ((np.minimum(u, v) >= -1e-9) & (u + v <= 1 + 1e-9)).nonzero()
        heights = (corner_y + u * u_rise + v * v_rise).take(inside)
        triangle = triangle.take(inside)
        return Crossings(owner.take(inside), heights, self._normals.take(triangle, 0), self._is_ceiling.take(triangle))


@dataclass(frozen=True, eq=False)
class HeightField:
    """The same surface as `grid_mesh` makes of these heights, without the memory."""

    heights: Array  # (rows, columns) metres; NaN is a hole
    corner: Array  # (3,) of row 0 and column 0 at height 0. Rows run along +Z, and columns along +X
    cell: Array  # (2,) metres along X and Z

    def __post_init__(self) -> None:
        shapes_fit = self.heights.ndim == 2 and self.corner.shape == (3,) and self.cell.shape == (2,)
        if not (shapes_fit and min(self.heights.shape) > 1 and self.heights.dtype.kind == "f"):
            raise TerrainError("the terrain's height field is not a grid of numbers; export it again")
        if not (np.isfinite([*self.corner, *self.cell]).all() and (self.cell > 0).all()):
            raise TerrainError("the terrain's height field has no place or no size; export it again")

    def stretched(self, scales: Array, shifts: Array) -> "HeightField":
        """Return the field multiplied by `scales` (3,) along each axis, and then moved. A negative scale mirrors it."""
        heights = self.heights * float(scales[1])
        corner = self.corner * scales + shifts
        cell = self.cell * scales[::2]
        for side, axis in ((0, 1), (1, 0)):  # columns run along X, and rows along Z
            if cell[side] < 0:
                heights = np.flip(heights, axis)
                corner[2 * side] += cell[side] * (heights.shape[axis] - 1)
        return HeightField(np.ascontiguousarray(heights), corner, np.abs(cell))

    def crossings(self, points: Array) -> Crossings:
        at = (points - self.corner)[:, ::2] / self.cell
        last = np.array(self.heights.shape[::-1]) - 1
        cells = np.minimum(np.maximum(np.floor(at), 0), last - 1).astype(int)
        x, z = (at - cells).T
        column, row = cells.T
        far = x + z > 1  # in the cell's second triangle
        right = self.heights[row, column + 1].astype(float)
        below = self.heights[row + 1, column].astype(float)
        apex = self.heights[row + far, column + far].astype(float)
        along_x = np.where(far, apex - below, right - apex)
        along_z = np.where(far, apex - right, below - apex)
        heights = self.corner[1] + apex + along_x * (x - far) + along_z * (z - far)
        owner = np.flatnonzero(np.isfinite(heights) & ((at >= -1e-9) & (at <= last + 1e-9)).all(1))
        normals = unit(np.stack([-along_x / self.cell[0], np.ones(len(at)), -along_z / self.cell[1]], axis=1)[owner])
        return Crossings(owner, heights[owner], normals, np.zeros(len(owner), bool))

    def cropped(self, low: Array, high: Array) -> "HeightField":
        """To a rectangle (x, z), or as near to it as the field reaches."""
        last = np.array(self.heights.shape[::-1]) - 1
        first = np.clip(np.floor((low - self.corner[::2]) / self.cell), 0, last - 1).astype(int)
        end = np.clip(np.ceil((high - self.corner[::2]) / self.cell), first + 1, last).astype(int) + 1
        x, z = first * self.cell
        return HeightField(
            self.heights[first[1] : end[1], first[0] : end[0]], self.corner + np.array([x, 0, z]), self.cell
        )

    def grid_mesh(self, side: int | None = None) -> tuple[Array, Array]:
        """Vertices and triangles. With `side`, a coarser mesh that has at most so many vertices each way."""
        rows, columns = (
            np.unique(np.linspace(0, n - 1, min(n, side or n)).round().astype(int)) for n in self.heights.shape
        )
        heights = self.heights[np.ix_(rows, columns)].astype(float)
        x, z = np.meshgrid(columns * self.cell[0], rows * self.cell[1])
        numbers = np.arange(heights.size, dtype=np.int32).reshape(heights.shape)[:-1, :-1].reshape(-1, 1, 1)
        triangles = (numbers + (_QUAD @ [len(columns), 1]).astype(np.int32)).reshape(-1, 3)
        known = np.isfinite(heights)
        vertices = np.stack([x, np.where(known, heights, 0), z], -1).reshape(-1, 3) + self.corner
        return vertices, triangles if known.all() else triangles[known.ravel()[triangles].all(1)]


def hashes_of(items: Array) -> Array:
    """A 64-bit hash of each triangle (N, 3, 3), or of each point (N, 3)."""
    numbers = math.prod(items.shape[1:])
    bits = np.ascontiguousarray(items + 0.0).reshape(-1, numbers).view(np.uint64)
    mixed = (bits ^ (bits >> np.uint64(32))) * _MIX[:numbers]
    return (mixed ^ (mixed >> np.uint64(29))).sum(1)


def face_normals(corners: Array) -> Array:
    """Twice as long as each triangle is large."""
    return cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def can_be_crossed(normals: Array) -> Array:
    """Whether a vertical line can cross each face (N,). It cannot cross one that only rounding has tilted."""
    return np.abs(normals[:, 1]) > _LEAST_RISE * length(normals)[:, 0]


def outside(corners: Array, areas: Array) -> float:
    """+1 if the normals point out of the ground, -1 if they are flipped: by area for a sheet, by volume for a solid."""
    heights = corners[:, 0, 1] + corners[:, 1, 1] + corners[:, 2, 1]
    sheet = abs(areas.sum()) > 0.1 * np.abs(areas).sum()
    return -1.0 if (areas.sum() if sheet else (areas * (heights - heights.mean())).sum()) < 0 else 1.0
