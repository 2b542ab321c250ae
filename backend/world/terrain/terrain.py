"""Layered terrain: exact vertical queries on the source triangles, in the state's axes."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ...errors import TerrainError
from ..geometry.arrays import Array
from ..geometry.rotations import UP, yaw_matrix
from .columns import bounds
from .surfaces import Crossings, Facets, HeightField, face_normals, outside
from .walls import Walls

MAX_TRIANGLES = 4_000_000
_MESHED_CELLS, _STAND_IN_SIDE = 1024**2, 513  # a larger height map stays a field, and is drawn with fewer vertices
STEP_UP = 1.0  # metres: a floor this far above the reference height still belongs to its layer
_STRIDE, _MOST_STRIDES = 0.5, 400  # metres between the looks at the ground along a walk, and their number
HEADROOM = 2.0  # metres that a start needs above its floor
_FIELD_ARRAYS = ("heights", "corner", "cell")
_ALL_ROUND = 10 * yaw_matrix(0.1 + np.arange(8) * np.pi / 4)[..., 2]


@dataclass(frozen=True)
class Ground:
    height: Array  # metres; NaN where there is no ground
    normal: Array


@dataclass(frozen=True, eq=False)
class Terrain:
    """A triangle mesh. With no triangles it is endless flat ground at height 0."""

    vertices: Array  # (V, 3) metres
    triangles: Array  # (N, 3) vertex numbers
    field: HeightField | None = None
    stand_ins: int = 0  # so many of the first triangles only stand for the field, where it has to be drawn

    def __post_init__(self) -> None:
        shapes_fit = self.vertices.shape[1:] == (3,) == self.triangles.shape[1:]
        if not shapes_fit or self.vertices.dtype.kind != "f" or self.triangles.dtype.kind not in "iu":
            raise TerrainError("the terrain is not a list of vertices and triangles; export it again")
        check_triangles(len(self.triangles))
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
        cell = np.divide(size, [max(columns - 1, 1), max(rows - 1, 1)])
        large = (rows - 1) * (columns - 1) > _MESHED_CELLS
        if min(rows, columns) > 1:
            field = HeightField(
                heights.astype(np.float32 if large else float), np.array([-size[0], 0, -size[1]]) / 2, cell
            )
            vertices, triangles = field.grid_mesh(_STAND_IN_SIDE if large else None)
            if len(triangles):
                return cls(vertices, triangles, field, len(triangles)) if large else cls(vertices, triangles)
        raise TerrainError("the height map has no area with data; it needs at least 2 x 2 filled cells")

    @classmethod
    def joined(cls, parts: Sequence["Terrain"]) -> "Terrain":
        """Parts may each have their normals flipped. Only the first that has a field keeps it."""
        check_triangles(sum(len(part.triangles) for part in parts))
        if len(parts) == 1:
            return parts[0]
        parts, triangles, start = sorted(parts, key=lambda part: part.field is None), [], 0
        for part in parts:
            corners = part.vertices[part.triangles]
            triangles.append(part.triangles[:, :: int(outside(corners, face_normals(corners)[:, 1]))] + start)
            start += len(part.vertices)
        vertices = np.concatenate([part.vertices for part in parts])
        return cls(vertices, np.concatenate(triangles), parts[0].field, parts[0].stand_ins)

    @property
    def is_flat(self) -> bool:
        return len(self.triangles) == 0

    def index(self) -> None:
        """Do now what the first query would."""
        if not self.is_flat:
            _ = self._surfaces, self.walls, self.digest

    def ground(self, points: Array, reference: ArrayLike) -> Ground:
        """The ground under or over `points` (..., 3), on the layer of the `reference` height.

        That is the highest floor at most STEP_UP above the reference or, failing that, the lowest one above it.
        """
        shape = points.shape[:-1]
        count = points.size // 3
        if self.is_flat:
            return Ground(np.zeros(shape), np.zeros(points.shape) + UP)
        owner, heights, normals, is_ceiling = self._crossings(points.reshape(-1, 3))
        if (owner[1:] <= owner[:-1]).any():  # some line crosses several surfaces
            rise = heights - np.broadcast_to(reference, shape).ravel()[owner]
            order = np.lexsort((np.where(rise <= STEP_UP, -rise, 1e6 + rise) + 1e7 * is_ceiling, owner))
            best = order[np.diff(owner[order], prepend=-1) > 0]
            owner, heights, normals = owner[best], heights[best], normals[best]
        if len(owner) < count:
            all_heights = np.full(count, np.nan)
            all_heights[owner] = heights
            all_normals = np.zeros((count, 3)) + UP
            all_normals[owner] = normals
            heights, normals = all_heights, all_normals
        return Ground(heights.reshape(shape), normals.reshape(points.shape))

    def headroom(self, points: Array) -> Array:
        """Metres (...,) from `points` (..., 3) on a floor up to whatever is above them; infinite under the sky."""
        room = np.full(points.shape[:-1], np.inf)
        flat = points.reshape(-1, 3)
        if not self.is_flat:
            owner, heights, _, _ = self._crossings(flat)
            rise = heights - flat[owner, 1]
            np.minimum.at(room.reshape(-1), owner[rise > 0.05], rise[rise > 0.05])
        return room

    def lowest_floor(self, point: Array) -> float:
        """Height of the lowest floor with headroom under or over `point`; NaN if there is no ground."""
        return next(iter(self.open_floors(point)), float("nan"))

    def open_floors(self, point: Array) -> tuple[float, ...]:
        """The heights of the floors with headroom under or over `point`, lowest first. Failing those, the top one."""
        if self.is_flat:
            return (0.0,)
        _, hit, _, is_ceiling = self._crossings(point[None])
        floors = []
        for floor in np.unique(hit[~is_ceiling]):
            above = hit > floor + 1e-4
            # Ground that runs on under a solid is inside it: what comes next is then a floor, but walls shut it in.
            if not (above & (hit < floor + HEADROOM)).any() and not self._shut_in(point, floor, is_ceiling[above]):
                floors.append(float(floor))
        return tuple(floors or np.sort(hit)[-1:].tolist())

    def floor_towards(self, start: Array, end: Array) -> float:
        """The height at which a walk in a straight line from `start` gets to `end`; NaN if there is no ground there."""
        height = float(start[1])
        strides = math.ceil(math.hypot(*(end - start)[::2]) / _STRIDE)
        for point in np.linspace(start, end, min(strides, _MOST_STRIDES) + 1):
            found = float(self.ground(point, height).height)
            height = height if math.isnan(found) else found
        return found

    def cropped(self, points: Array, margin: float) -> "Terrain":
        """The triangles within `margin` metres, seen from above, of the box around `points`."""
        plan = points.reshape(-1, 3)[:, ::2]
        first, last = plan.min(0) - margin, plan.max(0) + margin
        if ((self.vertices[:, ::2] >= first) & (self.vertices[:, ::2] <= last)).all():
            return self
        low, high = bounds(self.vertices[:, ::2][self.triangles])
        near = ((high >= first) & (low <= last)).all(1)
        if near.all() or not near.any():
            return self
        used, triangles = np.unique(self.triangles[near], return_inverse=True)
        field = self.field and self.field.cropped(first, last)
        stand_ins = int(near[: self.stand_ins].sum())
        return Terrain(self.vertices[used], triangles.reshape(-1, 3).astype(np.int32), field, stand_ins)

    def to_arrays(self) -> dict[str, Array]:
        arrays = {"terrain_vertices": self.vertices, "terrain_triangles": self.triangles}
        if self.field:
            arrays |= {f"terrain_{name}": getattr(self.field, name) for name in _FIELD_ARRAYS}
            arrays["terrain_stand_ins"] = np.array(self.stand_ins)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> "Terrain":
        field = HeightField(*(arrays[f"terrain_{n}"] for n in _FIELD_ARRAYS)) if "terrain_heights" in arrays else None
        return cls(
            arrays["terrain_vertices"],
            arrays["terrain_triangles"],
            field,
            int(arrays["terrain_stand_ins"]) if field else 0,
        )

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for array in self.to_arrays().values():
            digest.update(array.tobytes())
        return digest.hexdigest()

    @cached_property
    def walls(self) -> Walls:
        return Walls(self._corners())

    def _corners(self) -> Array:
        return self.vertices.astype(float, copy=False)[self.triangles[self.stand_ins :]]

    @cached_property
    def facets(self) -> Facets | None:
        """The triangles that a vertical line can cross, but for those that stand in for the field."""
        corners = self._corners()
        upright = self.field and not np.abs(face_normals(corners)[:, 1]).any()
        return None if upright or self.is_flat else Facets(corners)

    @cached_property
    def _surfaces(self) -> list[Facets | HeightField]:
        return [surface for surface in (self.field, self.facets) if surface]

    def _crossings(self, points: Array) -> Crossings:
        found = [surface.crossings(points) for surface in self._surfaces]
        return found[0] if len(found) == 1 else Crossings(*map(np.concatenate, zip(*found, strict=True)))

    def _shut_in(self, point: Array, floor: float, ceilings_above: Array) -> bool:
        if not len(ceilings_above) or ceilings_above.any():
            return False
        eye = np.array([point[0], floor + 0.5, point[2]])
        return bool(self.walls.crossed(eye, eye + _ALL_ROUND).all())


def check_triangles(count: int) -> None:
    if count > MAX_TRIANGLES:
        raise TerrainError(f"the terrain has over {MAX_TRIANGLES:,} triangles; crop or decimate it")


def floor_for(floors: Sequence[float], height: float) -> float:
    """Of floors in rising order, the one that a body at that height belongs on, as in `Terrain.ground`."""
    return max((floor for floor in floors if floor <= height + STEP_UP), default=floors[0])
