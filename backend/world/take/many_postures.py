"""Postures of many bodies at once, whose points come from one matrix product."""

from functools import lru_cache

import numpy as np

from ..body.performers.postures import Posture
from ..body.skeleton import HIPS, Skeleton
from ..geometry.arrays import Array


class ManyPostures(Posture):
    """It is several times quicker for hundreds of bodies, but the last bits of one may depend on how many there are."""

    @property
    def points(self) -> Array:
        count, joints = self.turns.shape[:2]
        rows = self.turns.swapaxes(1, 2).reshape(3 * count, 3 * joints)
        points = (rows @ _levers(self.skeleton)).reshape(count, 3, joints).swapaxes(1, 2)
        points[:, HIPS:] += self.hips[:, None]
        return points


@lru_cache(maxsize=64)
def _levers(skeleton: Skeleton) -> Array:
    """(3 P, P): what each column of each joint's turn adds to each point, counted from the hips."""
    joints = len(skeleton.names)
    levers = np.zeros((joints, 3, joints))
    for joint, parent in enumerate(skeleton.parents[HIPS + 1 :], HIPS + 1):
        levers[parent] += skeleton.offsets[joint, :, None] * skeleton.ancestry[:, joint]
    return levers.reshape(3 * joints, joints)
