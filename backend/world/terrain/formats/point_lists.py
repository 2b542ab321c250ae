"""A grid that is listed as one x, y and z a line, in any order."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ....errors import TerrainError
from ...geometry.arrays import Array
from .georeference import CoordinateSystem, Placement, unit_metres
from .height_maps import check_size
from .tables import Table

_DEGREES = r"lon|long|lng|longitude|lat|latitude"
_NAMES = (
    r"(point |coord |pos )?x( ?coord(inate)?)?|e|east|easting|lon|long|lng|longitude|col|column",
    r"(point |coord |pos )?y( ?coord(inate)?)?|n|north|northing|lat|latitude|row",
    r"(point |coord |pos )?z( ?coord(inate)?)?|h|elev|elevation|height|alt|altitude",
)
_IDS = r"|unnamed.*|index|[fo]?id|object ?id|point ?id|point|no"
_OFF_GRID = 0.1  # of a cell: coordinates that were rounded lie no further from their place
_SPARSEST = 1000  # cells for each point
_SCATTERED = "its points do not lie on a regular grid along x and y; make a raster of them in a GIS, or a mesh"


@dataclass(frozen=True)
class PointColumns:
    numbers: tuple[int, ...]  # of x, y and z
    system: CoordinateSystem | None = None  # as far as their names say
    up: float | None = None
    counts_cells: bool = False  # they are a column's and a row's number


def named_columns(table: Table) -> PointColumns | None:
    """None unless a line above the numbers names an x and a y."""
    for index, title in reversed(list(enumerate(table.titles))):
        if not (cells := table.over_columns(title)):
            continue
        names, units = zip(*map(_name_and_unit, cells), strict=True)
        x, y, z = ([n for n, name in enumerate(names) if re.fullmatch(each, name)] for each in _NAMES)
        # A wide grid's columns may be lettered, and so have an E, an N, an X and a Y.
        if not (x and y) or {"a", "b", "c", "d"} <= set(names):
            continue
        others = [n for n, name in enumerate(names) if n not in x + y and not re.fullmatch(_IDS, name)]
        z = z or [n for n in others if not table.is_text(n)]
        if len(z) != 1:
            raise TerrainError(f"of its columns ({', '.join(filter(None, cells))}), name the one with the heights z")
        x, y = (sorted(columns, key=partial(_rank, names)) for columns in (x, y))
        below = table.titles[index + 1] if index + 1 < len(table.titles) else []
        across, up = (units[n] or unit_metres("".join(below[n : n + 1])) for n in (x[0], z[0]))
        in_degrees = bool(re.fullmatch(_DEGREES, names[x[0]]))
        system = CoordinateSystem(across or 1.0, in_degrees) if across or in_degrees else None
        return PointColumns((x[0], y[0], z[0]), system, up, names[y[0]] == "row")
    return None


def _rank(names: Sequence[str], column: int) -> tuple[bool, bool]:
    """A map's coordinates go before degrees, and those before the numbers of cells."""
    return names[column] in ("row", "col", "column"), bool(re.fullmatch(_DEGREES, names[column]))


def _name_and_unit(cell: str) -> tuple[str, float | None]:
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", cell).lower())
    for count in range(1, len(words)):
        if (unit := unit_metres(" ".join(words[count:]))) or words[count] in ("deg", "degrees", "dd"):
            return " ".join(words[:count]), unit
    return " ".join(words), None


def gridded(points: Array, lines: Sequence[int]) -> tuple[Array, Placement]:
    """The heights of `points` (N, 3), the southern row first. Where there is no point there is a hole."""
    if not (placed := np.isfinite(points[:, :2]).all(1)).all():
        raise TerrainError(f"line {lines[int(placed.argmin())]} has no x or no y; fill it in, or remove the line")
    (column, east, x), (row, north, y) = _axis(points[:, 0]), _axis(points[:, 1])
    shape = int(row.max()) + 1, int(column.max()) + 1
    if shape[0] * shape[1] > _SPARSEST * len(points):
        raise TerrainError(_SCATTERED)
    check_size(*shape)
    listed = np.zeros((shape[0] + 2, shape[1] + 2), bool)
    listed[row + 1, column + 1] = True
    beside = listed[row + 1, column] | listed[row + 1, column + 2]
    above = listed[row, column + 1] | listed[row + 2, column + 1]
    if (beside & above).mean() < 0.75:  # scattered points with whole coordinates would leave little but holes
        raise TerrainError(_SCATTERED)
    values = np.full(shape, np.nan)
    values[row, column] = points[:, 2]
    if (differs := (values[row, column] != points[:, 2]) & ~np.isnan(points[:, 2])).any():
        first = int(differs.argmax())
        last = np.flatnonzero((row == row[first]) & (column == column[first]))[-1]
        raise TerrainError(f"lines {lines[first]} and {lines[last]} give one place two heights; keep one")
    return values, Placement((x, y), (east, 0.0), (0.0, north))


def looks_like_points(values: Array) -> bool:
    """For a table without names: whether its first two columns run through a grid, as heights would not."""
    if values.shape[1] < 3 or len(values) < 4 or not np.isfinite(values[:, :2]).all():
        return False
    x, y = (len(np.unique(axis)) for axis in values.T[:2])
    places = len(np.unique(values[:, 0] + 1j * values[:, 1]))
    filled = places == x * y if len(values) < 12 else places > 0.25 * x * y and places > 2 * max(x, y)
    return min(x, y) > 1 and places > 0.95 * len(values) and filled


def _axis(coordinates: Array) -> tuple[Array, float, float]:
    """Each point's place along one axis of the grid, the cells' size, and the middle."""
    distinct, which = np.unique(coordinates, return_inverse=True)
    if len(distinct) < 2:
        raise TerrainError(_SCATTERED)
    gaps, span = np.diff(distinct), distinct[-1] - distinct[0]
    step = np.sort(gaps)[(len(gaps) - 1) // 2]
    if span > 10 * step * len(gaps):  # most gaps are only between ways of rounding one coordinate
        step = np.median(gaps[gaps > _OFF_GRID * gaps.max()])
    places = np.r_[0, np.cumsum(np.rint(gaps / step))]
    step = span / max(places[-1], 1)
    if np.abs(distinct - distinct[0] - places * step).max() > _OFF_GRID * step:
        raise TerrainError(_SCATTERED)
    return places.astype(int)[which], float(step), float(distinct[0] + span / 2)
