"""Small changes to one fighter's list of commands, which the parts of the planner share."""

import math
from dataclasses import replace
from typing import Any

from ..body.bodies import Body
from ..choreography.choreography import Choreography
from ..geometry.rotations import smoothstep
from .commands import Command, Deadline

READY_STEPS = 50  # before a note, from which the fighter begins nothing that would be in its way
_STILL_STEPS = 16  # and from which it stays on the spot


def steps_within(commands: list[Command], first: int, stop: int) -> range:
    """Those of the steps from `first` up to `stop` that the fight has."""
    return range(max(first, 0), min(stop, len(commands)))


def steps_of(choreography: Choreography, frames: tuple[int, int]) -> range:
    """All the steps that a first and a last frame lie between."""
    return range(math.floor(choreography.step_at(frames[0])), math.ceil(choreography.step_at(frames[1])) + 1)


def steps_for(body: Body, steps: float) -> int:
    """The steps that something takes this body, if it takes so many for a leg of a metre."""
    return max(round(steps * math.sqrt(body.skeleton.leg_length)), 2)


def share_on(step: int, span: range, way_in: float, way_out: float) -> float:
    """1 within a span, easing from 0 over the `way_in` steps before it, and to 0 over the `way_out` steps after it."""
    if step < span.start:
        return float(smoothstep(1 - (span.start - step) / max(way_in, 1)))
    return float(smoothstep(1 - (step - span.stop + 1) / way_out))


def change_cue(commands: list[Command], step: int, **fields: Any) -> None:
    commands[step] = replace(commands[step], action=commands[step].action._replace(**fields))


def change_notes(commands: list[Command], step: int, **fields: Any) -> None:
    commands[step] = replace(commands[step], notes=replace(commands[step].notes, **fields))


def get_ready(commands: list[Command], step: int, due: int) -> None:
    """Say on a step that a note is `due` in so many more. The sooner of two deadlines counts."""
    deadline = Deadline(due, still=due < _STILL_STEPS)
    if earlier := commands[step].deadline:
        deadline = Deadline(min(due, earlier.steps), deadline.still or earlier.still)
    commands[step] = replace(commands[step], deadline=deadline)


def send_to(commands: list[Command], step: int, due: int, **fields: Any) -> None:
    """Give a step a goal and a heading, as `fields`, for an arrival that is `due` in so many more.

    That deadline replaces any other, since the arrival overrules whatever was planned before it.
    """
    earlier = commands[step].deadline
    commands[step] = replace(commands[step], deadline=Deadline(due, bool(earlier and earlier.still)), **fields)
