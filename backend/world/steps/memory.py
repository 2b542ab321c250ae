"""What the solver carries from one step of a fighter to the next."""

import math
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array
from ..solver.compiling import compiled_in_place
from ..solver.figure import Figure
from ..solver.vectors import Quat, Vec, as_vec, store, sub, yaw_between

SETTLING = 0.6  # an offset dies away with this double pole: critically damped, in about six steps

# One foot on the last step. Speeds are in metres a step.
FOOT_STATE = np.dtype(
    [
        ("turn", float, 4),
        ("place", float, 3),
        ("height", float),  # metres under its sole
        ("speed", float, 3),  # the middle number is that of the height
        ("posed", float, 3),  # where the networks had it
        ("posed_speed", float, 3),
        ("surge", float),  # the recent acceleration of that
        ("twist", float),  # radians of yaw from how the networks had it
        ("last_twist", float),
        ("stepping", float),  # steps that are left of a footstep which the solver has added
        ("planted", bool),
    ],
    align=True,
)
# The body's weight on the last step, and on the one before.
WEIGHT_STATE = np.dtype(
    [
        ("sunk", float),  # metres by which the hips were below the networks' pose
        ("last_sunk", float),
        ("centre", float),  # the height of the centre of mass; NaN before the first step
        ("last_centre", float),
        ("air_steps", int),  # for which no foot has stood
    ]
)


class Memory(NamedTuple):
    """The solver changes these arrays in place."""

    corrections: Array  # (P, 3) each joint's spin away from the networks' pose. The root's row is the hips' shift
    last_corrections: Array
    feet: Array  # (legs,) of FOOT_STATE
    weight: Array  # (1,) of WEIGHT_STATE

    @classmethod
    def empty(cls, figure: Figure) -> "Memory":
        weight = np.zeros(1, WEIGHT_STATE)
        weight["centre"] = weight["last_centre"] = math.nan
        corrections = np.zeros((len(figure.parents), 3))
        return cls(corrections, corrections.copy(), np.zeros(len(figure.legs), FOOT_STATE), weight)

    def copy(self) -> "Memory":
        return Memory(*(each.copy() for each in self))


class FootPose(NamedTuple):
    """A foot in the world."""

    place: Vec
    turn: Quat


@compiled_in_place
def settled(last: float, before: float) -> float:
    """What is left of an offset on this step, given what it was on the last step and on the one before."""
    return 2 * SETTLING * last - SETTLING**2 * before


@compiled_in_place
def remember_foot(feet: Array, leg: int, shown: FootPose, posed: FootPose, height: float, planted: bool) -> None:
    """Record where a foot is `shown` on this step, and where the networks had `posed` it."""
    foot = feet[leg]
    moved = sub(shown.place, as_vec(foot.place))
    store(foot.speed, (moved[0], height - foot.height, moved[2]))
    store(foot.posed_speed, sub(posed.place, as_vec(foot.posed)))
    store(foot.turn, shown.turn)
    store(foot.place, shown.place)
    store(foot.posed, posed.place)
    foot.last_twist = foot.twist
    foot.twist = yaw_between(posed.turn, shown.turn)
    foot.height = height
    foot.planted = planted
