"""How a fighter carries itself over any action: bowed and heaving when tired, favouring a wound, or proud."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..body.neck import neck_of
from ..body.skeleton import Limb, Skeleton
from ..fighters.setting import Setting
from ..fighters.state import Fighters, RawPose
from ..geometry.arrays import Array
from ..geometry.rotations import UP
from ..solver.bending import bend, draw_towards
from ..solver.vectors import as_tuple, turn_by
from ..state import STEP_RATE
from .limping import lame_leg, limping

_SLIGHT = 0.01  # an amount that does not show
# Radians, each for an amount of 1. A spine's are forwards.
_TIRED_BOW = 0.38
_TIRED_HEAD = 0.12
_HEAVE = 0.06  # with each breath
_WOUNDED_BOW = 0.5  # over a wound in the trunk
_WOUNDED_LEAN = 0.22  # towards a wounded side
_PROUD_ARCH = -0.26
_PROUD_CHIN = -0.1
_LIMP_ELBOW = 1.2  # of an arm that is held to the body
_LONG_SHARE = 0.6  # of a spine's turns, for a body whose spine is level
_BREATH_SECONDS = 1.5  # for a leg of a metre
_TIRED_SAG = 0.04  # leg lengths
_PROUD_RISE = 0.025
_ARM_GIVEN_UP = 0.8  # of a wounded arm's own motion
_HANGING = 0.9  # of the way to straight down, that such an arm goes
_BOW_OVER_LIMB = 0.3  # of that over a wound in the trunk
_SHOWN = {"attack": 0.4, "dodge": 0.4, "rise": 0.4, "fall": 0.0, "death": 0.0}  # of all this, by an action's role


class _Wound(NamedTuple):
    """What a wound at one joint does to the way that a body stands."""

    bow: float  # radians
    lean: float
    arm: Limb | None  # that hangs close to the body, with its elbow bent


def carried(setting: Setting, fighters: Fighters, index: int, pose: RawPose, step: int) -> RawPose:
    """The networks' `pose`, as a fighter's condition has it stand."""
    conditions = fighters.conditions
    amounts = conditions.shown[index].tolist()
    if max(amounts) < _SLIGHT:
        return pose
    skeleton, now = setting.skeletons[index], fighters.actions.playing[index]
    showing = sum([share * _SHOWN.get(each.action.role, 1.0) for each, share in now.layers])
    tired, wounded, proud = [showing * amount for amount in amounts]
    wound = _wound_at(skeleton, conditions.part.item(index))

    breath = math.sin(math.tau * step / (_BREATH_SECONDS * STEP_RATE * math.sqrt(skeleton.leg_length)))
    bow = tired**2 * (_TIRED_BOW + _HEAVE * breath) + _PROUD_ARCH * proud + wound.bow * wounded
    lean = wound.lean * wounded
    nod = _TIRED_HEAD * tired**2 + _PROUD_CHIN * proud - bow / 2  # it keeps its eyes on its enemy
    rotations = pose.rotations.copy()
    neck, stiffness = neck_of(skeleton), _LONG_SHARE if skeleton.is_long else 1.0
    if skeleton.is_long:
        nod += bow
    bend(rotations, neck.spine, (stiffness * bow, 0.0, stiffness * lean))
    bend(rotations, neck.neck_and_head, (nod, 0.0, -stiffness * lean / 2))
    if wound.arm:
        given_up = _ARM_GIVEN_UP * wounded * _is_spared(setting, fighters, index, wound.arm)
        draw_towards(rotations, *_favoured(skeleton, wound.arm), given_up)

    hips = pose.hips.copy()
    hips[1] += skeleton.leg_length * (_PROUD_RISE * proud - _TIRED_SAG * tired**2)
    pose = RawPose(hips, rotations, pose.contacts)
    leg, lameness = lame_leg(skeleton, conditions, index)
    return limping(skeleton, pose, now, fighters.roots.motion[index], leg, lameness) if lameness else pose


@lru_cache(maxsize=256)
def _wound_at(skeleton: Skeleton, joint: int) -> _Wound:
    bow = _WOUNDED_BOW * (1.0 if joint in skeleton.torso else _BOW_OVER_LIMB)
    lean = -_WOUNDED_LEAN * float(np.sign(skeleton.rest[joint, 0]))
    arms = [arm for arm in skeleton.arms if skeleton.ancestry[joint, arm.upper] and not skeleton.is_long]
    return _Wound(bow, lean, arms[0] if arms else None)


def _is_spared(setting: Setting, fighters: Fighters, index: int, arm: Limb) -> float:
    """The share of the pose in which an arm is not needed: to strike, to guard, or to hold a two-handed weapon."""
    body = setting.bodies[index]
    if body.two_handed:
        return 0.0
    spared = 0.0
    for now, share in fighters.actions.playing[index].layers:
        impact = now.action.impact
        strikes = impact and body.skeleton.ancestry[body.skeleton.names.index(impact.part), arm.upper]
        spared += 0.0 if strikes or now.action.role == "guard" else share
    return spared


@lru_cache(maxsize=64)
def _favoured(skeleton: Skeleton, arm: Limb) -> tuple[Array, Array]:
    """The shoulder and the elbow of a wounded arm, and rotations (P, 4) that have theirs."""
    along = skeleton.offsets[arm.middle] / skeleton.lengths[arm.middle]
    to_hanging = np.cross(along, -UP) * math.acos(np.clip(-along[1], -1, 1)) * _HANGING
    to_bent = np.cross(along, -np.array(arm.pole)) * _LIMP_ELBOW
    rotations = skeleton.rest_rotations()
    rotations[arm.upper] = turn_by(as_tuple(to_hanging))
    rotations[arm.middle] = turn_by(as_tuple(to_bent))
    return np.array([arm.upper, arm.middle]), rotations
