"""Bones as the paper's control frames draw them: open tubes with eight sides."""

import numpy as np

from ..world.body.skeleton import HIPS, Skeleton
from ..world.geometry.arrays import Array
from ..world.geometry.rotations import UP, cross, unit

_SIDES = 8
_MONSTER_RADIUS, _HUNTER_RADIUS, _WEAPON_RADIUS = 0.05, 0.025, 0.015  # metres
_ANGLES = np.arange(_SIDES)[:, None] * 2 * np.pi / _SIDES


class Tubes:
    """One for each bone. The root's link is none, and neither is the one from the hand to the weapon."""

    def __init__(self, skeleton: Skeleton) -> None:
        count, armed = len(skeleton.names), skeleton.weapon_points
        self._ends = np.array([joint for joint in range(HIPS + 1, count) if joint != count - armed])
        self._starts = skeleton.parent_index[self._ends]
        self._radii = np.where(self._ends > count - armed, _WEAPON_RADIUS, _HUNTER_RADIUS if armed else _MONSTER_RADIUS)
        self.joints = self._ends.repeat(2 * _SIDES)
        near = np.arange(len(self.joints)).reshape(-1, 2, _SIDES)[:, 0]
        beside = np.roll(near, -1, 1)
        quads = np.stack([near, beside, near + _SIDES, beside, beside + _SIDES, near + _SIDES], -1)
        self.triangles = quads.reshape(-1, 3)

    def placed(self, points: Array) -> tuple[Array, Array]:
        """Vertices and normals, for a body's points (P, 3)."""
        ends = np.stack([points[self._starts], points[self._ends]], 1)
        axes = unit(ends[:, 1] - ends[:, 0] + 1e-12 * UP)
        first = unit(cross(axes, np.where(np.abs(axes[:, 1:2]) > 0.99, [1.0, 0.0, 0.0], UP)))
        around = np.cos(_ANGLES) * first[:, None] + np.sin(_ANGLES) * cross(axes, first)[:, None]
        vertices = ends[:, :, None] + (self._radii[:, None, None] * around)[:, None]
        return vertices.reshape(-1, 3), np.broadcast_to(around[:, None], vertices.shape).reshape(-1, 3)
