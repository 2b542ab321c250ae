"""The painted frame, as an inset in the viewport."""

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from .labels import write

_MARGIN_PIXELS = 14
_INSET_SHARE = 0.42  # of the viewport's width or height, whichever is less
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)], np.float32)


def draw() -> None:
    context, fight = bpy.context, bpy.context.scene.marionette
    if not (fight.show_painting and fight.painting):
        return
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
    write(context, [((corner[0], corner[1] + size[1] + margin / 2), f"Painted frame {fight.painted_frame}{stale}")])
