"""Poses with every bone's rotation in the root's frame, where a limb can be moved without turning what it carries."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ...geometry.arrays import Array
from ...geometry.rotations import (
    clamp,
    cross,
    dot,
    frame_from,
    length,
    matrix_from,
    quaternion_from,
    rotate,
    transposed,
    unit,
    unit_swing,
)
from ..skeleton import HIPS, ROOT, STRAIGHT, Limb, Skeleton

LONGEST = 0.99  # of a limb's length
TIGHTEST = 0.1  # of its shorter bone, by which it stays longer than when it is quite folded


class Posture:
    """F poses of one skeleton."""

    def __init__(self, skeleton: Skeleton, hips: Array, turns: Array) -> None:
        """`turns` (F, P, 3, 3) may have more joints than the skeleton, if that is without its body's weapon."""
        self.skeleton, self.hips, self.turns = skeleton, hips, turns[:, : len(skeleton.names)]

    @classmethod
    def of(cls, skeleton: Skeleton, hips: Array, rotations: Array) -> "Posture":
        """From quaternions (F, P, 4), each in its parent's frame."""
        turns = matrix_from(rotations[:, : len(skeleton.names)])
        turns[:, ROOT] = np.eye(3)
        for joints, parents in _levels(skeleton):
            turns[:, joints] = turns[:, parents] @ turns[:, joints]
        return cls(skeleton, hips, turns)

    @property
    def rotations(self) -> Array:
        return quaternion_from(transposed(self.turns[:, self.skeleton.parent_index]) @ self.turns)

    @property
    def points(self) -> Array:
        bones = rotate(self.turns[:, self.skeleton.parent_index], self.skeleton.offsets)
        bones[:, HIPS] = self.hips
        return self.skeleton.ancestry @ bones

    def hinges(self, limbs: Sequence[Limb], points: Array, trusted: Array | float = 1.0) -> Array:
        """(F, N, 3) the axes about which the limbs bend. Where a bend is not `trusted` (N, 1), the upper bone tells."""
        (upper, middle, end), rest = _joints(limbs), hinges_at_rest(self.skeleton, tuple(limbs))
        bent = cross(unit(points[:, middle] - points[:, upper]), unit(points[:, end] - points[:, middle]))
        return unit(trusted * bent + STRAIGHT * rotate(self.turns[:, upper], rest))

    def reach(self, limbs: Sequence[Limb], points: Array, goals: Array, hinges: Array) -> None:
        """Two-bone IK, from the present `points`: each limb's end goes as near to its goal (F, N, 3) as it can."""
        upper, middle, end = _joints(limbs)
        skeleton = self.skeleton
        first = skeleton.lengths[middle, None]
        second = skeleton.lengths[end, None]
        now = points[:, end] - points[:, upper]
        aim = unit(goals - points[:, upper])
        longest = np.maximum(LONGEST * (first + second), length(now))
        span = clamp(
            length(goals - points[:, upper]), np.abs(first - second) + TIGHTEST * np.minimum(first, second), longest
        )
        hinges = rotate(unit_swing(unit(now), aim), hinges)
        hinges = unit(hinges - dot(hinges, aim) * aim)
        along = (span**2 + first**2 - second**2) / (2 * span)
        knee = along * aim - np.sqrt(np.maximum(first**2 - along**2, 0)) * cross(hinges, aim)
        from_rest = _from_rest(skeleton, tuple(limbs))
        self.turns[:, upper] = frame_from(knee, hinges) @ from_rest[0]
        self.turns[:, middle] = frame_from(span * aim - knee, hinges) @ from_rest[1]

    def place_end(self, limb: Limb, goals: Array, pole: Array) -> None:
        """Put a limb's end on `goals` (F, 3) however it lies now, with its knee or elbow towards the `pole`."""
        points = self.points
        way = goals - points[:, limb.upper]
        points[:, limb.end] = points[:, limb.upper] + 1e-3 * unit(way)
        self.reach([limb], points, goals[:, None], unit(cross(pole, way))[:, None])


def leg_hinges(skeleton: Skeleton) -> Array:
    return hinges_at_rest(skeleton, skeleton.legs)


@lru_cache(maxsize=128)
def hinges_at_rest(skeleton: Skeleton, limbs: tuple[Limb, ...]) -> Array:
    """(N, 3) the axes about which the limbs bend. For one that is straight, its pole tells."""
    _, middles, ends = _joints(limbs)
    poles = np.array([limb.pole for limb in limbs])
    upper, lower = unit(skeleton.offsets[middles]), unit(skeleton.offsets[ends])
    bent = cross(upper, lower)
    return unit(np.where(length(bent) < STRAIGHT, cross(poles, upper), bent))


@lru_cache(maxsize=128)
def _from_rest(skeleton: Skeleton, limbs: tuple[Limb, ...]) -> Array:
    bones = skeleton.offsets[_joints(limbs)[1:]]
    return transposed(frame_from(bones, hinges_at_rest(skeleton, limbs)))


def _joints(limbs: Sequence[Limb]) -> Array:
    return np.array([(limb.upper, limb.middle, limb.end) for limb in limbs]).T


@lru_cache(maxsize=64)
def _levels(skeleton: Skeleton) -> list[tuple[Array, Array]]:
    depths = skeleton.ancestry.sum(1)
    levels = (np.flatnonzero(depths == depth) for depth in np.unique(depths)[2:])
    return [(joints, skeleton.parent_index[joints]) for joints in levels]
