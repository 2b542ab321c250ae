"""Compiled changes to the rotations (P, 4) of one pose. numpy's calls would take far longer than their arithmetic."""

import numpy as np

from ..geometry.arrays import Array
from .compiling import compiled, compiled_in_place
from .vectors import Vec, normalised, put, quat, slerp, spun, times


@compiled_in_place
def bend(rotations: Array, joints: Array, spin: Vec) -> None:
    """Turn a chain of `joints` by a `spin` in all, in place. That is in radians about each parent's own axes."""
    for joint in joints:
        put(rotations, joint, spun(quat(rotations, joint), times(spin, 1 / len(joints))))


@compiled_in_place
def draw_towards(rotations: Array, joints: Array, wanted: Array, share: float) -> None:
    """Turn some `joints` a `share` of the way to the `wanted` rotations (P, 4), in place."""
    for joint in joints:
        put(rotations, joint, normalised(slerp(quat(rotations, joint), quat(wanted, joint), share)))


@compiled
def mixed(rotations: Array, wanted: Array, share: float) -> Array:
    """All rotations, a `share` of the way to the `wanted` ones."""
    result = rotations.copy()
    draw_towards(result, np.arange(len(result)), wanted, share)
    return result
