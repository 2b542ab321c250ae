"""A table with a height in each cell, and the names, numbers or coordinates that may stand around the heights."""

import re
from dataclasses import replace

import numpy as np

from ....errors import TerrainError
from ...geometry.arrays import Array
from .height_maps import Doubt
from .tables import Table
from .written_numbers import is_word, parse_number

_ROW_NAMES = re.compile(
    r"(?i)|unnamed.*|\.*1|index|level_0|[fo]?id|rows?|row.?(names?|id|number)|no\.?|#|y|y.x|northing"
)
_SERIES = re.compile(r"(\D*?)(\d+)|()([A-Za-z])")  # V1, V2 or A, B
_APART = 3.0  # labels differ from the first heights by so many times what the next heights differ by
_FEWEST_LABELS = 3
_NO_ACCIDENT = 5  # so many heights hardly ever count upwards by chance
_EVEN = 0.01  # of a step


def grid_of(table: Table) -> tuple[Array, Array | None, Array | None, tuple[Doubt, ...]]:
    """The heights, then their columns' x and their rows' y if the table gives both."""
    names = _column_names(table)
    columns = _height_columns(table, names)
    corner = table.column(columns[0], 1)[0]
    if named_corner := is_word(corner):
        cells = table.rows[0].split(";")
        cells[columns[0]] = ""
        values = replace(table, rows=[";".join(cells), *table.rows[1:]]).numbers(columns)
    else:
        values = table.numbers(columns)
    # A spreadsheet writes the empty columns beside its table too.
    filled = np.flatnonzero(np.isfinite(values).any(0))
    values = values[:, filled[0] : filled[-1] + 1] if len(filled) else values
    if min(values.shape) > 2 and _has_margins(values, named_corner):
        x, y = values[0, 1:], values[1:, 0]
        return (
            (values[1:, 1:], None, None, ())
            if _counts(x) or _counts(y) or not (_is_even(x) and _is_even(y))
            else (values[1:, 1:], x, y, ())
        )
    if named_corner:
        parse_number(corner, table.lines[0])  # it is a bad cell after all, and this refuses it
    has_row_names = columns[0] > 0 and any(table.column(columns[0] - 1, 2))
    doubts: list[Doubt] = []
    if not names and _is_numbering(values, f"line {table.lines[0]}"):
        values = values[1:]
        doubts.append(Doubt(f"line {table.lines[0]} was taken to number the columns, and was left out"))
    if not has_row_names and _is_numbering(values.T, "the first column"):
        values = values[:, 1:]
        doubts.append(Doubt("the first column was taken to number the rows, and was left out"))
    return values, None, None, tuple(doubts)


def _column_names(table: Table) -> list[str]:
    """From the last title that names nearly every column."""
    filled = sum(map(bool, table.rows[0].split(";")))
    for title in reversed(table.titles):
        is_series = all(map(_SERIES.fullmatch, filter(None, title)))
        if sum(map(bool, title)) >= max(filled - 1, 2) and (is_series or len(title) == table.width):
            return table.over_columns(title)
    return []


def _height_columns(table: Table, names: list[str]) -> list[int]:
    """Without row names and remarks, and in the order of their names if those form a series."""
    columns = list(range(table.width))

    def is_label(column: int, last: bool) -> bool:
        if table.is_text(column) or not any(table.column(column)):
            return True
        if not (names and _ROW_NAMES.fullmatch(names[column])):
            return False
        labels = table.numbers([column])[:, 0]
        if last:
            return len(labels) > 1 and _counts(labels)
        return len(set(labels)) == len(labels) and (not (labels % 1).any() or _is_even(labels))

    while len(columns) > 1 and is_label(columns[0], last=False):
        del columns[0]
    while len(columns) > 1 and names and is_label(columns[-1], last=True):
        del columns[-1]
    series = [found for column in columns if names and (found := _SERIES.fullmatch(names[column]))]
    if len(series) == len(columns) and len({(found[1] or "").lower() for found in series}) == 1:
        places = [int(found[2]) if found[2] else ord(found[4].upper()) for found in series]
        if sorted(places) == list(range(min(places), min(places) + len(places))):
            return [column for _, column in sorted(zip(places, columns, strict=True))]
    return columns


def _has_margins(values: Array, named_corner: bool) -> bool:
    """Whether the first row and column are labels. On a plane with a hole in its corner they are not."""
    top, left = values[0, 1:], values[1:, 0]
    apart = _lies_apart(values[:, 1:]), _lies_apart(values[1:].T)
    if not (_is_even(top) and (_is_even(left) or _counts(top))):
        return all(apart) and np.isnan(values[0, 0]) and _rises(top) and _rises(left)  # some were filtered out
    if np.isfinite(values[0, 0]):  # a 0 or a count may fill the corner
        return all(apart) and _is_even(left) and not _is_even(values[0]) and not _is_even(values[:, 0])
    if _counts(top) and top[0] == 0 and (_counts(left) or not named_corner):  # as pandas writes them
        return True
    ground_is_uneven = len(top) >= _FEWEST_LABELS and not _is_even(values[1, 1:], flat_too=True)
    return _is_even(left) and (any(apart) or ground_is_uneven)


def _is_numbering(values: Array, where: str) -> bool:
    """Whether the first row numbers the columns, though nothing in the table says so."""
    if min(values.shape) < _FEWEST_LABELS:
        return False
    gaps = np.abs(values[1] - values[0])
    if _is_even(values[1]) and values[1, 1] - values[1, 0] > 0 and gaps.max() < len(gaps):
        return False  # the ground below climbs alike, and close by
    if not _counts(values[0]):  # those of a cropped table start anywhere
        return values.shape[1] >= _NO_ACCIDENT and bool((np.diff(values[0]) == 1).all()) and _lies_apart(values)
    if _lies_apart(values):
        return True
    if values.shape[1] < _NO_ACCIDENT or _is_even(values[1], flat_too=True):
        return False
    raise TerrainError(
        f"{where} counts {values[0, 0]:.0f}, {values[0, 1]:.0f}, {values[0, 2]:.0f} and so on, which could be labels "
        "or heights; remove it if it is labels, or else change one of its heights a little"
    )


def _counts(labels: Array) -> bool:
    return labels[0] in (0, 1) and bool((np.diff(labels) == 1).all())


def _rises(labels: Array) -> bool:
    return len(labels) >= _NO_ACCIDENT and bool((np.diff(labels) > 0).all())


def _is_even(labels: Array, flat_too: bool = False) -> bool:
    if len(labels) < 2 or not np.isfinite(labels).all():
        return False
    steps = np.diff(labels)
    return bool((flat_too or steps[0]) and np.ptp(steps) <= _EVEN * abs(steps[0]) + 1e-12)


def _lies_apart(values: Array) -> bool:
    """Whether the first row is further from the heights below it than ground would be."""
    filled = values[np.isfinite(values).any(1)][:6]
    gaps = [np.median(gap[known]) for gap in np.abs(np.diff(filled, axis=0)) if (known := np.isfinite(gap)).any()]
    return len(gaps) > 1 and bool(gaps[0] > _APART * max(gaps[1:]))
