"""A terrain's vertical query and its walls, compiled. The answers are those of `Terrain`."""

import math
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..geometry.arrays import Array
from ..terrain.movers import PLACING_SIZE
from ..terrain.surfaces import FacetArrays, Facets
from ..terrain.terrain import STEP_UP, Terrain
from ..terrain.underfoot import Underfoot
from .compiling import compiled, compiled_in_place
from .vectors import UP, ZERO, Vec, cross, dot, inverse, put, sub, times, turned, unit, vec

# The columns of a triangle's row, after its first corner. U and V are its barycentric coordinates.
_U_PER_X, _U_PER_Z, _V_PER_X, _V_PER_Z, _RISE_PER_U, _RISE_PER_V = range(3, 9)
_EDGE = 1e-9  # outside a triangle or a height field, where a point still counts as on it
_OVERHEAD = 0.05  # metres over the reference height, from which a surface is a roof
_TOO_HIGH = 1e6  # added to the rank of a surface that is more than a step up
_CEILING = 1e7  # and to that of one which faces down


class Floor(NamedTuple):
    """With no triangles, no height field and no movers, it is level at height 0."""

    triangles: Array  # (N, 9), as `Facets` has them
    normals: Array
    is_ceiling: Array
    entries: Array  # triangle numbers, for one column of a grid after another
    ends: Array  # where each column's entries end
    columns: tuple[float, ...]  # their origin (x, z), their width, and how many there are each way
    field: Array  # of heights
    field_place: tuple[float, ...]  # its corner (x, y, z), and a cell's size (x, z)
    steepest: float  # the greatest slope, if all is one smooth sheet; otherwise infinite
    # The movers' triangles and columns follow those that stand still.
    mover_columns: Array  # (M, 6) for each: the five numbers of `columns`, and its first column
    placings: Array  # (F, M, 7) of the movers, on each frame of a run
    frame: int  # the row of those that counts


_floors: WeakKeyDictionary[Underfoot, Floor] = WeakKeyDictionary()


class _Found(NamedTuple):
    """What a vertical line has met so far."""

    rank: float  # of the best ground
    height: float
    normal: Vec
    roof: float


def floor_of(terrain: Terrain) -> Floor:
    """On the terrain's own frames."""
    if not terrain.movers:
        return _with_movers_anywhere(terrain)
    frames = np.atleast_1d(terrain.frames)
    placings = np.stack([mover.placings(frames) for mover in terrain.movers], axis=1)
    return _with_movers_anywhere(terrain)._replace(placings=placings)


def _with_movers_anywhere(terrain: Terrain) -> Floor:
    shared = terrain.underfoot  # by all views of one terrain
    if shared not in _floors:
        field = terrain.field
        heights = np.array(field.heights if field else np.zeros((0, 0)), np.float32, order="C")
        place = tuple(map(float, (*field.corner, *field.cell) if field else (0,) * 5))
        surfaces = [each.underfoot.facets for each in (terrain, *(mover.shape for mover in terrain.movers))]
        arrays, mover_columns = _end_to_end([each.arrays() if each else Facets.no_arrays() for each in surfaces])
        steepest = shared.steepest if terrain.is_open_country else math.inf
        unplaced = np.zeros((1, 0, PLACING_SIZE))
        _floors[shared] = Floor(*arrays, heights, place, steepest, mover_columns, unplaced, frame=0)
    return _floors[shared]


def _end_to_end(surfaces: list[FacetArrays]) -> tuple[FacetArrays, Array]:
    """The arrays of all surfaces with the first one's grid, and a row of `mover_columns` for each of the others."""
    if len(surfaces) == 1:
        return surfaces[0], np.zeros((0, 6))
    tables, normals, ceilings, entries, ends, grids = zip(*surfaces, strict=True)
    first_faces, first_entries, first_columns = (np.cumsum([0, *map(len, each)]) for each in (tables, entries, ends))
    all_entries = np.concatenate([own + first for own, first in zip(entries, first_faces, strict=False)])
    all_ends = np.concatenate([own + first for own, first in zip(ends, first_entries, strict=False)])
    faces = np.concatenate(tables), np.concatenate(normals), np.concatenate(ceilings)
    mover_columns = np.column_stack([grids[1:], first_columns[1:-1]])
    return (*faces, all_entries.astype(np.int32), all_ends, grids[0]), mover_columns


@compiled
def on_frame(floor: Floor, frame: int) -> Floor:
    """The floor on one of its frames. If it has only one, that stands for all."""
    return Floor(*floor[:11], min(frame, len(floor.placings) - 1))


@compiled_in_place
def probe(floor: Floor, x: float, z: float, reference: float) -> tuple[float, Vec, float]:
    """The ground's height on the layer of `reference`, or NaN; its normal; and the lowest surface over `reference`."""
    if not len(floor.triangles) and not len(floor.field):
        return 0.0, UP, math.inf
    found = _Found(math.inf, math.nan, UP, math.inf)
    height, normal = _on_field(floor.field, floor.field_place, x, z)
    if not math.isnan(height):
        found = _with_surface(found, height, normal, reference, 0.0)
    if floor.columns[2]:
        column = _column_at(floor.columns, x, z)
        for entry in range(floor.ends[column - 1] if column else 0, floor.ends[column]):
            face = floor.entries[entry]
            height = _on_triangle(floor.triangles, face, x, z)
            if not math.isnan(height):
                penalty = _CEILING if floor.is_ceiling[face] else 0.0
                found = _with_surface(found, height, vec(floor.normals, face), reference, penalty)
    for mover in range(len(floor.mover_columns)):
        found = _with_mover(found, floor, mover, (x, reference, z))
    return found.height, found.normal, found.roof


@compiled_in_place
def _with_surface(found: _Found, height: float, normal: Vec, reference: float, penalty: float) -> _Found:
    roof = min(found.roof, height) if height > reference + _OVERHEAD else found.roof
    rank = _rank(height - reference) + penalty
    if rank < found.rank:
        return _Found(rank, height, normal, roof)
    return _Found(found.rank, found.height, found.normal, roof)


@compiled_in_place
def _with_mover(found: _Found, floor: Floor, mover: int, point: Vec) -> _Found:
    """Its faces are found along its own vertical through the point, and their planes along the world's."""
    grid, placing = floor.mover_columns[mover], floor.placings[floor.frame, mover]
    if not grid[2]:
        return found
    turn = placing[3], placing[4], placing[5], placing[6]
    x, y, z = turned(inverse(turn), sub(point, (placing[0], placing[1], placing[2])))
    column = int(grid[5]) + _column_at((grid[0], grid[1], grid[2], grid[3], grid[4]), x, z)
    for entry in range(floor.ends[column - 1] if column else 0, floor.ends[column]):
        face = floor.entries[entry]
        own_height = _on_triangle(floor.triangles, face, x, z)
        normal = turned(turn, vec(floor.normals, face))
        if math.isnan(own_height) or abs(normal[1]) < _EDGE:
            continue
        height = point[1] - (y - own_height) * floor.normals[face, 1] / normal[1]
        penalty = _CEILING if floor.is_ceiling[face] != (normal[1] < 0) else 0.0
        found = _with_surface(found, height, times(normal, math.copysign(1.0, normal[1])), point[1], penalty)
    return found


@compiled_in_place
def _rank(rise: float) -> float:
    """The ground is the surface of lowest rank: the highest that is within a step up, or else the lowest of all."""
    return -rise if rise <= STEP_UP else _TOO_HIGH + rise


@compiled_in_place
def _column_at(columns: tuple[float, ...], x: float, z: float) -> int:
    left, front, width, across, along = columns
    x_cell = int(min(max((x - left) / width, 0.0), across - 1))
    z_cell = int(min(max((z - front) / width, 0.0), along - 1))
    return x_cell * int(along) + z_cell


@compiled_in_place
def _on_triangle(triangles: Array, face: int, x: float, z: float) -> float:
    """A triangle's height at a place, or NaN if that is outside it."""
    corner_x, corner_y, corner_z = vec(triangles, face)
    u = triangles[face, _U_PER_X] * (x - corner_x) + triangles[face, _U_PER_Z] * (z - corner_z)
    v = triangles[face, _V_PER_X] * (x - corner_x) + triangles[face, _V_PER_Z] * (z - corner_z)
    if min(u, v) >= -_EDGE and u + v <= 1 + _EDGE:
        return corner_y + u * triangles[face, _RISE_PER_U] + v * triangles[face, _RISE_PER_V]
    return math.nan


@compiled_in_place
def _on_field(heights: Array, place: tuple[float, ...], x: float, z: float) -> tuple[float, Vec]:
    """A height field's height and normal at a place. The height is NaN outside it, and in its holes."""
    if not len(heights):
        return math.nan, UP
    left, base, front, cell_x, cell_z = place
    rows, columns = heights.shape
    x = (x - left) / cell_x
    z = (z - front) / cell_z
    if not (-_EDGE <= x <= columns - 1 + _EDGE and -_EDGE <= z <= rows - 1 + _EDGE):
        return math.nan, UP
    column = min(int(x), columns - 2)
    row = min(int(z), rows - 2)
    # A cell is two triangles, which share the corners to the right and below. `far` is 1 in the second.
    far = int(x - column + z - row > 1)
    right = np.float64(heights[row, column + 1])
    below = np.float64(heights[row + 1, column])
    apex = np.float64(heights[row + far, column + far])
    along_x = apex - below if far else right - apex
    along_z = apex - right if far else below - apex
    height = base + apex + along_x * (x - column - far) + along_z * (z - row - far)
    if math.isnan(height):
        return math.nan, UP
    return float(height), unit((float(-along_x / cell_x), 1.0, float(-along_z / cell_z)))


@compiled_in_place
def ground_height(floor: Floor, x: float, z: float, reference: float) -> float:
    """The ground's height on the layer of `reference`, or NaN where there is none."""
    return probe(floor, x, z, reference)[0]


@compiled_in_place
def may_have_ledges(floor: Floor) -> bool:
    return len(floor.triangles) > 0 and floor.steepest == math.inf


@compiled_in_place
def is_surely_clear(floor: Floor, point: Vec, metres: float) -> bool:
    """A quick test, which is true only if no ground is within so many metres of a point."""
    if floor.steepest == math.inf:
        return False
    over_ground = point[1] - ground_height(floor, point[0], point[2], point[1])
    return over_ground > metres * math.sqrt(1 + floor.steepest**2)


@compiled_in_place
def _corner(walls: Array, face: int, corner: int) -> Vec:
    return walls[face, corner, 0], walls[face, corner, 1], walls[face, corner, 2]


@compiled_in_place
def gather_walls(walls: Array, point: Vec, reach: float, gathered: Array) -> int:
    """Copy the `walls` whose boxes are within `reach` of a point to the first rows of `gathered`, and count them."""
    count = 0
    for face in range(len(walls)):
        is_near = True
        for axis in range(3):
            along = walls[face, 0, axis], walls[face, 1, axis], walls[face, 2, axis]
            is_near &= min(along) - reach < point[axis] < max(along) + reach
        if is_near:
            for corner in range(3):
                put(gathered[count], corner, _corner(walls, face, corner))
            count += 1
    return count


@compiled_in_place
def first_wall(walls: Array, start: Vec, end: Vec) -> tuple[float, Vec]:
    """The share of a segment before it meets one of the triangles (K, 3, 3), or inf, and that one's near normal."""
    nearest, normal = math.inf, ZERO
    along = sub(end, start)
    for face in range(len(walls)):  # by Möller and Trumbore's test
        corner = _corner(walls, face, 0)
        first = sub(_corner(walls, face, 1), corner)
        second = sub(_corner(walls, face, 2), corner)
        p = cross(along, second)
        determinant = dot(p, first)
        if abs(determinant) <= 1e-12:
            continue
        offset = sub(start, corner)
        q = cross(offset, first)
        u = dot(offset, p) / determinant
        v = dot(along, q) / determinant
        share = dot(q, second) / determinant
        if u >= 0 and v >= 0 and u + v <= 1 and 0 <= share <= min(nearest, 1.0):
            nearest = share
            normal = unit(cross(first, second) if determinant > 0 else cross(second, first))
    return nearest, normal
