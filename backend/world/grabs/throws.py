"""The throws, as written curves: how the holder loads, turns, drives and follows through."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..body.bodies import Body
from ..body.grips.leaning import Lean
from ..choreography.grabs import HIP_THROW, JAWS, SHOVE, TACKLE, TOSS, WAIST
from ..choreography.paths import without_reversing
from ..geometry.rotations import LEVEL, bearing, length, wrap
from ..planner.editing import steps_for
from ..take.grabs import PlayedGrab
from .pair import Pair

HOISTED = 0.4  # the time in a hip throw from which the other's feet are off the ground
_WIND_UP_STEPS = 20  # for a leg of a metre
_BEHIND = math.radians(100)  # off the holder's heading, from which a body goes over its hip
_TOO_NEAR = 0.5  # leg lengths from the holder, within which a landing gives no direction


class Stage(NamedTuple):
    """One moment of a throw."""

    speed: float = 0.0  # leg lengths a second at which the holder goes the way of the throw
    apart: float = 0.0  # leg lengths by which the two are further apart than usual
    swing: float = 0.0  # of a body that hangs, from -1 as it is drawn back to 1 as it is let go
    lean: Lean = Lean()


# The times of the stages. The wind-up begins at 0, and the holder lets go at 1.
_TIMES = np.array([-0.1, 0.0, 0.4, 0.72, 1.0, 1.2, 1.7, 1.8])
_STAGES = {
    SHOVE: (
        Stage(-0.45, -0.09, -0.6, Lean(0.05, 0.06, -0.05, 0.0)),
        Stage(0.4, -0.15, -1.0, Lean(0.14, 0.08, 0.1, 0.1)),
        Stage(2.2, 0.23, 1.0, Lean(0.08, -0.08, 0.25, 0.15)),
        Stage(1.1, 0.23, 1.0, Lean(0.1, -0.06, 0.25, 0.15)),
    ),
    TACKLE: (
        Stage(0.0, 0.0, -0.6, Lean(0.1, 0.05, 0.15, 0.05)),
        Stage(1.7, 0.0, -1.0, Lean(0.14, 0.0, 0.3, 0.1)),
        Stage(3.2, 0.08, 1.0, Lean(0.12, -0.08, 0.45, 0.1)),
        Stage(2.0, 0.08, 1.0, Lean(0.12, -0.08, 0.45, 0.1)),
    ),
    HIP_THROW: (
        Stage(0.0, -0.07, 0.0, Lean(0.16, 0.0, 0.05, 0.0, -0.1)),
        Stage(0.2, -0.07, 0.0, Lean(0.2, 0.08, 0.3, 0.15, -0.55, -0.15)),
        Stage(0.6, -0.07, 0.0, Lean(0.1, 0.08, 0.45, 0.3, -0.1, -0.1)),
        Stage(0.4, -0.07, 0.0, Lean(0.14, 0.08, 0.5, 0.35, 0.25)),
    ),
    TOSS: (
        Stage(-0.2, 0.0, -0.8, Lean(0.06, 0.06, 0.0, 0.05, -0.35)),
        Stage(0.0, 0.0, -1.0, Lean(0.1, 0.1, 0.05, 0.1, -0.5)),
        Stage(0.9, 0.08, 1.0, Lean(0.02, -0.06, 0.0, -0.15, 0.15)),
        Stage(0.5, 0.08, 1.2, Lean(0.03, -0.06, 0.0, -0.15, 0.4)),
    ),
}
_CURVES = {
    throw: np.array([(*each[:3], *each.lean) for each in (Stage(), Stage(), *stages, Stage(), Stage())])
    for throw, stages in _STAGES.items()
}


def time_in_throw(pair: Pair) -> float:
    """0 as the wind-up begins, and 1 on the last step of the hold. It is minus infinity in a grab without a throw."""
    grab = pair.grab
    if grab.to is None or grab.is_ride or not grab.has_held:
        return -math.inf
    return 1 + (pair.step - grab.last) / wind_up_steps(grab, pair.setting.bodies[grab.by])


def wind_up_steps(grab: PlayedGrab, holder: Body) -> int:
    return int(max(min(steps_for(holder, _WIND_UP_STEPS), grab.last - grab.seizes), 1))


def hoisted_step(grab: PlayedGrab, holder: Body) -> int:
    """The last on which the other stands, in a hip throw."""
    return math.floor(grab.last - (1 - HOISTED) * wind_up_steps(grab, holder))


def stage_of(pair: Pair) -> Stage:
    time = time_in_throw(pair)
    if not pair.grab.throw or not 0 < time < _TIMES[-1]:
        return Stage()
    return _stage_at(pair.grab.throw, time)


@lru_cache(maxsize=64)
def _stage_at(throw: str, time: float) -> Stage:
    speed, apart, swing, *lean = without_reversing(_TIMES, _CURVES[throw].T, np.array(time)).tolist()
    return Stage(speed, apart, swing, Lean(*lean))


def heading_of_throw(pair: Pair) -> float:
    """The yaw in which the holder faces the landing."""
    roots, by, landing = pair.fighters.roots, pair.grab.by, pair.landing
    assert landing is not None
    way = (landing - roots.place[by]) * LEVEL
    return float(bearing(way) if length(way)[0] > _TOO_NEAR * pair.holder.leg_length else roots.yaw[by])


def throw_for(pair: Pair) -> str:
    """The throw that a grab with a landing plays. Jaws, and hands that have lifted a body, can only toss."""
    grab = pair.grab
    if grab.grip == JAWS or pair.grasp.lifts:
        return TOSS
    if grab.throw:
        return grab.throw
    is_behind = abs(wrap(heading_of_throw(pair) - pair.fighters.roots.yaw[grab.by])) > _BEHIND
    if is_behind and not pair.held.is_long and not pair.grasp.drawn:
        return HIP_THROW
    return TACKLE if grab.grip == WAIST else SHOVE


def is_off_its_feet(pair: Pair) -> bool:
    """Whether the held one is a rag doll in the holder's grip."""
    grab = pair.grab
    if pair.is_holding and grab.throw == HIP_THROW:
        return pair.step > hoisted_step(grab, pair.setting.bodies[grab.by])
    return pair.is_hanging
