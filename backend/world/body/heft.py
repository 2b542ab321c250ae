"""Heft: a blade or a tail that a game's clip flicks round takes the time that its mass needs.

The swing's motion is retimed and its clock is not. It hurries through the wind-up and slows through the strike, so it
begins, lands and ends on the very same steps.
"""

import math
from dataclasses import replace
from functools import lru_cache

from ..geometry.rotations import ramp
from ..state import STEP_RATE
from .actions.action import Action
from .actions.playing import Playing
from .skeleton import HIPS, Skeleton

_MOST_SLOWED = 0.68  # of its speed, that a blade loses at the impact
_SLOWED_IN_LEAP = 0.3  # more would keep a body in the air for longer than it takes to fall
_SLOWED_IN_SWEEP = 0.35  # of a tail, which the whole body must swing round
_LEAP_SECONDS = 0.45  # in the air
# A blade's tip, in metres a step, each step:
_GENTLE = 1.0  # up to this it is not slowed
_FLICKED = 2.0  # and from this it is slowed in full
_LONGEST_STEPS = 24.0  # before the impact and after it, that are retimed


def heft_of(skeleton: Skeleton, action: Action, weight: float) -> float:
    """The share of its speed that an action loses at its impact. Only a blow with a weapon or a tail loses any."""
    if not (action.impact and action.jolts):
        return 0.0
    is_with_weapon = skeleton.weapon_points and action.impact.part == skeleton.names[-1]
    if not is_with_weapon:
        behind = skeleton.rest[HIPS, 2] - skeleton.rest[skeleton.names.index(action.impact.part), 2]
        is_with_tail = behind > skeleton.leg_length
        return weight * _SLOWED_IN_SWEEP if is_with_tail else 0.0
    is_leap = _share_in_air(action.contacts) * action.seconds > _LEAP_SECONDS
    return weight * (_SLOWED_IN_LEAP if is_leap else _MOST_SLOWED) * ramp(action.jolts[-1], _GENTLE, _FLICKED)


@lru_cache(maxsize=256)
def _share_in_air(contacts: tuple[str, ...]) -> float:
    """Of an action whose feet have these `contacts`."""
    is_in_air = ["1" not in feet for feet in zip(*contacts, strict=True)]
    return sum(is_in_air) / max(len(is_in_air), 1)


def with_heft(skeleton: Skeleton, now: Playing, weight: float) -> Playing:
    """The place in its action that a fighter shows, and its speed there. Actions that fade out are retimed too."""
    if not (now.action.impact or now.outgoing):
        return now
    return now.with_each(lambda each: _retimed(skeleton, each, weight))


def _retimed(skeleton: Skeleton, now: Playing, weight: float) -> Playing:
    heft = heft_of(skeleton, now.action, weight)
    if not (heft and now.action.impact):
        return now
    impact = now.action.impact.progress
    since = now.progress - impact
    span = min(impact if since < 0 else 1 - impact, _LONGEST_STEPS / (now.action.seconds * STEP_RATE))
    if abs(since) >= span:
        return now
    phase = math.pi * since / span
    # What is lost, and its slope. Both are 0 at either end of the span, so that the speed has no corner there.
    lost = span / math.pi * (math.sin(phase) / 2 + math.sin(2 * phase) / 4)
    slowed = (math.cos(phase) + math.cos(2 * phase)) / 2
    return replace(now, progress=now.progress - heft * lost, speed=now.speed * (1 - heft * slowed))
