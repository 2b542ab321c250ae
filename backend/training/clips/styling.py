"""What a style does to a clip. The teacher shows PoseGPT every mix, so that no two plays of an action are alike."""

import numpy as np

from ...world.body.actions.action import Action
from ...world.body.bridge import Pose, pose_points
from ...world.body.neck import neck_of
from ...world.body.skeleton import HIPS, Skeleton
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import UP, about_axis, matrix_from, quaternion_from, smoothstep
from .library import Clip

DEPTH, BOW, TWIST, LEAN, ARMS, BREADTH = range(6)  # a style's numbers
_AXES = np.eye(3)
_PITCH, _YAW, _ROLL = range(3)
# For a number of 1:
_DEEPER = 0.09  # leg lengths that the hips sink
_HIGHER = 0.02  # and that they rise for one of -1, since a leg has little left to stretch
_SPINE = {BOW: (_PITCH, 0.26), TWIST: (_YAW, 0.4), LEAN: (_ROLL, 0.24)}  # each with its axis, and radians in all
_HIPS_TWIST = 0.16  # radians
_ARM_LIFT = 0.26
_ELBOW = 0.35
_WRIST = 0.25
_BROADER = 0.25  # of each joint's turn away from the pose at the impact, or else from the clip's first
_LONG_SHARE = 0.45  # of the spine's turns, for a body whose spine is level
_HEAD_KEEPS = 0.7  # of its own direction
_KEPT_AT_IMPACT = 0.3  # of the style, so that a blow lands about where its range was measured
_IMPACT_SECONDS = 0.25


def styled(skeleton: Skeleton, action: Action, clip: Clip, progress: Array, styles: Array) -> tuple[Pose, Array]:
    """The clip's poses at `progress` (N,) in these `styles` (N, STYLE_SIZE), and the moves that put their feet back."""
    pose = clip.pose_at(progress)
    if not styles.any():
        return pose, np.zeros((len(progress), len(skeleton.legs), 3))
    ankles = pose_points(skeleton, pose)[:, skeleton.leg_joints[2]]
    _broaden(skeleton, pose, clip.pose_at(np.array([action.impact.progress if action.impact else 0.0])), styles)
    _vary_free_arms(skeleton, action, pose, styles)
    if action.impact:
        away = smoothstep(np.abs(progress - action.impact.progress) * action.seconds / _IMPACT_SECONDS)
        styles = styles * (_KEPT_AT_IMPACT + (1 - _KEPT_AT_IMPACT) * away[:, None])

    neck, stiffness = neck_of(skeleton), _LONG_SHARE if skeleton.is_long else 1.0
    for number, (axis, radians) in _SPINE.items():
        _turn(pose, neck.spine, axis, stiffness * radians * styles[:, number])
        _turn(pose, neck.neck_and_head, axis, -_HEAD_KEEPS * stiffness * radians * styles[:, number])
    if not skeleton.is_long:
        _turn(pose, np.array([HIPS]), _YAW, _HIPS_TWIST * styles[:, ARMS])
        _turn(pose, neck.spine, _YAW, -_HIPS_TWIST * styles[:, ARMS])
    depth = np.where(styles[:, DEPTH] > 0, _DEEPER, _HIGHER) * styles[:, DEPTH]
    pose.hips[:] -= stiffness * skeleton.leg_length * depth[:, None] * UP
    return pose, ankles - pose_points(skeleton, pose)[:, skeleton.leg_joints[2]]


def _broaden(skeleton: Skeleton, pose: Pose, anchor: Pose, styles: Array) -> None:
    """Take all but the hips and the legs further from an `anchor` pose, or less far, in place."""
    in_legs = skeleton.ancestry[:, skeleton.leg_joints[0]].any(1)
    joints = np.flatnonzero(~in_legs)[HIPS + 1 :]
    pose.rotations[:, joints] = pose.blended(anchor, -_BROADER * styles[:, BREADTH]).rotations[:, joints]


def _vary_free_arms(skeleton: Skeleton, action: Action, pose: Pose, styles: Array) -> None:
    """Raise and bend the arms that do not strike, in place. A guard's stay where they are."""
    striking = skeleton.names.index(action.impact.part) if action.impact else HIPS
    for arm in skeleton.arms if action.role != "guard" else ():
        if skeleton.ancestry[striking, arm.upper]:
            continue
        side = np.sign(skeleton.rest[arm.end, 0])
        _turn(pose, np.array([arm.upper]), _ROLL, side * _ARM_LIFT * styles[:, ARMS])
        _turn(pose, np.array([arm.upper]), _PITCH, _ARM_LIFT * side * styles[:, DEPTH])
        _turn(pose, np.array([arm.middle]), _YAW, -side * _ELBOW * np.abs(styles[:, BREADTH]))
        _turn(pose, np.array([arm.end]), _PITCH, _WRIST * styles[:, LEAN])


def _turn(pose: Pose, joints: Array, axis: int, radians: Array) -> None:
    """Turn a chain of `joints` by so many `radians` (N,) in all, about one of their parents' axes, in place."""
    for joint in joints.tolist():
        turn = about_axis(_AXES[axis], radians / len(joints))
        pose.rotations[:, joint] = quaternion_from(turn @ matrix_from(pose.rotations[:, joint]))
