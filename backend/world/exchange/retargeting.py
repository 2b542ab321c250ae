"""Plays poses on someone else's rig, which keeps its own proportions.

Those of a skeleton that was fitted to the rig are played exactly. For any other, the feet are planted again.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from ...errors import MarionetteError, suggest
from ..body.bridge import Pose, pose_points, world_rotations
from ..body.rigs.rig_tidying import facing_from, up_from
from ..body.rigs.rig_tree import Rig
from ..body.rigs.wing_bones import find_wings
from ..body.skeleton import HIPS, ROOT, Leg, Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import UP, cross, frame_from, length, quaternion_from, rotate, swing, transposed, unit
from ..terrain.terrain import Terrain
from .front_legs import FrontLegs
from .hands import Forearm, posed_fingers
from .rig_poses import RigPose, RigSkin, reach_with_legs
from .skin_clearance import SkinClearance, on_rows
from .toes import Toes

_FRAMES_AT_ONCE = 32
_MAX_CROUCH = 0.4  # of the leg's length, for short legs to reach a long stride
_NEAR_TOE = 0.1  # of the leg's length
_LONGEST_FOOT = 1.5  # against the body's
_SAME = 0.005  # of the leg's length, within which a skeleton's joints are the rig's
_ON_GROUND = 0.04  # of the thigh's height
_ASTRAY = 0.002  # metres that a sole is left off its place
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
        own = skeleton.rest[skeleton.leg_joints[:3].T]
        theirs = rig.heads[self._legs]
        self.facing = facing_from(theirs[0, 0] - theirs[1, 0], up_from(theirs[0, 0] - rig.heads[self.feet[0]]))
        self._standing = rig.turned(self.facing)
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
        self.displaced, self.is_exact = self._displaced(), self._matches()
        if self.is_exact:
            self.size = 1.0
            self._sources = {bone: joint for joint, bone in self.players.items()}
        self.front_legs = FrontLegs(self._standing, self.facing, self._legs, self.bones, self._floor)
        more = [*(toe for toe in self.toe_bones if toe is not None), *(b for leg in self.front_legs.legs for b in leg)]
        self.joints = sorted({*(bone for joint, bone in self.bones.items() if joint != ROOT), *more})  # that turn
        all_legs = np.array([*self._legs, *self.front_legs.legs])
        shoulders = [edge[0] for edge in find_wings(self._standing, all_legs.tolist())]  # a clip may beat those
        below = sorted({*self.joints, *shoulders} & {*rig.subtree(self.bones[HIPS])})
        self._clearance = skin and SkinClearance(rig, skin, below, all_legs, self.hip_height, self.is_exact)
        self._toes = Toes(rig, skin, self.facing, self.hip_height, self._floor)
        for bones, foot, toe in zip(self._legs, self.feet, self.toe_bones, strict=True):
            if toe is not None and toe not in self._sources:
                self._toes.add_foot(bones, foot, toe)

    @property
    def hips(self) -> int:
        return self.bones[HIPS]

    @property
    def hands(self) -> list[int]:
        return [self.bones[arm.end] for arm in self._skeleton.arms if arm.end in self.bones]

    @cached_property
    def limbs(self) -> Array:
        """The three bones (N, 3) of each leg, and of each arm that has them all."""
        joints = ((limb.upper, limb.middle, limb.end) for limb in self._skeleton.limbs)
        limbs = ([self.bones[joint] for joint in own] for own in joints if set(own) <= set(self.bones))
        return np.array([own for own in limbs if self.rig.below(*own[:2]) and self.rig.below(*own[1:])])

    @cached_property
    def free_bones(self) -> list[int]:
        """The bones under the hips that play no joint and share no hand's roll. Parents come before children."""
        taken = {*self._sources, *(bone for forearm in self.forearms for bone in forearm.twists)}
        return sorted(set(self.rig.subtree(self.hips)) - taken)

    @property
    def players(self) -> dict[int, int]:
        """The bones by the joints that they play in a fitted skeleton, where the last of each leg is its foot."""
        last = {bone: leg.foot for leg, bone in zip(self._skeleton.legs, self.feet, strict=True)}
        return {last.get(bone, joint): bone for joint, bone in self.bones.items()}

    @property
    def unplayed(self) -> str:
        """Words on the parts of the body that the map leaves out, or puts where they cannot follow the hips."""
        names, under = self._skeleton.names, self.rig.subtree(self.bones[HIPS])
        hands = [] if self.front_legs.legs else [names[arm.end] for arm in self._skeleton.arms]
        missing = [name for name in ("head", *hands) if name in names and names.index(name) not in self.bones]
        loose = [self.rig.names[bone] for joint, bone in self.bones.items() if joint > HIPS and bone not in under]
        if loose:
            return f"{loose[0]} does not hang from the bone that plays the hips, so it stays behind. Correct the map."
        return f"No bone plays {' or '.join(missing)}. If the rig has one, choose it in the map." if missing else ""

    def down_to_the_soles(self, skin: RigSkin | None) -> dict[str, str]:
        """The map, with each leg ending at the first bone whose flesh is on the ground: a heel may be there too."""
        skeleton, bones = self._skeleton, dict(self.bones)
        ground = self._floor + _ON_GROUND * self.hip_height
        low = set(skin.owners[skin.points @ self.facing[1] < ground]) if skin else set()
        for leg in skeleton.legs:
            sole = next((j for j in skeleton.subtrees[leg.end] if bones.get(j) in low), leg.foot)
            if sole != leg.foot:
                bones = {joint: bone for joint, bone in bones.items() if joint not in skeleton.subtrees[sole][1:]}
                bones |= {leg.foot: bones.pop(sole)} if sole != leg.end else {}
        return {skeleton.names[joint]: self.rig.names[bone] for joint, bone in bones.items()}

    def fingers_if(self, closed: bool) -> dict[int, Array]:
        """The turns of both hands' fingers, as fists or relaxed."""
        hands = zip((arm.end for arm in self._skeleton.arms if has_hands(self._skeleton)), (1, -1), strict=False)
        posed = (
            posed_fingers(self.rig, self.bones[hand], side, closed)[0] for hand, side in hands if hand in self.bones
        )
        return {bone: turn for turns in posed for bone, turn in turns.items()}

    def pose_from(self, heads: Array, turns: Array, root: Array, others: Array) -> Pose:
        """The pose that puts the rig's bones there. A joint without a bone bends as in the rotations `others`."""
        skeleton, others = self._skeleton, frame_from(others[..., 0], others[..., 1])
        posed = RigPose(self.rig, turns[None].copy(), dict(enumerate(heads[:, None])))
        self._toes.straighten(posed)
        heads, turns = posed.heads[0], posed.turns[0]
        bones, world = {joint: bone for bone, joint in self._sources.items()}, others.copy()
        elbows = {arm.middle: skeleton.offsets[arm.end] for arm in skeleton.arms}
        for joint, parent in enumerate(skeleton.parents[HIPS:], HIPS):
            above, bone = world[parent], bones.get(joint)
            world[joint] = (
                above @ others[parent].T @ others[joint] if bone is None else turns[bone] @ self.to_rest[bone].T
            )
            if joint in elbows:  # the forearm's share of the roll is the hand's
                world[joint] = swing(above @ elbows[joint], world[joint] @ elbows[joint]) @ above
        local = transposed(world[skeleton.parent_index]) @ world
        local[ROOT], hips = world[ROOT], heads[self.bones[HIPS]] - root
        if not self.is_exact:
            thighs = skeleton.rest[skeleton.leg_joints[0]].mean(0) - skeleton.rest[HIPS]
            hips = (heads[self._legs[:, 0]].mean(0) - root) / [1, self.size, 1] - world[HIPS] @ thighs
        return Pose(root, hips @ world[ROOT], quaternion_from(local))

    def at_rest(self, to_rest: Mapping[int, Array]) -> RigPose:
        """The rig with those bones turned and its fists closed, standing at height 0 on the feet that it had."""
        turns = self._carried(
            {bone: turn[None] for bone, turn in to_rest.items()}, 1, self.facing, self.fingers_if(True)
        )
        posed = RigPose(
            self.rig, turns, {top: self._standing.heads[[top]] for top in self.rig.line(self.bones[HIPS])[:1]}
        )
        posed.heads[..., 1] += (self._standing.heads[self.feet, 1] - posed.heads[0, self.feet, 1]).mean() - self._floor
        return posed

    def __call__(self, pose: Pose) -> tuple[Array, Array]:
        """Every bone's head (F, B, 3), and its turn (F, B, 3, 3) from the rig's rest pose into the world."""
        pieces = list(self.in_pieces(pose))
        return np.concatenate([each.heads for each in pieces]), np.concatenate([each.turns for each in pieces])

    def in_pieces(
        self,
        pose: Pose,
        terrain: Terrain | None = None,
        rows: Array | None = None,
        add_clips: Callable[[RigPose, Array], None] | None = None,
        is_weapon_loose: Array | None = None,
    ) -> Iterator[RigPose]:
        """The poses, or those `rows` of them, a few at a time.

        With a `terrain`, toes bend on it and the skin is kept out of it. One that moves is on a frame for each pose.
        `add_clips` poses the free bones of a piece, whose rows it is given.
        The ground does not push the weapon hand in the poses (F,) in which its weapon is loose.
        """
        rows, front = np.arange(len(pose.root)) if rows is None else rows, self.front_legs
        paws = front.paths(self._skeleton, pose, self.size, terrain or Terrain.flat()) if front.legs else None
        if paws is not None and terrain is None:  # nothing then says how high over the ground a root is
            paws = replace(paws, flown=0 * paws.flown)
        for piece in np.array_split(rows, 1 + len(rows) // _FRAMES_AT_ONCE):
            posed = self._posed(pose[piece])
            if paws is not None:
                front.step(posed, paws[piece])
            ground = terrain and on_rows(terrain, piece)
            if ground and self._clearance and self.is_exact:
                self._follow_soles(posed, self._clearance, ground, pose.root[piece])
            if add_clips:
                add_clips(posed, piece)
            if ground:
                self._toes.bend(posed, ground, pose.root[piece])
            if ground and self._clearance:
                self._clearance.lift(posed, ground, pose.root[piece], self._emptied(is_weapon_loose, piece))
            yield posed

    def _emptied(self, is_weapon_loose: Array | None, rows: Array) -> dict[int, Array]:
        """The bone of the weapon hand, with whether it is empty on each of these rows."""
        if is_weapon_loose is None or not is_weapon_loose.any():
            return {}
        hand = self.bones.get(self._skeleton.parents[-self._skeleton.weapon_points])
        return {} if hand is None else {hand: is_weapon_loose[rows]}

    def _follow_soles(self, posed: RigPose, clearance: SkinClearance, terrain: Terrain, roots: Array) -> None:
        """The solver plants a sole as if it were rigid, but a heel may be weighted to the shin."""
        ends = self._legs[:, 2]
        places = posed.heads[:, ends]
        for _ in range(2):
            astray = clearance.soles_astray(posed, self.feet, terrain, roots)
            astray *= np.maximum(1 - _ASTRAY / np.maximum(length(astray), _ASTRAY), 0)
            reach_with_legs(posed, self._legs, places - astray - posed.heads[:, ends], self.bones[HIPS], 0.0)

    def _posed(self, pose: Pose) -> RigPose:
        skeleton, rig = self._skeleton, self.rig
        points, source = pose_points(skeleton, pose), world_rotations(skeleton, pose)
        given = {bone: source[:, joint] @ self.to_rest[bone] for bone, joint in self._sources.items()}
        turns = self._carried(given, len(points), np.eye(3), self.fingers)
        for forearm in self.forearms:
            forearm.roll(turns)
        if self.is_exact:
            own = (bone for bone, joint in self._sources.items() if joint <= HIPS or bone in self.displaced)
            return RigPose(rig, turns, {bone: points[:, self._sources[bone]] for bone in own})
        root = points[:, ROOT]
        hips = self.bones[HIPS]
        middle = points[:, skeleton.leg_joints[0]].mean(1)
        middle[:, 1] = root[:, 1] + self.size * (middle[:, 1] - root[:, 1])
        placed = {hips: middle + rotate(turns[:, hips], rig.heads[hips] - rig.heads[self._legs[:, 0]].mean(0))}
        posed = RigPose(rig, turns, placed | ({self.bones[ROOT]: root} if ROOT in self.bones else {}))
        lifts = (self.toes @ self.facing[1] - self._floor) - skeleton.rest[skeleton.toes, 1]
        shifts = points[:, skeleton.toes] + lifts[:, None] * UP - posed.carried(self.feet, self.toes)
        reach_with_legs(posed, self._legs, shifts, hips, _MAX_CROUCH * self.size * skeleton.leg_length)
        return posed

    def _carried(self, given: Mapping[int, Array], frames: int, top: Array, fingers: Mapping[int, Array]) -> Array:
        """Every bone's turn (F, B, 3, 3). One that has none `given` follows its parent."""
        turns = np.tile(top, (frames, len(self.rig.names), 1, 1))
        for bone, parent in enumerate(self.rig.parents):
            if bone in given:
                turns[:, bone] = given[bone]
            elif parent >= 0:
                turns[:, bone] = turns[:, parent] @ fingers[bone] if bone in fingers else turns[:, parent]
        return turns

    def _displaced(self) -> set[int]:
        """The bones that hang elsewhere than their joints do, and so cannot follow those by rotations alone."""
        skeleton, found = self._skeleton, set()
        played = skeleton.ancestry[list(self.bones)].any(0)
        for joint, bone in ((joint, bone) for joint, bone in self.bones.items() if joint > HIPS):
            above = skeleton.parents[joint]
            while above not in self.bones and played[skeleton.children[above]].sum() == 1:
                above = skeleton.parents[above]
            carriers = [each for each in self.rig.line(bone)[:-1] if each in self._sources]
            found |= {bone} if carriers[-1:] != [self.bones.get(above)] else set()
        return found

    def _matches(self) -> bool:
        """Whether the skeleton has been fitted to this rig."""
        joints, bones = map(list, zip(*((j, bone) for j, bone in self.players.items() if j != ROOT), strict=True))
        off = self.at_rest(self.to_rest).heads[0, bones] - self._skeleton.rest[joints]
        hips, most = off[joints.index(HIPS)], _SAME * self._skeleton.leg_length
        return bool(length(off - hips).max() < most and abs(hips[1]) < 10 * most)

    def _alignments(self) -> dict[int, Array]:
        """What turns each bone into the body's rest pose. Limbs are pointed like its limbs, for an A-pose."""
        turns, rig, skeleton = dict.fromkeys(self.bones.values(), self.facing), self.rig, self._skeleton
        for limb in (limb for limb in skeleton.limbs if {limb.upper, limb.middle, limb.end} <= set(self.bones)):
            upper, middle, end = (self.bones[joint] for joint in (limb.upper, limb.middle, limb.end))
            first, second = unit(np.diff(self._standing.heads[[upper, middle, end]], axis=0))
            own = cross(*unit(skeleton.offsets[[limb.middle, limb.end]]))[0]
            if limb in skeleton.legs and cross(first, second)[0] < -0.2 and own > -0.15:
                self._sources[middle] = limb.upper  # a bird's leg bends backwards, and only to reach the ground
                continue
            turn = self.facing
            for joint, after in ((limb.upper, limb.middle), (limb.middle, limb.end)):
                bone = rig.heads[self.bones[after]] - rig.heads[self.bones[joint]]
                turn = turns[self.bones[joint]] = swing(turn @ bone, skeleton.offsets[after]) @ turn
            if limb in skeleton.arms:  # a hand goes with its arm, but a foot is flat in any rest pose
                turns[end] = turn
        return turns

    def _hands(self) -> tuple[dict[int, Array], Array | None, list[Forearm]]:
        """Without a weapon both are fists."""
        skeleton, fingers, fist, forearms = self._skeleton, dict[int, Array](), None, []
        for arm, side in zip(skeleton.arms if has_hands(skeleton) else (), (1, -1), strict=False):
            if arm.middle in self.bones and arm.end in self.bones:
                grips = not skeleton.weapon_points or skeleton.parents[-skeleton.weapon_points] == arm.end
                turns, middle = posed_fingers(self.rig, self.bones[arm.end], side, grips)
                fingers, fist = fingers | turns, middle if grips else fist
                if arm.middle != skeleton.shield_joint:  # a shield would roll with its forearm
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
        # An importer points the tail of a last bone just anywhere, and may make it as long as the shin.
        _, up, ahead = way = self._standing.tails[foot] - self._standing.heads[foot]
        usual = self.size * (self._skeleton.rest[leg.toe] - self._skeleton.rest[leg.foot]) @ self.facing
        is_likely = ahead > max(up, 0) and length(way)[0] < _LONGEST_FOOT * length(usual)[0]
        return self.rig.tails[foot] if is_likely else self.rig.heads[foot] + usual

    def _floor_under(self, skin: RigSkin | None, origin: Array | None) -> float:
        """The height of the soles at rest."""
        up = self.facing[1]
        for top in self._legs[0, :0:-1] if skin else ():  # a leg without a foot stands on its shin
            if skin and len(soles := skin.points[np.isin(skin.owners, self.rig.subtree(top))]):
                return float((soles @ up).min())
        toes = float((self.toes @ up).min())
        likely = self.size * self._skeleton.rest[self._skeleton.toes[0], 1]
        marks = [self.rig.heads[self.rig.line(self.bones[HIPS])[0]], *([] if origin is None else [origin])]
        return next((float(mark @ up) for mark in marks if 0 <= toes - mark @ up < 2.5 * likely), toes - likely)


def has_hands(skeleton: Skeleton) -> bool:
    """A creature's claws are left as they rest."""
    return bool(skeleton.weapon_points) or "fist.R" in skeleton.names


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
