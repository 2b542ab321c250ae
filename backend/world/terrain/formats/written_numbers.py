"""Numbers as people and spreadsheets write them. Cells here are text, separated by semicolons and line ends."""

import math
import re
from collections.abc import Sequence

import numpy as np

from ....errors import TerrainError
from ...geometry.arrays import Array
from .height_maps import Doubt

_NO_VALUE = {"", "na", "n/a", "<na>", "null", "none", "#n/a", "nodata", "1.#qnan", "-1.#ind"}
_NAMES = {".": "point", ",": "comma"}
_SPACED = re.compile(r"[-+]?\d{1,3}([ '\u2019\u00a0\u202f\u2009]\d{3})+(\.\d*)?")  # never anything but thousands
_HIGHEST_THOUSANDS = 9  # no ground is 9,000 m high
_RULED_OUT, _CONCEIVABLE, _LIKELY = range(3)


def _cells_like(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^;\n]) *[-+\u2212]?({pattern}) *(?![^;\n])")


def _grouped(mark: str, groups: str) -> str:
    return rf"[1-9]\d{{0,2}}(?:[{mark}]\d{{3}}){groups}"


_OTHER = {".": ",", ",": "."}
_EITHER = {mark: _cells_like(_grouped(mark, "")) for mark in _NAMES}  # such as 1,234
_THOUSANDS = {mark: _cells_like(rf"{_grouped(mark, '+')}(?:[{_OTHER[mark]}]\d*)?") for mark in _NAMES}
_DECIMAL = {  # cells that show the mark to be the decimal one
    mark: _cells_like(
        rf"(?!{_grouped(mark, '')} *(?![^;\n]))[\d '\u2019\u00a0\u202f\u2009]*[{mark}]\d+(?:[eE][-+]?\d+)?"
        rf"|{_grouped(other, '+')}[{mark}]\d*|{_grouped(other, '{2,}')}"
    )
    for mark, other in _OTHER.items()
}
_HUNDREDS = _cells_like(r"\d{3}")
_NUMBER_LIKE = re.compile(r"[-+\u2212(]?[.,]?\d[\d\s.,'\u2019]*([eE][-+]?\d+)?[-)]?|[-+]?(?i:nan|inf|infinity)")


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in _NO_VALUE


def is_word(cell: str) -> bool:
    """Neither a number, in any spelling, nor the mark of a missing one."""
    return not is_missing(cell) and not _NUMBER_LIKE.fullmatch(cell.strip())


def with_decimal_points(rows: list[str], lines: Sequence[int], separator: str) -> tuple[list[str], tuple[Doubt, ...]]:
    """Without commas or points between thousands. A cell such as 1,234 is read as the file's other cells suggest."""
    text = "\n".join(rows)
    if "," not in text and (separator in ", " or "." not in text):
        return rows, ()
    marks = [mark for mark in _NAMES if mark in text]
    decimal = [mark for mark in marks if _DECIMAL[mark].search(text)]
    doubts = []
    if not decimal and len(marks) == 1 and _DECIMAL[_OTHER[marks[0]]].search(text):
        decimal = [_OTHER[marks[0]]]
    for mark in marks:
        if decimal == [_OTHER[mark]]:
            text = _without_thousands(text, mark)
        elif decimal != [mark] and (first := _EITHER[mark].search(text)):
            line, cell = lines[text.count("\n", 0, first.start())], first[0].strip()
            problem = (
                f"line {line}: {cell!r} could be {cell.replace(mark, '')} or {float(first[1].replace(',', '.'))}, as "
                f"its {_NAMES[mark]} could be a thousands separator or a decimal mark; "
                "save the numbers without thousands separators, or with more or fewer than three decimals"
            )
            likelihood = _LIKELY if len(decimal) > 1 else _thousands_likelihood(text, mark, separator)
            if likelihood == _LIKELY:
                raise TerrainError(problem)
            if likelihood == _CONCEIVABLE:
                doubts.append(Doubt(f"{problem}. It was taken as a decimal mark"))
    return text.replace(",", ".").split("\n"), tuple(doubts)


def _without_thousands(text: str, mark: str) -> str:
    return _THOUSANDS[mark].sub(lambda cell: cell[0].replace(mark, ""), text)


def _thousands_likelihood(text: str, mark: str, separator: str) -> int:
    """For a file in which exactly three digits follow every mark."""
    if separator == mark:  # a spreadsheet that separates cells with commas has decimal points
        return _LIKELY
    sizes = [float(cell.replace(",", ".")) for cell in _EITHER[mark].findall(text)]
    if min(sizes) < 2 and _columns_with(_HUNDREDS, text) & _columns_with(_EITHER[mark], text):  # 998 above 1,002
        return _LIKELY
    if max(sizes) >= _HIGHEST_THOUSANDS:
        return _RULED_OUT
    # As decimals the ground would be all but flat. Programs write points between tabs too, so those must be flatter.
    if max(sizes) - min(sizes) < (0.1 if (mark, separator) == (".", "\t") else 1):
        return _LIKELY
    return _RULED_OUT if (mark, separator) == (",", ";") else _CONCEIVABLE


def _columns_with(pattern: re.Pattern[str], text: str) -> set[int]:
    rows = (row.split(";") for row in text.split("\n") if pattern.search(row))
    return {column for cells in rows for column, cell in enumerate(cells) if pattern.match(cell)}


def parse_row(cells: Sequence[str], line: int) -> Array:
    """Of cells with decimal points. A missing number is NaN."""
    try:
        return np.array(cells, float)
    except ValueError:
        return np.array([parse_number(cell, line) for cell in cells])


def parse_number(cell: str, line: int) -> float:
    plain = cell.strip().replace("\u2212", "-")
    try:
        return math.nan if is_missing(plain) else float(plain)
    except ValueError:
        if _SPACED.fullmatch(plain):
            return float(re.sub(r"[^-\d.]", "", plain))
        fix = "write a plain number there, or n/a for a hole"
        raise TerrainError(f"line {line}: {cell.strip()[:30]!r} is not a number; {fix}") from None
