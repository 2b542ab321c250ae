"""Pins and looks as constraints. The loop has brought each within reach, and the solve makes it exact."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..body.bodies import Bodies
from ..body.bridge import Pose, pose_points, world_rotations
from ..body.neck import MOST_PITCH, MOST_YAW, neck_of
from ..body.skeleton import ROOT
from ..choreography import notes as keys
from ..choreography.choreography import Track
from ..geometry.arrays import Array
from ..geometry.rotations import angle_of, bearing, dot, length, matrix_from, smoothstep, unit, wrap, yaw_of
from ..planner.notes import mark_of
from ..planner.pose_keys import joint_of
from ..solver.constraints import FIRM, Look, Pin
from .drafts import Draft
from .moments import Moments

_LAST_REACH = 0.15  # leg lengths; a pin that the loop has left further off is out of reach
_PIN_SOFTNESS = FIRM / 10  # it wins over the feet
_GLANCE_SECONDS = 0.45  # in which a look is taken up, and let go
_MOST_STRAIN = 2.2  # radians between the gaze and its target that a neck can make up. A rolling body may ask for more
_STRAIN_FADE = 1.0  # radians beyond that, over which the look is let go


@dataclass(frozen=True)
class Aimed:
    """A pin or a look on some rows of the moments."""

    key: keys.Aim
    joint: int  # that is pinned, or that looks
    rows: Array
    shares: Array  # of the way from the reference to the target


def pins_of(drafts: Sequence[Draft], moments: Moments, index: int, track: Track) -> list[Aimed]:
    """A fighter's pins, on the rows on which they are in reach. A pinned foot is let off its track there."""
    draft = drafts[index]
    pins = []
    for key in track.pins:
        rows = np.array(moments.rows_of(key.frames), int)
        joint = joint_of(draft.body, key.joint, "")
        marks = _marks(_cast(drafts), key, moments.frames[rows], [each.reference[rows] for each in drafts])
        misses = length(pose_points(draft.skeleton, draft.reference[rows])[:, joint] - marks)[:, 0]
        rows = rows[misses < _LAST_REACH * draft.skeleton.leg_length]
        draft.free_leg(rows, joint)
        pins.append(Aimed(key, joint, rows, np.ones(len(rows))))
    return pins


def looks_of(draft: Draft, moments: Moments, track: Track) -> list[Aimed]:
    """A fighter's looks, with the rows on which each fades in and out. No look fades while another is in force."""
    is_taken = np.zeros(len(moments), bool)
    for key in track.looks:
        is_taken[moments.rows_of(key.frames)] = True
    looks = []
    for key in track.looks:
        span = moments.rows_of(key.frames)
        if not span:
            continue
        shares = np.zeros(len(moments))
        for end, side in ((span[0], -1), (span[-1], 1)):
            rows, fading = moments.fade(end, side, _GLANCE_SECONDS)
            shares[rows] = np.where(is_taken[rows], 0.0, fading)
        shares[span] = 1.0
        rows = np.flatnonzero(shares)
        looks.append(Aimed(key, neck_of(draft.skeleton).head, rows, shares[rows]))
    return looks


def pin_constraints(
    drafts: Sequence[Draft], moments: Moments, pins: Sequence[Aimed], rows: Array, poses: Sequence[Pose]
) -> list[Pin]:
    """The constraints of one fighter's `pins` on these rows, on which all fighters now have these `poses`."""
    found = []
    for pin in pins:
        frames = np.flatnonzero(np.isin(rows, pin.rows))
        if len(frames):
            marks = _marks(_cast(drafts), pin.key, moments.frames[rows[frames]], [each[frames] for each in poses])
            found += [Pin(frame, pin.joint, mark, _PIN_SOFTNESS) for frame, mark in zip(frames, marks, strict=True)]
    return found


def look_constraints(
    drafts: Sequence[Draft], moments: Moments, index: int, looks: Sequence[Aimed], rows: Array, poses: Sequence[Pose]
) -> list[Look]:
    """The same for its `looks`. Of two on one row, the later turns the gaze its share of the way from the earlier."""
    skeleton = drafts[index].skeleton
    base = skeleton.parents[neck_of(skeleton).joints[0]]
    targets: dict[int, Look] = {}
    for look in looks:
        frames = np.flatnonzero(np.isin(rows, look.rows))
        if not len(frames):
            continue
        reference = drafts[index].reference[rows[frames]]
        marks = _marks(_cast(drafts), look.key, moments.frames[rows[frames]], [each[frames] for each in poses])
        eyes = pose_points(skeleton, poses[index][frames])[:, look.joint]
        gazes = world_rotations(skeleton, reference)[:, look.joint, :, 2]
        for row, frame in enumerate(frames.tolist()):
            if frame in targets:
                gazes[row] = unit(targets[frame].target - eyes[row])
        shares = look.shares[np.searchsorted(look.rows, rows[frames])]
        facings = yaw_of(matrix_from(reference.rotations[:, ROOT]))
        points = eyes + length(marks - eyes) * _within_reach(gazes, unit(marks - eyes), facings, shares)
        targets |= {frame: Look(frame, look.joint, point, base) for frame, point in zip(frames, points, strict=True)}
    return list(targets.values())


def _within_reach(gazes: Array, ways: Array, facings: Array, shares: Array) -> Array:
    """The directions (F, 3) that lie these `shares` from the `gazes` to the `ways`, as far as a neck can turn.

    What is behind the body, or further from its gaze than a neck can make up, is let go.
    """
    asked = wrap(bearing(ways) - facings)
    own = wrap(bearing(gazes) - facings)
    strain = angle_of(length(np.cross(gazes, ways)), dot(gazes, ways))[:, 0]
    shares = shares * smoothstep((np.pi - np.abs(asked)) / (np.pi - MOST_YAW))
    shares = shares * smoothstep(1 - (strain - _MOST_STRAIN) / _STRAIN_FADE)
    yaws = facings + own + shares * (np.clip(asked, -MOST_YAW, MOST_YAW) - own)
    pitches = _pitch(gazes) + shares * (np.clip(_pitch(ways), -MOST_PITCH, MOST_PITCH) - _pitch(gazes))
    return np.stack([np.sin(yaws) * np.cos(pitches), np.sin(pitches), np.cos(yaws) * np.cos(pitches)], axis=1)


def _pitch(directions: Array) -> Array:
    return angle_of(directions[:, 1], length(directions[:, ::2])[:, 0])


def _cast(drafts: Sequence[Draft]) -> Bodies:
    return tuple(each.body for each in drafts)


def _marks(cast: Bodies, key: keys.Aim, frames: Array, poses: Sequence[Pose]) -> Array:
    """Where a key points (F, 3) on these scene frames, on which the fighters have these `poses`."""
    if not isinstance(key.at, str):
        return np.array([mark_of(key, frame, cast).point for frame in frames.tolist()]).reshape(-1, 3)
    mark = mark_of(key, 0, cast)
    return pose_points(cast[mark.fighter].skeleton, poses[mark.fighter])[:, mark.joint]
