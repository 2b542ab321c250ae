"""Edits of a body's points (N, P, 3) that keep every bone rigid. They work in place."""

import numpy as np

from .rotations import Array, dot, length, rotate, swing, transposed, unit
from .skeleton import HIPS, Leg, Skeleton

_MAX_EXTENSION = 0.975  # of a leg's full length; a knee snaps as it locks straight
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


def move_foot(skeleton: Skeleton, points: Array, leg: Leg, shift: Array) -> None:
    """Two-bone IK: move a foot by `shift` (N, 3), as far as the leg reaches, without turning it."""
    rows = np.flatnonzero(length(shift)[:, 0] > 1e-7)
    if not len(rows):
        return
    hip, knee, ankle = points[rows, leg.upper], points[rows, leg.middle], points[rows, leg.end]
    thigh, shin = length(knee - hip), length(ankle - knee)
    line = unit(ankle - hip)
    bend = knee - hip - dot(knee - hip, line) * line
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


def _full_reach(points: Array, leg: Leg) -> Array:
    hip, knee, ankle = points[:, leg.upper], points[:, leg.middle], points[:, leg.end]
    return np.maximum(_MAX_EXTENSION * (length(knee - hip) + length(ankle - knee)), length(ankle - hip))
