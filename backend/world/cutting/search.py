"""Finds the cheapest edit by dynamic programming. A shot's length has a cost, so this is a semi-Markov model."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array

SHORTEST_SHOT = 0.75  # seconds
_LONGEST = 4.0  # times the pace
_SPREAD = 0.5  # of the logarithm of a shot's length, round that of the pace
_TOO_SHORT = 1e6  # the cost of a shorter shot, which is made only where the frames leave no other way

# Given a slot and the cameras before and after a cut at its start, returns the cost of each such cut.
CutCosts = Callable[[int, Array, Array], Array]


class Run(NamedTuple):
    """One camera on some slots."""

    camera: int
    slots: range


def cheapest_edit(costs: Array, times: Array, must_cut: Array, cut_costs: CutCosts, pace: float) -> list[Run]:
    """Return shots that tile the slots. The work grows with their number, and no faster.

    `costs` (S, C) are of each camera in each slot, and may be infinite. `times` (S + 1,) are the seconds at which the
    slots begin and the last one ends. No shot runs on into a slot that `must_cut` (S,).
    """
    slots, cameras = costs.shape
    entering = np.full((slots, cameras), np.inf)  # the least cost of all before a shot that begins in this slot
    entering[0] = 0.0
    cut_from = np.zeros((slots, cameras), np.int32)
    began = np.zeros((slots + 1, cameras), np.int32)  # where the best shot that ends before this slot begins
    earliest = 0
    for end in range(1, slots + 1):
        while earliest < end - 1 and times[end] - times[earliest] > _LONGEST * pace:
            earliest += 1
        running = np.cumsum(costs[earliest:end][::-1], axis=0)[::-1]
        totals = entering[earliest:end] + running + _length_costs(times[end] - times[earliest:end], pace)[:, None]
        began[end] = earliest + totals.argmin(0)
        ending = totals.min(0)
        if end == slots:
            break
        outgoing = np.flatnonzero(np.isfinite(ending))
        incoming = np.flatnonzero(np.isfinite(costs[end]))
        ways = ending[outgoing, None] + cut_costs(end, outgoing, incoming)
        entering[end, incoming] = ways.min(0)
        cut_from[end, incoming] = outgoing[ways.argmin(0)]
        if must_cut[end]:
            earliest = end

    runs = []
    camera, end = int(ending.argmin()), slots
    while end:
        begin = int(began[end, camera])
        runs.append(Run(camera, range(begin, end)))
        camera, end = int(cut_from[begin, camera]), begin
    return runs[::-1]


def _length_costs(seconds: Array, pace: float) -> Array:
    """Return the costs of shots of these lengths. In films, lengths are about log-normal."""
    return np.log(seconds / pace) ** 2 / (2 * _SPREAD**2) + _TOO_SHORT * (seconds < SHORTEST_SHOT)
