"""Blender's images: from PNG files in memory, and to 8-bit RGB arrays with the top row first."""

from typing import Any

import bpy
import numpy as np

from ...backend.errors import MarionetteError
from ...backend.world.geometry.arrays import Array


def read_pixels(image: Any) -> Array:
    width, height = image.size
    if not width or not height:
        raise MarionetteError(f"the image {image.name!r} has no pixels; check that its file exists")
    pixels = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    colours = np.clip(np.nan_to_num(pixels[::-1, :, [0, 1, 2] if image.channels > 2 else [0, 0, 0]]), 0, 1)
    return (255 * (colours ** (1 / 2.2) if image.is_float else colours)).round().astype(np.uint8)


def show_png(image: Any, name: str, png: bytes) -> Any:
    """Packs the file into `image` or, if that is None, into a new one. Blender decodes it when it is next drawn."""
    image = image or bpy.data.images.new(name, 1, 1)
    image.pack(data=png, data_len=len(png))
    image.source = "FILE"
    image.buffers_free()
    image.gl_free()
    return image
