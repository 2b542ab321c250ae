"""The ground collider: lifts what is under the ground, and keeps every bone rigid while it does."""

import numpy as np

from .clearance import walkable_heights
from .kinematics import move_foot, turn_bone
from .rotations import UP, Array, length, swing, unit
from .skeleton import HIPS, ROOT, Skeleton
from .terrain import Terrain

_TOLERANCE = 1e-3  # metres


def collide(skeleton: Skeleton, terrain: Terrain, points: Array) -> None:
    """Clear `points` (N, P, 3) of the ground in place: the trunk rises, knees bend, and the rest swings up."""

    def depths(rows: Array | slice = slice(None)) -> Array:
        return -walkable_heights(terrain, points[rows], skeleton.thickness, points[rows, ROOT])

    depth = depths()
    depth[:, ROOT] = 0.0
    if depth.max() <= _TOLERANCE:
        return
    depth[depth.max(1) <= _TOLERANCE] = 0.0  # a row's result must not depend on which rows come with it

    feet = [skeleton.subtrees[leg.end] for leg in skeleton.legs]
    trunk = np.ones(len(skeleton.names), bool)
    trunk[np.concatenate([[ROOT], *feet, *(skeleton.children[joint] for joint in skeleton.swings)])] = False
    lift = np.maximum(depth[:, trunk].max(1, keepdims=True), 0)
    points[:, HIPS:, 1] += lift
    depth -= lift

    for leg, foot in zip(skeleton.legs, feet, strict=True):
        move_foot(skeleton, points, leg, np.maximum(depth[:, foot].max(1, keepdims=True), 0) * UP)

    for joint in skeleton.swings:
        below = skeleton.children[joint]
        # Swinging up moves a point over other ground, so one pass is not enough on a slope.
        for _ in range(3):
            rows = np.flatnonzero(depth[:, below].max(1) > _TOLERANCE)
            if not len(rows):
                break
            deepest = below[depth[rows][:, below].argmax(1)]
            bone = points[rows, deepest] - points[rows, joint]
            moved = points[rows]
            turn_bone(skeleton, moved, joint, swing(bone, _raised(bone, depth[rows, deepest])))
            points[rows] = moved
            depth[rows] = depths(rows)


def _raised(bone: Array, rise: Array) -> Array:
    """`bone` (N, 3) turned upwards in its own vertical plane until its end is `rise` metres higher."""
    size = length(bone)
    height = np.minimum(bone[:, 1:2] + rise[:, None], np.maximum(0.9 * size, bone[:, 1:2]))
    level = unit(bone * [1.0, 0.0, 1.0] + [1e-9, 0.0, 0.0])
    return level * np.sqrt(np.maximum(size**2 - height**2, 0)) + height * UP
