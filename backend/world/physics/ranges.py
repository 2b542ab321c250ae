"""How near to another root, and how far from it, a free root may go."""

import math

from ..body.bodies import Bodies
from ..geometry.arrays import Array

_SAME_PLACE = 1e-6  # metres


def personal_space(cast: Bodies) -> float:
    """Metres between the roots at which the bodies are chest to chest."""
    return sum(body.skeleton.girth for body in cast)


def within_range(start: Array, wanted: Array, opponent: Array, nearest: float, furthest: float) -> Array:
    """`wanted`, slid round the opponent to stay in range. A body that is out of range at the `start` gets no worse."""
    was = math.hypot(*(start - opponent)[::2])
    distance = math.hypot(*(wanted - opponent)[::2])
    allowed = min(max(distance, min(nearest, was)), max(furthest, was))
    if allowed == distance:
        return wanted
    if distance < _SAME_PLACE:
        return start.copy()
    moved = opponent + (wanted - opponent) * allowed / distance
    moved[1] = wanted[1]
    return moved
