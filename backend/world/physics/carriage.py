"""How a fighter carries itself over any action: bowed and heaving when tired, favouring a wound, or proud."""

import math
from functools import lru_cache

import numpy as np

from ..body.neck import neck_of
from ..body.skeleton import Limb, Skeleton
from ..fighters.setting import Setting
from ..fighters.state import Fighters, RawPose
from ..geometry.arrays import Array
from ..geometry.rotations import UP, slerp
from ..solver.vectors import spun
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
_IN_ATTACK = 0.4  # of all this, that shows while it strikes or dodges


def carried(setting: Setting, fighters: Fighters, index: int, pose: RawPose, step: int) -> RawPose:
    """The networks' `pose`, as a fighter's condition has it stand."""
    conditions = fighters.conditions
    if conditions.shown[index].max() < _SLIGHT:
        return pose
    skeleton, now = setting.skeletons[index], fighters.actions.playing[index]
    showing = sum(share * _share_shown(each.action.role) for each, share in now.layers)
    tired, wounded, proud = (showing * conditions.shown[index]).tolist()
    part = int(conditions.part[index])

    breath = math.sin(math.tau * step / (_BREATH_SECONDS * STEP_RATE * math.sqrt(skeleton.leg_length)))
    bow = tired**2 * (_TIRED_BOW + _HEAVE * breath) + _PROUD_ARCH * proud
    bow += _WOUNDED_BOW * wounded * (1.0 if part in skeleton.torso else 0.3)
    lean = -_WOUNDED_LEAN * wounded * np.sign(skeleton.rest[part, 0])
    nod = _TIRED_HEAD * tired**2 + _PROUD_CHIN * proud - bow / 2  # it keeps its eyes on its enemy
    rotations = pose.rotations.copy()
    neck, stiffness = neck_of(skeleton), _LONG_SHARE if skeleton.is_long else 1.0
    if skeleton.is_long:
        nod += bow
    bend(rotations, neck.spine, stiffness * np.array([bow, 0.0, lean]))
    bend(rotations, neck.neck_and_head, np.array([nod, 0.0, -stiffness * lean / 2]))
    for arm in skeleton.arms:
        if skeleton.ancestry[part, arm.upper] and not skeleton.is_long:
            _favour_arm(skeleton, rotations, arm, wounded * _is_spared(setting, fighters, index, arm))

    rise = skeleton.leg_length * (_PROUD_RISE * proud - _TIRED_SAG * tired**2)
    pose = RawPose(pose.hips + rise * UP, rotations, pose.contacts)
    leg, lameness = lame_leg(skeleton, conditions, index)
    return limping(skeleton, pose, now, fighters.roots.motion[index], leg, lameness) if lameness else pose


def _share_shown(role: str) -> float:
    if role in ("fall", "death"):
        return 0.0
    return _IN_ATTACK if role in ("attack", "dodge", "rise") else 1.0


def bend(rotations: Array, joints: Array, spin: Array) -> None:
    """Turn a chain of `joints` by a `spin` in all, in place. That is in radians about each parent's own axes."""
    each = tuple((spin / max(len(joints), 1)).tolist())
    for joint in joints.tolist():
        rotations[joint] = spun(tuple(rotations[joint].tolist()), each)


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


def _favour_arm(skeleton: Skeleton, rotations: Array, arm: Limb, amount: float) -> None:
    """Let an arm hang close to the body with its elbow bent, in place."""
    joints = [arm.upper, arm.middle]
    rotations[joints] = slerp(
        rotations[joints], _favoured(skeleton, skeleton.arms.index(arm)), np.array([_ARM_GIVEN_UP * amount])
    )


@lru_cache(maxsize=64)
def _favoured(skeleton: Skeleton, number: int) -> Array:
    """The rotations of the shoulder and the elbow, for the arm of that number."""
    arm = skeleton.arms[number]
    along = skeleton.offsets[arm.middle] / skeleton.lengths[arm.middle]
    unturned = (1.0, 0.0, 0.0, 0.0)
    to_hanging = np.cross(along, -UP) * math.acos(np.clip(-along[1], -1, 1)) * 0.9
    to_bent = np.cross(along, -np.array(arm.pole)) * _LIMP_ELBOW
    return np.array([spun(unturned, tuple(spin.tolist())) for spin in (to_hanging, to_bent)])
