"""Everything in a view as coloured meshes, so that the painter and Cycles are given the same geometry."""

from collections.abc import Sequence

import numpy as np

from ..body.body_mesh import build_mesh, placed
from ..body.skeleton import HIPS, Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import UP, cross, length, unit
from ..state import HUNTER, MONSTER
from ..terrain.surfaces import face_normals
from ..terrain.terrain import Terrain
from .camera import FAR
from .daylight import SUN
from .looks import Look, recoloured
from .scenery import Faces, Mesh, SceneObject, plain_faces
from .shot import View

UNDER_FLOORS = 0.002  # metres by which the terrain sinks among props, so that a floor laid on it does not flicker
_CLEAR_METRES = 10.0
_GROUND_CREASE = 0.85  # the cosine between a face's normal and its corners'


class Stage:
    def __init__(self, skeletons: Sequence[Skeleton]) -> None:
        self._skeletons, self._meshes = skeletons, [build_mesh(each) for each in skeletons]
        self._coloured: tuple[object, list[Faces]] | None = None

    def objects(self, view: View, look: Look) -> list[SceneObject]:
        """The view's scenery, and the generated bodies that it does not replace, in the look's colours."""
        if self._coloured is None or self._coloured[0] != look.bodies:
            self._coloured = look.bodies, [self._faces(index, look) for index in range(len(self._meshes))]
        objects = list(view.scenery.objects)
        for index, (skeleton, points, turns) in enumerate(zip(self._skeletons, view.points, view.turns, strict=True)):
            if index not in view.scenery.replaced:
                vertices = placed(skeleton, self._meshes[index], points - points[HIPS], turns)[0].astype(np.float32)
                mesh = Mesh(vertices, (self._coloured[1][index],))
                objects.append(SceneObject(mesh, moved_to(points[HIPS]), index))
        return objects

    def _faces(self, index: int, look: Look) -> Faces:
        mesh = self._meshes[index]
        areas = length(face_normals(mesh.vertices[mesh.triangles]))[:, 0]
        colours = recoloured(mesh.colours[mesh.triangles[:, 0]], areas, look, part_in_pair(self._skeletons[index]))
        return plain_faces(mesh.triangles, colours)


def moved_to(point: Array) -> Array:
    """The `places` of one object that is not turned."""
    return np.c_[np.eye(3), point][None]


def part_in_pair(skeleton: Skeleton) -> int:
    """What a fighter is to looks, encodings and painters that know only two: an armed one is a hunter."""
    return HUNTER if skeleton.weapon_points else MONSTER


def sun_of(view: View) -> Array:
    sun = np.array(view.scenery.sun or SUN)
    return unit(sun) if sun.any() else SUN


def clear_air(view: View) -> float:
    """Metres before the haze begins. It never veils the nearest fighter, even through a long lens."""
    return max(_CLEAR_METRES, min(float(length(points[HIPS] - view.camera.eye)[0]) for points in view.points))


def ground_mesh(terrain: Terrain) -> tuple[Array, Array]:
    """Vertices and triangles to draw; endless flat ground becomes a sheet that reaches the horizon."""
    if terrain.is_flat:
        terrain = Terrain.from_heights(np.zeros((9, 9)), (FAR, FAR))
    return terrain.vertices.astype(float), terrain.triangles


def creased_ground(terrain: Terrain) -> tuple[Array, Array, Array]:
    """Vertices, triangles and normals. A face at a sharp edge is flat, and has vertices of its own."""
    vertices, triangles = ground_mesh(terrain)
    squares = unit(face_normals(vertices[triangles]))
    agreement = np.abs((upward_normals(vertices, triangles)[triangles] * squares[:, None]).sum(-1)).min(1)
    smooth, flat = triangles[agreement > _GROUND_CREASE], agreement <= _GROUND_CREASE
    own = len(vertices) + np.arange(3 * flat.sum()).reshape(-1, 3)
    normals = np.r_[upward_normals(vertices, smooth), squares[flat].repeat(3, 0)]
    return np.r_[vertices, vertices[triangles[flat].ravel()]], np.r_[smooth, own], normals


def upward_normals(vertices: Array, triangles: Array) -> Array:
    """Smooth normals that point upwards, whichever way the faces are wound."""
    corners = vertices[triangles]
    faces = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    faces = np.repeat(np.where(faces[:, 1:2] < 0, -faces, faces), 3, axis=0)
    sums = np.stack([np.bincount(triangles.ravel(), axis, len(vertices)) for axis in faces.T], axis=1)
    return unit(sums + 1e-9 * UP)
