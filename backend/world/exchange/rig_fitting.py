"""Fits a body to someone else's rig: its joints go to the rig's bones, and its shapes fill the rig's mesh."""

from dataclasses import dataclass, replace

import numpy as np

from ..body.capsules import closest_between
from ..body.performers import weapons
from ..body.performers.fitted import Fitted
from ..body.performers.motions import Motion
from ..body.performers.postures import Posture
from ..body.performers.shape_fitting import ALL_WAYS, DOWNWARDS, cones_through, tips, within
from ..body.performers.skins import Skin, scattered
from ..body.performers.transfer import size_against
from ..body.skeleton import HIPS, ROOT, Shape, Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, cross, length, rotate, transposed, unit
from .clip_bones import read_tracks
from .retargeting import Retargeter, has_hands

_MOST_POINTS, _SAMPLES, _FEWEST = 2500, 5000, 12
_BENT = 0.2  # the sine of a creature's knee at rest
_SOLE_TIP = 0.004  # metres: the radius of the balls that a sole stands on, and twice the gap that they leave
_COLOUR = (0.5, 0.5, 0.5)
# In leg lengths.
_NO_LENGTH = 2e-4  # of a bone that the rig lacks. It still has a direction in float32
_THINNEST, _CLOSE, _STICKING_OUT = 0.01, 0.013, 0.025
_HELD = 0.4  # that something in the hand reaches, which makes it a weapon


@dataclass(frozen=True, eq=False)
class RigMesh:
    """All that a rig moves, at rest."""

    skin: Skin  # its joints are the rig's bones
    pieces: (
        Array  # (V,) 0 where it is skinned, and a number for each object that hangs on a bone; negative for a weapon
    )


class RigFit:
    def __init__(self, body: Skeleton, mover: Retargeter, mesh: RigMesh | None) -> None:
        self._body, self._mover, self._mesh = body, mover, mesh
        self._bones = {joint: bone for joint, bone in mover.players.items() if joint != ROOT}
        self._to_rest = mover.to_rest | dict.fromkeys(self._own_stance(), mover.facing)
        self._posed, joints = mover.at_rest(self._to_rest), list(self._bones)
        rest = body.rest.copy()
        rest[joints] = self._posed.heads[0, list(self._bones.values())]
        self.size, tops = size_against(replace(body, rest=rest), body), body.leg_joints[0]
        self._posed.heads += (self.size * body.rest[tops] - rest[tops]).mean(0) * LEVEL
        self._leg = self.size * body.leg_length
        self.held_pieces: set[int] = set()  # the numbers of the objects that are its weapon
        self.held_bones: set[str] = set()  # those that any skinned part of its weapon is weighted to
        self.holder: int | None = None  # the bone under the hand, if any, that carries its weapon
        self._skin, self._held = self._skins()
        self.rest, self.unplayed = self._rest(), mover.unplayed

    def rig(self) -> Fitted:
        names = tuple(
            self._mover.rig.names[self._mover.bones[j]] if j in self._mover.bones else "" for j in range(len(self.rest))
        )
        body, base = self._body, weapons.base_of(self._body)
        stock = [self._stretched(shape) for shape in body.shapes if shape.joint >= base or self._skin is None]
        if self._skin is None:
            return Fitted(body.names, names, self.rest, self._radii({}), tuple(stock), None)
        places, corners = scattered(self._skin.points, self._skin.triangles, _SAMPLES)
        flesh = {
            joint: self._spread(joint, places[self._skin.owners[corners] == joint])
            for joint in np.unique(self._skin.owners).tolist()
        }
        shapes = [shape for joint, points in flesh.items() for shape in self._shapes(self._skin, joint, points)]
        return Fitted(
            body.names, names, self.rest, self._radii(flesh), (*shapes, *stock), self._skin.simplified(_MOST_POINTS)
        )

    def weapon(self) -> Fitted | None:
        """What the rig has in its weapon hand."""
        if self._held is None:
            return None
        grip = weapons.grip_of(replace(self._body, rest=self.rest))
        return weapons.fit_weapon(self._held.points - grip, self._held.triangles)

    def has_other_hand_full(self) -> bool:
        """With a shield, say."""
        arms = [arm for arm in self._body.arms if not self._body.ancestry[-1, arm.end] and arm.end in self._bones]
        under = [bone for arm in arms for bone in self._mover.rig.subtree(self._bones[arm.end])]
        return bool(self._mesh and self._mesh.pieces[np.isin(self._mesh.skin.owners, under)].any())

    def motion(self, heads: Array, turns: Array, frames: tuple[float, float], seconds: float) -> Motion:
        """From each bone's head (F, B, 3) and its turn from rest (F, B, 3, 3), as the rig plays a Blender action."""
        body, facing = self._body, self._mover.facing
        holding = self.holding_bones()
        tracks = read_tracks(self._mover, self._to_rest, heads, turns, left_out=holding)
        if self.holder is not None:  # a grip is firm, so the hand turns the weapon as that bone does
            turns = turns.copy()
            turns[:, self._bones[weapons.weapon_arm(body).end]] = turns[:, self.holder]
        world = np.tile(np.eye(3), (len(heads), len(body.names), 1, 1))
        for joint, parent in enumerate(body.parents[HIPS:], HIPS):
            bone = self._bones.get(joint)
            world[:, joint] = (
                world[:, parent] if bone is None else facing @ turns[:, bone] @ transposed(self._to_rest[bone])
            )
        hips = self._bones[HIPS]
        places = self.rest[HIPS] + rotate(facing, heads[:, hips] - self._mover.rig.heads[hips])
        posture = Posture(replace(body, rest=self.rest), places, world)
        return Motion(self.rest, self._radii({}), places, posture.rotations, frames, seconds, tracks)

    def holding_bones(self) -> list[int]:
        """The bones from the weapon hand down to the one that carries its weapon. No clip moves them."""
        if self.holder is None:
            return []
        return self._mover.rig.below(self._bones[weapons.weapon_arm(self._body).end], self.holder)

    def _own_stance(self) -> list[int]:
        """Return the leg bones that stay as the rig stands.

        A creature's bent legs do. A person's are straightened, as out of an A-pose.
        """
        body = self._body
        thighs, shins = unit(body.offsets[body.leg_joints[1:3]])
        is_bent = length(cross(thighs, shins))[:, 0].max() > _BENT
        if not is_bent:
            return []
        return [self._mover.bones[joint] for leg in body.legs for joint in (leg.upper, leg.middle)]

    def _skins(self) -> tuple[Skin | None, Skin | None]:
        """The flesh and the weapon, on the body's joints. A mesh that leaves the feet bare says too little."""
        if self._mesh is None:
            return None, None
        body, rig, own = self._body, self._mover.rig, self._mesh.skin
        joints = np.full(len(rig.names), HIPS)
        for joint, bone in sorted(self._bones.items(), key=lambda pair: pair[1]):
            joints[rig.subtree(bone)] = joint
        points = own.posed(rig.heads, self._posed.heads[0], self._posed.turns[0])
        weights = np.zeros((len(points), len(body.names)))
        np.add.at(weights, (np.arange(len(points))[:, None], joints[own.joints]), own.weights)
        skin, held = Skin.weighted(points, own.triangles, weights), self._in_hand(self._mesh, points)
        self.held_pieces = set(np.abs(self._mesh.pieces[held]).tolist())
        self.held_bones = {rig.names[bone] for bone in np.unique(own.owners[held & (self._mesh.pieces == 0)])}
        if body.weapon_points and held.any():
            carrier = int(np.bincount(own.owners[held]).argmax())
            is_own_bone = carrier in self._mover.free_bones and carrier not in self._mover.fingers
            self.holder = carrier if is_own_bone else None
        # Legs that the body lacks are stepped on the rig alone.
        stepped = [bone for leg in self._mover.front_legs.legs for bone in rig.subtree(leg[0])]
        flesh = skin.only(~held & (self._mesh.pieces >= 0) & ~np.isin(own.owners, stepped))
        has_feet = len(flesh.triangles) and all((flesh.owners == leg.foot).sum() > 3 for leg in body.legs)
        return flesh if has_feet else None, weapon if len((weapon := skin.only(held)).triangles) else None

    def _in_hand(self, mesh: RigMesh, points: Array) -> Array:
        """(V,) the points of objects, and of bones other than fingers, that reach far out of the weapon hand."""
        if self._body.weapon_points:
            arm = weapons.weapon_arm(self._body)
        elif has_hands(self._body):
            arm = self._body.arms[-1]
        else:
            return np.zeros(len(points), bool)
        hand = self._bones.get(arm.end)
        if hand is None:
            return np.zeros(len(points), bool)
        under = np.isin(mesh.skin.owners, self._mover.rig.subtree(hand))
        held = under & (mesh.pieces < 0)
        tall = self._posed.heads[0, list(self._bones.values()), 1].max()
        groups = np.where(mesh.pieces, -mesh.pieces, mesh.skin.owners)
        for group in [] if held.any() else np.unique(groups[under & (groups != hand)]):
            own = under & (groups == group)
            held |= own & (np.ptp(points[own], axis=0).max() > _HELD * max(self._leg, 0.6 * tall))
        return held

    def _rest(self) -> Array:
        body, rest = self._body, np.zeros_like(self._body.rest)
        played = body.ancestry[list(self._bones)].any(0)
        for joint in reversed(np.flatnonzero(played)[HIPS:]):
            below = [child for child in body.children[joint] if played[child]]
            if joint in self._bones:
                rest[joint] = self._posed.heads[0, self._bones[joint]]
            else:  # it sits on the next joint, whose place its rotation then cannot change
                rest[joint] = rest[below].mean(0) - _NO_LENGTH * self._leg * unit(body.offsets[below[0]])
        for joint in np.flatnonzero(played)[HIPS + 1 :]:
            if length(rest[joint] - rest[body.parents[joint]])[0] < _NO_LENGTH * self._leg / 2:
                rest[joint] += _NO_LENGTH * self._leg * unit(body.offsets[joint])
        for joint in np.flatnonzero(~played):
            rest[joint] = self._marker(joint, rest[body.parents[joint]])
        if body.weapon_points:
            rest[-2:] = self._grip(rest) + self.size * (body.rest[-2:] - weapons.grip_of(body))
        return rest

    def _marker(self, joint: int, above: Array) -> Array:
        """Place a joint that no bone plays, so that it lies in the rig's flesh as it does in the body's.

        `above` is its parent's place. A part that the rig lacks shrinks to next to nothing.
        """
        body = self._body
        parent = self._body.parents[joint]
        is_sole = any(parent == leg.foot for leg in body.legs)
        own = self._skin.points[self._skin.owners == parent] if self._skin else ()
        shapes = [shape for shape in body.shapes if shape.joint == parent]
        place = above + self.size * body.offsets[joint] * (
            1.0 if parent in self._bones and (len(own) or not self._skin) else 0.05
        )
        if len(own) > 3 and shapes and not len(body.children[joint]):
            ends = np.array([(shape.start, shape.end) for shape in shapes])
            radii = np.array([shape.radii for shape in shapes])[..., None]
            low = (ends - radii).min((0, 1))
            high = (ends + radii).max((0, 1))
            inside = np.min(own, 0) + np.clip((body.rest[joint] - low) / (high - low), 0, 1) * np.ptp(own, axis=0)
            place = inside if length(inside - above)[0] > 2 * _THINNEST * self._leg else place
        elif self._skin and len(body.children[joint]):
            place = above + 0.05 * self.size * body.offsets[joint]
        return np.array([place[0], self.size * body.radii[joint], place[2]]) if is_sole else place

    def _grip(self, rest: Array) -> Array:
        """The middle of the fist: where the fingers close, or else in the hand's flesh."""
        hand, fist = weapons.weapon_arm(self._body).end, self._mover.fist
        if fist is not None:
            return self._posed.carried([self._bones[hand]], fist[None])[0, 0]
        own = self._skin.points[self._skin.owners == hand] if self._skin else ()
        usual = rest[hand] + self.size * (weapons.grip_of(self._body) - self._body.rest[hand])
        middle = (np.min(own, 0) + np.max(own, 0)) / 2 if len(own) > 3 else usual
        return middle if length(middle - rest[hand])[0] > 2 * _THINNEST * self._leg else usual

    def _spread(self, joint: int, places: Array) -> Array:
        """A small part has too few of the scattered places, and makes do with its own points."""
        assert self._skin is not None
        return (
            places if len(places) >= 2 * _FEWEST else np.vstack([places, self._skin.points[self._skin.owners == joint]])
        )

    def _shapes(self, skin: Skin, joint: int, places: Array) -> list[Shape]:
        body, own = self._body, skin.points[skin.owners == joint]
        is_foot, thinnest = joint in [leg.foot for leg in body.legs], _THINNEST * self._leg
        near = np.vstack([own, skin.around(np.array([joint])).points]) if not is_foot else own
        cones = cones_through(places, _CLOSE * self._leg, 2 if is_foot else 4) if len(places) > 3 else []
        cones = [within(cone, near, thinnest) for cone in cones]
        if is_foot:
            cones += tips(own, cones, DOWNWARDS, _SOLE_TIP, _SOLE_TIP / 2, 10)
        elif cones:
            cones += tips(own, cones, ALL_WAYS, thinnest, _STICKING_OUT * self._leg, 3)
            cones += tips(own, cones, ALL_WAYS, thinnest, 2 * _STICKING_OUT * self._leg, 8)  # a shield, or a cape
        colour = next((tuple(shape.colour) for shape in body.shapes if shape.joint == joint), _COLOUR)
        return [cone.as_shape(joint, colour) for cone in cones]  # type: ignore[arg-type]

    def _stretched(self, shape: Shape) -> Shape:
        """One of the body's own, on the rig's bone."""
        body, joint = self._body, shape.joint
        child = max(body.children[joint], key=lambda each: len(body.subtrees[each]), default=joint)
        ends = self.size * (np.array([shape.start, shape.end]) - body.rest[joint])
        along = np.clip(ends @ body.offsets[child] / (self.size * body.lengths[child] ** 2), 0, 1)[:, None]
        ends += self.rest[joint] + along * (self.rest[child] - self.rest[joint] - self.size * body.offsets[child]) * (
            child != joint
        )
        if any(joint == leg.foot for leg in body.legs):  # the sole stays on the ground
            ends[:, 1] = np.minimum(
                self.size * np.array([shape.start[1], shape.end[1]]),
                max(self.rest[joint, 1], self.size * max(shape.radii)),
            )
        radii = self.size * shape.radii[0], self.size * shape.radii[1]
        return replace(shape, start=tuple(ends[0].tolist()), end=tuple(ends[1].tolist()), radii=radii)

    def _radii(self, flesh: dict[int, Array]) -> Array:
        """Of the capsules, which stay inside the `flesh` and above the ground."""
        body, rest = self._body, self.rest
        radii = self.size * body.radii
        for joint in body.flesh.tolist() if flesh else ():
            start = int(body.capsule_starts[joint])
            points = np.vstack([flesh.get(each, np.zeros((0, 3))) for each in (start, joint)])
            apart = length(closest_between(points, points, rest[start], rest[joint]))
            radii[joint] = np.percentile(apart, 8) if len(apart) else _THINNEST * self._leg
        lowest = np.minimum(rest[:, 1], rest[body.capsule_starts, 1])
        radii[HIPS:] = np.maximum(np.minimum(radii, lowest), 0.2 * _THINNEST * self._leg)[HIPS:]
        radii[body.toes] = rest[body.toes, 1]
        return radii
