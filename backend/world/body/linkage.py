"""A skeleton as a mechanism: how its points move for small turns of its joints, and the least such move to a goal."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import cross, length, matrix_from, rotate, unit
from .skeleton import HIPS, Skeleton

_ASKEW = np.array([1e-4, 2e-4, 3e-4])  # gives a bone with no hinge some direction across it
_AXES = np.eye(3)
_SHIFTS = 3  # the first freedoms move the hips along x, y and z; each of the rest turns one joint about one axis


class Linkage:
    """Only the freedoms that the bridge can read back: a plain bone cannot twist, and a knee or elbow is a hinge."""

    def __init__(self, skeleton: Skeleton) -> None:
        self._skeleton = skeleton
        hinges, twisting = (
            {limb.middle for limb in skeleton.limbs},
            {*skeleton.forks.tolist(), *(limb.upper for limb in skeleton.limbs)},
        )
        freedoms = [
            (joint, axis)
            for joint, below in enumerate(skeleton.children[HIPS:], HIPS)
            if joint in skeleton.flesh  # a grip is firm
            for axis in range(0 if not len(below) else 1 if joint in hinges else 3 if joint in twisting else 2)
        ]
        self.joints, self._axis = np.array(freedoms).T
        self._places = self._axis * len(self.joints) + np.arange(len(self.joints))
        self._hinged = np.isin(self.joints, list(hinges))
        self._tips = np.array([skeleton.children[joint][0] for joint in self.joints])
        self._moves = skeleton.ancestry[:, self.joints] * (np.arange(len(skeleton.names))[:, None] != self.joints)
        self.size = _SHIFTS + len(self.joints)
        self.twists = _SHIFTS + np.flatnonzero(self._axis == 2)  # the freedoms that turn a bone about itself
        self.twisted = self.joints[self._axis == 2]

    def axes(self, points: Array) -> Array:
        """The world axis (..., turns, 3) of each turning freedom, for points (..., P, 3)."""
        pivots = points.take(self.joints, -2)
        along = unit(points.take(self._tips, -2) - pivots)
        above = pivots - points.take(self._skeleton.parent_index[self.joints], -2)
        across = unit(cross(self._hinged[:, None] * above + _ASKEW, along))
        return np.concatenate([across, cross(along, across), along], -2).take(self._places, -2)

    def jacobian(self, points: Array, axes: Array) -> Array:
        """Metres (..., P, 3, freedoms) that each point moves per metre or radian."""
        # axis x (point - pivot) is split in two, so that all pairs come from one product. The root keeps both small.
        points = points - points[..., :1, :]
        spins = cross(axes[..., None, :, :], _AXES[:, None]).swapaxes(-1, -2).reshape(*axes.shape[:-2], 3, -1)
        turning = (points @ spins).reshape(*points.shape, -1)
        turning -= cross(axes, points.take(self.joints, -2)).swapaxes(-1, -2)[..., None, :, :]
        moves = np.empty((*points.shape, self.size))
        moves[..., :_SHIFTS] = self._skeleton.ancestry[:, HIPS, None, None] * _AXES
        np.multiply(turning, self._moves[:, None], out=moves[..., _SHIFTS:])
        return moves

    def moved(self, points: Array, axes: Array, amounts: Array) -> Array:
        """The points after moving each freedom by its amount. Every bone and fork stays exactly rigid."""
        skeleton, turns = self._skeleton, self._moves @ (axes * amounts[..., _SHIFTS:, None])
        half = length(turns) / 2
        rotations = matrix_from(np.concatenate([np.cos(half), np.sin(half) * unit(turns)], axis=-1))
        bones = rotate(rotations, points - points.take(skeleton.parent_index, -2))
        bones[..., HIPS, :] += amounts[..., :_SHIFTS]
        return points[..., :1, :] + skeleton.ancestry @ bones
