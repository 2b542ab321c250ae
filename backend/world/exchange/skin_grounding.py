"""Bends someone else's rig as little as keeps its own skin out of the ground, with its standing feet held.

Each frame is solved by itself, by damped least squares. So a locked frame depends on no other.
"""

import numpy as np

from ..body.rig_tree import Rig
from ..geometry.arrays import Array
from ..geometry.rotations import UP, about_axis, length, unit
from ..terrain.clearance import walkable_heights
from ..terrain.terrain import Terrain
from .rig_poses import RigPose, RigSkin, outermost

_ROUNDS = 12
# As shares of the hips' height:
_TOLERANCE = 0.003  # the depth that is left alone, up to _DEEPEST
_NEAR = 0.25  # from the ground, beyond which a point is not looked at again
_SOLE_DEPTH = 0.01  # over the lowest point, within which others count as touching
_STANDING = 0.08  # from the ground, at which a foot is no longer held
_DEEPEST = 0.007  # metres. That much is left of a skin whose fitted shapes the solver has kept clear already
_HIPS_GIVE = 0.8  # how far the hips move, for each radian that a joint turns
_DAMPING = 0.3  # with less, a nearly straight limb can fold another way on the next frame
_MOST_TURN = 0.25  # radians a round


class SkinGrounding:
    def __init__(
        self, rig: Rig, skin: RigSkin, joints: list[int], feet: list[int], hip_height: float, fitted: bool = False
    ) -> None:
        """`joints` may turn, and the first of them, the hips, may move too. They are in order, and include the feet."""
        self._joints, self._feet, self._size = joints, feet, hip_height
        self._tolerance = _DEEPEST if fitted else min(_TOLERANCE * hip_height, _DEEPEST)
        self._moves = np.array([np.isin(joints, rig.line(bone)) for bone in joints], float)
        # Each point belongs to the part of the lowest joint above its bone.
        parts = np.full(len(rig.names), -1)
        for number, joint in enumerate(joints):
            parts[rig.subtree(joint)] = number
        kept = outermost(skin.points, parts[skin.owners])
        self._skin = RigSkin(skin.points[kept], skin.weights[kept])
        self._members = (parts[self._skin.owners, None] == np.arange(len(joints))).astype(float)

    def lift(self, posed: RigPose, terrain: Terrain, roots: Array) -> Array:
        """Returns the metres (F, feet) by which each foot had sunk too far."""
        joints, moves, members = self._joints, self._moves, self._members
        points = posed.skinned(self._skin)
        ground = _Ground(terrain, points, members, roots, self._size)
        heights = ground.heights(points, np.arange(len(points)))
        feet = [joints.index(foot) for foot in self._feet]
        soles = np.array([np.where(members @ moves[:, foot] > 0, heights, np.inf).min(1) for foot in feet]).T
        standing, places = np.clip(1 - soles / (_STANDING * self._size), 0, 1), posed.heads[:, self._feet].copy()
        rows = np.flatnonzero(heights.min(1) < -self._tolerance)
        points, heights, bent = points[rows], heights[rows], rows
        for _ in range(_ROUNDS):
            if not len(rows):
                break
            depths = np.maximum(-heights - self._tolerance, 0)
            # Each part is pushed at the middle of what has sunk, which moves smoothly where the deepest point jumps.
            shares = depths[..., None] ** 2 * members
            shares /= np.maximum(shares.sum(1, keepdims=True), 1e-30)
            sunk, at = np.einsum("fp,fpj->fj", depths, shares), shares.swapaxes(1, 2) @ points
            pushed = np.minimum(sunk / (self._tolerance), 1)
            heads, off = posed.heads[rows][:, joints], places[rows] - posed.heads[rows][:, self._feet]
            tasks = [self._rows(heads, at, UP, moves) * pushed[..., None]]
            wanted = [sunk * pushed]
            # A foot that has sunk may rise.
            rising = np.minimum(pushed @ moves[:, feet], 1)
            places[rows, :, 1] += rising * np.maximum(-off[..., 1], 0)
            for axis, hold in zip(np.eye(3), (1, 1 - rising, 1), strict=True):
                tasks.append(self._rows(heads, heads[:, feet], axis, moves[feet]) * (standing[rows] * hold)[..., None])
                wanted.append((places[rows] - heads[:, feet]) @ axis * standing[rows] * hold)
            self._apply(posed, rows, _least_squares(np.concatenate(tasks, 1), np.concatenate(wanted, 1), self._size))
            points = posed.skinned(self._skin, rows)
            heights = ground.heights(points, rows)
            slipped = (length(places[rows] - posed.heads[rows][:, self._feet])[..., 0] * standing[rows]).max(1)
            going = np.maximum(-heights.min(1) - self._tolerance, slipped) > 0.1 * self._tolerance
            rows, points, heights = rows[going], points[going], heights[going]
        if len(bent):  # where bending was not enough, the whole body rises
            points = posed.skinned(self._skin, bent)
            heights = _Ground(terrain, points, members, roots[bent], self._size).heights(points, np.arange(len(bent)))
            posed.shift(joints[0], np.maximum(-heights.min(1) - 2 * self._tolerance, 0)[:, None] * UP, bent)
        return np.maximum(-soles - self._tolerance, 0)

    def soles_astray(self, posed: RigPose, terrain: Terrain, roots: Array) -> Array:
        """(F, feet, 3) how far a sole that is near the ground has been pulled off its foot by its other weights."""
        found = []
        for foot in self._feet:
            own = self._members @ self._moves[:, self._joints.index(foot)] > 0
            if not own.any():
                return np.zeros((len(roots), len(self._feet), 3))
            skin = RigSkin(self._skin.points[own], self._skin.weights[own])
            real, rigid = posed.skinned(skin), posed.carried([foot] * len(skin.points), skin.points)
            lows, heights = (
                np.minimum(walkable_heights(terrain, each, np.zeros(1), roots), self._size) for each in (real, rigid)
            )
            lowest = heights.min(1, keepdims=True)
            touching = np.exp((lowest - heights) / (_SOLE_DEPTH * self._size))
            astray = np.einsum("fp,fpk->fk", touching / touching.sum(1, keepdims=True), real - rigid)
            astray[:, 1] = lows.min(1) - lowest[:, 0]
            found.append(astray * np.clip(1 - lowest / (_STANDING * self._size), 0, 1))
        return np.stack(found, axis=1)

    def _rows(self, heads: Array, points: Array, direction: Array, moves: Array) -> Array:
        """(F, N, 3 + 3J) how far the hips' shift and each joint's turn move the points (F, N, 3) in a direction."""
        turns = np.cross(points[:, :, None] - heads[:, None], direction) * moves[..., None]
        shift = np.broadcast_to(_HIPS_GIVE * self._size * direction, points.shape)
        return np.concatenate([shift, turns.reshape(*points.shape[:2], -1)], axis=2)

    def _apply(self, posed: RigPose, rows: Array, change: Array) -> None:
        change = change.reshape(len(rows), -1, 3)
        change *= np.minimum(1, _MOST_TURN / np.maximum(length(change).max(1, keepdims=True), 1e-12))
        turns = about_axis(unit(change[:, 1:]), length(change[:, 1:])[..., 0])
        for number in reversed(range(len(self._joints))):
            posed.turn(self._joints[number], turns[:, number], rows)
        posed.shift(self._joints[0], _HIPS_GIVE * self._size * change[:, 0], rows)


class _Ground:
    """Asks the terrain only about the parts that are near it."""

    def __init__(self, terrain: Terrain, points: Array, members: Array, roots: Array, size: float) -> None:
        self._terrain, self._roots = terrain, roots
        lowest = np.where(members.T[None] > 0, points[:, None, :, 1], np.inf).argmin(2)
        marks = np.take_along_axis(points, lowest[..., None], axis=1)
        floors = np.nan_to_num(marks[..., 1] - walkable_heights(terrain, marks, np.zeros(1), roots), neginf=-1e9)
        apart = length((points - members @ marks)[..., ::2])[..., 0]
        self._near = (points[..., 1] - floors @ members.T < _NEAR * size + 0.7 * apart) & members.any(1)

    def heights(self, points: Array, rows: Array) -> Array:
        """Metres (F, P) over the ground; infinite for a point that is far from it."""
        near, heights = self._near[rows], np.full(points.shape[:2], np.inf)
        roots = self._roots[rows][np.nonzero(near)[0]]
        heights[near] = walkable_heights(self._terrain, points[near][:, None], np.zeros(1), roots)[:, 0]
        return heights


def _least_squares(rows: Array, wanted: Array, size: float) -> Array:
    damping = (_DAMPING * size) ** 2 * np.eye(rows.shape[1])
    return (rows.swapaxes(1, 2) @ np.linalg.solve(rows @ rows.swapaxes(1, 2) + damping, wanted[..., None]))[..., 0]
