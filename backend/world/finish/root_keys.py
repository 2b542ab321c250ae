"""Puts a root exactly on its path keys, landings and headings, which usually fall between two steps."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..body.bridge import Pose
from ..body.skeleton import ROOT
from ..choreography.choreography import UNPINNED, Choreography, HeadingKey, PathKey, Track
from ..choreography.paths import pinned_spans, place
from ..geometry.arrays import Array
from ..geometry.rotations import matrix_from, quaternion_from, wrap, yaw_matrix, yaw_of
from ..planner.commands import LockedSpan
from ..planner.pose_keys import keyed_pose
from ..solver.solver import Solver
from .moments import Moments
from .steps import Steps

RootKey = PathKey | HeadingKey

_FALLING = 0.1  # metres over the ground, at which a root on a key may be in the air
_STILL_FALLING = 0.025  # and two moments later
_LATER = 2
_MISSED = 0.25  # leg lengths


def keys_in_force(choreography: Choreography, track: Track, steps: Steps, locks: Sequence[LockedSpan]) -> list[RootKey]:
    """The keys that a root must meet. Of two on one frame, the later in the list wins.

    A lock and its approach beat path and heading keys, a jump beats the path, and a heading key beats the path's
    heading. A pose key that has the root counts as a heading key on each of its frames.
    """
    is_dead = steps.playing(steps.body.actions.with_role("death"))

    def is_dead_on(frame: int) -> bool:
        return bool(is_dead[np.clip(math.ceil(choreography.step_at(frame)), 0, len(is_dead) - 1)])

    jumps = [jump for jump in track.jumps if not is_dead_on(jump.frames[0])]
    turning = [(span[0].frame, span[-1].frame) for span in pinned_spans(track.headings)]
    keys: list[RootKey] = []
    flown = [key for span in pinned_spans(track.path) if any(key.fly for key in span) for key in span]
    missed = {key for key in flown if _is_missed(key, steps, choreography.step_at(key.frame))}
    for key in (key for key in track.path if key not in missed):
        if not any(jump.frames[0] < key.frame <= jump.frames[1] for jump in jumps):
            is_overruled = any(first <= key.frame <= last for first, last in turning)
            keys.append(replace(key, heading=UNPINNED) if is_overruled else key)
    keys += [PathKey(jump.frames[1], jump.to, UNPINNED) for jump in jumps]
    keys += track.headings
    keys = [key for key in keys if not _is_led_by_lock(choreography.step_at(key.frame), locks)]
    for pose_key in track.poses:
        yaw = keyed_pose(steps.body, pose_key).yaw
        last = min(pose_key.frames[1], choreography.frames[1])
        if yaw is not None:
            keys += [HeadingKey(frame, math.degrees(yaw)) for frame in range(pose_key.frame, last + 1)]
    return keys


def _is_missed(key: PathKey, steps: Steps, step: float) -> bool:
    """Whether the loop has left a root far from a key, as it does when a flyer is brought down."""
    roots, rows = steps.pose.root, np.arange(len(steps.pose.root))
    miss = place(key.at) - [np.interp(step, rows, axis) for axis in roots.T]
    return math.hypot(*(miss if key.fly else miss[::2])) > _MISSED * steps.body.skeleton.leg_length


def _is_led_by_lock(step: float, locks: Sequence[LockedSpan]) -> bool:
    return any(span.approach - 1 < step < span.steps.stop for span in locks)


def through_keys(poses: Pose, moments: Moments, keys: Sequence[RootKey], solver: Solver) -> None:
    """Nudge the roots of the `poses` in place, so that they meet each key on its frame."""
    yaws = yaw_of(matrix_from(poses.rotations[:, ROOT]))
    moves: dict[int, Array] = {}
    turns: dict[int, Array] = {}
    for key in keys:
        if not moments.frames[0] <= key.frame <= moments.last_frame:
            continue
        row = int(moments.row_of(key.frame))
        if isinstance(key, PathKey) and key.fly:
            moves[row] = place(key.at) - poses.root[row]
        elif isinstance(key, PathKey):
            moves[row] = _move_to(place(key.at), poses.root, row, solver.on(key.frame))
        if not isinstance(key.heading, str):
            turns[row] = np.array([wrap(math.radians(key.heading) - yaws[row])])
    poses.rotations[:, ROOT] = quaternion_from(yaw_matrix(yaws + _nudges(turns, moments.steps)[:, 0]))
    poses.root[:] += _nudges(moves, moments.steps)


def _move_to(goal: Array, roots: Array, row: int, solver: Solver) -> Array:
    """From the root on one row to the ground at a goal. A root that is falling past it keeps its height."""
    root = roots[row]
    later = roots[min(row + _LATER, len(roots) - 1)]
    rise = np.nan_to_num(solver.ramp_height(goal[0], goal[2], root[1]) - root[1])
    is_falling = -rise > _FALLING and later[1] > root[1] + rise + _STILL_FALLING
    return np.array([goal[0] - root[0], 0.0 if is_falling else rise, goal[2] - root[2]])


def _nudges(misses: dict[int, Array], steps: Array) -> Array:
    """Each row takes its nearest key's miss, less with distance, so that a key reaches no further than one step."""
    if not misses:
        return np.zeros((len(steps), 1))
    rows = sorted(misses)
    keyed = steps[rows]
    nearest = np.searchsorted((keyed[1:] + keyed[:-1]) / 2, steps)
    shares = np.maximum(1 - np.abs(steps - keyed[nearest]), 0)
    return shares[:, None] * np.array([misses[row] for row in rows])[nearest]
