"""A depth-tested rasteriser for the ground and the bodies. It returns geometry per pixel, not colours."""

import contextlib
import importlib.util
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import TracebackType
from typing import Any

import moderngl
import numpy as np

from ..errors import MarionetteError
from ..system import graphics_error
from ..world.body.body_mesh import build_mesh, placed
from ..world.body.skeleton import ROOT, Skeleton
from ..world.geometry.arrays import Array
from ..world.geometry.rotations import UP, length, rotate, swing
from ..world.shots.camera import Camera
from ..world.shots.daylight import SUN
from ..world.shots.scenery import NOBODY, SceneObject
from ..world.shots.shot import View
from ..world.shots.stage import creased_ground
from ..world.terrain.terrain import Terrain
from . import scenery_drawing
from .labels import FIRST_BONE, GROUND, LABELS, SKY, first_labels, label_count
from .tubes import Tubes

__all__ = ["FIRST_BONE", "GROUND", "LABELS", "SKY", "Rasteriser", "Surfaces"]

_GROUND_COLOUR = (0.2, 0.24, 0.16)
_SHADOW_SIDE, _SHADOW_DEPTH = 256, 60.0  # pixels of each body's shadow map, and the metres that it reaches
_UNDER_FLOORS = 0.002  # metres by which the terrain sinks among props, so that a floor laid on it does not flicker
_PROP_SHADOW_SIDE, _PROP_SHADOW_MARGIN = 1024, 20.0  # pixels of the props' map, and its metres beyond the fighters
_FIXED_VERTEX = np.dtype([("rest", "f4", 3), ("label", "f4"), ("shade", "f4")])  # the shader's `rest` and `marks`

_VERTEX_SHADER = """#version 330
uniform mat4 clip_from_eye;
uniform vec3 shift;
in vec3 position; in vec3 normal; in vec3 rest; in vec2 marks;
out vec3 offset; out vec3 facing; out vec3 place; flat out vec2 mark;
void main() {
    offset = position + shift; facing = normal; place = rest; mark = marks;
    gl_Position = clip_from_eye * vec4(offset, 1.0);
}"""
_FRAGMENT_HEAD = """#version 330
uniform sampler2DShadow shadows;
uniform sampler2DShadow prop_shadows;
uniform mat4 suns[BODIES];
uniform mat4 prop_sun;  // all 0 if there are no props
uniform vec4 nearest;  // ground is left out where this plane's value is negative
in vec3 offset;
layout(location = 0) out vec4 out_offset;
layout(location = 1) out vec4 out_normal;
layout(location = 2) out vec4 out_rest;
bool is_cut_away(float label) { return label == 1.0 && dot(vec4(offset, 1.0), nearest) < 0.0; }
float shadow(vec3 normal) {
    float light = 1.0;
    for (int body = 0; body < BODIES; body++) {
        vec3 at = 0.5 + 0.5 * (suns[body] * vec4(offset + 0.04 * normal, 1.0)).xyz;
        if (all(lessThan(abs(at - 0.5), vec3(0.495))))
            light *= textureLod(shadows, vec3((at.x + body) / BODIES, at.y, at.z - 0.0005), 0.0);
    }
    vec4 at = 0.5 + 0.5 * prop_sun * vec4(offset + 0.08 * normal, 1.0);
    if (at.w > 0.75 && all(lessThan(abs(at.xyz - 0.5), vec3(0.499))))
        light *= textureLod(prop_shadows, at.xyz - vec3(0.0, 0.0, 0.0005), 0.0);
    return 1.0 - light;
}
"""
_FRAGMENT_MAIN = """
in vec3 facing; in vec3 place; flat in vec2 mark;
layout(location = 3) out vec4 out_colour;
void main() {
    if (is_cut_away(mark.x)) discard;
    vec3 normal = normalize(facing);
    out_offset = vec4(offset, shadow(normal)); out_normal = vec4(normal, mark.x); out_rest = vec4(place, mark.y);
    out_colour = vec4(0.0);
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
    own: Array | None = None  # (H, W, 4) if there is scenery: its linear colours, and over 0 where it is seen

    @property
    def is_scenery(self) -> Array:
        return np.zeros(self.labels.shape, bool) if self.own is None else self.own[..., 3] > 0

    @property
    def colours(self) -> Array:
        """(H, W, 3) each surface's own linear colour."""
        colours = self.palette[self.shades.astype(int)]
        return colours if self.own is None else np.where(self.is_scenery[..., None], self.own[..., :3], colours)


class Rasteriser:
    """Owns an OpenGL context; use it in a `with` block, on one thread."""

    def __init__(self, skeletons: Sequence[Skeleton], terrain: Terrain, size: tuple[int, int]) -> None:
        self._context = context = new_context(size)
        context.provoking_vertex = moderngl.FIRST_VERTEX_CONVENTION  # whose colour and label a triangle has
        self.size, self._skeletons, self._endless = size, skeletons, terrain.is_flat
        maps = max(len(skeletons), 1)
        self._program = self._compiled(_VERTEX_SHADER, _FRAGMENT_MAIN)
        self._caster: Any = context.program(vertex_shader=_VERTEX_SHADER, fragment_shader=_DEPTH_ONLY)
        layers = [context.renderbuffer(size, 4, dtype="f4") for _ in range(3)]
        # Each gets a second entry when there is scenery.
        self._programs, self._targets = [self._program], [context.framebuffer(layers, context.depth_renderbuffer(size))]
        self._shadows = context.depth_texture((maps * _SHADOW_SIDE, _SHADOW_SIDE))
        self._shadow_target = context.framebuffer(depth_attachment=self._shadows)
        self._prop_shadows = context.depth_texture((_PROP_SHADOW_SIDE, _PROP_SHADOW_SIDE))
        self._prop_target = context.framebuffer(depth_attachment=self._prop_shadows)

        self._meshes, self._tubes = [build_mesh(each) for each in skeletons], [Tubes(each) for each in skeletons]
        colours = np.concatenate([[_GROUND_COLOUR], *(mesh.colours for mesh in self._meshes)])
        self._palette, shades = np.unique(colours, axis=0, return_inverse=True)
        ground_shade, *body_shades = np.split(shades.ravel(), np.cumsum([1, *(len(m.colours) for m in self._meshes)]))
        self._solid, self._thin, firsts = [], [], first_labels(skeletons)
        for mesh, tubes, first, shade in zip(self._meshes, self._tubes, firsts, body_shades, strict=False):
            self._solid.append(self._upload(mesh.vertices, mesh.triangles, first + mesh.joints, shade))
            self._thin.append(self._upload(np.zeros((len(tubes.joints), 3)), tubes.triangles, first + tubes.joints, 0))
        vertices, triangles, normals = creased_ground(terrain)
        # float32 on the card: keep coordinates small, so that an arena far from the origin stays sharp.
        self._centre = vertices.mean(0)
        self._ground = self._upload(0 * vertices, triangles, GROUND, ground_shade)
        self._ground.place(vertices - self._centre, normals)

    def __enter__(self) -> "Rasteriser":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.release()

    def release(self) -> None:
        self._context.release()

    def draw(self, view: View, *, tubes: bool = False, sun: Array = SUN, ground_from: float = 0.0) -> Surfaces:
        """With `tubes`, bones are drawn in place of bodies, each labelled by the joint at its end.

        Ground that is less than `ground_from` metres along the view axis is left out. Props are labelled as ground.
        """
        camera, scenery = view.camera, view.scenery
        objects = [each for each in scenery.objects if not tubes or each.owner == NOBODY]
        has_props = any(each.owner == NOBODY for each in objects)
        with self._context:
            self._context.enable(moderngl.DEPTH_TEST)
            bodies = self._placed(view, tubes)
            self._load(objects)
            self._aim(view, *self._cast_shadows(bodies, objects, view, sun), ground_from)
            target = self._targets[bool(objects)]
            target.use()
            target.clear()
            self._shadows.use(0)
            self._prop_shadows.use(1)
            if not scenery.hides_terrain:
                shift = -camera.eye * UP if self._endless else self._centre - camera.eye
                self._program["shift"].value = tuple(shift - _UNDER_FLOORS * UP * has_props)
                self._ground.seen.render()
            self._program["shift"].value = (0.0, 0.0, 0.0)
            for body in bodies.values():
                body.seen.render()
            for each in objects:
                self._scenery.draw(each, camera.eye, self._label_of(each))
            offsets, normals, rest, *own = (self._read(target, layer) for layer in range(3 + bool(objects)))
        labels = normals[..., 3].astype(np.min_scalar_type(label_count(self._skeletons) - 1))
        seen = Surfaces(
            offsets[..., :3],
            normals[..., :3],
            labels,
            rest[..., :3],
            offsets[..., 3],
            rest[..., 3],
            self._palette,
            *own,
        )
        return self._with_bones(seen, view) if objects else seen

    def _placed(self, view: View, tubes: bool) -> dict[int, "_Drawable"]:
        """By fighter, the generated bodies that are seen."""
        bodies = {}
        for index, (skeleton, points, turns) in enumerate(zip(self._skeletons, view.points, view.turns, strict=True)):
            if tubes:
                bodies[index] = self._thin[index]
                bodies[index].place(*self._tubes[index].placed(points - view.camera.eye))
            elif index not in view.scenery.replaced:
                bodies[index] = self._solid[index]
                bodies[index].place(*placed(skeleton, self._meshes[index], points - view.camera.eye, turns))
        return bodies

    def _load(self, objects: Sequence[SceneObject]) -> None:
        if objects and len(self._programs) == 1:  # most shots have no scenery, and a shader takes time to compile
            self._programs.append(self._compiled(scenery_drawing.VERTEX_SHADER, scenery_drawing.FRAGMENT_MAIN))
            self._scenery = scenery_drawing.SceneryDrawer(self._context, self._programs[1], self._caster)
            layers = [*self._targets[0].color_attachments, self._context.renderbuffer(self.size, 4, dtype="f4")]
            self._targets.append(self._context.framebuffer(layers, self._targets[0].depth_attachment))
        if len(self._programs) > 1:
            self._scenery.load(objects)

    def _compiled(self, vertex_shader: str, fragment_main: str) -> Any:
        head = _FRAGMENT_HEAD.replace("BODIES", str(max(len(self._skeletons), 1)))
        program: Any = self._context.program(vertex_shader=vertex_shader, fragment_shader=head + fragment_main)
        program["prop_shadows"].value = 1
        return program

    def _aim(self, view: View, suns: Sequence[Array], prop_sun: Array, ground_from: float) -> None:
        for program in self._programs:
            program["suns"].write(b"".join(map(columns, suns)))
            program["prop_sun"].write(columns(prop_sun))
            program["clip_from_eye"].write(columns(clip_from_eye(view.camera)))
            program["nearest"].value = (*-view.camera.axes[:, 2], -ground_from)

    def _cast_shadows(
        self, bodies: dict[int, "_Drawable"], objects: Sequence[SceneObject], view: View, sun: Array
    ) -> tuple[list[Array], Array]:
        """Each fighter gets a map that is fitted round it, and the props share one round all fighters.

        Returns the matrices from the eye's frame into them.
        """
        axes = swing(np.array([0.0, 0.0, 1.0]), -sun).T
        eye = view.camera.eye

        def fitted(points: Array, margin: float) -> Array:
            middle = (points.min(0) + points.max(0)) / 2
            matrix = np.eye(4)
            radius = length(points - middle).max() + margin
            matrix[:3] = np.c_[axes, axes @ (eye - middle)] / [[radius], [radius], [_SHADOW_DEPTH]]
            return matrix

        self._shadow_target.use()
        self._shadow_target.clear()
        suns = []
        for index, (skeleton, points) in enumerate(zip(self._skeletons, view.points, strict=True)):
            own = [each for each in objects if each.owner == index]
            suns.append(fitted(points, 2 * skeleton.radii.max() + (0.5 * skeleton.leg_length if own else 0.0)))
            self._context.viewport = (index * _SHADOW_SIDE, 0, _SHADOW_SIDE, _SHADOW_SIDE)
            if index in bodies:
                self._caster["clip_from_eye"].write(columns(suns[-1]))
                bodies[index].casting.render()
            for each in own:
                self._scenery.cast(each, eye, suns[-1])
        self._context.viewport = (0, 0, *self._shadows.size)
        if not (props := [each for each in objects if each.owner == NOBODY and not each.is_ground]):
            return suns, np.zeros((4, 4))
        self._prop_target.use()
        self._prop_target.clear()
        prop_sun = fitted(np.concatenate(view.points), _PROP_SHADOW_MARGIN)
        for each in props:
            self._scenery.cast(each, eye, prop_sun)
        return suns, prop_sun

    def _with_bones(self, seen: Surfaces, view: View) -> Surfaces:
        """Label the pixels of a user's character like those of a generated body, by the bones that they are nearest."""
        labels = seen.labels.copy()
        rest = seen.rest.copy()
        for index, (skeleton, first) in enumerate(zip(self._skeletons, first_labels(self._skeletons), strict=True)):
            on = seen.is_scenery & (seen.labels >= first) & (seen.labels < first + len(skeleton.names))
            if not on.any():
                continue
            points = view.points[index] - view.camera.eye
            places = seen.offsets[on]
            joints = labels[on] - first
            joints = np.where(joints, joints, scenery_drawing.nearest_bones(skeleton, points, places))
            labels[on] = first + joints
            unturn = np.linalg.pinv(view.turns[index])
            rest[on] = skeleton.rest[joints] + rotate(unturn[joints], places - points[joints])
        return replace(seen, labels=labels, rest=rest)

    def _label_of(self, item: SceneObject) -> int:
        """For the body of a character, that of its root, until `_with_bones` has found the nearest bones."""
        if item.owner == NOBODY:
            return GROUND
        skeleton, first = self._skeletons[item.owner], first_labels(self._skeletons)[item.owner]
        return first + (len(skeleton.flesh) + 1 if item.is_weapon and skeleton.weapon_points else ROOT)

    def _upload(self, rest: Array, triangles: Array, labels: Array | int, shades: Array | int) -> "_Drawable":
        fixed = np.empty(len(rest), _FIXED_VERTEX)
        fixed["rest"] = rest
        fixed["label"] = labels
        fixed["shade"] = shades
        context = self._context
        indices = context.buffer(triangles.astype("i4").tobytes())
        shape = context.buffer(reserve=24 * len(rest))
        layout = [(shape, "3f 3f", "position", "normal"), (context.buffer(fixed.tobytes()), "3f 2f", "rest", "marks")]
        seen = context.vertex_array(self._program, layout, indices)
        return _Drawable(shape, seen, context.vertex_array(self._caster, [(shape, "3f 3x4", "position")], indices))

    def _read(self, target: Any, layer: int) -> Array:
        data = target.read(components=4, attachment=layer, dtype="f4")
        return np.frombuffer(data, "f4").reshape(self.size[1], self.size[0], 4)[::-1]


@dataclass(frozen=True)
class _Drawable:
    shape: Any
    seen: Any
    casting: Any

    def place(self, vertices: Array, normals: Array) -> None:
        self.shape.write(np.concatenate([vertices, normals], axis=1, dtype="f4").tobytes())


def new_context(size: tuple[int, int]) -> moderngl.Context:
    """One without a window, for pictures of this size."""
    if importlib.util.find_spec("triton"):
        # CUDA builds of torch bring it, and diffusers imports it. That crashes once Mesa has loaded its own LLVM.
        with contextlib.suppress(ImportError):
            importlib.import_module("triton")
    try:
        options: dict[str, Any] = {"backend": "egl"} if sys.platform == "linux" else {}
        context = moderngl.create_standalone_context(**options)
    except Exception as error:  # moderngl raises plain Exception
        raise graphics_error(error) from error
    if max(size) > (most := context.info["GL_MAX_RENDERBUFFER_SIZE"]):
        context.release()
        raise MarionetteError(f"OpenGL draws at most {most} pixels each way here; choose a smaller size")
    return context


def clip_from_eye(camera: Camera) -> Array:
    view = np.eye(4)
    view[:3, :3] = camera.axes.T
    return camera.projection @ view


def columns(matrix: Array) -> bytes:
    return matrix.T.astype("f4").tobytes()
