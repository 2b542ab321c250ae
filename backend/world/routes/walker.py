"""The sizes that decide where a fighter fits."""

from functools import lru_cache
from typing import NamedTuple

from ..body.bodies import Body

STEP_HEIGHT = 0.45  # metres up or down that a body of scale 1 takes in its stride
DUCKED = 0.7  # of its height, that an upright body can pass under
# In cells of the map:
RADIUS_CELLS = 2.5  # from a root to any wall, at least
COMFORT_CELLS = 5.0  # and where there is room

_WALL_MARGIN = 0.5  # metres that a body with a leg of a metre keeps from walls, where it is not led by a route
_GIRTH_MARGIN = 0.85  # of its girth, at least
_SQUEEZED = 0.69  # of that margin, in a doorway
_BULK = 0.4  # metres of radius for a long body with a leg of a metre. It grows with the square of the leg
_CELL_STEP = 0.005  # metres to which a cell is rounded, so that bodies of nearly one size share their maps
_STEEPEST_STRIDE = 1.2  # times a cell, that two cells may differ in height
_CLIMB = 0.9  # leg lengths that it jumps on to, or over
_DROP = 3.2  # and down
_HEAVIEST_JUMPER = 1.2  # metres of leg, at scale 1


class Walker(NamedTuple):
    """In metres."""

    cell: float  # of its map
    height: float
    ducked: float  # the least headroom
    step: float
    climb: float  # 0 for a body that does not jump
    drop: float

    @property
    def radius(self) -> float:
        return RADIUS_CELLS * self.cell


def wall_margin(body: Body) -> float:
    """Metres that a free root keeps from walls and edges."""
    own_leg = body.skeleton.leg_length / body.scale
    return max(_WALL_MARGIN * own_leg**1.5 * body.scale, _GIRTH_MARGIN * body.skeleton.girth)


@lru_cache(maxsize=64)
def walker_of(body: Body) -> Walker:
    skeleton = body.skeleton
    own_leg = skeleton.leg_length / body.scale
    radius = _SQUEEZED * wall_margin(body)
    if skeleton.is_long:
        radius = max(radius, _BULK * own_leg * skeleton.leg_length)
    cell = max(round(radius / RADIUS_CELLS / _CELL_STEP), 1) * _CELL_STEP
    height = round(float(skeleton.height), 2)
    jumping_leg = round(float(skeleton.leg_length), 2) if own_leg < _HEAVIEST_JUMPER else 0.0
    return Walker(
        cell=cell,
        height=height,
        ducked=height if skeleton.is_long else DUCKED * height,
        step=max(STEP_HEIGHT * body.scale, _STEEPEST_STRIDE * cell),
        climb=_CLIMB * jumping_leg,
        drop=_DROP * jumping_leg,
    )
