"""Finds the controls' values on every frame that put a rig into the take's poses.

A rig's mechanism is not modelled. Blender plays it, each control is moved by what its bone still lacks, and that is
repeated until the limbs are in place.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...backend.world.exchange.sparse_keys import limbs
from ...backend.world.exchange.sparse_keys.limbs import Joints
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import about_axis, length, limited, quaternion_from, rotate, transposed, unit
from .layout import Control, ControlRig, IkLimb, Role
from .stage import Channel, Played, Stage
from .tracks import Track, by_channel, without_scale

_MOST_ROUNDS = 4
_IN_PLACE = 0.15  # of the tolerance: a limb whose joints are so near to the take's needs no further round
_UNTWEAKED = 0.15  # of the tolerance: a knee is left so far off, so that its tweak stays at rest
_ROLL_FADE = 0.25  # seconds in the air, within which a foot's roll goes back to nothing


class Stance(NamedTuple):
    """How a foot meets the ground on F frames."""

    is_planted: Array  # (F,)
    is_down: Array  # (F,) those frames, and the ones on which it is only just arriving or leaving
    normals: Array  # (F, 3) of the ground under it, in the armature's own space


class Space(NamedTuple):
    """Where a control is, and along what its channels act, on F frames in the armature's own space."""

    head: Array  # (F, 3)
    location_axes: Array  # (F, 3, 3)
    rotation_axes: Array  # (F, 3, 3)


@dataclass(frozen=True)
class Matched:
    tracks: dict[str, Track]  # by a control's bone
    spaces: dict[str, Space]
    played: Played  # in the last round


class Matcher:
    def __init__(self, layout: ControlRig, reference: Played, tolerance: float) -> None:
        """`reference` is how the rig plays the take, and `tolerance` is in metres."""
        self._layout = layout
        self._reference = reference
        self._tolerance = tolerance / layout.take.metres
        self._bones = layout.take.rig.data.bones
        self._swivels: dict[str, Array] = {}  # by a pole's bone: the radians by which its limb was seen to miss it

    def first_tracks(self, transforms: Played, stances: Mapping[str, Stance], fps: float) -> dict[str, Track]:
        """Return the values to start from. `transforms` are the bones' own in the take."""
        take = self._layout.take
        tracks = {}
        for control in self._layout.controls:
            own = transforms[control.bone]
            if control.role == Role.COPIED and control.source:
                offset = np.linalg.inv(self._rest(control.source)) @ self._rest(control.bone)
                own = np.linalg.inv(offset) @ transforms[control.source] @ offset
            elif control.role == Role.RESTING or control.bone not in take.parts:
                own = np.broadcast_to(np.eye(4), own.shape)
            tracks[control.bone] = Track.of(control, take.rig.pose.bones[control.bone], own)
        for limb in (limb for limb in self._layout.limbs if limb.roll):
            stance = stances[limb.chain.name]
            roll = limbs.foot_roll(self._pitch(limb, stance), stance.is_planted, _ROLL_FADE * fps)
            tracks[limb.roll] = tracks[limb.roll].turned_by(roll)
        return tracks

    def matched(self, stage: Stage, tracks: dict[str, Track], switches: Mapping[Channel, Array]) -> Matched:
        """The root's track is left as it is."""
        for number in range(_MOST_ROUNDS):
            play = stage.play if number else stage.play_roughly
            played = play({**switches, **by_channel(tracks)})
            is_last = number == _MOST_ROUNDS - 1 or (number > 0 and self._limbs_are_in_place(played))
            if number > 0 and not is_last:
                self._note_swivels(played)
            tracks, spaces = self._corrected(tracks, played, is_last)
            if is_last:
                break
        return Matched(tracks, spaces, played)

    def _rest(self, bone: str) -> Array:
        return np.array(self._bones[bone].matrix_local)

    def _turn_from_rest(self, bone: str) -> Array:
        return without_scale(self._reference[bone]) @ self._rest(bone)[:3, :3].T

    def _pitch(self, limb: IkLimb, stance: Stance) -> Array:
        """Return the radians (F,) by which a foot is turned off the ground, about the X axis of its roll."""
        axis = self._rest(limb.pivots[1])[:3, 0]
        up = self._layout.take.up
        normals = rotate(transposed(self._turn_from_rest(shown_sole(limb))), stance.normals)
        return np.arctan2(normals @ np.cross(up, axis), normals @ up)

    def _knee_direction(self, limb: IkLimb) -> Array:
        """Return the way (F, 3) that IK should point a limb's knee."""
        joints = joints_of(limb, self._reference)
        if not limb.tweak:
            return joints.bend
        at_rest = Joints(*(self._rest(bone)[:3, 3] for bone in limb.joints))
        hinge = self._turn_from_rest(limb.joints[0]) @ np.cross(limb.bend, at_rest.line)
        return limbs.knee_direction(joints, np.cross(joints.line, hinge))

    def _pole_direction(self, limb: IkLimb) -> Array:
        """Without a tweak, the lower bone's own keys bend the limb, and the pole only has to turn the upper one."""
        joints = joints_of(limb, self._reference)
        if limb.tweak:
            return limbs.pole_side(joints) * self._knee_direction(limb)
        return unit(joints.across(self._turn_from_rest(limb.joints[0]) @ limb.bend))

    def _limbs_are_in_place(self, played: Played) -> bool:
        """Knees that bend backwards are set aside, since only their tweaks can place those."""
        for limb in self._layout.limbs:
            gaps = length(np.array(joints_of(limb, played)) - np.array(joints_of(limb, self._reference)))[..., 0]
            knees = np.percentile(gaps[1], 90) if limb.tweak else gaps[1].max()
            if max(knees, gaps[2].max()) > _IN_PLACE * self._tolerance:
                return False
        return True

    def _note_swivels(self, played: Played) -> None:
        for limb in (limb for limb in self._layout.limbs if limb.pole):
            joints, wanted = joints_of(limb, played), joints_of(limb, self._reference)
            is_reached = length(joints.end - wanted.end)[:, 0] < self._tolerance
            missed = limbs.swivel_towards(joints, self._knee_direction(limb))
            self._swivels[limb.pole] = self._swivels.get(limb.pole, 0.0) + missed * is_reached

    def _pole_place(self, pole: str) -> Array:
        limb = next(limb for limb in self._layout.limbs if limb.pole == pole)
        joints = joints_of(limb, self._reference)
        swivel = about_axis(joints.line, self._swivels.get(pole, np.zeros(len(joints.top))))
        return limbs.pole_place(joints, rotate(swivel, self._pole_direction(limb)))

    def _corrected(
        self, tracks: dict[str, Track], played: Played, is_last: bool
    ) -> tuple[dict[str, Track], dict[str, Space]]:
        """Move each control by what its bone lacks, beyond what its leader's move does for it.

        Twists and tweaks wait for the last round, since they make up for what IK then leaves.
        """
        corrected = {}
        spaces = {}
        moves: dict[str, Array] = {}  # by a control's bone: how this round moves it, as matrices (F, 4, 4)
        for control in self._layout.controls:
            track = tracks[control.bone]
            carried = moves.get(control.leader, np.eye(4))
            pose = carried @ played[control.bone]
            space = Space(
                pose[:, :3, 3],
                carried[..., :3, :3] @ self._location_axes(control.bone, played),
                without_scale(pose) @ transposed(track.turns),
            )
            moves[control.bone] = carried
            if control.role == Role.POLE:
                track, space = _placed(track, space, self._pole_place(control.bone))
            elif control.role == Role.TWISTING and is_last:
                track, space = self._twisted(track, space, played)
            elif control.role == Role.MATCHED:
                lack = self._wanted(control) @ np.linalg.inv(carried @ played[control.watched or control.bone])
                goal = _as_far_as_keyed(control, pose, lack @ pose)
                moves[control.bone] = goal @ np.linalg.inv(played[control.bone])
                track, space = _placed(track, space, goal[:, :3, 3])
                track = track.turned_to(transposed(space.rotation_axes) @ without_scale(goal))
            corrected[control.bone] = track
            spaces[control.bone] = space
        return corrected, spaces

    def _wanted(self, control: Control) -> Array:
        """Return the matrices (F, 4, 4) that the control's watched bone should have."""
        watched = control.watched or control.bone
        source = control.source or watched
        return self._reference[source] @ np.linalg.inv(self._rest(source)) @ self._rest(watched)

    def _twisted(self, track: Track, space: Space, played: Played) -> tuple[Track, Space]:
        control = track.control
        now = played[control.watched or control.bone]
        wanted = self._wanted(control)
        lack = quaternion_from(without_scale(wanted) @ transposed(without_scale(now)))
        along = (lack[:, 1:] * without_scale(played[control.bone])[:, :, 1]).sum(1)
        angles = 2 * np.arctan2(along * np.where(lack[:, 0] < 0, -1, 1), np.abs(lack[:, 0]))
        gap = wanted[:, :3, 3] - now[:, :3, 3]
        beyond = gap - limited(gap, _UNTWEAKED * self._tolerance)
        return _placed(track.turned_by(angles), space, space.head + beyond)

    def _location_axes(self, name: str, played: Played) -> Array:
        bone = self._bones[name]
        parent = played[bone.parent.name][:, :3, :3] if bone.parent else np.eye(3)
        if bone.use_local_location:
            parent_rest = self._rest(bone.parent.name)[:3, :3] if bone.parent else np.eye(3)
            parent = parent @ parent_rest.T @ self._rest(name)[:3, :3]
        return np.broadcast_to(parent, (len(played.poses), 3, 3))


def _as_far_as_keyed(control: Control, pose: Array, goal: Array) -> Array:
    """Return the matrices (F, 4, 4) nearest to the `goal` that the control's keyed channels reach from this pose."""
    reached = pose.copy()
    if control.moves:
        reached[:, :3, 3] = goal[:, :3, 3]
    if control.turns:
        reached[:, :3, :3] = without_scale(goal) * np.linalg.norm(pose[:, :3, :3], axis=1, keepdims=True)
    return reached


def _placed(track: Track, space: Space, head: Array) -> tuple[Track, Space]:
    """Return a control's track and space with its head there, if its location is keyed."""
    if not track.control.moves:
        return track, space
    change = rotate(np.linalg.inv(space.location_axes), head - space.head)
    return replace(track, location=track.location + change), space._replace(head=head)


def joints_of(limb: IkLimb, played: Played) -> Joints:
    return Joints(*(played[bone][:, :3, 3] for bone in limb.joints))


def shown_sole(limb: IkLimb) -> str:
    """Return the bone that shows the pose of the limb's hand, or of what carries its sole."""
    return limb.replaced.get(limb.chain.bones[-1], limb.chain.bones[-1])
