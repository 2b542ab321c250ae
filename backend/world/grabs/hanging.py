"""A body that is off its feet in another's grip is a rag doll, of which the gripped bone is led."""

import math
from functools import lru_cache
from typing import NamedTuple

import mujoco
import numpy as np

from ..body.bridge import Pose
from ..body.grips.anchors import Bones
from ..body.grips.by_jaws import jaws_of
from ..body.skeleton import HIPS, Skeleton
from ..choreography.grabs import HIP_THROW, JAWS
from ..falls.falling import limp_as_shown, shown
from ..falls.joints import pointing
from ..falls.muscles import tense_muscles
from ..falls.positions import HIPS_PLACE
from ..falls.ragdoll import SUBSTEPS, Ragdoll, ragdoll_of
from ..falls.surroundings import Surroundings, lay_planes
from ..fighters.state import Fall
from ..geometry.arrays import Array
from ..geometry.rotations import UP, about_axis, quaternion_from, ramp, turn_share, yaw_matrix
from ..solver.bending import draw_towards
from ..solver.constraints import NO_WALLS
from ..solver.figure import figure_of
from ..solver.parts import cones_of_bones
from ..solver.solver import bones_of
from ..solver.vectors import Quat, as_tuple, slerp, spin_between, spun, turn_by, turn_from
from ..state import STEP_RATE
from .clinching import LIFT_STEPS, lifted_share
from .pair import Pair
from .throws import HOISTED, heading_of_throw, hoisted_step, stage_of, time_in_throw

_LEFT, _AHEAD = np.array([1.0, 0.0, 0.0]), np.array([0.0, 0.0, 1.0])
_SLACK = 0.2  # of a falling body's tone, that a hanging one has
_SLACKENING_STEPS = 14  # in which arms go over to the rag doll
_FOLLOWING = 0.7  # of the way to its wanted turn, that the gripped bone makes in a step
_KICK_RATE = 7.0  # radians a second, for a leg of a metre
_KICK = 0.55  # radians, of a hip and of a knee
_ARMS_OUT = np.array([0.8, -0.6, 0.4])  # the way that a left arm flails
# Held up by hands, in lengths of the holder's arm from between its shoulders:
_HELD_UP = np.array([0.0, 0.2, 0.8])
_HEAVED = np.array([0.0, 0.2, 0.17])  # either way, in a toss
# In a hip throw, at these times:
_THROW_TIMES = (HOISTED, 0.62, 0.82, 1.0)
_ROUND_THE_HOLDER = (0.0, -0.75, -0.8, -0.35)  # radians to its left, at which the grip is
_OUT = (0.8, 0.72, 0.72, 0.8)  # arm lengths from between its shoulders
_UP = (0.0, 0.1, 0.15, 0.05)
_SOMERSAULT = (0.0, 0.55, 1.5, 2.5)  # radians that the other has gone over


class _Lead(NamedTuple):
    """Where the gripped bone must be at the end of a step."""

    bone: int
    arm: Array  # from its joint to the grip, at rest
    place: Array  # of the grip
    turn: Quat


def hang(pair: Pair) -> None:
    """Put the held one's rag doll, one step later, in place of its shaped pose."""
    setting, fighters, on = pair.setting, pair.fighters, pair.grab.on
    ragdoll = ragdoll_of(pair.held)
    own = pair.pose(on)
    fall = fighters.air.fall[on]
    if fall is None or fall.recovered:
        fall = limp_as_shown(setting, fighters, on)
    fall = _led(ragdoll, fall, pair, _lead_of(pair, bones_of(pair.held, fighters.postures.shown[on])))
    fighters.roots.pinned[on] = False
    fighters.air.fall[on] = shown(setting, fighters, on, fall)

    pose = pair.pose(on)
    rotations = pose.rotations.copy()
    tense = 1 - ramp(fall.age, 0, _SLACKENING_STEPS * math.sqrt(pair.held.leg_length))
    for limb in pair.held.limbs:  # one that strikes is its own, and so are the arms at first
        share = max(pair.attacking(on, limb.upper), tense * (limb in pair.held.arms))
        draw_towards(rotations, pair.held.subtrees[limb.upper], own.rotations, share)
    pair.reshape(on, Pose(pose.root, pose.hips, rotations))


def _lead_of(pair: Pair, last: Bones) -> _Lead:
    """`last` are the held one's bones on the step before."""
    grab, ties, roots = pair.grab, pair.grasp.ties, pair.fighters.roots
    bone = ties[0].theirs.bone
    arm = np.mean([tie.theirs.rest for tie in ties], axis=0) - pair.held.rest[bone]
    begins, ends = grab.seizes, grab.seizes + pair.steps(LIFT_STEPS)
    if grab.grip == JAWS:
        place, turn = _in_jaws(pair)
    elif grab.throw == HIP_THROW:
        place, turn = _over_hip(pair)
        begins = hoisted_step(grab, pair.setting.bodies[grab.by])
        ends = math.ceil((begins + grab.last) / 2)
    else:
        place, turn = _held_up(pair)
    share = turn_share(pair.step, begins, ends)
    if grab.grip != JAWS:
        here = last.points[bone] + last.turns[bone] @ arm + roots.place[grab.by] - roots.last_place[grab.by]
        place = here + share * (place - here)
    return _Lead(bone, arm, place, slerp(_turn_of(last.turns[bone]), _turn_of(turn), min(share, _FOLLOWING)))


def _turn_of(matrix: Array) -> Quat:
    return turn_from(as_tuple(matrix[:, 0]), as_tuple(matrix[:, 1]))


def _in_jaws(pair: Pair) -> tuple[Array, Array]:
    """Across the mouth, with its belly down."""
    bones = pair.bones(pair.grab.by)
    crosswise = yaw_matrix(pair.grab.side * math.pi / 2)
    if not pair.held.is_long:
        crosswise = crosswise @ about_axis(_LEFT, math.pi / 2)
    return pair.grasp.ties[0].own.on(bones), bones.turns[jaws_of(pair.holder).head] @ crosswise


def _shoulders(pair: Pair) -> tuple[Array, float]:
    """The point between the holder's shoulders, and the length of its arm."""
    skeleton, tie = pair.holder, pair.grasp.ties[0]
    assert tie.arm is not None
    middle = pair.fighters.postures.shaped_points[pair.grab.by][skeleton.arm_joints[0]].mean(0)
    return middle, float(skeleton.reach[tie.joint] - skeleton.reach[tie.arm.upper])


def _held_up(pair: Pair) -> tuple[Array, Array]:
    roots, by = pair.fighters.roots, pair.grab.by
    middle, span = _shoulders(pair)
    way = _HELD_UP * (1.0, lifted_share(pair), 1.0) + stage_of(pair).swing * _HEAVED
    writhing = about_axis(_AHEAD, _KICK / 4 * pair.struggle[0]) @ yaw_matrix(_KICK / 4 * pair.struggle[1])
    return middle + span * roots.facing[by] @ way, yaw_matrix(roots.yaw[by] - pair.grasp.turn) @ writhing


def _over_hip(pair: Pair) -> tuple[Array, Array]:
    """The grip stays in front of the holder as it turns about, and the body goes head over heels past its right hip."""
    time = time_in_throw(pair)
    round_by, out, up, over = (
        float(np.interp(time, _THROW_TIMES, each)) for each in (_ROUND_THE_HOLDER, _OUT, _UP, _SOMERSAULT)
    )
    middle, span = _shoulders(pair)
    way = out * yaw_matrix(pair.fighters.roots.yaw[pair.grab.by] + round_by)[:, 2] + up * UP
    return middle + span * way, yaw_matrix(heading_of_throw(pair)) @ about_axis(_LEFT, over)


def _led(ragdoll: Ragdoll, fall: Fall, pair: Pair, lead: _Lead) -> Fall:
    """The `fall` one step later. Before each substep, an impulse sends the gripped bone on towards its `lead`."""
    now = pair.fighters.actions.playing[pair.grab.on]
    model, data = ragdoll.set_going(fall.positions, fall.speeds)
    tense_muscles(ragdoll, model, fall, now, _flailing(pair))
    model.jnt_stiffness[:] *= _SLACK
    model.dof_damping[:] *= math.sqrt(_SLACK)
    near = _surroundings(pair, fall)
    figure = figure_of(ragdoll.skeleton)
    body = int(ragdoll.bone_ids[lead.bone])
    for substeps_left in range(SUBSTEPS, 0, -1):
        mujoco.mj_fwdKinematics(model, data)
        lay_planes(figure, ragdoll.placed(data), near, data.mocap_pos, data.mocap_quat)
        _send_on(model, data, body, lead, substeps_left * model.opt.timestep)
        mujoco.mj_step(model, data)
    mujoco.mj_kinematics(model, data)
    positions = data.qpos.copy()
    positions[HIPS_PLACE] += lead.place - _grip(data, body, lead)
    return fall._replace(
        positions=positions, speeds=data.qvel.copy(), age=fall.age + 1, is_resting=False, grounded_steps=0
    )


def _grip(data: mujoco.MjData, body: int, lead: _Lead) -> Array:
    return data.xpos[body] + data.xmat[body].reshape(3, 3) @ lead.arm


def _send_on(model: mujoco.MjModel, data: mujoco.MjData, body: int, lead: _Lead, seconds: float) -> None:
    """Apply the impulse at the grip after which its bone would reach the `lead` in so many seconds."""
    grip = _grip(data, body, lead)
    jacobian = np.zeros((6, model.nv))
    mujoco.mj_jac(model, data, jacobian[:3], jacobian[3:], grip, body)
    way = *(lead.place - grip).tolist(), *spin_between(as_tuple(data.xquat[body]), lead.turn)
    lacking = np.array(way) / seconds - jacobian @ data.qvel
    mujoco.mj_makeM(model, data)
    mujoco.mj_factorM(model, data)
    responses = np.empty(jacobian.shape)
    mujoco.mj_solveM(model, data, responses, jacobian)
    data.qvel[:] += np.linalg.solve(jacobian @ responses.T, lacking) @ responses


def _surroundings(pair: Pair, fall: Fall) -> Surroundings:
    """The set, and the holder except for what it grips with."""
    setting, by = pair.setting, pair.grab.by
    solver = setting.solvers[pair.grab.on]
    walls = solver.walls_near(fall.positions[HIPS_PLACE]) if setting.rules.walls else NO_WALLS
    is_solid = ~cones_of_bones(pair.holder, as_tuple(pair.grasp.bones)) & setting.rules.bodies
    is_solid[setting.parts[by].weapon] = False
    cones = pair.fighters.postures.cones[by][is_solid]
    return Surroundings(solver.floor, float(fall.root[1]), walls, cones, int(pair.held.flesh[-1]))


def _flailing(pair: Pair) -> Pose:
    """What the muscles try for: the legs kick in turn, and the arms wave."""
    skeleton: Skeleton = pair.held
    phase = _KICK_RATE * (pair.step - pair.grab.seizes) / STEP_RATE / math.sqrt(skeleton.leg_length)
    vigour = _KICK * ramp(pair.struggle[3], -2.0, 0.5)
    rotations = _spread(skeleton).copy()
    knees = ragdoll_of(skeleton).joints.axes
    for number, limb in enumerate(skeleton.limbs):
        swing = vigour * math.sin(phase + math.pi * number)
        bent = _KICK + vigour * math.cos(phase + math.pi * number)
        rotations[limb.upper] = spun(as_tuple(rotations[limb.upper]), as_tuple((swing - _KICK / 2) * _LEFT))
        rotations[limb.middle] = turn_by(as_tuple(bent * knees[number]))
    return Pose(np.zeros(3), skeleton.rest[HIPS].copy(), rotations)


@lru_cache(maxsize=64)
def _spread(skeleton: Skeleton) -> Array:
    """The rotations (P, 4) of the rest pose, with its arms out."""
    rotations = skeleton.rest_rotations()
    for arm in skeleton.arms:
        rotations[arm.upper] = quaternion_from(pointing(skeleton, arm, _ARMS_OUT))
    return rotations
