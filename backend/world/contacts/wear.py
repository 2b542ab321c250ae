"""What a fight takes out of its fighters. Blows add up, a limb that is struck grows lame, and effort tires."""

import math
from collections.abc import Sequence

import numpy as np

from ..body.regions import Region, region_of
from ..body.skeleton import HIPS, Skeleton
from ..fighters.setting import Setting
from ..fighters.state import Conditions, Fighters, pace_of
from ..geometry.arrays import Array
from ..planner.commands import Command, Manner
from ..state import STEP_RATE
from ..take.take import Contact
from .outcomes import force_of

_LANDED = ("flinch", "stagger", "knock_down", "shudder")
_HURT_PER_FORCE = 1 / 60
_MOST_HURT = 0.35  # from one blow
_BY_REGION = {Region.HEAD: 1.6, Region.GUT: 1.2, Region.LEG: 0.7, Region.OTHER: 0.9}
_HURT_AFTER_FALL = 0.4  # at most, so that it is not felled again by the next touch
_LAMENESS_PER_HURT = 1.5
_MOST_LAMENESS = 0.7  # that blows alone bring about
# Seconds, at size 1, for the whole of each amount:
_MENDING = 150.0  # of hurt or of a wound
_TIRING_IN_ATTACK = 45.0
_TIRING_IN_RUN = 120.0
_RESTING = 200.0
_RUNNING = 3.0  # leg lengths a second
_SPENT = 0.8  # how tired a loser is at the outcome
_SHOWING = 0.12  # of the way to a new condition, that the body goes in a step


def take_blows(setting: Setting, conditions: Conditions, contacts: Sequence[Contact]) -> None:
    """Add this step's blows that have landed to their targets' conditions."""
    for contact in contacts:
        if contact.outcome not in _LANDED:
            continue
        index, skeleton = contact.on, setting.skeletons[contact.on]
        joint = skeleton.names.index(contact.part)
        force = force_of(setting, contact.by, index, contact.speed)
        hurt = min(_HURT_PER_FORCE * force * _BY_REGION[region_of(skeleton, joint)], _MOST_HURT)
        most = _HURT_AFTER_FALL if contact.outcome == "knock_down" else 1.0
        conditions.hurt[index] = min(conditions.hurt[index] + hurt, most)
        _wound_limb(skeleton, conditions, index, joint, _LAMENESS_PER_HURT * hurt)


def _wound_limb(skeleton: Skeleton, conditions: Conditions, index: int, joint: int, amount: float) -> None:
    """A fighter favours one limb: the first that is struck, until that has mended."""
    limb = next((each for each in skeleton.limbs if skeleton.ancestry[joint, each.upper]), None)
    if limb is None:
        return
    if not conditions.wounded[index]:
        conditions.part[index] = limb.middle
    if skeleton.ancestry[conditions.part[index], limb.upper]:
        conditions.wounded[index] = min(conditions.wounded[index] + amount, _MOST_LAMENESS)


def tire_and_mend(setting: Setting, fighters: Fighters) -> None:
    """Let one step pass for everyone."""
    conditions = fighters.conditions
    for index, now in enumerate(fighters.actions.playing):
        seconds = 1 / (STEP_RATE * math.sqrt(setting.bodies[index].scale))
        tiring = -1 / _RESTING
        if now.action.role in ("attack", "dodge"):
            tiring = 1 / _TIRING_IN_ATTACK
        elif pace_of(setting, fighters.roots, index) > _RUNNING * setting.skeletons[index].leg_length:
            tiring = 1 / _TIRING_IN_RUN
        conditions.tired[index] = min(max(conditions.tired.item(index) + tiring * seconds, 0.0), 1.0)
        conditions.hurt[index] = max(conditions.hurt.item(index) - seconds / _MENDING, 0.0)
        conditions.wounded[index] = max(conditions.wounded.item(index) - seconds / _MENDING, 0.0)


def follow_keys(conditions: Conditions, commands: Sequence[Command], is_opening: bool) -> None:
    """Put what the keys and the locks say in place of what the fight has done. As it opens, that shows at once."""
    for index, command in enumerate(commands):
        if command.replay and command.locked and command.replay.recorded.condition is not None:
            _restore(conditions, index, command.replay.recorded.condition)  # so that a run can go on from a take
        _take_manner(conditions, index, command.manner)
    wanted = np.array([conditions.tired, conditions.wounded, conditions.proud]).T
    conditions.shown += (1.0 if is_opening else _SHOWING) * (wanted - conditions.shown)


def stored_conditions(conditions: Conditions) -> Array:
    """Everyone's (N, CONDITIONS) as a take keeps them. The fight goes on from those very numbers."""
    stored = np.array([conditions.hurt, conditions.tired, conditions.wounded, conditions.part], np.float32)
    conditions.hurt[:] = stored[0]
    conditions.tired[:] = stored[1]
    conditions.wounded[:] = stored[2]
    return stored.T


def _restore(conditions: Conditions, index: int, stored: Array) -> None:
    hurt, tired, wounded, part = stored.tolist()
    conditions.hurt[index] = hurt
    conditions.tired[index] = tired
    conditions.wounded[index] = wounded
    conditions.part[index] = int(part)


def _take_manner(conditions: Conditions, index: int, manner: Manner) -> None:
    conditions.proud[index] = manner.proud
    if manner.tired is None:
        conditions.tired[index] = max(conditions.tired.item(index), -_SPENT * manner.fortune)
    else:
        conditions.tired[index] = manner.tired
    if manner.wounded is not None:
        conditions.wounded[index] = manner.wounded
        conditions.part[index] = manner.part or HIPS
