"""From a pose to the positions of its rag doll's model, and back."""

import math

import numpy as np

from ..body.skeleton import HIPS, ROOT
from ..geometry.arrays import Array
from ..solver.compiling import compiled
from ..solver.vectors import (
    UNTURNED,
    add,
    as_quat,
    as_vec,
    dot,
    inverse,
    normalised,
    product,
    put,
    quat,
    store,
    sub,
    times,
    turn_by,
    turn_from,
    turned,
)

HIPS_PLACE, HIPS_TURN = slice(0, 3), slice(3, 7)  # in the model's positions
# A joint that turns. A ball has a quaternion in the positions, and a hinge an angle.
TURNING = np.dtype(
    [
        ("joint", int),
        ("column", int),  # its first in the positions
        ("middle", float, 4),  # of a ball's range
        ("axis", float, 3),  # of a hinge
        ("is_hinge", bool),
    ],
    align=True,
)


@compiled
def write_positions(turning: Array, root: Array, hips: Array, rotations: Array, positions: Array) -> None:
    """Whatever a knee or an elbow turns off its axis is left out."""
    facing = normalised(quat(rotations, ROOT))
    store(positions[HIPS_PLACE], add(as_vec(root), turned(facing, as_vec(hips))))
    store(positions[HIPS_TURN], normalised(product(facing, quat(rotations, HIPS))))
    for each in turning:
        turn = normalised(quat(rotations, each.joint))
        if each.is_hinge:
            w, x, y, z = turn
            sine = math.copysign(1.0, w) * dot((x, y, z), as_vec(each.axis))
            positions[each.column] = 2 * math.atan2(sine, abs(w))
        else:
            store(positions[each.column :], product(inverse(as_quat(each.middle)), turn))


@compiled
def read_positions(turning: Array, positions: Array, root: Array, facing: Array, joints: int) -> tuple[Array, Array]:
    """The hips and the rotations of so many `joints`, on a `root` that has this `facing` (3, 3)."""
    heading = turn_from(as_vec(facing[:, 0]), as_vec(facing[:, 1]))
    hips = np.empty(3)
    store(hips, turned(inverse(heading), sub(as_vec(positions[HIPS_PLACE]), as_vec(root))))
    rotations = np.empty((joints, 4))
    for joint in range(joints):
        put(rotations, joint, UNTURNED)
    put(rotations, ROOT, heading)
    put(rotations, HIPS, normalised(product(inverse(heading), as_quat(positions[HIPS_TURN]))))
    for each in turning:
        if each.is_hinge:
            put(rotations, each.joint, turn_by(times(as_vec(each.axis), positions[each.column])))
        else:
            put(rotations, each.joint, normalised(product(as_quat(each.middle), as_quat(positions[each.column :]))))
    return hips, rotations
