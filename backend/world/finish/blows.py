"""Blows as constraints: which part strikes on each moment, and which part it must be seen to touch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..body.bodies import Bodies
from ..contacts.aiming import landed
from ..geometry.arrays import Array
from ..planner.commands import PlannedHit
from ..take.take import Contact
from .moments import Moments
from .steps import Steps

NO_JOINT = 0  # the root never strikes
_FADING_STEPS = 5  # after an attack, in which its striking part is still out
# Leg lengths. Straining after a mark that is further off only looks wrong.
_FREE_REACH = 0.6
_KEYED_REACH = 1.3


class Touching(NamedTuple):
    """On one row, a fighter's striking part must touch one of some parts of another."""

    row: int
    by: int
    joint: int  # that names the striking part
    on: int
    parts: tuple[int, ...]  # joints
    reach: float  # metres of gap beyond which it is not tried
    is_keyed: bool = False


def striking_joints(steps: Steps, moments: Moments) -> Array:
    """On each moment, the joint that names the part of the last attack or, without one, a weapon's tip or NO_JOINT."""
    skeleton = steps.body.skeleton
    joints = np.full(len(steps.actions), NO_JOINT)
    for action, impact in steps.impacts:
        joints[steps.actions == action.id] = skeleton.names.index(impact.part)
    for _ in range(_FADING_STEPS):
        joints[1:] = np.where(joints[1:] == NO_JOINT, joints[:-1], joints[1:])
    if skeleton.weapon_points:
        joints[joints == NO_JOINT] = len(skeleton.names) - 1
    return joints[np.ceil(moments.steps).astype(int)]


def touches_of(
    cast: Bodies,
    moments: Moments,
    striking: Sequence[Array],
    contacts: Sequence[Contact],
    strikes: Sequence[PlannedHit],
    only_keyed: bool,
) -> list[Touching]:
    """What the `contacts` ask for, each on the first moment that is not before it. Keyed hits come last, and win."""
    keyed = landed(strikes, contacts)
    touches = []
    for contact in contacts:
        row, hit = moments.row_at(contact.step), keyed.get(contact)
        if row is None or (only_keyed and not hit):
            continue
        if contact.launched is not None or (hit and hit.reach):  # an arrow or a prop touches, and not the fighter
            continue
        attacker, target = cast[contact.by].skeleton, cast[contact.on].skeleton
        joint = hit.striking if hit else int(striking[contact.by][row])
        parts = hit.parts if hit else (target.names.index(contact.part),)
        if joint == NO_JOINT:
            continue
        if parts[0] not in target.flesh:  # a guard's weapon does its share
            touches.append(Touching(row, contact.on, parts[0], contact.by, (joint,), _FREE_REACH * target.leg_length))
        if hit or contact.outcome != "brushed":
            reach = (_KEYED_REACH if hit else _FREE_REACH) * attacker.leg_length
            touches.append(Touching(row, contact.by, joint, contact.on, parts, reach, hit is not None))
    return sorted(touches, key=lambda each: each.is_keyed)
