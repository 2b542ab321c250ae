"""Plays a clip on the bones of someone else's rig that the body has no joint for: fingers, wings, a cape.

The loop knows nothing of those bones. They are read with the clip, and found again by name when a take is keyed.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from ..body.actions.action import FLY, LOOP_ROLES
from ..body.bridge import neighbours
from ..body.neck import neck_of
from ..body.performers import cycles
from ..body.performers.motions import BoneTracks, read_motion
from ..body.performers.moves import prepared
from ..body.performers.outfit import Clip
from ..body.skeleton import Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import dot, length, matrix_from, quaternion_from, rotate, transposed, unit
from ..take.recording import clock_of
from ..take.take import Take
from .retargeting import Retargeter
from .rig_poses import RigPose, reach_with_legs
from .wingbeat_plays import wingbeat_plays

_LEAST_TURN = np.radians(0.5)  # from its rest pose, at which a clip moves a bone
_LEAST_SHIFT = 1e-3  # the same for its place, in heights of the hips
_UNMOVED = 1e-6  # metres


class _Layer(NamedTuple):
    """Sums over the clips that show, each weighted by its share of the pose. N is steps, or frames."""

    shares: Array  # (N, B, 1)
    rotations: Array  # (N, B, 4)
    shifts: Array  # (N, B, 3)


def read_tracks(
    mover: Retargeter, to_rest: Mapping[int, Array], heads: Array, turns: Array, left_out: Collection[int]
) -> BoneTracks | None:
    """Measure the bones that a Blender action moves, from every bone's head (F, B, 3) and turn (F, B, 3, 3).

    `to_rest` turns each bone that plays a joint into the body's rest pose.
    """
    rig = mover.rig
    bones = [bone for bone in mover.free_bones if bone not in left_out]
    if not bones:
        return None
    parents = [rig.parents[bone] for bone in bones]
    frames = _frames_of(mover, to_rest, bones)
    back = transposed(turns[:, parents])
    rotations = quaternion_from(frames @ back @ turns[:, bones] @ transposed(frames))
    offsets = rotate(back, heads[:, bones] - heads[:, parents]) - (rig.heads[bones] - rig.heads[parents])
    shifts = rotate(frames, offsets) / mover.hip_height
    is_shifted = length(shifts).max((0, 2)) > _LEAST_SHIFT
    is_moved = is_shifted | (length(rotations[..., 1:]).max((0, 2)) > np.sin(_LEAST_TURN / 2))
    for hand in mover.hands:  # an open hand has fingers that are at rest, and must not be left in a fist
        is_finger = np.isin(bones, [bone for bone in rig.subtree(hand) if bone in mover.fingers])
        is_moved |= is_finger & is_moved[is_finger].any()
    if not is_moved.any():
        return None
    names = tuple(rig.names[bone] for bone in np.array(bones)[is_moved])
    return BoneTracks(names, rotations[:, is_moved], np.where(is_shifted[:, None], shifts, 0.0)[:, is_moved])


def moved_names(clips: Collection[Clip]) -> set[str]:
    """The names of the bones that any of the clips has a track for."""
    tracks = (read_motion(clip.motion, f"the motion of {clip.name!r}").bones for clip in clips if clip.motion)
    return {name for each in tracks if each for name in each.names}


class ClipBones:
    """What the clips of one fighter of a take do with some of its rig's bones, on each scene frame."""

    def __init__(self, mover: Retargeter, bones: list[int], take: Take, place: int, body: Skeleton) -> None:
        """`bones` are free bones of the `mover`, in order. `body` is the skeleton that the clips were read for."""
        self._mover = mover
        self._bones = bones
        self._fists = mover.fingers_if(closed=True) if take.cast[place].two_handed else {}
        self._frames = _frames_of(mover, mover.to_rest, bones)
        steps = np.array([take.choreography.step_at(frame) for frame in take.frames.tolist()])
        self._layer = _Layer(*(_between(values, steps) for values in self._on_steps(take, place, body)))
        if take.aloft is not None and take.cast[place].actions.flying:
            self._layer = self._under_wingbeat(take, place, body, steps)
        is_shifted = self._layer.shifts.any((0, 2))
        self.moves_location = dict(zip(bones, is_shifted.tolist(), strict=True))

    def play(self, posed: RigPose, rows: Array) -> None:
        """Pose the bones on those scene rows. Feet and hands stay where they are, whatever bends above them."""
        mover, rig = self._mover, self._mover.rig
        parents = list(rig.parents)
        back = transposed(posed.turns[:, parents])
        local = back @ posed.turns
        offsets = rotate(back, posed.heads - posed.heads[:, parents])
        for bone in self._fists.keys() & self._bones:
            local[:, bone] = self._fists[bone]
        local[:, self._bones], shifts = self._blended(local[:, self._bones], rows)
        offsets[:, self._bones] += shifts
        ends = posed.heads[:, mover.limbs[:, 2]]
        free = set(mover.free_bones)
        for bone in sorted({below for top in self._bones for below in rig.subtree(top)}):
            above = posed.turns[:, parents[bone]]
            if bone in free:
                posed.turns[:, bone] = above @ local[:, bone]
            if bone not in mover.displaced:
                posed.heads[:, bone] = posed.heads[:, parents[bone]] + rotate(above, offsets[:, bone])
        astray = ends - posed.heads[:, mover.limbs[:, 2]]
        if (is_astray := length(astray).max((0, 2)) > _UNMOVED).any():
            reach_with_legs(posed, mover.limbs[is_astray], astray[:, is_astray], mover.hips, max_drop=0.0)

    def _blended(self, local: Array, rows: Array) -> tuple[Array, Array]:
        """Return the bones' turns (F, B, 3, 3) and shifts (F, B, 3). `local` has their turns where no clip plays."""
        shares, rotations, shifts = (values[rows] for values in self._layer)
        own = quaternion_from(self._frames @ local @ transposed(self._frames))
        mixed = unit(rotations + (1 - shares) * _beside(own, rotations))
        back = transposed(self._frames)
        return back @ matrix_from(mixed) @ self._frames, self._mover.hip_height * rotate(back, shifts)

    def _on_steps(self, take: Take, place: int, body: Skeleton) -> _Layer:
        clock = clock_of(take, place)
        layer = _Layer(*(np.zeros((len(clock), len(self._bones), size)) for size in (1, 4, 3)))
        for clip in take.choreography.roster[place].outfit.clips:
            if clip.role == FLY and take.aloft is not None:
                continue
            plays = [
                (step, each.progress, share)
                for step, now in enumerate(clock)
                for each, share in now.layers
                if each.action.id == clip.id
            ]
            tracks = _as_played(clip, body) if plays else None
            if tracks:
                self._add(layer, tracks, plays, self._striking(take, place, clip))
        return layer

    def _under_wingbeat(self, take: Take, place: int, body: Skeleton, steps: Array) -> _Layer:
        """The layer with the clips of the role fly over it, at these fractional `steps`.

        As in the loop, the head's bones go on with a one-shot, and near the ground a beat is less deep.
        """
        wingbeat = _Layer(*map(np.zeros_like, self._layer))
        clips = {clip.id: clip for clip in take.choreography.roster[place].outfit.clips}
        for action, plays in wingbeat_plays(take, place, steps).items():
            if action in clips and (tracks := _as_played(clips[action], body)):
                self._add(wingbeat, tracks, plays, [])
        looping = [sum(share for each, share in now.layers if each.action.loops) for now in clock_of(take, place)]
        head = self._mover.bones.get(neck_of(body).head)
        in_head = np.isin(self._bones, [] if head is None else self._mover.rig.subtree(head))
        for values in wingbeat:
            values[:, in_head] *= np.interp(steps, np.arange(len(looping)), looping)[:, None, None]
        shares, rotations, shifts = (values * (1 - wingbeat.shares) for values in self._layer)
        rotations = wingbeat.rotations + _beside(rotations, wingbeat.rotations)
        return _Layer(wingbeat.shares + shares, rotations, wingbeat.shifts + shifts)

    def _striking(self, take: Take, place: int, clip: Clip) -> list[int]:
        """The bones that carry an attack's striking part. They stay as the take has them, so that it lands."""
        fighter = take.cast[place]
        impact = fighter.actions.find(clip.id).impact
        if impact is None:
            return []
        line = np.flatnonzero(fighter.skeleton.ancestry[fighter.skeleton.names.index(impact.part)])
        last = max(joint for joint in line.tolist() if joint in self._mover.bones)
        return self._mover.rig.line(self._mover.bones[last])

    def _add(self, layer: _Layer, tracks: BoneTracks, plays: list[tuple[int, float, float]], still: list[int]) -> None:
        """Add one clip to the `layer`. `plays` has each step on which it shows, with its progress and its share."""
        names = self._mover.rig.names
        columns = [n for n, bone in enumerate(self._bones) if names[bone] in tracks.names and bone not in still]
        own = [tracks.names.index(names[self._bones[column]]) for column in columns]
        rotations, shifts = tracks.rotations[:, own], tracks.shifts[:, own]
        for step, progress, share in plays:
            sample = np.array([progress * (len(rotations) - 1)])
            turn = unit(_between(rotations, sample)[0])
            layer.shares[step, columns] += share
            layer.rotations[step, columns] += share * _beside(turn, layer.rotations[step, columns])
            layer.shifts[step, columns] += share * _between(shifts, sample)[0]


def _as_played(clip: Clip, body: Skeleton) -> BoneTracks | None:
    """Return a clip's tracks, closed and begun where its move is."""
    motion, _, first_row = prepared(clip, f"the clip {clip.name!r}", body)
    if motion.bones is None or clip.role not in LOOP_ROLES:
        return motion.bones
    rotations = cycles.begun_at(cycles.closed_rotations(motion.bones.rotations), first_row)
    shifts = cycles.begun_at(cycles.closed_places(motion.bones.shifts), first_row)
    return BoneTracks(motion.bones.names, rotations, shifts)


def _frames_of(mover: Retargeter, to_rest: Mapping[int, Array], bones: list[int]) -> Array:
    """Return what turns each bone (B, 3, 3) into the body's rest pose, so that an A-pose and a T-pose agree."""
    carriers = ([above for above in mover.rig.line(bone) if above in to_rest][-1] for bone in bones)
    return np.array([to_rest[carrier] for carrier in carriers])


def _between(values: Array, positions: Array) -> Array:
    """Return rows of `values` (N, B, K) at fractional positions. Quaternions are mixed the short way."""
    before, after, share = neighbours(positions, len(values))
    first, second = values[before], values[after]
    if values.shape[-1] == 4:
        second = _beside(second, first)
    return first + share[:, None, None] * (second - first)


def _beside(quaternions: Array, others: Array) -> Array:
    """Return the same rotations, with the signs that are nearer to the `others`."""
    return np.where(dot(quaternions, others) < 0, -quaternions, quaternions)
