"""Finds the punches, kicks, ducks and stances of an upright body's captured take."""

import math

import numpy as np

from ...world.body.neck import neck_of
from ...world.body.skeleton import HIPS
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import LEVEL, bearing, dot, length, unit
from ...world.measures.surface import runs_of
from ..clips.found import CROSS, DUCK, HOOK, JAB, KICK, ROUND_KICK, SIDE_KICK, STANCE, Found
from .captured import Captured
from .signals import peaks, rows_in, smoothed, speeds

_LEFT, _RIGHT = 0, 1
# Seconds:
_APART = 0.2  # between two blows of one limb, at least
_PUNCH_SPAN = (0.33, 0.4)  # before its impact and after
_KICK_SPAN = (0.6, 0.6)
_DUCK_SPAN = (0.4, 0.45)
_RUN_UP = 0.2  # in which a limb gathers its speed
_SHORTEST_STANCE = 0.75
_LONGEST_STANCE = 1.6
# In leg lengths:
_PUNCH_SPEED = 2.2  # each second, of a wrist against the chest
_PUNCH_REACH = 0.42  # from the hips, seen from above
_PUNCH_TRAVEL = 0.15
_LOWEST_PUNCH = -0.22  # from the shoulder
_GUARD_HEIGHT = -0.27  # of a wrist from the base of the neck, at least
_GUARD_REACH = 0.52  # and from the hips, at most
_CALM = 1.6  # each second, for the wrists of a stance
_SHIFTING = 0.75  # and for its root
_STEPPING = 1.5  # and for that of a punch or a duck
_RUNNING = 2.0
_STAGGER = 0.2  # by which one foot of a stance is ahead
_STANDING_FOOT = 0.1  # the height of the other foot in a kick, at most
_KICK_HEIGHT = 0.6
_KICK_REACH = 0.7
_DUCK_DEPTH = 0.16
_STRAIGHT = 0.86  # of an arm's length, from which a punch is no hook
_ELBOW_OUT = -0.4  # the sine of an upper arm's slope, above which a bent arm hooks
_HIPS_SQUARE = 0.65  # radians off the line of a kick, within which the hips are for a front kick
_SIDE_ON = 1.1  # and beyond which they begin for a side kick
_TALL = 0.8  # of the hips' height at rest
_MOSTLY = 0.7  # of a move's samples


def find_strikes(take: Captured) -> list[Found]:
    skeleton = take.skeleton
    if skeleton.is_long or len(skeleton.arms) != 2 or len(skeleton.legs) != 2:
        return []
    found = [each for side in (_LEFT, _RIGHT) for each in (*_punches(take, side), *_kicks(take, side))]
    return sorted([*found, *_ducks(take), *_stances(take)], key=lambda each: each.begins)


def line_of(take: Captured, found: Found) -> float:
    """The yaw towards the enemy that the actor imagines. The `take` has been mirrored already, if need be."""
    skeleton, rows = take.skeleton, found.rows
    if found.kind in (STANCE, DUCK):
        return float(bearing(_towards_fists(take)[rows].mean(0)))
    row = rows_in(found.impact or 0.0)
    is_kick = found.kind in (KICK, ROUND_KICK, SIDE_KICK)
    limb = skeleton.legs[_RIGHT] if is_kick else skeleton.arms[_LEFT if found.kind == JAB else _RIGHT]
    return float(bearing(take.points[row, limb.end] - take.roots[row]))


def _punches(take: Captured, side: int) -> list[Found]:
    """Blows of one hand, that are thrown from a guard."""
    skeleton, points = take.skeleton, take.points
    arm, size = skeleton.arms[side], skeleton.leg_length
    outwards = (points[:, arm.end] - points[:, HIPS]) * LEVEL
    reach = length(outwards)[:, 0] / size
    speed = speeds(points[:, arm.end] - points[:, skeleton.parents[neck_of(skeleton).head]]) / size
    is_guarded = _is_hand_up(take)[:, 1 - side]
    is_tall = _is_standing_tall(take)
    found = []
    for row in peaks(reach, _APART):
        rows = _round(take, row, _PUNCH_SPAN)
        if rows is None or not (is_guarded[rows].mean() > _MOSTLY and is_tall[rows].all()):
            continue
        is_quick = speed[row - rows_in(_RUN_UP) : row].max() > _PUNCH_SPEED
        is_long = reach[row] > _PUNCH_REACH and reach[row] - reach[rows.start : row].min() > _PUNCH_TRAVEL
        is_high = points[row, arm.end, 1] - points[row, arm.upper, 1] > _LOWEST_PUNCH * size
        if not (is_quick and is_long and is_high and take.pace[rows].max() < _STEPPING):
            continue
        leading = _leading_foot(take, row, outwards[row])
        span = length(points[row, arm.end] - points[row, arm.upper])[0] / skeleton.lengths[[arm.middle, arm.end]].sum()
        is_hook = span < _STRAIGHT and unit(points[row, arm.middle] - points[row, arm.upper])[1] > _ELBOW_OUT
        kind = JAB
        if side != leading:
            kind = HOOK if is_hook else CROSS
        found.append(Found.on_rows(take.name, kind, rows, row, mirrored=leading == _RIGHT))
    return found


def _kicks(take: Captured, side: int) -> list[Found]:
    """Blows of one foot, while the other stands."""
    skeleton, points = take.skeleton, take.points
    leg, size = skeleton.legs[side], skeleton.leg_length
    outwards = (points[:, leg.end] - points[:, HIPS]) * LEVEL
    reach = length(outwards)[:, 0] / size
    is_high = take.sole_heights[:, side] > _KICK_HEIGHT
    found = []
    for row in peaks(reach * is_high, _APART):
        rows = _round(take, row, _KICK_SPAN)
        if rows is None or reach[row] < _KICK_REACH or not is_high[row]:
            continue
        is_upright = points[rows, neck_of(skeleton).head, 1].min() > points[row, HIPS, 1]
        is_grounded = take.sole_heights[row, 1 - side] < _STANDING_FOOT and take.pace[rows].max() < _RUNNING
        if not (is_upright and is_grounded):
            continue
        line = float(bearing(outwards[row]))
        before, then = (abs(math.remainder(take.yaws[each] - line, math.tau)) for each in (rows.start, row))
        kind = KICK
        if then > _HIPS_SQUARE:
            kind = SIDE_KICK if before > _SIDE_ON else ROUND_KICK
        found.append(Found.on_rows(take.name, kind, rows, row, mirrored=side == _LEFT))
    return found


def _ducks(take: Captured) -> list[Found]:
    heights = take.points[:, neck_of(take.skeleton).head, 1] / take.skeleton.leg_length
    is_guarded, found = _is_hand_up(take).any(1), []
    has_elbows_in = _has_elbows_in(take)
    towards = _towards_fists(take)
    for row in peaks(-heights, _DUCK_SPAN[0]):
        rows = _round(take, row, _DUCK_SPAN)
        if rows is None or is_guarded[rows].mean() < _MOSTLY or take.pace[rows].max() > _STEPPING:
            continue
        depth = min(heights[rows.start], heights[rows.stop - 1]) - heights[row]
        if depth > _DUCK_DEPTH and has_elbows_in[rows].mean() > _MOSTLY:
            mirrored = _leading_foot(take, row, towards[row]) == _RIGHT
            found.append(Found.on_rows(take.name, DUCK, rows, row, mirrored))
    return found


def _stances(take: Captured) -> list[Found]:
    """The stretches in which both fists are up and calm, and the actor stays about where it is."""
    skeleton = take.skeleton
    wrists = take.local_points[:, skeleton.arm_joints[2]]
    is_calm = speeds(wrists).max(1) < _CALM * skeleton.leg_length
    is_stance = _is_hand_up(take).all(1) & _has_elbows_in(take) & is_calm & (take.pace < _SHIFTING)
    is_stance &= _is_standing_tall(take) & (wrists[..., 1].max(1) < take.points[:, neck_of(skeleton).head, 1])
    towards, found = _towards_fists(take), []
    left, right = take.points[:, skeleton.leg_joints[2]].swapaxes(0, 1)
    is_stance &= np.abs(dot(left - right, towards)[:, 0]) > _STAGGER * skeleton.leg_length
    leading = np.array([_leading_foot(take, row, towards[row]) for row in range(len(take))])
    for foot in (_LEFT, _RIGHT):
        for run in runs_of(is_stance & (leading == foot)):
            rows = slice(run.start, min(run.stop, run.start + rows_in(_LONGEST_STANCE)))
            if rows.stop - rows.start >= rows_in(_SHORTEST_STANCE):
                found.append(Found.on_rows(take.name, STANCE, rows, mirrored=foot == _RIGHT))
    return found


def _round(take: Captured, row: int, span: tuple[float, float]) -> slice | None:
    """The rows from so many seconds before a row to so many after it, or None if the take does not have them all."""
    rows = slice(row - rows_in(span[0]), row + rows_in(span[1]) + 1)
    return rows if rows.start >= 0 and rows.stop <= len(take) else None


def _is_standing_tall(take: Captured) -> Array:
    return take.points[:, HIPS, 1] > _TALL * take.skeleton.rest[HIPS, 1]


def _is_hand_up(take: Captured) -> Array:
    """(F, arms)"""
    skeleton = take.skeleton
    neck = take.points[:, skeleton.parents[neck_of(skeleton).head], None, 1]
    return take.points[:, skeleton.arm_joints[2], 1] - neck > _GUARD_HEIGHT * skeleton.leg_length


def _has_elbows_in(take: Captured) -> Array:
    """(F,) whether both wrists are near the body, and over their elbows."""
    _, elbows, wrists = (take.points[:, joints] for joints in take.skeleton.arm_joints)
    reach = length((wrists - take.points[:, HIPS, None]) * LEVEL)[..., 0]
    return ((reach < _GUARD_REACH * take.skeleton.leg_length) & (wrists[..., 1] > elbows[..., 1])).all(1)


def _towards_fists(take: Captured) -> Array:
    """(F, 3) the level direction from the shoulders to the fists."""
    shoulders, _, wrists = (take.points[:, joints].mean(1) for joints in take.skeleton.arm_joints)
    return unit(smoothed(wrists - shoulders, _APART) * LEVEL)


def _leading_foot(take: Captured, row: int, way: Array) -> int:
    return int(dot(take.points[row, take.skeleton.leg_joints[2]], way).argmax())
