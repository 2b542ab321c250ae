"""The solver on the steps of a fight, where what it corrected on one step fades out over the next."""

import math
from typing import NamedTuple

import numpy as np

from ..body.skeleton import HIPS, ROOT
from ..geometry.arrays import Array
from .compiling import compiled
from .cones import placed_cones
from .figure import Figure, place, sole
from .footwork import (
    AIR,
    CENTRE,
    FOOT_SIZE,
    PLACE,
    PLANTED,
    SETTLING,
    STEPPING,
    SUNK,
    WEIGHT_SIZE,
    centre_and_gap,
    choose_feet,
    place_feet,
    remember_foot,
)
from .ground import Floor
from .solve import Demands, solve
from .vectors import Vec, product, put, quat, size, spin_between, sub, times, turn_by, turn_from, vec

_HELD = 0.004  # of the leg's length: a foot further than this from its place is not planted


class Memory(NamedTuple):
    """What the solver carries from one step to the next. It changes these in place."""

    corrections: Array  # (2 P, 3) spins, on the last step and the one before. The root's row is the hips' shift
    feet: Array
    weight: Array

    @classmethod
    def empty(cls, figure: Figure) -> "Memory":
        weight = np.zeros(WEIGHT_SIZE)
        weight[CENTRE : CENTRE + 2] = math.nan
        return cls(np.zeros((2 * len(figure.parents), 3)), np.zeros((len(figure.legs), FOOT_SIZE)), weight)

    def copy(self) -> "Memory":
        return Memory(*(each.copy() for each in self))


@compiled
def posed(figure: Figure, root: Vec, hips: Array, turns: Array) -> tuple[Array, Array]:
    """The points and the cones."""
    points, world = np.empty((len(turns), 3)), np.empty((len(turns), 4))
    place(figure, root, hips, turns, points, world)
    return points, placed_cones(figure, np.arange(len(figure.cones)), points, world)


@compiled
def centre_height(figure: Figure, floor: Floor, root: Vec, hips: Array, turns: Array) -> float:
    points, world = np.empty((len(turns), 3)), np.empty((len(turns), 4))
    place(figure, root, hips, turns, points, world)
    return centre_and_gap(figure, floor, points, world, len(turns) < 0)[0]


@compiled
def read_pose(numbers: Array, joints: Array, count: int, scale: float) -> tuple[Array, Array, Array]:
    """The hips, the rotations and the contacts in PoseGPT's output."""
    numbers, turns = numbers.astype(np.float64), np.zeros((count, 4))
    turns[:, 0] = 1.0
    for index in range(len(joints)):
        at = 3 + 6 * index
        first, second = (
            (numbers[at], numbers[at + 1], numbers[at + 2]),
            (numbers[at + 3], numbers[at + 4], numbers[at + 5]),
        )
        put(turns, joints[index], turn_from(first, second))
    return numbers[:3] * scale, turns, numbers[3 + 6 * len(joints) :]


@compiled
def correct(
    figure: Figure,
    floor: Floor,
    demands: Demands,
    switches: tuple[bool, bool, bool],
    root: Vec,
    raw_hips: Array,
    raw_turns: Array,
    contacts: Array,
    memory: Memory,
) -> tuple[Array, Array, Array, Array]:
    """The pose's hips, rotations, points and planted feet. `switches` say: feet, inertia, and that the body runs."""
    count, feet, (with_feet, with_inertia, running) = len(raw_turns), memory.feet, switches
    hips, turns, points, world = raw_hips.copy(), raw_turns.copy(), np.empty((count, 3)), np.empty((count, 4))
    if with_feet:
        place(figure, root, hips, turns, points, world)
        if math.isnan(memory.weight[CENTRE]):
            for _ in range(2):  # so that they begin at rest
                _remember_feet(figure, floor, points, world, points, world, np.zeros(len(feet), np.bool_), feet)
        standing, heights = choose_feet(figure, floor, points, world, contacts, running, feet, memory.weight)
        place_feet(figure, floor, points, world, standing, heights, memory.weight[SUNK], feet)
        hips[1] -= memory.weight[SUNK]
    start = hips.copy()
    for joint in range(count if with_inertia else 0):
        last, before = vec(memory.corrections, joint), vec(memory.corrections, count + joint)
        left = sub(times(last, 2 * SETTLING), times(before, SETTLING**2))
        if joint == ROOT:
            for axis in range(3):
                hips[axis] += left[axis]
        elif size(left) > 1e-7:
            put(turns, joint, product(turn_by(left), quat(turns, joint)))
    solve(figure, floor, demands, feet, root, hips, turns, points)
    _remember_corrections(start, raw_turns, hips, turns, memory.corrections)
    planted = contacts > 0.5
    for leg in range(len(feet) if with_feet else 0):
        miss = sub(vec(points, figure.legs[leg, 3]), (feet[leg, PLACE], feet[leg, PLACE + 1], feet[leg, PLACE + 2]))
        planted[leg] = feet[leg, PLANTED] > 0 and size(miss) < _HELD * figure.leg_length
    return hips, turns, points, planted


@compiled
def adopt(
    figure: Figure,
    floor: Floor,
    root: Vec,
    raw: tuple[Array, Array],
    shown: tuple[Array, Array],
    planted: Array,
    memory: Memory,
) -> None:
    """Remember that the pose `shown` was this step's result, so that the next step joins on to it."""
    count = len(figure.parents)
    raw_points, raw_world = np.empty((count, 3)), np.empty((count, 4))
    points, world = np.empty((count, 3)), np.empty((count, 4))
    place(figure, root, raw[0], raw[1], raw_points, raw_world)
    place(figure, root, shown[0], shown[1], points, world)
    _remember_feet(figure, floor, raw_points, raw_world, points, world, planted, memory.feet)
    _remember_corrections(raw[0], raw[1], shown[0], shown[1], memory.corrections)
    weight = memory.weight
    weight[SUNK] = weight[SUNK + 1] = weight[AIR] = 0.0
    weight[CENTRE + 1], weight[CENTRE] = weight[CENTRE], centre_and_gap(figure, floor, points, world, count < 0)[0]


@compiled
def _remember_feet(
    figure: Figure, floor: Floor, raw: Array, raw_world: Array, points: Array, world: Array, planted: Array, feet: Array
) -> None:
    for leg in range(len(feet)):
        foot, feet[leg, STEPPING] = figure.legs[leg, 3], 0.0
        turn, at = quat(world, foot), vec(points, foot)
        height = (
            0.0
            if planted[leg]
            else min(max(sole(figure, floor, leg, points, world, at, turn)[0], 0.0), figure.leg_length)
        )
        remember_foot(feet, leg, turn, at, quat(raw_world, foot), vec(raw, foot), height, planted[leg])


@compiled
def _remember_corrections(raw_hips: Array, raw_turns: Array, hips: Array, turns: Array, corrections: Array) -> None:
    for joint in range(len(turns)):
        put(corrections, len(turns) + joint, vec(corrections, joint))
        if joint >= HIPS:
            put(corrections, joint, spin_between(quat(raw_turns, joint), quat(turns, joint)))
    put(corrections, ROOT, (hips[0] - raw_hips[0], hips[1] - raw_hips[1], hips[2] - raw_hips[2]))
