"""The points of a rig that must stay near the take, and how each control's channels move them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from ...backend.world.exchange.sparse_keys.limbs import knee_responses
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import transposed
from .layout import ControlRig, IkLimb, Role, TakeRig
from .matching import Matched, joints_of, shown_sole
from .stage import Played
from .tracks import Track

_MOST_PER_BONE = 10  # of the joints that one bone carries. The outermost stand for the rest
_DETOUR = 0.001  # of a bone's length, by which a way through a point on that bone may be longer
_NUDGE = 1e-5  # of a rotation's channel, to see how it turns the bone
_POLE_SLACK = 10  # times the tolerance, by which a pole may stray in ways that move nothing


@dataclass(frozen=True)
class Point:
    bone: str  # that carries it
    place: Array  # (3,) in that bone's own space
    mover: str  # the nearest control that carries that bone; empty if none does
    is_joint: bool = True  # otherwise it only keeps a control from straying, and the take does not have it
    slack: float = 1.0  # times the tolerance


class Points:
    def __init__(self, layout: ControlRig) -> None:
        self._layout = layout
        self._controls = {control.bone: control for control in layout.controls}
        self._knees: list[tuple[IkLimb, int]] = []  # each with the number of its top. Knee, end and pole come next
        self.listed: list[Point] = []
        for limb in layout.limbs:
            self._knees.append((limb, len(self.listed)))
            self.listed += self._of_limb(limb)
        self.listed += [*self._deforming(), *self._skin()]
        self.is_joint = np.array([point.is_joint for point in self.listed])
        self.slack = np.array([point.slack for point in self.listed])

    @property
    def bones(self) -> set[str]:
        return {point.bone for point in self.listed}

    def on(self, played: Played) -> Array:
        """Return where they are (F, P, 3), in the armature's own space."""
        matrices = played.poses[:, [played.numbers[point.bone] for point in self.listed]]
        places = np.array([point.place for point in self.listed])
        return np.einsum("fpxy,py->fpx", matrices[..., :3, :3], places) + matrices[..., :3, 3]

    def of_foot(self, limb: IkLimb) -> Array:
        """Return which of them (P,) are joints of a limb's foot."""
        take = self._layout.take
        bones = {shown_sole(limb)}
        for name in (
            name for name in (*take.parts, *limb.replaced) if limb.chain.bones[-1] in _line(take.follows, name)
        ):
            bones.add(limb.replaced.get(name, name))
        return self.is_joint & np.array([point.bone in bones for point in self.listed])

    def effects_of(self, track: Track, matched: Matched, places: Array, tolerance: float) -> tuple[Array, Array]:
        """Return the numbers (N,) of the points that a control moves, and their moves (F, N, 3, C) for each channel.

        `places` (F, P, 3) are where all points are. Every length is in the armature's own units.
        """
        bone = track.control.bone
        leaders = {name: control.leader for name, control in self._controls.items()}
        carried = np.flatnonzero([bone in _line(leaders, point.mover) for point in self.listed])
        arms = places[:, carried] - self._pivot(track, matched)[:, None]
        space = matched.spaces[bone]
        shifts = np.broadcast_to(space.location_axes[:, None], (*arms.shape, 3))[..., : track.location_count]
        swings = np.cross((space.rotation_axes @ _spins(track))[:, None], arms[..., None], axis=2)
        moves = dict(zip(carried.tolist(), np.concatenate([shifts, swings], axis=3).swapaxes(0, 1), strict=True))
        for limb, top in self._knees:
            knee, end, pole = top + 1, top + 2, top + 3
            if moves.keys() & {top, end, pole}:
                responses = knee_responses(joints_of(limb, matched.played), places[:, pole], tolerance)
                causes = zip(responses, (top, end, pole), strict=True)
                moves[knee] = moves.get(knee, 0.0) + sum(
                    each @ moves[cause] for each, cause in causes if cause in moves
                )
        return np.array(list(moves)), np.stack(list(moves.values()), axis=1)

    def _pivot(self, track: Track, matched: Matched) -> Array:
        for limb in (limb for limb in self._layout.limbs if limb.roll == track.control.bone):
            heel, toe = (matched.played[bone][:, :3, 3] for bone in limb.pivots)
            return np.where(track.values[:, :1] < 0, heel, toe)
        return matched.spaces[track.control.bone].head

    def _of_limb(self, limb: IkLimb) -> list[Point]:
        """Return its top, its knee, its end and its pole. Without a pole, the upper bone's own keys aim the knee."""
        take = self._layout.take
        upper, lower, end = limb.joints
        first = next(bone for bone, shown in limb.replaced.items() if shown == upper)
        tweak = self._controls.get(limb.tweak)
        knee = (tweak.watched or tweak.bone) if tweak else lower
        head = np.zeros(3)
        if limb.pole:
            pole = Point(limb.pole, head, limb.pole, is_joint=False, slack=_POLE_SLACK)
        else:
            pole = Point(lower, head, upper, is_joint=False)
        top = Point(upper, head, self._mover_of(take.follows[first]))
        return [top, Point(knee, head, limb.tweak), Point(end, head, limb.movers[end]), pole]

    def _mover_of(self, bone: str) -> str:
        """Return the nearest control that carries a bone of the take."""
        for name in _line(self._layout.take.follows, bone):
            for limb in (limb for limb in self._layout.limbs if name in limb.replaced):
                turning = (each.bone for each in limb.controls if name in (each.bone, each.watched))
                return limb.movers.get(limb.replaced[name]) or next(turning, "")
            for control in self._controls.values():
                if name in (control.bone, control.source):
                    return control.bone
        return ""

    def _deforming(self) -> Iterator[Point]:
        """Yield the joints of the deforming bones and a blade's tip, each on the keyed bone that carries it."""
        take = self._layout.take
        shown = {bone: played for limb in self._layout.limbs for bone, played in limb.replaced.items()}
        next_joints = dict(pair for limb in self._layout.limbs for pair in pairwise(limb.joints))
        bones = (bone for bone in take.rig.data.bones if bone.use_deform or bone.name in take.parts)
        joints = [(bone.name, np.array(bone.head_local)) for bone in bones] + ([take.blade] if take.blade else [])
        carriers = {
            *take.parts,
            *shown,
            *(bone.name for bone in take.rig.pose.bones if _copies_a_keyed_bone(bone, take)),
        }
        carried = defaultdict(list)
        for name, place in joints:
            carrier = next((each for each in _line(take.follows, name) if each in carriers), "")
            bone = shown.get(carrier, carrier)
            # What lies on a limb's line is no further off than the joints at its ends.
            if carrier and not (bone in next_joints and _lies_between(place, take.rig, bone, next_joints[bone])):
                carried[carrier].append(place)
        for carrier, places in carried.items():
            bone = shown.get(carrier, carrier)
            to_own = np.linalg.inv(np.array(take.rig.data.bones[bone].matrix_local))
            for place in _outermost(np.array(places) @ to_own[:3, :3].T + to_own[:3, 3]):
                yield Point(bone, place, self._mover_of(carrier))

    def _skin(self) -> Iterator[Point]:
        """Yield points beside each control that turns, since joints alone do not show a bone's twist."""
        take = self._layout.take
        for control in self._layout.controls:
            if control.turns and control.role != Role.ROLL:
                for axis in np.eye(3)[[0, 2]]:
                    yield Point(control.bone, axis * take.flesh / take.metres, control.bone, is_joint=False)


def _line(above: Mapping[str, str], name: str) -> Iterator[str]:
    """Yield a name, then the one above it, and so on to the top."""
    while name:
        yield name
        name = above.get(name, "")


def _copies_a_keyed_bone(bone: Any, take: TakeRig) -> bool:
    """Whether a constraint bends it on from the keyed bone that it hangs on, as at the tip of Rigify's tails."""
    above = take.follows.get(bone.name)
    copies_it = any(getattr(each, "subtarget", "") == above and not each.mute for each in bone.constraints)
    return copies_it and above in take.parts and bone.parent is not None and bone.parent.name == above


def _lies_between(place: Array, rig: Any, one: str, other: str) -> bool:
    """Whether a place is on the straight line from one bone's head to another's, at rest."""
    start, end = (np.array(rig.data.bones[name].head_local) for name in (one, other))
    detour = np.linalg.norm(place - start) + np.linalg.norm(end - place)
    return bool(detour < (1 + _DETOUR) * np.linalg.norm(end - start))


def _outermost(places: Array) -> list[Array]:
    """Return a few of the places (N, 3): the furthest out first, then each time the furthest from those chosen."""
    chosen = [places[np.linalg.norm(places, axis=1).argmax()]]
    while len(chosen) < _MOST_PER_BONE:
        distances = np.linalg.norm(places[:, None] - np.array(chosen), axis=2).min(1)
        if distances.max() == 0:
            break
        chosen.append(places[distances.argmax()])
    return chosen


def _spins(track: Track) -> Array:
    """Return the axis (F, 3, C) about which each rotation channel turns a control, at radians for each of its units."""
    back = transposed(track.turns)
    spins = np.zeros((len(back), 3, len(track.rotation_columns)))
    for number in range(spins.shape[2]):
        nudged = track.values
        nudged[:, track.location_count + number] += _NUDGE
        turn = track.with_values(nudged).turns @ back
        spins[:, :, number] = turn[:, [2, 0, 1], [1, 2, 0]] / _NUDGE
    return spins
