"""Numbers as people and spreadsheets write them. Cells here are text, separated by semicolons and line ends."""

import math
import re
from collections.abc import Sequence

import numpy as np

from ....errors import TerrainError
from ...geometry.arrays import Array

_NO_VALUE = {"", "na", "n/a", "<na>", "null", "none", "#n/a", "nodata", "1.#qnan", "-1.#ind"}
_NAMES = {".": "point", ",": "comma"}
_SPACED = re.compile(r"[-+]?\d{1,3}([ '\u2019\u00a0\u202f\u2009]\d{3})+(\.\d*)?")  # never anything but thousands
_TOO_MANY_THOUSANDS = 30  # no ground is 30,000 high, in metres or in feet
_COORDINATES = 2  # cells in a row that may be larger than any height: a point's x and y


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
_NUMBER_LIKE = re.compile(r"[-+\u2212(]?[.,]?\d[\d\s.,'\u2019]*([eE][-+]?\d+)?[-)]?|[-+]?(?i:nan|inf|infinity)")


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in _NO_VALUE


def is_word(cell: str) -> bool:
    """Neither a number, in any spelling, nor the mark of a missing one."""
    return not is_missing(cell) and not _NUMBER_LIKE.fullmatch(cell.strip())


def with_decimal_points(rows: list[str], lines: Sequence[int], separator: str) -> list[str]:
    """Rewrite the rows with decimal points, and without commas or points between thousands.

    A cell such as 1,234 is refused unless other cells prove what its mark is.
    """
    text = "\n".join(rows)
    if "," not in text and (separator in ", " or "." not in text):
        return rows
    marks = [mark for mark in _NAMES if mark in text]
    decimal_marks = _proven_decimal_marks(text, marks)
    for mark in marks:
        if decimal_marks == [mark]:
            continue
        if decimal_marks == [_OTHER[mark]]:
            text = _without_thousands(text, mark)
        elif ambiguous := _EITHER[mark].search(text):
            line = lines[text.count("\n", 0, ambiguous.start())]
            cell = ambiguous[0].strip()
            as_decimal = float(cell.replace("\u2212", "-").replace(",", "."))
            raise TerrainError(
                f"line {line}: {cell!r} could be {cell.replace(mark, '')} or {as_decimal}, as "
                f"its {_NAMES[mark]} could be a thousands separator or a decimal mark; "
                "save the numbers without thousands separators, or with more or fewer than three decimals"
            )
    return text.replace(",", ".").split("\n")


def _proven_decimal_marks(text: str, marks: list[str]) -> list[str]:
    """Return each mark that some cell proves to be a decimal one. `marks` are those that occur in the text."""
    if spelled := [mark for mark in marks if _DECIMAL[mark].search(text)]:
        return spelled
    if len(marks) == 1 and _DECIMAL[_OTHER[marks[0]]].search(text):  # such as 1,234,567
        return [_OTHER[marks[0]]]
    return [mark for mark in marks if _too_high_for_thousands(text, mark)]


def _without_thousands(text: str, mark: str) -> str:
    return _THOUSANDS[mark].sub(lambda cell: cell[0].replace(mark, ""), text)


def _too_high_for_thousands(text: str, mark: str) -> bool:
    """Tell whether some row would hold a height that no ground has, if `mark` separated thousands."""
    for row in text.split("\n"):
        thousands = [int(cell.partition(mark)[0]) for cell in _EITHER[mark].findall(row)]
        if sum(count >= _TOO_MANY_THOUSANDS for count in thousands) > _COORDINATES:
            return True
    return False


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
