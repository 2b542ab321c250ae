"""How a fighter is on its wings, as the loop carries that from step to step and as a take keeps it."""

from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array

NEVER = 1e6  # steps since or until something that is not in sight


class Aloft(NamedTuple):
    """From when a fighter begins to open its wings until it has folded them again. Shares are from 0 to 1."""

    is_flying: bool = False
    spread: float = 0.0  # how far the wings are the wingbeat's, before easing
    borne: float = 0.0  # the same for the rest of the body
    phase: float = 0.0  # the progress of the beat
    stroke: float = 0.0  # of its depth, that the ground leaves room for
    glide: float = 0.0  # the share that the glide has, before easing
    glide_phase: float = 0.0
    since_take_off: float = NEVER  # steps. It is negative in the crouch
    to_landing: float = NEVER  # steps. It is negative after that
    pitch: float = 0.0  # radians, nose up
    bank: float = 0.0  # radians, left wing down
    pitching: float = 0.0  # radians a step
    banking: float = 0.0
    turning: float = 0.0  # radians a step, to the left


ALOFT_SIZE = len(Aloft._fields)


def aloft_rows(states: list[Aloft | None]) -> Array:
    """A row (N, ALOFT_SIZE) for each fighter. That of one whose wings are folded is all 0."""
    rows = np.zeros((len(states), ALOFT_SIZE))
    for index, state in enumerate(states):
        if state:
            rows[index] = state
    return rows


def aloft_from(row: Array) -> Aloft | None:
    is_flying, *others = row.tolist()
    return Aloft(bool(is_flying), *others) if row.any() else None


def aloft_column(rows: Array, name: str) -> Array:
    """One of the fields, from any number of rows."""
    return rows[..., Aloft._fields.index(name)]
