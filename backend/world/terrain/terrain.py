"""Layered terrain: exact vertical queries on the source triangles, in the state's axes."""

import copy
import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter

import numpy as np
from numpy.typing import ArrayLike

from ...errors import TerrainError
from ..geometry.arrays import Array
from ..geometry.rotations import UP, yaw_matrix
from .columns import bounds
from .movers import MAX_MOVERS, STILL, Mover, MovingWalls, frames_for, into_world, out_of_world
from .surfaces import NO_CROSSINGS, NOTHING_TO_STAND_ON, Crossings, Facets, HeightField, face_normals, outside
from .underfoot import Underfoot, Use, underfoot
from .walls import Walls, overhanging, upright

MAX_TRIANGLES = 4_000_000
_MESHED_CELLS, _STAND_IN_SIDE = 1024**2, 513  # a larger height map stays a field, and is drawn with fewer vertices
STEP_UP = 1.0  # metres: a floor this far above the reference height still belongs to its layer
_STRIDE, _MOST_STRIDES = 0.5, 400  # metres between the looks at the ground along a walk, and their number
HEADROOM = 2.0  # metres that a start needs above its floor
_THINNEST_BRIDGE = 1e-3  # metres
_FIELD_ARRAYS = ("heights", "corner", "cell")
_ALL_ROUND = 10 * yaw_matrix(0.1 + np.arange(8) * np.pi / 4)[..., 2]


@dataclass(frozen=True)
class Ground:
    height: Array  # metres; NaN where there is no ground
    normal: Array
    mover: Array | int = STILL  # the number of the one that it is part of


@dataclass(frozen=True, eq=False)
class Terrain:
    """A triangle mesh. With no triangles and no movers it is endless flat ground at height 0.

    Queries see the movers as they are on their first frames, unless the terrain comes from `on`.
    """

    vertices: Array  # (V, 3) metres
    triangles: Array  # (N, 3) vertex numbers
    field: HeightField | None = None
    stand_ins: int = 0  # so many of the first triangles only stand for the field, where it has to be drawn
    uses: Array | None = None  # (N,) each triangle's Use, if any is marked
    movers: tuple[Mover["Terrain"], ...] = ()  # besides the triangles, which stand still

    def __post_init__(self) -> None:
        shapes_fit = self.vertices.shape[1:] == (3,) == self.triangles.shape[1:]
        if not shapes_fit or self.vertices.dtype.kind != "f" or self.triangles.dtype.kind not in "iu":
            raise TerrainError("the terrain is not a list of vertices and triangles; export it again")
        check_triangles(len(self.triangles))
        if not np.isfinite(self.vertices).all():
            raise TerrainError("the terrain has a vertex that is not a finite number; repair the mesh")
        if self.uses is not None and (self.uses.shape != (len(self.triangles),) or self.uses.dtype.kind not in "iu"):
            raise TerrainError("the terrain's marks do not go with its triangles; export it again")
        if len(self.movers) > MAX_MOVERS:
            problem = f"{len(self.movers)} parts of the terrain move on their own, and {MAX_MOVERS} can"
            raise TerrainError(f"{problem}; parent them to fewer keyed objects, or mark some as neither")
        if any(each.shape.is_flat or each.shape.movers or each.shape.field for each in self.movers):
            raise TerrainError("a moving part of the terrain must be a plain mesh; take the keys off large height maps")
        if len(self.triangles) and not 0 <= self.triangles.min() <= self.triangles.max() < len(self.vertices):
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
        movers = tuple(mover for part in parts for mover in part.movers)
        parts = sorted((part for part in parts if len(part.triangles)), key=lambda part: part.field is None)
        if not parts:
            return replace(cls.flat(), movers=movers)
        triangles, start = [], 0
        for part in parts:
            corners = part.vertices[part.triangles]
            triangles.append(part.triangles[:, :: int(outside(corners, face_normals(corners)[:, 1]))] + start)
            start += len(part.vertices)
        vertices = np.concatenate([part.vertices for part in parts])
        uses = np.concatenate([part.triangle_uses for part in parts])
        marked = uses if uses.any() else None
        return cls(vertices, np.concatenate(triangles), parts[0].field, parts[0].stand_ins, marked, movers)

    def marked(self, use: Use) -> "Terrain":
        """With all its triangles marked as ground, or as an obstacle."""
        return replace(self, uses=np.full(len(self.triangles), use, np.uint8))

    @property
    def triangle_uses(self) -> Array:
        return np.zeros(len(self.triangles), np.uint8) if self.uses is None else self.uses

    def on(self, frames: ArrayLike) -> "Terrain":
        """The terrain on a fractional scene frame. With several, each is for one row of a query's first axis."""
        if not self.movers:
            return self
        self.index()  # so that all views share that work
        view = copy.copy(self)
        vars(view)["frames"] = np.asarray(frames, float)
        return view

    @cached_property
    def frames(self) -> Array:
        """The scene frames that queries are for."""
        return np.array(float(min((mover.first_frame for mover in self.movers), default=0)))

    @property
    def still(self) -> "Terrain":
        """Without its movers. That is flat if everything moves."""
        return self._without_movers if self.movers else self

    @cached_property
    def _without_movers(self) -> "Terrain":
        still = replace(self, movers=())
        vars(still)["underfoot"] = replace(self.underfoot)  # a twin, since the solver keeps a floor for each
        return still

    def frozen(self) -> "Terrain":
        """As one mesh that does not move, on the first of its frames."""
        if not self.movers:
            return self
        frame = self.frames.flat[0]
        placed = (
            replace(each.shape, vertices=into_world(each.placings(frame), each.shape.vertices)) for each in self.movers
        )
        return Terrain.joined([self.still, *placed])

    def carried(self, points: Array, movers: ArrayLike, later: ArrayLike) -> Array:
        """Where points (..., 3) are on `later` frames, if they go with these `movers` (...,) from its own frames on."""
        shape, carried = points.shape[:-1], points.astype(float)
        for number, mover in enumerate(self.movers):
            on_it = np.broadcast_to(np.equal(movers, number), shape)
            before, after = (frames_for(np.asarray(each, float), shape)[on_it] for each in (self.frames, later))
            carried[on_it] = into_world(mover.placings(after), out_of_world(mover.placings(before), points[on_it]))
        return carried

    @cached_property
    def is_flat(self) -> bool:
        return len(self.triangles) == 0 and not self.movers

    @cached_property
    def is_open_country(self) -> bool:
        """Whether there is nothing to find a way round. A large height map is taken to have cliffs."""
        return self.underfoot.is_open_country and not self.field and not self.movers

    def index(self) -> None:
        """Do now what the first query would. Raises TerrainError if there is nothing to stand on."""
        if not self.is_flat:
            _ = self._surfaces, self._walls, self._ceilings, self._barriers, self.still, self.digest

    def ground(self, points: Array, reference: ArrayLike) -> Ground:
        """The ground under or over `points` (..., 3), on the layer of the `reference` height.

        That is the highest floor at most STEP_UP above the reference or, failing that, the lowest one above it.
        """
        shape = points.shape[:-1]
        count = points.size // 3
        if self.is_flat:
            return Ground(np.zeros(shape), np.zeros(points.shape) + UP)
        if self.movers:  # a tilted one is probed at the reference height
            points = np.where([False, True, False], np.broadcast_to(reference, shape)[..., None], points)
        (owner, heights, normals, is_ceiling), movers = self._crossings_by_mover(points)
        if (owner[1:] <= owner[:-1]).any():  # some line crosses several surfaces
            rise = heights - np.broadcast_to(reference, shape).ravel()[owner]
            order = np.lexsort((np.where(rise <= STEP_UP, -rise, 1e6 + rise) + 1e7 * is_ceiling, owner))
            best = order[np.diff(owner[order], prepend=-1) > 0]
            owner, heights, normals, movers = owner[best], heights[best], normals[best], movers[best]
        if len(owner) < count:
            all_heights = np.full(count, np.nan)
            all_heights[owner] = heights
            all_normals = np.zeros((count, 3)) + UP
            all_normals[owner] = normals
            heights, normals = all_heights, all_normals
        if not self.movers:
            return Ground(heights.reshape(shape), normals.reshape(points.shape))
        all_movers = np.full(count, STILL)
        all_movers[owner] = movers
        return Ground(heights.reshape(shape), normals.reshape(points.shape), all_movers.reshape(shape))

    def headroom(self, points: Array) -> Array:
        """Metres (...,) from `points` (..., 3) on a floor up to whatever is above them; infinite under the sky."""
        room = np.full(points.shape[:-1], np.inf)
        flat = points.reshape(-1, 3)
        if not self.is_flat:
            owner, heights, _, _ = self.crossings(points)
            rise = heights - flat[owner, 1]
            np.minimum.at(room.reshape(-1), owner[rise > 0.05], rise[rise > 0.05])
        return room

    def ground_for_body(self, points: Array, roots: Array) -> Ground:
        """As `ground`, for parts of a body whose root has these heights. Over a hole, a bridge above is no ground."""
        ground = self.ground(points, roots)
        is_overhead = ground.height > roots + STEP_UP
        if not is_overhead.any():
            return ground
        is_under_bridge = is_overhead & (points[..., 1] + self.headroom(points) < ground.height - _THINNEST_BRIDGE)
        return replace(ground, height=np.where(is_under_bridge, np.nan, ground.height))

    def lowest_floor(self, point: Array) -> float:
        """Height of the lowest floor with headroom under or over `point`; NaN if there is no ground."""
        return next(iter(self.open_floors(point)), float("nan"))

    def open_floors(self, point: Array) -> tuple[float, ...]:
        """The heights of the floors with headroom under or over `point`, lowest first. Failing those, the top one."""
        if self.is_flat:
            return (0.0,)
        _, hit, _, is_ceiling = self.crossings(point[None])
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
        uses = None if self.uses is None else self.uses[near]
        kept = triangles.reshape(-1, 3).astype(np.int32)
        return Terrain(self.vertices[used], kept, field, stand_ins, uses, self.movers)

    def to_arrays(self) -> dict[str, Array]:
        arrays = {"terrain_vertices": self.vertices, "terrain_triangles": self.triangles}
        if self.field:
            arrays |= {f"terrain_{name}": getattr(self.field, name) for name in _FIELD_ARRAYS}
            arrays["terrain_stand_ins"] = np.array(self.stand_ins)
        if self.uses is not None:
            arrays["terrain_uses"] = self.uses
        for number, mover in enumerate(self.movers):
            own = mover.shape.to_arrays() | {"track": mover.track, "first_frame": np.array(mover.first_frame)}
            arrays |= {f"terrain_mover_{number}_{name.removeprefix('terrain_')}": each for name, each in own.items()}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> "Terrain":
        field = HeightField(*(arrays[f"terrain_{n}"] for n in _FIELD_ARRAYS)) if "terrain_heights" in arrays else None
        return cls(
            arrays["terrain_vertices"],
            arrays["terrain_triangles"],
            field,
            int(arrays["terrain_stand_ins"]) if field else 0,
            arrays.get("terrain_uses"),
            tuple(_movers_in(arrays)),
        )

    @cached_property
    def extent(self) -> Array:
        """The lowest and the highest (x, z) of the vertices that stand still."""
        return np.array([self.vertices[:, ::2].min(0), self.vertices[:, ::2].max(0)])

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for array in self.to_arrays().values():
            digest.update(array.tobytes())
        return digest.hexdigest()

    @cached_property
    def underfoot(self) -> Underfoot:
        """The triangles that stand still, but for those that stand in for the field."""
        own = slice(self.stand_ins, None)
        return underfoot(self.vertices, self.triangles[own], self.triangle_uses[own])

    @property
    def walls(self) -> Walls:
        return self._with_movers(attrgetter("_walls"))

    @property
    def ceilings(self) -> Walls:
        return self._with_movers(attrgetter("_ceilings"))

    @property
    def barriers(self) -> Walls:
        """What stops a root: the walls, and the fences round obstacles."""
        return self._with_movers(attrgetter("_barriers"))

    @cached_property
    def _walls(self) -> Walls:
        return Walls(upright(self.underfoot.corners))

    @cached_property
    def _ceilings(self) -> Walls:
        return Walls(overhanging(self.underfoot.corners))

    @cached_property
    def _barriers(self) -> Walls:
        corners, fences = self.underfoot.corners, self.underfoot.fences
        return Walls(np.concatenate([upright(corners), fences])) if len(fences) else self._walls

    def _with_movers(self, walls_of: Callable[["Terrain"], Walls]) -> Walls:
        if not self.movers:
            return walls_of(self)
        return MovingWalls(walls_of(self), [(each, walls_of(each.shape)) for each in self.movers], self.frames)

    @cached_property
    def _surfaces(self) -> list[Facets | HeightField]:
        surfaces = [surface for surface in (self.field, self.underfoot.facets) if surface]
        if not (surfaces or self.movers):
            raise TerrainError(NOTHING_TO_STAND_ON)
        return surfaces

    def crossings(self, points: Array) -> Crossings:
        """Of the vertical lines through points (..., 3), which are numbered as if they were a flat list."""
        return self._crossings_by_mover(points)[0]

    def _crossings_by_mover(self, points: Array) -> tuple[Crossings, Array]:
        """The crossings, and the number of the mover that each is on."""
        flat = points.reshape(-1, 3)
        found = [_together([surface.crossings(flat) for surface in self._surfaces])]
        found += [mover.crossings(flat, frames_for(self.frames, points.shape[:-1]).ravel()) for mover in self.movers]
        return _together(found), np.arange(STILL, len(self.movers)).repeat([len(each.owner) for each in found])

    def _shut_in(self, point: Array, floor: float, ceilings_above: Array) -> bool:
        """Whether a floor is inside a solid: there are only tops above it, and walls all round it."""
        if not len(ceilings_above) or ceilings_above.any():
            return False
        eye = np.array([point[0], floor + 0.5, point[2]])
        return bool(self.walls.crossed(eye, eye + _ALL_ROUND).all())


def _together(found: Sequence[Crossings]) -> Crossings:
    if not found:
        return NO_CROSSINGS
    return found[0] if len(found) == 1 else Crossings(*map(np.concatenate, zip(*found, strict=True)))


def _movers_in(arrays: dict[str, Array]) -> Iterator[Mover]:
    for number in range(MAX_MOVERS + 1):
        prefix = f"terrain_mover_{number}_"
        if f"{prefix}track" not in arrays:
            return
        shape = Terrain(arrays[f"{prefix}vertices"], arrays[f"{prefix}triangles"], uses=arrays.get(f"{prefix}uses"))
        yield Mover(shape, arrays[f"{prefix}track"], int(arrays[f"{prefix}first_frame"]))


def check_triangles(count: int) -> None:
    if count > MAX_TRIANGLES:
        raise TerrainError(f"the terrain has over {MAX_TRIANGLES:,} triangles; crop or decimate it")


def floor_for(floors: Sequence[float], height: float) -> float:
    """Of floors in rising order, the one that a body at that height belongs on, as in `Terrain.ground`."""
    return max((floor for floor in floors if floor <= height + STEP_UP), default=floors[0])
