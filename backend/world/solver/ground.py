"""A terrain's vertical query and its walls, compiled. The answers are those of `Terrain`."""

import math
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..geometry.arrays import Array
from ..terrain.surfaces import Facets
from ..terrain.terrain import STEP_UP, Terrain
from .compiling import compiled
from .vectors import Vec, cross, dot, sub, unit, vec


class Floor(NamedTuple):
    """With neither triangles nor a field, it is level at height 0."""

    table: Array  # (N, 9) of `Facets`
    normals: Array
    is_ceiling: Array
    entries: Array  # triangle numbers, column after column
    ends: Array  # where each column's entries end
    columns: tuple[float, ...]  # their origin (x, z), their width, and how many there are each way
    field: Array
    field_place: tuple[float, ...]  # its corner (x, y, z), and a cell's size (x, z)


_floors: WeakKeyDictionary[Terrain, Floor] = WeakKeyDictionary()


def floor_of(terrain: Terrain) -> Floor:
    if terrain not in _floors:
        field, facets = terrain.field, terrain.facets
        heights = np.array(field.heights if field else np.zeros((0, 0)), np.float32, order="C")
        place = tuple(map(float, (*field.corner, *field.cell) if field else (0,) * 5))
        _floors[terrain] = Floor(*(facets.arrays() if facets else Facets.no_arrays()), heights, place)
    return _floors[terrain]


@compiled
def probe(floor: Floor, x: float, z: float, reference: float) -> tuple[float, Vec, float]:
    """The ground's height on the layer of `reference`, or NaN; its normal; and the height of what is next above."""
    if not len(floor.table) and not len(floor.field):
        return 0.0, (0.0, 1.0, 0.0), math.inf
    height, normal = _on_field(floor.field, floor.field_place, x, z)
    best = math.inf if math.isnan(height) else _rank(height - reference)
    roof = height if height > reference + 0.05 else math.inf
    if len(floor.table):
        left, front, width, across, along = floor.columns
        column = int(min(max((x - left) / width, 0.0), across - 1)) * int(along)
        column += int(min(max((z - front) / width, 0.0), along - 1))
        table = floor.table
        for entry in range(floor.ends[column - 1] if column else 0, floor.ends[column]):
            face = floor.entries[entry]
            dx, dz = x - table[face, 0], z - table[face, 2]
            u, v = table[face, 3] * dx + table[face, 4] * dz, table[face, 5] * dx + table[face, 6] * dz
            if min(u, v) >= -1e-9 and u + v <= 1 + 1e-9:
                found = table[face, 1] + u * table[face, 7] + v * table[face, 8]
                rank = _rank(found - reference) + 1e7 * floor.is_ceiling[face]
                if rank < best:
                    best, height, normal = rank, found, vec(floor.normals, face)
                if found > reference + 0.05:
                    roof = min(roof, found)
    return height, normal, roof


@compiled
def _rank(rise: float) -> float:
    return -rise if rise <= STEP_UP else 1e6 + rise


@compiled
def _on_field(heights: Array, place: tuple[float, ...], x: float, z: float) -> tuple[float, Vec]:
    if not len(heights):
        return math.nan, (0.0, 1.0, 0.0)
    x, z, (rows, columns) = (x - place[0]) / place[3], (z - place[2]) / place[4], heights.shape
    if not (-1e-9 <= x <= columns - 1 + 1e-9 and -1e-9 <= z <= rows - 1 + 1e-9):
        return math.nan, (0.0, 1.0, 0.0)
    column, row = min(int(x), columns - 2), min(int(z), rows - 2)
    far = int(x - column + z - row > 1)
    right, below = np.float64(heights[row, column + 1]), np.float64(heights[row + 1, column])
    apex = np.float64(heights[row + far, column + far])
    along_x, along_z = (apex - below, apex - right) if far else (right - apex, below - apex)
    height = place[1] + apex + along_x * (x - column - far) + along_z * (z - row - far)
    normal = unit((float(-along_x / place[3]), 1.0, float(-along_z / place[4])))
    return float(height), (0.0, 1.0, 0.0) if math.isnan(height) else normal


@compiled
def ground_height(floor: Floor, x: float, z: float, reference: float) -> float:
    return probe(floor, x, z, reference)[0]


@compiled
def first_wall(walls: Array, start: Vec, end: Vec) -> tuple[float, Vec]:
    """The share of a segment before it meets one of the triangles (K, 3, 3), or inf, and that one's near normal."""
    nearest, normal, along = math.inf, (0.0, 0.0, 0.0), sub(end, start)
    for face in range(len(walls)):
        corner = (walls[face, 0, 0], walls[face, 0, 1], walls[face, 0, 2])
        first = sub((walls[face, 1, 0], walls[face, 1, 1], walls[face, 1, 2]), corner)
        second = sub((walls[face, 2, 0], walls[face, 2, 1], walls[face, 2, 2]), corner)
        p, offset = cross(along, second), sub(start, corner)
        determinant = dot(p, first)
        if abs(determinant) > 1e-12:
            q = cross(offset, first)
            u, v, share = dot(offset, p) / determinant, dot(along, q) / determinant, dot(q, second) / determinant
            if u >= 0 and v >= 0 and u + v <= 1 and 0 <= share <= min(nearest, 1.0):
                nearest, normal = share, unit(cross(first, second) if determinant > 0 else cross(second, first))
    return nearest, normal
