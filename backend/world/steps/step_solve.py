"""The solver on one step of a fight. The feet go on from the last step, and what it corrected there fades out."""

import math
from typing import NamedTuple

import numpy as np

from ..body.bridge import Pose
from ..body.skeleton import HIPS, ROOT
from ..choreography.choreography import Rules
from ..geometry.arrays import Array
from ..solver.compiling import FIRST, YES, compiled, compiled_concurrent, compiled_in_place
from ..solver.constraints import FIRM, FOOT, FREE, LOOSE, Constraints
from ..solver.figure import Figure
from ..solver.ground import Floor
from ..solver.placing import Placed, centre_of_mass, gap_under_foot, place
from ..solver.solve import Poses, corrections_of, solve_frame
from ..solver.solver import Solver, arrays_of
from ..solver.vectors import as_quat, as_vec, clamp, put, quat, size, spun, store, sub, vec
from .footwork import place_feet
from .memory import FootPose, Memory, remember_foot, settled
from .standing import DOWN, choose_stance

_HELD = 0.004  # leg lengths: a foot that is left further than this from its place is not planted
_FADED = 1e-7  # radians


class Solved(NamedTuple):
    """One fighter's result on one step."""

    pose: Pose
    points: Array  # (P, 3)
    planted: Array  # (legs,)


def solve_step(
    solver: Solver, rules: Rules, pose: Pose, contacts: Array, running: bool, constraints: Constraints, memory: Memory
) -> Solved:
    """Correct the networks' `pose`, whose feet have these `contacts`. Its feet's constraints are added here."""
    solved = pose.widened()
    poses = Poses(solved.root[None], solved.hips[None], solved.rotations[None])
    points, planted = _solve(
        solver.figure, solver.floor, constraints, poses, contacts, running, rules.feet, rules.inertia, memory
    )
    return Solved(solved, points, planted)


def adopt(solver: Solver, posed: Pose, shown: Pose, planted: Array, memory: Memory) -> None:
    """Remember a step that `solve_step` did not solve, so that the next one joins on to the pose that was `shown`."""
    _adopt(solver.figure, solver.floor, arrays_of(posed[None]), arrays_of(shown[None]), np.array(planted), memory)


@compiled_concurrent
def _solve(
    figure: Figure,
    floor: Floor,
    constraints: Constraints,
    poses: Poses,
    contacts: Array,
    running: bool,
    with_feet: bool,
    with_inertia: bool,
    memory: Memory,
) -> tuple[Array, Array]:
    """Change the one pose in `poses` in place. Returns its points, and which feet are planted."""
    if with_feet:
        posed = place(figure, poses.roots[0], poses.hips[0], poses.rotations[0])
        if math.isnan(memory.weight[0].centre):
            for _ in range(2):  # twice, so that the feet begin at rest
                _remember_feet(figure, floor, posed, posed, np.zeros(len(contacts), np.bool_), memory.feet)
        walls = constraints.walls[0]
        stance = choose_stance(figure, floor, walls, posed, contacts, running, memory)
        place_feet(figure, floor, walls, posed, stance, memory)
        poses.hips[0, 1] -= memory.weight[0].sunk
    uncorrected = Poses(poses.roots, poses.hips.copy(), poses.rotations.copy())
    if with_inertia:
        _add_fading_corrections(poses, memory)
    placed = solve_frame(figure, floor, _with_feet(constraints, memory.feet, with_feet), poses, FIRST, YES)
    _remember_corrections(uncorrected, poses, memory)

    planted = np.empty(len(contacts), np.bool_)
    for leg in range(len(planted)):
        foot = memory.feet[leg]
        miss = size(sub(vec(placed.points, figure.legs[leg].foot), as_vec(foot.place)))
        is_held = foot.planted and miss < _HELD * figure.leg_length
        planted[leg] = is_held if with_feet else contacts[leg] > DOWN
    return placed.points, planted


@compiled
def _with_feet(given: Constraints, states: Array, are_held: bool) -> Constraints:
    """The `given` constraints, and those that hold the feet where the footwork has put them."""
    feet = np.empty((1, len(states)), FOOT)
    for leg, state in enumerate(states):
        foot = feet[0, leg]
        store(foot.turn, as_quat(state.turn))
        store(foot.place, as_vec(state.place))
        foot.clearance = 0.0
        foot.softness = FIRM if state.planted else LOOSE
        if not are_held:
            foot.softness = FREE
    return Constraints(given.freedom, feet, *given[2:])


@compiled_in_place
def _add_fading_corrections(poses: Poses, memory: Memory) -> None:
    last, before = memory.corrections, memory.last_corrections
    for axis in range(3):
        poses.hips[0, axis] += settled(last[ROOT, axis], before[ROOT, axis])
    rotations = poses.rotations[0]
    for joint in range(HIPS, len(rotations)):
        x = settled(last[joint, 0], before[joint, 0])
        y = settled(last[joint, 1], before[joint, 1])
        z = settled(last[joint, 2], before[joint, 2])
        if size((x, y, z)) > _FADED:
            put(rotations, joint, spun(quat(rotations, joint), (x, y, z)))


@compiled
def _remember_corrections(uncorrected: Poses, corrected: Poses, memory: Memory) -> None:
    corrections = corrections_of(uncorrected, corrected)[0]
    for joint in range(len(corrections)):
        put(memory.last_corrections, joint, vec(memory.corrections, joint))
        put(memory.corrections, joint, vec(corrections, joint))


@compiled
def _adopt(figure: Figure, floor: Floor, posed: Poses, shown: Poses, planted: Array, memory: Memory) -> None:
    as_posed = place(figure, posed.roots[0], posed.hips[0], posed.rotations[0])
    as_shown = place(figure, posed.roots[0], shown.hips[0], shown.rotations[0])
    _remember_feet(figure, floor, as_posed, as_shown, planted, memory.feet)
    _remember_corrections(posed, shown, memory)
    weight = memory.weight[0]
    weight.sunk = 0.0
    weight.last_sunk = 0.0
    weight.air_steps = 0
    weight.last_centre = weight.centre
    weight.centre = centre_of_mass(figure, as_shown)[1]


@compiled_in_place
def _remember_feet(figure: Figure, floor: Floor, posed: Placed, shown: Placed, planted: Array, feet: Array) -> None:
    for leg in range(len(feet)):
        joint = figure.legs[leg].foot
        height = 0.0
        if not planted[leg]:
            height = clamp(gap_under_foot(figure, floor, leg, shown), 0.0, figure.leg_length)
        shown_foot = FootPose(vec(shown.points, joint), quat(shown.turns, joint))
        posed_foot = FootPose(vec(posed.points, joint), quat(posed.turns, joint))
        feet[leg].stepping = 0.0
        remember_foot(feet, leg, shown_foot, posed_foot, height, planted[leg])
