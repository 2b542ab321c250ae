"""Boxes: how far a point is from one, and where a hand takes hold of one."""

from collections.abc import Sequence
from enum import Enum
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from .arrays import Array
from .rotations import length, matrix_from, rotate, transposed, unit

CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))
_HANDFUL = 0.16  # metres, which no side of something that lies in the fist passes
_SLENDER = 2.5  # times its width, from which a box is as long as a rod
_ROD_GRIP = 0.6  # of the way from a rod's middle to its end
_SHORTEST_EDGE = 0.4  # of the longest side, for an edge that a hand takes
_FINGER = 0.015  # metres inside an edge, at which the middle of the fist lies


class Box(NamedTuple):
    """One box, or several alike if `centre` and `turn` have leading axes."""

    centre: Array  # (..., 3)
    turn: Array  # (..., 3, 3) from its own axes into the world's
    half: Array  # (3,) metres from its centre to its faces

    @classmethod
    def at(cls, row: Array, size: tuple[float, ...]) -> "Box":
        """From a `row` of a track: a centre and a quaternion."""
        return cls(row[..., :3], matrix_from(row[..., 3:]), np.array(size) / 2)

    @classmethod
    def stacked(cls, boxes: Sequence["Box"]) -> "Box":
        """Several of any sizes, for their distances alone."""
        centres, turns, halves = map(np.array, zip(*boxes, strict=True))
        return cls(centres, turns, halves[:, None])

    def placed(self, points: Array) -> Array:
        """Points (K, 3) in its own axes, as (..., K, 3) in the world."""
        return self.centre[..., None, :] + rotate(self.turn[..., None, :, :], points)

    def distances(self, points: Array) -> tuple[Array, Array]:
        """Metres (..., K) from its surface to `points` (K, 3), negative inside, and its normal (..., K, 3) there."""
        turn = self.turn[..., None, :, :]
        own = rotate(transposed(turn), points - self.centre[..., None, :])
        beyond = np.abs(own) - self.half
        outside = np.maximum(beyond, 0.0)
        deepest = beyond.max(-1, keepdims=True)
        normals = np.where(deepest > 0, outside, beyond == deepest) * np.where(own < 0, -1.0, 1.0)
        return (length(outside) + np.minimum(deepest, 0.0))[..., 0], rotate(turn, unit(normals))

    def gaps(self, points: Array) -> Array:
        """The metres of `distances` without the normals, which is several times as quick."""
        x, y, z = (points[:, axis] - self.centre[..., axis, None] for axis in range(3))
        squared: Array = np.zeros(x.shape)
        deepest: Array = np.full(x.shape, -np.inf)
        for axis in range(3):
            per_x, per_y, per_z = (self.turn[..., row, axis, None] for row in range(3))
            beyond = np.abs(per_x * x + per_y * y + per_z * z) - self.half[..., axis]
            squared = squared + np.maximum(beyond, 0.0) ** 2
            deepest = np.maximum(deepest, beyond)
        return np.sqrt(squared) + np.minimum(deepest, 0.0)

    def distances_to_nearest(self, points: Array) -> tuple[Array, Array]:
        """Of `stacked` boxes: the metres (K,) from each of the `points` (K, 3) to the nearest, and its normal."""
        nearest = self.gaps(points).argmin(0)
        boxes = Box(self.centre[nearest], self.turn[nearest], self.half[nearest])
        distances, normals = boxes.distances(points[:, None])
        return distances[:, 0], normals[:, 0]


class Build(Enum):
    """How a box is held."""

    HANDFUL = "by its middle"
    ROD = "near one end, as a sword is"
    BULKY = "by an edge"


def build_of(size: tuple[float, ...]) -> Build:
    _, width, longest = sorted(size)
    if longest <= _HANDFUL:
        return Build.HANDFUL
    return Build.ROD if longest >= _SLENDER * width and width <= _HANDFUL else Build.BULKY


def grips_of(size: tuple[float, ...]) -> Array:
    """The places (K, 3) in a box's own axes at which the middle of a fist may hold it."""
    half, build = np.array(size) / 2, build_of(size)
    if build is Build.HANDFUL:
        return np.zeros((1, 3))
    if build is Build.ROD:
        along = np.eye(3)[half.argmax()] * half * _ROD_GRIP
        return np.array([along, -along])
    inside = np.maximum(half - _FINGER, half / 2)
    edges = np.array(sorted({edge for signs in product((-1, 1), repeat=2) for edge in permutations((0, *signs))}))
    is_long_enough = half[np.abs(edges).argmin(1)] >= _SHORTEST_EDGE * half.max()
    return edges[is_long_enough] * inside


def reach_of(size: tuple[float, ...]) -> float:
    """Metres that a box surely reaches from the fist that holds it."""
    corners = CORNERS * np.array(size) / 2
    return float(length(corners - grips_of(size)[:, None]).max(1).min())
