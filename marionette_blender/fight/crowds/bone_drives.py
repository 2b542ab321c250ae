"""How an extra's armature follows its skeleton. Each bone is fixed to one joint, so a pose is a few array products.

That is worked out once for each look and kept on the armature, so playing needs neither its rig nor its map.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ....backend.world.body.bridge import Pose, pose_points, world_rotations
from ....backend.world.body.skeleton import HIPS, Skeleton
from ....backend.world.exchange.retargeting import Retargeter
from ....backend.world.geometry import axes
from ....backend.world.geometry.arrays import Array
from ....backend.world.geometry.rotations import quaternion_from, rotate, transposed, unit

_DRIVE = "marionette_drive"  # on an armature's data
_TRIAL_TURN = 0.25  # how far each joint is turned, to see which bones follow it


@dataclass(frozen=True)
class BoneDrive:
    """For B bones, in the order of the pose's. Lengths are metres, and directions are the state's."""

    joints: Array  # (B,) that each follows
    turns: Array  # (B, 3, 3) from the rig's rest pose to that of the skeleton
    offsets: Array  # (B, 3) from its joint, in that pose
    parents: Array  # (B,) or -1
    heads: Array  # (B, 3) at the rig's rest
    own_axes: Array  # (B, 3, 3) at that rest
    world: Array  # (4, 4) the matrix of an armature at that rest, in metres and Blender's axes

    @classmethod
    def generated(cls, rig: Any, skeleton: Skeleton) -> "BoneDrive":
        joints = np.array([skeleton.names.index(bone.name) for bone in rig.pose.bones])
        unturned = np.tile(np.eye(3), (len(joints), 1, 1))
        return cls(joints, unturned, np.zeros((len(joints), 3)), *_rest_of(rig, np.eye(4)), np.eye(4))

    @classmethod
    def retargeted(cls, rig: Any, world: Array, skeleton: Skeleton, mover: Retargeter) -> "BoneDrive":
        """A bone that `mover` turns by several joints, as it does a forearm's twist, follows the nearest of those."""
        rotations = np.zeros((2, len(skeleton.names), 4))
        rotations[..., 0] = 1.0
        turning = np.setdiff1d(skeleton.flesh, skeleton.leaves)
        rotations[1, turning, 1:] = np.random.default_rng(0).uniform(-_TRIAL_TURN, _TRIAL_TURN, (len(turning), 3))
        trials = Pose(np.zeros((2, 3)), np.tile(skeleton.rest[HIPS], (2, 1)), unit(rotations))
        bones = [mover.rig.names.index(bone.name) for bone in rig.pose.bones]
        heads, turns = (each[:, bones] for each in mover(trials))
        misfits = np.abs(world_rotations(skeleton, trials[1]) @ turns[0, :, None] - turns[1, :, None]).sum((2, 3))
        joints = misfits.round(4).argmin(1)
        return cls(joints, turns[0], heads[0] - pose_points(skeleton, trials[0])[joints], *_rest_of(rig, world), world)

    @classmethod
    def of(cls, rig: Any) -> "BoneDrive":
        stored, count = rig.data[_DRIVE], len(rig.pose.bones)
        shapes = (count,), (count, 3, 3), (count, 3), (count,), (count, 3), (count, 3, 3), (4, 4)
        return cls(*(np.reshape(stored[name], shape) for name, shape in zip(cls.__annotations__, shapes, strict=True)))

    def keep_on(self, rig: Any) -> None:
        rig.data[_DRIVE] = {name: getattr(self, name).ravel().tolist() for name in self.__annotations__}

    def channels(self, points: Array, turns: Array) -> tuple[Array, Array]:
        """Each bone's quaternion (K, B, 4) and location (K, B, 3), for joints at `points` that have these `turns`."""
        is_top = self.parents < 0
        followed = turns[:, self.joints]
        heads = (
            points[:, self.joints] + rotate(followed, self.offsets) if self.offsets.any() else points[:, self.joints]
        )
        back = transposed(followed[:, self.parents])
        back[:, is_top] = np.eye(3)
        to_own, from_own, rest_places = self._constants
        back = to_own @ back
        from_parents = heads - ~is_top[:, None] * heads[:, self.parents]
        locations = (back @ from_parents[..., None])[..., 0] - rest_places
        return quaternion_from((back @ followed @ from_own).astype(np.float32)), locations

    @cached_property
    def _constants(self) -> tuple[Array, Array, Array]:
        """For each bone: the turn from its parent's joint into its axes, that on to its joint, and its rest place."""
        has_parent = self.parents >= 0
        to_own = np.linalg.inv(self.own_axes)
        parent_turns = np.where(has_parent[:, None, None], self.turns[self.parents], np.eye(3))
        rest_places = rotate(to_own, self.heads - has_parent[:, None] * self.heads[self.parents])
        return to_own @ transposed(parent_turns), self.turns @ self.own_axes, rest_places


def _rest_of(rig: Any, world: Array) -> tuple[Array, Array, Array]:
    """The bones' parents, heads and axes."""
    bones = rig.pose.bones
    parents = np.array([bones.find(bone.parent.name) if bone.parent else -1 for bone in bones])
    rests = world @ np.array([bone.bone.matrix_local for bone in bones])
    return parents, axes.to_state(rests[:, :3, 3]), transposed(axes.to_state(transposed(rests[:, :3, :3])))
