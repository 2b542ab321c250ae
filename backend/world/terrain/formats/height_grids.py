"""Height maps in raw and text files: .r16 and .raw, ESRI's .asc, and CSV."""

import math
import re

import numpy as np

from ....files import decode_text
from ...geometry.arrays import Array
from .height_maps import HeightMap, check_size, degrees_to_metres

_LARGEST_DEGREES = 0.01  # without a .prj, a smaller cell at a place that could be a latitude and longitude is degrees
_NO_VALUE = ("", "na", "n/a", "null", "none", "#n/a")


def read_raw(data: bytes) -> HeightMap:
    side = math.isqrt(len(data) // 2)
    if 2 * side * side != len(data) or side < 2:
        raise ValueError(f"{len(data)} bytes are not a square of 16-bit heights")
    check_size(side, side)
    return HeightMap(np.frombuffer(data, "<u2").reshape(side, side), False)


def read_asc(data: bytes, projection: str = "") -> HeightMap:
    """`projection` is the text of the .prj file beside it, if there is one."""
    header: dict[str, float] = {}
    rows: list[Array] = []
    for number, line in enumerate(decode_text(data).splitlines(), 1):
        words = line.replace('"', "").replace(",", ".").replace(";", " ").split()
        if (
            not rows
            and len(words) == 2
            and re.fullmatch(r"(?i)n(cols|rows)|[xy]llc\w+|cellsize|d[xy]|nodata\w*", words[0])
        ):
            header[words[0].lower()] = _numbers(words[1:], number)[0]
            check_size(header.get("nrows", 1), header.get("ncols", 1))
        elif words and (header or _is_number(words[0])):  # anything else above the header is a title
            rows.append(_numbers(words, number))
    header.setdefault("cellsize", min(header.get("dx", 0), header.get("dy", 0)))
    for name in ("ncols", "nrows", "cellsize"):
        if not 0 < header.get(name, 0) < math.inf:
            raise ValueError(f"its header has no positive {name}")
    shape, values = (int(header["nrows"]), int(header["ncols"])), np.concatenate([[], *rows])
    if len(values) != shape[0] * shape[1]:
        raise ValueError(f"its header promises {shape[0]} x {shape[1]} heights, but it has {len(values)}")
    values[values == header.get("nodata_value", header.get("nodata", -9999))] = np.nan
    cell = header.get("dx", header["cellsize"]), header.get("dy", header["cellsize"])
    x, y = (header.get(f"{axis}llcorner", header.get(f"{axis}llcenter", 0.0)) for axis in "xy")
    plausible = max(cell) < _LARGEST_DEGREES and abs(x) <= 360 and abs(y) <= 90
    if re.match(r"(?i)\s*(GEOGC|Projection\s+GEOGRAPHIC)", projection) if projection else plausible:
        cell = degrees_to_metres(cell, y + cell[1] * shape[0] / 2)
    return HeightMap(values.reshape(shape), True, cell)


def read_csv(data: bytes) -> HeightMap:
    """Where semicolons, tabs or spaces separate the numbers, a comma is a decimal mark. An empty cell is a hole."""
    lines = [(number, line) for number, line in enumerate(decode_text(data).splitlines(), 1) if line.strip(' \t,;"')]
    separator = next(filter(None, (_separator(line) for _, line in lines[:-3:-1])), None)
    first = next((i for i, (_, line) in enumerate(lines) if not _is_title(line, lines[-1][1], separator)), None)
    if first is None:
        raise ValueError("it has no heights")
    rows = []
    for number, line in lines[first:]:
        rows.append(_numbers(_cells(line, separator), number))
        check_size(len(lines) - first, len(rows[-1]))
        if len(rows[-1]) != len(rows[0]):
            raise ValueError(
                f"line {number} has {len(rows[-1])} heights, but line {lines[first][0]} has {len(rows[0])}"
            )
    values = np.array(rows)
    # A spreadsheet writes the empty columns beside its table too.
    filled = np.flatnonzero(np.isfinite(values).any(0))
    return HeightMap(values[:, filled[0] : filled[-1] + 1] if len(filled) else values, True)


def _separator(line: str) -> str | None:
    bare = re.sub(r'"[^"]*"', "0", line).strip()
    spaced = re.search(r"[^,\s] +[^,\s]", bare)
    return next((mark for mark in ";\t|" if mark in line), None if spaced or "," not in bare else ",")


def _cells(line: str, separator: str | None) -> list[str]:
    if '"' in line:
        line = re.sub(r'"([^"]*)"', lambda quoted: quoted[1].replace(",", "."), line)
    return (line if separator == "," else line.replace(",", ".")).split(separator)


def _is_title(line: str, last: str, separator: str | None) -> bool:
    """Titles and column names. A full row with one bad cell is none, so that it is refused instead of dropped."""
    cells, heights = ([cell for cell in _cells(each, separator) if cell.strip()] for each in (line, last))
    numbers = any(re.match(r"\s*[-+]?\.?\d", cell) for cell in cells)
    words = any(not _is_number(cell) and cell.strip().lower() not in _NO_VALUE for cell in cells)
    return words and (not numbers or len(cells) < len(heights))


def _is_number(word: str) -> bool:
    try:
        float(word.replace("\u2212", "-"))
    except ValueError:
        return False
    return True


def _numbers(words: list[str], line: int) -> Array:
    try:
        return np.array(words, float)
    except ValueError:
        return np.array([_number(word, line) for word in words])


def _number(word: str, line: int) -> float:
    try:
        return math.nan if word.strip().lower() in _NO_VALUE else float(word.replace("\u2212", "-"))
    except ValueError:
        grouped = re.fullmatch(r"\s*-?\d{1,3}([.'\s]\d{3})+(\.\d*)?\s*", word)
        cause = "has a separator between its thousands" if grouped else "is not a number"
        raise ValueError(f"line {line}: {word[:30]!r} {cause}") from None
