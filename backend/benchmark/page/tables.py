"""Figures as Markdown."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..targets import Target

Figures = dict[str, Any]  # as `marionette bench --json` prints them
Blocks = Iterator[str]  # headings, paragraphs and tables
JUDGED = ("Figure", "Measured", "Target")  # the columns of a `judged` row
# A unit's factor from the figure's own, and what follows the number.
_UNITS = {
    "cm": (100, " cm"),
    "mm": (1000, " mm"),
    "cm/s": (100, " cm/s"),
    "%": (100, "%"),
    "ratio": (1, ""),
    "weights": (1, ""),
    "count": (1, ""),
    "°": (1, "°"),
}
_SMALLEST = 0.005  # in the unit shown; less is written as 0


def _decimal_places(shown: float, unit: str) -> int:
    """Return how many decimals give a number, in the unit that it is shown in, two or three digits."""
    if unit == "weights":
        return 3
    if unit == "count" or not _SMALLEST <= abs(shown) < 100:
        return 0
    if unit == "ratio" or abs(shown) < 1:
        return 2
    return 1


def number(value: float, unit: str = "ratio", target: Target | None = None) -> str:
    """With two or three digits, in bold if it misses its target. A unit that is not listed is written as it is."""
    factor, suffix = _UNITS.get(unit, (1, f" {unit}"))
    shown = value * factor
    text = f"{shown:.{_decimal_places(shown, unit)}f}{suffix}"
    return f"**{text}**" if target and not target.is_met(value) else text


def pair(by_body: Mapping[str, float], unit: str = "ratio", target: Target | None = None) -> str:
    """One figure for each body, in the order given."""
    return " / ".join(number(value, unit, target) for value in by_body.values())


def limit(target: Target | None, unit: str = "ratio") -> str:
    if target and math.isfinite(target.up_to):
        return f"{number(target.limit, unit)} to {number(target.up_to, unit)}"
    return f"{'at least' if target.at_least else 'at most'} {number(target.limit, unit)}" if target else ""


def judged(label: str, value: float, unit: str = "ratio", target: Target | None = None) -> tuple[str, str, str]:
    return label, number(value, unit, target), limit(target, unit)


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (columns, ["---"] * len(columns), *rows))
