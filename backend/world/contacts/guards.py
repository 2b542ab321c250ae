"""A guard goes to where the blow is coming from: a weapon, a shield or the forearms move into its way."""

from collections.abc import Sequence

import numpy as np

from ..body.guarding import guarding_bones
from ..body.performers.weapons import weapon_arm
from ..body.skeleton import HIPS, Skeleton
from ..fighters.setting import Setting
from ..fighters.state import Fighters
from ..geometry.arrays import Array
from ..geometry.rotations import UP, limited, smoothstep, unit
from ..solver.constraints import Pin
from .swings import is_guarding, striking_joint

_SOFT = 0.05  # the softness of a pin that only leads a joint
_WATCHING = 0.4  # seconds either side of an impact, in which a guard follows the striking part
_CHEST = 0.72  # of the body's height
# In leg lengths:
_WEAPON_OUT = 0.55  # from the chest to a guarding weapon
_WEAPON_MOVE = 0.35  # at most, from where the guard's own pose has that
_ARMS_OUT = 0.4  # the same for the wrists, with or without a shield
_ARMS_MOVE = 0.18
_FREE_HAND = (0.3, 0.15, -0.12)  # outwards, up and forwards from the hips


def guard_pins(setting: Setting, fighters: Fighters, index: int, near: Sequence[int]) -> list[Pin]:
    """Pins that move a fighter's guard between its chest and the `near` attack that is nearest its impact."""
    playing, points = fighters.actions.playing, fighters.postures.shaped_points
    if playing[index].action.role != "guard":
        return []
    threats = [
        each
        for each in near
        if playing[each].action.impact
        and fighters.attention.target[each] == index
        and is_guarding(setting, fighters, index, each)
    ]
    if not threats:
        return []
    attacker = min(threats, key=lambda each: abs(playing[each].seconds_to_impact))
    share = float(smoothstep(1 - abs(playing[attacker].seconds_to_impact) / _WATCHING)) * playing[index].blend
    pins = _free_hand_pins(setting, fighters, index)
    if not share:
        return pins

    skeleton = setting.skeletons[index]
    joints = _led_joints(skeleton)
    is_weapon = joints[0] not in skeleton.flesh
    out, most = (_WEAPON_OUT, _WEAPON_MOVE) if is_weapon else (_ARMS_OUT, _ARMS_MOVE)
    chest = fighters.roots.place[index] + _CHEST * skeleton.height * UP
    striking = points[attacker][striking_joint(setting.skeletons[attacker], playing[attacker])]
    wanted = chest + out * skeleton.leg_length * unit(striking - chest)
    shift = share * limited(wanted - points[index][joints].mean(0), most * skeleton.leg_length)
    return pins + [Pin(0, joint, points[index][joint] + shift, _SOFT / share) for joint in joints.tolist()]


def _free_hand_pins(setting: Setting, fighters: Fighters, index: int) -> list[Pin]:
    """One who guards with a sword alone keeps the other hand beside its hip, out of the way."""
    skeleton, points = setting.skeletons[index], fighters.postures.shaped_points[index]
    if not skeleton.weapon_points or skeleton.shield_joint is not None or setting.bodies[index].two_handed:
        return []
    share, pins = fighters.actions.playing[index].blend, []
    for wrist in (arm.end for arm in skeleton.arms if arm != weapon_arm(skeleton)):
        offset = skeleton.leg_length * np.array(_FREE_HAND) * [np.sign(skeleton.rest[wrist, 0]), 1, 1]
        way = points[HIPS] + fighters.roots.facing[index] @ offset - points[wrist]
        pins.append(Pin(0, wrist, points[wrist] + share * way, _SOFT))
    return pins


def _led_joints(skeleton: Skeleton) -> Array:
    """Both ends of a guarding weapon, or else the wrist of each guarding arm."""
    bones = guarding_bones(skeleton)
    wrists = [arm.end for arm in skeleton.arms if arm.middle in bones]
    return np.array(wrists) if wrists else bones
