"""Flinches to either side, for a beast whose clips have only the one from the front."""

from dataclasses import replace

import numpy as np

from ...world.body.bridge import fit_pose, pose_points
from ...world.body.kinematics import place_feet, turn_subtree
from ...world.body.neck import neck_of
from ...world.body.skeleton import HIPS
from ...world.body.ways import PUSHED_LEFT, PUSHED_RIGHT
from ...world.geometry.rotations import UP, about_axis, rise_and_fall, smoothstep
from .library import Clip, Library

_OWN_SHARE = 0.45  # of the flinch from the front
_PEAK = 0.25  # of the flinch's time
_FADES_FROM = 0.6
_CURL = 0.85  # radians by which the spine and the neck are thrown round
_ROLL = 0.16  # and by which the hips tip over
_GIVE = 0.1  # leg lengths that they are pushed aside
_SINK = 0.06
_AHEAD = (0.0, 0.0, 1.0)


def with_side_flinches(library: Library) -> Library:
    flinch = library.body.actions.reaction("flinch")
    if flinch is None or not library.body.skeleton.is_long:
        return library
    own = library.performances(flinch)[0]
    marked = [(mark, _pushed(library, own, side)) for mark, side in ((PUSHED_LEFT, 1.0), (PUSHED_RIGHT, -1.0))]
    return library.with_performances(flinch, marked)


def _pushed(library: Library, flinch: Clip, side: float) -> Clip:
    """The head and the neck go with a blow to the left for a `side` of 1, and the body tips after them."""
    skeleton = library.body.skeleton
    progress = np.linspace(0, 1, len(flinch.travel))
    amounts = np.array([rise_and_fall(each / _PEAK) for each in progress])
    amounts *= smoothstep((1 - progress) / (1 - _FADES_FROM))
    standing = library.performances(library.body.actions.idle)[0].pose_at(0 * progress)
    ankles = pose_points(skeleton, standing)[:, skeleton.leg_joints[2]]
    points = pose_points(skeleton, standing.blended(flinch.pose, np.full(len(progress), _OWN_SHARE)))

    joints = neck_of(skeleton).joints
    for joint in joints.tolist():
        turn_subtree(skeleton, points, joint, about_axis(UP, side * _CURL * amounts / len(joints)))
    turn_subtree(skeleton, points, HIPS, about_axis(_AHEAD, -side * _ROLL * amounts))
    points[:, HIPS:] += skeleton.leg_length * amounts[:, None, None] * np.array([side * _GIVE, -_SINK, 0.0])
    place_feet(skeleton, points, ankles - points[:, skeleton.leg_joints[2]], max_drop=_GIVE * skeleton.leg_length)
    pose = fit_pose(skeleton, points, np.eye(3))
    return replace(flinch, pose=pose, travel=0 * flinch.travel, contacts=np.ones_like(flinch.contacts))
