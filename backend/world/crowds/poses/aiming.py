"""Where each attack strikes, seen from the attacker's root. An extra steers by that as it winds up."""

from collections.abc import Callable

import numpy as np

from ...geometry.arrays import Array
from ..muster import Muster
from .posing import RawPoses, own_posture

_SWEET_SPOT = 0.85  # of the way along a blade


def strike_points(muster: Muster, poses_in: Callable[[int, Array, Array, Array], RawPoses]) -> Array:
    """(rows of the repertoire, performances, 3), at the size of each troop's body.

    `poses_in` gives a troop's poses for some actions, performances and progresses.
    """
    table = muster.repertoire
    points = np.zeros((len(table.ids), table.performances.max() + 1, 3))
    for number, troop in enumerate(muster.troops):
        skeleton = troop.body.skeleton
        rows = table.firsts[number] + np.arange(len(troop.body.actions))
        attacks = rows[table.is_chosen[rows] & (table.impacts[rows] > 0)]
        performances = table.performances[attacks].ravel()
        attacks = attacks.repeat(table.performances[0].size)
        raw = poses_in(number, attacks, performances, table.impacts[attacks])
        joints = own_posture(troop.body, raw, np.ones(len(attacks))).points
        parts, every = table.parts[attacks], np.arange(len(attacks))
        starts = joints[every, skeleton.capsule_starts[parts]]
        ends = joints[every, parts]
        along = np.where(np.isin(parts, skeleton.flesh), 1.0, _SWEET_SPOT)
        points[attacks, performances] = starts + along[:, None] * (ends - starts)
    return points
