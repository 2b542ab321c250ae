"""Plans flight: from a path's fly keys to a fighter's course on each step, with its take-offs and its landings."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from ....errors import ChoreographyError, TerrainError
from ...body.actions.playing import BLEND_STEPS
from ...body.bodies import Body
from ...body.turning import turn_limit, turning_size, turning_steps
from ...choreography.choreography import TRAVEL, Choreography, Jump, PathKey
from ...choreography.paths import place
from ...geometry.arrays import Array
from ...geometry.rotations import turn_share
from ...state import STEP_RATE
from ...take.aloft import NEVER
from ...terrain.terrain import Terrain
from ..commands import LOOK_AHEAD, Command, Course, Goal, Heading
from ..editing import get_ready, steps_for, steps_within
from ..paths import on_the_clock
from .curves import flight_places

CROUCH_STEPS = 13  # before a take-off, for a leg of a metre
_UNDER_GROUND = 0.01  # metres by which a fly key may be
_UNHURRIED_TURN = 2  # times the steps that a body must have for one
_AT_REST = (0.0, 0.0, 0.0)
_LEAST_WAY = 0.5  # leg lengths to its next key, for which a fighter turns before it takes off


def check_flight(terrain: Terrain, body: Body, span: Sequence[PathKey], jumps: Sequence[Jump]) -> None:
    """Refuse the fly keys of a fighter that cannot fly, those that are under the ground, and a jump in the air."""
    for key in (key for key in span if key.fly):
        where = f"{body.name}, path key on frame {key.frame}"
        if not body.actions.flying:
            remedy = "make it a dragon, give it a clip with the role `fly`, or turn `fly` off"
            raise ChoreographyError(f"{where}: it flies, and this {body.kind} has no wingbeat to fly with; {remedy}")
        point = place(key.at)
        floor = float(terrain.on(key.frame).ground_for_body(point, point[1]).height)
        if floor > point[1] + _UNDER_GROUND:
            raise TerrainError(
                f"{where}: it flies at a height of {point[1]:g}, where the ground is at {floor:.2f}; raise it"
            )
    for first, last in _flights(span):
        lifts, lands = span[first].frame, span[last].frame
        for jump in (jump for jump in jumps if jump.frames[0] < lands and jump.frames[1] > lifts):
            raise ChoreographyError(
                f"{body.name}, jump on frame {jump.frames[0]}: it cannot jump while it flies, "
                f"on frames {lifts} to {lands}; move or delete the jump"
            )


def plan_course(
    commands: list[Command],
    choreography: Choreography,
    terrain: Terrain,
    body: Body,
    span: Sequence[PathKey],
    free_from: int,
) -> None:
    """Add a course to the commands that follow one span of keys, of which some fly.

    A fighter whose first key is in the air takes off from wherever it is, but no sooner than the step `free_from`.
    """
    keys = on_the_clock(choreography, span)
    at = [(key.frame - choreography.frames[0]) * STEP_RATE / choreography.fps for key in keys]
    at = [round(step, 9) for step in at]
    crouch = steps_for(body, CROUCH_STEPS)
    earliest = max(math.ceil(at[0]) - LOOK_AHEAD, free_from, 0)
    for step in steps_within(commands, math.floor(at[0]), math.ceil(at[-1]) + 1):
        commands[step] = replace(commands[step], is_on_flight_path=True)
    for first, last in _flights(keys):
        lifts, lands = at[first], NEVER if keys[last].fly else at[last]
        if keys[first].fly:
            lifts = -NEVER if at[0] <= 0 else min(earliest + crouch, (earliest + at[0]) / 2)
        steps = steps_within(commands, math.floor(lifts) - crouch, math.ceil(at[last]) + keys[last].fly)
        if not steps:
            continue
        own = slice(first, last + 1)
        places = flight_places(choreography, terrain, body, keys, own, at[own], np.arange(steps.start - 2, steps.stop))
        moves = [tuple(move) for move in np.diff(places, axis=0).tolist()]
        for row, step in enumerate(steps):
            if step <= lifts and commands[step].course:  # the flight before it has not landed yet
                continue
            due = next((max(math.floor(each) - step + 1, 1) for each in at[own] if math.ceil(each) >= step), 1)
            course = Course(
                tuple(places[row + 2].tolist()), moves[row + 1], moves[row], due, lifts - step, lands - step
            )
            commands[step] = replace(commands[step], course=course, is_on_flight_path=True)
        if keys[first].fly:
            _stand_ready(commands, range(max(steps.start, free_from), math.floor(lifts) + 1))
        elif first == 0:
            _arrive_to_take_off(commands, body, keys, range(earliest, math.floor(lifts) + 1))


def _flights(keys: Sequence[PathKey]) -> list[tuple[int, int]]:
    """The first and the last key of each flight. Those are on the ground, except at the ends of the path."""
    runs = (list(run) for flies, run in groupby(range(len(keys)), lambda index: keys[index].fly) if flies)
    return [(max(run[0] - 1, 0), min(run[-1] + 1, len(keys) - 1)) for run in runs]


def _stand_ready(commands: list[Command], steps: range) -> None:
    """In the crouch before a take-off from wherever it is, a fighter goes nowhere and begins nothing."""
    for step in steps_within(commands, steps.start, steps.stop):
        commands[step] = replace(commands[step], goal=None, heading=None)
        get_ready(commands, step, steps.stop - 1 - step)


def _arrive_to_take_off(commands: list[Command], body: Body, keys: Sequence[PathKey], steps: range) -> None:
    """Over the `steps` before a path that begins with a take-off, a fighter gets there in time to stand, and to crouch.

    It also turns towards its next key, as far as it can without hurry.
    """
    if not steps:
        return
    arrives = max(steps[-1] - steps_for(body, CROUCH_STEPS) - BLEND_STEPS, (2 * steps.start + steps.stop) // 3)
    start = place(keys[0].at)
    x, _, z = (place(keys[1].at) - start).tolist()
    must_turn = keys[0].heading == TRAVEL and math.hypot(x, z) > _LEAST_WAY * body.skeleton.leg_length
    turns_after = max(arrives - _UNHURRIED_TURN * turning_steps(turning_size(body)), steps.start - 1)
    for step in steps_within(commands, steps.start, steps.stop):
        goal, heading = commands[step].goal, commands[step].heading
        if isinstance(goal, Goal):
            goal = goal._replace(at=tuple(start[::2].tolist()), steps=max(arrives - step, 0) + 1, arrival=_AT_REST)
        if must_turn and step > turns_after:
            elapsed = min((step - turns_after) / (arrives - turns_after + 1), 1.0)
            most = turn_limit(turning_size(body)) / _UNHURRIED_TURN * math.sin(math.pi * elapsed) ** 2
            heading = Heading(math.atan2(x, z), turn_share(step, turns_after, arrives), most)
        commands[step] = replace(commands[step], goal=goal, heading=heading)
        get_ready(commands, step, max(arrives - step, 0))


def straight_to(meeting: Array, velocity: Array, due: int, lifts_in: float = -NEVER) -> Course:
    """The course of a fighter that must pass a place in the air at a `velocity`, on the last of `due` steps."""
    step = tuple(velocity.tolist())
    return Course(tuple((meeting - (due - 1) * velocity).tolist()), step, step, due, lifts_in, NEVER)
