"""The surfaces that the painter learns to draw: an artist's skinned mesh, bound to a pack's skeleton and coloured."""

from dataclasses import dataclass

import numpy as np

from ...world.body.body_mesh import BodyMesh, build_mesh
from ...world.body.capsules import closest_between
from ...world.body.skeleton import HIPS, Skeleton
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import length, rotate
from ..rigs.recipe import Recipe
from ..rigs.rig_motion import RigMotion
from ..rigs.rigging import recipe_joints

_INFLUENCES = 4


@dataclass(frozen=True)
class Skin:
    vertices: Array  # (V, 3) metres, in the rest pose
    triangles: Array
    joints: Array  # (V, K)
    weights: Array  # (V, K)
    colours: Array  # (N, 3) per triangle

    def posed(self, skeleton: Skeleton, points: Array, turns: Array) -> Array:
        moved = points[self.joints] + rotate(turns[self.joints], self.vertices[:, None] - skeleton.rest[self.joints])
        return (moved * self.weights[..., None]).sum(1)


def generated_skin(skeleton: Skeleton) -> Skin:
    """The body that the armatures wear, for one that has no artist's mesh."""
    return _part_of(build_mesh(skeleton), slice(None))


def artists_skin(recipe: Recipe, rig: RigMotion, skeleton: Skeleton) -> Skin:
    """It takes the colours of the generated body where that is nearest, and the generated weapon."""
    if rig.surface is None:
        return generated_skin(skeleton)
    carriers: dict[str, int] = {}
    for index, joint in list(enumerate(recipe_joints(recipe)))[HIPS : len(skeleton.names) - skeleton.weapon_points]:
        carriers.setdefault(joint.bone, index if len(skeleton.children[index]) else skeleton.parents[index])
    moved_by = np.zeros((len(rig.bones), len(skeleton.names)))
    for bone in range(len(rig.bones)):
        above = bone
        while above >= 0 and rig.bones[above] not in carriers:
            above = rig.parents[above]
        moved_by[bone, carriers[rig.bones[above]] if above >= 0 else HIPS] = 1.0
    every = rig.surface.weights @ moved_by
    joints = np.argsort(-every, axis=1)[:, :_INFLUENCES]
    weights = np.take_along_axis(every, joints, 1) + 1e-6 * (np.arange(_INFLUENCES) == 0)
    vertices, triangles = rig.surface.vertices * recipe.scale, rig.surface.triangles

    mesh = build_mesh(skeleton)
    weapon = _part_of(mesh, mesh.joints[mesh.triangles[:, 0]] >= len(skeleton.names) - skeleton.weapon_points)
    return Skin(
        np.concatenate([vertices, weapon.vertices]),
        np.concatenate([triangles, weapon.triangles + len(vertices)]),
        np.concatenate([joints, weapon.joints]),
        np.concatenate([weights / weights.sum(1, keepdims=True), weapon.weights]),
        np.concatenate([_nearest_colours(skeleton, vertices[triangles].mean(1)), weapon.colours]),
    )


def _part_of(mesh: BodyMesh, faces: Array | slice) -> Skin:
    used, triangles = np.unique(mesh.triangles[faces], return_inverse=True)
    joints, weights = (np.pad(each[used], ((0, 0), (0, _INFLUENCES - 2))) for each in mesh.influences)
    return Skin(mesh.vertices[used], triangles.reshape(-1, 3), joints, weights, mesh.colours[mesh.triangles[faces, 0]])


def _nearest_colours(skeleton: Skeleton, points: Array) -> Array:
    shapes = [shape for shape in skeleton.shapes if shape.joint < len(skeleton.names) - skeleton.weapon_points]
    starts, ends, radii, squash = (
        np.array([getattr(each, name) for each in shapes]) for name in ("start", "end", "radii", "squash")
    )
    apart = closest_between(points[:, None], points[:, None], starts, ends)
    share = length(points[:, None] - apart - starts)[..., 0] / np.maximum(length(ends - starts)[:, 0], 1e-9)
    outside = length(apart / squash)[..., 0] - (radii[:, 0] + share * (radii[:, 1] - radii[:, 0]))
    return np.array([shape.colour for shape in shapes])[outside.argmin(1)]
