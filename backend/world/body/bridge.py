"""From the state to geometry, with no weights: world joints, and one rotation per bone.

A bone's rotation is its turn away from the rest pose, so every rotation is the identity at rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import (
    cross,
    frame_from,
    length,
    matrix_from,
    quaternion_from,
    rotate,
    slerp,
    transposed,
    unit,
    unit_swing,
)
from ..state import PAIR, Layout, local_points, root_rotation
from .skeleton import HIPS, ROOT, STRAIGHT, Skeleton


@dataclass(frozen=True)
class Pose:
    """What an armature plays: translation on the root and the hips only, and a rotation for every bone."""

    root: Array  # (..., 3) world position
    hips: Array  # (..., 3) in the root's frame
    rotations: Array  # (..., P, 4) quaternions, each in its parent's frame; the root's is in the world's

    def __getitem__(self, rows: int | slice | Array | None) -> "Pose":
        return Pose(self.root[rows], self.hips[rows], self.rotations[rows])

    @classmethod
    def stacked(cls, poses: Sequence["Pose"]) -> "Pose":
        """Single poses, as one run of poses."""
        roots = np.array([each.root for each in poses])
        hips = np.array([each.hips for each in poses])
        return cls(roots, hips, np.array([each.rotations for each in poses]))

    def as_stored(self) -> "Pose":
        """With its rotations rounded to the single precision that a take keeps."""
        return Pose(self.root, self.hips, self.rotations.astype(np.float32))

    def widened(self) -> "Pose":
        """A copy in double precision, which the solver needs."""
        return Pose(self.root.astype(float), self.hips.astype(float), self.rotations.astype(float))

    def put(self, rows: int | slice | Array, poses: "Pose") -> None:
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


def world_points(state: Array, origin: Array, body: int, layout: Layout = PAIR) -> Array:
    """World points (T, P, 3) of one body, from states (T, 276) and its root before the first of them."""
    rotations = root_rotation(state, body, layout)
    roots = integrate_roots(origin, rotations, state[:, layout.root_step[body]].astype(float))
    return roots[:, None] + local_points(state, body, layout) @ transposed(rotations)


def fit_rigid(skeleton: Skeleton, points: Array) -> Array:
    """Points (..., P, 3) moved so that every bone has its rest length and every fork its rest shape."""
    bones, forks = _bones(skeleton, points), _forks(skeleton)
    fitted = unit(bones) * skeleton.lengths[:, None]
    turns = _fork_rotations(skeleton, bones).take(forks.of_members, -3)
    fitted[..., forks.members, :] = rotate(turns, skeleton.offsets[forks.members])
    fitted[..., HIPS, :] = bones[..., HIPS, :]
    return points[..., :1, :] + skeleton.ancestry @ fitted


def fit_pose(skeleton: Skeleton, points: Array, root_rotation: Array, rigid: bool = False) -> Pose:
    """The pose that puts the skeleton on `points` (..., P, 3); exactly, if they are rigid. Saying so is quicker."""
    hips = rotate(transposed(root_rotation), points[..., HIPS, :] - points[..., ROOT, :])
    return Pose(points[..., ROOT, :], hips, quaternion_from(bone_turns(skeleton, points, root_rotation, rigid)))


def bone_turns(skeleton: Skeleton, points: Array, root_rotation: Array, rigid: bool = False) -> Array:
    """The rotations of `fit_pose`, as matrices (..., P, 3, 3)."""
    bones, forks = _bones(skeleton, points), _forks(skeleton)
    along, world = unit(bones), np.empty((*points.shape, 3))
    world[..., ROOT, :, :] = root_rotation
    if rigid:
        frames = frame_from(bones.take(forks.first, -2), bones.take(forks.second, -2))
        world[..., skeleton.forks, :, :] = frames @ forks.from_rest
    else:
        world[..., skeleton.forks, :, :] = _fork_rotations(skeleton, bones)
    for level in _levels(skeleton):
        turns = world.take(level.parents, -3)
        turns = unit_swing(rotate(turns, level.rest), along.take(level.tips, -2)) @ turns
        if len(level.limbs):
            upper, lower = along.take(level.middles, -2), along.take(level.ends, -2)
            # A thigh or an upper arm twists so that the knee or elbow bends about its own axis.
            axes = cross(upper, lower) + STRAIGHT * rotate(turns.take(level.limbs, -3), level.hinges)
            turns[..., level.limbs, :, :] = frame_from(upper, axes) @ level.from_rest
        world[..., level.joints, :, :] = turns
    world[..., skeleton.leaves, :, :] = world.take(skeleton.parent_index[skeleton.leaves], -3)
    local = transposed(world.take(skeleton.parent_index, -3)) @ world
    local[..., ROOT, :, :] = root_rotation
    return local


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
    return points - points.take(skeleton.parent_index, -2)


def _fork_rotations(skeleton: Skeleton, bones: Array) -> Array:
    """Kabsch's least-squares rotation (..., F, 3, 3) of each fork's children."""
    covariance = transposed(bones) @ _forks(skeleton).offsets
    left, _, right = np.linalg.svd(covariance.reshape(*covariance.shape[:-1], -1, 3).swapaxes(-3, -2))
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


class _Forks(NamedTuple):
    members: Array  # the joints whose parent is a fork
    of_members: Array  # which fork that is
    offsets: Array  # (P, F * 3) each member's rest offset, in its fork's columns
    first: Array  # per fork, the two children that span the largest area
    second: Array
    from_rest: Array  # the inverse of their frame at rest


@lru_cache(maxsize=32)
def _forks(skeleton: Skeleton) -> _Forks:
    def area(pair: tuple[int, int]) -> float:
        return float(length(cross(*skeleton.offsets[list(pair)]))[0])

    belongs = skeleton.parent_index[:, None] == skeleton.forks
    offsets = (belongs[..., None] * skeleton.offsets[:, None]).reshape(len(belongs), -1)
    first, second = np.array([max(combinations(skeleton.children[fork], 2), key=area) for fork in skeleton.forks]).T
    rest = frame_from(skeleton.offsets[first], skeleton.offsets[second])
    members, of_members = np.nonzero(belongs)
    return _Forks(members, of_members, offsets, first, second, transposed(rest))


class _Level(NamedTuple):
    """Joints with one child that lie equally far below a fork, and the limbs that begin among them."""

    joints: Array
    parents: Array
    tips: Array
    rest: Array  # directions to the tips
    limbs: Array  # places in `joints`
    middles: Array
    ends: Array
    hinges: Array  # axes at rest
    from_rest: Array


@lru_cache(maxsize=32)
def _levels(skeleton: Skeleton) -> list[_Level]:
    levels = []
    for joints, tips in skeleton.chain_levels:
        limbs = [limb for limb in skeleton.limbs if limb.upper in joints]
        rows = np.array([(joints.tolist().index(limb.upper), limb.middle, limb.end) for limb in limbs], int)
        places, middles, ends = rows.reshape(-1, 3).T
        upper, lower = unit(skeleton.offsets[middles]), unit(skeleton.offsets[ends])
        poles = np.array([limb.pole for limb in limbs]).reshape(-1, 3)
        bent = cross(upper, lower)
        axes = np.where(length(bent) < STRAIGHT, cross(poles, upper), bent)
        chain = (joints, skeleton.parent_index[joints], tips, unit(skeleton.offsets[tips]))
        levels.append(_Level(*chain, places, middles, ends, unit(axes), transposed(frame_from(upper, axes))))
    return levels
