"""Edits of a body's points (N, P, 3) that keep every bone rigid. They work in place."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, UP, clamp, dot, length, rotate, transposed, unit, unit_swing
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


def move_foot(skeleton: Skeleton, points: Array, leg: Leg, shift: Array) -> None:
    """As `move_feet`, for one leg and `shift` (N, 3)."""
    move_feet(skeleton, points, shift[:, None] * [[each == leg] for each in skeleton.legs])


def move_feet(skeleton: Skeleton, points: Array, shifts: Array, leans: Array | float = 0.0) -> None:
    """Two-bone IK: move each foot by `shifts` (N, legs, 3), as far as its leg reaches, without turning it.

    A knee keeps its direction, plus its share of `leans` (N, legs, 3).
    """
    moving = length(shifts) > 1e-7
    if not moving.any():
        return
    hip, knee, ankle, toe = _parts(points, skeleton.leg_joints)
    thigh = length(knee - hip)
    shin = length(ankle - knee)
    span = length(ankle - hip)
    line = (ankle - hip) / span
    bend = _across(knee - hip, line) + leans
    bend += np.maximum(_CLEAR_BEND - length(bend), 0) * unit(toe - ankle)

    wanted = ankle + shifts - hip
    aim = unit(wanted)
    bend = unit(_across(rotate(unit_swing(line, aim), bend), aim))
    reach = clamp(length(wanted), np.abs(thigh - shin) + 0.1 * shin, np.maximum(_MAX_EXTENSION * (thigh + shin), span))
    along = (reach**2 + thigh**2 - shin**2) / (2 * reach)
    bent = hip + along * aim + np.sqrt(np.maximum(thigh**2 - along**2, 0)) * bend
    points[:, skeleton.leg_joints[1]] = np.where(moving, bent, knee)
    points[:, skeleton.feet] = points.take(skeleton.feet, 1) + (moving * (hip + reach * aim - ankle))[:, :, None]


def place_feet(skeleton: Skeleton, points: Array, shifts: Array, max_drop: float) -> None:
    """Move each foot by `shifts` (N, legs, 3), lowering the hips by up to `max_drop` metres so that they reach."""
    hip, knee, ankle, _ = _parts(points, skeleton.leg_joints)
    reach = np.maximum(_MAX_EXTENSION * (length(knee - hip) + length(ankle - knee)), length(ankle - hip))
    move_feet(skeleton, points, shifts + _lower_hips(points, ankle + shifts - hip, reach, 1.0, max_drop))


def _lower_hips(points: Array, wanted: Array, reach: Array, counts: Array | float, most: Array | float) -> Array:
    """Until the legs that count reach what is `wanted` (N, legs, 3) from their hips. Returns the drop (N, 1, 3)."""
    drops = -wanted[..., 1:2] - np.sqrt(np.maximum(reach**2 - dot(wanted * LEVEL, wanted), 0))
    lowered = (clamp((drops * counts).max(1), 0, most) * UP)[:, None]
    points[:, HIPS:] -= lowered
    return lowered


def _parts(points: Array, joints: Array) -> Array:
    """For joints (parts, limbs), their points (parts, N, limbs, 3)."""
    return points.take(joints, 1).swapaxes(0, 1)


def _across(vector: Array, line: Array) -> Array:
    return vector - dot(vector, line) * line
