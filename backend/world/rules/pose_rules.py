"""The rules that correct one body's pose inside the loop, in their order. Each row (N) is another fight.

They edit joint positions, as the state holds them, so a step needs no forward kinematics.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..body.actions import Playing
from ..body.bridge import fit_rigid
from ..body.kinematics import point_elbows
from ..body.skeleton import Skeleton
from ..choreography.choreography import Rules
from ..geometry.arrays import Array
from ..geometry.rows import Rows
from ..terrain.terrain import Terrain
from .easing import Easer
from .feet import bearing_feet, plant
from .ground import collide
from .inertia import Follower, Smoother, clip_jolts, jolt_limits
from .walls import deflect

_EASY_CADENCE = 1.1  # a gait that is driven faster than this has to stop and start its feet much harder than its clip


@dataclass(frozen=True, eq=False)
class Memory(Rows):
    """What the rules carry from one step to the next."""

    joints: Follower
    elbows: Array  # (N, arms, 3) where they point
    standing: Array  # (N, legs)
    twists: Array  # (N, K) radians
    last_twists: Array
    age: Array  # (N,) steps

    def next(self, points: Array, raw: Array, elbows: Array, standing: Array, twists: Array) -> "Memory":
        return Memory(self.joints.arrived(points, raw), elbows, standing, twists, self.twists, self.age + 1)


class PoseRules:
    def __init__(self, switches: Rules, skeleton: Skeleton, terrain: Terrain) -> None:
        self._switches, self._skeleton, self._terrain = switches, skeleton, terrain
        self._smoother, self._easer = Smoother(skeleton), Easer(skeleton, terrain)

    def resting(self, points: Array, facing: Array) -> Memory:
        """For bodies that begin in the poses `points` (N, P, 3). `facing` is their roots' rotations."""
        skeleton, twists = self._skeleton, self._easer.twists(fit_rigid(self._skeleton, points), facing)
        elbows, standing = np.zeros((len(points), len(skeleton.arms), 3)), np.zeros((len(points), len(skeleton.legs)))
        return Memory(Follower.resting(points), elbows, standing > 0, twists, twists, np.zeros(len(points)))

    def __call__(
        self,
        memory: Memory,
        raw: Array,
        facing: Array,
        contact: Array,
        playing: Sequence[tuple[Playing, float]],
        slack: Array,
    ) -> tuple[Array, Array, Memory]:
        """The network's world points `raw`, corrected, which feet are planted, and the memory for the next step.

        `playing` has each body's pace too. With less `slack` (N,), a foot steps sooner to keep up with the pose.
        """
        switches, skeleton, joints = self._switches, self._skeleton, memory.joints
        elbows, standing, twists, planted = memory.elbows, contact, memory.twists, contact
        points = self._smoother(joints, raw) if switches.inertia else raw.copy()
        if switches.rigid:
            points = fit_rigid(skeleton, points)
            if switches.inertia:
                elbows = point_elbows(skeleton, points, raw, elbows)
        if switches.feet:
            toes = Follower(*(each.take(skeleton.toes, 1) for each in vars(joints).values()))
            size = slack[:, None] * skeleton.leg_length
            standing = bearing_feet(toes, raw.take(skeleton.toes, 1), memory.standing, contact, size)
            limits = np.array([_haste(*each) * jolt_limits(*each) for each in playing])
            standing, planted = plant(skeleton, self._terrain, points, raw, toes, standing, limits)
        if switches.ground:
            collide(skeleton, self._terrain, points)
        if switches.inertia and switches.rigid:
            jolts = np.array([clip_jolts(now, 0.0) for now, _ in playing])
            jolts[memory.age < 2] = np.inf  # a jolt takes three poses
            onward = joints.points + joints.velocity, 2 * twists - memory.last_twists
            points, twists = self._easer(points, raw, facing, planted, jolts, *onward)
        if switches.walls:
            deflect(skeleton, self._terrain, points)
        return points, planted, memory.next(points, raw, elbows, standing, twists)

    def remembered(self, memory: Memory, points: Array, raw: Array, facing: Array, planted: Array) -> Memory:
        """With `points` as this step's result, where the network wanted `raw`, so that the next step joins on."""
        return memory.next(points, raw, memory.elbows, planted, self._easer.twists(points, facing))


def _haste(playing: Playing, pace: float) -> float:
    return max(playing.rate(pace) / _EASY_CADENCE, 1.0) ** 3 if playing.action.loops else 1.0
