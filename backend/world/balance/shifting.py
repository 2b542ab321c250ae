"""Finds the small, smooth shift of the hips over a run of moments that best meets the demands on it.

The cost is a sum of squares: of the shift, of its acceleration, and of each demand's shortfall. An acceleration couples
only three moments, so each round of Newton's method solves a banded system.
"""

import math

import numpy as np

from ..geometry.arrays import Array
from ..solver.compiling import compiled, compiled_in_place
from ..solver.vectors import AXES, UP, ZERO, times
from ..state import GRAVITY
from .demands import Demand

# Body weights of shortfall that cost as much as:
_PER_SHIFT = 0.35  # a level shift of a leg's length
_PER_RISE = 1.5  # the same up or down, which changes a pose more
_PER_ACCELERATION = 0.15  # an acceleration of 1 g
_HELD = 1e6  # the weight that keeps a held shift as it is
_BAND = 9  # the three axes of three moments
_ROUNDS = 8
_HALVINGS = 4  # of a round's change, while that makes the cost worse
_SETTLED = 1e-3  # metres


@compiled
def best_shifts(demands: list[Demand], steps: Array, stiffness: Array, shifts: Array) -> Array:
    """The shifts (K, 3) in metres on moments at these fractional `steps`, of which there are at least three.

    A shift costs more by its moment's `stiffness` (K,), which is per metre. Where that is infinite, it is held as the
    given `shifts` have it.
    """
    wishes = _wishes(stiffness, shifts)
    values, slopes, firsts = _linear_terms(wishes + demands, steps)
    best = shifts.ravel().copy()
    cost = _cost(values, slopes, firsts, len(wishes), best)
    for _ in range(_ROUNDS):
        change = _newton_step(values, slopes, firsts, len(wishes), best)
        for _ in range(_HALVINGS):
            if _cost(values, slopes, firsts, len(wishes), best + change) <= cost:
                break
            change /= 2
        else:
            break
        best += change
        cost = _cost(values, slopes, firsts, len(wishes), best)
        if np.abs(change).max() < _SETTLED:
            break
    return best.reshape(-1, 3)


@compiled
def _wishes(stiffness: Array, shifts: Array) -> list[Demand]:
    """Terms that should be 0, and not merely positive: each shift and each acceleration, along each axis."""
    wishes = [Demand(0, 0.0, ZERO, ZERO) for _ in range(0)]
    for moment in range(len(shifts)):
        for index, axis in enumerate(AXES):
            if stiffness[moment] == math.inf:
                wishes.append(Demand(moment, -_HELD * shifts[moment, index], times(axis, _HELD), ZERO))
            else:
                per_metre = stiffness[moment] * (_PER_RISE if axis == UP else _PER_SHIFT)
                wishes.append(Demand(moment, 0.0, times(axis, per_metre), ZERO))
            wishes.append(Demand(moment, 0.0, ZERO, times(axis, _PER_ACCELERATION)))
    return wishes


@compiled
def _linear_terms(terms: list[Demand], steps: Array) -> tuple[Array, Array, Array]:
    """Each of N terms as a value (N,), plus slopes (N, 9) times the unknowns from one of the `firsts` (N,) on.

    The first and the last moment have no acceleration, so a term that needs one there is left at 0.
    """
    values = np.zeros(len(terms))
    slopes = np.zeros((len(terms), _BAND))
    firsts = np.zeros(len(terms), np.int64)
    for row, term in enumerate(terms):
        middle = min(max(term.moment, 1), len(steps) - 2)
        firsts[row] = 3 * (middle - 1)
        if middle != term.moment and term.by_acceleration != ZERO:
            continue
        before = steps[middle] - steps[middle - 1]
        after = steps[middle + 1] - steps[middle]
        scale = 2 / (before + after) / GRAVITY
        values[row] = term.margin
        for axis in range(3):
            slopes[row, axis] = term.by_acceleration[axis] * scale / before
            slopes[row, 6 + axis] = term.by_acceleration[axis] * scale / after
            slopes[row, 3 + axis] = -slopes[row, axis] - slopes[row, 6 + axis]
            slopes[row, 3 * (1 + term.moment - middle) + axis] += term.by_shift[axis]
    return values, slopes, firsts


@compiled_in_place
def _term(values: Array, slopes: Array, firsts: Array, row: int, unknowns: Array) -> float:
    total = values[row]
    for column in range(_BAND):
        total += slopes[row, column] * unknowns[firsts[row] + column]
    return total


@compiled_in_place
def _cost(values: Array, slopes: Array, firsts: Array, wishes: int, unknowns: Array) -> float:
    """The terms after the first `wishes` count only while they are negative."""
    cost = 0.0
    for row in range(len(values)):
        term = _term(values, slopes, firsts, row, unknowns)
        if row < wishes or term < 0:
            cost += term**2
    return cost


@compiled
def _newton_step(values: Array, slopes: Array, firsts: Array, wishes: int, unknowns: Array) -> Array:
    """The change of the unknowns that is best if the same terms go on counting."""
    bands = np.zeros((len(unknowns), _BAND))
    change = np.zeros(len(unknowns))
    for row in range(len(values)):
        term = _term(values, slopes, firsts, row, unknowns)
        if row >= wishes and term >= 0:
            continue
        for later in range(_BAND):
            change[firsts[row] + later] -= slopes[row, later] * term
            for earlier in range(later + 1):
                bands[firsts[row] + later, later - earlier] += slopes[row, later] * slopes[row, earlier]
    _solve_banded(bands, change)
    return change


@compiled_in_place
def _solve_banded(bands: Array, values: Array) -> None:
    """Replace `values` with the solution, by Cholesky's method. Column k of `bands` couples a row to k rows before."""
    count = len(values)
    for row in range(count):
        first = max(row - _BAND + 1, 0)
        for column in range(first, row + 1):
            rest = bands[row, row - column]
            for inner in range(first, column):
                rest -= bands[row, row - inner] * bands[column, column - inner]
            bands[row, row - column] = math.sqrt(rest) if column == row else rest / bands[column, 0]
        for column in range(first, row):
            values[row] -= bands[row, row - column] * values[column]
        values[row] /= bands[row, 0]
    for row in range(count - 1, -1, -1):
        for later in range(row + 1, min(row + _BAND, count)):
            values[row] -= bands[later, later - row] * values[later]
        values[row] /= bands[row, 0]
