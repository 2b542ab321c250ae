"""Carries poses over to a skeleton with the same joints and other lengths."""

import numpy as np

from ...geometry.arrays import Array
from ...geometry.rotations import angle_of, dot, matrix_from, quaternion_from, rotate, slerp, smoothstep, yaw_matrix
from ..skeleton import HIPS, Skeleton
from .postures import Posture, leg_hinges

_ALIKE = 0.85  # the ratio of two feet that tip alike


def size_against(own: Skeleton, other: Skeleton) -> float:
    """How many times as long its legs are, from the hips down to the feet. Strides go with that."""
    return _stride(own) / _stride(other)


class Transfer:
    """Bones keep their rotations. While the body is on its feet, those go where the source's do, at the new size."""

    def __init__(self, source: Skeleton, target: Skeleton) -> None:
        self._source, self._target, self.size = source, target, size_against(target, source)
        self._tops, self._ends = target.leg_joints[0], target.leg_joints[2]
        self._feet = [leg.foot for leg in target.legs]
        shifts = target.rest - self.size * source.rest[: len(target.names)]
        self._top_shift, self._foot_shifts = shifts[self._tops].mean(0), shifts[self._feet]
        self._alike = (dot(leg_hinges(source), leg_hinges(target)) > 0) * 1.0  # a bird's leg bends the other way
        # A foot that is long for its leg tips less, or its heel would rise to the knee.
        self._tipping = np.minimum(self.size * _sole_lengths(source) / _sole_lengths(target), 1.0)[:, None]
        self._is_same = np.abs(shifts[target.flesh]).max() < 1e-5 * target.leg_length

    def __call__(self, posture: Posture) -> Posture:
        result = Posture(self._target, self.size * posture.hips, posture.turns.copy())
        if self._is_same:
            return result
        theirs = self.size * posture.points[:, : len(self._target.names)]
        own = result.points
        standing = smoothstep((posture.turns[:, HIPS, 1, 1:2] - 0.1) / 0.4)
        shift = (theirs - own)[:, self._tops].mean(1) + standing * self._top_shift
        result.hips = result.hips + shift
        own = own + shift[:, None]
        # A foot's own heading stays the same while it stands, so its shift cannot make it slip.
        headings = _headings(posture.turns[:, self._feet])
        goals = theirs[:, self._feet] + rotate(headings, self._foot_shifts)
        if self._tipping.min() < _ALIKE:
            level, tipped = quaternion_from(np.stack([headings, posture.turns[:, self._feet]]))
            turns = matrix_from(slerp(tipped, level, standing[:, None] * (1 - self._tipping)))
            for number, foot in enumerate(self._feet):
                result.turns[:, self._target.subtrees[foot]] = turns[:, [number]]
        goals = own[:, self._ends] + standing[:, None] * (goals - own[:, self._feet])
        result.reach(self._target.legs, own, goals, result.hinges(self._target.legs, own, self._alike))
        return result


def _stride(skeleton: Skeleton) -> float:
    return float(np.mean([skeleton.rest[leg.upper, 1] - skeleton.rest[leg.foot, 1] for leg in skeleton.legs]))


def _sole_lengths(skeleton: Skeleton) -> Array:
    return np.array([np.ptp(skeleton.rest[skeleton.subtrees[leg.foot], 2]) + 1e-6 for leg in skeleton.legs])


def _headings(turns: Array) -> Array:
    """Read from the side, which a foot does not tip as it rolls."""
    return yaw_matrix(angle_of(-turns[..., 2, 0], turns[..., 0, 0]))
