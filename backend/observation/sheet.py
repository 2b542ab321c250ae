"""Contact sheets: plainly shaded stills of motion, side by side, for judging it by eye."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from ..world.geometry.arrays import Array
from ..world.geometry.rotations import unit
from ..world.shots.camera import Camera
from .raster import GROUND, SKY, Surfaces

_LIGHT = unit(np.array([0.3, 0.8, 0.5]))


def shade(surfaces: Surfaces, camera: Camera) -> Array:
    """An 8-bit picture lit from over the camera's shoulder, with a one-metre grid on the ground to show sliding."""
    light = 0.35 + 0.9 * np.maximum(surfaces.normals @ (camera.axes @ _LIGHT), 0)
    squares = np.floor(surfaces.offsets + camera.eye)[..., ::2].sum(-1) % 2
    light *= np.where(surfaces.labels == GROUND, 1.0 + 0.3 * squares, 1.0)
    colours = np.where((surfaces.labels == SKY)[..., None], (0.6, 0.7, 0.82), surfaces.colours * light[..., None])
    return (255 * np.clip(colours, 0, 1) ** (1 / 2.2)).astype(np.uint8)


def contact_sheet(stills: Sequence[tuple[str, Array]], columns: int) -> Image.Image:
    """Captioned pictures of one size, in rows."""
    height, width = stills[0][1].shape[:2]
    sheet = Image.new("RGB", (width * min(columns, len(stills)), height * -(-len(stills) // columns)), "white")
    for index, (caption, picture) in enumerate(stills):
        left, top = index % columns * width, index // columns * height
        sheet.paste(Image.fromarray(picture[:-1, :-1]), (left, top))
        ImageDraw.Draw(sheet).text((left + 4, top + 2), caption, fill="black")
    return sheet
