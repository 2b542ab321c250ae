"""Where a body looks from, and how a look is spread over its head, neck and spine."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import UP, about_axis, cross, matrix_from, quaternion_from, transposed, unit
from .bridge import Pose, world_rotations
from .skeleton import HIPS, Skeleton

MOST_YAW, MOST_PITCH = np.radians(100), np.radians(65)  # from the way that the body faces
_FALLING = 0.55  # each joint's share of a look, over that of the one nearer the head


class Neck(NamedTuple):
    joints: Array  # from the body out to the head. None carries a leg
    shares: Array

    @property
    def head(self) -> int:
        return int(self.joints[-1])

    @property
    def spine(self) -> Array:
        return self.joints[:-2]

    @property
    def spine_and_neck(self) -> Array:
        return self.joints[:-1]

    @property
    def neck_and_head(self) -> Array:
        return self.joints[-2:]


@lru_cache(maxsize=64)
def neck_of(skeleton: Skeleton) -> Neck:
    """A head looks along +z at rest. If no joint is called that, it is the one before the foremost or highest."""
    tip = skeleton.torso[skeleton.rest[skeleton.torso, 2 if skeleton.is_long else 1].argmax()]
    head = skeleton.names.index("head") if "head" in skeleton.names else int(skeleton.capsule_starts[tip])
    bearing = skeleton.ancestry[skeleton.toes].any(0)
    joints = np.array([j for j in np.flatnonzero(skeleton.ancestry[head]) if not bearing[j]] or [max(head, HIPS)])
    shares = _FALLING ** np.arange(len(joints))[::-1]
    return Neck(joints, shares / shares.sum())


def turn_neck(skeleton: Skeleton, poses: Pose, yaws: Array, pitches: Array) -> None:
    """Turn the head of each pose (T) up by `pitches` and then left by `yaws`, in place, with its whole neck."""
    neck, world = neck_of(skeleton), world_rotations(skeleton, poses)
    left = unit(cross(UP, world[:, neck.head, :, 2]))
    done: Array = np.eye(3)  # the turn that the joints nearer the body have made
    for joint, share in zip(neck.joints.tolist(), np.cumsum(neck.shares), strict=True):
        turn = about_axis(UP, share * yaws) @ about_axis(left, -share * pitches)
        parent = world[:, skeleton.parents[joint]]
        own = transposed(done @ parent) @ turn @ parent @ matrix_from(poses.rotations[:, joint])
        poses.rotations[:, joint] = quaternion_from(own)
        done = turn
