"""A limp. On two legs the stride hurries over the wounded one, and on four that leg is carried."""

import cmath
import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..body.actions.playing import Playing
from ..body.performers.postures import Posture
from ..body.skeleton import HIPS, Skeleton
from ..fighters.state import WOUNDED, Conditions, RawPose
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, UP
from ..state import STEP_RATE

_SLIGHT = 0.01  # a wound that does not show
_HURRY = 0.6  # of its cadence, that a gait gains over the wounded leg and loses over the other
_DIP = 0.05  # leg lengths that the hips sink over the wounded leg
_SHIFT = 0.045  # and that they stay towards the sound one
_CARRIED = 0.22  # leg lengths that one of four feet is held up
_CARRIED_FROM = 0.75  # the wound from which that foot does not touch at all


def lame_leg(skeleton: Skeleton, conditions: Conditions, index: int) -> tuple[int, float]:
    """The number of a fighter's wounded leg, and how badly it limps. That is 0 if no leg is wounded."""
    amount = float(conditions.shown[index, WOUNDED])
    if amount > _SLIGHT:
        for number, leg in enumerate(skeleton.legs):
            if skeleton.ancestry[conditions.part[index], leg.upper]:
                return number, amount
    return 0, 0.0


def with_limp(skeleton: Skeleton, now: Playing, conditions: Conditions, index: int) -> Playing:
    """The place in its gaits that a fighter on two legs shows. Their clocks are not changed."""
    leg, amount = lame_leg(skeleton, conditions, index)
    if not (amount and len(skeleton.legs) == 2):
        return now
    return now.with_each(lambda each: _hurried(each, leg, amount))


def _hurried(now: Playing, leg: int, amount: float) -> Playing:
    return replace(now, progress=(now.progress + _lead(now, leg, amount)) % 1) if _is_gait(now) else now


def limping(skeleton: Skeleton, pose: RawPose, now: Playing, motion: Array, leg: int, amount: float) -> RawPose:
    """The pose with its weight kept off a wounded leg. `motion` is the root's last step, in its own frame."""
    if len(skeleton.legs) > 2:
        on_its_feet = sum(share for each, share in now.layers if not each.action.is_down)
        return _on_three_legs(skeleton, pose, leg, amount * on_its_feet)
    size = skeleton.leg_length
    away = -np.sign(skeleton.rest[skeleton.legs[leg].upper, 0])
    shift = np.zeros(3)
    for each, share in now.layers:
        if each.action.loops:
            shift[0] += share * away * _SHIFT * size * amount
        if _is_gait(each):
            # The body lurches by as much as the stride is ahead, so that the standing foot keeps its place.
            steps = each.action.seconds * STEP_RATE / each.rate(math.hypot(motion[0], motion[2]) * STEP_RATE)
            shift += share * _lead(each, leg, amount) * steps * motion[:3] * LEVEL
            shift -= share * _DIP * size * amount * (1 + math.cos(_angle(each, leg))) / 2 * UP
    return pose._replace(hips=pose.hips + shift)


def _on_three_legs(skeleton: Skeleton, pose: RawPose, leg: int, amount: float) -> RawPose:
    limb = skeleton.legs[leg]
    posture = Posture.of(skeleton, pose.hips[None], pose.rotations[None])
    points = posture.points
    goal = points[:, [limb.end]] + _CARRIED * skeleton.leg_length * amount * UP
    posture.reach([limb], points, goal, posture.hinges([limb], points))
    rotations = pose.rotations.copy()
    rotations[HIPS:] = posture.rotations[0, HIPS:]
    contacts = pose.contacts.copy()
    contacts[leg] *= max(1 - (amount / _CARRIED_FROM) ** 2, 0.0)
    return RawPose(pose.hips, rotations, contacts)


def _is_gait(now: Playing) -> bool:
    return now.action.role == "travel" and bool(now.action.contacts)


def _lead(now: Playing, leg: int, amount: float) -> float:
    """The share of a cycle by which a limping gait is ahead of its clock."""
    return amount * _HURRY * math.sin(_angle(now, leg)) / math.tau


def _angle(now: Playing, leg: int) -> float:
    """Radians of a gait's cycle since the middle of that leg's stance."""
    return math.tau * now.progress - _middle_of_stance(now.action.contacts[leg])


@lru_cache(maxsize=256)
def _middle_of_stance(contacts: str) -> float:
    """In radians of the cycle."""
    down = [math.tau * sample / len(contacts) for sample, mark in enumerate(contacts) if mark == "1"]
    return cmath.phase(sum(cmath.rect(1.0, angle) for angle in down))
