"""Which action a body plays next: what a key, a lock or a path demands, or else the model's choice."""

from dataclasses import replace

import numpy as np

from ..body.actions import BLEND_STEPS, STANDING_PACE, Action, ActionSet, Playing, foot_pace
from ..body.bodies import Body
from ..geometry.arrays import Array
from ..planner.commands import Command
from ..state import STEP_RATE

_SETTLING_STEPS = 30  # before a hit or a lock, from which a free body no longer runs
_UNHURRIED = 0.35  # of its top speed


def choose(body: Body, command: Command, playing: Playing, pace: float, motion: Array | None, scores: Array) -> Playing:
    """`motion` is the root's next (x, y, z, turn) if that is pinned, and `scores` are the model's, with their noise.

    An action whose score is minus infinity is never begun.
    """
    actions, size = body.actions, body.skeleton.leg_length
    if command.recorded:
        recorded = replace(command.recorded.playing, action=actions.find(command.recorded.playing.action.id))
        return recorded if command.locked else playing.joining(recorded, pace)
    if command.start:
        return command.start if command.start.age else playing.keyed(command.start, pace)
    gait = None
    if motion is not None and foot_pace(motion, size) >= STANDING_PACE:
        fresh = playing.action.role == "travel" and playing.age <= BLEND_STEPS
        gait = playing.action if fresh else actions.gait_for(motion, size, playing.action)
    if command.loop:
        return playing.followed_by(gait if gait and command.errand else command.loop, pace)
    if command.held:
        return playing.advanced(pace)
    playing = replace(playing, speed=1.0) if command.release else playing
    if gait:
        return playing.followed_by(gait, pace)
    allowed = actions.choices(playing, command.release) & np.isfinite(scores)
    if not (playing.may_choose or command.release):
        allowed[actions.index(playing.action)] = True
    if motion is not None:
        allowed = allowed & actions.standing
        if not allowed.any() or not (playing.may_choose or allowed[actions.index(playing.action)]):
            return playing.followed_by(actions.idle, pace)
    if command.due is not None:
        fitting = _in_time(actions, command.due, command.still)
        fitting[actions.index(playing.action)] |= not (playing.may_choose or command.release)
        allowed = allowed & fitting if (allowed & fitting).any() else allowed
    best = int(np.where(allowed, np.maximum(scores, -1e30), -np.inf).argmax())
    return playing.followed_by(actions.actions[best], pace)


def _in_time(actions: ActionSet, due: int, still: bool) -> Array:
    """Which actions leave the body ready in `due` steps, and do not back away from what is coming."""
    fastest = actions.top_speed * (_UNHURRIED if due <= _SETTLING_STEPS else 1.0)

    def fits(action: Action) -> bool:
        brief = action.speed <= fastest if action.loops else action.seconds * STEP_RATE <= due
        return brief and action.role not in ("guard", "fall") and action.velocity[1] >= 0

    ready = np.array([fits(action) for action in actions])
    return ready & actions.standing if still else ready
