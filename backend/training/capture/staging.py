"""Brings a captured move into a fighter's one stance, so that it begins and ends there and its feet stay planted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...world.body.bridge import Pose
from ...world.body.performers.postures import Posture
from ...world.body.skeleton import ROOT, Skeleton
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import LEVEL, UP, frame_from, length, rotate, smoothstep, yaw_matrix
from ..clips.found import STANCE, Found
from ..rigs.rig_motion import SAMPLE_RATE
from .footage import Footage
from .strikes import line_of

# Each foot's place (x, z) from where it rests, in leg lengths, and its heading in radians. The left one leads.
_FEET = ((0.03, 0.26, -0.2), (-0.07, -0.2, -0.75))
_STEP_HEIGHT = 0.05  # leg lengths
_MOST_DROP = 0.15
_LONGEST_LEG = 0.97  # of a straight one
_KNEE_POINTS = np.array([0.0, 0.3, 1.0])  # in the frame of its foot


@dataclass(frozen=True)
class Stage:
    footage: Footage
    skeleton: Skeleton

    @cached_property
    def stance(self) -> Pose:
        """The mean of all the stances that were found, as one pose (1) on the standard feet."""
        postures = [self.posture(self.cut(found, np.linspace(0, 1, 8))) for found in self.footage.of_kind(STANCE)]
        hips = np.concatenate([each.hips for each in postures]).mean(0, keepdims=True)
        turns = np.concatenate([each.turns for each in postures]).mean(0, keepdims=True)
        posture = Posture(self.skeleton, hips, frame_from(turns[..., 0], turns[..., 1]))
        self.plant(posture, self.ankles[None])
        return pose_of(posture)

    @cached_property
    def ankles(self) -> Array:
        """(legs, 3) in the stance."""
        places = np.array([(x, 0.0, z) for x, z, _ in _FEET])
        return self.skeleton.rest[self.skeleton.leg_joints[2]] + self.skeleton.leg_length * places

    def posture(self, pose: Pose) -> Posture:
        return Posture.of(self.skeleton, pose.hips, pose.rotations)

    def cut(self, found: Found, shares: Array, anchor: int | None = None) -> Pose:
        """What was `found`, at these shares of its time, turned towards its enemy.

        Its hips are given from between its feet, or from the foot of the `anchor` leg, as those lie in the stance.
        """
        take = self.footage.take_of(found)
        back = yaw_matrix(-line_of(take, found))
        ankles = take.points[:, self.skeleton.leg_joints[2]]
        if anchor is None:
            hips = rotate(back, take.posture.hips - ankles.mean(1) * LEVEL)
        else:
            hips = rotate(back, take.posture.hips - ankles[:, anchor] * LEVEL) + self.ankles[anchor] * LEVEL
        turns = back @ take.posture.turns
        turns[:, ROOT] = np.eye(3)
        rows = (found.begins + shares * (found.ends - found.begins)) * SAMPLE_RATE
        return pose_of(Posture(self.skeleton, hips, turns)).resampled(np.minimum(rows, len(take) - 1))

    def plant(self, posture: Posture, ankles: Array, shares: Array | float = 1.0) -> None:
        """Put the feet on `ankles` (F, legs, 3) as the stance turns them, in place, each by its share (F, legs)."""
        skeleton = self.skeleton
        shares = np.broadcast_to(shares, ankles.shape[:2])
        posture.hips = posture.hips - (shares * self._overreach(posture, ankles)).max(1, keepdims=True) * UP
        for number, (leg, (*_, heading)) in enumerate(zip(skeleton.legs, _FEET, strict=True)):
            share, points = shares[:, number, None], posture.points
            goal = points[:, leg.end] + share * (ankles[:, number] - points[:, leg.end])
            bend = points[:, leg.middle] - (points[:, leg.upper] + points[:, leg.end]) / 2
            pole = share * rotate(yaw_matrix(heading), _KNEE_POINTS) + (1 - share) * bend / length(bend).clip(1e-3)
            is_free = share[:, 0] == 0
            kept = posture.turns[is_free].copy()
            posture.place_end(leg, goal, pole)
            foot = posture.turns[:, leg.end] + share[..., None] * (yaw_matrix(heading) - posture.turns[:, leg.end])
            posture.turns[:, skeleton.subtrees[leg.end]] = frame_from(foot[..., 0], foot[..., 1])[:, None]
            posture.turns[is_free] = kept

    def _overreach(self, posture: Posture, ankles: Array) -> Array:
        """Metres (F, legs) by which the hips are too high for each leg to reach its ankle with a soft knee."""
        thighs, knees, ends, _ = self.skeleton.leg_joints
        longest = _LONGEST_LEG * (self.skeleton.lengths[knees] + self.skeleton.lengths[ends])
        ways = posture.points[:, thighs] - ankles
        highest = np.sqrt(np.maximum(longest**2 - length(ways * LEVEL)[..., 0] ** 2, 0.0))
        return np.clip(ways[..., 1] - highest, 0.0, _MOST_DROP * self.skeleton.leg_length)

    def stepping(self, times: Array, way: Array, first: tuple[float, float], second: tuple[float, float]) -> Array:
        """The ankles (F, legs, 3) in a shuffle by a level `way`. The foot on that side goes at the `first` times."""
        leading = int(((self.ankles - self.ankles.mean(0)) @ way).argmax())
        ankles = np.tile(self.ankles, (len(times), 1, 1))
        height = _STEP_HEIGHT * self.skeleton.leg_length if way.any() else 0.0
        for leg, (begins, ends) in ((leading, first), (1 - leading, second)):
            share = np.clip((times - begins) / (ends - begins), 0, 1)[:, None]
            ankles[:, leg] += smoothstep(share) * way + height * np.sin(np.pi * share) * UP
        return ankles


def pose_of(posture: Posture) -> Pose:
    return Pose(np.zeros_like(posture.hips), posture.hips, posture.rotations)


def times_in(seconds: float) -> Array:
    """The moments at which a clip that lasts so long has its samples."""
    return np.linspace(0, seconds, round(2 * SAMPLE_RATE * seconds) + 1)


def bump(times: Array, rises: tuple[float, float], falls: tuple[float, float]) -> Array:
    """(F,) eases from 0 to 1 between the first two times, and back between the last two."""
    up, down = ((times - begins) / (ends - begins) for begins, ends in (rises, falls))
    return smoothstep(up) * (1 - smoothstep(down))


def with_joints_of(pose: Pose, other: Pose, joints: Array, shares: Array) -> Pose:
    """The `pose` (F), with these joints turned as the `other` has them by the `shares` (F,)."""
    rotations = pose.rotations.copy()
    rotations[:, joints] = pose.blended(other, shares).rotations[:, joints]
    return Pose(pose.root, pose.hips, rotations)
