"""The solid, skinned surface of a body, generated from its skeleton's shapes."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import UP, length, rotate, swing, unit
from .bridge import Pose, pose_points, world_rotations
from .skeleton import Shape, Skeleton

_CAP_RINGS = 4


@dataclass(frozen=True)
class BodyMesh:
    vertices: Array  # (V, 3) in the rest pose
    normals: Array  # (V, 3)
    triangles: Array  # (N, 3)
    joints: Array  # (V,) the bone that moves each vertex
    colours: Array  # (V, 3) linear RGB


def build_mesh(skeleton: Skeleton) -> BodyMesh:
    parts = [_round_cone(shape) for shape in skeleton.shapes]
    sizes = [len(vertices) for vertices, _, _ in parts]
    starts = np.cumsum([0, *sizes[:-1]])
    return BodyMesh(
        vertices=np.concatenate([part[0] for part in parts]),
        normals=np.concatenate([part[1] for part in parts]),
        triangles=np.concatenate([part[2] + start for part, start in zip(parts, starts, strict=True)]),
        joints=np.repeat([shape.joint for shape in skeleton.shapes], sizes),
        colours=np.repeat([shape.colour for shape in skeleton.shapes], sizes, axis=0),
    )


def skin(skeleton: Skeleton, mesh: BodyMesh, pose: Pose) -> tuple[Array, Array]:
    """World vertices and normals of the mesh in one pose."""
    return placed(skeleton, mesh, pose_points(skeleton, pose), world_rotations(skeleton, pose))


def placed(skeleton: Skeleton, mesh: BodyMesh, points: Array, turns: Array) -> tuple[Array, Array]:
    """As `skin`, given each bone's place (P, 3) and its turn from the rest pose (P, 3, 3)."""
    turns = turns[mesh.joints]
    return points[mesh.joints] + rotate(turns, mesh.vertices - skeleton.rest[mesh.joints]), rotate(turns, mesh.normals)


def _round_cone(shape: Shape) -> tuple[Array, Array, Array]:
    """Vertices, normals and triangles of the closed hull of two spheres."""
    ends, radii = np.array([shape.start, shape.end]), np.array(shape.radii)
    axis = ends[1] - ends[0] + 1e-9 * UP
    sides = 16 if radii.max() > 0.1 else 10
    seam = np.arcsin(np.clip((radii[0] - radii[1]) / length(axis)[0], -0.9, 0.9))
    latitude = np.r_[np.linspace(-np.pi / 2, seam, _CAP_RINGS + 1), np.linspace(seam, np.pi / 2, _CAP_RINGS + 1)]
    around, up = np.meshgrid(np.arange(sides) * 2 * np.pi / sides, latitude)
    directions = np.stack([np.cos(up) * np.sin(around), np.sin(up), np.cos(up) * np.cos(around)], -1).reshape(-1, 3)
    directions = directions @ swing(UP, axis).T
    end = np.repeat([0, 1], (_CAP_RINGS + 1) * sides)
    vertices = ends[end] + directions * radii[end, None] * shape.squash

    grid = np.arange(len(vertices)).reshape(-1, sides)
    grid[0], grid[-1] = grid[0, 0], grid[-1, 0]  # each pole is one vertex
    a, b, c, d = grid[:-1], np.roll(grid[:-1], -1, 1), np.roll(grid[1:], -1, 1), grid[1:]
    faces = np.concatenate([np.stack([a, b, c], -1)[1:], np.stack([a, c, d], -1)[:-1]])
    used, triangles = np.unique(faces, return_inverse=True)
    return vertices[used], unit(directions / shape.squash)[used], triangles.reshape(-1, 3)
