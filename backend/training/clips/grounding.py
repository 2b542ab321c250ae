"""Lifts a clip's joints out of the ground, and keeps every bone rigid while it does."""

import numpy as np

from ...world.body.kinematics import move_feet, turn_bone
from ...world.body.skeleton import HIPS, ROOT, Skeleton
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import UP, length, swing, unit
from ...world.terrain.clearance import walkable_heights
from ...world.terrain.terrain import Terrain

_TOLERANCE = 1e-3  # metres


def collide(skeleton: Skeleton, terrain: Terrain, points: Array) -> None:
    """Clear `points` (N, P, 3) of the ground in place: the trunk rises, knees bend, and the rest swings up."""
    depth = _depths(skeleton, terrain, points)
    rows = np.flatnonzero(depth.max(1) > _TOLERANCE)
    if len(rows):
        points[rows] = _cleared(skeleton, terrain, points[rows], depth[rows])


def _depths(skeleton: Skeleton, terrain: Terrain, points: Array) -> Array:
    depth = -walkable_heights(terrain, points, skeleton.thickness, points[:, ROOT])
    depth[:, ROOT] = 0.0
    return depth


def _cleared(skeleton: Skeleton, terrain: Terrain, points: Array, depth: Array) -> Array:
    trunk = np.ones(len(skeleton.names), bool)
    trunk[ROOT] = trunk[skeleton.feet] = trunk[skeleton.swung] = False
    lift = np.maximum(depth[:, trunk].max(1, keepdims=True), 0)
    points[:, HIPS:, 1] += lift
    depth -= lift
    move_feet(skeleton, points, np.maximum(depth[:, skeleton.feet].max(2, keepdims=True), 0) * UP)

    for joint in skeleton.swings if depth[:, skeleton.swung].max(initial=0.0) > _TOLERANCE else ():
        below = skeleton.children[joint]
        # Swinging up moves a point over other ground, so one pass is not enough on a slope.
        for _ in range(3):
            (rows,) = (depth.take(below, 1).max(1) > _TOLERANCE).nonzero()
            if not len(rows):
                break
            deepest = below[depth[rows][:, below].argmax(1)]
            bone = points[rows, deepest] - points[rows, joint]
            moved = points[rows]
            turn_bone(skeleton, moved, joint, swing(bone, _raised(bone, depth[rows, deepest])))
            points[rows], depth[rows] = moved, _depths(skeleton, terrain, moved)
    return points


def _raised(bone: Array, rise: Array) -> Array:
    """`bone` (N, 3) turned upwards in its own vertical plane until its end is `rise` metres higher."""
    size = length(bone)
    height = np.minimum(bone[:, 1:2] + rise[:, None], np.maximum(0.9 * size, bone[:, 1:2]))
    level = unit(bone * [1.0, 0.0, 1.0] + [1e-9, 0.0, 0.0])
    return level * np.sqrt(np.maximum(size**2 - height**2, 0)) + height * UP
