"""A falling body's muscles: springs that draw each joint towards PoseGPT's pose, and that weaken.

The dead go limp within a second. The living keep half their tone, and put their arms out to break the fall.
The legs of both give way.
"""

import math
from functools import lru_cache

import mujoco
import numpy as np

from ..body.actions.playing import Playing
from ..body.bridge import Pose
from ..body.skeleton import HIPS, Skeleton
from ..fighters.state import Fall
from ..geometry.arrays import Array
from ..geometry.rotations import UP, ramp
from ..solver.bending import mixed
from ..solver.solver import bones_of
from ..solver.vectors import as_tuple, swing, turn_by
from ..state import STEP_RATE
from .joints import angles_of
from .ragdoll import GRAVITY_SI, MASS, Ragdoll

# Times and rates are for a body with a leg of a metre.
_TENSE_RATE = 14.0  # radians a second, at which a tense limb swings about its place
_DAMPING = 0.7  # of what would just stop such a swing
_STANCE = 1.0  # body weights times a leg's length: the torque of a tense leg's joint, for each radian
_WEAKENING_SECONDS = 0.25  # in which the tone falls to 1 / e
_DEAD_TONE = 0.001
_LIVING_TONE = 0.5
_LIMPEST_DAMPING = 0.08  # of a tense joint's, that flesh has by itself
_BRACED_SECONDS = 0.7  # after which the arms go back to PoseGPT's pose
_BRACED_ELBOW = 0.5  # radians
_BRACED_SPREAD = 0.5  # how far out to its side an arm reaches, against 1 for down and 1 for along the fall
_CLOSING = 0.15  # radians a step, by which a joint that began beyond its limit is brought inside it


def tense_muscles(ragdoll: Ragdoll, model: mujoco.MjModel, fall: Fall, now: Playing, wanted: Pose) -> None:
    """Set the springs, the dampers and the limits of the rag doll's working `model`, for one step."""
    skeleton, joints = ragdoll.skeleton, ragdoll.joints
    time_scale = math.sqrt(skeleton.leg_length)
    seconds = max(now.progress * now.action.seconds / now.speed, fall.age / STEP_RATE) / time_scale
    is_dying = now.action.role == "death"
    least = _DEAD_TONE if is_dying else _LIVING_TONE
    tones = np.maximum(math.exp(-seconds / _WEAKENING_SECONDS) ** fall.frailty, least)
    if not is_dying and not skeleton.is_long:
        wanted = _braced(ragdoll, fall, wanted, ramp(seconds, _BRACED_SECONDS, _BRACED_SECONDS / 2))

    rate = _TENSE_RATE / time_scale
    stiffness = tones * ragdoll.inertias * rate**2
    stiffness += _in_legs(skeleton) * (tones - least) * _STANCE * MASS * GRAVITY_SI * skeleton.leg_length
    flesh = _LIMPEST_DAMPING * ragdoll.inertias * rate
    damping = 2 * _DAMPING * np.maximum(np.sqrt(stiffness * ragdoll.inertias), flesh)
    stiffness[HIPS] = damping[HIPS] = 0.0  # nothing holds those
    model.qpos_spring[:] = ragdoll.positions_of(wanted)
    model.jnt_stiffness[:] = stiffness[ragdoll.speed_joints[model.jnt_dofadr]]
    model.dof_damping[:] = damping[ragdoll.speed_joints]

    turned = angles_of(fall.positions[ragdoll.ball_columns])
    bent = fall.positions[ragdoll.hinge_columns]
    model.jnt_range[ragdoll.ball_joint_ids, 1] = np.maximum(joints.cones, turned - _CLOSING)
    model.jnt_range[ragdoll.hinge_ids, 0] = np.minimum(joints.ranges[:, 0], bent + _CLOSING)
    model.jnt_range[ragdoll.hinge_ids, 1] = np.maximum(joints.ranges[:, 1], bent - _CLOSING)


@lru_cache(maxsize=64)
def _in_legs(skeleton: Skeleton) -> Array:
    """(P,) whether a joint is a hip, a knee or an ankle."""
    hips, knees, ankles, _ = skeleton.leg_joints
    return np.isin(np.arange(len(skeleton.names)), [hips, knees, ankles])


def _braced(ragdoll: Ragdoll, fall: Fall, pose: Pose, share: float) -> Pose:
    """The `pose`, with its arms a `share` of the way to reaching down along the fall."""
    if not share:
        return pose
    skeleton = ragdoll.skeleton
    turns = bones_of(skeleton, ragdoll.pose_of(fall.positions, np.zeros(3), np.eye(3))).turns
    braced = pose.rotations.copy()
    for arm, elbow_axis in zip(skeleton.arms, ragdoll.joints.axes[len(skeleton.legs) :], strict=True):
        way = (fall.way - UP) @ turns[skeleton.parents[arm.upper]]
        way[0] += math.copysign(_BRACED_SPREAD, skeleton.rest[arm.middle, 0])
        braced[arm.upper] = swing(as_tuple(skeleton.offsets[arm.middle]), as_tuple(way))
        braced[arm.middle] = turn_by(as_tuple(_BRACED_ELBOW * elbow_axis))
    return Pose(pose.root, pose.hips, mixed(pose.rotations, braced, share))
