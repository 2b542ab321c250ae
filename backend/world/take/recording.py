"""A take's rows, made ready to be played into the networks again: for a lock, or to continue from them."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from .. import state as layout
from ..body.actions import ActionSet, Playing
from ..body.bridge import pose_points
from ..body.skeleton import ROOT
from ..choreography.choreography import Choreography
from ..geometry.arrays import Array
from ..geometry.rotations import matrix_from, yaw_matrix, yaw_of
from ..state import STEP_RATE
from .take import Take


@dataclass(frozen=True, eq=False)
class Recorded:
    """One body on one step."""

    state: Array  # (276,) of which this body's columns count
    points: Array  # (P, 3)
    yaw: float
    planted: Array
    playing: Playing


def recorded_steps(take: Take, body: int, timing: Choreography, steps: range) -> list[Recorded]:
    """The body on the `steps` of another choreography. They are the take's own rows if both step on the same frames."""
    own, played, clock = take.choreography, take.bodies[body], clock_of(take, body)
    at = np.array([own.step_at(timing.frame_at(step)) for step in steps]).round(6)
    rows = np.clip(np.floor(at).astype(int), 0, own.steps - 1)
    state, points = take.state[rows], played.points[rows]
    if own.fps != timing.fps or (at % 1).any():
        frames = np.array([timing.frame_at(step) for step in steps]) - take.frames[0]
        pose = played.scene_pose.resampled(np.clip(frames, 0, len(take.frames) - 1))
        points = pose_points(take.cast[body].skeleton, pose)
        layout.write_root(state, body, yaw_matrix(yaw_of(matrix_from(pose.rotations[:, ROOT]))), np.zeros(3))
        layout.write_points(state, body, points)
    yaws = yaw_of(layout.root_rotation(state, body)).tolist()
    return [Recorded(state[i], points[i], yaws[i], played.planted[row], clock[row]) for i, row in enumerate(rows)]


def action_starts(take: Take, body: int) -> Array:
    """The steps on which the body begins an action, or begins a one-shot again."""
    return _starts(take.cast[body].actions, take.actions[:, body], take.progress[:, body])


@lru_cache(maxsize=4)
def clock_of(take: Take, body: int) -> list[Playing]:
    return clock_from(take.cast[body].actions, take.actions[:, body], take.progress[:, body])


def clock_from(actions: ActionSet, ids: Array, shares: Array) -> list[Playing]:
    """Where a body is in its actions on each step. Ages, speeds and fades follow from the stored progress."""
    starts, progress = _starts(actions, ids, shares).tolist(), shares.tolist()
    clock: list[Playing] = []
    for first, end in zip(starts, [*starts[1:], len(progress)], strict=True):
        action = actions.find(int(ids[first]))
        gain = progress[first + 1] - progress[first] if end > first + 1 and not action.loops else 0.0
        now = Playing(action, progress[first], speed=round(gain * action.seconds * STEP_RATE, 6) or 1.0)
        clock.append(clock[-1].cut_to(now, clock[-1].action.speed) if clock else now)
        for step in range(first + 1, end):
            fading = clock[-1].outgoing or clock[-1]
            clock.append(replace(clock[-1].advanced(fading.action.speed), progress=progress[step]))
    return clock


def _starts(actions: ActionSet, ids: Array, progress: Array) -> Array:
    once = np.isin(ids, [action.id for action in actions if not action.loops])
    return np.flatnonzero((np.diff(ids, prepend=-1) != 0) | (once & (np.diff(progress, prepend=0.0) < 0)))
