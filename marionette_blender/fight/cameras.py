"""Cameras, between Blender's objects and the state's axes."""

from functools import lru_cache
from typing import Any

import bpy
import numpy as np

from ...backend.errors import MarionetteError, warn
from ...backend.observation.style import PAPER
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import quaternion_from, transposed, without_flips
from ...backend.world.shots.camera import FAR, NEAR, Camera
from ...backend.world.shots.shot import following
from ...backend.world.take.take import Take
from ..data import units
from ..data.curves import animate, assign, clear_animation, new_action
from .fight_objects import in_scene

_BAKED_LENS = "marionette_lens"  # on a Blender action: it is ours, not the animator's
_following = lru_cache(maxsize=2)(following)


def read_camera(scene: Any, depsgraph: Any, item: Any = None) -> Camera:
    """The camera object `item`, or else the scene's camera, on the current frame."""
    item = item or scene.camera
    if item is None or item.type != "CAMERA":
        raise MarionetteError("the scene has no camera; add one, or paint through the follow camera")
    camera, render = item.evaluated_get(depsgraph), scene.render
    projection = camera.calc_matrix_camera(
        depsgraph,
        x=render.resolution_x,
        y=render.resolution_y,
        scale_x=render.pixel_aspect_x,
        scale_y=render.pixel_aspect_y,
    )
    world, projection = np.array(camera.matrix_world.normalized()), np.array(projection)
    projection[:, 3] *= units.metres(scene)
    return Camera(units.to_state(scene, camera.matrix_world.translation), axes.to_state(world[:3, :3].T).T, projection)


def render_aspect(scene: Any) -> float:
    render = scene.render
    return render.resolution_x * render.pixel_aspect_x / (render.resolution_y * render.pixel_aspect_y)


def render_size(scene: Any) -> tuple[int, int]:
    render = scene.render
    return (
        render.resolution_x * render.resolution_percentage // 100,
        render.resolution_y * render.resolution_percentage // 100,
    )


def follow_cameras(scene: Any, take: Take) -> list[Camera]:
    """For each frame of a take. The paper's painter has a follow camera of its own."""
    return _following(take, render_aspect(scene), scene.marionette.paint.painter == PAPER)


def bake_follow_camera(scene: Any, take: Take) -> Any:
    """Key the fight's camera, which is added the first time, to follow a take. It becomes the scene's camera."""
    fight, views = scene.marionette, follow_cameras(scene, take)
    if in_scene(scene, fight.camera):
        _key_camera(fight.camera, take.frames, views)
    else:
        fight.camera = add_camera(scene.collection, take.frames, views)
    scene.camera = fight.camera
    if any(marker.camera not in (None, fight.camera) for marker in scene.timeline_markers):
        warn("markers cut to other cameras, and overrule the follow camera; remove those cuts to see through it")
    return fight.camera


def add_camera(collection: Any, frames: Array, cameras: list[Camera], name: str = "Follow Camera") -> Any:
    """An ordinary camera that is keyed to match `cameras` on those frames."""
    lens = bpy.data.cameras.new(name)
    camera = bpy.data.objects.new(lens.name, lens)
    collection.objects.link(camera)
    _key_camera(camera, frames, cameras)
    return camera


def _key_camera(camera: Any, frames: Array, cameras: list[Camera]) -> None:
    scene = camera.users_scene[0]
    camera.data.clip_start, camera.data.clip_end = NEAR / units.metres(scene), FAR / units.metres(scene)
    camera.data.sensor_fit, camera.rotation_mode = "VERTICAL", "QUATERNION"
    turns = transposed(axes.to_blender(transposed(np.array([each.axes for each in cameras]))))
    channels = {
        "location": units.from_state(scene, [each.eye for each in cameras]),
        "rotation_quaternion": without_flips(quaternion_from(turns)),
    }
    animate(camera, camera.name, frames, channels)
    if (keyed := camera.data.animation_data) and keyed.action and keyed.action.get(_BAKED_LENS):
        clear_animation(camera.data)
    set_lens(camera, cameras[0])
    if len({each.projection[1, 1] for each in cameras}) > 1:
        lenses = np.array([[each.projection[1, 1] * camera.data.sensor_height / 2] for each in cameras])
        action = new_action(f"{camera.name} Lens", frames, {"lens": lenses}, "CAMERA")
        action[_BAKED_LENS] = True
        assign(camera.data.animation_data_create(), action)


def set_lens(camera: Any, like: Camera) -> None:
    camera.data.lens = like.projection[1, 1] * camera.data.sensor_height / 2
