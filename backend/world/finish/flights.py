"""Where the centre of mass must be while no foot holds a body up: on an arc, or low enough for it to lie or roll."""

import numpy as np

from ..body.bridge import Pose, neighbours
from ..geometry.arrays import Array
from ..solver.solver import Solver
from ..state import GRAVITY

_OFF_GROUND = 0.012  # metres
_HOP_STEPS = 4  # from take-off to landing. The loop cannot aim so short a flight, so it gets one whole arc here


def flight_heights(solver: Solver, poses: Pose, may_fly: Array, places: Array, reference: Pose) -> Array:
    """The centre of mass's height (F,) at fractional `places` among the steps' `poses`, and NaN where a foot is down.

    `may_fly` (T,) says on which steps no foot is planted. The `reference` has the poses at those places.
    """
    count = len(may_fly)
    centres = np.zeros(count)
    gaps = np.zeros(count)
    needed = np.flatnonzero(np.convolve(may_fly, np.ones(3))[1:-1])
    centres[needed], gaps[needed] = solver.centres_and_gaps(poses[needed])
    is_clear = may_fly & (gaps > _OFF_GROUND) & np.isfinite(gaps)

    heights = _from_step_to_step(centres, is_clear, places)
    takes_off = np.flatnonzero(~is_clear[:-1] & is_clear[1:])
    lands = np.flatnonzero(is_clear[:-1] & ~is_clear[1:]) + 1
    lands = lands[lands > takes_off[0]] if len(takes_off) else lands[:0]
    for first, last in zip(takes_off.tolist(), lands.tolist(), strict=False):
        if last - first <= _HOP_STEPS:
            rows = slice(np.searchsorted(places, first, "right"), np.searchsorted(places, last))
            heights[rows] = _arc(centres[first], centres[last], places[rows] - first, last - first)

    # A mean of two poses that lie on the ground does not: a rolling body would skip from one step to the next.
    before, after, _ = neighbours(places, count)
    rolling = np.flatnonzero(may_fly[before] & may_fly[after] & ~is_clear[before] & ~is_clear[after])
    own_centres, own_gaps = solver.centres_and_gaps(reference[rolling])
    heights[rolling] = np.where(np.isfinite(own_gaps) & (own_gaps > _OFF_GROUND), own_centres - own_gaps, np.nan)
    return heights


def _arc(start: Array, end: Array, elapsed: Array, steps: int) -> Array:
    """The heights, after the `elapsed` steps, of a body that flies from one height to another in so many `steps`."""
    return start + (end - start) * elapsed / steps + GRAVITY * elapsed * (steps - elapsed) / 2


def _from_step_to_step(centres: Array, is_clear: Array, places: Array) -> Array:
    """The heights at fractional `places`, on an arc from each step that is clear of the ground to the next."""
    before = places.astype(int)
    share = places - before
    after = np.minimum(before + 1, len(centres) - 1)
    between = _arc(centres[before], centres[after], share, 1)
    # On the step in which it lands, it falls on until it is as low as it will be then.
    onwards = _arc(centres[np.maximum(before - 1, 0)], centres[before], 1 + share, 1)
    is_falling = (onwards > centres[after]) | (share == 0)
    landing = np.where(is_falling, np.minimum(onwards, between), np.nan)
    return np.where(is_clear[before], np.where(is_clear[after], between, landing), np.nan)
