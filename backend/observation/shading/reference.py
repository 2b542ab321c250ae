"""Reads a look from any picture: the colours of its sky, its ground, and what stands out from both."""

from dataclasses import replace

import numpy as np
from PIL import Image

from ...world.geometry.arrays import Array
from ...world.shots.daylight import SUN
from ...world.shots.looks import Look, vectors
from ...world.shots.outdoors import ambient_light

_SIZE = (160, 90)
_GAMMA = 2.2
_SUNLIGHT = 3.2
_UNLIKE = 0.45  # the distance between two logarithms of hue, beyond which a colour is no part of sky or ground
_LEAST_PIXELS = 15  # of a fighter
_ON_BODIES = 0.7  # of the light on level ground, that an upright body gets


def look_of(reference: Array) -> Look:
    """Read a look from a picture in 8-bit RGB. The sky is taken to be at the top, and the ground at the bottom."""
    colours = (np.array(Image.fromarray(reference).resize(_SIZE, Image.Resampling.BOX)) / 255) ** _GAMMA + 1e-3
    skyline = _skyline(np.median(colours, 1) ** (1 / _GAMMA))
    sky = colours[:skyline]
    ground = colours[(2 * skyline + len(colours)) // 3 :].reshape(-1, 3)
    low = np.median(sky[skyline // 2 :], (0, 1))
    top = _bands(sky[: skyline // 3 + 1].reshape(-1, 3))[0]
    horizon = np.minimum(low * (low / top) ** 0.4, 1)
    zenith = top * np.minimum(top / low, 1.5) ** 1.5
    tint = horizon**0.12 * [1.08, 1.0, 0.88]
    low_sky, high_sky, sunlight = vectors(np.array([horizon, zenith, _SUNLIGHT * tint / tint.max()]))
    look = Look(low_sky, high_sky, sunlight, (low_sky, low_sky, low_sky), low_sky, clouds=0.3)  # its ground follows
    light = ambient_light(look, SUN).sum(0) + np.array(look.sunlight) * SUN[1] / np.pi
    tones = np.minimum(_bands(ground) / light, 0.9)
    *own, rock = vectors(np.r_[tones, [0.35 * (tones[1] + tones[1].mean())]])
    bodies = _bodies(colours.reshape(-1, 3), np.r_[tones * light, [low, top]], _ON_BODIES * light)
    return replace(look, ground=tuple(own), rock=rock, bodies=bodies)  # type: ignore[arg-type]


def _skyline(rows: Array) -> int:
    """The number of rows (H, 3) above the cut that parts them best."""
    cuts = range(2, 3 * len(rows) // 4)
    return min(cuts, key=lambda cut: sum(part.var(0).sum() * len(part) for part in (rows[:cut], rows[cut:])))


def _bands(colours: Array) -> Array:
    """The colours (3, 3) of dark, middling and light pixels. The extremes are shadows and fighters."""
    ordered = colours[np.argsort(colours.sum(1), kind="stable")]
    return np.array([np.median(np.array_split(ordered, 10)[tenth], 0) for tenth in (1, 5, 9)])


def _bodies(colours: Array, background: Array, light: Array) -> tuple[tuple[tuple[float, ...], ...], ...] | None:
    """The commonest hue that is not the background's is the monster's, and the next the hunter's."""
    found = []
    for _ in range(2):
        colours = colours[_hue_distances(colours, background).min(1) > _UNLIKE]
        if len(colours) < _LEAST_PIXELS:
            break
        sample = colours[:: len(colours) // 200 + 1]
        alike = _hue_distances(sample, sample) < _UNLIKE
        background = np.median(sample[alike[alike.sum(1).argmax()]], 0)[None]
        found.append(vectors(np.minimum(background / light * [[1.0], [0.4], [1.6]], 0.85)))
    return (found[0], found[-1]) if found else None


def _hue_distances(colours: Array, others: Array) -> Array:
    differences = np.log(colours[:, None] + 0.01) - np.log(others + 0.01)
    return np.linalg.norm(differences - differences.mean(-1, keepdims=True), axis=-1)
