"""The geometry of a limb of two bones on F frames: where its pole goes, how its knee answers, and how a foot rolls.

"Knee" stands for the elbow too.
"""

from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array
from ...geometry.rotations import cross, dot, length, smoothstep, unit
from .landmarks import runs_of

_NEARLY_STRAIGHT = 0.02  # of the limb's length: a knee so near to its line does not show which way it points
_MOST_ROLL = np.radians(80)


class Joints(NamedTuple):
    """Each is (F, 3), in metres."""

    top: Array
    knee: Array
    end: Array

    @property
    def line(self) -> Array:
        """The direction from the top to the end."""
        return unit(self.end - self.top)

    @property
    def bend(self) -> Array:
        """The shortest way from that line to the knee."""
        return self.across(self.knee - self.top)

    @property
    def reach(self) -> Array:
        """The length (F, 1) of both bones."""
        return length(self.knee - self.top) + length(self.end - self.knee)

    def across(self, vectors: Array) -> Array:
        """Return the vectors less their part along the line."""
        return vectors - dot(vectors, self.line) * self.line


def knee_direction(joints: Joints, natural: Array) -> Array:
    """Return the way (F, 3) that the knee points, which stays on its `natural` side if the limb bends backwards."""
    forward = unit(joints.across(natural))
    ahead = dot(joints.bend, forward)
    aside: Array = joints.bend - ahead * forward
    return unit(aside + forward * np.hypot(np.maximum(ahead, 0), _NEARLY_STRAIGHT * joints.reach))


def pole_side(joints: Joints) -> Array:
    """Return 1 (F, 1) where the pole goes on the knee's side, or else -1.

    Blender points the front of the upper bone at the pole. In a limb that is folded tightly, that faces backwards.
    """
    return np.where(dot(joints.knee - joints.top, joints.line) < 0, -1.0, 1.0)


def pole_place(joints: Joints, direction: Array) -> Array:
    """Return a place (F, 3) for the pole: a limb's length from the middle of its line."""
    return (joints.top + joints.end) / 2 + joints.reach * direction


def swivel_towards(joints: Joints, wanted: Array) -> Array:
    """Return the radians (F,) about its line that turn the knee the `wanted` way. They fade as the limb straightens."""
    angle = np.arctan2(dot(cross(joints.bend, wanted), joints.line), dot(joints.bend, wanted))
    return (angle * smoothstep(length(joints.bend) / (_NEARLY_STRAIGHT * joints.reach)))[:, 0]


def knee_responses(joints: Joints, pole: Array, tolerance: float) -> Array:
    """Return three matrices (3, F, 3, 3): how the knee moves when the top, the end or the pole moves a little.

    A straight limb's knee answers without bound, so its answer is averaged over a move of `tolerance` metres.
    """
    line = joints.line
    span = np.maximum(length(joints.end - joints.top), tolerance)
    height = length(joints.bend)
    knee_share = dot(joints.knee - joints.top, line) / span
    pole_share = dot(pole - joints.top, line) / span
    to_pole = joints.across(pole - joints.top)
    outward = unit(to_pole)
    sideways = cross(line, outward)
    swivel = dot(joints.bend, outward) / np.maximum(length(to_pole), tolerance)

    def passing(source: Array, result: Array) -> Array:
        return result[:, :, None] * source[:, None, :]

    straightening = knee_share * (1 - knee_share) * span / (height + tolerance / 2)
    tilt = height / span
    of_end = passing(line, (1 - knee_share) * line - straightening * outward)
    of_end += passing(outward, knee_share * outward - tilt * line)
    of_end += passing(sideways, (knee_share - swivel * pole_share) * sideways)
    of_pole = passing(sideways, swivel * sideways)
    return np.array([np.eye(3) - of_end - of_pole, of_end, of_pole])


def foot_roll(pitch: Array, is_planted: Array, fade: float) -> Array:
    """Return the radians (F,) of a foot's `pitch` that its roll control plays.

    That is all of it while the foot is planted. In the air it eases to nothing within `fade` frames.
    """
    roll = np.clip(pitch, -_MOST_ROLL, _MOST_ROLL) * is_planted
    for swing in runs_of(~is_planted):
        frames = min(fade, len(swing) + 1)
        eased = 1 - smoothstep(np.arange(1, len(swing) + 1) / frames)
        if swing.start > 0:
            roll[swing] += roll[swing.start - 1] * eased
        if swing.stop < len(roll):
            roll[swing] += roll[swing.stop] * eased[::-1]
    return roll
