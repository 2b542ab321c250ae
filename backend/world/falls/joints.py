"""A rag doll's joints, and how far each can turn. They follow from any skeleton's limbs, neck and spine."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..body.neck import neck_of
from ..body.skeleton import HIPS, Limb, Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import cross, dot, matrix_from, quaternion_from, swing, transposed, unit
from ..solver.figure import figure_of

# Degrees that a joint can turn from the middle of its range, twist included.
_UPRIGHT_HIP = 75.0
_UPRIGHT_SHOULDER = 105.0
_LEVEL_LIMB = 70.0  # a hip or a shoulder of a body whose spine is level
_WRIST_OR_ANKLE = 55.0
_TRUNK = 80.0  # shared by the joints from the hips to the shoulders
_NECK = 75.0  # shared by those from there to the head
_GIRDLE = 20.0  # a collarbone or a pelvic bone
_WING = 135.0  # each joint of one, which folds that far from its spread rest pose
_OTHER = 35.0  # a tail's joint, a jaw or a finger
_LEAST_BEND = 2.0  # of a knee or an elbow, from straight
_MOST_BEND = 145.0
# Where an upright body's left thigh and upper arm point, in the middle of their ranges.
_MIDDLE_THIGH = np.array([0.15, -0.8, 0.55])
_MIDDLE_ARM = np.array([0.7, -0.55, 0.4])


class Joints(NamedTuple):
    """B joints that turn every way, and H that are hinges. Any other joint is welded to its parent."""

    balls: Array  # (B,)
    middles: Array  # (B, 3, 3) the rotation at the middle of each one's range
    cones: Array  # (B,) radians from that
    hinges: Array  # (H,)
    axes: Array  # (H, 3)
    ranges: Array  # (H, 2) radians from the rest pose

    def ball_turns(self, rotations: Array) -> Array:
        """From a pose's `rotations` (..., P, 4), each ball's quaternion (..., B, 4) from the middle of its range."""
        return quaternion_from(transposed(self.middles) @ matrix_from(rotations[..., self.balls, :]))

    def hinge_angles(self, rotations: Array) -> Array:
        """From those, the radians (..., H) that each hinge has turned about its axis."""
        turns = rotations[..., self.hinges, :]
        turns = np.where(turns[..., :1] < 0, -turns, turns)
        sines = dot(turns[..., 1:], self.axes)[..., 0]
        return 2 * np.vectorize(math.atan2, otypes=[float])(sines, turns[..., 0])


def angles_of(turns: Array) -> Array:
    """The radians (...,) by which quaternions (..., 4) turn."""
    return 2 * np.arccos(np.minimum(np.abs(turns[..., 0]), 1.0))


def angles_between(one: Array, other: Array) -> Array:
    """The radians (...,) from some quaternions (..., 4) to others."""
    return angles_of(dot(one, other))  # that product is the first number of the turn between them


@lru_cache(maxsize=64)
def joints_of(skeleton: Skeleton) -> Joints:
    hinges = np.array([limb.middle for limb in skeleton.limbs])
    axes = figure_of(skeleton).hinges[hinges]
    balls = np.array([joint for joint in skeleton.flesh[1:] if len(skeleton.children[joint]) and joint not in hinges])
    middles = np.tile(np.eye(3), (len(skeleton.names), 1, 1))
    degrees = _spine_limits(skeleton)
    for limb in skeleton.limbs:
        degrees[skeleton.subtrees[limb.end]] = _WRIST_OR_ANKLE
        degrees[limb.upper] = _LEVEL_LIMB
        if not skeleton.is_long:
            is_leg = limb in skeleton.legs
            degrees[limb.upper] = _UPRIGHT_HIP if is_leg else _UPRIGHT_SHOULDER
            middles[limb.upper] = pointing(skeleton, limb, _MIDDLE_THIGH if is_leg else _MIDDLE_ARM)
    bends = np.array([_rest_bend(skeleton, limb, axis) for limb, axis in zip(skeleton.limbs, axes, strict=True)])
    ranges = np.radians([_LEAST_BEND, _MOST_BEND]) - bends[:, None]
    return Joints(balls, middles[balls], np.radians(degrees[balls]), hinges, axes, ranges)


def pointing(skeleton: Skeleton, limb: Limb, way: Array) -> Array:
    """The rotation with which a limb's upper bone points this way, mirrored if it is on the right."""
    side = math.copysign(1.0, skeleton.rest[limb.middle, 0])
    return swing(skeleton.offsets[limb.middle], way * (side, 1.0, 1.0))


def _spine_limits(skeleton: Skeleton) -> Array:
    """Degrees (P,) for each joint that is not part of a limb."""
    degrees = np.full(len(skeleton.names), _OTHER)
    carries_limb = skeleton.ancestry[[limb.upper for limb in skeleton.limbs]].any(0)
    carries_head = skeleton.ancestry[neck_of(skeleton).head] > 0
    carries_head[: HIPS + 1] = False
    degrees[carries_limb] = _GIRDLE
    degrees[skeleton.wing_joints] = _WING
    for chain, total in ((carries_head & carries_limb, _TRUNK), (carries_head & ~carries_limb, _NECK)):
        degrees[chain] = total / max(chain.sum(), 2)
    return degrees


def _rest_bend(skeleton: Skeleton, limb: Limb, axis: Array) -> float:
    """Radians from straight."""
    upper, lower = unit(skeleton.offsets[[limb.middle, limb.end]])
    return math.atan2(cross(upper, lower) @ axis, upper @ lower)
