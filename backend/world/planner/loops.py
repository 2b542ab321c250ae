"""Plans a loop: each fighter ends where it began, in the same action, a frame before its first pose."""

import math
from dataclasses import replace

import numpy as np

from ..body.bodies import Body
from ..body.bridge import Pose
from ..body.skeleton import ROOT
from ..choreography.choreography import TRAVEL, Choreography
from ..choreography.notes import PoseKey
from ..choreography.paths import pinned_spans
from ..geometry.rotations import LEVEL, matrix_from, turn_share, yaw_of
from ..rules.bodies import turning_size, turning_steps
from ..state import STEP_RATE
from ..take.take import Take
from .commands import LOOK_AHEAD, Command
from .notes import plan_poses
from .step_notes import Phase

OPENING = "\0opening"  # among the sources: the same fight, played without its loop
_OPENING_STEPS = 3  # that the way back leaves alone
_PHASE_STEPS, _AT_REST_STEPS = 40, 18
_MOVING = 0.3  # metres a second


def closing_step(choreography: Choreography) -> int:
    """The first that a loop changes."""
    return max(choreography.steps - LOOK_AHEAD, _OPENING_STEPS)


def travels(choreography: Choreography, own: int) -> bool:
    """A fighter that ends on a path keeps to it, and the cycle has root motion."""
    spans = pinned_spans(choreography.tracks[own].path)
    return any(span[0].frame <= choreography.frames[1] <= span[-1].frame for span in spans)


def before_first(poses: Pose, frames: float) -> Pose:
    """From the first two of these."""
    return poses[0].blended(poses[min(1, len(poses.root) - 1)], np.array(-float(frames)))


def plan_loop(commands: list[Command], choreography: Choreography, body: Body, own: int, opening: Take) -> None:
    first, ends, poses = closing_step(choreography), choreography.step_at(choreography.frames[1]), opening.bodies[own]
    if first >= len(commands):
        return
    last, frame = before_first(poses.scene_pose, 1), STEP_RATE / choreography.fps
    velocity = (poses.scene_pose.root[0] - last.root) * LEVEL / frame
    moving = math.hypot(*velocity) * STEP_RATE > _MOVING
    if not travels(choreography, own):
        arrives = len(commands) - 1 if moving else max(len(commands) - _AT_REST_STEPS, (first + len(commands)) // 2)
        goal, yaw = last.root + velocity * (arrives - ends) * moving, float(yaw_of(matrix_from(last.rotations[ROOT])))
        turning = max(arrives - turning_steps(turning_size(body)), first - 1)
        for step in (step for step in range(first, len(commands)) if commands[step].goal is None):
            commands[step] = replace(
                commands[step],
                goal=goal * [1.0, np.nan, 1.0],
                standoff=None,
                steps=max(arrives - step, 0) + 1,
                arrival=velocity * moving,
                heading=yaw if step > turning else TRAVEL,
                turn_share=turn_share(step, turning, arrives) if step > turning else 1.0,
                errand=True,
                due=max(arrives - step, 0),
            )
    action = body.actions.find(int(opening.actions[0, own]))
    for step in range(max(first, len(commands) - _PHASE_STEPS), len(commands)) if action.loops else ():
        now, phase = commands[step], Phase(action, float(opening.progress[0, own]), ends + frame - step)
        loop = now.loop if now.held or now.start else action
        commands[step] = replace(now, notes=replace(now.notes, phase=phase), loop=loop)
    if not moving:
        turns = tuple(zip(body.skeleton.names[1:], map(tuple, last.rotations[1:].tolist()), strict=True))
        key = PoseKey(choreography.frames[1], turns, tuple(last.hips.tolist()))
        plan_poses(commands, choreography, body, [key], first)
