"""The release's tokens as actions. It names five of them, and gives the length or the role of none."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..networks.dynamics import Dynamics
from ..networks.pair.paper.adapter import REST_STEPS
from ..paper.seeds import Segment
from ..simulation.rollout import Rollout
from ..training.pair.recordings.observed_actions import Stretch, limits, observed, runs
from ..world.body.actions.action import LOOP_ROLES, OTHER, Action, numbered
from ..world.body.actions.action_set import ActionSet
from ..world.body.actions.playing import Playing
from ..world.body.bodies import Body
from ..world.body.skeleton import Skeleton
from ..world.choreography.choreography import NO_RULES, Choreography
from ..world.planner.commands import HELD, ActionCue, Command, Plan
from ..world.state import BODIES, HUNTER, STEP_RATE
from ..world.terrain.terrain import Terrain

_HUNTERS_TOKENS = 977  # the names hold for this vocabulary alone
_NAMED = {
    1: ("idle", "idle"),
    379: ("run", "travel"),
    407: ("dodge", "dodge"),
    493: ("attack", "attack"),
    499: ("heavy", "attack"),
}
_ONE_SHOT_STEPS, _LOOP_STEPS = 26, 40
# The fastest gait limits how a body closes in for a hit, so it counts as a run at least.
_RUN = 3.5  # metres a second, for legs of 1 m


def first_actions(body: int, count: int, skeleton: Skeleton, segments: Sequence[Segment]) -> ActionSet:
    """Where the release names no idle and no gait, they are the stillest and the fastest action in the seeds."""
    stretches = [Stretch.of(segment.state, body) for segment in segments]
    seen = [
        (token, stretch[steps])
        for segment, stretch in zip(segments, stretches, strict=True)
        for token, steps in runs(segment.tokens[:, body])
        if 0 < token < count
    ]
    usual = np.median([len(played) for _, played in seen] or [0])
    held = [(token, played) for token, played in seen if len(played) >= usual]
    known = dict(_NAMED) if (body, count) == (HUNTER, _HUNTERS_TOKENS) else {}
    if not known:
        idle = min(held, key=lambda each: _stir(each[1]), default=(0,))[0]
        gait = max(
            (each for each in held if each[0] != idle), key=lambda each: each[1].velocity[1], default=(int(not idle),)
        )[0]
        known = {idle: (numbered(idle), "idle"), gait: (numbered(gait), "travel")}
    jolts, twists = limits(skeleton, stretches)
    plain = Action("", 0, OTHER, 1.0, jolts=jolts, twists=twists, decision_steps=1)
    actions = [replace(plain, name=numbered(token), id=token) for token in range(count)]
    for token, (name, role) in known.items():
        actions[token] = in_role(replace(actions[token], name=name), role)
    return ActionSet(BODIES[body], tuple(actions))


def in_role(action: Action, role: str, seconds: float | None = None) -> Action:
    """A one-shot's token is held for `seconds`, and then it rests. `performed` fills in the rest."""
    steps = _LOOP_STEPS if role in LOOP_ROLES else round((seconds or 0) * STEP_RATE or _ONE_SHOT_STEPS) + REST_STEPS
    return replace(action, role=role, seconds=steps / STEP_RATE, velocity=(0.0, float(role == "travel")), impact=None)


def performed(dynamics: Dynamics, body: int, ids: Sequence[int]) -> Body:
    """The body with those actions measured, by having the networks play each on flat ground."""
    own, other = dynamics.cast[body], dynamics.cast[1 - body]
    actions = [
        observed(action, own.skeleton, _played(dynamics, body, action), other.skeleton) if action.id in ids else action
        for action in own.actions
    ]
    fastest = max((action for action in actions if action.role == "travel"), key=lambda gait: gait.speed, default=None)
    if fastest and fastest.speed < (least := round(_RUN * own.skeleton.leg_length**0.5, 4)):
        actions[fastest.id] = replace(fastest, velocity=(0.0, least))
    return replace(own, actions=ActionSet(own.name, tuple(actions)))


def _played(dynamics: Dynamics, body: int, action: Action) -> Stretch:
    plan = Plan(np.array([[0.0, 0.0, -3.0], [0.0, 0.0, 3.0]]), np.array([0.0, np.pi]), [])
    rollout = Rollout(dynamics, Choreography((0, 0), temperature=0, rules=NO_RULES), Terrain.flat(), plan)
    states = []
    for step in range(round(action.seconds * STEP_RATE)):
        own = Command(ActionCue(start=None if step else Playing(action), held=True))
        states.append(rollout.advance(tuple(own if each == body else HELD for each in range(2))).state)
    return Stretch.of(np.array(states), body)


def _stir(played: Stretch) -> float:
    """Metres that a joint moves in a step, on average."""
    return float(np.abs(np.diff(played.points, axis=0)).sum()) / max(played.points[1:].size, 1)
