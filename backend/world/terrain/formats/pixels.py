"""Heights from the pixels of a picture."""

import numpy as np

from ...geometry.arrays import Array
from .height_maps import Doubt

_LUMA = np.array([0.299, 0.587, 0.114])
_COLOURFUL = 0.1  # of the brightest value: a colour that is further from grey is no tint or compression noise
_IN_COLOUR = Doubt(
    "it is in colour, and its brightness was taken as the height; "
    "a photograph, a coloured relief or a Terrain-RGB tile must first be made a grey height map"
)


def grey_levels(pixels: Array) -> tuple[Array, tuple[Doubt, ...]]:
    """One value for each of the pixels (rows, columns[, channels]). A transparent one is a hole."""
    if pixels.ndim == 2:
        return pixels, ()
    colours = pixels[..., : 3 if pixels.shape[2] >= 3 else 1]
    is_grey = colours.shape[2] == 1 or (colours == colours[..., :1]).all()
    grey = colours[..., 0] if is_grey else colours @ _LUMA
    colourful = not is_grey and np.abs(grey - colours[..., 2]).max() > _COLOURFUL * colours.max()
    values = np.where(pixels[..., -1] == 0, np.nan, grey) if pixels.shape[2] in (2, 4) else grey
    return values, (_IN_COLOUR,) if colourful else ()
