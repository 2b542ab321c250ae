"""Height maps in text files: ESRI's .asc, tables of heights, and lists of points."""

import math
import re
from dataclasses import replace

import numpy as np

from ....errors import TerrainError
from ....files import decode_text
from ...geometry.arrays import Array
from .georeference import CoordinateSystem, Placement, placed
from .height_maps import Doubt, HeightMap, check_size
from .point_lists import PointColumns, gridded, looks_like_points, named_columns
from .projections import read_projection
from .table_grids import grid_of
from .tables import Table, read_table
from .voids import without_voids
from .written_numbers import is_missing, is_word, parse_number, parse_row, with_decimal_points

TEXT_GRIDS = (".asc", ".csv", ".tsv", ".txt", ".xyz")
_ASC_FIELD = re.compile(r"(?i)n(cols|rows)|[xy]llc\w+|cellsize|d[xy]|nodata\w*")
_ASC_START = re.compile(r"(?im)^\W*ncols\W+\d")
_HEADER_CHARACTERS = 4096
_ASC_NO_DATA = -9999  # unless the header gives another
_FEW_COLUMNS, _MANY_ROWS = 7, 10  # a table as narrow, and so many times as long, has the shape of a list


def read_text_grid(suffix: str, data: bytes, projection: str = "") -> HeightMap:
    """`projection` is the text of the .prj file beside it, if there is one. Reading that needs rasterio."""
    text = decode_text(data)
    if suffix == ".asc" or (suffix == ".txt" and _ASC_START.search(text, 0, _HEADER_CHARACTERS)):
        return _from_asc(text, projection)
    return _from_table(read_table(text), projection, suffix == ".xyz")


def _from_asc(text: str, projection: str) -> HeightMap:
    """Not by GDAL's driver, which reads a damaged number as 0, and knows neither titles nor UTF-16."""
    header: dict[str, float] = {}
    rows: list[str] = []
    lines = []
    for number, line in enumerate(text.rstrip("\x1a\0").splitlines(), 1):
        line = line.replace('"', "").replace(";", " ")
        words = line.split(maxsplit=2)
        if not rows and len(words) == 2 and _ASC_FIELD.fullmatch(words[0]):
            header[words[0].lower()] = parse_number(words[1].replace(",", "."), number)
            check_size(header.get("nrows", 1), header.get("ncols", 1))
        elif words and (header or not (is_word(words[0]) or is_missing(words[0]))):  # else it is a title
            rows.append(line)
            lines.append(number)
    header.setdefault("cellsize", min(header.get("dx", 0), header.get("dy", 0)))
    for name in ("ncols", "nrows", "cellsize"):
        if not 0 < header.get(name, 0) < math.inf:
            raise ValueError(f"its header has no positive {name}")
    if any("," in row for row in rows):
        rows = with_decimal_points([";".join(row.split()) for row in rows], lines, " ")
        rows = [row.replace(";", " ") for row in rows]
    values = np.concatenate([[], *(parse_row(row.split(), line) for row, line in zip(rows, lines, strict=True))])
    shape = int(header["nrows"]), int(header["ncols"])
    if len(values) != shape[0] * shape[1] or not len(values):
        raise ValueError(f"its header promises {shape[0]} x {shape[1]} heights, but it has {len(values)}")
    values[values == header.get("nodata_value", header.get("nodata", _ASC_NO_DATA))] = np.nan
    east, north = header.get("dx", header["cellsize"]), header.get("dy", header["cellsize"])
    x, y = (header.get(f"{axis}llcorner", header.get(f"{axis}llcenter", 0.0)) for axis in "xy")
    placement = Placement((x + east * shape[1] / 2, y + north * shape[0] / 2), (east, 0.0), (0.0, -north))
    return _on_the_map(values.reshape(shape), placement, projection, doubts=())


def _from_table(table: Table, projection: str, is_list: bool) -> HeightMap:
    if named := named_columns(table):
        return _from_points(table.numbers(named.numbers), table, projection, named)
    if is_list:
        columns = [
            column for column in range(table.width) if not table.is_text(column) and any(table.column(column, 9))
        ]
        if len(columns) < 3:
            raise ValueError(f"line {table.lines[0]} has {len(columns)} numbers, and a point needs x, y and z")
        points = table.numbers(columns[:4])
        numbered = len(columns) > 3 and (np.diff(points[:, 0]) == 1).all()
        return _from_points(points[:, 1:] if numbered else points[:, :3], table, projection)
    values, x, y, doubts = grid_of(table)
    doubts = table.doubts + doubts
    if x is not None and y is not None:
        steps = ((x[-1] - x[0]) / (len(x) - 1), 0.0), (0.0, (y[-1] - y[0]) / (len(y) - 1))
        return _on_the_map(values, Placement((x.mean(), y.mean()), *steps), projection, doubts)
    if values.shape[1] == 3 and looks_like_points(values):
        return _from_points(values, table, projection)
    if 3 <= values.shape[1] <= _FEW_COLUMNS and len(values) > _MANY_ROWS * values.shape[1]:
        if looks_like_points(values):
            raise TerrainError("it seems to list points; add a first line that names its columns, with x, y and z")
        shape = f"{values.shape[1]} columns of {len(values):,} heights"
        doubts += (Doubt(f"it was read as {shape}; if it lists points, name its columns x, y and z"),)
    return _unplaced(values, doubts)


def _from_points(points: Array, table: Table, projection: str, named: PointColumns | None = None) -> HeightMap:
    values, placement = gridded(points, table.lines[-len(points) :])
    if named and named.counts_cells:
        return _unplaced(values, table.doubts)
    return _on_the_map(values, placement, projection, table.doubts, named)


def _unplaced(values: Array, doubts: tuple[Doubt, ...]) -> HeightMap:
    values, more = without_voids(values, surveyed=False)
    return HeightMap(values, True, doubts=doubts + more)


def _on_the_map(
    values: Array, placement: Placement, projection: str, doubts: tuple[Doubt, ...], named: PointColumns | None = None
) -> HeightMap:
    system: CoordinateSystem | None = read_projection(projection) if projection.strip() else None
    if projection.strip() and not system:
        doubts += (
            Doubt('the .prj file beside it is not readable, and was ignored; correct it, or give "size"', "size"),
        )
    if named and named.system and (not system or named.system.geographic > system.geographic):
        system = replace(named.system, up=system.up if system else None)
    values, more = without_voids(values, surveyed=True)
    return placed(values, placement, system, named.up if named else None, doubts + more)
