"""Finds what an animator keys first: the frames on which a foot is held still, and the extremes of a motion."""

import numpy as np

from ...geometry.arrays import Array

_SHORTEST_HOLD = 2  # frames
_BETWEEN_HOLDS = 2  # frames that are left for a foot to ease from one hold into the next


def runs_of(flags: Array) -> list[range]:
    """Return the runs of frames on which a flag is set."""
    edges = np.flatnonzero(np.diff(np.concatenate([[False], flags, [False]]).astype(int)))
    return [range(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]


def holds_in(values: Array, effects: Array, may_hold: Array, within: float) -> list[range]:
    """Return runs of frames on which `held_value` can replace `values` (F, C), and move no point by over `within`.

    `effects` (F, P, 3, C) are how the channels move the points. Only frames that `may_hold` are used, and the
    longest hold is taken first.
    """
    holds = []
    waiting = runs_of(may_hold)
    while waiting:
        run = waiting.pop()
        longest = range(0)
        for start in run:
            for stop in range(start + len(longest) + 1, run.stop + 1):
                if not is_still(values[start:stop], effects[start:stop], within):
                    break
                longest = range(start, stop)
        if len(longest) >= _SHORTEST_HOLD:
            holds.append(longest)
            waiting.append(range(run.start, longest.start - _BETWEEN_HOLDS))
            waiting.append(range(longest.stop + _BETWEEN_HOLDS, run.stop))
    return sorted(holds, key=lambda hold: hold.start)


def is_still(values: Array, effects: Array, within: float) -> bool:
    """Whether `held_value` in place of `values` (F, C) moves no point by more than `within`."""
    moved = np.einsum("fpxc,fc->fpx", effects, held_value(values) - values)
    return bool(np.linalg.norm(moved, axis=-1).max() <= within)


def held_value(values: Array) -> Array:
    """Return the value (C,) that is least far from any of `values` (F, C)."""
    return (values.min(0) + values.max(0)) / 2


def extremes_of(curve: Array, prominence: float) -> list[int]:
    """Return the frames on which a curve (F,) turns round, having come and then going at least `prominence`."""
    numbers = curve.tolist()
    found = []
    lowest = highest = 0
    direction = 0
    for row, value in enumerate(numbers):
        if direction >= 0 and numbers[highest] - value >= prominence:
            if direction:
                found.append(highest)
            direction = -1
            lowest = row
        elif direction <= 0 and value - numbers[lowest] >= prominence:
            if direction:
                found.append(lowest)
            direction = 1
            highest = row
        if value > numbers[highest]:
            highest = row
        if value < numbers[lowest]:
            lowest = row
    return found
