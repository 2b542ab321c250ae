"""Recovers a body's clip library from a pack, so that the other body can be replaced without this one's source file."""

import math

import numpy as np

from ...networks.dynamics import Dynamics
from ...simulation.rollout import Rollout
from ...world.body.actions.action import Action
from ...world.body.actions.playing import BLEND_STEPS, Playing
from ...world.body.bodies import layout_of
from ...world.choreography.choreography import Choreography, Fighter, Rules
from ...world.geometry.rotations import smoothstep, yaw_matrix
from ...world.planner.commands import HELD, ActionCue, Command, Goal, Heading, Plan
from ...world.state import STEP_RATE, local_points
from ...world.terrain.terrain import Terrain
from .library import Clip, Library, make_clip

_SLOW = 0.5  # played at half speed, for twice the samples


def replay_library(dynamics: Dynamics, body: int, credit: str) -> Library:
    """Of the pair's networks."""
    clips = tuple(replay_clip(dynamics.pair_alone(), body, action) for action in dynamics.cast[body].actions)
    return Library(dynamics.cast[body], clips, credit)


def replay_body(dynamics: Dynamics, name: str, source: Library | None = None) -> Library:
    """One clip for each action of a body with networks of its own: its `source`'s, or else what those networks play."""
    own = dynamics.bodies[name].body
    fighters = tuple(Fighter(name=each, body=name) for each in "ab")
    known = {action.id: clip for action, clip in zip(source.body.actions, source.clips, strict=True)} if source else {}
    clips = tuple(known.get(action.id) or replay_clip(dynamics, 0, action, fighters) for action in own.actions)
    again = {action.id: (clip,) * (len(action.marks) - 1) for action, clip in zip(own.actions, clips, strict=True)}
    return Library(own, clips, "", again)


def replay_clip(dynamics: Dynamics, body: int, action: Action, fighters: tuple[Fighter, ...] = ()) -> Clip:
    roots = np.zeros((2, 3))
    roots[1 - body, 2] = 50.0  # straight ahead, so that nothing turns to aim
    choreography = Choreography((0, 0), temperature=0, rules=Rules(feet=False, inertia=False), fighters=fighters)
    cast = dynamics.cast_of(choreography)
    rollout = Rollout(dynamics, choreography, Terrain.flat(), Plan(roots, np.zeros(2), []))
    progress = np.linspace(0, 1, math.ceil(action.seconds * STEP_RATE / _SLOW) + 1)
    velocity = np.array([action.velocity[0], 0.0, action.velocity[1]])
    rows = []
    for step, share in enumerate([0.0] * BLEND_STEPS + progress.tolist(), 1):
        start = Playing(action, share, age=step, speed=1.0 if action.loops else _SLOW)
        own = Command(ActionCue(start))
        if action.loops:
            own = Command(own.action, Goal.on(velocity * step / STEP_RATE), Heading(0.0))
        rows.append(rollout.advance(tuple(own if index == body else HELD for index in range(2))).state)
    states = np.stack(rows[BLEND_STEPS:])
    if action.loops:
        travel = progress[:, None] * action.seconds * velocity
    else:
        travel = np.cumsum(states[:, layout_of(cast).root_step[body]], axis=0)
    marks = np.array([[mark == "1" for mark in foot] for foot in action.contacts]).T
    contacts = marks[np.rint(progress * (len(marks) - 1)).astype(int)]
    yaws = np.radians(action.turn) * smoothstep(progress)
    points = local_points(states, body, layout_of(cast)) @ yaw_matrix(-yaws) + travel[:, None]
    return make_clip(cast[body].skeleton, action, points, yaws, contacts)
