"""Someone else's rig in a run of poses, its skin, and legs that reach for a place."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..body.kinematics import place_feet
from ..body.rigs.rig_tree import Rig
from ..body.skeleton import HIPS, ROOT, Leg, Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import rotate, swing

_DIRECTIONS = 100
_FEW = 1000  # points, all of which are kept


@dataclass(frozen=True, eq=False)
class RigSkin:
    points: Array  # (P, 3) at rest
    weights: Array  # (P, B), of which each row adds up to 1

    @cached_property
    def owners(self) -> Array:
        """(P,) the bone that moves each point most."""
        return self.weights.argmax(1)


def outermost(points: Array, owners: Array) -> Array:
    """The numbers of the points that stick out furthest, in any direction, among their owner's."""
    if len(points) <= _FEW:
        return np.arange(len(points))
    heights = np.linspace(-1, 1, _DIRECTIONS)
    angles = np.arange(_DIRECTIONS) * np.pi * (3 - 5**0.5)  # steps of the golden angle
    radii = np.sqrt(1 - heights**2)
    directions = np.array([radii * np.cos(angles), heights, radii * np.sin(angles)])
    groups = (np.flatnonzero(owners == owner) for owner in np.unique(owners))
    return np.unique(np.concatenate([group[(points[group] @ directions).argmax(0)] for group in groups]))


class RigPose:
    def __init__(self, rig: Rig, turns: Array, placed: dict[int, Array]) -> None:
        """`turns` (F, B, 3, 3) lead from the rest pose into the world. The `placed` bones have their heads (F, 3)."""
        self.rig, self.turns, self.heads = rig, turns, np.empty((*turns.shape[:2], 3))
        for bone, parent in enumerate(rig.parents):
            if bone in placed:
                self.heads[:, bone] = placed[bone]
            elif parent < 0:
                self.heads[:, bone] = rig.heads[bone]
            else:
                offset = rig.heads[bone] - rig.heads[parent]
                self.heads[:, bone] = self.heads[:, parent] + turns[:, parent] @ offset

    def copy(self) -> "RigPose":
        return RigPose(self.rig, self.turns.copy(), dict(enumerate(self.heads.swapaxes(0, 1))))

    def carried(self, bones: Sequence[int], points: Array) -> Array:
        """(F, N, 3) where each of the bones takes its point (N, 3) of the rest pose."""
        own = list(bones)
        return self.heads[:, own] + rotate(self.turns[:, own], points - self.rig.heads[own])

    def skinned(self, skin: RigSkin, rows: Array | slice = slice(None)) -> Array:
        """(F, P, 3)"""
        bones = np.flatnonzero(skin.weights.any(0))
        local = np.concatenate(
            [skin.points[:, None] - self.rig.heads[bones], np.ones((len(skin.points), len(bones), 1))], 2
        )
        moves = np.concatenate([self.turns[rows][:, bones], self.heads[rows][:, bones, :, None]], axis=3)
        return np.tensordot(moves, local * skin.weights[:, bones, None], ([1, 3], [1, 2])).swapaxes(1, 2)

    def turn(self, bone: int, by: Array, rows: Array | slice = slice(None)) -> None:
        """Turns a bone and all under it about its head, by matrices (F, 3, 3) in the world."""
        at = np.ix_(np.arange(len(self.heads))[rows], np.array(self.rig.subtree(bone)))
        pivot = self.heads[rows, bone][:, None]
        self.heads[at] = pivot + (self.heads[at] - pivot) @ by.swapaxes(1, 2)
        self.turns[at] = by[:, None] @ self.turns[at]

    def shift(self, bone: int, by: Array, rows: Array | slice = slice(None)) -> None:
        self.heads[np.ix_(np.arange(len(self.heads))[rows], np.array(self.rig.subtree(bone)))] += by[:, None]


def reach_with_legs(posed: RigPose, legs: Array, shifts: Array, hips: int, max_drop: float) -> None:
    """Moves the feet of `legs` (N, 3) by `shifts` (F, N, 3) without turning them. The hips come down if they must."""
    joints = posed.heads[:, legs]
    # A straight leg bends towards its toe.
    ahead = np.cross(joints[:, 0, 0] - joints[:, -1, 0], [0.0, 1.0, 0.0])
    before = np.concatenate([joints, joints[:, :, 2:] + ahead[:, None, None]], axis=2)
    points = np.concatenate([posed.heads[:, [hips, hips]], before.reshape(len(joints), -1, 3)], axis=1)
    place_feet(_legs_alone(len(legs)), points, shifts, max_drop)
    posed.shift(hips, points[:, HIPS] - posed.heads[:, hips])
    after = points[:, 2:].reshape(before.shape)
    for leg, (upper, middle, end) in enumerate(legs.tolist()):
        foot = posed.turns[:, end].copy()
        for part, (bone, child) in enumerate(((upper, middle), (middle, end))):
            now = posed.heads[:, child] - posed.heads[:, bone]
            posed.turn(bone, swing(now, after[:, leg, part + 1] - after[:, leg, part]))
        posed.turn(end, foot @ posed.turns[:, end].swapaxes(1, 2))


def _legs_alone(count: int) -> Skeleton:
    """Root, hips, and four points a leg: all that `place_feet` looks at."""
    firsts, size = range(2, 2 + 4 * count, 4), 2 + 4 * count
    parents = (-1, ROOT, *(parent for first in firsts for parent in (HIPS, first, first + 1, first + 2)))
    legs = tuple(Leg(first, first + 1, first + 2, (0.0, 0.0, 1.0), first + 2, first + 3) for first in firsts)
    return Skeleton(tuple(map(str, range(size))), parents, np.zeros((size, 3)), np.zeros(size), legs, (), (), ())
