"""The sky and the ground of a look. The painter's shaders and the nodes for Cycles are both built from these."""

from functools import cache

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import smoothstep
from .looks import Look

SUN_DEGREES = 7.0  # across; a veiled sun, whose shadows are soft
ROUGHNESS = 0.6  # of everything but the ground, which is matt
CREASE = 0.6  # a smooth normal counts while its cosine with the face's own is above this

SKY_DIP = 0.08  # the sky reaches this far below a level ray, since a terrain ends short of the horizon
SKY_FALL = 4.0  # how soon, by the height of a ray, the horizon's colour gives way to the zenith's
CLOUD_CURVE, CLOUD_SCALE = 0.2, 0.07  # a ray (x, y, z) finds the pattern at SCALE * (x, z) / (y + CURVE)
CLOUD_SOFTNESS, CLOUD_RISE = 0.3, 0.07  # in the pattern's tone; and the height of a ray below which they fade

# From metres in a plane to tiles of the pattern. The plane is level, except on faces that are steeper than WALL_FROM.
BROAD = np.array([[0.8, 0.6], [-0.6, 0.8]]) / 50.0
FINE = np.eye(2) / 6.25
PERIOD = 250.0  # metres after which both repeat
WALL_FROM = 0.55  # the height of a face's normal
TONES = (0.9, 0.5)  # the weights of the broad and the fine pattern
SLOPES = (0.6, 1.6)  # likewise, in the normal
STOPS = (0.2, 0.55, 0.85)  # the tones that have a look's three ground colours
STONY_FROM, STONY_RISE = 0.35, 0.3  # stones lie where the broad tone is above the first, and fade in over the second
ROCK_FROM = (0.86, 0.7)  # the height of the ground's normal at which rock begins to show, and covers all

_SIDE, _STONES = 512, 500


@cache
def pattern() -> Array:
    """A tile (S, S, 4) of 8-bit data: tone, slope along the rows, slope down the columns, and stones."""
    random, waves = np.random.default_rng(7), np.fft.fftfreq(_SIDE, 1 / _SIDE)
    frequency = np.hypot(*np.meshgrid(waves, waves))

    def noise(lowest: float, fall: float) -> Array:
        spectrum = np.fft.fft2(random.normal(size=frequency.shape)) * (lowest**2 + frequency**2) ** (-fall / 2)
        field = np.fft.ifft2(spectrum * np.exp(-((frequency / 170) ** 2))).real
        return (field - field.mean()) / field.std()

    tone, stones, heights = noise(4, 1.2), np.zeros(frequency.shape), 1.5 * noise(14, 1.5)
    for centre, radius in zip(
        random.integers(_SIDE, size=(_STONES, 2)), 1.5 + 5 * random.random(_STONES) ** 7, strict=True
    ):
        steps = np.arange(-9, 10)
        within = np.ix_((centre[0] + steps) % _SIDE, (centre[1] + steps) % _SIDE)
        away = np.hypot(*np.meshgrid(*(steps * random.uniform(0.7, 1.3, (2, 1))))) / radius + 0.15 * tone[within]
        stones[within] = np.maximum(stones[within], smoothstep(3 * (1.15 - away)))
        heights[within] += 1.3 * radius * np.sqrt(np.maximum(1 - np.maximum(away, 0) ** 2, 0))
    slopes = [(np.roll(heights, 1, axis) - np.roll(heights, -1, axis)) / 2 for axis in (1, 0)]
    planes = np.stack([0.5 + 0.15 * tone, *(0.5 + 0.3 * each for each in slopes), stones], -1)
    return (255 * np.clip(planes, 0, 1)).round().astype(np.uint8)


def cloud_colour(look: Look) -> Array:
    """They are lit by the sun in proportion to the sky's own brightness, so a dark sky has dark clouds."""
    horizon, sunlight = np.array(look.horizon), np.array(look.sunlight)
    return 0.6 * horizon + 0.6 * horizon.mean() * sunlight / max(sunlight.max(), 1e-6)


def cloud_threshold(look: Look) -> float:
    """The pattern's tone at which a cloud begins."""
    return 0.6 - 0.45 * look.clouds if look.clouds else 1.0


def ambient_light(look: Look, sun: Array) -> Array:
    """Rows a, b and c (3, 3): white in the open reflects a + b y + c y² of sky and ground, by its normal's y."""
    heights = (np.arange(200) + 0.5) / 100 - 1
    up = np.maximum(heights + SKY_DIP, 0)[:, None]
    above = np.maximum(heights, 0)[:, None]
    sky = look.zenith + np.subtract(look.horizon, look.zenith) * np.exp(-SKY_FALL * up)
    cover = smoothstep((pattern()[::8, ::8, 0] / 255 - cloud_threshold(look)) / CLOUD_SOFTNESS).mean()
    sky += (cloud_colour(look) - sky) * cover * smoothstep(up / CLOUD_RISE)
    on_ground = (sky * above).sum(0) / above.sum() + np.array(look.sunlight) * max(sun[1], 0) / np.pi
    radiance = np.where(above > 0, sky, on_ground * (np.array([0.25, 0.6, 0.15]) @ look.ground))
    legendre = np.polynomial.legendre.legfit(heights, radiance, 2) * [[1], [2 / 3], [1 / 4]]  # a matt surface's filter
    return np.array([legendre[0] - legendre[2] / 2, legendre[1], 1.5 * legendre[2]])
