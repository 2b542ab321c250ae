"""Plays authored gestures on top of clips."""

import numpy as np

from ...world.body.bridge import Pose, fit_pose, pose_points
from ...world.body.kinematics import place_feet
from ...world.body.skeleton import ROOT, Skeleton
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import UP, about_axis, matrix_from, quaternion_from, smoothstep, yaw_matrix
from ..rigs.recipe import Gesture, Keys


def with_gesture(skeleton: Skeleton, points: Array, seconds: float, gesture: Gesture) -> tuple[Array, Array]:
    """The points (F, P, 3) of a clip that lasts `seconds`, with the gesture added, and the root's yaw (F,)."""
    times = np.linspace(0, seconds, len(points))
    pose = fit_pose(skeleton, points, np.eye(3))
    turns = matrix_from(pose.rotations)
    for name, keys in gesture.turns.items():
        joint = skeleton.names.index(name)
        for axis, angles in zip(np.eye(3), np.radians(_eased(keys, times)).T, strict=True):
            turns[:, joint] = about_axis(axis, angles) @ turns[:, joint]
    yaws = np.radians(_eased(gesture.heading, times)[:, 1])
    turns[:, ROOT] = yaw_matrix(yaws + np.radians(_eased(gesture.spin, times)[:, 1]))
    root = pose.root + _eased(gesture.travel, times)
    hips = pose.hips + _eased(gesture.hips, times)
    root = root + (times / seconds)[:, None] * gesture.steady
    moved = pose_points(skeleton, Pose(root, hips, quaternion_from(turns)))

    wanted = points.copy()
    for step in gesture.steps:
        share = np.clip((times - step.seconds[0]) / (step.seconds[1] - step.seconds[0]), 0, 1)
        foot = skeleton.subtrees[skeleton.legs[step.leg].end]
        wanted[:, foot] = wanted[:, foot] @ yaw_matrix(-np.radians(step.turn) * smoothstep(share))
        wanted[:, foot] += (
            smoothstep(share)[:, None] * step.shift + step.height * np.sin(np.pi * share)[:, None] * UP
        )[:, None]
    ends = [leg.end for leg in skeleton.legs]
    place_feet(skeleton, moved, wanted[:, ends] - moved[:, ends], max_drop=0.3 * skeleton.leg_length)
    for end in ends:
        foot = skeleton.subtrees[end]
        moved[:, foot] = wanted[:, foot] - wanted[:, end, None] + moved[:, end, None]
    return moved, yaws


def _eased(keys: Keys, times: Array) -> Array:
    """Values (F, 3) that come to rest at each key."""
    if not keys:
        return np.zeros((len(times), 3))
    position = np.interp(times, list(keys), np.arange(len(keys)))
    position = np.floor(position) + smoothstep(position % 1)
    return np.stack([np.interp(position, np.arange(len(keys)), axis) for axis in np.array(list(keys.values())).T], 1)
