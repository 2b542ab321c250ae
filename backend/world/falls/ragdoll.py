"""A skeleton as a MuJoCo model, and its poses as that model's numbers.

The model holds no terrain. Each ball of the figure has two planes of its own, which are moved to the nearest ground
and to the nearest wall or fighter. So one model serves on any set, and meets the same surfaces as the solver does.
"""

import copy
import logging
import math
import threading
from dataclasses import dataclass
from functools import cached_property, lru_cache

import mujoco
import numpy as np

from ..body.bridge import Pose
from ..body.skeleton import HIPS, ROOT, Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import length, matrix_from, quaternion_from, transposed
from ..solver import cones
from ..solver.bending import mixed
from ..solver.figure import Figure, figure_of
from ..solver.parts import joints_of_cones, neighbouring_bones
from ..solver.placing import Placed
from ..state import GRAVITY, STEP_RATE
from .joints import Joints, joints_of
from .positions import TURNING, read_positions, write_positions

SUBSTEPS = 10  # of the physics, in each step of the fight
MASS = 100.0  # kilograms, for any body. Nothing that it meets gives way, so its real mass would change nothing
GRAVITY_SI = GRAVITY * STEP_RATE**2  # metres a second, each second
HIPS_SPEED, HIPS_SPIN = slice(0, 3), slice(3, 6)  # in the model's speeds. The spin is in the hips' own frame
_FRICTION = 0.9
_GIVING_SECONDS = 0.012  # in which a contact or a limit stops a motion
_LIMIT_MARGIN = math.radians(12)  # before its limit, from which a joint is resisted. A landing pushes it that far on
_LIMIT_FIRMNESS = 0.995  # of 1. A light bone at its limit may have the whole body lying on it
_LEAST_MASS = 1e-3  # of the body's, for a bone with no shape
_LEAST_INERTIA = 1e-4  # of the body's mass times a leg's length squared, for each joint
# Of the inertia that a joint carries. MuJoCo makes a limit as firm as its joint is heavy, so a light bone would buckle.
_ARMATURE = 0.02
_MEMORY = 8 * 2**20  # bytes for the contacts of one substep

# Left to itself, MuJoCo writes its warnings to a file in the user's working folder.
mujoco.set_mju_user_warning(logging.getLogger(__name__).warning)


@dataclass(frozen=True, eq=False)
class Ragdoll:
    """Its `model` is shared, and must not be changed."""

    skeleton: Skeleton
    joints: Joints
    model: mujoco.MjModel
    bone_ids: Array  # (P,) the model's body for each joint of the skeleton. The root's is the world
    ball_joint_ids: Array  # (B,) the model's number for each of the `joints`
    hinge_ids: Array  # (H,)
    inertias: Array  # (P,) of all that each joint carries, about that joint, at rest

    @cached_property
    def speed_joints(self) -> Array:
        """The skeleton's joint that each of the model's speeds belongs to."""
        return np.argsort(self.bone_ids)[self.model.dof_bodyid]

    @cached_property
    def ball_columns(self) -> Array:
        """(B, 4) where the model's positions have the balls' quaternions."""
        return self.model.jnt_qposadr[self.ball_joint_ids, None] + np.arange(4)

    @cached_property
    def hinge_columns(self) -> Array:
        return self.model.jnt_qposadr[self.hinge_ids]

    @cached_property
    def _turning(self) -> Array:
        joints = self.joints
        balls = np.zeros(len(joints.balls), TURNING)
        balls["joint"] = joints.balls
        balls["column"] = self.ball_columns[:, 0]
        balls["middle"] = quaternion_from(joints.middles)
        hinges = np.zeros(len(joints.hinges), TURNING)
        hinges["joint"] = joints.hinges
        hinges["column"] = self.hinge_columns
        hinges["axis"] = joints.axes
        hinges["is_hinge"] = True
        return np.concatenate([balls, hinges], dtype=TURNING)

    def set_going(self, positions: Array, speeds: Array) -> tuple[mujoco.MjModel, mujoco.MjData]:
        """A model that may be changed, and its data in this state. Both are this thread's until it asks again.

        The model's springs, dampers and limits are as they were left.
        """
        model, data = _working_copy(self, threading.get_ident())
        model.opt.gravity[:] = self.model.opt.gravity
        mujoco.mj_resetData(model, data)
        data.qpos[:] = positions
        data.qvel[:] = speeds
        return model, data

    def placed(self, data: mujoco.MjData) -> Placed:
        """The joints as MuJoCo has last worked them out."""
        return Placed(data.xpos.take(self.bone_ids, 0), data.xquat.take(self.bone_ids, 0))

    def positions_of(self, pose: Pose) -> Array:
        """The model's positions. Whatever a knee or an elbow turns off its axis is left out."""
        positions = np.empty(self.model.nq)
        write_positions(self._turning, pose.root, pose.hips, pose.rotations, positions)
        return positions

    def pose_of(self, positions: Array, root: Array, facing: Array) -> Pose:
        """The pose with these `positions`, on a `root` that has this `facing` (3, 3)."""
        return Pose(root.copy(), *read_positions(self._turning, positions, root, facing, len(self.skeleton.names)))

    def with_leftovers(self, pose: Pose, rotations: Array, share: float) -> Pose:
        """The `pose`, with a `share` of what the model leaves out of some other `rotations`."""
        other = Pose(pose.root, pose.hips, rotations)
        modelled = self.pose_of(self.positions_of(other), pose.root, matrix_from(rotations[ROOT])).rotations
        leftovers = transposed(matrix_from(modelled)) @ matrix_from(rotations)
        whole = quaternion_from(matrix_from(pose.rotations) @ leftovers)
        return Pose(pose.root, pose.hips, mixed(pose.rotations, whole, share))


@lru_cache(maxsize=32)
def ragdoll_of(skeleton: Skeleton) -> Ragdoll:
    figure, joints = figure_of(skeleton), joints_of(skeleton)
    spec = _empty_spec(skeleton)
    inertias = _inertias(skeleton, figure)
    bones = _add_bones(spec, skeleton, joints, inertias)
    _add_mass_spheres(spec, bones, figure)
    _add_own_shapes(spec, bones, skeleton)
    model = spec.compile()
    bone_ids = np.array([model.body(bone.name).id for bone in bones])
    ball_joint_ids = model.body_jntadr[bone_ids[joints.balls]]
    hinge_ids = model.body_jntadr[bone_ids[joints.hinges]]
    return Ragdoll(skeleton, joints, model, bone_ids, ball_joint_ids, hinge_ids, inertias)


@lru_cache(maxsize=32)
def _working_copy(ragdoll: Ragdoll, thread: int) -> tuple[mujoco.MjModel, mujoco.MjData]:
    """Making these takes as long as a step of the physics."""
    model = copy.copy(ragdoll.model)
    return model, mujoco.MjData(model)


def _empty_spec(skeleton: Skeleton) -> mujoco.MjSpec:
    spec = mujoco.MjSpec()
    spec.memory = _MEMORY
    spec.compiler.degree = False
    spec.compiler.boundmass = _LEAST_MASS * MASS
    spec.compiler.boundinertia = _LEAST_INERTIA * MASS * skeleton.leg_length**2
    spec.option.timestep = 1 / (STEP_RATE * SUBSTEPS)
    spec.option.gravity = (0.0, -GRAVITY_SI, 0.0)
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.default.joint.solref_limit = (_GIVING_SECONDS, 1.0)
    spec.default.joint.solimp_limit[:2] = _LIMIT_FIRMNESS
    spec.default.joint.margin = _LIMIT_MARGIN
    return spec


def _add_bones(spec: mujoco.MjSpec, skeleton: Skeleton, joints: Joints, inertias: Array) -> list[mujoco.MjsBody]:
    """A body for each joint of the skeleton, with the world in the root's place."""
    bones = [spec.worldbody]
    for joint in range(HIPS, len(skeleton.names)):
        bones.append(bones[skeleton.parents[joint]].add_body(name=f"bone {joint}", pos=skeleton.offsets[joint]))
    bones[HIPS].add_freejoint()
    armatures = np.maximum(_ARMATURE * inertias, spec.compiler.boundinertia)
    for joint, middle, cone in zip(joints.balls, joints.middles, joints.cones, strict=True):
        bones[joint].quat = quaternion_from(middle)
        bones[joint].add_joint(type=mujoco.mjtJoint.mjJNT_BALL, range=(0.0, cone), armature=armatures[joint])
    for joint, axis, limits in zip(joints.hinges, joints.axes, joints.ranges, strict=True):
        bones[joint].add_joint(type=mujoco.mjtJoint.mjJNT_HINGE, axis=axis, range=limits, armature=armatures[joint])
    return bones


def _add_mass_spheres(spec: mujoco.MjSpec, bones: list[mujoco.MjsBody], figure: Figure) -> None:
    """The figure's balls, which have its mass."""
    for index, ball in enumerate(figure.balls):
        add_ball(spec, bones[ball["joint"]], index, ball, MASS, (_GIVING_SECONDS, 1.0), _FRICTION)


def add_ball(
    spec: mujoco.MjSpec,
    body: mujoco.MjsBody,
    index: int,
    ball: Array,
    whole_mass: float,
    give: tuple[float, float],
    friction: float,
) -> None:
    """Add a record of BALL to a body. Ball k meets only the planes of the mocap bodies 2k and 2k + 1.

    `give` is the seconds in which a contact stops it, and that contact's damping.
    """
    sphere = body.add_geom(name=f"ball {index}", pos=ball["centre"], size=(ball["radii"].min(), 0.0, 0.0))
    sphere.mass = whole_mass * ball["mass"]
    sphere.contype = sphere.conaffinity = 0
    for kind in ("ground", "obstacle"):
        carrier = spec.worldbody.add_body(mocap=True)
        plane = carrier.add_geom(name=f"{kind} {index}", type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0.0, 0.0, 1.0))
        plane.contype = plane.conaffinity = 0
        pair = spec.add_pair(geomname1=plane.name, geomname2=sphere.name, solref=give)
        pair.friction[:2] = friction


def _add_own_shapes(spec: mujoco.MjSpec, bones: list[mujoco.MjsBody], skeleton: Skeleton) -> None:
    """For each cone its two ends and a capsule between them, with no mass. They keep the bones out of each other."""
    carriers = joints_of_cones(skeleton)
    for joint, cone in zip(carriers, figure_of(skeleton).cones, strict=True):
        ends = cone[cones.START :][:3], cone[cones.END :][:3]
        radii = cone[cones.RADII :][:2] * cone[cones.SQUASH :][:3].mean()
        for end, radius in zip(ends, radii, strict=True):
            bones[joint].add_geom(size=(radius, 0.0, 0.0), pos=end, mass=0.0, condim=1)
        if math.dist(*ends) > radii.min():
            between = bones[joint].add_geom(size=(radii.min(), 0.0, 0.0), mass=0.0, condim=1)
            between.type = mujoco.mjtGeom.mjGEOM_CAPSULE
            between.fromto = np.concatenate(ends)
    for one, other in neighbouring_bones(skeleton):
        spec.add_exclude(bodyname1=bones[one].name, bodyname2=bones[other].name)


def _inertias(skeleton: Skeleton, figure: Figure) -> Array:
    centres = skeleton.rest[figure.balls["joint"]] + figure.balls["centre"]
    squared_arms = length(centres[:, None] - skeleton.rest)[..., 0] ** 2 + figure.balls["radii"][:, :1] ** 2
    carried = skeleton.ancestry[figure.balls["joint"]] * figure.balls["mass"][:, None]
    return MASS * ((carried * squared_arms).sum(0) + _LEAST_INERTIA * skeleton.leg_length**2)
