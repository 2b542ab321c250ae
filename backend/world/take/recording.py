"""A take's rows, made ready to be played into the networks again: for a lock, or to continue from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ..body.actions.action import Action
from ..body.actions.action_set import ActionSet
from ..body.actions.playing import Playing
from ..body.bridge import Pose, pose_points
from ..body.skeleton import HIPS, ROOT
from ..choreography.choreography import Choreography
from ..geometry.arrays import Array
from ..geometry.rotations import matrix_from, yaw_matrix, yaw_of
from ..routes.searches import SEARCH_SIZE
from ..state import STEP_RATE, root_rotation, write_points, write_root
from .aloft import ALOFT_SIZE, Aloft, aloft_from
from .take import CONDITIONS, Take


@dataclass(frozen=True, eq=False)
class Recorded:
    """One body on one step."""

    pose: Pose
    points: Array  # (P, 3)
    yaw: float
    planted: Array
    playing: Playing
    condition: Array | None  # (CONDITIONS,) before the step, if the take has them
    # Its columns of the state:
    root_step: Array
    root_rotation: Array
    local_points: Array
    aloft: Aloft | None = None

    @property
    def is_flying(self) -> bool:
        return self.aloft is not None and self.aloft.is_flying


def recorded_steps(take: Take, body: int, timing: Choreography, steps: range) -> list[Recorded]:
    """The body on the `steps` of another choreography. They are the take's own rows if both step on the same frames."""
    own, played, layout = take.choreography, take.bodies[body], take.layout
    frames = np.array([timing.frame_at(step) for step in steps])
    at = np.array([own.step_at(frame) for frame in frames.tolist()]).round(6)
    rows = np.clip(np.floor(at).astype(int), 0, own.steps - 1)
    state = take.state[rows]
    pose, points = played.pose[rows].widened(), played.points[rows]
    if own.fps != timing.fps or (at % 1).any():
        pose = played.scene_pose.resampled(np.clip(frames - take.frames[0], 0, len(take.frames) - 1))
        points = pose_points(take.cast[body].skeleton, pose)
        write_root(state, body, yaw_matrix(yaw_of(matrix_from(pose.rotations[:, ROOT]))), np.zeros(3), layout)
        write_points(state, body, points, layout=layout)
    yaws = yaw_of(root_rotation(state, body, layout)).tolist()
    clock = clock_of(take, body)
    return [
        Recorded(
            pose=pose[index],
            points=points[index],
            yaw=yaws[index],
            planted=played.planted[row],
            playing=clock[row],
            condition=None if take.conditions is None else take.conditions[max(row - 1, 0), body],
            root_step=state[index, layout.root_step[body]],
            root_rotation=state[index, layout.rotation[body]],
            local_points=state[index, layout.pose[body]],
            aloft=None if take.aloft is None else aloft_from(take.aloft[row, body]),
        )
        for index, row in enumerate(rows)
    ]


def action_starts(take: Take, body: int) -> Array:
    """The steps on which the body begins an action, or begins a one-shot again."""
    return starts_of_actions(take.cast[body].actions, take.actions[:, body], take.progress[:, body])


@lru_cache(maxsize=32)
def clock_of(take: Take, body: int) -> list[Playing]:
    styles = None if take.styles is None else take.styles[:, body]
    return clock_from(take.cast[body].actions, take.actions[:, body], take.progress[:, body], styles)


def conditions_of(take: Take) -> Array:
    """The take's own or, for one of an earlier version, those of fighters that are always fresh."""
    if take.conditions is not None:
        return take.conditions
    fresh = np.zeros((*take.actions.shape, len(CONDITIONS)))
    fresh[..., -1] = HIPS
    return fresh


def searches_of(take: Take) -> Array:
    return np.zeros((*take.actions.shape, SEARCH_SIZE)) if take.searches is None else take.searches


def aloft_of(take: Take) -> Array:
    return np.zeros((*take.actions.shape, ALOFT_SIZE)) if take.aloft is None else take.aloft


def styles_of(take: Take) -> Array:
    """The take's own or, for one of an earlier version, the plain style of each first performance."""
    plain = Playing(take.cast[0].actions.idle).style_row
    return np.tile(plain, (*take.actions.shape, 1)) if take.styles is None else take.styles


def clock_from(actions: ActionSet, ids: Array, shares: Array, styles: Array | None = None) -> list[Playing]:
    """Where a body is in its actions on each step. Ages, speeds and fades follow from the stored progress."""
    starts, progress = starts_of_actions(actions, ids, shares).tolist(), shares.tolist()
    clock: list[Playing] = []
    for first, end in zip(starts, [*starts[1:], len(progress)], strict=True):
        action = actions.find(int(ids[first]))
        speed, delay = speed_and_delay(action, progress[first:end])
        now = Playing(action, progress[first], speed=speed, delay=delay)
        if styles is not None:
            now = now.styled_as(styles[first].tolist())
        clock.append(clock[-1].cut_to(now, clock[-1].action.speed) if clock else now)
        for step in range(first + 1, end):
            fading = clock[-1].outgoing or clock[-1]
            clock.append(replace(clock[-1].advanced(fading.action.speed), progress=progress[step]))
            if styles is not None and styles[step, 0] != styles[step - 1, 0]:  # a loop has changed its performance
                clock[-1] = clock[-1].styled_as(styles[step].tolist())
    return clock


def speed_and_delay(action: Action, progress: Sequence[float]) -> tuple[float, float]:
    """Of an action, from its progress on its first steps. One that was keyed between steps gains less on the first."""
    gains = [] if action.loops else (np.diff(progress[:3]) * action.seconds * STEP_RATE).tolist()
    speed = round(max(gains, default=0.0), 6) or 1.0
    return speed, round(1 - gains[0] / speed, 5) % 1 if gains else 0.0


def starts_of_actions(actions: ActionSet, ids: Array, progress: Array) -> Array:
    """The steps on which an action begins, or a one-shot begins again, given each step's id and progress."""
    once = np.isin(ids, [action.id for action in actions if not action.loops])
    return np.flatnonzero((np.diff(ids, prepend=-1) != 0) | (once & (np.diff(progress, prepend=0.0) < 0)))
