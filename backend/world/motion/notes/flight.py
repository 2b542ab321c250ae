"""Jumps and falls: the root's arc, the crouch before it and after, and how a body holds itself in the air."""

import math
from typing import NamedTuple

import numpy as np

from ...body.bridge import Pose
from ...body.neck import neck_of
from ...body.skeleton import HIPS, ROOT, Skeleton
from ...choreography.choreography import Rules
from ...geometry.arrays import Array
from ...geometry.rotations import LEVEL, UP, about_axis, matrix_from, quaternion_from
from ...planner.step_notes import Leap
from ...solver.footwork import GRAVITY
from ...solver.solver import NO_EXTRAS, Solver
from ...solver.tasks import FIRM

PUSH_STEPS = 3  # before a take-off, in which the root gathers its speed
_DEEPEST, _SPRING_STEPS = 0.42, 5.0  # of a crouch, in leg lengths; and steps to there, for a leg of a metre
_TUCK = 0.4  # leg lengths
_SKID = 0.6  # of the speed, on each step after a landing
_LEFT = np.array([1.0, 0.0, 0.0])


class Flight(NamedTuple):
    """Of a body in the air."""

    age: int  # steps
    rise: float  # metres, on this step
    tuck: float  # from 0 to 1
    centre: float = math.nan  # the centre of mass's height over the root, which is kept from the first step on


def leap_step(leap: Leap, root: Array) -> Array:
    """The root's step on the arc that lands on time, or on its first step for a leap that has not begun."""
    left = leap.steps - max(leap.age, 1) + 1
    return (np.array(leap.to) - root) / left + GRAVITY * (left - 1) / 2 * UP


def skid_step(leap: Leap, root: Array, velocity: Array) -> Array:
    """From the step on which it lands."""
    late = leap.age - leap.steps
    if late < 1:
        return (np.array(leap.to) - root + _SKID * late * velocity) * LEVEL
    return _SKID * velocity * LEVEL


def tuck_of(leap: Leap, skeleton: Skeleton) -> float:
    apex = GRAVITY * leap.steps**2 / 8
    return math.sin(math.pi * leap.age / leap.steps) ** 2 * math.tanh(1.5 * apex / skeleton.leg_length)


def crouch(skeleton: Skeleton, speed: float, steps: float) -> float:
    """Metres, `steps` after landing at `speed` metres a step or before leaving at it. The legs take up that speed."""
    deepest = _DEEPEST * skeleton.leg_length * (0.7 if skeleton.is_long else 1.0)
    spring = min(_SPRING_STEPS * math.sqrt(skeleton.leg_length), math.e * deepest / max(speed, 1e-9))
    return max(speed, 0.0) * steps / (1 + (steps / spring) ** 2 / 2) ** 2.5 if steps > 0 else 0.0


def crouched(skeleton: Skeleton, pose: Pose, metres: float) -> Pose:
    """An upright body bends forwards too."""
    rotations = pose.rotations.copy()
    if not skeleton.is_long:
        _pitch(rotations, int(neck_of(skeleton).joints[0]), 1.5 * metres / skeleton.leg_length)
    return Pose(pose.root, pose.hips - metres * UP, rotations)


def in_the_air(skeleton: Skeleton, solver: Solver, pose: Pose, flight: Flight) -> tuple[Pose, Flight]:
    """The feet are drawn up, a long body points along its arc, and the centre of mass stays on that."""
    rotations, size = pose.rotations.copy(), skeleton.leg_length
    if skeleton.is_long:
        _pitch(rotations, HIPS, -math.sqrt(flight.tuck) * 0.6 * math.tanh(flight.rise / (0.2 * math.sqrt(size))))
    pose = crouched(skeleton, Pose(pose.root, pose.hips, rotations), 0.12 * size * flight.tuck)
    feet, legs = solver.feet(pose), np.ones(len(skeleton.names))
    if math.isnan(flight.centre):
        flight = flight._replace(centre=solver.centre_height(pose) - pose.root[1])
    pose = _centred(solver, pose, flight.centre)
    # One foot leads, as it does in a stride.
    lead = np.where(skeleton.rest[skeleton.toes, 0] > 0, 1.0, 0.75)
    feet[:, 5] += lead * _TUCK * size * flight.tuck
    feet[:, 7], legs[[joint for leg in skeleton.legs for joint in skeleton.subtrees[leg.upper]]] = FIRM, 0.0
    pose = solver.stiffened(legs).stand(Rules(ground=False, walls=False), pose, feet, NO_EXTRAS)
    return _centred(solver, pose, flight.centre), flight


def _centred(solver: Solver, pose: Pose, centre: float) -> Pose:
    return Pose(pose.root, pose.hips + (pose.root[1] + centre - solver.centre_height(pose)) * UP, pose.rotations)


def _pitch(rotations: Array, joint: int, radians: float) -> None:
    if joint != ROOT:
        rotations[joint] = quaternion_from(about_axis(_LEFT, radians) @ matrix_from(rotations[joint]))
