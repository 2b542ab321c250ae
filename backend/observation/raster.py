"""A depth-tested rasteriser for the ground and the bodies. It returns geometry per pixel, not colours."""

import contextlib
import importlib.util
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from types import TracebackType
from typing import Any

import moderngl
import numpy as np

from ..errors import MarionetteError
from ..system import graphics_error
from ..world.body.body_mesh import build_mesh, placed
from ..world.body.skeleton import Skeleton
from ..world.geometry.arrays import Array
from ..world.geometry.rotations import UP, cross, length, swing, unit
from ..world.shots.camera import FAR, Camera
from ..world.shots.daylight import SUN
from ..world.shots.shot import View
from ..world.terrain.terrain import Terrain
from .labels import FIRST_BONE, GROUND, LABELS, SKY, first_labels, label_count
from .tubes import Tubes

__all__ = ["FIRST_BONE", "GROUND", "LABELS", "SKY", "Rasteriser", "Surfaces", "ground_mesh"]

_GROUND_COLOUR = (0.2, 0.24, 0.16)
_SHADOW_SIDE, _SHADOW_DEPTH = 256, 60.0  # pixels of each body's shadow map, and the metres that it reaches

_VERTEX_SHADER = """#version 330
uniform mat4 clip_from_eye;
uniform vec3 shift;
in vec3 position; in vec3 normal; in vec3 rest; in vec2 marks;
out vec3 offset; out vec3 facing; out vec3 place; flat out vec2 mark;
void main() {
    offset = position + shift; facing = normal; place = rest; mark = marks;
    gl_Position = clip_from_eye * vec4(offset, 1.0);
}"""
_FRAGMENT_SHADER = """#version 330
uniform sampler2DShadow shadows;
uniform mat4 suns[BODIES];
uniform vec4 nearest;  // ground is left out where this plane's value is negative
in vec3 offset; in vec3 facing; in vec3 place; flat in vec2 mark;
layout(location = 0) out vec4 out_offset;
layout(location = 1) out vec4 out_normal;
layout(location = 2) out vec4 out_rest;
void main() {
    if (mark.x == 1.0 && dot(vec4(offset, 1.0), nearest) < 0.0) discard;
    vec3 normal = normalize(facing);
    float light = 1.0;
    for (int body = 0; body < BODIES; body++) {
        vec3 at = 0.5 + 0.5 * (suns[body] * vec4(offset + 0.04 * normal, 1.0)).xyz;
        if (all(lessThan(abs(at - 0.5), vec3(0.495))))
            light *= textureLod(shadows, vec3((at.x + body) / BODIES, at.y, at.z - 0.0005), 0.0);
    }
    out_offset = vec4(offset, 1.0 - light); out_normal = vec4(normal, mark.x); out_rest = vec4(place, mark.y);
}"""
_DEPTH_ONLY = "#version 330\nvoid main() {}"


@dataclass(frozen=True)
class Surfaces:
    """What each pixel sees, top row first."""

    offsets: Array  # (H, W, 3) metres from the eye, along the world's axes
    normals: Array  # (H, W, 3)
    labels: Array  # (H, W)
    rest: Array  # (H, W, 3) where a body's surface is in its rest pose
    cover: Array  # (H, W) how much of the sun the bodies hide
    shades: Array  # (H, W) rows of `palette`
    palette: Array

    @property
    def colours(self) -> Array:
        """(H, W, 3) the bodies' own linear colours."""
        return self.palette[self.shades.astype(int)]


class Rasteriser:
    """Owns an OpenGL context; use it in a `with` block, on one thread."""

    def __init__(self, skeletons: Sequence[Skeleton], terrain: Terrain, size: tuple[int, int]) -> None:
        if importlib.util.find_spec("triton"):
            # CUDA builds of torch bring it, and diffusers imports it. That crashes once Mesa has loaded its own LLVM.
            with contextlib.suppress(ImportError):
                importlib.import_module("triton")
        try:
            options: dict[str, Any] = {"backend": "egl"} if sys.platform == "linux" else {}
            self._context = context = moderngl.create_standalone_context(**options)
        except Exception as error:  # moderngl raises plain Exception
            raise graphics_error(error) from error
        if max(size) > (most := context.info["GL_MAX_RENDERBUFFER_SIZE"]):
            context.release()
            raise MarionetteError(f"OpenGL draws at most {most} pixels each way here; choose a smaller size")
        context.provoking_vertex = moderngl.FIRST_VERTEX_CONVENTION  # whose colour and label a triangle has
        self.size, self._skeletons, self._endless = size, skeletons, terrain.is_flat
        maps = max(len(skeletons), 1)
        self._program, self._caster = (
            context.program(vertex_shader=_VERTEX_SHADER, fragment_shader=each)
            for each in (_FRAGMENT_SHADER.replace("BODIES", str(maps)), _DEPTH_ONLY)
        )
        layers = [context.renderbuffer(size, 4, dtype="f4") for _ in range(3)]
        self._target = context.framebuffer(layers, context.depth_renderbuffer(size))
        self._shadows = context.depth_texture((maps * _SHADOW_SIDE, _SHADOW_SIDE))
        self._shadow_target = context.framebuffer(depth_attachment=self._shadows)

        self._meshes, self._tubes = [build_mesh(each) for each in skeletons], [Tubes(each) for each in skeletons]
        colours = np.concatenate([[_GROUND_COLOUR], *(mesh.colours for mesh in self._meshes)])
        self._palette, shades = np.unique(colours, axis=0, return_inverse=True)
        ground_shade, *body_shades = np.split(shades.ravel(), np.cumsum([1, *(len(m.colours) for m in self._meshes)]))
        self._solid, self._thin, firsts = [], [], first_labels(skeletons)
        for mesh, tubes, first, shade in zip(self._meshes, self._tubes, firsts, body_shades, strict=False):
            self._solid.append(self._upload(mesh.vertices, mesh.triangles, first + mesh.joints, shade))
            self._thin.append(self._upload(np.zeros((len(tubes.joints), 3)), tubes.triangles, first + tubes.joints, 0))
        vertices, triangles = ground_mesh(terrain)
        # float32 on the card: keep coordinates small, so that an arena far from the origin stays sharp.
        self._centre = vertices.mean(0)
        self._ground = self._upload(0 * vertices, triangles, GROUND, ground_shade)
        self._ground.place(vertices - self._centre, _normals(vertices, triangles))

    def __enter__(self) -> "Rasteriser":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.release()

    def release(self) -> None:
        self._context.release()

    def draw(self, view: View, *, tubes: bool = False, sun: Array = SUN, ground_from: float = 0.0) -> Surfaces:
        """With `tubes`, bones are drawn in place of bodies, each labelled by the joint at its end.

        Ground that is less than `ground_from` metres along the view axis is left out.
        """
        camera, bodies = view.camera, self._thin if tubes else self._solid
        with self._context:
            self._context.enable(moderngl.DEPTH_TEST)
            for index, (body, points, turns) in enumerate(zip(bodies, view.points, view.turns, strict=True)):
                skeleton, points = self._skeletons[index], points - camera.eye
                body.place(
                    *(
                        self._tubes[index].placed(points)
                        if tubes
                        else placed(skeleton, self._meshes[index], points, turns)
                    )
                )
            suns = self._cast_shadows(bodies, view, sun)
            self._program["suns"].write(b"".join(map(_columns, suns)))
            self._program["clip_from_eye"].write(_columns(_clip_from_eye(camera)))
            self._program["nearest"].value = (*-camera.axes[:, 2], -ground_from)
            self._target.use()
            self._target.clear()
            self._shadows.use()
            self._program["shift"].value = tuple(-camera.eye * UP if self._endless else self._centre - camera.eye)
            self._ground.seen.render()
            self._program["shift"].value = (0.0, 0.0, 0.0)
            for body in bodies:
                body.seen.render()
            offsets, normals, rest = (self._read(layer) for layer in range(3))
        labels = normals[..., 3].astype(np.min_scalar_type(label_count(self._skeletons) - 1))
        return Surfaces(
            offsets[..., :3], normals[..., :3], labels, rest[..., :3], offsets[..., 3], rest[..., 3], self._palette
        )

    def _cast_shadows(self, bodies: Sequence["_Drawable"], view: View, sun: Array) -> list[Array]:
        """Each body gets a map that is fitted round it. Returns the matrices from the eye's frame into them."""
        self._shadow_target.use()
        self._shadow_target.clear()
        axes, suns = swing(np.array([0.0, 0.0, 1.0]), -sun).T, []
        for index, (body, points) in enumerate(zip(bodies, view.points, strict=True)):
            middle = (points.min(0) + points.max(0)) / 2
            radius = length(points - middle).max() + 2 * self._skeletons[index].radii.max()
            suns.append(np.eye(4))
            suns[-1][:3] = np.c_[axes, axes @ (view.camera.eye - middle)] / [[radius], [radius], [_SHADOW_DEPTH]]
            self._context.viewport = (index * _SHADOW_SIDE, 0, _SHADOW_SIDE, _SHADOW_SIDE)
            self._caster["clip_from_eye"].write(_columns(suns[-1]))
            body.casting.render()
        self._context.viewport = (0, 0, *self._shadows.size)
        return suns

    def _upload(self, rest: Array, triangles: Array, labels: Array | int, shades: Array | int) -> "_Drawable":
        fixed = np.empty((len(rest), 5), "f4")
        fixed[:, :3], fixed[:, 3], fixed[:, 4] = rest, labels, shades
        context, indices = self._context, self._context.buffer(triangles.astype("i4").tobytes())
        shape = context.buffer(reserve=24 * len(rest))
        layout = [(shape, "3f 3f", "position", "normal"), (context.buffer(fixed.tobytes()), "3f 2f", "rest", "marks")]
        seen = context.vertex_array(self._program, layout, indices)
        return _Drawable(shape, seen, context.vertex_array(self._caster, [(shape, "3f 3x4", "position")], indices))

    def _read(self, layer: int) -> Array:
        data = self._target.read(components=4, attachment=layer, dtype="f4")
        return np.frombuffer(data, "f4").reshape(self.size[1], self.size[0], 4)[::-1]


@dataclass(frozen=True)
class _Drawable:
    shape: Any
    seen: Any
    casting: Any

    def place(self, vertices: Array, normals: Array) -> None:
        self.shape.write(np.concatenate([vertices, normals], axis=1, dtype="f4").tobytes())


def ground_mesh(terrain: Terrain) -> tuple[Array, Array]:
    """Vertices and triangles to draw; endless flat ground becomes a sheet that reaches the horizon."""
    if terrain.is_flat:
        terrain = Terrain.from_heights(np.zeros((9, 9)), (FAR, FAR))
    return terrain.vertices.astype(float), terrain.triangles


def _clip_from_eye(camera: Camera) -> Array:
    view = np.eye(4)
    view[:3, :3] = camera.axes.T
    return camera.projection @ view


def _columns(matrix: Array) -> bytes:
    return matrix.T.astype("f4").tobytes()


def _normals(vertices: Array, triangles: Array) -> Array:
    """Smooth normals that point upwards, whichever way the faces are wound."""
    corners = vertices[triangles]
    faces = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    faces = np.repeat(np.where(faces[:, 1:2] < 0, -faces, faces), 3, axis=0)
    sums = np.stack([np.bincount(triangles.ravel(), axis, len(vertices)) for axis in faces.T], axis=1)
    return unit(sums + 1e-9 * UP)
