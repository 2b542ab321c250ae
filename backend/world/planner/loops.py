"""Plans a loop: each fighter ends where it began, in the same action, a frame before its first pose."""

import math

import numpy as np

from ..body.bodies import Body
from ..body.bridge import Pose
from ..body.skeleton import HIPS, ROOT
from ..body.turning import turning_size, turning_steps
from ..choreography.choreography import TRAVEL, Choreography
from ..choreography.notes import PoseKey
from ..choreography.paths import pinned_spans
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, matrix_from, turn_share, yaw_of
from ..state import STEP_RATE
from ..take.take import Take
from .commands import LOOK_AHEAD, Command, Goal, Heading
from .editing import change_cue, change_notes, send_to
from .pose_keys import plan_poses
from .step_notes import Phase

OPENING = "\0opening"  # among the sources: the same fight, played without its loop
_OPENING_STEPS = 3  # that the way back leaves alone
_PHASE_STEPS = 40  # before the end, in which a fighter gets into step with its first action
_AT_REST_STEPS = 18  # before the end, by which one that opens at rest is back in its place
_MOVING = 0.3  # metres a second


def closing_step(choreography: Choreography) -> int:
    """The first step that a loop changes."""
    return max(choreography.steps - LOOK_AHEAD, _OPENING_STEPS)


def travels(choreography: Choreography, own: int) -> bool:
    """Whether a fighter ends on a path. Then it keeps to that, and the cycle has root motion."""
    spans = pinned_spans(choreography.tracks[own].path)
    return any(span[0].frame <= choreography.frames[1] <= span[-1].frame for span in spans)


def before_first(poses: Pose, frames: float) -> Pose:
    """The pose so many frames before the first of these, going by the first two."""
    second = poses[min(1, len(poses.root) - 1)]
    return poses[0].blended(second, np.array(-float(frames)))


def plan_loop(commands: list[Command], choreography: Choreography, body: Body, own: int, opening: Take) -> None:
    """Write a fighter's way back to how it is in the `opening` over the last of its commands."""
    first = closing_step(choreography)
    if first >= len(commands):
        return
    poses = opening.bodies[own].scene_pose
    last = before_first(poses, 1)
    frame_steps = STEP_RATE / choreography.fps
    velocity = (poses.root[0] - last.root) * LEVEL / frame_steps
    is_moving = math.hypot(*velocity) * STEP_RATE > _MOVING
    if not travels(choreography, own):
        _go_back(commands, choreography, body, last, velocity if is_moving else None)

    action = body.actions.find(int(opening.actions[0, own]))
    reopens = choreography.step_at(choreography.frames[1]) + frame_steps
    for step in range(max(first, len(commands) - _PHASE_STEPS), len(commands)) if action.loops else ():
        cue = commands[step].action
        change_notes(commands, step, phase=Phase(action, float(opening.progress[0, own]), reopens - step))
        change_cue(commands, step, loop=cue.loop if cue.held or cue.start else action)
    if not is_moving:
        turns = zip(body.skeleton.names[HIPS:], map(tuple, last.rotations[HIPS:].tolist()), strict=True)
        key = PoseKey(choreography.frames[1], tuple(turns), tuple(last.hips.tolist()))
        plan_poses(commands, choreography, body, [key], first)


def _go_back(
    commands: list[Command], choreography: Choreography, body: Body, last: Pose, velocity: Array | None
) -> None:
    """Send the root to that of the `last` pose. It passes there at a `velocity` or, with none, stops there early."""
    first = closing_step(choreography)
    if velocity is None:
        arrives = max(len(commands) - _AT_REST_STEPS, (first + len(commands)) // 2)
        place, arrival = last.root, np.zeros(3)
    else:
        arrives = len(commands) - 1
        beyond_last_frame = arrives - choreography.step_at(choreography.frames[1])
        place = last.root + velocity * beyond_last_frame
        arrival = velocity
    yaw = float(yaw_of(matrix_from(last.rotations[ROOT])))
    turns_after = max(arrives - turning_steps(turning_size(body)), first - 1)
    for step in range(first, len(commands)):
        if commands[step].has_place:
            continue
        due = max(arrives - step, 0)
        heading = Heading(yaw, turn_share(step, turns_after, arrives)) if step > turns_after else Heading(TRAVEL)
        send_to(commands, step, due, goal=Goal.on_any_floor(place, due + 1, arrival), heading=heading)
