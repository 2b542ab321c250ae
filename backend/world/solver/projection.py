"""One frame's rows as a linear system, and the least addition to a change that meets them all.

It is solved for a force on each row, since there are far fewer rows than joints have freedoms.
"""

import math
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array
from .compiling import compiled, compiled_in_place
from .figure import Figure
from .jacobian import Jacobian, effect_of, jacobian_of, push
from .placing import Placed
from .tasks.rows import Row

_MOST_GUESSES = 6  # at which of the "at least" rows push, in one projection


class System(NamedTuple):
    """For N rows. It remembers which of them pushed, as the first guess for the next projection."""

    jacobian: Jacobian
    give: Array  # (P,)
    errors: Array  # (N,)
    at_least: Array  # (N,)
    coupling: Array  # (N, N) how far a force on one row moves another, with each row's softness on the diagonal
    active: Array  # (N,) which rows push
    factor: Array  # (N, N) Cholesky's lower factor of the active rows' coupling
    shortfalls: Array  # (N,) room to work in
    forces: Array  # (N,)


@compiled
def system_of(figure: Figure, placed: Placed, give: Array, rows: list[Row]) -> System:
    count = len(rows)
    jacobian = jacobian_of(figure, placed, rows)
    errors = np.empty(count)
    at_least = np.empty(count, np.bool_)
    active = np.empty(count, np.bool_)
    coupling = np.empty((count, count))
    response = np.zeros((len(give), 3))
    for index, row in enumerate(rows):
        errors[index] = row.error
        at_least[index] = row.at_least
        active[index] = row.error > 0 or not row.at_least
        response[:] = 0.0
        push(jacobian, index, 1.0, give, response)
        for other in range(index + 1):
            coupling[index, other] = coupling[other, index] = effect_of(jacobian, other, response)
        coupling[index, index] += row.softness
    factor = np.zeros((count, count))
    _factorise(coupling, active, factor)
    return System(jacobian, give, errors, at_least, coupling, active, factor, np.empty(count), np.empty(count))


@compiled_in_place
def project(system: System, change: Array) -> None:
    """Add to `change` (P, 3) the least that makes it meet the rows, as far as their softness asks.

    An "at least" row that _MOST_GUESSES have not taken up is left to the solver's next round.
    """
    for row in range(len(system.errors)):
        system.shortfalls[row] = system.errors[row] - effect_of(system.jacobian, row, change)
    _substitute(system.factor, system.active, system.shortfalls, system.forces)
    for guess in range(_MOST_GUESSES + len(system.errors)):
        if not _guess_again(system, guess < _MOST_GUESSES):
            break
        _factorise(system.coupling, system.active, system.factor)
        _substitute(system.factor, system.active, system.shortfalls, system.forces)
    for row in range(len(system.errors)):
        if system.active[row]:
            push(system.jacobian, row, system.forces[row], system.give, change)


@compiled_in_place
def _guess_again(system: System, may_add: bool) -> bool:
    """Drop the "at least" rows that pull or, if none does, add those that are not met. Returns whether any changed."""
    count = len(system.errors)
    changed = False
    for row in range(count):
        if system.active[row] and system.at_least[row] and system.forces[row] < 0:
            system.active[row] = False
            changed = True
    if changed or not may_add:
        return changed
    for row in range(count):
        if system.active[row]:
            continue
        moved = 0.0
        for other in range(count):
            moved += system.coupling[row, other] * system.forces[other]
        if moved < system.shortfalls[row]:
            system.active[row] = True
            changed = True
    return changed


@compiled_in_place
def _factorise(coupling: Array, active: Array, factor: Array) -> None:
    """Write Cholesky's lower factor of the active rows' coupling. The columns of the other rows are 0."""
    for row in range(len(active)):
        if not active[row]:
            continue
        for other in range(row + 1):
            if not active[other]:
                factor[row, other] = 0.0
                continue
            rest = coupling[row, other]
            for inner in range(other):
                rest -= factor[row, inner] * factor[other, inner]
            factor[row, other] = math.sqrt(rest) if row == other else rest / factor[other, other]


@compiled_in_place
def _substitute(factor: Array, active: Array, shortfalls: Array, forces: Array) -> None:
    """Write the forces that make up the active rows' shortfalls, by substituting forwards and then backwards."""
    for row in range(len(active)):
        forces[row] = 0.0
        if active[row]:
            rest = shortfalls[row]
            for other in range(row):
                rest -= factor[row, other] * forces[other]
            forces[row] = rest / factor[row, row]
    for row in range(len(active) - 1, -1, -1):
        if active[row]:
            forces[row] /= factor[row, row]
            for other in range(row):
                forces[other] -= factor[row, other] * forces[row]
