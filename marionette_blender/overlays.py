"""Viewport drawing: marks on joints under the ground, and the painted frame."""

from typing import Any

import blf
import bpy
import gpu
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from gpu_extras.batch import batch_for_shader

from .inspection import penetrations

_MARK, _OUTLINE = (1.0, 0.1, 0.75, 1.0), (1.0, 1.0, 1.0, 1.0)  # magenta stands out on grass and on the monster
_MARK_PIXELS, _MARGIN_PIXELS = 6, 14
_INSET_SHARE = 0.42  # of the viewport's width or height, whichever is less
_LABELLED = 4  # more would hide the body
_DIAMOND = np.array([(-1, 0), (0, -1), (1, 0), (-1, 0), (1, 0), (0, 1)])
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)], np.float32)


def draw() -> None:
    context = bpy.context
    fight = context.scene.marionette
    if fight.show_penetrations and context.space_data.overlay.show_overlays:
        _draw_marks(context)
    if fight.show_painting and fight.painting:
        _draw_painting(context, fight)


def _draw_marks(context: Any) -> None:
    found = penetrations(context.scene, context.view_layer.depsgraph)
    projected = ((location_3d_to_region_2d(context.region, context.region_data, each.position), each) for each in found)
    marks = [(pixel, each) for pixel, each in projected if pixel is not None]
    if not marks:
        return
    shader, size = gpu.shader.from_builtin("UNIFORM_COLOR"), _MARK_PIXELS * context.preferences.system.ui_scale
    centres = np.array([pixel for pixel, _ in marks])
    for colour, radius in ((_OUTLINE, 1.35 * size), (_MARK, size)):
        shader.uniform_float("color", colour)
        corners = (centres[:, None] + radius * _DIAMOND).reshape(-1, 2).astype(np.float32)
        batch_for_shader(shader, "TRIS", {"pos": corners}).draw(shader)
    taken: list[Any] = []
    for pixel, each in marks:
        if len(taken) < _LABELLED and all(
            abs(pixel.y - at.y) > 2.5 * size or abs(pixel.x - at.x) > 20 * size for at in taken
        ):
            taken.append(pixel)
            _label(context, pixel.x + 2 * size, pixel.y - size / 2, f"{each.joint} {100 * each.depth:.0f} cm")


def _draw_painting(context: Any, fight: Any) -> None:
    size, region = np.array(fight.painting.size), context.region
    if not size.all():
        return
    size = size * _INSET_SHARE * min(region.width / size[0], region.height / size[1])
    margin = _MARGIN_PIXELS * context.preferences.system.ui_scale
    toolbar = next((each.width for each in context.area.regions if each.type == "TOOLS"), 0)
    corner = np.array([margin + toolbar, margin])
    shader = gpu.shader.from_builtin("IMAGE")
    shader.uniform_sampler("image", gpu.texture.from_image(fight.painting))
    batch_for_shader(shader, "TRIS", {"pos": (corner + size * _SQUARE).astype(np.float32), "texCoord": _SQUARE}).draw(
        shader
    )
    stale = "" if fight.painted_frame == context.scene.frame_current else " (not the current frame)"
    _label(context, corner[0], corner[1] + size[1] + margin / 2, f"Painted frame {fight.painted_frame}{stale}")


def _label(context: Any, x: float, y: float, text: str) -> None:
    blf.size(0, 12 * context.preferences.system.ui_scale)
    blf.color(0, *_OUTLINE)
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, 6, 0.0, 0.0, 0.0, 1.0)
    blf.position(0, x, y, 0)
    blf.draw(0, text)
    blf.disable(0, blf.SHADOW)
