"""What a camera sees of a user's scene on one frame, besides the generated bodies: characters, weapons and props."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...errors import TakeError
from ..geometry.arrays import Array
from ..geometry.rotations import cross, length

NOBODY = -1  # owns the props and the ground
_WHITE = np.full((1, 1, 4), 255, np.uint8)  # a texture
_PLACE, _NORMAL, _UV, _COLOUR = slice(0, 3), slice(3, 6), slice(6, 8), slice(8, 11)  # the numbers of a face's corner


@dataclass(frozen=True, eq=False)
class Faces:
    """Those of one material. Their base colour is `colours` times the `texture`."""

    triangles: Array  # (N, 3)
    smooth: Array  # (N,) whether each is shaded smoothly
    uvs: Array  # (N, 3, 2), or (1, 1, 2) for all
    colours: Array  # (N, 3, 3) linear RGB, or (1, 1, 3) for all
    texture: Array  # (H, W, 4) 8-bit sRGB, bottom row first; where its alpha is under a half, there is a hole

    @cached_property
    def digest(self) -> bytes:
        return _digest(*(getattr(self, name).tobytes() for name in _FACES))

    def corners(self, vertices: Array) -> Array:
        """(N, 3, 11): place, smooth normal, UV and colour. The normal is 0 on a face that is shaded flat."""
        places = vertices[self.triangles]
        squares = np.repeat(cross(places[:, 1] - places[:, 0], places[:, 2] - places[:, 0]), 3, axis=0)
        sums = np.stack([np.bincount(self.triangles.ravel(), axis, len(vertices)) for axis in squares.T], axis=1)
        normals = sums / np.maximum(length(sums), 1e-30)
        corners = np.empty((len(self.triangles), 3, _COLOUR.stop), "f4")
        corners[..., _PLACE] = places
        corners[..., _NORMAL] = normals[self.triangles] * self.smooth[:, None, None]
        corners[..., _UV] = self.uvs
        corners[..., _COLOUR] = self.colours
        return corners


@dataclass(frozen=True, eq=False)
class Mesh:
    """A deforming object has one on each frame. They share their faces."""

    vertices: Array  # (V, 3) in the object's own space
    faces: tuple[Faces, ...]

    @cached_property
    def digest(self) -> bytes:
        return _digest(self.vertices.tobytes(), *(each.digest for each in self.faces))


@dataclass(frozen=True)
class SceneObject:
    mesh: Mesh
    places: Array  # (K, 3, 4) for each instance, from its own space to metres in the state's axes
    owner: int = NOBODY  # the fighter that it belongs to
    is_weapon: bool = False
    is_ground: bool = False


@dataclass(frozen=True)
class Scenery:
    objects: tuple[SceneObject, ...] = ()
    replaced: tuple[int, ...] = ()  # the fighters whose generated bodies are not seen
    hides_terrain: bool = False  # the shot's own, which is out of sight or among the objects
    sun: tuple[float, ...] | None = None  # towards it

    def to_bytes(self) -> bytes:
        """Equal where the picture is. It is empty if there is no scenery, so that earlier pictures keep their keys."""
        if self == Scenery():
            return b""
        objects = (
            each.mesh.digest + _rounded(each.places) + repr((each.owner, each.is_weapon, each.is_ground)).encode()
            for each in self.objects
        )
        return _digest(*sorted(objects), repr((self.replaced, self.hides_terrain, self.sun)).encode())


_FACES = ("triangles", "smooth", "uvs", "colours", "texture")


def plain_faces(triangles: Array, colours: Array, smooth: bool = True) -> Faces:
    """With one colour (3,), or one for each triangle (N, 3)."""
    each = np.broadcast_to(np.asarray(colours, np.float32).reshape(-1, 1, 3), (len(triangles), 3, 3)).copy()
    return Faces(triangles, np.full(len(triangles), smooth), np.zeros((1, 1, 2), np.float32), each, _WHITE)


def scenery_to_arrays(frames: Sequence[Scenery]) -> dict[str, Any]:
    """What several frames or objects share is stored once."""
    if all(each == Scenery() for each in frames):
        return {}
    arrays: dict[int, tuple[str, Array]] = {}

    def stored(array: Array) -> str:
        return arrays.setdefault(id(array), (f"scenery_{len(arrays)}", array))[0]

    objects = [each for scenery in frames for each in scenery.objects]
    meshes = {each.mesh.digest: each.mesh for each in objects}
    faces = {each.digest: each for mesh in meshes.values() for each in mesh.faces}
    number = {digest: place for listed in (meshes, faces) for place, digest in enumerate(listed)}

    def row(each: SceneObject) -> list[int]:
        return [number[each.mesh.digest], len(each.places), each.owner, each.is_weapon, each.is_ground]

    described = {
        "faces": [[stored(getattr(each, name)) for name in _FACES] for each in faces.values()],
        "meshes": [[stored(mesh.vertices), [number[each.digest] for each in mesh.faces]] for mesh in meshes.values()],
        "frames": [{**vars(scenery), "objects": [*map(row, scenery.objects)]} for scenery in frames],
    }
    places = np.concatenate([np.zeros((0, 3, 4)), *(each.places for each in objects)])
    return {**dict(arrays.values()), "scenery_places": places, "scenery": json.dumps(described)}


def scenery_from_arrays(arrays: dict[str, Array], frames: int, fighters: int) -> list[Scenery]:
    """Read each frame's scenery. Raise KeyError, TypeError or ValueError for arrays that do not fit."""
    if "scenery" not in arrays:
        return [Scenery()] * frames
    described = json.loads(str(arrays["scenery"]))
    places = _finite(arrays["scenery_places"]).reshape(-1, 3, 4)
    faces = dict(enumerate(_checked(Faces(*(arrays[name] for name in names))) for names in described["faces"]))
    meshes = {}
    found = []
    used = 0
    for place, (name, numbers) in enumerate(described["meshes"]):
        mesh = meshes[place] = Mesh(_finite(arrays[name]).reshape(-1, 3), tuple(faces[each] for each in numbers))
        if any(each.triangles.max() >= len(mesh.vertices) for each in mesh.faces):
            raise ValueError("a face of the scenery has a vertex that its mesh lacks")
    for each in described["frames"]:
        objects = []
        for mesh_number, count, owner, is_weapon, is_ground in each["objects"]:
            if owner not in range(NOBODY, fighters) or count not in range(len(places) - used + 1):
                raise ValueError("an object of the scenery has no such owner, or too many instances")
            own = places[used : used + count]
            used += count
            objects.append(SceneObject(meshes[mesh_number], own, int(owner), bool(is_weapon), bool(is_ground)))
        sun = each["sun"] and tuple(_finite(np.array(each["sun"], float)).reshape(3).tolist())
        found.append(
            Scenery(tuple(objects), tuple(map(int, each["replaced"])), bool(each["hides_terrain"]), sun or None)
        )
    if len(found) != frames:
        raise ValueError("the scenery is of other frames than the shot")
    return found


def _checked(faces: Faces) -> Faces:
    count, texture = len(faces.triangles), faces.texture
    fits = faces.triangles.shape == (count, 3) and faces.triangles.dtype.kind in "iu" and faces.smooth.shape == (count,)
    fits &= all(
        each.shape in ((count, 3, width), (1, 1, width)) for each, width in ((faces.uvs, 2), (faces.colours, 3))
    )
    if not (fits and count and faces.triangles.min() >= 0 and texture.shape[2:] == (4,) and texture.size):
        raise ValueError("the arrays of the scenery's faces do not fit together")
    if texture.dtype != np.uint8:
        raise ValueError("a texture of the scenery is not 8-bit")
    return faces


def _finite(array: Array) -> Array:
    if not np.isfinite(array).all():
        raise TakeError("an object has a place that is not a finite number; check its keys and modifiers")
    return array


def _rounded(array: Array) -> bytes:
    return np.round(np.nan_to_num(array) * 1e4).astype(np.int64).tobytes()


def _digest(*parts: bytes) -> bytes:
    return hashlib.sha256(b"".join(parts)).digest()
