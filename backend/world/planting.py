"""Foot planting: a foot in contact holds its place, and steps to catch up when the body has moved too far from it."""

import numpy as np

from .clearance import sole_clearance
from .kinematics import place_feet
from .rotations import Array, length
from .skeleton import Skeleton
from .terrain import Terrain

# As shares of the leg's length.
_MAX_LAG = 0.3  # between a held toe and where the pose wants it
_MAX_REACH_DOWN = 0.25
_MAX_HIP_DROP = 0.12
_SETTLED = 0.04  # a stepping foot may land once it is this close to the pose

_RELEASE = 0.5  # share of its lag that a lifted foot keeps from one step to the next
_STEP_HEIGHT = 0.5  # metres of lift per metre that a foot still has to catch up
_HELD = 0.003  # metres: a foot that the leg leaves further than this from its place is not planted


class FootPlanter:
    """One body's memory of where its feet stand. Call it once a step."""

    def __init__(self, skeleton: Skeleton, terrain: Terrain) -> None:
        self._skeleton, self._terrain = skeleton, terrain
        self._planted = np.zeros(len(skeleton.legs), bool)
        self._anchors = np.zeros((len(skeleton.legs), 3))
        self._lag = np.zeros((len(skeleton.legs), 3))

    def __call__(self, points: Array, contact: Array) -> Array:
        """Plant, in `points` (1, P, 3), the feet that `contact` (legs,) puts on the ground. Returns those that hold."""
        skeleton, size = self._skeleton, self._skeleton.leg_length
        toes = points[0, skeleton.toes]
        held = (self._anchors - toes) * [1.0, 0.0, 1.0]
        holding = self._planted & contact & (length(held)[:, 0] < _MAX_LAG * size)
        self._lag = np.where(holding[:, None], held, _RELEASE * self._lag)
        lag = length(self._lag)[:, 0]
        landing = contact & ~self._planted & (lag < _SETTLED * size)

        shifts = self._lag.copy()
        soles = sole_clearance(skeleton, self._terrain, points, shifts[None])[0]
        planted = (holding | landing) & (soles < _MAX_REACH_DOWN * size)
        shifts[:, 1] = np.where(planted, -soles, np.maximum(_STEP_HEIGHT * lag - soles, 0))
        place_feet(skeleton, points, shifts[None], _MAX_HIP_DROP * size)

        self._anchors = points[0, skeleton.toes]
        self._planted = planted & (length(self._anchors - toes - shifts)[:, 0] < _HELD)
        return self._planted.copy()


def replant(skeleton: Skeleton, terrain: Terrain, points: Array, toes: Array, planted: Array) -> None:
    """Put the `planted` (N, legs) feet of `points` back on the ground at `toes` (N, legs, 3), in place."""
    shifts = (toes - points[:, skeleton.toes]) * [1.0, 0.0, 1.0] * planted[..., None]
    soles = sole_clearance(skeleton, terrain, points, shifts)
    shifts[..., 1] = np.where(planted & (soles < _MAX_REACH_DOWN * skeleton.leg_length), -soles, 0.0)
    place_feet(skeleton, points, shifts, _MAX_HIP_DROP * skeleton.leg_length)
