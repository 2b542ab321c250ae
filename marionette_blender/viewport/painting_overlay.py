"""The painted frame in the viewport: over the camera's frame, or as an inset."""

from typing import Any

import bpy
import gpu
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from gpu_extras.batch import batch_for_shader

from ...backend.world.geometry.arrays import Array
from ..painting import canvas, pictures
from .labels import write

_MARGIN_PIXELS = 14
_INSET_SHARE = 0.42  # of the viewport's width or height, whichever is less
_STALE_TINT = (1.0, 0.6, 0.6)
# An Image's texture gives linear colours. From Blender 5 on the plain shader takes them for sRGB, and shows 128 as 55.
_SHADER = "IMAGE_COLOR_SCENE_LINEAR_TO_REC709_SRGB" if bpy.app.version >= (5, 0) else "IMAGE_COLOR"
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)], np.float32)


def draw() -> None:
    context = bpy.context
    fight = context.scene.marionette
    shown = canvas.shown
    if not (fight.show_painting and fight.painting and all(fight.painting.size)):
        return
    margin = _MARGIN_PIXELS * context.preferences.system.ui_scale
    current = fight.painted_frame == context.scene.frame_current
    caption = f"Painted frame {fight.painted_frame}"
    if not current:
        caption += ", not the current frame"
    elif shown.stale:
        caption += ", stale"
    if shown.key.endswith(pictures.PREVIEW):
        caption += ", preview"
    tint = _STALE_TINT if current and shown.stale else (1, 1, 1)
    if (frame := _camera_frame(context)) is not None:
        corner, size = frame
        if current:  # another frame's picture would not line up
            _draw_image(fight.painting, corner, size, fight.paint.wipe, (*tint, fight.paint.opacity))
        write(
            context, [((max(corner[0], 0) + margin, max(corner[1], 0) + margin), caption if current else "Not painted")]
        )
        return
    region = context.region
    size = np.array(fight.painting.size)
    size = size * _INSET_SHARE * min(region.width / size[0], region.height / size[1])
    corner = np.array([margin + next((each.width for each in context.area.regions if each.type == "TOOLS"), 0), margin])
    _draw_image(fight.painting, corner, size, 1.0, (*tint, 1.0))
    write(context, [((corner[0], corner[1] + size[1] + margin / 2), caption)])


def _camera_frame(context: Any) -> tuple[Array, Array] | None:
    """Its corner and size in pixels, if the viewport looks through the camera that is painted."""
    scene, fight, view = context.scene, context.scene.marionette, context.region_data
    camera = context.space_data.camera if context.space_data.use_local_camera else scene.camera
    painted = scene.camera if fight.paint_camera == "SCENE" else fight.camera
    if (
        fight.paint.inset
        or view.view_perspective != "CAMERA"
        or not camera
        or camera != painted
        or camera.type != "CAMERA"
    ):
        return None
    camera = camera.evaluated_get(context.view_layer.depsgraph)
    corners = (camera.matrix_world.normalized() @ corner for corner in camera.data.view_frame(scene=scene))
    pixels = np.array([location_3d_to_region_2d(context.region, view, corner, default=(0, 0)) for corner in corners])
    return pixels.min(0), np.ptp(pixels, axis=0)


def _draw_image(image: Any, corner: Array, size: Array, wipe: float, colour: tuple[float, ...]) -> None:
    """Draw the share `wipe` of the image, from its left. `corner` and `size` are the whole image's, in pixels."""
    shader = gpu.shader.from_builtin(_SHADER)
    part = _SQUARE * np.array([wipe, 1], np.float32)
    shader.uniform_sampler("image", gpu.texture.from_image(image))
    shader.uniform_float("color", colour)
    gpu.state.blend_set("ALPHA")
    batch_for_shader(shader, "TRIS", {"pos": (corner + size * part).astype(np.float32), "texCoord": part}).draw(shader)
    gpu.state.blend_set("NONE")
