"""One captured take on a body: its poses, the root that goes under them, and which feet are down."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...world.body.performers.postures import Posture
from ...world.body.skeleton import HIPS, Skeleton
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import LEVEL, bearing, rotate, yaw_matrix
from ..rigs.recipe import other_side
from .signals import smoothed, speeds, velocities

_ROOT_SECONDS = 0.22  # over which the root follows the hips
_HEADING_SECONDS = 0.2
# In leg lengths:
_LOW = 0.1  # the height of a sole that may be standing. A studio's floor is off by centimetres
_STANDING = 0.55  # each second, under which a low sole stands
_STANDING_PER_PACE = 0.2  # and that share of the body's own speed more
_FLICKER_SECONDS = 0.025
_MIRROR = np.array([-1.0, 1.0, 1.0])


@dataclass(frozen=True, eq=False)
class Captured:
    """Its arrays have a row for each of F samples, at the rate of a rig's."""

    name: str
    posture: Posture  # in the world, with the floor at height 0

    @property
    def skeleton(self) -> Skeleton:
        return self.posture.skeleton

    def __len__(self) -> int:
        return len(self.posture.hips)

    @cached_property
    def points(self) -> Array:
        return self.posture.points

    @cached_property
    def roots(self) -> Array:
        thighs = self.skeleton.leg_joints[0]
        under = self.points[:, thighs].mean(1) - self.skeleton.rest[thighs].mean(0)
        return smoothed(under, _ROOT_SECONDS) * LEVEL

    @cached_property
    def yaws(self) -> Array:
        """The way that the hips face, without their swing. It does not wrap."""
        return smoothed(np.unwrap(bearing(self.posture.turns[:, HIPS, :, 2])), _HEADING_SECONDS)

    @cached_property
    def local_points(self) -> Array:
        """(F, P, 3) in the root's frame."""
        return (self.points - self.roots[:, None]) @ yaw_matrix(self.yaws)

    @cached_property
    def velocity(self) -> Array:
        """The root's (F, 3) in its own frame, in metres a second."""
        return rotate(yaw_matrix(-self.yaws), velocities(self.roots))

    @cached_property
    def pace(self) -> Array:
        """The root's speed (F,) in leg lengths a second."""
        return speeds(self.roots) / self.skeleton.leg_length

    @cached_property
    def sole_heights(self) -> Array:
        """(F, legs) in leg lengths."""
        feet = self.skeleton.feet
        return (self.points[:, feet, 1] - self.skeleton.rest[feet, 1]).min(2) / self.skeleton.leg_length

    @cached_property
    def is_foot_still(self) -> Array:
        """(F, legs) whether some part of a foot stays where it is."""
        slowest = speeds(self.points[:, self.skeleton.feet]).min(2) / self.skeleton.leg_length
        return smoothed(slowest, _FLICKER_SECONDS) < _STANDING + _STANDING_PER_PACE * self.pace[:, None]

    @cached_property
    def contacts(self) -> Array:
        """(F, legs)"""
        return self.is_foot_still & (self.sole_heights < _LOW)

    @cached_property
    def mirrored(self) -> "Captured":
        """The same take with left and right changed over. A weapon stays in its hand."""
        skeleton = self.skeleton
        joints = {name: joint for joint, name in enumerate(skeleton.names)}
        twins = [joints.get(other_side(name), joint) for name, joint in joints.items()]
        turns = self.posture.turns[:, twins] * _MIRROR * _MIRROR[:, None]
        for joint in range(skeleton.flesh[-1] + 1, len(skeleton.names)):
            turns[:, joint] = turns[:, skeleton.parents[joint]]
        return Captured(self.name, Posture(skeleton, self.posture.hips * _MIRROR, turns))
