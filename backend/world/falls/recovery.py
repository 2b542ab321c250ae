"""The way back from a rag doll's pose to PoseGPT's. A body that lies the wrong way up for its get-up rolls over."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..body.actions.playing import Playing
from ..body.bridge import Pose
from ..body.performers.weapons import weapon_arm
from ..body.skeleton import HIPS, ROOT, Skeleton
from ..fighters.setting import Setting
from ..fighters.state import Fall, Fighters, RawPose
from ..geometry.arrays import Array
from ..geometry.rotations import UP, cross, length, quaternion_from, ramp, swing
from ..solver.bending import mixed
from ..solver.solver import bones_of, pose_between
from ..state import STEP_RATE
from .joints import angles_between, pointing
from .positions import HIPS_PLACE
from .ragdoll import HIPS_SPEED, ragdoll_of

READY = 0.6  # of the way back, from which a fighter may get up
_LYING = 0.7  # the progress of a knock-down, from which PoseGPT's pose lies on the ground
_CALM = 0.5  # metres a second of the hips, under which the living begin to gather themselves
_ON_MARK, _BESIDE_MARK = 0.06, 0.12  # metres before it, and to either side
_SKIDDING_SECONDS = 1.2  # after its flight, for which a body may still be on its way there
_LEAST_STEPS = 7  # for the way back, with a leg of a metre
_ROLLING_STEPS = 17  # more for half a turn of the hips
_STEPS_FOR_A_METRE = 12  # at least, by the root of the furthest way that a joint or a blade's tip has to go
_SAMPLED_SHARES = np.linspace(0.0, 1.0, 13).tolist()  # of the way back, at which that way is measured
_DRAWN_IN = np.array([0.1, -1.0, 0.15])  # the way that a left arm or leg points while a body rolls over


def is_gathering_itself(now: Playing, fall: Fall) -> bool:
    """Whether a living body has come to lie, and may begin to take the pose from which it gets up."""
    is_calm = fall.is_resting or (fall.is_grounded and length(fall.speeds[HIPS_SPEED])[0] < _CALM)
    return bool(
        now.action.role == "fall"
        and now.progress > _LYING
        and is_calm
        and not (fall.awaits_lock or _is_short_of_mark(fall))
    )


def _is_short_of_mark(fall: Fall) -> bool:
    """Whether it is still skidding to a keyed landing."""
    if fall.landing is None or fall.is_resting or fall.age / STEP_RATE > fall.flight_seconds + _SKIDDING_SECONDS:
        return False
    way = fall.landing - fall.positions[HIPS_PLACE]
    return bool(way @ fall.way > _ON_MARK or abs(way @ cross(UP, fall.way)) > _BESIDE_MARK)


def recovering(setting: Setting, fighters: Fighters, index: int, fall: Fall) -> Fall:
    """The fall one step further on its way back."""
    skeleton, roots = setting.skeletons[index], fighters.roots
    if not fall.recovery_steps:
        lying = ragdoll_of(skeleton).pose_of(fall.positions, roots.place[index], roots.facing[index])
        rolling = float(angles_between(lying.rotations[HIPS], fighters.postures.shaped[index].rotations[HIPS]))
        rolling /= math.pi
        fall = fall._replace(rolling=rolling)
        steps = (_LEAST_STEPS + _ROLLING_STEPS * rolling) * math.sqrt(skeleton.leg_length)
        longest = _longest_way(skeleton, fall, lying, fighters.postures.shaped[index])
        fall = fall._replace(recovery_steps=round(max(steps, _STEPS_FOR_A_METRE * math.sqrt(longest))))
    steps_done = round(fall.recovered * fall.recovery_steps) + 1
    return fall._replace(recovered=steps_done / fall.recovery_steps)


def _longest_way(skeleton: Skeleton, fall: Fall, limp: Pose, own: RawPose) -> float:
    """The most metres that a joint or a blade's tip travels on the way back. A blade may swing right round the body."""
    poses = [on_way_back(skeleton, fall._replace(recovered=share), limp, own) for share in _SAMPLED_SHARES]
    points = bones_of(skeleton, Pose.stacked(poses)).points
    return float(length(np.diff(points, axis=0)).sum(0).max())


def on_way_back(skeleton: Skeleton, fall: Fall, limp: Pose, own: RawPose) -> Pose:
    """The pose between the rag doll's `limp` one and PoseGPT's `own`, on the former's root."""
    share = ramp(fall.recovered, 0.0, 1.0)
    wanted = Pose(limp.root, own.hips, own.rotations.copy())
    wanted.rotations[ROOT] = limp.rotations[ROOT]
    pose = pose_between(limp, wanted, share)
    if skeleton.is_long:
        return pose
    drawn_in = pose.rotations.copy()  # along the body, so that it does not vault over its limbs
    for joint, rotation in _drawn_in(skeleton).items():
        drawn_in[joint] = rotation
    return replace(pose, rotations=mixed(pose.rotations, drawn_in, fall.rolling * math.sin(math.pi * share)))


@lru_cache(maxsize=64)
def _drawn_in(skeleton: Skeleton) -> dict[int, Array]:
    """The rotations of straight limbs that lie along the body, by joint."""
    rotations = {}
    for limb in skeleton.limbs:
        rotations[limb.upper] = quaternion_from(pointing(skeleton, limb, _DRAWN_IN))
        rotations[limb.middle] = np.array([1.0, 0.0, 0.0, 0.0])
    if skeleton.weapon_points:  # a blade that stood out to the side would sweep through the ground
        wrist = weapon_arm(skeleton).end
        rotations[wrist] = quaternion_from(swing(skeleton.offsets[-1], skeleton.offsets[wrist]))
    return rotations
