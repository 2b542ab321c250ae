"""Jumps and falls: the root's arc, the crouch before it and after, and how a body holds itself in the air."""

import math

import numpy as np

from ..body.bridge import Pose
from ..body.neck import neck_of
from ..body.skeleton import HIPS, ROOT, Skeleton
from ..fighters.state import Air, Flight
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, UP, about_axis, matrix_from, quaternion_from
from ..planner.step_notes import Leap
from ..solver.constraints import FIRM, feet_held_at
from ..solver.solver import Solver
from ..state import GRAVITY

_SKID = 0.6  # of the speed, on each step after a landing
_CROUCH_STEPS = 30  # before a take-off and after a landing, beyond which no crouch is left
_SPRING_STEPS = 5.0  # for a leg of a metre. A crouch is deepest after 0.7 of this time
_DEEPEST = 0.42  # leg lengths. After a hard landing the time is cut, so that the crouch is about this deep
_LONG_BODY_DEPTH = 0.7  # of that, for a body whose spine is level
_BOW = 1.5  # radians that an upright spine bends for a crouch of a leg's length
_FULL_TUCK_APEX = 1 / 1.5  # leg lengths; a lower jump draws its feet up less
_TUCK = 0.4  # leg lengths that the leading foot is drawn up
_TRAILING = 0.75  # of that, for the feet on the right
_TUCK_CROUCH = 0.12  # leg lengths
_MOST_PITCH = 0.6  # radians that a long body points along its arc
_PITCHING_RISE = 0.2  # metres a step at which it has most of that, for a leg of a metre
_LEFT = np.array([1.0, 0.0, 0.0])


def leap_step(leap: Leap, root: Array) -> Array:
    """The root's step on the arc that lands on time, or its first step for a leap that has not begun."""
    steps_left = leap.steps - max(leap.age, 1) + 1
    return (np.array(leap.to) - root) / steps_left + GRAVITY * (steps_left - 1) / 2 * UP


def skid_step(leap: Leap, root: Array, velocity: Array) -> Array:
    """The root's level step as it lands, and on the steps after that."""
    late = leap.age - leap.steps
    if late < 1:
        return (np.array(leap.to) - root + _SKID * late * velocity) * LEVEL
    return _SKID * velocity * LEVEL


def tuck_of(leap: Leap, skeleton: Skeleton) -> float:
    """How far, from 0 to 1, the feet are drawn up on this step of a leap."""
    apex = GRAVITY * leap.steps**2 / 8
    return math.sin(math.pi * leap.age / leap.steps) ** 2 * math.tanh(apex / (_FULL_TUCK_APEX * skeleton.leg_length))


def crouch_of(skeleton: Skeleton, air: Air, index: int, root: Array, leap: Leap | None) -> float:
    """Metres by which a fighter's hips are down, after its last landing or before the take-off of a `leap`."""
    metres = 0.0
    if air.steps_since_landing[index] < _CROUCH_STEPS:
        metres = _spring(skeleton, air.landing_speed[index], air.steps_since_landing[index])
    if leap and -_CROUCH_STEPS < leap.age < 0:
        metres = max(metres, _spring(skeleton, leap_step(leap, root)[1], -leap.age))
    return metres


def _spring(skeleton: Skeleton, speed: float, steps: float) -> float:
    """Metres that the legs have given, `steps` after landing at `speed` metres a step or before leaving at it."""
    if steps <= 0:
        return 0.0
    deepest = _DEEPEST * skeleton.leg_length * (_LONG_BODY_DEPTH if skeleton.is_long else 1.0)
    spring_steps = min(_SPRING_STEPS * math.sqrt(skeleton.leg_length), math.e * deepest / max(speed, 1e-9))
    unbraked = max(speed, 0.0) * steps
    return unbraked / (1 + (steps / spring_steps) ** 2 / 2) ** 2.5


def crouched(skeleton: Skeleton, pose: Pose, metres: float) -> Pose:
    """The pose with its hips lowered. An upright body bends forwards too."""
    rotations = pose.rotations.copy()
    if not skeleton.is_long:
        _pitch(rotations, int(neck_of(skeleton).joints[0]), _BOW * metres / skeleton.leg_length)
    return Pose(pose.root, pose.hips - metres * UP, rotations)


def in_the_air(skeleton: Skeleton, solver: Solver, pose: Pose, flight: Flight) -> tuple[Pose, Flight]:
    """The pose in a flight: the feet are drawn up, a long body points along its arc, and the weight stays on that.

    The flight comes back too, since on its first step it learns how high over the root the weight is.
    """
    if flight.is_on_wings:
        return pose, flight
    size = skeleton.leg_length
    rotations = pose.rotations.copy()
    if skeleton.is_long:
        steepness = math.tanh(flight.rise / (_PITCHING_RISE * math.sqrt(size)))
        _pitch(rotations, HIPS, -math.sqrt(flight.tuck) * _MOST_PITCH * steepness)
    pose = crouched(skeleton, Pose(pose.root, pose.hips, rotations), _TUCK_CROUCH * size * flight.tuck)
    if math.isnan(flight.centre):
        flight = flight._replace(centre=solver.centre_height(pose) - pose.root[1])

    constraints = solver.unconstrained(frames=1)
    constraints.feet[0] = feet_held_at(solver.footprints(pose), FIRM)
    lead = np.where(skeleton.rest[skeleton.toes, 0] > 0, 1.0, _TRAILING)
    constraints.feet["place"][0, :, 1] += lead * _TUCK * size * flight.tuck
    constraints.freedom[0] = skeleton.ancestry[:, skeleton.leg_joints[0]].any(1)  # only the legs move
    tucked = solver.solved(_centred(solver, pose, flight.centre), constraints)
    return _centred(solver, tucked, flight.centre), flight


def _centred(solver: Solver, pose: Pose, centre: float) -> Pose:
    """The pose with its hips raised or lowered, until its centre of mass is `centre` metres over the root."""
    lift = pose.root[1] + centre - solver.centre_height(pose)
    return Pose(pose.root, pose.hips + lift * UP, pose.rotations)


def _pitch(rotations: Array, joint: int, radians: float) -> None:
    """Bend one joint forwards, in place."""
    if joint != ROOT:
        rotations[joint] = quaternion_from(about_axis(_LEFT, radians) @ matrix_from(rotations[joint]))
