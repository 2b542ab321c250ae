"""Damped least squares on the hips' place and the joints' rotations: the least change that meets all the tasks."""

import math
from typing import NamedTuple

import numpy as np

from ..body.skeleton import HIPS, ROOT
from ..geometry.arrays import Array
from . import tasks
from .compiling import compiled
from .cones import placed_cones
from .figure import Figure, place
from .ground import Floor
from .tasks import ABOUT, ALONG, EXACT, JOINT, KIND, KNEE, ROW_SIZE, SOFTNESS, WANTED
from .vectors import Vec, add, cross, dot, inverse, product, put, quat, size, sub, times, turn_by, turned, vec

_ROUNDS, _MOST_ROWS = 12, 96
_MET = 2e-4  # of the leg's length
_MOST_TURN = 0.3  # radians in one round, beyond which the linear model does not hold


class Demands(NamedTuple):
    """Besides the feet. Empty arrays switch their tasks off."""

    ground: bool
    walls: Array  # (K, 3, 3)
    pins: Array  # (K, 5)
    striking: Array  # which of its cones are the blade or the jaw
    flesh: Array  # the others' cones, which those must stay out of
    mark: Array  # and those of which they must touch one


@compiled
def solve(
    figure: Figure, floor: Floor, demands: Demands, feet: Array, root: Vec, hips: Array, turns: Array, points: Array
) -> None:
    """Changes `hips` and `turns` in place, and leaves their `points`."""
    world, rows = np.empty((len(turns), 4)), np.empty((_MOST_ROWS, ROW_SIZE))
    gaps = np.zeros(len(figure.balls))
    for done in range(_ROUNDS + 1):
        place(figure, root, hips, turns, points, world)
        if done == _ROUNDS:
            break
        count = tasks.hold_feet(figure, points, world, feet, rows, int(np.int64(0)))  # a literal would compile it twice
        count = tasks.meet_pins(figure, points, demands.pins, rows, count)
        if demands.ground:
            count = tasks.clear_ground(figure, floor, points, world, feet, gaps, rows, count)
        if len(demands.walls):
            count = tasks.clear_walls(figure, demands.walls, points, world, rows, count)
        if len(demands.flesh) or len(demands.mark):
            ours = placed_cones(figure, demands.striking, points, world)
            count = tasks.stop_blow(ours, demands.flesh, vec(points, HIPS), rows, count)
            count = tasks.meet_mark(ours, demands.mark, rows, count)
        worst = 0.0
        for row in range(count):
            worst = max(worst, abs(rows[row, WANTED]) if rows[row, KIND] == EXACT else rows[row, WANTED])
        if worst < _MET * figure.leg_length:
            break
        effects = _effects(figure, points, world, rows, count)
        if _move(figure, world, effects, _forces(effects, rows, count), hips, turns) > _MOST_TURN / 2:
            gaps[:] = 0.0


@compiled
def _effects(figure: Figure, points: Array, world: Array, rows: Array, count: int) -> Array:
    """(3 P, rows): what each freedom does for each row, times the root of its give. The first three move the hips."""
    effects = np.zeros((3 * len(points), count))
    for row in range(count):
        point, joint = vec(rows, row), int(rows[row, JOINT])
        along = (rows[row, ALONG], rows[row, ALONG + 1], rows[row, ALONG + 2])
        about = (rows[row, ABOUT], rows[row, ABOUT + 1], rows[row, ABOUT + 2])
        while joint >= HIPS:
            effect, hinge = add(cross(sub(point, vec(points, joint)), along), about), vec(figure.hinges, joint)
            if size(hinge) > 0:
                hinge = turned(quat(world, figure.parents[joint]), hinge)
                effect = times(hinge, dot(hinge, effect))
            for axis in range(3):
                effects[3 * joint + axis, row] = effect[axis] * math.sqrt(figure.give[joint])
            joint = ROOT if rows[row, KIND] == KNEE else figure.parents[joint]
        for axis in range(3):
            effects[axis, row] = along[axis] * math.sqrt(figure.give[ROOT])
    return effects


@compiled
def _forces(effects: Array, rows: Array, count: int) -> Array:
    """How hard each row pushes. One that asks for "at least" and would pull is dropped, and the rest solved again."""
    coupling, active = np.zeros((count, count)), np.ones(count, np.bool_)
    for freedom in range(len(effects)):
        for row in range(count):
            if effects[freedom, row] != 0:
                for other in range(row + 1):
                    coupling[row, other] += effects[freedom, row] * effects[freedom, other]
    lower, forces = np.zeros((count, count)), np.zeros(count)
    while True:
        for row in range(count):  # Cholesky's factor, and the forward substitution with it
            for other in range(row + 1):
                rest = coupling[row, other] * (active[row] and active[other]) + rows[row, SOFTNESS] * (row == other)
                for inner in range(other):
                    rest -= lower[row, inner] * lower[other, inner]
                lower[row, other] = math.sqrt(rest) if row == other else rest / lower[other, other]
            rest = rows[row, WANTED] * active[row]
            for other in range(row):
                rest -= lower[row, other] * forces[other]
            forces[row] = rest / lower[row, row]
        for row in range(count - 1, -1, -1):
            for other in range(row + 1, count):
                forces[row] -= lower[other, row] * forces[other]
            forces[row] /= lower[row, row]
        settled = True
        for row in range(count):
            if active[row] and rows[row, KIND] != EXACT and forces[row] < 0:
                active[row] = settled = False
        if settled:
            return forces


@compiled
def _move(figure: Figure, world: Array, effects: Array, forces: Array, hips: Array, turns: Array) -> float:
    """Returns the largest turn that was asked for."""
    moves, largest = np.zeros((len(turns), 3)), 0.0
    for joint in range(len(turns)):
        for axis in range(3):
            for row in range(len(forces)):
                moves[joint, axis] += effects[3 * joint + axis, row] * forces[row]
            moves[joint, axis] *= math.sqrt(figure.give[joint])
        largest = max(largest, size(vec(moves, joint)) / (figure.leg_length if joint == ROOT else 1.0))
    share = _MOST_TURN / max(largest, _MOST_TURN)
    shift = turned(inverse(quat(world, ROOT)), times(vec(moves, ROOT), share))
    for axis in range(3):
        hips[axis] += shift[axis]
    for joint in range(HIPS, len(turns)):
        if size(vec(moves, joint)) > 0:
            spin = turned(inverse(quat(world, figure.parents[joint])), times(vec(moves, joint), share))
            put(turns, joint, product(turn_by(spin), quat(turns, joint)))
    return largest
