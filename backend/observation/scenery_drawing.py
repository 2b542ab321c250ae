"""Draws a shot's scenery for the rasteriser, and tells which bone each pixel of a user's character is nearest."""

from collections.abc import Sequence
from typing import Any

import moderngl
import numpy as np

from ..world.body.skeleton import HIPS, Skeleton
from ..world.geometry.arrays import Array
from ..world.geometry.rotations import cross, length
from ..world.shots.scenery import Mesh, SceneObject

VERTEX_SHADER = """#version 330
uniform mat4 clip_from_eye;
uniform mat4 eye_from_own;
uniform mat3 turn;
in vec3 position; in vec3 normal; in vec2 uv; in vec3 colour;
out vec3 offset; out vec3 facing; out vec2 spot; out vec3 tint;
void main() {
    offset = (eye_from_own * vec4(position, 1.0)).xyz; facing = turn * normal; spot = uv; tint = colour;
    gl_Position = clip_from_eye * vec4(offset, 1.0);
}"""
# It follows the rasteriser's own declarations. A smooth normal counts unless it crosses a sharp edge.
FRAGMENT_MAIN = """
uniform sampler2D picture;
uniform float label;
in vec3 facing; in vec2 spot; in vec3 tint;
layout(location = 3) out vec4 out_colour;
void main() {
    vec4 texel = texture(picture, spot);
    vec3 square = normalize(cross(dFdx(offset), dFdy(offset)));
    if (texel.a < 0.5 || is_cut_away(label)) discard;
    float agreement = dot(facing, square) / max(length(facing), 1e-30);
    vec3 normal = abs(agreement) > 0.6 ? sign(agreement) * normalize(facing) : square;
    out_offset = vec4(offset, shadow(normal)); out_normal = vec4(normal, label); out_rest = vec4(0.0);
    out_colour = vec4(tint * pow(texel.rgb, vec3(2.2)), 1.0);
}"""
_LAYOUT, _CASTER_LAYOUT = ("3f 3f 2f 3f", "position", "normal", "uv", "colour"), ("3f 8x4", "position")


class SceneryDrawer:
    """Keeps on the card what the last frame showed."""

    def __init__(self, context: moderngl.Context, program: Any, caster: Any) -> None:
        self._context, self._program, self._caster = context, program, caster
        self._meshes: dict[bytes, list[tuple[Any, Any, Any]]] = {}  # for each of its faces: a buffer and two arrays
        self._textures: dict[int, tuple[Array, Any]] = {}  # by the id of the array, which is kept so that it stays
        program["picture"].value = 2

    def load(self, objects: Sequence[SceneObject]) -> None:
        meshes = {each.mesh.digest: each.mesh for each in objects}
        textures = {id(faces.texture): faces.texture for mesh in meshes.values() for faces in mesh.faces}
        for held in (held for key in self._meshes.keys() - meshes.keys() for held in self._meshes.pop(key)):
            for each in held:
                each.release()
        for number in self._textures.keys() - textures.keys():
            self._textures.pop(number)[1].release()
        self._meshes |= {key: self._upload(mesh) for key, mesh in meshes.items() if key not in self._meshes}
        self._textures |= {
            key: (each, self._texture(each)) for key, each in textures.items() if key not in self._textures
        }

    def draw(self, item: SceneObject, eye: Array, label: int) -> None:
        self._program["label"].value = label
        for place in item.places:
            self._program["eye_from_own"].write(_from_eye(place, eye).T.astype("f4").tobytes())
            columns = place[:, :3].T  # their cross products turn a normal, even where the object is flattened
            self._program["turn"].write(cross(columns[[1, 2, 0]], columns[[2, 0, 1]]).astype("f4").tobytes())
            for faces, (_, seen, _) in zip(item.mesh.faces, self._meshes[item.mesh.digest], strict=True):
                self._textures[id(faces.texture)][1].use(2)
                seen.render()

    def cast(self, item: SceneObject, eye: Array, sun_from_eye: Array) -> None:
        for place in item.places:
            self._caster["clip_from_eye"].write((sun_from_eye @ _from_eye(place, eye)).T.astype("f4").tobytes())
            for _, _, casting in self._meshes[item.mesh.digest]:
                casting.render()

    def _upload(self, mesh: Mesh) -> list[tuple[Any, Any, Any]]:
        context, held = self._context, []
        for faces in mesh.faces:
            buffer = context.buffer(faces.corners(mesh.vertices).tobytes())
            seen = context.vertex_array(self._program, [(buffer, *_LAYOUT)])
            held.append((buffer, seen, context.vertex_array(self._caster, [(buffer, *_CASTER_LAYOUT)])))
        return held

    def _texture(self, picture: Array) -> Any:
        texture = self._context.texture(picture.shape[1::-1], 4, picture.tobytes())
        texture.build_mipmaps()
        return texture


def nearest_bones(skeleton: Skeleton, points: Array, seen: Array) -> Array:
    """For places (K, 3) on a posed character, the joint that moves the nearest capsule."""
    joints = np.full(len(seen), HIPS)
    least = np.full(len(seen), np.inf)
    for end in skeleton.flesh[skeleton.flesh > HIPS].tolist():
        start = skeleton.parents[end]
        along = points[end] - points[start]
        away = seen - points[start]
        shares = np.clip(away @ along / max(along @ along, 1e-12), 0, 1)
        gaps = length(away - shares[:, None] * along)[:, 0] - skeleton.radii[end]
        nearer = gaps < least
        joints[nearer] = start
        least[nearer] = gaps[nearer]
    return joints


def _from_eye(place: Array, eye: Array) -> Array:
    return np.r_[np.c_[place[:, :3], place[:, 3] - eye], [[0, 0, 0, 1]]]
