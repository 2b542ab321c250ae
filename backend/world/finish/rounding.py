"""Rounds the corners that the steps have, since the loop cannot see them coming.

Every step loses the jitter that alternates from one step to the next. Round a change of action, where cross-fades and
the footsteps that they cause leave the sharpest corners, the steps are blurred too. So are those of a fighter that
idles. A blow is left as sharp as it is, and so is the middle of a clip of the animator's.
"""

from collections.abc import Sequence

import numpy as np

from ..body.actions.playing import BLEND_STEPS
from ..body.performers.outfit import is_clip
from ..geometry.arrays import Array
from ..geometry.rotations import smoothstep
from ..state import STEP_RATE
from ..take.recording import starts_of_actions
from ..take.take import Contact
from .steps import Steps

# Weights for a step and the two either side of it.
SHARP = np.array([0.0, 0.0, 1.0, 0.0, 0.0])
_STEADIED = np.array([-1.0, 4.0, 10.0, 4.0, -1.0]) / 16  # keeps any cubic curve as it is
_BLURRED = np.array([1.0, 4.0, 6.0, 4.0, 1.0]) / 16

_HEAVY = 1.4  # metres of leg from which a body is blurred fully. A lighter one may turn sharper corners
_RAMP_STEPS = 2.0  # over which one kind of weights gives way to another
_BEFORE_CHANGE = 1  # steps
_AFTER_CHANGE = BLEND_STEPS
_STRIKE_STEPS = 1.5  # either side of an attack's impact
_BEFORE_CONTACT = 1
_AFTER_CONTACT = 2


def rounding_weights(steps: Steps, index: int, contacts: Sequence[Contact]) -> Array:
    """The weights (T, 5) with which each of a fighter's steps is replaced by a mean of its neighbours."""
    count = len(steps.actions)
    changes = starts_of_actions(steps.body.actions, steps.actions, steps.progress)[1:]
    blows = [each.step for each in contacts if index in (each.by, each.on) and each.outcome != "brushed"]
    changing = _nearness(count, changes, _BEFORE_CHANGE, _AFTER_CHANGE)
    sharp = np.maximum(_nearness(count, np.ceil(blows), _BEFORE_CONTACT, _AFTER_CONTACT), _striking(steps))
    is_animators = steps.playing([action for action in steps.body.actions if is_clip(action)])
    sharp[is_animators & (changing == 0)] = 1.0
    blur = changing * min(steps.body.skeleton.leg_length / _HEAVY, 1.0)
    blur = np.maximum(blur, _nearness(count, np.flatnonzero(steps.playing(steps.body.actions.with_role("idle"))), 0, 0))
    rounded = _STEADIED + blur[:, None] * (_BLURRED - _STEADIED)
    return rounded + sharp[:, None] * (SHARP - rounded)


def _nearness(count: int, events: Array, before: int, after: int) -> Array:
    """For each of `count` steps: 1 from `before` steps before any event to `after` after it, and 0 further off."""
    offsets = np.arange(-before - _RAMP_STEPS, after + _RAMP_STEPS + 1).astype(int)
    outside = np.maximum(-before - offsets, offsets - after)
    shares = smoothstep(1 - outside / (_RAMP_STEPS + 1))
    rows = events.astype(int)[:, None] + offsets
    is_inside = (rows >= 0) & (rows < count)
    nearness = np.zeros(count)
    np.maximum.at(nearness, rows[is_inside], np.broadcast_to(shares, rows.shape)[is_inside])
    return nearness


def _striking(steps: Steps) -> Array:
    """For each step: 1 at the impact of the attack that is playing, and 0 well before and after it."""
    away = np.full(len(steps.actions), np.inf)
    for action, impact in steps.impacts:
        rows = steps.actions == action.id
        away[rows] = np.abs(steps.progress[rows] - impact.progress) * action.seconds * STEP_RATE
    return smoothstep(1 - (away - _STRIKE_STEPS) / (_RAMP_STEPS + 1))
