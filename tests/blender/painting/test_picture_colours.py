"""The viewport shows a painted picture in the colours that its file has."""

import io

import bpy
import gpu
import numpy as np
from mathutils import Matrix
from PIL import Image


def drawn(addon, colour):
    """A picture of one colour, drawn into an sRGB target like the one that the viewport gives its draw handlers."""
    Image.new("RGB", (4, 4), colour).save(file := io.BytesIO(), "PNG")
    image, texture = (
        addon.images.show_png(None, "Flat", file.getvalue()),
        gpu.types.GPUTexture((1, 1), format="SRGB8_A8"),
    )
    target = gpu.types.GPUFrameBuffer(color_slots=texture)
    with target.bind(), gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
        gpu.matrix.load_identity()
        gpu.matrix.load_projection_matrix(Matrix.Identity(4))
        addon.painting_overlay._draw_image(image, np.array([-1, -1]), np.array([2, 2]), 1.0, (1, 1, 1, 1))
        return np.array(target.read_color(0, 0, 1, 1, 4, 0, "UBYTE").to_list()).ravel()[:3]


def test_a_picture_is_drawn_in_its_own_colours(addon):
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.render.engine, scene.render.resolution_x, scene.render.resolution_y = "BLENDER_WORKBENCH", 4, 4
    bpy.ops.render.render()  # without a window, this is what gives Blender 4 a graphics context
    if bpy.app.version >= (5, 2):
        gpu.init()
    for colour in ((128, 128, 128), (200, 60, 20)):
        assert np.abs(drawn(addon, colour) - colour).max() <= 2
