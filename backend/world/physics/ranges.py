"""How near to another root, and how far from it, a free root may go."""

import math

from ..body.bodies import Bodies
from ..body.ways import FISTS
from ..geometry.arrays import Array

_SAME_PLACE = 1e-6  # metres
_BRAWLING = 0.85  # of the usual space, so that a fist can reach


def personal_space(cast: Bodies) -> float:
    """Metres between the roots at which the bodies are chest to chest. A brawler gets nearer to an upright body."""
    space = sum(body.skeleton.girth for body in cast)
    is_brawl = any(body.actions.ways[0] == FISTS for body in cast) and not any(body.skeleton.is_long for body in cast)
    return _BRAWLING * space if is_brawl else space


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
