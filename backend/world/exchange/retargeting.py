"""Plays a body's poses on someone else's rig, which keeps its own proportions, with the feet planted again."""

from collections.abc import Iterator, Mapping

import numpy as np

from ...errors import MarionetteError, suggest
from ..body.bridge import Pose, pose_points, world_rotations
from ..body.rig_tidying import facing_from, up_from
from ..body.rig_tree import Rig
from ..body.skeleton import HIPS, ROOT, Leg, Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import UP, cross, length, rotate, swing, unit
from ..terrain.terrain import Terrain
from .front_legs import FrontLegs
from .hands import Forearm, posed_fingers
from .rig_poses import RigPose, RigSkin, reach_with_legs
from .skin_grounding import SkinGrounding

_FRAMES_AT_ONCE = 32
_MAX_CROUCH = 0.4  # of the leg's length, for short legs to reach a long stride
_NEAR_TOE = 0.1  # of the leg's length
_SOLE = 0.2  # of the thigh's height, under which a bone is a foot


class Retargeter:
    def __init__(
        self,
        skeleton: Skeleton,
        rig: Rig,
        bone_map: Mapping[str, str],
        skin: RigSkin | None = None,
        origin: Array | None = None,
    ) -> None:
        """The soles are those of the `skin`. Without one they are at the rig's `origin`, if that is under its toes."""
        self._skeleton, self.rig, self.bones = skeleton, rig, _numbered(skeleton, rig, bone_map)
        self._legs = np.array([[self.bones[j] for j in (leg.upper, leg.middle, leg.end)] for leg in skeleton.legs])
        self.feet = [self.bones.get(leg.foot, self.bones[leg.end]) for leg in skeleton.legs]
        own, theirs = skeleton.rest[skeleton.leg_joints[:3].T], rig.heads[self._legs]
        self._facing = facing_from(theirs[0, 0] - theirs[1, 0], up_from(theirs[0, 0] - rig.heads[self.feet[0]]))
        self._standing = rig.turned(self._facing)
        self.toe_bones = [self._toe_bone(foot) for foot in self.feet]
        self._sources = {bone: joint for joint, bone in self.bones.items()}
        self.size = float(_limb_length(theirs) / _limb_length(own))  # of the rig's legs, as a share of the body's
        self.toes = np.array([self._toe(*each) for each in zip(skeleton.legs, self.feet, self.toe_bones, strict=True)])
        self._floor = self._floor_under(skin, origin)
        self.hip_height = float(self._standing.heads[self._legs[:, 0], 1].mean() - self._floor)
        for leg, foot in zip(skeleton.legs, self.feet, strict=True):
            if leg.foot not in self.bones and self._standing.heads[foot, 1] - self._floor < _SOLE * self.hip_height:
                self._sources[foot] = leg.foot  # two bones and a foot, for a body with more
        if any(leg.foot != leg.end for leg in skeleton.legs):  # the two upper bones are then not the whole leg
            self.size = self.hip_height / skeleton.leg_length
        self.to_rest = self._alignments()
        self.fingers, self.fist, self.forearms = self._hands()
        self.front_legs = FrontLegs(self._standing, self._facing, self._legs, self.bones, self._floor)
        more = [*(toe for toe in self.toe_bones if toe is not None), *(b for leg in self.front_legs.legs for b in leg)]
        self.joints = sorted({*(bone for joint, bone in self.bones.items() if joint != ROOT), *more})  # that turn
        below = [bone for bone in self.joints if bone in rig.subtree(self.bones[HIPS])]
        feet = [*self.feet, *(leg[2] for leg in self.front_legs.legs)]
        self._grounding = skin and SkinGrounding(rig, skin, below, feet, self.hip_height)

    def __call__(self, pose: Pose) -> tuple[Array, Array]:
        """Every bone's head (F, B, 3), and its turn (F, B, 3, 3) from the rig's rest pose into the world."""
        pieces = list(self.in_pieces(pose))
        return np.concatenate([each.heads for each in pieces]), np.concatenate([each.turns for each in pieces])

    def in_pieces(self, pose: Pose, terrain: Terrain | None = None, rows: Array | None = None) -> Iterator[RigPose]:
        """The poses, or those `rows` of them, a few at a time. With a `terrain`, the skin is kept out of it."""
        rows, front = np.arange(len(pose.root)) if rows is None else rows, self.front_legs
        paws = front.paths(self._skeleton, pose, self.size, terrain or Terrain.flat()) if front.legs else None
        for piece in np.array_split(rows, 1 + len(rows) // _FRAMES_AT_ONCE):
            posed = self._posed(pose[piece])
            if paws is not None:
                front.step(posed, paws[piece])
            if terrain and self._grounding:
                self._grounding.lift(posed, terrain, pose.root[piece])
            yield posed

    def _posed(self, pose: Pose) -> RigPose:
        skeleton, rig = self._skeleton, self.rig
        points, source = pose_points(skeleton, pose), world_rotations(skeleton, pose)
        turns = np.tile(np.eye(3), (len(points), len(rig.names), 1, 1))
        for bone, parent in enumerate(rig.parents):
            if bone in self._sources:
                turns[:, bone] = source[:, self._sources[bone]] @ self.to_rest[bone]
            elif bone in self.fingers:
                turns[:, bone] = turns[:, parent] @ self.fingers[bone]
            elif parent >= 0:
                turns[:, bone] = turns[:, parent]
        for forearm in self.forearms:
            forearm.roll(turns)
        root, middle, hips = points[:, ROOT], points[:, skeleton.leg_joints[0]].mean(1), self.bones[HIPS]
        middle[:, 1] = root[:, 1] + self.size * (middle[:, 1] - root[:, 1])
        placed = {hips: middle + rotate(turns[:, hips], rig.heads[hips] - rig.heads[self._legs[:, 0]].mean(0))}
        posed = RigPose(rig, turns, placed | ({self.bones[ROOT]: root} if ROOT in self.bones else {}))
        lifts = (self.toes @ self._facing[1] - self._floor) - skeleton.rest[skeleton.toes, 1]
        shifts = points[:, skeleton.toes] + lifts[:, None] * UP - posed.carried(self.feet, self.toes)
        reach_with_legs(posed, self._legs, shifts, hips, _MAX_CROUCH * self.size * skeleton.leg_length)
        return posed

    def _alignments(self) -> dict[int, Array]:
        """What turns each bone into the body's rest pose. Limbs are pointed like its limbs, for an A-pose."""
        turns, rig, skeleton = dict.fromkeys(self.bones.values(), self._facing), self.rig, self._skeleton
        for limb in (limb for limb in skeleton.limbs if {limb.upper, limb.middle, limb.end} <= set(self.bones)):
            upper, middle, end = (self.bones[joint] for joint in (limb.upper, limb.middle, limb.end))
            first, second = unit(np.diff(self._standing.heads[[upper, middle, end]], axis=0))
            if limb in skeleton.legs and cross(first, second)[0] < -0.2:
                self._sources[middle] = limb.upper  # a bird's leg bends backwards, and only to reach the ground
                continue
            turn = self._facing
            for joint, after in ((limb.upper, limb.middle), (limb.middle, limb.end)):
                bone = rig.heads[self.bones[after]] - rig.heads[self.bones[joint]]
                turn = turns[self.bones[joint]] = swing(turn @ bone, skeleton.offsets[after]) @ turn
            if limb in skeleton.arms:  # a hand goes with its arm, but a foot is flat in any rest pose
                turns[end] = turn
        return turns

    def _hands(self) -> tuple[dict[int, Array], Array | None, list[Forearm]]:
        """Only a body with a weapon has hands; a creature's claws are left as they rest."""
        skeleton, fingers, fist, forearms = self._skeleton, dict[int, Array](), None, []
        for arm, side in zip(skeleton.arms if skeleton.weapon_points else (), (1, -1), strict=False):
            if arm.middle in self.bones and arm.end in self.bones:
                grips = skeleton.parents[-skeleton.weapon_points] == arm.end
                turns, middle = posed_fingers(self.rig, self.bones[arm.end], side, grips)
                fingers, fist = fingers | turns, middle if grips else fist
                forearms.append(Forearm(self.rig, self.bones[arm.middle], self.bones[arm.end], side))
        return fingers, fist, forearms

    def _toe_bone(self, foot: int) -> int | None:
        """The foot's child that lies furthest ahead of it."""
        ahead = self._standing.heads[:, 2] - self._standing.heads[foot, 2]
        return max((bone for bone in self.rig.children[foot] if ahead[bone] > 0), key=ahead.__getitem__, default=None)

    def _toe(self, leg: Leg, foot: int, toe: int | None) -> Array:
        """The point that is planted: the toe's first joint that lies near the body's, or else the foot's tail."""
        if toe is not None:
            rest, bones = self._skeleton.rest, self.rig.subtree(toe)
            ahead = self._standing.heads[bones, 2] - self._standing.heads[self.bones[leg.upper], 2]
            off = np.abs(ahead / self.size - rest[leg.toe, 2] + rest[leg.upper, 2]) / self._skeleton.leg_length
            return self.rig.heads[bones[np.maximum(off, _NEAR_TOE).argmin()]]
        # An importer points the tail of a last bone just anywhere.
        _, up, ahead = self._standing.tails[foot] - self._standing.heads[foot]
        usual = self.size * (self._skeleton.rest[leg.toe] - self._skeleton.rest[leg.foot]) @ self._facing
        return self.rig.tails[foot] if ahead > max(up, 0) else self.rig.heads[foot] + usual

    def _floor_under(self, skin: RigSkin | None, origin: Array | None) -> float:
        """The height of the soles at rest."""
        up = self._facing[1]
        if skin and len(soles := skin.points[np.isin(skin.owners, self.rig.subtree(self._legs[0, 2]))]):
            return float((soles @ up).min())
        toes, likely = float((self.toes @ up).min()), self.size * self._skeleton.rest[self._skeleton.toes[0], 1]
        marks = [self.rig.heads[self.rig.line(self.bones[HIPS])[0]], *([] if origin is None else [origin])]
        return next((float(mark @ up) for mark in marks if 0 <= toes - mark @ up < 2.5 * likely), toes - likely)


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
