"""Which action a fighter plays next: what a key, a lock or a path demands, or else the model's choice."""

import math
from dataclasses import replace

import numpy as np

from ..body.actions.action import Action
from ..body.actions.action_set import STANDING_PACE, ActionSet
from ..body.actions.playing import BLEND_STEPS, Playing, foot_pace
from ..body.bodies import Body
from ..geometry.arrays import Array
from ..planner.commands import Command, Deadline
from ..planner.step_notes import Phase
from ..state import STEP_RATE

_SETTLING_STEPS = 30  # before a hit or a lock, from which a free body no longer runs
_UNHURRIED = 0.35  # of its top speed
_LEAST_SCORE = -1e30  # of an action that is allowed, so that it beats those that are not
_CATCH_UP_STEPS = 4  # at least, over which a loop makes up its phase


def choose(
    body: Body, command: Command, playing: Playing, pace: float, motion: Array | None, scores: Array | None
) -> Playing:
    """Where a fighter is in its actions on this step, given what it was `playing` on the last.

    `motion` is the root's next (x, y, z, turn) if a goal decides that. `scores` are the model's, with their noise.
    They are None if it has no choice to make.
    """
    cue = command.action
    if command.replay:
        recorded = command.replay.recorded.playing
        recorded = _as_own(body, recorded)
        return recorded if command.locked else playing.joining(recorded, pace)
    if cue.start:
        return cue.start if cue.start.age else playing.keyed(cue.start, pace)
    gait = None if motion is None else _gait_for(body, playing, motion)
    if cue.loop:
        return playing.followed_by(gait if gait and command.must_walk else cue.loop, pace)
    if cue.held:
        return playing.advanced(pace)
    if cue.release:
        playing = replace(playing, speed=1.0)
    if scores is None:
        must_stop = motion is not None and not body.actions.standing[body.actions.index(playing.action)]
        return playing.followed_by(gait or (body.actions.idle if must_stop else playing.action), pace)
    chosen = gait or _best_allowed(body.actions, command, playing, scores, stands=motion is not None)
    return playing.followed_by(chosen, pace)


def _as_own(body: Body, recorded: Playing) -> Playing:
    """A take's place in its actions, with the actions as the body has them now. Their performances may have changed."""

    def own(now: Playing) -> Playing:
        return replace(now, action=body.actions.find(now.action.id)).styled_as(now.style_row)

    return recorded.with_each(own)


def _gait_for(body: Body, playing: Playing, motion: Array) -> Action | None:
    """The gait that goes with a root's motion, or None if it is at rest. One that has just begun is kept."""
    size = body.skeleton.leg_length
    if foot_pace(motion, size) < STANDING_PACE:
        return None
    if playing.action.role == "travel" and playing.age <= BLEND_STEPS:
        return playing.action
    return body.actions.gait_for(motion, size, playing.action)


def _best_allowed(actions: ActionSet, command: Command, playing: Playing, scores: Array, stands: bool) -> Action:
    """The model's choice. An action whose score is minus infinity is never begun. If it `stands`, none that travels."""
    present = actions.index(playing.action)
    must_go_on = not (playing.may_choose or command.action.release)
    allowed = actions.choices(playing, command.action.release) & np.isfinite(scores)
    allowed[present] |= must_go_on
    if stands:
        allowed &= actions.standing
        if not allowed.any() or not (playing.may_choose or allowed[present]):
            return actions.idle
    if command.deadline:
        in_time = _in_time(actions, command.deadline)
        in_time[present] |= must_go_on
        if (allowed & in_time).any():
            allowed &= in_time
    best = np.where(allowed, np.maximum(scores, _LEAST_SCORE), -np.inf).argmax()
    return actions.actions[best]


def _in_time(actions: ActionSet, deadline: Deadline) -> Array:
    """Which actions leave the body ready by the deadline, and do not back away from what is coming."""
    fastest = actions.top_speed * (_UNHURRIED if deadline.steps <= _SETTLING_STEPS else 1.0)

    def fits(action: Action) -> bool:
        is_brief = action.speed <= fastest if action.loops else action.seconds * STEP_RATE <= deadline.steps
        return is_brief and action.role not in ("guard", "fall") and action.velocity[1] >= 0

    ready = np.array([fits(action) for action in actions])
    return ready & actions.standing if deadline.still else ready


def in_phase(now: Playing, phase: Phase | None, pace: float) -> Playing:
    """Nudge a loop's progress, so that it arrives at the `phase` when that is due."""
    if not phase or now.action.id != phase.action.id:
        return now
    arrives_at = now.progress + phase.due * now.rate(pace) / (now.action.seconds * STEP_RATE)
    nudge = math.remainder(phase.progress - arrives_at, 1) / max(phase.due, _CATCH_UP_STEPS)
    return replace(now, progress=(now.progress + nudge) % 1)
