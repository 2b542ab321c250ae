"""Plays a body's poses on someone else's rig, which keeps its own proportions, with the feet planted again."""

from collections.abc import Mapping

import numpy as np

from ...errors import MarionetteError, suggest
from ..body.bone_maps import Rig
from ..body.bridge import Pose, pose_points, world_rotations
from ..body.kinematics import place_feet
from ..body.skeleton import HIPS, ROOT, Leg, Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import UP, bearing, cross, length, rotate, swing, yaw_matrix

_MAX_CROUCH = 0.4  # of the leg's length, for short legs to reach a long stride


class Retargeter:
    def __init__(self, skeleton: Skeleton, rig: Rig, bone_map: Mapping[str, str]) -> None:
        self._skeleton, self._rig, self.bones = skeleton, rig, _numbered(skeleton, rig, bone_map)
        self._legs = np.array([[self.bones[j] for j in (leg.upper, leg.middle, leg.end)] for leg in skeleton.legs])
        self._feet = [self.bones.get(leg.foot, self.bones[leg.end]) for leg in skeleton.legs]
        self._toes = np.array(
            [(rig.heads[rig.children[f][0]] if rig.children[f] else rig.tails[f]) for f in self._feet]
        )
        own, theirs = skeleton.rest[skeleton.leg_joints[:3].T], rig.heads[self._legs]
        self.size = float(_limb_length(theirs) / _limb_length(own))  # of the rig's legs, as a share of the body's
        facing = yaw_matrix(-bearing(cross(theirs[0, 0] - theirs[1, 0], UP)))
        self.to_rest = self._alignments(facing)

    def __call__(self, pose: Pose) -> tuple[Array, Array]:
        """Every bone's head (F, B, 3), and its turn (F, B, 3, 3) from the rig's rest pose into the world."""
        skeleton, rig = self._skeleton, self._rig
        points, source = pose_points(skeleton, pose), world_rotations(skeleton, pose)
        turns = np.tile(np.eye(3), (len(points), len(rig.names), 1, 1))
        joint_of = {bone: joint for joint, bone in self.bones.items()}
        for bone, parent in enumerate(rig.parents):
            if bone in joint_of:
                turns[:, bone] = source[:, joint_of[bone]] @ self.to_rest[bone]
            elif parent >= 0:
                turns[:, bone] = turns[:, parent]
        root, middle = points[:, ROOT], points[:, skeleton.leg_joints[0]].mean(1)
        middle[:, 1] = root[:, 1] + self.size * (middle[:, 1] - root[:, 1])
        heads = self._heads(turns, root, middle)
        hips = self._planted(heads, turns, points)
        return self._heads(turns, root, hips), turns

    def _alignments(self, facing: Array) -> dict[int, Array]:
        """What turns each bone into the body's rest pose. Limbs are pointed like its limbs, for an A-pose."""
        turns, rig, skeleton = dict.fromkeys(self.bones.values(), facing), self._rig, self._skeleton
        for limb in (limb for limb in skeleton.limbs if {limb.upper, limb.middle, limb.end} <= set(self.bones)):
            turn = facing
            for joint, end in ((limb.upper, limb.middle), (limb.middle, limb.end)):
                bone = rig.heads[self.bones[end]] - rig.heads[self.bones[joint]]
                turn = turns[self.bones[joint]] = swing(turn @ bone, skeleton.offsets[end]) @ turn
            if limb in skeleton.arms:  # a hand goes with its arm, but a foot is flat in any rest pose
                turns[self.bones[limb.end]] = turn
        return turns

    def _heads(self, turns: Array, root: Array, middle: Array) -> Array:
        """With the point between the thighs at `middle`."""
        rig, heads, hips = self._rig, np.empty((*turns.shape[:2], 3)), self.bones[HIPS]
        for bone, parent in enumerate(rig.parents):
            if bone == hips:
                heads[:, bone] = middle + rotate(turns[:, bone], rig.heads[bone] - rig.heads[self._legs[:, 0]].mean(0))
            elif bone == self.bones.get(ROOT):
                heads[:, bone] = root
            elif parent < 0:
                heads[:, bone] = rig.heads[bone]
            else:
                heads[:, bone] = heads[:, parent] + rotate(turns[:, parent], rig.heads[bone] - rig.heads[parent])
        return heads

    def _planted(self, heads: Array, turns: Array, points: Array) -> Array:
        """Bends the legs in `turns` so that each toe is where the body's is. Returns the point between the thighs."""
        rig, count = self._rig, len(self._legs)
        toes = heads[:, self._feet] + rotate(turns[:, self._feet], self._toes - rig.heads[self._feet])
        before = np.concatenate([heads[:, self._legs], toes[:, :, None]], axis=2)  # (F, legs, 4, 3)
        middle = before[:, :, 0].mean(1)
        posed = np.concatenate([points[:, :1], middle[:, None], before.reshape(len(heads), -1, 3)], axis=1)
        wanted = (
            points[:, self._skeleton.toes]
            + (self._toe_heights - self._skeleton.rest[self._skeleton.toes, 1])[:, None] * UP
        )
        place_feet(_legs_alone(count), posed, wanted - toes, _MAX_CROUCH * self.size * self._skeleton.leg_length)
        after = posed[:, 2:].reshape(before.shape)
        for leg, bones in enumerate(self._legs.tolist()):
            for part in range(2):
                turn = swing(*(each[:, leg, part + 1] - each[:, leg, part] for each in (before, after)))
                for bone in (bones[part], *rig.below(bones[part], bones[part + 1])[:-1]):
                    turns[:, bone] = turn @ turns[:, bone]
        return posed[:, HIPS]

    @property
    def _toe_heights(self) -> Array:
        """Above the rig's soles. Its own origin marks those if it is just under the toes."""
        rig, heights = self._rig, self._toes[:, 1]
        above = heights - rig.heads[rig.line(self.bones[HIPS])[0], 1]
        likely = self.size * self._skeleton.rest[self._skeleton.toes, 1]
        return np.where((above >= 0) & (above < 2.5 * likely), above, likely)


def _numbered(skeleton: Skeleton, rig: Rig, bone_map: Mapping[str, str]) -> dict[int, int]:
    for name in bone_map.values():
        if name not in rig.names:
            raise MarionetteError(f"the rig has no bone {name!r} that can be keyed; {suggest(name, rig.names[:40])}")
    bones = {joint: rig.names.index(bone_map[name]) for joint, name in enumerate(skeleton.names) if name in bone_map}
    if len(set(bones.values())) < len(bones):
        raise MarionetteError("two joints are mapped to one bone; clear one of them")
    for leg in skeleton.legs:
        for above, joint in ((HIPS, HIPS), (HIPS, leg.upper), (leg.upper, leg.middle), (leg.middle, leg.end)):
            if joint not in bones or (joint != above and not rig.below(bones[above], bones[joint])):
                where = f" under that of {skeleton.names[above]}" * (joint != above)
                raise MarionetteError(f"{skeleton.names[joint]} needs a bone{where}; choose it in the map")
    return bones


def _limb_length(legs: Array) -> float:
    return max(float(length(np.diff(legs, axis=1)).sum()), 1e-9)


def _legs_alone(count: int) -> Skeleton:
    """Root, hips, and four points a leg: all that `place_feet` looks at."""
    firsts, size = range(2, 2 + 4 * count, 4), 2 + 4 * count
    parents = (-1, ROOT, *(parent for first in firsts for parent in (HIPS, first, first + 1, first + 2)))
    legs = tuple(Leg(first, first + 1, first + 2, (0.0, 0.0, 1.0), first + 2, first + 3) for first in firsts)
    return Skeleton(tuple(map(str, range(size))), parents, np.zeros((size, 3)), np.zeros(size), legs, (), (), ())
