"""A depth-tested rasteriser for the ground and the bodies. It returns geometry per pixel, not colours."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from types import TracebackType
from typing import Any

import moderngl
import numpy as np

from ..system import graphics_error
from ..world.body_mesh import build_mesh, skin
from ..world.bridge import Pose
from ..world.camera import FAR, Camera
from ..world.rotations import UP, Array, cross, unit
from ..world.skeleton import Skeleton
from ..world.terrain import Terrain

SKY, GROUND = 0, 1
FIRST_BONE = (2, 66)  # per body: a pixel's label is this plus the number of the joint that moves it
LABELS = 128

_VERTEX_SHADER = """#version 330
uniform mat4 clip_from_eye;
uniform vec3 shift;
in vec3 position; in vec3 normal; in vec4 paint;
out vec3 offset; out vec3 facing; flat out vec4 tint;
void main() {
    offset = position + shift; facing = normal; tint = paint;
    gl_Position = clip_from_eye * vec4(offset, 1.0);
}"""
_FRAGMENT_SHADER = """#version 330
in vec3 offset; in vec3 facing; flat in vec4 tint;
layout(location = 0) out vec4 out_offset;
layout(location = 1) out vec4 out_normal;
layout(location = 2) out vec4 out_tint;
void main() { out_offset = vec4(offset, 1.0); out_normal = vec4(normalize(facing), 0.0); out_tint = tint; }"""


@dataclass(frozen=True)
class Surfaces:
    """What each pixel sees, top row first."""

    offsets: Array  # (H, W, 3) metres from the eye, along the world's axes
    normals: Array  # (H, W, 3)
    colours: Array  # (H, W, 3) the bodies' own linear colours
    labels: Array  # (H, W)


class Rasteriser:
    """Owns an OpenGL context; use it in a `with` block, on one thread."""

    def __init__(self, skeletons: Sequence[Skeleton], terrain: Terrain, size: tuple[int, int]) -> None:
        try:
            options: dict[str, Any] = {"backend": "egl"} if sys.platform == "linux" else {}
            self._context = moderngl.create_standalone_context(**options)
        except Exception as error:  # moderngl raises plain Exception
            raise graphics_error(error) from error
        self._size, self._skeletons, self._endless = size, skeletons, terrain.is_flat
        self._program = self._context.program(vertex_shader=_VERTEX_SHADER, fragment_shader=_FRAGMENT_SHADER)
        layers = [self._context.renderbuffer(size, 4, dtype="f4") for _ in range(3)]
        self._target = self._context.framebuffer(layers, self._context.depth_renderbuffer(size))
        self._meshes = [build_mesh(skeleton) for skeleton in skeletons]
        self._bodies = [
            self._upload(mesh.vertices, mesh.normals, mesh.triangles, np.c_[mesh.colours, first + mesh.joints])
            for mesh, first in zip(self._meshes, FIRST_BONE, strict=False)
        ]
        vertices, triangles = ground_mesh(terrain)
        # float32 on the card: keep coordinates small, so that an arena far from the origin stays sharp.
        self._centre = vertices.mean(0)
        paint = np.tile([0.2, 0.24, 0.16, GROUND], (len(vertices), 1))
        self._ground, _ = self._upload(vertices - self._centre, _normals(vertices, triangles), triangles, paint)

    def __enter__(self) -> "Rasteriser":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._context.release()

    def draw(self, poses: Sequence[Pose], camera: Camera) -> Surfaces:
        view = np.eye(4)
        view[:3, :3] = camera.axes.T
        self._program["clip_from_eye"].write((camera.projection @ view).T.astype("f4").tobytes())
        self._target.use()
        self._target.clear()
        self._context.enable(moderngl.DEPTH_TEST)
        self._program["shift"].value = tuple(-camera.eye * UP if self._endless else self._centre - camera.eye)
        self._ground.render()
        self._program["shift"].value = (0.0, 0.0, 0.0)
        for skeleton, mesh, pose, (array, buffer) in zip(
            self._skeletons, self._meshes, poses, self._bodies, strict=True
        ):
            vertices, normals = skin(skeleton, mesh, pose)
            buffer.write(np.c_[vertices - camera.eye, normals].astype("f4").tobytes())
            array.render()
        offsets, normals, paint = (self._read(layer) for layer in range(3))
        return Surfaces(offsets[..., :3], normals[..., :3], paint[..., :3], paint[..., 3].round().astype(np.uint8))

    def _upload(self, vertices: Array, normals: Array, triangles: Array, paint: Array) -> tuple[Any, Any]:
        shape = self._context.buffer(np.c_[vertices, normals].astype("f4").tobytes())
        tint = self._context.buffer(paint.astype("f4").tobytes())
        layout = [(shape, "3f 3f", "position", "normal"), (tint, "4f", "paint")]
        indices = self._context.buffer(triangles.astype("i4").tobytes())
        return self._context.vertex_array(self._program, layout, indices), shape

    def _read(self, layer: int) -> Array:
        data = self._target.read(components=4, attachment=layer, dtype="f4")
        return np.frombuffer(data, "f4").reshape(self._size[1], self._size[0], 4)[::-1]


def ground_mesh(terrain: Terrain) -> tuple[Array, Array]:
    """Vertices and triangles to draw; endless flat ground becomes a sheet that reaches the horizon."""
    if terrain.is_flat:
        terrain = Terrain.from_heights(np.zeros((9, 9)), (FAR, FAR))
    return terrain.vertices.astype(float), terrain.triangles


def _normals(vertices: Array, triangles: Array) -> Array:
    """Smooth normals that point upwards, whichever way the faces are wound."""
    corners = vertices[triangles]
    faces = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    faces = np.repeat(np.where(faces[:, 1:2] < 0, -faces, faces), 3, axis=0)
    sums = np.stack([np.bincount(triangles.ravel(), axis, len(vertices)) for axis in faces.T], axis=1)
    return unit(sums + 1e-9 * UP)
