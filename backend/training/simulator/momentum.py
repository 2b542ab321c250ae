"""What a clip cannot know: a body leans the way that it accelerates, and its tail comes round after it."""

import numpy as np

from ...world.body.bridge import Pose
from ...world.body.kinematics import turn_subtree
from ...world.body.skeleton import HIPS, Skeleton
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import UP, about_axis, cross, length, unit, without_flips, yaw_matrix
from ...world.state import STEP_RATE

_LEAN, _MOST_LEAN = 0.035, 0.2  # radians for each metre a second squared, and at most
_LEAN_STEPS = 3.0
_TRAILING_STEPS = 1.1  # for a leg of a metre
_TAIL_STEPS, _MOST_TAIL = 6.0, 0.9  # by which a tail's tip is behind the heading, and radians at most


def follow_through(skeleton: Skeleton, points: Array, motion: Array, leaning: Array) -> Array:
    """Change `points` (T, P, 3) of consecutive steps, in the root's frame. Returns how far to move the feet back.

    `leaning` (T,) is how much of the lean counts: an attack or a roll has its own.
    """
    toes = points[:, skeleton.toes]
    velocity = motion[:, :3] * [1.0, 0.0, 1.0]
    change = np.diff(velocity, axis=0, prepend=velocity[:1]) + motion[:, 3:] * cross(UP, velocity)
    push: Array = _lagging(_lagging(change * leaning[:, None], _LEAN_STEPS / 2), _LEAN_STEPS / 2) * STEP_RATE**2
    push[:, 2] *= 0.3 if skeleton.is_long else 1.0  # a level body that pitches drives its nose into the ground
    angles = _MOST_LEAN * np.tanh(_LEAN * length(push)[:, 0] / _MOST_LEAN)
    turn_subtree(skeleton, points, HIPS, about_axis(cross(UP, push) + 1e-9, angles))

    tail = [joint for joint in tail_of(skeleton) if len(skeleton.children[joint])]
    heading = np.cumsum(motion[:, 3:], axis=0)
    for joint in tail:
        behind, most = _lagging(heading, _TAIL_STEPS / len(tail)), _MOST_TAIL / len(tail)
        turn_subtree(skeleton, points, joint, yaw_matrix(most * np.tanh((behind - heading)[:, 0] / most)))
        heading = behind
    return toes - points[:, skeleton.toes]


def tail_of(skeleton: Skeleton) -> list[int]:
    return [joint for joint, name in enumerate(skeleton.names) if name.startswith("tail")]


def trail(skeleton: Skeleton, poses: Pose, striking: Array) -> None:
    """The tail takes up each of the poses (T) a little late, but for the share (T,) in which it strikes."""
    tail = [joint for joint in tail_of(skeleton) if len(skeleton.children[joint])]
    turns = without_flips(poses.rotations[:, tail])
    late = _lagging(_lagging(turns, _TRAILING_STEPS * skeleton.leg_length), _TRAILING_STEPS * skeleton.leg_length)
    poses.rotations[:, tail] = unit(late + striking[:, None, None] * (turns - late))


def give_way(skeleton: Skeleton, points: Array, sway: Array) -> Array:
    """Change `points` (T, P, 3) for a blow's `Recoil.sway` (T, 5). Returns how far to move the feet back.

    The hips go with the push and sink, and the spine bends with it: most for a blow at the head.
    """
    toes, size = points[:, skeleton.toes], skeleton.leg_length
    push, high = (np.insert(sway[:, first : first + 2], 1, 0.0, axis=1) for first in (0, 2))
    head = skeleton.torso[skeleton.rest[skeleton.torso, 1:].sum(1).argmax()]
    spine = [joint for joint in np.flatnonzero(skeleton.ancestry[head]) if HIPS <= joint != head]
    for joint in spine:
        axis = cross(unit(points[:, head] - points[:, joint]), 0.4 * push + 0.3 * high) / len(spine)
        if skeleton.is_long:  # it rolls with a blow from the side, and its neck whips back under one from behind
            axis += cross(UP, push * [0.25, 0, 0]) if joint == HIPS else cross(push * [0, 0, 0.7], UP) / len(spine)
        turn_subtree(skeleton, points, joint, about_axis(axis + 1e-9, length(axis)[:, 0]))
    points[:, HIPS:] += size * (0.13 * push - 0.04 * high - 0.09 * length(push) * UP)[:, None]
    return toes - points[:, skeleton.toes]


def _lagging(values: Array, steps: float) -> Array:
    """Values (T, K) that follow these `steps` behind."""
    lagging = values.copy()
    for row in range(1, len(values)):
        lagging[row] += (lagging[row - 1] - values[row]) * steps / (1 + steps)
    return lagging
