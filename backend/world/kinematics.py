"""Edits of a body's points (N, P, 3) that keep every bone rigid. They work in place."""

import numpy as np

from .rotations import UP, Array, dot, length, rotate, swing, transposed, unit
from .skeleton import HIPS, Leg, Skeleton

_MAX_EXTENSION = 0.975  # of a leg's full length; a knee snaps as it locks straight
_EASY_EXTENSION = 0.9
_CLEAR_BEND = 0.02  # metres off the hip-ankle line, past which a knee shows which way it points


def turn_subtree(skeleton: Skeleton, points: Array, joint: int, rotation: Array) -> None:
    """Rotate everything below `joint` about it, by matrices (N, 3, 3)."""
    below, pivot = skeleton.subtrees[joint], points[:, joint, None]
    points[:, below] = pivot + (points[:, below] - pivot) @ transposed(rotation)


def turn_bone(skeleton: Skeleton, points: Array, joint: int, rotation: Array) -> None:
    """Rotate one bone. Those below it move along and keep their direction, as the links of a draped chain do."""
    for child in skeleton.children[joint]:
        bone = points[:, child] - points[:, joint]
        points[:, skeleton.subtrees[child]] += (rotate(rotation, bone) - bone)[:, None]


def move_foot(skeleton: Skeleton, points: Array, leg: Leg, shift: Array, lean: Array | None = None) -> None:
    """Two-bone IK: move a foot by `shift` (N, 3), as far as the leg reaches, without turning it.

    The knee keeps its direction, plus `lean` (N, 3).
    """
    rows = np.flatnonzero(length(shift)[:, 0] > 1e-7)
    if not len(rows):
        return
    hip, knee, ankle = points[rows, leg.upper], points[rows, leg.middle], points[rows, leg.end]
    thigh, shin = length(knee - hip), length(ankle - knee)
    line = unit(ankle - hip)
    bend = knee - hip - dot(knee - hip, line) * line
    bend += 0.0 if lean is None else lean[rows]
    bend += np.maximum(_CLEAR_BEND - length(bend), 0) * unit(points[rows, leg.toe] - ankle)

    wanted = ankle + shift[rows] - hip
    aim = unit(wanted)
    bend = rotate(swing(line, aim), bend)
    bend = unit(bend - dot(bend, aim) * aim)
    reach = np.clip(length(wanted), np.abs(thigh - shin) + 0.1 * shin, _full_reach(points[rows], leg))
    along = (reach**2 + thigh**2 - shin**2) / (2 * reach)
    points[rows, leg.middle] = hip + along * aim + np.sqrt(np.maximum(thigh**2 - along**2, 0)) * bend
    points[rows[:, None], skeleton.subtrees[leg.end]] += (hip + reach * aim - ankle)[:, None]


def place_feet(skeleton: Skeleton, points: Array, shifts: Array, max_drop: float) -> None:
    """Move each foot by `shifts` (N, legs, 3), lowering the hips by up to `max_drop` metres so that they reach."""
    drop = np.zeros((len(points), 1))
    for index, leg in enumerate(skeleton.legs):
        wanted = points[:, leg.end] + shifts[:, index] - points[:, leg.upper]
        level = wanted[:, :1] ** 2 + wanted[:, 2:] ** 2
        drop = np.maximum(drop, -wanted[:, 1:2] - np.sqrt(np.maximum(_full_reach(points, leg) ** 2 - level, 0)))
    lowered = np.minimum(drop, max_drop) * [0.0, 1.0, 0.0]
    points[:, HIPS:] -= lowered[:, None]
    for index, leg in enumerate(skeleton.legs):
        move_foot(skeleton, points, leg, shifts[:, index] + lowered)


def stand_on(skeleton: Skeleton, points: Array, shifts: Array, standing: Array, knees: Array, max_drop: float) -> None:
    """As `place_feet`, for motion that has to stay smooth.

    A knee moves fastest just before it locks, so here a leg eases into its full reach: the hips come down early for
    the `standing` (legs,) feet, and the others fall a little short. Each knee leans towards `knees` (N, legs, 3).
    """
    upper, middle, end = (
        points[:, [getattr(leg, part) for leg in skeleton.legs]] for part in ("upper", "middle", "end")
    )
    wanted, full = end + shifts - upper, length(middle - upper) + length(end - middle)
    spare = _MAX_EXTENSION - _EASY_EXTENSION
    stretch = length(wanted) / full
    reach = full * np.minimum(
        stretch, _EASY_EXTENSION + spare * np.tanh(np.maximum(stretch - _EASY_EXTENSION, 0) / spare)
    )
    drops = -wanted[..., 1:2] - np.sqrt(np.maximum(reach**2 - length(wanted[..., ::2]) ** 2, 0))
    lowered = np.clip((drops * standing[:, None]).max(1), 0, max_drop) * UP
    points[:, HIPS:] -= lowered[:, None]
    wanted = wanted + lowered[:, None]
    wanted *= np.minimum(1.0, reach / length(wanted))
    for index, leg in enumerate(skeleton.legs):
        move_foot(skeleton, points, leg, (upper + wanted - end)[:, index], knees[:, index])


def knee_directions(skeleton: Skeleton, points: Array) -> Array:
    """Vectors (N, legs, 3) along which the knees point; for a straight leg, where its foot does."""
    parts = ("upper", "middle", "end", "toe")
    hip, knee, ankle, toe = (points[:, [getattr(leg, part) for leg in skeleton.legs]] for part in parts)
    line = unit(ankle - hip)
    bend = knee - hip + 2 * _CLEAR_BEND * unit(toe - ankle)
    return bend - dot(bend, line) * line


def point_elbows(skeleton: Skeleton, points: Array, like: Array, before: Array) -> Array:
    """Swivel each elbow of `points` (P, 3) to point as it does in `like`. Returns those directions (arms, 3).

    Joints that lag by different amounts can bend an arm backwards, which would twist it by half a turn. Where the arm
    of `like` is too straight to tell, the direction of the step `before` counts.
    """
    upper, middle, end = ([getattr(arm, part) for arm in skeleton.arms] for part in ("upper", "middle", "end"))
    line, theirs = unit(points[end] - points[upper]), unit(like[end] - like[upper])
    pointing = like[middle] - like[upper]
    pointing = rotate(swing(theirs, line), pointing - dot(pointing, theirs) * theirs) + _CLEAR_BEND * before
    pointing = unit(pointing - dot(pointing, line) * line)
    foot = points[upper] + dot(points[middle] - points[upper], line) * line
    points[middle] = foot + length(points[middle] - foot) * pointing
    return pointing


def _full_reach(points: Array, leg: Leg) -> Array:
    hip, knee, ankle = points[:, leg.upper], points[:, leg.middle], points[:, leg.end]
    return np.maximum(_MAX_EXTENSION * (length(knee - hip) + length(ankle - knee)), length(ankle - hip))
