"""Plans path keys and heading keys: where a root must be on each step, and which way it faces."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..body.bodies import Body
from ..body.turning import turning_size, turning_steps
from ..choreography.choreography import TRAVEL, UNPINNED, Choreography, HeadingKey, PathKey
from ..choreography.paths import path_positions, place
from ..geometry.arrays import Array
from ..geometry.rotations import turn_share
from ..state import STEP_RATE
from .commands import LOOK_AHEAD, Command, Goal, Heading
from .editing import steps_within


def follow(
    commands: list[Command],
    choreography: Choreography,
    body: Body,
    span: list[PathKey],
    detours_for: Callable[[list[PathKey]], Sequence[Array]],
    free_from: int,
) -> int:
    """Pin the root along one span of keys. Returns the first step after it.

    The fighter travels to the first key beforehand, but sets off no sooner than the step `free_from`.
    """
    at = [choreography.step_at(key.frame) for key in span]
    first, last = math.floor(at[0]), math.ceil(at[-1])
    steps = steps_within(commands, max(math.ceil(at[0]) - LOOK_AHEAD, min(free_from, first)), last + 1)
    timed = on_the_clock(choreography, span)
    detours = detours_for(timed)
    frames_per_step = choreography.fps / STEP_RATE
    places = path_positions(timed, choreography.frames[0] + np.array(steps) * choreography.fps / STEP_RATE, detours)
    setting_off = _first_move(path_positions(timed, timed[0].frame + frames_per_step * np.arange(2.0), detours))
    arrivals = [math.floor(step) for step in at]
    floors = {step: place(key.at)[1] for step, key in zip(arrivals, span, strict=True)}
    for step, (x, z) in zip(steps, places.tolist(), strict=True):
        if step <= first:  # the first key usually lies between steps, so the step before it is that much short of it
            x -= setting_off[0] * (at[0] - first)
            z -= setting_off[2] * (at[0] - first)
        arrival = None
        if step < first:
            arrival = setting_off
        elif step == 0:  # the path is under way as the fight begins
            arrival = _first_move(places)
        floor = floors.get(step, math.nan)
        goal = Goal((x, z), None if math.isnan(floor) else float(floor), max(first - step, 0) + 1, arrival)
        commands[step] = replace(commands[step], goal=goal, heading=_heading(span, arrivals, step, body, TRAVEL))
    return last + 1


def face(commands: list[Command], choreography: Choreography, body: Body, span: list[HeadingKey]) -> None:
    """Turn the root along one span of heading keys, and towards the first of them beforehand."""
    at = [choreography.step_at(key.frame) for key in span]
    arrivals = [math.floor(step) for step in at]
    first = arrivals[0] - turning_steps(turning_size(body)) + 1
    for step in steps_within(commands, first, math.ceil(at[-1]) + 1):
        commands[step] = replace(commands[step], heading=_heading(span, arrivals, step, body, UNPINNED))


def _first_move(places: Array) -> tuple[float, float, float]:
    """The level move from the first of some places (N, 2) to the second."""
    x, z = (places[min(1, len(places) - 1)] - places[0]).tolist()
    return x, 0.0, z


def on_the_clock(choreography: Choreography, span: Sequence[PathKey]) -> list[PathKey]:
    """The keys at their times on the fight's clock, so that a path stands still with the fight.

    Of keys within one standstill, the last counts.
    """
    timed: dict[Any, PathKey] = {round(choreography.clock_at(key.frame), 6): key for key in span}
    return [key if key.frame == frame else replace(key, frame=frame) for frame, key in timed.items()]


def _heading(
    span: Sequence[PathKey | HeadingKey], arrivals: list[int], step: int, body: Body, initial: str
) -> Heading | None:
    """The heading on a step, among keys that fall on the steps `arrivals`. Before the first of them it is `initial`.

    It turns to a number of degrees all the way from another such key, and otherwise only as early as it must.
    """
    index = min(bisect_left(arrivals, step), len(span) - 1)
    heading = span[index].heading
    previous = span[index - 1].heading if index else initial
    if not isinstance(heading, str):
        begins = arrivals[index] - turning_steps(turning_size(body))
        if index:
            begins = max(begins, arrivals[index - 1]) if isinstance(previous, str) else arrivals[index - 1]
        if step > begins or step >= arrivals[index]:
            return Heading(math.radians(heading), turn_share(step, begins, arrivals[index]))
        heading = previous
    return None if heading == UNPINNED else Heading(heading)
