"""From the state to geometry, with no weights: world joints, and one rotation per bone.

A bone's rotation is its turn away from the rest pose, so every rotation is the identity at rest.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from . import state as layout
from .rotations import (
    Array,
    cross,
    frame_from,
    length,
    matrix_from,
    quaternion_from,
    rotate,
    slerp,
    swing,
    transposed,
    unit,
)
from .skeleton import HIPS, ROOT, Skeleton

# Below about this sine of its bend, a limb is too straight to show its hinge and takes its twist from its parent.
_STRAIGHT = 0.2


@dataclass(frozen=True)
class Pose:
    """What an armature plays: translation on the root and the hips only, and a rotation for every bone."""

    root: Array  # (..., 3) world position
    hips: Array  # (..., 3) in the root's frame
    rotations: Array  # (..., P, 4) quaternions, each in its parent's frame; the root's is in the world's

    def __getitem__(self, rows: int | slice | Array) -> "Pose":
        return Pose(self.root[rows], self.hips[rows], self.rotations[rows])

    def put(self, rows: slice | Array, poses: "Pose") -> None:
        self.root[rows], self.hips[rows], self.rotations[rows] = poses.root, poses.hips, poses.rotations

    def blended(self, other: "Pose", share: Array) -> "Pose":
        """The poses `share` (...) of the way to `other`, interpolated in rotations so that no bone shrinks."""
        weight = share[..., None]
        return Pose(
            self.root + weight * (other.root - self.root),
            self.hips + weight * (other.hips - self.hips),
            slerp(self.rotations, other.rotations, weight[..., None]),
        )

    def resampled(self, positions: Array) -> "Pose":
        """The poses at fractional row numbers."""
        before, after, share = neighbours(positions, len(self.root))
        return self[before].blended(self[after], share)


def neighbours(positions: Array, rows: int) -> tuple[Array, Array, Array]:
    """For fractional row numbers: the row before, the row after, and the share of the way between them."""
    before = np.clip(np.floor(positions).astype(int), 0, rows - 1)
    return before, np.minimum(before + (positions > before), rows - 1), positions - before


def integrate_roots(origin: Array, rotations: Array, steps: Array) -> Array:
    """World root positions (T, 3) in metres, from body-frame steps (T, 3)."""
    return np.cumsum(np.concatenate([origin[None], rotate(rotations, steps)]), axis=0)[1:]


def world_points(state: Array, origin: Array, body: int) -> Array:
    """World points (T, P, 3) of one body, from states (T, 276) and its root before the first of them."""
    rotations = layout.root_rotation(state, body)
    roots = integrate_roots(origin, rotations, state[:, layout.ROOT_STEP[body]].astype(float))
    return roots[:, None] + layout.local_points(state, body) @ transposed(rotations)


def fit_rigid(skeleton: Skeleton, points: Array) -> Array:
    """Points (..., P, 3) moved so that every bone has its rest length and every fork its rest shape."""
    bones = _bones(skeleton, points)
    fitted = unit(bones) * skeleton.lengths[:, None]
    fork_of = np.full(len(skeleton.names), -1)
    fork_of[skeleton.forks] = np.arange(len(skeleton.forks))
    fork_of = fork_of[skeleton.parent_index]
    grouped = np.flatnonzero(fork_of >= 0)
    turns = _fork_rotations(skeleton, bones)[..., fork_of[grouped], :, :]
    fitted[..., grouped, :] = rotate(turns, skeleton.offsets[grouped])
    fitted[..., HIPS, :] = bones[..., HIPS, :]
    return points[..., :1, :] + skeleton.ancestry @ fitted


def fit_pose(skeleton: Skeleton, points: Array, root_rotation: Array) -> Pose:
    """The pose that puts the skeleton on `points` (..., P, 3); exactly, if they are rigid."""
    bones = _bones(skeleton, points)
    world = np.empty((*points.shape, 3))
    world[..., ROOT, :, :] = root_rotation
    world[..., skeleton.forks, :, :] = _fork_rotations(skeleton, bones)
    for joints, tips in skeleton.chain_levels:
        turns = world[..., skeleton.parent_index[joints], :, :]
        turns = swing(rotate(turns, skeleton.offsets[tips]), bones[..., tips, :]) @ turns
        limbs, rest_axes, rest_frames = _hinges(skeleton, tuple(joints.tolist()))
        if len(limbs):
            upper, lower = (unit(bones[..., limbs[:, part], :]) for part in (1, 2))
            # A thigh or an upper arm twists so that the knee or elbow bends about its own axis.
            axes = cross(upper, lower) + _STRAIGHT * rotate(turns[..., limbs[:, 0], :, :], rest_axes)
            turns[..., limbs[:, 0], :, :] = frame_from(upper, axes) @ transposed(rest_frames)
        world[..., joints, :, :] = turns
    world[..., skeleton.leaves, :, :] = world[..., skeleton.parent_index[skeleton.leaves], :, :]
    local = transposed(world[..., skeleton.parent_index, :, :]) @ world
    local[..., ROOT, :, :] = root_rotation
    hips = rotate(transposed(root_rotation), bones[..., HIPS, :])
    return Pose(points[..., ROOT, :], hips, quaternion_from(local))


def world_rotations(skeleton: Skeleton, pose: Pose) -> Array:
    """Matrices (..., P, 3, 3) that turn each bone from its rest pose into the world."""
    world = matrix_from(pose.rotations.astype(float))
    for joint, parent in enumerate(skeleton.parents[HIPS:], HIPS):
        world[..., joint, :, :] = world[..., parent, :, :] @ world[..., joint, :, :]
    return world


def pose_points(skeleton: Skeleton, pose: Pose) -> Array:
    """Forward kinematics: world points (..., P, 3)."""
    world = world_rotations(skeleton, pose)
    bones = rotate(world[..., skeleton.parent_index, :, :], skeleton.offsets)
    bones[..., HIPS, :] = rotate(world[..., ROOT, :, :], pose.hips)
    return pose.root[..., None, :] + skeleton.ancestry @ bones


def _bones(skeleton: Skeleton, points: Array) -> Array:
    return points - points[..., skeleton.parent_index, :]


def _fork_rotations(skeleton: Skeleton, bones: Array) -> Array:
    """Kabsch's least-squares rotation (..., F, 3, 3) of each fork's children."""
    members = (skeleton.parent_index == skeleton.forks[:, None]).astype(float)
    outer = (bones[..., :, None] * skeleton.offsets[:, None, :]).reshape(*bones.shape[:-1], 9)
    left, _, right = np.linalg.svd((members @ outer).reshape(*bones.shape[:-2], -1, 3, 3))
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


@lru_cache(maxsize=256)
def _hinges(skeleton: Skeleton, joints: tuple[int, ...]) -> tuple[Array, Array, Array]:
    """Per limb that begins at one of `joints`: its place among them, its middle and end, and its hinge at rest."""
    limbs = [limb for limb in skeleton.limbs if limb.upper in joints]
    rows = np.array([(joints.index(limb.upper), limb.middle, limb.end) for limb in limbs], int).reshape(-1, 3)
    upper, lower = (unit(skeleton.offsets[rows[:, part]]) for part in (1, 2))
    poles, bent = np.array([limb.pole for limb in limbs]).reshape(-1, 3), cross(upper, lower)
    axes = np.where(length(bent) < _STRAIGHT, cross(poles, upper), bent)
    return rows, unit(axes), frame_from(upper, axes)
