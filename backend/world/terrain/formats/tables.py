"""A table of numbers in a text file, as spreadsheets, pandas, R and GIS programs save it."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....errors import TerrainError
from ...geometry.arrays import Array
from .height_maps import Doubt, check_size
from .written_numbers import is_missing, is_word, parse_row, with_decimal_points

_SAMPLED = 20  # lines from which the layout is judged
_WIDEST_POINT_LIST = 16  # columns
# A spreadsheet's errors also begin with #, in any language, but numbers follow them.
_COMMENT = re.compile(r'[\s"]*(//|```|#(?![A-Z/0#\u00a1\u00bf]{2,}[!?]?["\s]*[,;|\s][\s"]*([-+.,;\d#]|$)))')
_SPREADSHEET_ERROR = re.compile(r"\s*#[A-Z#\u00a1\u00bf]")
_SUMMARY = re.compile(r"(?i)[\s;]*((grand )?totals?|sum|mean|average|min|max)\s*:?;")
_SPACED_THOUSANDS = re.compile(r"[-+\u2212]?\d{1,3}( \d{3})*\.\d+")  # such as 1 002.5
_SPACES_OR_COMMAS = re.compile(r"(-?\d{1,3} \d{3},)+-?\d{1,3} \d{3}")  # such as 1 200,1 201
_TWO_NUMBERS = re.compile(r"\d[\s,;|]+[-+\u2212]?[.,]?\d")
_SPACED_NUMBERS = re.compile(r"\d +[-+\u2212]?[.,]?\d")
_SPLIT_THOUSANDS = re.compile(r"\s*(-?\d,\d{3}(\.\d+)?,\s*)+-?\d,\d{3}(\.\d+)?\s*")


@dataclass(frozen=True)
class Table:
    titles: list[list[str]]  # the cells of the lines above the numbers
    rows: list[str]  # with semicolons between the cells, and decimal points
    lines: list[int]  # each row's number in the file
    width: int
    doubts: tuple[Doubt, ...]

    def column(self, number: int, most: int | None = None) -> list[str]:
        return [row.split(";", number + 1)[number].strip() for row in self.rows[:most]]

    def is_text(self, number: int) -> bool:
        """Whether a column holds names or remarks. One with a few bad cells does not, so that it is refused."""
        filled = [cell for cell in self.column(number, _SAMPLED) if not is_missing(cell)]
        return bool(filled) and all(is_word(cell) and not _SPREADSHEET_ERROR.match(cell) for cell in filled)

    def over_columns(self, title: list[str]) -> list[str]:
        """A title's cells, one for each column; none if it is not of that width. R gives its row names no name."""
        if len(title) == self.width - 1 and any(self.column(self.width - 1, _SAMPLED)):
            title = ["", *title] if len(set(self.column(0))) == len(self.rows) else title
        fits = len(title) >= self.width - 1 and not any(title[self.width :])
        return [*title, ""][: self.width] if fits else []

    def numbers(self, columns: Sequence[int]) -> Array:
        """(rows, columns), with NaN for a missing one."""
        try:
            return np.loadtxt(self.rows, float, None, ";", usecols=columns, ndmin=2)
        except ValueError:
            cells = (row.split(";") for row in self.rows)
            rows = zip(cells, self.lines, strict=True)
            return np.array([parse_row([row[column] for column in columns], line) for row, line in rows])


def read_table(text: str) -> Table:
    every = text.rstrip("\x1a\0").splitlines()
    lines = [number for number, line in enumerate(every, 1) if line.strip(' \t,;|"\u00a0')]
    plain = [number for number in lines if not _COMMENT.match(every[number - 1])]
    if not plain:
        raise ValueError("it has no heights")
    sampled = plain[-min(_SAMPLED, len(plain) // 2 + 1) :]
    sample = [every[number - 1] for number in sampled]
    separator = _separator(dict(zip(sampled, sample, strict=True)))
    usual = [_joined(line, separator).split(";") for line in sample]
    filled = max(sum(bool(cell.strip()) for cell in cells) for cells in usual)
    check_size(len(plain), filled if filled > _WIDEST_POINT_LIST else 1)
    first = next((n for n in plain if not _is_title(_joined(every[n - 1], separator).split(";"), filled)), None)
    if first is None:
        raise ValueError("it has no heights")
    if separator == "," and all(map(_SPLIT_THOUSANDS.fullmatch, sample)):
        raise TerrainError(
            f"line {plain[-1]}: {sample[-1].strip()[:30]!r} seems to have commas between thousands as well as between "
            "cells; save the numbers without thousands separators"
        )
    titles = [_title_cells(every[number - 1], separator) for number in lines[: lines.index(first)]]
    lines = plain[plain.index(first) :]
    rows = with_decimal_points([_joined(every[n - 1], separator) for n in lines], lines, separator)
    if summary := _SUMMARY.match(rows[-1]):
        raise TerrainError(f"line {lines[-1]}: {summary[1]!r} is not a number; remove that row")
    rows = _of_one_width(rows, lines)
    if ";" not in rows[0]:
        raise ValueError(f"line {lines[0]} has one cell; separate the cells with commas, semicolons, tabs or spaces")
    return Table(titles, rows, lines, rows[0].count(";") + 1, _empty_rows(every, lines))


def _separator(sample: dict[int, str]) -> str:
    """Return the separator that all rows of numbers share. `sample` has lines of the file, by their numbers."""
    unquoted = {number: re.sub(r'"[^"]*"', "0", line) for number, line in sample.items()}
    rows = {number: line for number, line in unquoted.items() if _TWO_NUMBERS.search(line)} or unquoted
    last = max(rows)
    if all(_SPACES_OR_COMMAS.fullmatch(row.strip()) for row in rows.values()):
        raise TerrainError(
            f"line {last}: in {sample[last].strip()[:30]!r}, either the commas or the spaces could separate the cells; "
            "save it with semicolons or tabs between the cells"
        )
    if shared := _shared_separator(list(rows.values())):
        return shared
    for number, row in rows.items():
        if _TWO_NUMBERS.search(row) and _shared_separator([row]) != _shared_separator([rows[last]]):
            raise TerrainError(
                f"lines {number} and {last} have different separators between their cells; use the same one throughout"
            )
    return _shared_separator([rows[last]]) or " "


def _shared_separator(rows: list[str]) -> str | None:
    """Return the separator that every row has. Beside semicolons, tabs or spaces, a comma belongs to a number."""
    for mark in ";\t|":
        if all(mark in row for row in rows):
            return mark
    rows = [row.strip() for row in rows]
    has_spaced_numbers = any(map(_SPACED_NUMBERS.search, rows))
    if has_spaced_numbers and all(map(_spaces_can_separate, rows)):
        return " "
    if all("," in row for row in rows):
        return ","
    return " " if all(len(row.split()) > 1 for row in rows) else None


def _spaces_can_separate(row: str) -> bool:
    """Tell whether the row has spaces outside its numbers, and commas only inside them."""
    if len(row.split()) < 2 or re.search(r", |,[^-+\d]", row):
        return False
    return not all(map(_SPACED_THOUSANDS.fullmatch, row.split(",")))


def _joined(line: str, separator: str) -> str:
    """Its cells, without quotes and with semicolons between them."""
    if '"' in line:
        try:
            cells = next(
                csv.reader([line.strip() if separator == " " else line], delimiter=separator, skipinitialspace=True)
            )
        except csv.Error as error:
            raise ValueError(f"it is not a table ({error})") from error
        return ";".join(cell.replace(";", " ") for cell in cells)
    if separator != " ":
        return line if separator == ";" else line.replace(";", " ").replace(separator, ";")
    # Beside ordinary spaces, those that do not break lie within numbers.
    return ";".join(line.split() if line.isascii() or " " not in line.strip() else filter(None, line.split(" ")))


def _title_cells(line: str, separator: str) -> list[str]:
    """numpy and CloudCompare write the columns' names as a comment."""
    bare = re.sub(r'^("?)(#|//) *', r"\1", line)
    if separator == " ":  # a unit in brackets belongs to the name before it
        bare = re.sub(r" +(?=[(\[])", "", bare)
    return [cell.strip() for cell in _joined(bare, separator).split(";")]


def _is_title(cells: list[str], usually_filled: int) -> bool:
    """Titles and column names. A row of numbers with a name or a bad cell is none, so that it is never dropped."""
    words = sum(map(is_word, cells))
    numbers = sum(not is_missing(cell) for cell in cells) - words
    if not words or any(map(_SPREADSHEET_ERROR.match, cells)):
        return False
    if not numbers:  # but "12 m" is a height that we cannot read
        return not all(re.match(r"\s*[-+]?\d", cell) for cell in cells if cell.strip()) or words < usually_filled
    return numbers <= words + 1 and words + numbers < usually_filled


def _of_one_width(rows: list[str], lines: list[int]) -> list[str]:
    counts = [row.count(";") + 1 for row in rows]
    width = Counter(counts).most_common(1)[0][0]
    # Above row names, R and pandas may leave out the corner. Only column numbers can be so evenly spaced.
    if counts[0] == width - 1 and [cell.strip() for cell in rows[0].split(";")] in _countings(counts[0]):
        rows[0], counts[0] = ";" + rows[0], width
    for index, count in enumerate(counts):
        if count > width and not "".join(rows[index].split(";")[width:]).strip():
            rows[index] = ";".join(rows[index].split(";")[:width])
        elif count != width:
            other = lines[counts.index(width)]
            raise ValueError(f"line {lines[index]} has {count} cells, but line {other} has {width}")
    return rows


def _countings(count: int) -> list[list[str]]:
    return [[str(start + number) for number in range(count)] for start in (0, 1)]


def _empty_rows(every: list[str], lines: list[int]) -> tuple[Doubt, ...]:
    """A spreadsheet writes a spacer as pandas writes a row of holes."""
    for number in sorted(set(range(lines[0], lines[-1])).difference(lines)):
        if every[number - 1].strip(" ") and not _COMMENT.match(every[number - 1]):
            return (Doubt(f"line {number} has only empty cells and was left out; for a row of holes, write n/a"),)
    return ()
