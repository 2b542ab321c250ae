"""How far each row's point moves, or its bone turns, for a small change of each joint.

A change is an array (P, 3): a spin for each joint in its parent's frame. The root's row is the shift of the hips.
"""

from typing import NamedTuple

import numpy as np

from ..body.skeleton import ROOT
from ..geometry.arrays import Array
from .compiling import compiled, compiled_in_place
from .figure import Figure
from .placing import Placed
from .tasks.rows import Row
from .vectors import Vec, add, cross, dot, inverse, put, quat, size, sub, times, turned, vec


class Jacobian(NamedTuple):
    """It is sparse. Row r has the entries from `starts[r]` up to `starts[r + 1]`."""

    starts: Array
    joints: Array  # each entry's
    effects: Array  # (entries, 3) metres for each radian of that joint's spin, or each metre of the hips' shift


@compiled
def jacobian_of(figure: Figure, placed: Placed, rows: list[Row]) -> Jacobian:
    most = len(rows) * len(figure.parents)
    jacobian = Jacobian(np.zeros(len(rows) + 1, np.int64), np.empty(most, np.int64), np.empty((most, 3)))
    for index, row in enumerate(rows):
        jacobian.starts[index + 1] = _add_bone_entries(figure, placed, row, jacobian, jacobian.starts[index])
    return jacobian


@compiled_in_place
def _add_bone_entries(figure: Figure, placed: Placed, row: Row, jacobian: Jacobian, entry: int) -> int:
    """Write the entries of a row about a bone, from `entry` on. Returns the next entry that is free.

    The joints that count are those between the bone and its base. One above both moves both alike.
    """
    own, base = row.joint, row.base
    while own != base:
        if own > base:  # a parent comes before its children, so this one cannot be above the base
            joint, sign = own, 1.0
            own = figure.parents[own]
        else:
            joint, sign = base, -1.0
            base = figure.parents[base]
        lever = sub(row.point, vec(placed.points, joint))
        effect = add(cross(lever, row.along), row.about)
        jacobian.joints[entry] = joint
        put(jacobian.effects, entry, _as_joint_turns(figure, placed, joint, times(effect, sign)))
        entry += 1
    if row.base != ROOT:
        return entry
    jacobian.joints[entry] = ROOT
    put(jacobian.effects, entry, turned(inverse(quat(placed.turns, ROOT)), row.along))
    return entry + 1


@compiled_in_place
def _as_joint_turns(figure: Figure, placed: Placed, joint: int, effect: Vec) -> Vec:
    """An effect in the world, as one in the frame of the joint's parent. A hinge keeps only what is about its axis."""
    local = turned(inverse(quat(placed.turns, figure.parents[joint])), effect)
    hinge = vec(figure.hinges, joint)
    if size(hinge) > 0:
        return times(hinge, dot(hinge, local))
    return local


@compiled_in_place
def effect_of(jacobian: Jacobian, row: int, change: Array) -> float:
    """Metres by which a change moves one row."""
    total = 0.0
    for entry in range(jacobian.starts[row], jacobian.starts[row + 1]):
        total += dot(vec(jacobian.effects, entry), vec(change, jacobian.joints[entry]))
    return total


@compiled_in_place
def push(jacobian: Jacobian, row: int, force: float, give: Array, change: Array) -> None:
    """Add to `change` what a force on one row does to joints that give so much."""
    for entry in range(jacobian.starts[row], jacobian.starts[row + 1]):
        joint = jacobian.joints[entry]
        put(change, joint, add(vec(change, joint), times(vec(jacobian.effects, entry), force * give[joint])))
