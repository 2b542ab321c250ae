"""The borders of a hit's strip, and the speeds that dragging one gives to its wind-up, strike and recovery."""

import math
from dataclasses import replace
from typing import NamedTuple

from ...backend.world.body.actions.phases import FASTEST, SLOWEST, USUAL_SPEEDS, Phases
from ...backend.world.choreography.choreography import Choreography, Hit
from ...backend.world.planner.hits import held_steps

_SAME_SPEED = 0.02  # a speed that is dragged back to within this of 1 is 1
_HALVINGS = 30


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
    frame = _nearest_allowed(hit, phases, timing, border, frame)
    impact = hit.frame
    if border == "impact":
        frame = impact = hit.frame + math.trunc(frame - hit.frame)
    speeds = tuple(map(_settled, _speeds_for(hit, phases, timing, border, frame)))
    return replace(hit, frame=impact, speeds=None if speeds == USUAL_SPEEDS else speeds)


def _nearest_allowed(hit: Hit, phases: Phases, timing: Choreography, border: str, frame: float) -> float:
    """How far a border can go towards a frame before a speed passes its limit. It is found by bisection."""
    allowed = getattr(borders_of(hit, phases, timing), border)
    refused = tried = frame
    for _ in range(_HALVINGS):
        if all(SLOWEST <= speed <= FASTEST for speed in _speeds_for(hit, phases, timing, border, tried)):
            allowed = tried
        else:
            refused = tried
        if allowed == frame:
            break
        tried = (allowed + refused) / 2
    return allowed


def _speeds_for(hit: Hit, phases: Phases, timing: Choreography, border: str, frame: float) -> list[float]:
    """The three speeds that would put one border on a frame, within their limits or not."""
    borders = borders_of(hit, phases, timing)._replace(**{border: frame})
    first, top, impact, end = (timing.step_at(each) for each in borders)
    start = first + held_steps(timing, hit)
    wanted = phases.speeds_to_meet(top - start, impact - start, end - start)
    after = Borders._fields.index(border)  # the phase that begins at this border
    return [wanted[phase] if phase in (after - 1, after) else speed for phase, speed in enumerate(phases.speeds)]


def _settled(speed: float) -> float:
    if abs(speed - 1) < _SAME_SPEED:
        return 1.0
    return round(min(max(speed, SLOWEST), FASTEST), 4)
