"""Draws a view's puffs of dust over its picture. Each is a ball of mist, which surfaces in front of it hide."""

import numpy as np

from ...world.geometry.arrays import Array
from ...world.shots import outdoors
from ...world.shots.looks import Look
from ...world.shots.shot import View
from ...world.shots.stage import sun_of

_PALENESS = 0.35  # dust is this much of the way from the ground's lightest colour to a light grey
_GREY = np.array([0.62, 0.57, 0.5])
_TEXELS = 22  # of the pattern, along a puff's radius
_NEAREST = 0.5  # metres from the eye


def draw_dust(picture: Array, nearness: Array, view: View, look: Look) -> None:
    """Draw the dust into `picture` (H, W, 3), which is sRGB from 0 to 1. `nearness` (H, W) is that layer of it."""
    if not len(view.dust):
        return
    camera = view.camera
    size = np.array(nearness.shape[::-1])
    sun = sun_of(view) @ camera.axes
    colour = np.maximum(look.ground[2], look.ground[2] + _PALENESS * (_GREY - look.ground[2]))
    from_sky = colour * outdoors.ambient_light(look, sun_of(view)).sum(0)
    from_sun = colour * look.sunlight / np.pi
    tones = outdoors.pattern()[..., 0]
    centres = (view.dust[:, :3] - camera.eye) @ camera.axes
    for index in np.argsort(centres[:, 2], kind="stable"):
        radius, thickness, shape = view.dust[index, 3:]
        depth = -centres[index, 2]
        x, y, _, w = camera.projection @ [*centres[index], 1]
        if depth < _NEAREST or radius <= 0:
            continue
        middle = (np.array([x, -y]) / w + 1) / 2 * size  # pixels
        reach = np.abs(radius * camera.projection.diagonal()[:2] / w) * size / 2  # pixels, across and down
        low, high = (np.clip(each, 0, size).astype(int) for each in (middle - reach, middle + reach + 1))
        across, down = ((np.arange(low[n], high[n], dtype="f4") + 0.5 - middle[n]) / reach[n] for n in (0, 1))
        window = np.s_[low[1] : high[1], low[0] : high[0]]
        billows = _sampled(tones, *(_TEXELS * each + 997 * shape * n for n, each in ((1, across), (3, down)))) / 128 - 1
        inside = np.maximum(1 - across**2 - down[:, None] ** 2, 0)
        clear = (1 / np.maximum(nearness[window].astype("f4"), 1e-6) - depth) / radius  # radii behind its middle
        cover = 1 - np.exp(
            -2 * thickness * inside**2 * np.maximum(1 + 2.2 * billows, 0) * np.clip(0.5 + 0.7 * clear, 0, 1)
        )
        lit = np.clip(0.7 + 0.4 * (sun[0] * across - sun[1] * down[:, None]) + 0.5 * billows, 0, 1.2)
        dust = np.minimum(from_sky + from_sun * lit[..., None], 1) ** (1 / 2.2)
        picture[window] += cover[..., None] * (dust - picture[window])


def _sampled(tile: Array, columns: Array, rows: Array) -> Array:
    """Sample the repeating `tile` bilinearly, on the grid of `rows` and `columns`."""
    for axis, places in enumerate((rows, columns)):
        first = np.floor(places).astype(int)
        share = np.expand_dims(places % 1, 1 - axis).astype("f4")
        tile = tile.take(first, axis, mode="wrap") * (1 - share) + tile.take(first + 1, axis, mode="wrap") * share
    return tile
