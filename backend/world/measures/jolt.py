"""Jolt and leaps: changes of velocity that nothing accounts for."""

import math

import numpy as np

from ..body.actions.action import Action
from ..body.bridge import neighbours
from ..body.skeleton import HIPS, ROOT
from ..geometry.arrays import Array
from ..geometry.rotations import length
from ..state import STEP_RATE
from ..take.aloft import aloft_column
from ..take.recording import action_starts
from ..take.take import Take
from .surface import Motion, steps_of
from .wings import are_wings_open

WINDOW = 0.3  # seconds after a change of action
_CONTACT_SECONDS = (-0.07, 0.2)  # from a contact
_EASED_MOVE, _EASED_SPEED_UP = 6.0, 1.5  # peak accelerations of an eased move and an eased change of speed, over 1 s
_ALWAYS_ALLOWED = 8.0  # metres a second, each second


def velocity_changes(points: Array, fps: float) -> tuple[Array, float]:
    """Metres a second (F, ...) by which each point's velocity changes at each frame, and the seconds that it takes.

    The clips' own peaks are known over one step, so that is the time here too, at any faster frame rate. The ends of
    the take count as 0.
    """
    apart = max(fps / STEP_RATE, 1.0)
    edge, changes = math.ceil(apart), np.zeros(points.shape[:-1])
    rows = np.arange(edge, len(points) - edge)
    bends = _between(points, rows - apart) - 2 * points[rows] + _between(points, rows + apart)
    changes[rows] = length(bends)[..., 0] * fps / apart
    return changes, apart / fps


def _between(points: Array, rows: Array) -> Array:
    before, after, share = neighbours(rows, len(points))
    return points[before] + share.reshape(-1, *[1] * (points.ndim - 1)) * (points[after] - points[before])


def jolt(motion: Motion, accelerations: Array, first: int, own_peaks: Array) -> float:
    """Return the largest ratio of a joint's acceleration to what it is allowed, in the window from row `first`.

    `own_peaks` (P,) are the joints' accelerations in the actions played alone.
    """
    points = motion.points
    last = min(first + round(WINDOW * motion.fps), len(points) - 1)
    covered = length((points[last] - points[last, ROOT]) - (points[first] - points[first, ROOT]))[:, 0]
    before = points[first, ROOT] - points[max(first - 1, 0), ROOT]
    speed_up = length(points[last, ROOT] - points[max(last - 1, 0), ROOT] - before)[0] * motion.fps
    allowed = own_peaks + _EASED_MOVE * covered / WINDOW**2 + _EASED_SPEED_UP * speed_up / WINDOW + _ALWAYS_ALLOWED
    return float((accelerations[first : last + 1].max(0) / allowed)[HIPS:].max())


def contact_frames(take: Take, body: int) -> Array:
    """(F,) whether the body is dealing or taking a blow, which is meant to be abrupt."""
    steps, during = steps_of(take), np.zeros(len(take.frames), bool)
    for contact in (each for each in take.contacts if body in (each.by, each.on) and each.outcome != "brushed"):
        during[slice(*np.searchsorted(steps, contact.step + STEP_RATE * np.array(_CONTACT_SECONDS)))] = True
    return during


def jolts(take: Take, body: int, aside: Array | None = None) -> Array:
    """Return the jolt at each change of action within the take, without the frames (F,) that are set `aside`."""
    motion = Motion.of(take, body)
    steps = steps_of(take)
    changes, seconds = velocity_changes(motion.points, motion.fps)
    accelerations = changes / seconds * motion.has_joints
    if aside is not None:
        accelerations[aside] = 0.0
    found = []
    blows = [*(() if aside is None else np.flatnonzero(aside[1:] & ~aside[:-1]) + 1), len(steps) + 1]
    for start in action_starts(take, body)[1:].tolist():
        if start <= steps[-1]:
            peaks = np.maximum(peaks_alone(take, body, start - 1, -1), peaks_alone(take, body, start, 1))
            # The new action first shows on its step, so the way into it begins a step before.
            first = int(np.searchsorted(steps, start - 1, "right")) - 1
            # What follows a blow belongs to the reaction, which has a window of its own.
            blow = blows[np.searchsorted(blows, np.searchsorted(steps, start) - 1, "right")]
            found.append(jolt(motion, accelerations[:blow], first, peaks))
    return np.array(found)


def peaks_alone(take: Take, body: int, step: int, side: int) -> Array:
    """Each joint's peak acceleration (P,) in the clip of a step's action, at the speed at which it plays there."""
    action = take.cast[body].actions.find(int(take.actions[step, body]))
    other, speed = step + side, 1.0
    if 0 <= other < len(take.actions) and take.actions[other, body] == action.id:
        gain = side * (take.progress[other, body] - take.progress[step, body])
        speed = (gain % 1 if action.loops else gain) * action.seconds * STEP_RATE
    return np.maximum(_peaks_at(action, speed), _peaks_of_wingbeat(take, body, step))


def _peaks_of_wingbeat(take: Take, body: int, step: int) -> Array:
    """The same for the beat of the wings, which plays over any action while they are open."""
    if take.aloft is None or not (step and are_wings_open(take, body, step - 1)):
        return np.zeros(())
    beat = take.cast[body].actions.flying[0]
    before, after = aloft_column(take.aloft[step - 1 : step + 1, body], "phase")
    return _peaks_at(beat, (after - before) % 1 * beat.seconds * STEP_RATE * are_wings_open(take, body, step))


def _peaks_at(action: Action, speed: float) -> Array:
    return np.array(action.jolts or 0.0) * (STEP_RATE * max(speed, 1.0)) ** 2
