"""Plainly shaded pictures of a shot: sun, sky and hard shadows, without any model."""

from collections.abc import Iterator

import numpy as np

from ..observation.shading.layers import PLAIN, PlainShader
from ..observation.style import Style
from ..world.geometry.arrays import Array
from ..world.shots.looks import DEFAULT_LOOK, STAGE_LOOKS
from ..world.shots.shot import Shot

_USUAL_PIXELS = 768 * 432  # as the embedded painter's, so that its movies can replace plain ones
_GAMMA = 2.2


def plain_pictures(shot: Shot, size: tuple[int, int] | None = None) -> Iterator[Array]:
    """Yield an 8-bit picture of each of a shot's frames. `size` is their width and height."""
    size = Style(size=size).size_for(shot.aspect, _USUAL_PIXELS)
    shades = _shades()
    with PlainShader(shot.skeletons, shot.terrain, size) as shader:
        for view in shot.views.values():
            light = shader.draw(view, STAGE_LOOKS[DEFAULT_LOOK])[PLAIN]
            yield np.stack([shades[plane.view(np.uint16)] for plane in light], axis=-1)


def _shades() -> Array:
    """Return the 8-bit shade of every half-precision amount of linear light, by that number's bits."""
    light = np.nan_to_num(np.arange(2**16, dtype=np.uint16).view(np.float16))
    return (255 * np.clip(light, 0, 1).astype(float) ** (1 / _GAMMA)).round().astype(np.uint8)
