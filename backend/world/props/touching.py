"""Places a box so that it just touches some parts of a fighter, and sinks into the rest as little as it can."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array
from ..geometry.boxes import Box
from ..geometry.rotations import about_axis, cross, frame_from, length, rotate, unit
from .flesh import Balls, gaps_between

_HALVINGS = 11
_MOST_MARKS = 14  # balls of the parts, that are aimed at
_ASIDE = np.array([(0.0, 0.0), (1, 0), (-1, 0), (0, 1), (0, -1)])
_WIDTHS_ASIDE = 0.7  # of the way to where the box would only graze a ball
_WAY_IN = np.array([0.0, 0.25, 0.6])  # of the box's size, before the touch, at which it should be clear too
_SINKING_COST = 25.0  # metres from the preferred place, that a metre inside another part is as bad as
_TURNS = np.radians(np.arange(0, 151, 10))
_TWISTS = np.radians([0, 30, -30, 60, -60, 90])
_TURN_AXES = 12
_SINKING_RADIANS = 25.0  # that a metre inside another part is as bad as


class Touched(NamedTuple):
    box: Box
    point: Array
    normal: Array  # out of the fighter
    bone: int


def arriving(box: Box, way: Array, lead: float, balls: Balls, bones: list[int], preferred: Array) -> Touched:
    """The box, turned as it is, where a flight along the unit vector `way` first brings it to those bones.

    Its point that is `lead` metres ahead of its centre goes at them, as near to `preferred` as other parts allow.
    """
    marks = balls.on(bones)
    aimed = marks.only(np.unique(np.linspace(0, len(marks.bones) - 1, _MOST_MARKS).astype(int)))
    across = frame_from(way, np.roll(way, 1) * [1, -2, 3])[:, 1:].T
    widths = _WIDTHS_ASIDE * (aimed.radii.min(1) + box.half.min())
    aims = (aimed.centres[:, None] + widths[:, None, None] * (_ASIDE @ across)).reshape(-1, 3)
    size = float(length(box.half)[0])
    clear = 2 * size + float(length(np.ptp(marks.centres, axis=0))[0] + marks.radii.max())

    def backed(metres: Array) -> Box:
        return box._replace(centre=aims - (lead + metres[..., None]) * way)

    inside = np.zeros(len(aims))
    back = _touching_between(lambda metres: gaps_between(backed(metres), marks).least, inside + clear, inside)
    others = balls.off(bones).near(aims.mean(0), clear + size)
    sunk = np.maximum(-gaps_between(backed(back + size * _WAY_IN[:, None]), others).least, 0.0).max(0)
    costs = length(aims - back[:, None] * way - preferred)[:, 0] + _SINKING_COST * sunk
    costs[gaps_between(backed(inside), marks).least > 0] = np.inf
    return _touched(box._replace(centre=backed(back).centre[costs.argmin()]), marks)


def pivoted(box: Box, pivot: Array, balls: Balls, bones: list[int]) -> Touched | None:
    """The box, turned about a `pivot` as little as it takes to just touch those bones. None if it cannot."""
    marks = balls.on(bones)
    arm = box.centre - pivot
    along = unit(arm) if length(arm)[0] else unit(marks.centres.mean(0) - pivot)
    across = unit(cross(along, np.roll(along, 1) * [1, -2, 3]))
    axes = rotate(about_axis(along, np.linspace(0, 2 * np.pi, _TURN_AXES, endpoint=False)), across)

    axes, twists = np.repeat(axes, len(_TWISTS), axis=0), np.tile(_TWISTS, _TURN_AXES)

    def turned(ways: Array, radians: Array) -> Box:
        """Twisted about the line through its centre, and then swung."""
        turns = about_axis(axes[ways], radians) @ about_axis(along, twists[ways])
        return Box(pivot + rotate(turns, arm), turns @ box.turn, box.half)

    reach = float(length(arm)[0] + length(box.half)[0])
    marks, others = marks.near(pivot, reach), balls.off(bones).near(pivot, reach)
    is_clear = gaps_between(turned(np.arange(len(axes))[:, None], _TURNS), marks).least > 0
    ways, before = np.nonzero(is_clear[:, 1:] != is_clear[:, :-1])
    if not len(ways):
        return None
    clear, inside = (_TURNS[before + (is_clear[ways, before] != each)] for each in (True, False))
    radians = _touching_between(lambda each: gaps_between(turned(ways, each), marks).least, clear, inside)
    sunk = np.maximum(-gaps_between(turned(ways, radians), others).least, 0.0)
    best = (np.hypot(radians, twists[ways]) + _SINKING_RADIANS * sunk).argmin()
    return _touched(turned(ways[best], radians[best]), marks)


def _touching_between(gap_at: Callable[[Array], Array], clear: Array, inside: Array) -> Array:
    """Where a gap closes, between values at which it is open and values at which it is shut."""
    for _ in range(_HALVINGS):
        middle = (clear + inside) / 2
        is_clear = gap_at(middle) > 0
        clear, inside = np.where(is_clear, middle, clear), np.where(is_clear, inside, middle)
    return inside


def _touched(box: Box, marks: Balls) -> Touched:
    gaps = gaps_between(box, marks)
    nearest = gaps.metres.argmin()
    return Touched(box, gaps.points[nearest], -gaps.normals[nearest], int(marks.bones[nearest]))
