"""Bends a trunk over its feet."""

from typing import NamedTuple

import numpy as np

from ...geometry.rotations import UP, about_axis, slerp, yaw_quaternion
from ..bridge import Pose
from ..neck import neck_of
from ..performers.postures import Posture
from ..skeleton import HIPS, ROOT, Skeleton

_LEFT, _AHEAD = np.array([1.0, 0.0, 0.0]), np.array([0.0, 0.0, 1.0])
_TWIST_IN_HIPS = 0.35
_HEAD_STAYS = 0.5  # of a bow and a twist, that the head takes back


class Lean(NamedTuple):
    sink: float = 0.0  # leg lengths that the hips go down
    back: float = 0.0  # and back
    hinge: float = 0.0  # radians forwards at the hips
    bow: float = 0.0  # and so many more along the spine
    twist: float = 0.0  # radians to the left
    tilt: float = 0.0  # and over to the right
    feet_back: float = 0.0  # leg lengths by which the feet stand further back

    def times(self, share: float) -> "Lean":
        return Lean(*(share * each for each in self))

    def plus(self, other: "Lean") -> "Lean":
        return Lean(*(ours + theirs for ours, theirs in zip(self, other, strict=True)))


def leaned(skeleton: Skeleton, pose: Pose, lean: Lean, squared: float = 0.0) -> Pose:
    """One pose with a lean. First its spine is `squared` by that share, towards how it stands at rest."""
    before = Posture.of(skeleton, pose.hips[None], pose.rotations[None])
    ankles = before.points[:, skeleton.leg_joints[2]] - lean.feet_back * skeleton.leg_length * _AHEAD
    neck = neck_of(skeleton)
    trunk = np.flatnonzero(skeleton.ancestry[neck.head])[HIPS:]
    rotations = pose.rotations.copy()
    rotations[trunk] = slerp(rotations[trunk], np.tile(yaw_quaternion(0.0), (len(trunk), 1)), np.array(squared))
    hips = pose.hips + squared * (skeleton.rest[HIPS] - pose.hips) * (1.0, 0.0, 1.0)
    hips = hips - skeleton.leg_length * (lean.sink * UP + lean.back * _AHEAD)

    posture = Posture.of(skeleton, hips[None], rotations[None])
    spine = neck.spine_and_neck if skeleton.is_long or not len(neck.spine) else neck.spine
    _turn(posture, HIPS, lean.hinge, _TWIST_IN_HIPS * lean.twist, 0.0)
    for joint in spine.tolist():
        _turn(posture, joint, *(np.array([lean.bow, (1 - _TWIST_IN_HIPS) * lean.twist, lean.tilt]) / len(spine)))
    _turn(posture, neck.head, -_HEAD_STAYS * (lean.hinge + lean.bow), -_HEAD_STAYS * lean.twist, 0.0)
    for leg in skeleton.legs:
        posture.turns[:, skeleton.subtrees[leg.upper]] = before.turns[:, skeleton.subtrees[leg.upper]]
    points = posture.points
    posture.reach(skeleton.legs, points, ankles, posture.hinges(skeleton.legs, points))

    rotations = np.ascontiguousarray(posture.rotations[0])
    rotations[ROOT] = pose.rotations[ROOT]
    return Pose(pose.root, hips, rotations)


def _turn(posture: Posture, joint: int, forwards: float, left: float, over: float) -> None:
    """Turn a joint and all that it carries, about the root's axes."""
    turn = about_axis(UP, left) @ about_axis(_LEFT, forwards) @ about_axis(_AHEAD, over)
    carried = posture.skeleton.subtrees[joint]
    posture.turns[:, carried] = turn @ posture.turns[:, carried]
