"""Notes on scene frames. The loop has brought each within reach, and here it is made exact."""

import math
from collections.abc import Sequence

import numpy as np

from ...body.bodies import Bodies, Body
from ...body.bridge import Pose, pose_points, world_rotations
from ...body.neck import MOST_PITCH, MOST_YAW, neck_of, turn_neck
from ...body.offsets import stacked
from ...body.skeleton import ROOT
from ...choreography.choreography import Track
from ...choreography.notes import Aim, Pin, PoseKey
from ...geometry.arrays import Array
from ...geometry.rotations import bearing, length, matrix_from, smoothstep, unit, wrap, yaw_of
from ...planner.loops import before_first
from ...planner.notes import joint_of, keyed_joints, mark_of
from ...solver.solver import Extras
from ...solver.tasks import FIRM
from ..notes.posing import keyed
from .finisher import Finisher

_FADE_SECONDS, _GLANCE_SECONDS, _SEAM_SECONDS = 0.4, 0.45, 0.6
_STRIDE_SECONDS = 2.0  # before a seam, in which each foot has been in the air
_LAST_REACH = 0.15  # leg lengths; a pin that the loop has left further off is out of reach
_LOOK_ROUNDS = 4  # a head moves as it turns


def meet_looks(bodies: Sequence[Finisher], cast: Bodies, own: int, track: Track, again: bool = False) -> None:
    """The head alone does so `again`, once the track's other notes have moved it, unless one of them holds it."""
    body, skeleton, head = bodies[own], cast[own].skeleton, neck_of(cast[own].skeleton).head
    taken = [key.frames for key in track.poses if again and head in keyed(cast[own], key).joints]
    taken += [pin.frames for pin in track.pins if again and skeleton.ancestry[joint_of(cast[own], pin.joint, ""), head]]
    for look in track.looks:
        # While a pin holds, the spine is busy with that.
        busy = any(pin.frames[0] <= look.frames[1] and look.frames[0] <= pin.frames[1] for pin in track.pins)
        joints = 1 if again else 2 * busy
        rows = np.setdiff1d(body.rows_of(look.frames), [row for each in taken for row in body.rows_of(each)])
        shares = np.ones(len(rows))
        if len(rows) and not again:
            fades = body.fading(rows[0], -1, _GLANCE_SECONDS), body.fading(rows[-1], 1, _GLANCE_SECONDS)
            rows, shares = (np.concatenate(each) for each in zip((rows, shares), *fades, strict=True))
        if not len(rows):
            continue
        marks, start = _marks(bodies, cast, look, rows), body.pose[rows]
        pose, facing = start[np.arange(len(rows))], yaw_of(matrix_from(start.rotations[:, ROOT]))
        for _ in range(_LOOK_ROUNDS):
            way, gaze = (
                unit(marks - pose_points(skeleton, pose)[:, head]),
                world_rotations(skeleton, pose)[:, head, :, 2],
            )
            yaws, pitches = wrap(bearing(way) - facing), np.arcsin(np.clip(np.array([way[:, 1], gaze[:, 1]]), -1, 1))
            turn = np.clip(yaws, -MOST_YAW, MOST_YAW) - wrap(bearing(gaze) - facing)
            turn_neck(skeleton, pose, turn, np.clip(pitches[0], -MOST_PITCH, MOST_PITCH) - pitches[1], joints)
        # What is behind it, or more than a neck can do while it rolls or lies, is let go.
        asked = 2 * np.arccos(np.clip(np.abs((pose.rotations * start.rotations).sum(-1)), 0, 1)).sum(1)
        shares = shares * smoothstep((np.pi - np.abs(yaws)) / (np.pi - MOST_YAW)) * smoothstep(3.2 - asked)
        body.pose.put(rows, start.blended(pose, shares * smoothstep(2 - 3 * asked) if again else shares))


def meet_pins(bodies: Sequence[Finisher], cast: Bodies, own: int, pins: Sequence[Pin], keys: Sequence[PoseKey]) -> None:
    """With the joints that no pose key holds."""
    body, skeleton, by_row = bodies[own], cast[own].skeleton, dict[int, list[list[float]]]()
    for pin in pins:
        rows, joint = body.rows_of(pin.frames), joint_of(cast[own], pin.joint, "")
        marks = _marks(bodies, cast, pin, rows)
        near = (
            length(pose_points(skeleton, body.pose[rows])[:, joint] - marks)[:, 0] < _LAST_REACH * skeleton.leg_length
        )
        body.free_limb(rows[near], joint)
        for row, mark in zip(rows[near].tolist(), marks[near].tolist(), strict=True):
            by_row.setdefault(row, []).append([*mark, joint, FIRM / 10])
    stiff = {row: np.zeros(len(skeleton.names)) for row in by_row}
    for key in keys if by_row else ():
        joints, _, hips = keyed(cast[own], key)
        for row in stiff.keys() & body.rows_of(key.frames).tolist():
            stiff[row][[*joints, *[ROOT] * (hips is not None)]] = 1.0
    for row, wanted in by_row.items():
        body.settle(np.array([row]), Extras(np.array(wanted)), stiff[row])


def meet_poses(body: Finisher, cast: Body, keys: Sequence[PoseKey]) -> None:
    posed = np.full(len(cast.skeleton.names), -1)  # the last row on which each joint has been
    for key in keys:
        rows, (joints, rotations, hips) = body.rows_of(key.frames), keyed(cast, key)
        if not len(rows):
            continue
        wanted, stiff = body.pose[rows], np.zeros(len(posed))
        wanted.rotations[:, joints], stiff[joints], stiff[ROOT] = rotations, 1.0, hips is not None
        wanted.hips[:] = wanted.hips if hips is None else hips
        if turn := keyed_joints(cast, key).get(ROOT):
            yaw = float(yaw_of(matrix_from(np.array(turn))))
            wanted.rotations[:, ROOT] = math.cos(yaw / 2), 0, math.sin(yaw / 2), 0
        body.change(rows, wanted, _FADE_SECONDS, int(posed[stiff > 0].max(initial=-1)))
        if not all(stiff[leg.upper] for leg in cast.skeleton.legs) or hips is None:
            for leg in (leg for leg in cast.skeleton.legs if stiff[leg.upper] and hips is not None):
                body.free_limb(rows, leg.upper)
            body.settle(rows, stiff=np.maximum(stiff, posed >= rows[0]))
        posed[stiff > 0] = rows[-1]


def close_loop(body: Finisher, opening: Pose, travels: bool) -> None:
    """The last two frames become those that lead into the `opening`. A root that `travels` is left alone."""
    last = len(body.free) - 1
    for row, seconds in ((last, _SEAM_SECONDS), (last - 1, _SEAM_SECONDS / 3)) if last > 3 else ():
        if body.free[row]:
            now, wanted = body.pose[np.array([row])], stacked(before_first(opening, last + 1 - row))
            if travels:
                wanted.root[:], wanted.rotations[:, ROOT] = now.root, now.rotations[:, ROOT]
            if row == last and np.ptp(body.pose.root[-2:], axis=0).any():
                body.step_towards(row, wanted, _STRIDE_SECONDS, 1)
            body.change(np.array([row]), wanted, seconds, 1)
            body.free[row] = False


def _marks(bodies: Sequence[Finisher], cast: Bodies, aim: Aim, rows: Array) -> Array:
    if not isinstance(aim.at, str):
        return np.array([mark_of(aim, frame, cast).point for frame in bodies[0].frames[rows].tolist()]).reshape(-1, 3)
    _, other, joint = mark_of(aim, 0, cast)
    return pose_points(cast[other].skeleton, bodies[other].pose[rows])[:, joint]
