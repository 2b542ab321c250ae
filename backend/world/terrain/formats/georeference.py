"""From a grid in a map's coordinates to one in metres on the ground, with north up."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array
from .height_maps import Doubt, HeightMap, degrees_to_metres

FOOT, US_FOOT = 0.3048, 1200 / 3937  # metres
_UNITS = {
    r"(us|u s)? ?survey (ft|foot|feet)|us ?(ft|foot|feet)|(ft|foot|feet) ?us": US_FOOT,
    r"(international |intl )?(ft|foot|feet)": FOOT,
    r"m|met(er|re)s?|masl": 1.0,
    r"dm|decimet(er|re)s?": 0.1,
    r"cm|centimet(er|re)s?": 0.01,
    r"mm|millimet(er|re)s?": 0.001,
    r"km|kilomet(er|re)s?": 1000.0,
}
_LARGEST_DEGREES = 0.01  # with no system given, a smaller cell at what could be a longitude and latitude is degrees
_UNTURNED = 1e-9  # radians


@dataclass(frozen=True)
class CoordinateSystem:
    unit: float = 1.0  # metres, or degrees if it is geographic
    geographic: bool = False
    up: float | None = None  # metres in a unit of height, if it says; negative for depths
    stretch: Callable[[float, float], Array | None] | None = None  # (2, 2) ground per map length at a place, if not 1


@dataclass(frozen=True)
class Placement:
    """In the map's coordinates."""

    middle: tuple[float, float]
    next_column: tuple[float, float]  # the step to it
    next_row: tuple[float, float]


def unit_metres(name: str) -> float | None:
    words = " ".join(re.findall(r"[a-z]+", name.lower()))
    return next((metres for pattern, metres in _UNITS.items() if re.fullmatch(pattern, words)), None)


def placed(
    values: Array,
    placement: Placement,
    system: CoordinateSystem | None,
    up: float | None = None,
    doubts: tuple[Doubt, ...] = (),
) -> HeightMap:
    """Make a height map in metres, with north up, of a grid that lies on a map.

    `up` is the heights' unit in metres, if the file gives one apart from its coordinate system.
    """
    steps = np.array([placement.next_column, placement.next_row], float)
    x, y = placement.middle
    if not np.isfinite(steps).all() or not np.linalg.det(steps):
        raise ValueError("its cells have no size")
    if system is None:
        system = CoordinateSystem(geographic=np.abs(steps).max() < _LARGEST_DEGREES and abs(x) <= 360 and abs(y) <= 90)
        if system.geographic:
            guess = 'it names no coordinate system, and was taken to be in degrees; if it is not, give "size"'
            doubts += (Doubt(guess, "size"),)
    steps = steps * system.unit
    if system.geographic:
        if not abs(latitude := y * system.unit) <= 90:
            raise ValueError(f"its coordinate system is in degrees, but {latitude:,.0f} is no latitude")
        steps = np.array([degrees_to_metres(step, latitude) for step in steps])
    if system.stretch and (stretch := system.stretch(x, y)) is not None:
        steps = steps @ stretch
    up = math.copysign(up, system.up or 1) if up else system.up
    if up is None and not system.geographic and math.isclose(system.unit, FOOT, rel_tol=1e-4):
        up = system.unit
        relief = np.fmax.reduce(values, None) - float(np.fmin.reduce(values, None))
        guess = "it gives no unit for its heights, so they were taken to be feet, as its map is"
        doubts += (Doubt(f'{guess}; if they are metres, give "height": {relief:.6g}', "height"),)
    return _north_up(values if up in (None, 1) else values * up, steps, doubts)


def _north_up(values: Array, steps: Array, doubts: tuple[Doubt, ...]) -> HeightMap:
    """Swaps and reverses rows and columns. What turn is left after that is at most 45 degrees."""
    if abs(steps[0, 0] * steps[1, 1]) < abs(steps[0, 1] * steps[1, 0]):
        values, steps = values.T, steps[::-1]
    values = values[:: -1 if steps[1, 1] > 0 else 1, :: -1 if steps[0, 0] < 0 else 1]
    cell = math.hypot(*steps[0]), math.hypot(*steps[1])
    axes = steps * (np.sign(steps.diagonal()) / cell)[:, None]
    return HeightMap(values, True, cell, axes if np.abs(axes - np.eye(2)).max() > _UNTURNED else None, doubts)
