"""Where a walker can jump: on to a ledge, over something low, or down."""

from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import unit
from .footings import Footings
from .walker import RADIUS_CELLS

LONGEST_JUMP = 17  # cells
_WAYS = np.array([(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)])
_BRINK = 3.7  # cells from the obstacle, within which a jump sets off
_HEAD_ON = 0.9  # the cosine of the widest angle between a jump and the way to the obstacle
_HALF_WIDTH = 2  # cells either side of a jump, which must be as clear as its line
_CLEAR_OF_LEDGE = 4  # cells beyond an edge, at which a drop comes down
_OVERHEAD = 1.3  # times its height, that a jumper needs over where it sets off
_SAME_HEIGHT = 0.01  # metres


class Jumps(NamedTuple):
    """Rows of the footings."""

    starts: Array
    landings: Array


def jumps_among(footings: Footings, may_start: Array) -> Jumps:
    """The jumps from those footings (N,) that `may_start`, each to the first place beyond that has room."""
    brinks = np.flatnonzero(may_start & (footings.clearances < _BRINK) & (footings.walker.climb > 0))
    alignments = unit(footings.to_obstacles[brinks].astype(float)) @ unit(_WAYS.astype(float)).T
    chosen, way = (alignments > _HEAD_ON).nonzero()
    starts, ways = brinks[chosen], _WAYS[way]

    walker, floors = footings.walker, footings.heights[starts]
    strides = np.hypot(*ways.T)
    sideways = _HALF_WIDTH * ways[:, ::-1] * (1, -1)
    landings = np.full(len(starts), -1)
    last_tops = floors.copy()
    lands_from = np.full(len(starts), np.inf)  # the stride from which it is past the last change of height
    flying = np.arange(len(starts))
    for stride in range(1, LONGEST_JUMP + 1):
        places = footings.places[starts[flying]] + stride * ways[flying]
        lines = footings.number_of(np.stack([places, places + sideways[flying], places - sideways[flying]]))
        tops = footings.solids.top_under(lines, floors[flying] + _OVERHEAD * walker.height)
        is_clear = (tops.max(0) <= floors[flying] + walker.climb) & (tops[0] >= floors[flying] - walker.drop)
        is_clear &= stride * strides[flying] <= LONGEST_JUMP
        flying, cells, top = flying[is_clear], lines[0, is_clear], tops[0, is_clear]

        rise = top - last_tops[flying]
        last_tops[flying] = top
        lands_from[flying[rise > walker.step]] = stride
        lands_from[flying[rise < -walker.step]] = stride + _CLEAR_OF_LEDGE - 1
        found = footings.find(cells, top, _SAME_HEIGHT)
        lands = (found >= 0) & (footings.clearances[found] >= RADIUS_CELLS) & (stride >= lands_from[flying])
        landings[flying[lands]] = found[lands]
        flying = flying[~lands]
    return Jumps(starts[landings >= 0], landings[landings >= 0])
