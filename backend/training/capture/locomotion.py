"""Finds the steps, starts, stops and turns of a captured take, and where in its stride each sample is."""

import numpy as np

from ...world.body.neck import neck_of
from ...world.body.skeleton import HIPS
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import bearing, length
from ...world.measures.surface import runs_of
from ..clips.found import STAND, START, STEPS, STOP, TURN, Found
from .captured import Captured
from .signals import peaks, rows_in, smoothed, velocities

MOVING = 0.3  # leg lengths a second
_ASKEW = 0.7  # radians off straight ahead or straight back, beyond which travel is no walk
_STRIDE = 0.18  # leg lengths by which one foot leads the other in a step, at least
_STEP_SECONDS = 0.2  # between two of the same foot's, at least
_LONGEST_STEP = 1.0  # seconds
_FEWEST_STEPS = 2
_TURNING = 0.7  # radians a second
_LEAST_TURN = 0.7  # radians
_GAINING = 0.3  # leg lengths a second, each second, in a start or a stop
_LEAST_CHANGE = 0.5  # leg lengths a second, over the whole of it
_SETTLING = 0.5  # seconds before a run of steps and after it, in which the feet set off or come together
_SHORTEST_STAND = 0.3  # seconds
# What is no plain locomotion:
_CROUCHED = 0.68  # of the hips' height at rest
_LOW_STANCE = 0.9  # the same, if it lasts and the actor is slow
_BOWED = 0.66  # of the head's
_HANDS_UP = 0.65  # of the body's height, for the higher hand while it stands, or the lower while it walks slowly
_RUNNING = 2.0  # leg lengths a second
_FEET_APART = 0.5  # leg lengths, while it stands
_OFF_THE_FLOOR = 0.09  # leg lengths, of a foot that stands on a step or in a dip
_LEAPING = 0.3  # of the lower foot
_MARGIN_SECONDS = 0.25  # round any of those


def find_locomotion(take: Captured) -> list[Found]:
    is_plain = _is_plain(take)
    is_moving = take.pace > MOVING
    is_stepping = is_plain & is_moving & ~np.isnan(stride_phases(take))
    is_standing = is_plain & ~is_moving
    found = [Found.on_rows(take.name, STEPS, rows) for rows in runs_of(is_stepping) if _lasts(rows, 2 * _STEP_SECONDS)]
    found += [Found.on_rows(take.name, STAND, rows) for rows in runs_of(is_standing) if _lasts(rows, _SHORTEST_STAND)]

    gain = velocities(smoothed(take.pace, _STEP_SECONDS))
    for kind, own in ((START, gain), (STOP, -gain)):
        for rows in runs_of((is_stepping | is_standing) & (own > _GAINING)):
            paces = take.pace[rows]
            if np.ptp(paces) > _LEAST_CHANGE and paces.min() < paces.max() / 2:
                found.append(Found.on_rows(take.name, kind, rows))
    for rows in runs_of(is_stepping & (np.abs(velocities(take.yaws)) > _TURNING)):
        if abs(take.yaws[rows.stop - 1] - take.yaws[rows.start]) > _LEAST_TURN:
            found.append(Found.on_rows(take.name, TURN, rows))
    return sorted(found, key=lambda each: each.begins)


def stride_phases(take: Captured) -> Array:
    """Strides (F,) so far: whole as the left foot leads most, and a half more for the right. NaN away from any steps.

    A run of steps is carried on at either end: by one more at its own pace, and then by a slow half.
    """
    phases = np.full(len(take), np.nan)
    for steps in _runs_of_steps(take):
        rows = [row for row, _ in steps]
        counts = (steps[0][1] + np.r_[-1.5, np.arange(-1, len(steps) + 1), len(steps) + 0.5]) / 2
        rows = [2 * rows[0] - rows[1], *rows, 2 * rows[-1] - rows[-2]]
        rows = [rows[0] - rows_in(_SETTLING), *rows, rows[-1] + rows_in(_SETTLING)]
        own = np.interp(np.arange(len(take)), rows, counts, left=np.nan, right=np.nan)
        is_own = np.isnan(phases) | (np.arange(len(take)) >= steps[0][0])
        phases = np.where(is_own & ~np.isnan(own), own, phases)
    return phases


def _runs_of_steps(take: Captured) -> list[list[tuple[int, int]]]:
    """Each step is the row on which a foot leads most, and that foot's number. In a run they take turns."""
    left, right = take.skeleton.toes[:2]
    backwards = smoothed(take.velocity[:, 2], _STEP_SECONDS) < -MOVING * take.skeleton.leg_length
    lead = (take.local_points[:, left, 2] - take.local_points[:, right, 2]) / take.skeleton.leg_length
    lead = np.where(backwards, -lead, lead)
    steps = []
    for foot, own in enumerate((lead, -lead)):
        steps += [(row, foot) for row in peaks(own, _STEP_SECONDS) if own[row] > _STRIDE and take.pace[row] > MOVING]
    runs: list[list[tuple[int, int]]] = []
    for row, foot in sorted(steps):
        if runs and foot != runs[-1][-1][1] and row - runs[-1][-1][0] < rows_in(_LONGEST_STEP):
            runs[-1].append((row, foot))
        else:
            runs.append([(row, foot)])
    return [run for run in runs if len(run) >= _FEWEST_STEPS]


def _is_plain(take: Captured) -> Array:
    """(F,) whether the actor only stands, walks or runs on the level floor."""
    skeleton, points = take.skeleton, take.points
    head = neck_of(skeleton).head
    is_standing = take.pace <= MOVING
    is_odd = points[:, HIPS, 1] < _CROUCHED * skeleton.rest[HIPS, 1]
    is_low = smoothed(points[:, HIPS, 1], _SETTLING) < _LOW_STANCE * skeleton.rest[HIPS, 1]
    is_odd |= is_low & (smoothed(take.pace, _SETTLING) < _RUNNING / 2)
    is_odd |= points[:, head, 1] < _BOWED * skeleton.rest[head, 1]
    is_odd |= (take.is_foot_still & (np.abs(take.sole_heights) > _OFF_THE_FLOOR)).any(1)
    is_odd |= take.sole_heights.min(1) > _LEAPING
    is_odd |= ~take.contacts.any(1) & (take.pace < _RUNNING) & (take.sole_heights.min(1) > _OFF_THE_FLOOR)
    is_odd |= ~is_standing & (np.abs(np.sin(bearing(take.velocity))) > np.sin(_ASKEW))
    if skeleton.arms and not skeleton.is_long:
        hands = points[:, skeleton.arm_joints[2], 1] / skeleton.height
        is_odd |= (take.pace < _RUNNING) & (hands.min(1) > _HANDS_UP)
        is_odd |= is_standing & (hands.max(1) > _HANDS_UP)
        apart = length(points[:, skeleton.toes[0]] - points[:, skeleton.toes[1]])[:, 0]
        is_odd |= (smoothed(take.pace, _SETTLING) < MOVING) & (apart > _FEET_APART * skeleton.leg_length)
    reach = rows_in(_MARGIN_SECONDS)
    return np.convolve(is_odd, np.ones(2 * reach + 1))[reach : reach + len(take)] == 0


def _lasts(rows: slice, seconds: float) -> bool:
    return rows.stop - rows.start >= rows_in(seconds)
