"""One step of a rag doll's fall. It keeps nothing but the `Fall` that it returns, so a snapshot can go on from that."""

import math

import mujoco
import numpy as np

from ..body.actions.playing import Playing
from ..body.bridge import Pose
from ..body.skeleton import HIPS
from ..fighters.state import Fall
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, UP, length, limited, unit
from ..solver.figure import figure_of
from ..solver.ground import ground_height
from ..solver.placing import WALKABLE, Placed
from ..state import STEP_RATE
from .muscles import tense_muscles
from .positions import HIPS_PLACE
from .ragdoll import GRAVITY_SI, HIPS_SPEED, HIPS_SPIN, MASS, SUBSTEPS, Ragdoll
from .surroundings import Surroundings, lay_planes

_SUBSTEPS_PER_LAYING = 2  # of the planes
# A body with a keyed landing skids to it. That lasts for so many seconds after its flight:
_SKIDDING_SECONDS = 1.8
_EARLY_SECONDS = 0.22  # before its flight is over, in which a foot that touches may begin it
_BRAKING = 4.0  # metres a second, each second, at which it is meant to slow down
_CLOSING_RATE = 9.0  # a second, over the last of the way
_STEERING_RATE = 14.0  # a second, at which its velocity follows that
_MOST_OVERSHOOT = 0.3  # leg lengths. A body that has gone further only stops, and is not seen to slide back
_MOST_STEERING = 1.3  # times gravity
# A ball rolls for ever, and flesh does not. So a drag grows on a body that has been on the ground for a while:
_DRAG_BEGINS = 1.7  # seconds, for a leg of a metre
_DRAG_GROWTH = 80.0  # a second, for the square of each second since then
_DRAG_WINS = 3.0  # seconds, after which all that is left is a creep, and the body rests
_STILL = 0.03  # metres a second, under which every joint must be for the body to rest


def tumbled(ragdoll: Ragdoll, fall: Fall, now: Playing, wanted: Pose, near: Surroundings) -> Fall:
    """The `fall` one step later. Its muscles try for the `wanted` pose."""
    model, data = ragdoll.set_going(fall.positions, fall.speeds)
    tense_muscles(ragdoll, model, fall, now, wanted)
    if fall.is_grounded:
        _add_drag(ragdoll, model, fall)
    start = placed = _placed(ragdoll, data)
    is_grounded = False
    for _ in range(SUBSTEPS // _SUBSTEPS_PER_LAYING):
        lay_planes(figure_of(ragdoll.skeleton), placed, near, data.mocap_pos, data.mocap_quat)
        model.opt.gravity[:] = _steering(ragdoll, fall, near, data) - GRAVITY_SI * UP
        mujoco.mj_step(model, data, _SUBSTEPS_PER_LAYING)
        is_grounded = is_grounded or _lies_on_something(data)
        placed = _placed(ragdoll, data)
    fastest = float(length(placed.points - start.points)[HIPS:].max()) * STEP_RATE
    return fall._replace(
        age=fall.age + 1,
        positions=data.qpos.copy(),
        speeds=data.qvel.copy(),
        grounded_steps=fall.grounded_steps + is_grounded,
        is_grounded=is_grounded,
        is_resting=is_grounded and (fastest < _STILL or _seconds_down(ragdoll, fall) > _DRAG_WINS),
    )


def _lies_on_something(data: mujoco.MjData) -> bool:
    """Its own parts, which meet with no friction, do not count. Nor does a wall."""
    return bool(((data.contact.dim > 1) & (data.contact.frame[:, 1] > WALKABLE)).any())


def _placed(ragdoll: Ragdoll, data: mujoco.MjData) -> Placed:
    mujoco.mj_kinematics(ragdoll.model, data)
    return ragdoll.placed(data)


def woken(ragdoll: Ragdoll, fall: Fall) -> Fall:
    """A fall that has come to rest, with its drag taken off so that it can move again."""
    steps = round(_DRAG_BEGINS * STEP_RATE * math.sqrt(ragdoll.skeleton.leg_length))
    return fall._replace(grounded_steps=min(fall.grounded_steps, steps))


def _seconds_down(ragdoll: Ragdoll, fall: Fall) -> float:
    """How long it has been on the ground, as a body with a leg of a metre would count that."""
    return fall.grounded_steps / STEP_RATE / math.sqrt(ragdoll.skeleton.leg_length)


def _add_drag(ragdoll: Ragdoll, model: mujoco.MjModel, fall: Fall) -> None:
    rate = _DRAG_GROWTH * max(_seconds_down(ragdoll, fall) - _DRAG_BEGINS, 0.0) ** 2
    model.dof_damping[HIPS_SPEED] += rate * MASS
    model.dof_damping[HIPS_SPIN.start :] += rate * ragdoll.inertias[ragdoll.speed_joints[HIPS_SPIN.start :]]


def _steering(ragdoll: Ragdoll, fall: Fall, near: Surroundings, data: mujoco.MjData) -> Array:
    """The level acceleration that makes a skid end at the fall's landing, or any fall at the terrain's end."""
    velocity = data.qvel[HIPS_SPEED] * LEVEL
    speed = math.hypot(*velocity.tolist())
    seconds_ahead = 1 / _STEERING_RATE + (ragdoll.skeleton.girth / speed if speed else 0.0)
    ahead = data.qpos[HIPS_PLACE] + seconds_ahead * velocity
    since_landing = fall.age / STEP_RATE - fall.flight_seconds
    is_crossing = fall.landing is not None and since_landing < 0 and _has_ground(near, fall.landing)
    if not (is_crossing or _has_ground(near, ahead)):
        return -_STEERING_RATE * velocity
    if fall.landing is None or not (fall.is_grounded and -_EARLY_SECONDS < since_landing < _SKIDDING_SECONDS):
        return np.zeros(3)
    way = (fall.landing - data.qpos[HIPS_PLACE]) * LEVEL
    has_overshot = way @ fall.way < -_MOST_OVERSHOOT * ragdoll.skeleton.leg_length
    metres = 0.0 if has_overshot else float(length(way)[0])
    wanted = unit(way) * min(math.sqrt(2 * _BRAKING * metres), _CLOSING_RATE * metres)
    return limited(_STEERING_RATE * (wanted - velocity), _MOST_STEERING * GRAVITY_SI)


def _has_ground(near: Surroundings, place: Array) -> bool:
    return not math.isnan(ground_height(near.floor, place[0], place[2], near.footing))
