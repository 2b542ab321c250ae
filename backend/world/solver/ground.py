"""A terrain's vertical query and its walls, compiled. The answers are those of `Terrain`."""

import math
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..geometry.arrays import Array
from ..terrain.surfaces import Facets
from ..terrain.terrain import STEP_UP, Terrain
from .compiling import compiled_in_place
from .vectors import UP, ZERO, Vec, cross, dot, sub, unit, vec

# The columns of a triangle's row, after its first corner. U and V are its barycentric coordinates.
_U_PER_X, _U_PER_Z, _V_PER_X, _V_PER_Z, _RISE_PER_U, _RISE_PER_V = range(3, 9)
_EDGE = 1e-9  # outside a triangle or a height field, where a point still counts as on it
_OVERHEAD = 0.05  # metres over the reference height, from which a surface is a roof
_TOO_HIGH = 1e6  # added to the rank of a surface that is more than a step up
_CEILING = 1e7  # and to that of one which faces down


class Floor(NamedTuple):
    """With neither triangles nor a height field, it is level at height 0."""

    triangles: Array  # (N, 9), as `Facets` has them
    normals: Array
    is_ceiling: Array
    entries: Array  # triangle numbers, for one column of a grid after another
    ends: Array  # where each column's entries end
    columns: tuple[float, ...]  # their origin (x, z), their width, and how many there are each way
    field: Array  # of heights
    field_place: tuple[float, ...]  # its corner (x, y, z), and a cell's size (x, z)


_floors: WeakKeyDictionary[Terrain, Floor] = WeakKeyDictionary()


def floor_of(terrain: Terrain) -> Floor:
    if terrain not in _floors:
        field, facets = terrain.field, terrain.facets
        heights = np.array(field.heights if field else np.zeros((0, 0)), np.float32, order="C")
        place = (*field.corner, *field.cell) if field else (0,) * 5
        triangles = facets.arrays() if facets else Facets.no_arrays()
        _floors[terrain] = Floor(*triangles, heights, tuple(map(float, place)))
    return _floors[terrain]


@compiled_in_place
def probe(floor: Floor, x: float, z: float, reference: float) -> tuple[float, Vec, float]:
    """The ground's height on the layer of `reference`, or NaN; its normal; and the lowest surface over `reference`."""
    if not len(floor.triangles) and not len(floor.field):
        return 0.0, UP, math.inf
    height, normal = _on_field(floor.field, floor.field_place, x, z)
    best = math.inf if math.isnan(height) else _rank(height - reference)
    roof = height if height > reference + _OVERHEAD else math.inf
    if not len(floor.triangles):
        return height, normal, roof
    column = _column_at(floor.columns, x, z)
    for entry in range(floor.ends[column - 1] if column else 0, floor.ends[column]):
        face = floor.entries[entry]
        found = _on_triangle(floor.triangles, face, x, z)
        if math.isnan(found):
            continue
        rank = _rank(found - reference) + (_CEILING if floor.is_ceiling[face] else 0.0)
        if rank < best:
            best, height, normal = rank, found, vec(floor.normals, face)
        if found > reference + _OVERHEAD:
            roof = min(roof, found)
    return height, normal, roof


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
def _corner(walls: Array, face: int, corner: int) -> Vec:
    return walls[face, corner, 0], walls[face, corner, 1], walls[face, corner, 2]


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
