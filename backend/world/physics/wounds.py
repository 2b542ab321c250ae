"""How a body that keeps its feet answers a wound: a cut leg buckles, a gut folds, and a head snaps round."""

import math

import numpy as np

from ..body.bridge import Pose, world_rotations
from ..body.neck import neck_of
from ..body.regions import Region, region_of
from ..body.skeleton import HIPS, ROOT, Skeleton
from ..fighters.recoil import Recoil
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, UP, about_axis, cross, matrix_from, quaternion_from, rise_and_fall, unit

# Each of these is for a blow of strength 1, on a body with a leg of a metre.
_BUCKLE_STEPS = 5.0  # after which it is deepest
_BUCKLE = 0.36  # leg lengths that the hips drop
_BUCKLE_TILT = 0.25  # radians that they tip towards the cut leg
_BUCKLE_BOW = 0.9  # radians that an upright spine bends over it
_FOLD_STEPS = 4.0
_FOLD = 1.4  # radians that the spine bends round the wound
_BACKWARD_FOLD = 0.25  # of that, for a blow from behind
_FOLD_BACK = 0.13  # leg lengths that the hips are driven along the blow
_FOLD_DOWN = 0.12
_SNAP_STEPS = 1.8
_SNAP = 0.55  # radians that the head tips along the blow
_SNAP_ROUND = 0.9  # and that it turns, for a blow from the side
_LONG_SHARE = 0.55  # of all that, for a body whose spine is level: its head and tail go further for the same angle
_OVER_AFTER = 7.0  # times the steps to the peak


def wounded(skeleton: Skeleton, pose: Pose, recoil: Recoil) -> Pose | None:
    """The pose with its answer to a wound, or None if it has none on this step. The solver keeps its feet in place."""
    region = region_of(skeleton, recoil.joint)
    if region is Region.OTHER:
        return None
    peak_steps = {Region.LEG: _BUCKLE_STEPS, Region.GUT: _FOLD_STEPS, Region.HEAD: _SNAP_STEPS}[region]
    time = recoil.age / (peak_steps * math.sqrt(skeleton.leg_length))
    amount = recoil.felt * min(recoil.strength, 1.0) * rise_and_fall(time) * (_LONG_SHARE if skeleton.is_long else 1.0)
    if not amount or time > _OVER_AFTER:
        return None
    facing = matrix_from(pose.rotations[ROOT])
    way = np.array([math.sin(recoil.bearing), 0.0, math.cos(recoil.bearing)]) @ facing
    if region is Region.LEG:
        return _buckled(skeleton, pose, recoil.joint, amount)
    if region is Region.GUT:
        return _folded(skeleton, pose, way, amount)
    return _snapped(skeleton, pose, way, amount)


def _buckled(skeleton: Skeleton, pose: Pose, joint: int, amount: float) -> Pose:
    leg = next(leg for leg in skeleton.legs if skeleton.ancestry[joint, leg.upper])
    middle = skeleton.rest[skeleton.leg_joints[0]].mean(0)
    towards_leg = unit((skeleton.rest[leg.upper] - middle) * LEVEL)
    pose = _bent(skeleton, pose, np.array([HIPS]), cross(UP, towards_leg) * _BUCKLE_TILT * amount)
    if not skeleton.is_long:
        pose = _bent(skeleton, pose, neck_of(skeleton).spine_and_neck, np.array([_BUCKLE_BOW * amount, 0.0, 0.0]))
    return Pose(pose.root, pose.hips - _BUCKLE * amount * skeleton.leg_length * UP, pose.rotations)


def _folded(skeleton: Skeleton, pose: Pose, way: Array, amount: float) -> Pose:
    """The `way` of the blow is in the root's frame. A spine folds fully only forwards."""
    forwards = (1 - way[2]) / 2
    radians = _FOLD * amount * (_BACKWARD_FOLD + (1 - _BACKWARD_FOLD) * forwards**2)
    pose = _bent(skeleton, pose, neck_of(skeleton).spine, radians * cross(way, UP))
    shift = amount * skeleton.leg_length * (_FOLD_BACK * way - _FOLD_DOWN * UP)
    return Pose(pose.root, pose.hips + shift, pose.rotations)


def _snapped(skeleton: Skeleton, pose: Pose, way: Array, amount: float) -> Pose:
    """The `way` of the blow is in the root's frame."""
    spin = _SNAP * cross(UP, way) + _SNAP_ROUND * way[0] * UP
    return _bent(skeleton, pose, neck_of(skeleton).neck_and_head, spin * amount)


def _bent(skeleton: Skeleton, pose: Pose, joints: Array, spin: Array) -> Pose:
    """The pose with a chain of `joints` turned by a `spin` in all, which is in radians about the root's axes."""
    turns = world_rotations(skeleton, pose)
    rotations = pose.rotations.copy()
    for joint in joints.tolist():
        axis = turns[ROOT] @ spin @ turns[skeleton.parents[joint]]
        turn = about_axis(axis, math.hypot(*spin) / len(joints))
        rotations[joint] = quaternion_from(turn @ matrix_from(rotations[joint]))
    return Pose(pose.root, pose.hips, rotations)
