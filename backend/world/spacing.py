"""Limits on where a free root may go: not into the opponent, not up a wall, not off the ground."""

import math

from .cast import Cast
from .rotations import Array
from .terrain import Terrain

_STEP = 0.45  # metres up or down that a body can step
_STEEPEST = 1.2  # rise over run


def personal_space(cast: Cast) -> float:
    """Metres between the roots at which the bodies are chest to chest."""
    return 0.62 * sum(body.skeleton.leg_length for body in cast)


def within_range(start: Array, wanted: Array, opponent: Array, nearest: float, furthest: float) -> Array:
    """`wanted`, slid round the opponent to stay in range. A body already out of range just gets no worse."""
    was, distance = (math.hypot(*(at - opponent)[::2]) for at in (start, wanted))
    allowed = min(max(distance, min(nearest, was)), max(furthest, was))
    if allowed == distance:
        return wanted
    if distance < 1e-6:
        return start.copy()
    moved = opponent + (wanted - opponent) * allowed / distance
    moved[1] = wanted[1]
    return moved


def can_step(terrain: Terrain, start: Array, wanted: Array) -> bool:
    rise = float(terrain.ground(wanted, start[1]).height) - start[1]
    return bool(abs(rise) <= _STEP + _STEEPEST * math.hypot(*(wanted - start)[::2]))


def turn_limit(leg_length: float) -> float:
    """Radians that a body turns in one step, at most, when nothing forces it. Big bodies turn slowly."""
    return min(0.25 / leg_length**2.4, 0.4)
