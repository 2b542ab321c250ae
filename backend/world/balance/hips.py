"""Solves for the shift of a fighter's hips that keeps a run of its motion balanced."""

from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array
from ..solver.compiling import compiled_concurrent
from ..solver.figure import Figure
from ..solver.vectors import inverse, put, quat, turned, vec
from .demands import demands_of
from .loads import Loads
from .shifting import best_shifts

# Times as stiff as those of a free fighter, for hips:
AIMED_STIFFNESS = 8.0  # at an impact or under a pin
UNMOVED_STIFFNESS = 20.0  # in a fall, or in a clip of the animator's


class Knots(NamedTuple):
    """The K moments on which the hips are shifted. An acceleration needs at least three."""

    places: Array  # (K,) fractional rows of the loads
    weights: Array  # (K,) how far physics is to hold, from 0 to 1
    standing: Array  # (K, legs) which feet must stay in reach
    stiffness: Array  # (K,) per metre. Where it is infinite, the shift is held
    facings: Array  # (K, 4) the root's rotations


@compiled_concurrent
def hips_shifts(figure: Figure, loads: Loads, knots: Knots, held: Array) -> Array:
    """The shifts (K, 3). They and the `held` ones are in the root's frame, and are solved in the world's."""
    shifts = np.empty_like(held)
    for row in range(len(held)):
        put(shifts, row, turned(quat(knots.facings, row), vec(held, row)))
    demands = demands_of(figure, loads, knots.places, knots.weights, knots.standing)
    shifts = best_shifts(demands, knots.places, knots.stiffness, shifts)
    for row in range(len(held)):
        put(shifts, row, turned(inverse(quat(knots.facings, row)), vec(shifts, row)))
    return shifts
