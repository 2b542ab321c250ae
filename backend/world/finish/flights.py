"""Where the centre of mass must be while no foot holds a body up: on an arc, or low enough for it to lie or roll."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..body.bridge import Pose, neighbours
from ..geometry.arrays import Array
from ..solver.solver import Solver
from ..state import GRAVITY
from .foot_tracks import LINGERING
from .moments import REACH_STEPS, WINDOW_STEPS

_OFF_GROUND = 0.012  # metres
# From take-off to landing. A window sees the end of any such hop that it makes final, so a hop gets one whole arc.
_HOP_STEPS = REACH_STEPS - WINDOW_STEPS
_MOST_AMENDED = 0.25  # leg lengths by which a height may differ from that of the steps


class Flights(NamedTuple):
    """For each of F frames."""

    heights: Array  # of the centre of mass, and NaN where nothing is asked of it
    horizons: Array  # for a frame in a flight, the last step that decides its height; otherwise 0

    @classmethod
    def none(cls, frames: int) -> "Flights":
        return cls(np.full(frames, np.nan), np.zeros(frames))

    def known_by(self, step: int, rows: Array) -> Array:
        """The heights on these rows, with NaN for those that a later step than this one decides."""
        return np.where(self.horizons[rows] <= step, self.heights[rows], np.nan)


class Unplanted(NamedTuple):
    """For each of T steps. Where a foot is planted, the body is neither clear nor lying."""

    is_clear: Array  # of the ground
    is_lying: Array  # on it
    centres: Array  # the height of the centre of mass, on those steps and on the ones beside them


def unplanted_steps(solver: Solver, poses: Pose, may_fly: Array) -> Unplanted:
    """What the body does on those of the steps' `poses` on which it `may_fly`, since no foot is planted."""
    centres = np.zeros(len(may_fly))
    gaps = np.zeros(len(may_fly))
    is_beside = np.convolve(may_fly, np.ones(3))[1:-1] > 0
    centres[is_beside], gaps[is_beside] = solver.on_rows(is_beside).centres_and_gaps(poses[is_beside])
    is_clear = may_fly & (gaps > _OFF_GROUND) & np.isfinite(gaps)
    return Unplanted(is_clear, may_fly & ~is_clear, centres)


def flights_of(solver: Solver, unplanted: Unplanted, first: int, steps: Array, reference: Pose) -> Flights:
    """The flights at fractional `steps`, where the `reference` has its poses. The `unplanted` begin at step `first`."""
    is_clear, is_lying, centres = unplanted
    places = steps - first
    flights = Flights(_from_step_to_step(centres, is_clear, places), np.zeros(len(places)))
    for take_off, landing in _take_offs_and_landings(is_clear):
        rows = slice(np.searchsorted(places, take_off, "right"), np.searchsorted(places, landing))
        flights.horizons[rows] = first + min(landing, take_off + _HOP_STEPS)
        duration = landing - take_off
        if duration > _HOP_STEPS or landing == len(centres):
            continue
        on_steps = _arc(centres[take_off], centres[landing], np.arange(duration), duration)
        if np.abs(on_steps - centres[take_off:landing]).max() < _MOST_AMENDED * solver.figure.leg_length:
            flights.heights[rows] = _arc(centres[take_off], centres[landing], places[rows] - take_off, duration)

    # A mean of two poses that lie on the ground does not: a rolling body would skip from one step to the next.
    before, after, shares = neighbours(places, len(centres))
    rolling = np.flatnonzero(is_lying[before] & (is_lying[after] | (shares < LINGERING)))
    own_centres, own_gaps = solver.on_rows(rolling).centres_and_gaps(reference[rolling])
    is_beside_flight = np.convolve(is_clear, np.ones(3))[1:-1][before[rolling]] > 0  # whose arc would lift it too
    is_near_ground = own_gaps < _MOST_AMENDED * solver.figure.leg_length  # and not past the edge of a drop
    is_held_down = is_near_ground & ((own_gaps > _OFF_GROUND) | is_beside_flight)
    flights.heights[rolling] = np.where(is_held_down, own_centres - np.maximum(own_gaps, 0), np.nan)
    return flights


def _take_offs_and_landings(is_clear: Array) -> Iterator[tuple[int, int]]:
    """For each run of steps that are clear of the ground, the step before it and the step after it."""
    edges = np.diff(is_clear.astype(int), prepend=0, append=0)
    for start, stop in zip(np.flatnonzero(edges > 0).tolist(), np.flatnonzero(edges < 0).tolist(), strict=True):
        if start:
            yield start - 1, stop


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
