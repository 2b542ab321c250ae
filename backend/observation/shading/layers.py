"""Draws a view with plain shading, in layers that the network can weigh anew."""

from collections.abc import Sequence
from types import TracebackType
from typing import Any

import moderngl
import numpy as np

from ...world.body.skeleton import Skeleton
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import UP
from ...world.shots import outdoors
from ...world.shots.looks import Look
from ...world.shots.scenery import NOBODY, SceneObject, Scenery
from ...world.shots.shot import View
from ...world.shots.stage import UNDER_FLOORS, Stage, clear_air, creased_ground, sun_of
from ...world.terrain.terrain import Terrain
from ..raster import clip_from_eye, columns, new_context
from ..scenery_drawing import VERTEX_SHADER, SceneryDrawer
from . import shaders
from .shadow_maps import ShadowMap

# The planes of the layers. Colours are linear, and the sky is 0 in all from SUNLIT on.
PLAIN = slice(0, 3)  # the plainly shaded picture
SEEN = slice(3, 4)  # how much of the sun is seen, with hard shadows
SUNLIT = slice(4, 7)  # the surface's colour in the sun's light, if nothing cast a shadow
GAP = slice(7, 8)  # metres to what casts the shadow
AMBIENT = slice(8, 11)  # its colour in the light of sky and ground, if nothing were in the way
FIGHTER = slice(11, 12)  # 1 on fighters and their weapons
NORMAL = slice(12, 15)  # in the world's axes
NEARNESS = slice(15, 16)  # 1 over the metres along the view axis
PLANES = 16

_SAMPLES = 4  # in a pixel
_NEAR_TEXEL, _NEAR_MARGIN = 0.0125, 3.0  # metres, of the fighters' shadow map
_FAR_TEXEL, _FAR_MARGIN, _FAR_STRIDE = 0.05, 30.0, 192  # of the map of props and terrain, which seldom moves
_UNITS = {"pattern": 0, "near_test": 3, "near_depth": 4, "far_test": 5, "far_depth": 6}


class PlainShader:
    """Owns an OpenGL context; use it in a `with` block, on one thread."""

    def __init__(self, skeletons: Sequence[Skeleton], terrain: Terrain, size: tuple[int, int]) -> None:
        self._context = context = new_context(size)
        self.size, self._stage, self._endless = size, Stage(skeletons), terrain.is_flat
        self._caster: Any = context.program(shaders.CASTER_VERTICES, shaders.DEPTH_ONLY)
        self._programs: list[Any] = [
            context.program(VERTEX_SHADER, shaders.OBJECTS),
            context.program(shaders.GROUND_VERTICES, shaders.GROUND),
            context.program(shaders.SCREEN_VERTICES, shaders.SKY),
        ]
        self._objects = SceneryDrawer(context, self._programs[0], self._caster)
        self._sky = context.vertex_array(self._programs[2], [])
        self._load_ground(terrain)
        self._pattern = context.texture(outdoors.pattern().shape[:2], 4, outdoors.pattern().tobytes())
        self._pattern.build_mipmaps()
        self._near = ShadowMap(context, _NEAR_TEXEL, 1, (_UNITS["near_test"], _UNITS["near_depth"]))
        self._far = ShadowMap(context, _FAR_TEXEL, _FAR_STRIDE, (_UNITS["far_test"], _UNITS["far_depth"]))
        self._far_shows = b""
        samples = min(_SAMPLES, context.max_samples)
        layers = [context.renderbuffer(size, 4, samples, "f2") for _ in range(PLANES // 4)]
        self._target = context.framebuffer(layers, context.depth_renderbuffer(size, samples))
        self._resolved = context.framebuffer([context.renderbuffer(size, 4, dtype="f2") for _ in layers])
        self._set(broad_tiles=outdoors.BROAD.T, fine_tiles=outdoors.FINE.T, **_UNITS)

    def __enter__(self) -> "PlainShader":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.release()

    def release(self) -> None:
        self._context.release()

    def draw(self, view: View, look: Look) -> Array:
        """(16, H, W) float16, top row first."""
        objects, eye = self._stage.objects(view, look), view.camera.eye
        with self._context:
            self._context.enable(moderngl.DEPTH_TEST)
            self._context.depth_func = "<="
            self._objects.load(objects)
            self._cast_shadows(view, objects)
            self._aim(view)
            self._light(view, look)
            self._target.use()
            self._target.clear()
            self._pattern.use(_UNITS["pattern"])
            self._near.bind()
            self._far.bind()
            for each in objects:
                self._objects.draw(each, eye, int(each.owner != NOBODY))
            if not view.scenery.hides_terrain:
                shift = -eye * UP if self._endless else self._centre - eye
                self._set(shift=shift - UNDER_FLOORS * UP)
                self._ground.render()
            self._sky.render(vertices=3)
            return self._read()

    def _load_ground(self, terrain: Terrain) -> None:
        context, (vertices, triangles, normals) = self._context, creased_ground(terrain)
        self._centre = vertices.mean(0)  # float32 on the card is only exact near the origin
        shape = context.buffer(np.c_[vertices - self._centre, normals].astype("f4").tobytes())
        indices = context.buffer(triangles.astype("i4").tobytes())
        self._ground = context.vertex_array(self._programs[1], [(shape, "3f 3f", "position", "normal")], indices)
        self._ground_caster = context.vertex_array(self._caster, [(shape, "3f 3x4", "position")], indices)

    def _cast_shadows(self, view: View, objects: Sequence[SceneObject]) -> None:
        points, sun, eye = np.concatenate(view.points), sun_of(view), view.camera.eye
        self._near.fit(points, _NEAR_MARGIN, sun)
        self._near.begin()
        for each in (each for each in objects if each.owner != NOBODY):
            self._objects.cast(each, eye, self._near.matrix(eye))
        props = Scenery(tuple(each for each in objects if each.owner == NOBODY), (), view.scenery.hides_terrain)
        shows = self._far.fit(points, _FAR_MARGIN, sun) + props.to_bytes()
        if shows == self._far_shows:
            return
        self._far_shows = shows
        self._far.begin()
        for each in props.objects:  # not from the eye, or rounding would depend on the frame that drew the map
            self._objects.cast(each, self._centre, self._far.matrix(self._centre))
        if not props.hides_terrain and not self._endless:
            self._caster["clip_from_eye"].write(columns(self._far.matrix(self._centre)))
            self._ground_caster.render()

    def _aim(self, view: View) -> None:
        camera = view.camera
        lens = camera.projection
        maps = (self._near, self._far)
        shifted = np.array([[1, 0, lens[0, 2]], [0, 1, lens[1, 2]], [0, 0, -1]])
        focal_lengths = [[lens[0, 0]], [lens[1, 1]], [1]]
        rays = shifted / focal_lengths
        if not lens[3, 2]:  # orthographic
            rays[:2] = 0
        self._set(
            clip_from_eye=clip_from_eye(camera).T,
            forwards=-camera.axes[:, 2],
            ray_from_spot=(camera.axes @ rays).T,
            eye=camera.eye % outdoors.PERIOD,
            shadow_from_eye=[each.matrix(camera.eye).T for each in maps],
            shadow_metres=[each.metres for each in maps],
        )

    def _light(self, view: View, look: Look) -> None:
        self._set(
            sun=sun_of(view),
            sunlight=np.divide(look.sunlight, np.pi),
            ambient=outdoors.ambient_light(look, sun_of(view)),
            haze=(clear_air(view), look.haze),
            cloud=outdoors.cloud_colour(look),
            cloud_threshold=outdoors.cloud_threshold(look),
            **{name: getattr(look, name) for name in ("horizon", "zenith", "ground", "rock", "relief")},
        )

    def _set(self, **values: Any) -> None:
        """In every program that has a uniform of the name. Matrices are given transposed."""
        for program in self._programs:
            for name in values.keys() & set(program):
                program[name].write(np.asarray(values[name], "i4" if name in _UNITS else "f4").tobytes())

    def _read(self) -> Array:
        self._context.copy_framebuffer(self._resolved, self._target)
        width, height = self.size
        planes = np.empty((PLANES // 4, 4, height, width), np.float16)
        for layer, own in enumerate(planes):
            data = self._resolved.read(components=4, attachment=layer, dtype="f2")
            own[:] = np.frombuffer(data, np.float16).reshape(height, width, 4)[::-1].transpose(2, 0, 1)
        return planes.reshape(PLANES, height, width)
