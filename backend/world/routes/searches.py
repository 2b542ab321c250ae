"""What a take keeps of each fighter's search for its way on each step, so that an edit of the set can tell whom it
concerns.
"""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import length

# The ground that had a say is an ellipse. A row has:
START = slice(0, 2)  # one focus (x, z)
GOAL = slice(2, 4)  # the other
SEARCHED = 4  # the most metres that a place's distances from both add up to; 0 on a step without a search
SHORT_BY = 5  # metres that the fighter stays from its target, because it has no way there; otherwise 0
SEARCH_SIZE = 6


def has_searched(search: Array, low: Array, high: Array) -> bool:
    """Whether any of the rectangles (K, 2) may reach into the ellipse of one row."""
    if not search[SEARCHED]:
        return False
    from_start, from_goal = (length(np.clip(search[focus], low, high) - search[focus]) for focus in (START, GOAL))
    return bool((from_start + from_goal <= search[SEARCHED]).any())
