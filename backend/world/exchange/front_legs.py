"""Legs that the body does not have. Each pair steps with the pair behind it, crosswise, as in a trot."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..body.bridge import Pose, pose_points, world_rotations
from ..body.rigs.anatomy import other_legs, sideways
from ..body.rigs.rig_tidying import without_helpers
from ..body.rigs.rig_tree import Rig
from ..body.skeleton import HIPS, ROOT, Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import (
    LEVEL,
    UP,
    angle_of,
    length,
    matrix_from,
    quaternion_from,
    rotate,
    slerp,
    smoothstep,
    swing,
    transposed,
    unit,
    yaw_matrix,
    yaw_of,
)
from ..geometry.rows import Rows
from ..terrain.terrain import Terrain
from .rig_poses import RigPose, reach_with_legs

_STILL = 0.001  # of the leg's length, a frame
# Leg lengths under the hind feet:
_LEAVING = 0.1
_FLOWN = 0.6
_PUSHED = 4.0  # times the root's height, that the feet count for at most: those of a body on its back are not flying
_STRAIGHT = 0.97  # of its length, the most that a leg is stretched
_STRIDE = 0.55  # of a leg's height: the furthest that its foot stays from under its shoulder


@dataclass(frozen=True, eq=False)
class Paws(Rows):
    ankles: Array  # (F, N, 3)
    floors: Array  # (F,) the height of the ground under the foremost pair
    facing: Array  # (F, 3, 3)
    crouch: Array  # (F,) the hips' height, as a share of that at rest
    flown: Array  # (F,) how far the body is in the air, where these legs have nothing to stand on


class FrontLegs:
    def __init__(self, standing: Rig, facing: Array, hind: Array, mapped: Mapping[int, int], floor: float) -> None:
        """`standing` is the rig after the turn `facing`. A limb that plays one of the body's is left to that."""
        plain = without_helpers(standing)
        names, numbers = standing.names, {name: number for number, name in enumerate(plain.names)}
        known = [[numbers[names[bone]] for bone in leg] for leg in hind if all(names[b] in numbers for b in leg)]
        found = [[names.index(plain.names[bone]) for bone in leg] for leg in other_legs(plain, known)] if known else []
        self._hips, self._standing, self._facing, self._floor = mapped[HIPS], standing, facing, floor
        sides, taken = sideways(standing), set(mapped.values())
        found = [leg for leg in found if not taken.intersection(leg) and standing.below(self._hips, leg[0])]
        left, right = ([leg for leg in found if sides[leg[0]] == side] for side in (1, -1))
        pairs = list(zip(left, right, strict=False))
        self.legs = [leg for leg, _ in pairs] + [leg for _, leg in pairs]
        self._follows = [(side + number + 1) % 2 for side in range(2) for number in range(len(pairs))]
        self._middle = standing.heads[hind[:, 0]].mean(0)
        self._foremost = list(pairs[-1]) if pairs else []
        spine = standing.below(self._hips, standing.fork(*(leg[0] for leg in pairs[-1]))) if pairs else []
        self._waist = next((b for b in spine if b in taken and b not in standing.line(hind[0, 0])), None)
        self._neck = next((bone for bone in standing.subtree(spine[-1])[1:] if bone in taken), None) if spine else None

    def paths(self, skeleton: Skeleton, pose: Pose, size: float, terrain: Terrain) -> Paws:
        """Plan where the extra feet go on each frame.

        While a hind foot stands, so does its partner, at the mean of the places where it would hang.
        """
        points = pose_points(skeleton, pose)
        turns = world_rotations(skeleton, pose)
        root = points[:, ROOT]
        middle = points[:, skeleton.leg_joints[0]].mean(1)
        across = (points[:, skeleton.leg_joints[0, 0]] - points[:, skeleton.leg_joints[0, 1]]) * LEVEL
        facing = yaw_matrix(
            np.where(
                length(across)[:, 0] > 0.05 * skeleton.leg_length,
                angle_of(-across[:, 2], across[:, 0]),
                yaw_of(turns[:, ROOT]),
            )
        )
        rest = self._standing.heads[[leg[2] for leg in self.legs]]
        under = (middle[:, None] + rotate(facing[:, None], rest - self._middle)) * LEVEL
        ankles = np.empty_like(under)
        floors = np.empty(under.shape[:2])
        for number, (leg, hind) in enumerate(zip(self.legs, self._follows, strict=True)):
            toe = points[:, skeleton.toes[hind]]
            drift = _drift(terrain, toe, root)
            hanging = under[:, number] - drift
            away = _stepping(hanging, toe - drift, _STILL * skeleton.leg_length) - hanging
            most = _STRIDE * (self._standing.heads[leg[0], 1] - self._floor)
            place = under[:, number] + unit(away) * np.minimum(length(away), most)
            floors[:, number], behind = (_ground(terrain, each, root) for each in (place, toe))
            lift = size * np.maximum(toe[:, 1] - skeleton.rest[skeleton.toes[hind], 1] - behind, 0)
            ankles[:, number] = place + (floors[:, number] + lift + rest[number, 1] - self._floor)[:, None] * UP
        front = _ground(terrain, under[:, [self.legs.index(leg) for leg in self._foremost]].mean(1), root)
        crouch = np.minimum((middle[:, 1] - root[:, 1]) / skeleton.leg_length, 1.0)
        return Paws(ankles, front, facing, crouch, _flown(skeleton, points, terrain))

    def step(self, posed: RigPose, paws: Paws) -> None:
        """Put the paws on their places. As a body leaves the ground, they go back to where its pose has them."""
        hanging = posed.copy() if paws.flown.any() else None
        self._stand(posed, paws)
        if hanging is None:
            return
        rows = np.flatnonzero(paws.flown)
        standing, flying = quaternion_from(np.stack([posed.turns[rows], hanging.turns[rows]]))
        turns = slerp(standing, flying, paws.flown[rows, None, None])
        posed.turns[rows] = matrix_from(turns)
        rig = posed.rig
        for bone in rig.subtree(self._hips)[1:]:
            above, heads = rig.parents[bone], hanging.heads[rows]
            offsets = rotate(transposed(hanging.turns[rows, above]), heads[:, bone] - heads[:, above])
            posed.heads[rows, bone] = posed.heads[rows, above] + rotate(posed.turns[rows, above], offsets)

    def _stand(self, posed: RigPose, paws: Paws) -> None:
        """Brings the chest to its height over the paws, and the paws to their places. The neck keeps its aim."""
        shoulders, legs = [leg[0] for leg in self._foremost], np.array(self.legs)
        if self._waist is not None:
            height = paws.floors + paws.crouch * (self._standing.heads[shoulders, 1].mean() - self._floor)
            self._level(posed, self._waist, paws.facing[..., 2], height)
            # It comes down further where a straight leg would not reach.
            reach = _STRAIGHT * length(np.diff(self._standing.heads[legs], axis=1)).sum(1)[:, 0]
            apart = posed.heads[:, legs[:, 0]] - paws.ankles
            upright = np.sqrt(np.maximum(reach**2 - length(apart * LEVEL)[..., 0] ** 2, (0.5 * reach) ** 2))
            drop = np.maximum(apart[..., 1] - upright, 0).max(1)
            self._level(posed, self._waist, paws.facing[..., 2], posed.heads[:, shoulders, 1].mean(1) - drop)
        for end in legs[:, 2].tolist():
            posed.turn(end, paws.facing @ self._facing @ posed.turns[:, end].swapaxes(1, 2))
        reach_with_legs(posed, legs, paws.ankles - posed.heads[:, legs[:, 2]], self._hips, 0.0)

    def _level(self, posed: RigPose, waist: int, forward: Array, height: Array) -> None:
        now = posed.heads[:, [leg[0] for leg in self._foremost]].mean(1) - posed.heads[:, waist]
        rise = np.clip((height - posed.heads[:, waist, 1])[:, None] / length(now), -0.7, 0.7)
        level = swing(now, forward * np.sqrt(1 - rise**2) + rise * UP)
        posed.turn(waist, level)
        if self._neck is not None:
            posed.turn(self._neck, level.swapaxes(1, 2))


def _flown(skeleton: Skeleton, points: Array, terrain: Terrain) -> Array:
    """From 0 to 1 (F,), as the feet leave the ground together with the root."""
    root = points[:, ROOT]
    height = np.nan_to_num(root[:, 1] - terrain.ground(root, root[:, 1]).height) / skeleton.leg_length
    toes = points[:, skeleton.toes, 1] - skeleton.rest[skeleton.toes, 1] - root[:, 1, None]
    lowest = np.minimum(toes.min(1) / skeleton.leg_length, _PUSHED * height) + height
    return smoothstep((lowest - _LEAVING) / (_FLOWN - _LEAVING))


def _ground(terrain: Terrain, points: Array, root: Array) -> Array:
    """Over a hole, or on the top of a wall, it is level with the root."""
    heights = terrain.ground(points, root[:, 1]).height
    return np.where(np.abs(heights - root[:, 1]) <= length((points - root) * LEVEL)[:, 0] + 0.1, heights, root[:, 1])


def _drift(terrain: Terrain, points: Array, root: Array) -> Array:
    """Return how far (F, 3) moving ground under the points has carried them sideways since the first frame."""
    if not terrain.frames.ndim:
        return np.zeros_like(points)
    movers = terrain.ground(points, root[:, 1]).mover
    steps = (terrain.carried(points, movers, terrain.frames + 1) - points) * LEVEL
    return np.cumsum(steps, axis=0) - steps


def _stepping(under: Array, toe: Array, still: float) -> Array:
    """`under` (F, 3), held while the toe is still, and eased from one hold to the next."""
    moved = length(np.diff(toe * LEVEL, axis=0))[:, 0] > still
    stances = np.cumsum(np.r_[False, moved])
    counts = np.bincount(stances)
    holds = np.array([np.bincount(stances, column) for column in under.T]).T / counts[:, None]
    known = np.flatnonzero((counts[stances] > 2) | np.isin(np.arange(len(toe)), (0, len(toe) - 1)))
    at = np.interp(np.arange(len(toe)), known, np.arange(len(known)))
    before = np.floor(at).astype(int)
    start, end = (holds[stances[known[each]]] for each in (before, np.minimum(before + 1, len(known) - 1)))
    return start + smoothstep(at - before)[:, None] * (end - start)
