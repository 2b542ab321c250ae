"""Bodies against each other: how far a trunk must move to get out of another, and where a swing first touches."""

import math
from typing import NamedTuple

from ..geometry.arrays import Array
from .compiling import compiled, compiled_in_place
from .cones import END, START, least_gap, put_at, vec_at
from .vectors import ZERO, Vec, add, level, mix, nearest_points, size, sub, times, unit

_PUSHES = 4  # each gets out of the cone that is deepest then
_CLEAR_ENOUGH = 1e-3  # metres short of the margin
_LEAN_AWAY = 0.4  # decides the way out when a part comes down from straight above
_SWEEP = 0.05  # metres that a striking part moves between two looks
_MOST_LOOKS = 64


class Touch(NamedTuple):
    """Where a moving part meets another fighter."""

    cone: int  # the other's; -1 if they do not meet
    share: float  # of the step that has passed
    point: Vec
    normal: Vec
    moved: Vec  # how far our part moves there in a step


@compiled
def _shifted(cones: Array, shift: Vec) -> Array:
    moved = cones.copy()
    for row in range(len(cones)):
        for column in (START, END):
            put_at(moved, row, column, add(vec_at(cones, row, column), shift))
    return moved


@compiled
def way_out(ours: Array, theirs: Array, shift: Vec, away: Vec, margin: float) -> Vec:
    """The level move, beyond `shift`, that leaves `margin` metres between our cones and theirs. It leans `away`."""
    move = ZERO
    for _ in range(_PUSHES):
        gap = least_gap(_shifted(ours, add(shift, move)), theirs, margin - _CLEAR_ENOUGH)
        if gap.ours < 0:
            break
        direction = unit(add(level(gap.normal), times(away, _LEAN_AWAY)))
        move = add(move, times(direction, margin - gap.metres))
    return move


@compiled_in_place
def _swing_part_way(was: Array, now: Array, share: float, cones: Array) -> None:
    """Put into `cones` where they are `share` of the way through a step. A cone keeps its length as it swings."""
    for row in range(len(now)):
        earlier = sub(vec_at(was, row, END), vec_at(was, row, START))
        later = sub(vec_at(now, row, END), vec_at(now, row, START))
        along = times(unit(mix(earlier, later, share)), size(later))
        start = mix(vec_at(was, row, START), vec_at(now, row, START), share)
        put_at(cones, row, START, start)
        put_at(cones, row, END, add(start, along))


@compiled
def first_touch(was: Array, now: Array, theirs_was: Array, theirs_now: Array, within: float) -> Touch:
    """Sweep both fighters' cones from the last step to this one, until they come `within` metres of each other.

    How often it looks on the way goes by our cones' tips, which are what moves fastest in a blow.
    """
    travel = 0.0
    for row in range(len(now)):
        travel = max(travel, size(sub(vec_at(now, row, END), vec_at(was, row, END))))
    looks = min(math.ceil(travel / _SWEEP) + 1, _MOST_LOOKS)
    ours = now.copy()
    theirs = theirs_now.copy()
    for look in range(1, looks + 1):
        share = look / looks
        _swing_part_way(was, now, share, ours)
        _swing_part_way(theirs_was, theirs_now, share, theirs)
        gap = least_gap(ours, theirs, within)
        if gap.ours >= 0:
            return Touch(gap.theirs, share, gap.point, gap.normal, movement(was, now, ours, gap.ours, gap.point))
    return Touch(-1, 1.0, ZERO, ZERO, ZERO)


@compiled_in_place
def movement(was: Array, now: Array, then: Array, row: int, point: Vec) -> Vec:
    """How far a cone moves from `was` to `now`, at the place along it that is nearest to a point as it lies `then`."""
    start = vec_at(then, row, START)
    end = vec_at(then, row, END)
    nearest, _ = nearest_points(start, end, point, point)
    along = size(sub(nearest, start)) / max(size(sub(end, start)), 1e-9)
    at_start = sub(vec_at(now, row, START), vec_at(was, row, START))
    at_end = sub(vec_at(now, row, END), vec_at(was, row, END))
    return mix(at_start, at_end, along)
