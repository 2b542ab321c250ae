"""The borders of a hit's strip, and the speeds that dragging one gives to its wind-up, strike and recovery."""

from dataclasses import replace
from typing import NamedTuple

from ...backend.world.body.phases import SPEEDS, USUAL_SPEEDS, Phases
from ...backend.world.choreography.choreography import Choreography, Hit
from ...backend.world.planner.hits import held_steps

_SAME_SPEED = 0.02  # a speed that is dragged back to within this of 1 is 1


class Borders(NamedTuple):
    """Frames. A hold counts with the wind-up, so `top` is where the strike begins."""

    first: float
    top: float
    impact: float
    end: float


def borders_of(hit: Hit, phases: Phases, timing: Choreography) -> Borders:
    start = timing.step_at(hit.frame) - phases.impact  # were nothing held
    steps = (start - held_steps(timing, hit), start + phases.top, start + phases.end)
    first, top, end = (round(float(timing.frame_at(step)), 6) for step in steps)
    return Borders(first, top, hit.frame, end)


def with_border(hit: Hit, phases: Phases, timing: Choreography, border: str, frame: float) -> Hit:
    """The hit with one of its `Borders` moved to that frame, or as near as the limits of speed allow.

    Only the phases on either side of that border change their speed.
    """
    borders = borders_of(hit, phases, timing)._replace(**{border: frame})
    first, top, impact, end = (timing.step_at(each) for each in borders)
    start = first + held_steps(timing, hit)
    wanted = phases.speeds_to_meet(top - start, impact - start, end - start)
    after = Borders._fields.index(border)  # the phase that begins at this border
    speeds = tuple(
        _settled(wanted[phase]) if phase in (after - 1, after) else speed for phase, speed in enumerate(phases.speeds)
    )
    return replace(hit, frame=round(borders.impact), speeds=None if speeds == USUAL_SPEEDS else speeds)


def _settled(speed: float) -> float:
    if abs(speed - 1) < _SAME_SPEED:
        return 1.0
    return round(min(max(speed, SPEEDS[0]), SPEEDS[1]), 4)
