"""The jumps of a route: on to a ledge, over something low, or down. They play as keyed jumps do."""

import math
from dataclasses import replace

import numpy as np

from ..body.bodies import Body
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, unit
from ..planner.commands import Command, Goal
from ..planner.step_notes import PUSH_STEPS, Leap
from ..routes.walker import walker_of
from ..state import GRAVITY
from ..terrain.terrain import STEP_UP, Terrain

_CROUCHING_STEPS = 5  # before a take-off, from which the jump is decided
_LANDING_STEPS = 3  # after it has landed, for which it still has the fighter
_SHORTEST_FLIGHT = 7  # steps
_LONGEST_FLIGHT = 30  # steps at scale 1. A larger body jumps higher, and so for longer
_SHARES = np.linspace(0, 1, 25)[1:-1]  # of a jump, at which the ground under it is looked at
# In leg lengths:
_EARLY = 0.3  # before the brink, from which it takes off for something that is higher
_TUCKED = 0.04  # that the root may pass under the top of that, since the feet are drawn up


def leap_ahead(terrain: Terrain, body: Body, ends: Array, metres_left: float, speed: float) -> Leap | None:
    """The jump between these `ends` (2, 3) in the world, if it is time to begin it.

    The fighter is `metres_left` from the first of them, at `speed` metres a step.
    """
    brink, landing = ends
    way = unit((landing - brink) * LEVEL)
    tops = _tops(terrain, body, brink, landing)
    early = _EARLY * body.skeleton.leg_length if tops.max() > brink[1] + walker_of(body).step else 0.0
    if metres_left - early > (_CROUCHING_STEPS + PUSH_STEPS / 4) * speed:
        return None
    take_off = brink - early * way
    lowest = _tops(terrain, body, take_off, landing) - _TUCKED * body.skeleton.leg_length
    line = take_off[1] + _SHARES * (landing[1] - take_off[1])
    longest = math.ceil(_LONGEST_FLIGHT * math.sqrt(max(body.scale, 1.0)))
    flights = np.arange(_SHORTEST_FLIGHT, longest + 1)
    arcs = line + GRAVITY * flights[:, None] ** 2 * _SHARES * (1 - _SHARES) / 2
    clears = (arcs >= lowest).all(1) & (arcs[:, 0] > take_off[1])
    steps = flights[clears.argmax() if clears.any() else -1]
    return Leap(tuple(landing.tolist()), -_CROUCHING_STEPS, float(steps))


def _tops(terrain: Terrain, body: Body, start: Array, end: Array) -> Array:
    """The heights of what lies under a jump. A thin fence has no top to find, and counts as high as can be jumped."""
    walker = walker_of(body)
    places = start + _SHARES[:, None] * (end - start)
    tops = np.nan_to_num(terrain.ground(places, start[1] + walker.climb - STEP_UP).height, nan=-math.inf)
    places[:, 1] = np.maximum(tops, start[1]) + walker.step
    is_fenced = terrain.walls.crossed(places[:-1], places[1:]) & (np.abs(np.diff(tops)) < walker.step)
    tops[1:][is_fenced] = start[1] + walker.climb
    return tops


def has_ended(leap: Leap) -> bool:
    return leap.age >= leap.steps + _LANDING_STEPS


def with_leap(body: Body, command: Command, leap: Leap) -> Command:
    """The command for one step of a jump. In the air the fighter idles."""
    command = replace(command, notes=replace(command.notes, leap=leap))
    if not leap.is_in_the_air:
        return command
    cue = command.action
    goal = Goal.on(np.array(leap.to))._replace(steps=2)
    return replace(command, goal=goal, action=cue if cue.held or cue.start else cue._replace(loop=body.actions.idle))
