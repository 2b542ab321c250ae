"""Turns a tail, a neck, an arm or a blade aside where lifting it would not clear a wall."""

import numpy as np

from ..body.kinematics import turn_bone
from ..body.skeleton import ROOT, Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import rotate, unit, yaw_matrix
from ..terrain.clearance import heights_over_ground
from ..terrain.terrain import Terrain

_BURIED = 0.05  # metres; anything shallower is the ground collider's
_TURNS = yaw_matrix(np.radians([0, *(side * degrees for degrees in range(8, 170, 8) for side in (1, -1))]))


def deflect(skeleton: Skeleton, terrain: Terrain, points: Array) -> None:
    """Turn each blocked bone of `points` (N, P, 3), in place, about the vertical by the least that frees it."""
    ends = skeleton.swung

    def stuck(rows: Array) -> Array:
        return _blocked(
            terrain, rows.take(skeleton.parent_index[ends], 1), rows.take(ends, 1), skeleton.radii[ends], rows[:, ROOT]
        )

    for row in np.flatnonzero(stuck(points).any(1)):
        pose = points[row : row + 1]
        flags = stuck(pose)[0]
        for joint in skeleton.swings:
            below, pivot = skeleton.children[joint], pose[0, joint]
            if flags[np.isin(ends, below)].any():
                tips = pivot + rotate(_TURNS[:, None], pose[0, below] - pivot)
                blocked = _blocked(terrain, pivot, tips, skeleton.radii[below], pose[:, ROOT])
                turn_bone(skeleton, pose, joint, _TURNS[None, blocked.sum(1).argmin()])
                flags = stuck(pose)[0]


def _blocked(terrain: Terrain, starts: Array, ends: Array, radii: Array, root: Array) -> Array:
    heights = heights_over_ground(terrain, np.array([ends, (starts + ends) / 2]), radii, root)
    buried = np.minimum(*heights) < -_BURIED
    if not terrain.walls:
        return buried
    return buried | terrain.walls.crossed(starts, ends + unit(ends - starts) * radii[:, None])
