"""What a fighter's steps ask of the ground, and where the ground is there to give it."""

import math
from typing import NamedTuple

import numpy as np

from ..body.skeleton import ROOT
from ..geometry.arrays import Array
from ..solver.compiling import FIRST, compiled_concurrent, compiled_in_place
from ..solver.figure import Figure
from ..solver.ground import Floor, is_surely_clear, on_frame
from ..solver.placing import Placed, bone_span, carried, clearance, place
from ..solver.solve import Poses
from ..solver.vectors import UP, ZERO, Vec, add, as_vec, cross, put, quat, sub, times, vec
from ..state import GRAVITY

# Weights for a step and the three either side of it. They pass what a body does, and not how its joints tremble.
_BLUR = np.array([0.0, 1.0, 4.0, 6.0, 4.0, 1.0, 0.0]) / 16
_ACCELERATION = np.array([1.0, 2.0, -1.0, -4.0, -1.0, 2.0, 1.0]) / 16  # the second difference of that
REACH = len(_BLUR) // 2  # steps after its own, that a load reads
TOUCHING = 0.05  # metres from the ground, within which a part can bear weight


class Loads(NamedTuple):
    """For each of T steps of a figure with B balls."""

    centres: Array  # (T, 3) of mass
    forces: Array  # (T, 3) that the ground must give, in body weights
    torques: Array  # (T, 3) about the centre, in body weights times metres
    gaps: Array  # (T, B) metres from each ball to the ground. It may be infinite for one that is not TOUCHING
    places: Array  # (T, B, 3) on the ground, nearest to each ball
    normals: Array  # (T, B, 3) of the ground there
    legs: Array  # (T, legs, 3) from each ankle to its hip


@compiled_concurrent
def loads_of(figure: Figure, floor: Floor, poses: Poses) -> Loads:
    """The loads of `poses` that are one step apart."""
    steps, balls = len(poses.roots), len(figure.balls)
    loads = Loads(
        np.empty((steps, 3)),
        np.empty((steps, 3)),
        np.empty((steps, 3)),
        np.empty((steps, balls)),
        np.empty((steps, balls, 3)),
        np.empty((steps, balls, 3)),
        np.empty((steps, len(figure.legs), 3)),
    )
    masses = np.empty((balls, steps, 3))  # where each ball's is
    for step in range(steps):
        placed = place(figure, poses.roots[step], poses.hips[step], poses.rotations[step])
        _put_balls(figure, on_frame(floor, step), placed, step, masses, loads)
        for index, leg in enumerate(figure.legs):
            put(loads.legs[step], index, sub(vec(placed.points, leg.hip), vec(placed.points, leg.ankle)))
    for step in range(steps):
        _put_wrench(figure, masses, step, loads)
    return loads


@compiled_in_place
def _put_balls(figure: Figure, floor: Floor, placed: Placed, step: int, masses: Array, loads: Loads) -> None:
    """Write where each ball's mass is on one step, and how it meets the ground."""
    is_clear, end_of_bone = False, FIRST
    for index, ball in enumerate(figure.balls):
        if index == end_of_bone:
            span, end_of_bone = bone_span(figure, index)
            is_clear = is_surely_clear(floor, vec(placed.points, ball.joint), span + TOUCHING)
        centre = carried(placed, ball.joint, as_vec(ball.centre))
        gap, normal = math.inf, UP
        if not is_clear:
            turn = quat(placed.turns, ball.joint)
            gap, normal = clearance(floor, centre, as_vec(ball.radii), turn, vec(placed.points, ROOT))
        put(masses[index], step, centre)
        loads.gaps[step, index] = gap
        put(loads.places[step], index, sub(centre, times(normal, ball.radii[1] + gap)))
        put(loads.normals[step], index, normal)


@compiled_in_place
def _put_wrench(figure: Figure, masses: Array, step: int, loads: Loads) -> None:
    """Write one step's centre, force and torque, from the places (B, T, 3) of the balls' `masses`."""
    centre = pushing = turning = ZERO
    for index, ball in enumerate(figure.balls):
        at = _filtered(masses[index], step, _BLUR)
        push = times(_filtered(masses[index], step, _ACCELERATION), ball.mass / GRAVITY)
        centre = add(centre, times(at, ball.mass))
        pushing = add(pushing, push)
        turning = add(turning, cross(at, push))
    put(loads.centres, step, centre)
    put(loads.forces, step, add(pushing, UP))
    put(loads.torques, step, sub(turning, cross(centre, pushing)))


@compiled_in_place
def _filtered(path: Array, step: int, weights: Array) -> Vec:
    """A weighted sum of a `path` (T, 3) round one step. Past either end, the path keeps its speed."""
    last = len(path) - 1
    total = ZERO
    for tap, weight in enumerate(weights):
        row = step + tap - REACH
        if 0 <= row <= last:
            total = add(total, times(vec(path, row), weight))
            continue
        end = min(max(row, 0), last)
        mirrored = min(max(2 * end - row, 0), last)
        total = add(total, times(sub(times(vec(path, end), 2.0), vec(path, mirrored)), weight))
    return total
