"""Raises what is left under the ground of the skin of someone else's rig, one limb at a time.

The solver has cleared the shapes that were fitted to the skin, so little is left, unless the take was made without
this rig. Each frame is treated by itself, so that a locked frame depends on no other.
"""

from collections.abc import Mapping

import numpy as np

from ..body.rigs.rig_tree import Rig
from ..geometry.arrays import Array
from ..geometry.rotations import UP, about_axis, cross, dot, length, unit
from ..terrain.clearance import walkable_heights
from ..terrain.terrain import Terrain
from .rig_poses import RigPose, RigSkin, outermost, reach_with_legs

_ROUNDS = 3
_DEEPEST = 0.007  # metres that the skin may stay under the ground
_SHORT_LEVER = 0.25  # hip heights. A limb hardly turns for a point that is less far to the side of its joint
_STEEPEST = 0.7  # the rise of the ground for each metre from a part's lowest point, for which `_Ground` allows
# As shares of the hips' height:
_TOLERANCE = 0.003  # the depth that is left alone on a rig that the take was not fitted to, up to _DEEPEST
_NEAR = 0.25  # from the ground, beyond which a point is not looked at
_SOLE_DEPTH = 0.01  # over the lowest point, within which others count as touching
_STANDING = 0.08  # from the ground, at which a foot no longer stands


class SkinClearance:
    def __init__(
        self, rig: Rig, skin: RigSkin, joints: list[int], legs: Array, hip_height: float, fitted: bool
    ) -> None:
        """The bones `joints` may turn. They are in order, from the hips. `legs` (N, 3) has thighs, shins and ankles."""
        self._hips = joints[0]
        self._legs = legs
        self._size = hip_height
        self._tolerance = _DEEPEST if fitted else min(_TOLERANCE * hip_height, _DEEPEST)
        parts = np.full(len(rig.names), -1)  # for each bone, the lowest of the joints that carries it
        for joint in joints:
            parts[rig.subtree(joint)] = joint
        kept = outermost(skin.points, parts[skin.owners])
        self._skin = RigSkin(skin.points[kept], skin.weights[kept])
        self._members = (parts[self._skin.owners, None] == joints).astype(float)
        self._carried = {joint: np.isin(self._skin.owners, rig.subtree(joint)) for joint in joints}
        self._limbs = _free_limbs(rig, joints, parts, legs)

    def lift(self, posed: RigPose, terrain: Terrain, roots: Array, emptied: Mapping[int, Array]) -> None:
        """Swing the free limbs up, and raise the feet and the hips. Where that is not enough, the whole body rises.

        `emptied` has hands, each with the frames (F,) on which it has let go of what its skin here includes.
        """
        points = posed.skinned(self._skin)
        ground = _Ground(terrain, points, self._members, roots, self._size)
        for hand, frames in emptied.items():
            ground.leave_out(frames[:, None] & self._carried.get(hand, False))
        depths = self._depths(ground, points)
        for _ in range(_ROUNDS):
            if not depths.any():
                return
            for limb in self._limbs:
                if depths[:, self._carried[limb]].any():
                    self._swing_up(posed, limb, points, depths)
                    points = posed.skinned(self._skin)
                    depths = self._depths(ground, points)
            self._raise_hips_and_feet(posed, depths)
            points = posed.skinned(self._skin)
            depths = self._depths(ground, points)
        left = np.maximum(depths.max(1) - self._tolerance, 0)
        posed.shift(self._hips, left[:, None] * UP)

    def _depths(self, ground: "_Ground", points: Array) -> Array:
        """Metres (F, P) by which the points are further under the ground than they may be."""
        return np.maximum(-ground.heights(points) - self._tolerance, 0)

    def _swing_up(self, posed: RigPose, limb: int, points: Array, depths: Array) -> None:
        """Turn a limb about its first joint, to raise the middle of what has sunk."""
        own = self._carried[limb]
        weights = depths[:, own, None] ** 2
        middle = (weights * points[:, own]).sum(1) / np.maximum(weights.sum(1), 1e-30)
        axis = cross(middle - posed.heads[:, limb], UP)  # as long as the level lever
        angle = depths[:, own].max(1) * length(axis)[:, 0] / (dot(axis, axis)[:, 0] + (_SHORT_LEVER * self._size) ** 2)
        posed.turn(limb, about_axis(unit(axis), angle))

    def _raise_hips_and_feet(self, posed: RigPose, depths: Array) -> None:
        """Each foot rises out of the ground by itself, and the hips rise for the legs and the trunk."""
        ankles = self._legs[:, 2].tolist()
        feet = np.stack([depths[:, self._carried[ankle]].max(1, initial=0.0) for ankle in ankles], axis=1)
        is_apart = np.any([self._carried[bone] for bone in (*ankles, *self._limbs)], axis=0)
        trunk = depths[:, ~is_apart].max(1, initial=0.0)[:, None]
        posed.shift(self._hips, trunk * UP)
        reach_with_legs(posed, self._legs, (feet - trunk)[..., None] * UP, self._hips, max_drop=0.0)

    def soles_astray(self, posed: RigPose, feet: list[int], terrain: Terrain, roots: Array) -> Array:
        """(F, feet, 3) how far a sole that is near the ground has been pulled off its foot by its other weights."""
        if not all(self._carried[foot].any() for foot in feet):
            return np.zeros((len(roots), len(feet), 3))
        return np.stack([self._sole_astray(posed, foot, terrain, roots) for foot in feet], axis=1)

    def _sole_astray(self, posed: RigPose, foot: int, terrain: Terrain, roots: Array) -> Array:
        own = self._carried[foot]
        skin = RigSkin(self._skin.points[own], self._skin.weights[own])
        real = posed.skinned(skin)
        rigid = posed.carried([foot] * len(skin.points), skin.points)
        real_heights = np.minimum(walkable_heights(terrain, real, np.zeros(1), roots), self._size)
        heights = np.minimum(walkable_heights(terrain, rigid, np.zeros(1), roots), self._size)
        lowest = heights.min(1, keepdims=True)
        touching = np.exp((lowest - heights) / (_SOLE_DEPTH * self._size))
        astray = np.einsum("fp,fpk->fk", touching / touching.sum(1, keepdims=True), real - rigid)
        astray[:, 1] = real_heights.min(1) - lowest[:, 0]
        return astray * np.clip(1 - lowest / (_STANDING * self._size), 0, 1)


def on_rows(terrain: Terrain, rows: Array) -> Terrain:
    """Of a terrain that is on a frame for each pose, return the view for these rows of the poses."""
    return terrain.on(terrain.frames[rows]) if terrain.frames.ndim else terrain


def _free_limbs(rig: Rig, joints: list[int], parts: Array, legs: Array) -> list[int]:
    """The first joint of each branch that has no leg, such as a tail, an arm or the neck. The outermost come first."""
    above = {joint: parts[rig.parents[joint]] for joint in joints[1:]}
    forks = list(above.values())
    in_legs = {bone for thigh, _, ankle in legs.tolist() for bone in (*rig.line(ankle), *rig.subtree(thigh))}
    return [joint for joint in reversed(above) if forks.count(above[joint]) > 1 and joint not in in_legs]


class _Ground:
    """Asks the terrain only about the points that were near it at first."""

    def __init__(self, terrain: Terrain, points: Array, members: Array, roots: Array, size: float) -> None:
        """`members` (P, J) says to which part each of the `points` (F, P, 3) belongs."""
        self._terrain = terrain
        lowest = np.where(members.T[None] > 0, points[:, None, :, 1], np.inf).argmin(2)
        marks = np.take_along_axis(points, lowest[..., None], axis=1)
        floors = np.nan_to_num(marks[..., 1] - walkable_heights(terrain, marks, np.zeros(1), roots), neginf=-1e9)
        apart = length((points - members @ marks)[..., ::2])[..., 0]
        over_floor = points[..., 1] - floors @ members.T
        self._near = (over_floor < _NEAR * size + _STEEPEST * apart) & members.any(1)
        self._roots = roots

    def leave_out(self, points: Array) -> None:
        """Take these points (F, P) to be far from it."""
        self._near &= ~points

    def heights(self, points: Array) -> Array:
        """Metres (F, P) over the ground; infinite for a point that is far from it."""
        heights = np.full(points.shape[:2], np.inf)
        near = points[self._near][:, None]
        rows = np.nonzero(self._near)[0]
        heights[self._near] = walkable_heights(on_rows(self._terrain, rows), near, np.zeros(1), self._roots[rows])[:, 0]
        return heights
