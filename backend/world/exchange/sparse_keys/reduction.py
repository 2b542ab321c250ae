"""Chooses the frames on which a group of channels gets keys, so that the points they move stay near their paths.

Dynamic programming finds the fewest keys with free handles. Each key is then made smooth, unless it marks a corner.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...geometry.arrays import Array
from .splines import Spline, fitted, misfit_matrix, segments_of

_LENGTHS = (*range(2, 17), 18, 20, 23, 26, 30, 36, 44, 56, 72, 96, 128)  # in frames, of the segments that are tried
_SHORT = 6  # frames. In a segment up to this long, a handle is broken rather than another key added
_RESERVE = 1.25  # errors count so much more in a longer one while keys are chosen, which leaves room to smooth those
_CORNER = 3.0  # times as much as on the frames round it, that a channel's speed changes at a corner
_NEARLY_WORST = 0.7  # of the greatest harm that smoothness does a channel, from which another is broken with it
_PREFERRED_COST = 0.6  # of a key on a preferred frame, where any other costs 1
_ERROR_COST = 0.1  # of a segment that uses all of its allowance. It only decides between equally few keys
_WATCHED_POINTS = 8  # that are looked at while keys are chosen. All are checked afterwards
_MOST_GIVEN = 0.85  # of a point's allowance that is taken as already used, so that some curve always fits


@dataclass(frozen=True)
class Allowance:
    """How errors in C channels move P points on F frames. A point may be moved by a length of 1."""

    effects: Array  # (F, P, 3, C)
    given: Array  # (F, P, 3) by which the points are off already

    @classmethod
    def in_metres(cls, effects: Array, given: Array, allowed: Array) -> "Allowance":
        """`effects` and `given` are in metres, and each point may be `allowed` (F, P) metres off its path."""
        used = given / allowed[..., None]
        size = np.linalg.norm(used, axis=-1, keepdims=True)
        return cls(effects / allowed[..., None, None], used * _MOST_GIVEN / np.maximum(size, _MOST_GIVEN))

    def used_by(self, errors: Array) -> Array:
        """Return the share (F,) of its allowance that the worst point uses, for errors (F, C) in the channels."""
        moved = self.given + np.einsum("fpxc,fc->fpx", self.effects, errors)
        return np.linalg.norm(moved, axis=-1).max(1)


@dataclass(frozen=True)
class Landmarks:
    """The frames that get keys first."""

    required: Array  # (F,) always keyed
    preferred: Array  # (F,) keyed rather than a frame nearby
    corners: Array  # (F, C) required frames on which a channel's handles are broken


def reduced(values: Array, allowance: Allowance, landmarks: Landmarks) -> Spline:
    """Return few keys for `values` (F, C) that stay within the allowance on every frame."""
    rows = _fewest_rows(values, _most_telling(allowance), landmarks)
    return repaired(values, allowance, fitted(values, rows, landmarks.corners[rows]))


def repaired(values: Array, allowance: Allowance, spline: Spline) -> Spline:
    """Return the spline within the allowance: with broken handles at corners and in quick moves, or more keys."""
    strengths = np.linalg.norm(allowance.effects, axis=2).max(1)
    is_corner = _corners_of(values)
    while True:
        rows = spline.rows
        errors = spline.sampled() - values
        used = allowance.used_by(errors)
        if used.max() <= 1:
            return spline
        free_errors = fitted(values, rows, np.ones_like(spline.is_broken)).sampled() - values
        free_used = allowance.used_by(free_errors)
        harm = strengths * np.abs(errors - free_errors)  # that smoothness does, by frame and channel
        is_broken = np.zeros(values.shape, bool)
        is_broken[rows] = spline.is_broken
        added = []
        for segment in np.unique(segments_of(rows)[0][used > 1]):
            start, end = rows[segment : segment + 2]
            worst = start + used[start:end].argmax()
            is_hopeless = free_used[start:end].max() > 1
            near, far = sorted((start, end), key=lambda row: abs(row - worst))
            may_break = is_corner[[near, far]] | (end - start <= _SHORT)
            if is_hopeless or not _break_a_key(is_broken, (near, far), may_break, harm[worst]):
                added.append(worst)
        rows = np.union1d(rows, np.array(added, int))
        spline = fitted(values, rows, is_broken[rows])


def _corners_of(values: Array) -> Array:
    """Return where (F, C) a channel's speed changes far more suddenly than it does two frames before and after."""
    changes = np.abs(np.diff(np.pad(values, ((3, 3), (0, 0)), mode="edge"), 2, axis=0))
    return changes[2:-2] > _CORNER * np.maximum(changes[:-4], changes[4:])


def _break_a_key(is_broken: Array, ends: tuple[int, int], may_break: Array, harm: Array) -> bool:
    """Break the channels that smoothness does most `harm` (C,), each at the first of the two `ends` where it can be.

    `may_break` (2, C) says where that is allowed. Return whether anything was broken.
    """
    at_first, at_second = may_break & ~is_broken[list(ends)] & (harm >= _NEARLY_WORST * harm.max())
    is_broken[ends[0]] |= at_first
    is_broken[ends[1]] |= at_second & ~at_first
    return bool((at_first | at_second).any())


def _most_telling(allowance: Allowance) -> Allowance:
    """Return the allowance of a few points that are sensitive, each in another way."""
    effects = allowance.effects.swapaxes(0, 1).reshape(allowance.effects.shape[1], -1)
    chosen = []
    distances = np.linalg.norm(effects, axis=1)
    for _ in range(min(_WATCHED_POINTS, len(effects))):
        chosen.append(int(distances.argmax()))
        distances = np.minimum(distances, np.linalg.norm(effects - effects[chosen[-1]], axis=1))
    return Allowance(allowance.effects[:, chosen], allowance.given[:, chosen])


def _fewest_rows(values: Array, allowance: Allowance, landmarks: Landmarks) -> Array:
    count = len(values)
    required_before = np.concatenate([[0], np.cumsum(landmarks.required)])
    lengths = [1]
    costs = [np.zeros(count)]  # of a segment of each length, by its last frame
    for length in (each for each in _LENGTHS if each < count):
        starts = np.arange(count - length)
        skips_none = required_before[starts + length] == required_before[starts + 1]
        used = _worst_use(values, allowance, length)
        is_possible = skips_none & (used <= 1)
        if not is_possible.any():
            break
        lengths.append(length)
        costs.append(np.concatenate([np.full(length, np.inf), np.where(is_possible, _ERROR_COST * used, np.inf)]))

    steps = np.array(lengths)
    segment_costs = np.column_stack(costs) + np.where(landmarks.preferred, _PREFERRED_COST, 1.0)[:, None]
    totals = np.zeros(count)
    previous = np.zeros(count, int)
    for row in range(1, count):
        starts = np.maximum(row - steps, 0)
        options = totals[starts] + segment_costs[row]
        best = options.argmin()
        totals[row] = options[best]
        previous[row] = starts[best]
    rows = [count - 1]
    while rows[-1] > 0:
        rows.append(previous[rows[-1]])
    return np.array(rows[::-1])


def _worst_use(values: Array, allowance: Allowance, length: int) -> Array:
    """For each frame on which a segment of this length can start, return the most of its allowance that it uses."""
    count, points = allowance.given.shape[:2]
    starts = count - length
    reserve = _RESERVE if length > _SHORT else 1.0
    errors = sliding_window_view(values, length + 1, axis=0) @ (reserve * misfit_matrix(length).T)
    # Sorted by the frame that they fall on, the errors of all segments need one product with that frame's effects.
    by_frame = np.zeros((count, values.shape[1], length - 1))
    for inner in range(length - 1):
        by_frame[inner + 1 : inner + 1 + starts, :, inner] = errors[:, :, inner]
    moved = (allowance.effects.reshape(count, 3 * points, -1) @ by_frame).reshape(count, points, 3, -1)
    moved += allowance.given[..., None]
    squares = np.einsum("fpxi,fpxi->fpi", moved, moved).max(1)
    inner_frames = np.arange(length - 1)
    return np.sqrt(squares[np.arange(starts)[:, None] + 1 + inner_frames, inner_frames].max(1))
