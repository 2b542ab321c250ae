"""Cameras, between Blender's objects and the state's axes."""

from typing import Any

import bpy
import numpy as np

from ..backend.errors import MarionetteError
from ..backend.world import axes
from ..backend.world.camera import FAR, Camera
from ..backend.world.rotations import Array, quaternion_from, transposed, without_flips
from .curves import animate


def read_camera(scene: Any, depsgraph: Any) -> Camera:
    """The scene's camera on the current frame."""
    if scene.camera is None or scene.camera.type != "CAMERA":
        raise MarionetteError("the scene has no camera; add one, or paint through the follow camera")
    camera, render = scene.camera.evaluated_get(depsgraph), scene.render
    projection = camera.calc_matrix_camera(
        depsgraph,
        x=render.resolution_x,
        y=render.resolution_y,
        scale_x=render.pixel_aspect_x,
        scale_y=render.pixel_aspect_y,
    )
    world = np.array(camera.matrix_world.normalized())
    return Camera(
        axes.to_state(camera.matrix_world.translation), axes.to_state(world[:3, :3].T).T, np.array(projection)
    )


def add_camera(collection: Any, frames: Array, cameras: list[Camera]) -> Any:
    """An ordinary camera that is keyed to match `cameras` on those frames."""
    lens = bpy.data.cameras.new("Follow Camera")
    lens.sensor_fit, lens.clip_end = "VERTICAL", FAR
    camera = bpy.data.objects.new(lens.name, lens)
    camera.rotation_mode = "QUATERNION"
    collection.objects.link(camera)
    turns = transposed(axes.to_blender(transposed(np.array([each.axes for each in cameras]))))
    channels = {
        "location": axes.to_blender([each.eye for each in cameras]),
        "rotation_quaternion": without_flips(quaternion_from(turns)),
    }
    animate(camera, lens.name, frames, channels)
    set_lens(camera, cameras[0])
    return camera


def set_lens(camera: Any, like: Camera) -> None:
    camera.data.lens = like.projection[1, 1] * camera.data.sensor_height / 2
