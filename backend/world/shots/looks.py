"""Looks: the colours of sky, ground and bodies in which the painter's training pictures are rendered. Linear RGB."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..body.skeleton import Vector
from ..geometry.arrays import Array


@dataclass(frozen=True)
class Look:
    horizon: Vector
    zenith: Vector
    sunlight: Vector  # times its strength
    ground: tuple[Vector, Vector, Vector]  # from the pattern's low to its high
    rock: Vector  # of steep ground
    # Per body, what replaces the colour that covers most of it, and the next two. None keeps the pack's own.
    bodies: tuple[tuple[Vector, Vector, Vector], ...] | None = None
    clouds: float = 0.45  # about the share of the sky that they cover
    haze: float = 1 / 130  # the share of the light that a metre of air replaces
    relief: float = 1.0  # how rough and stony the ground is


LOOKS = {
    "meadow": Look(
        (0.74, 0.78, 0.80), (0.14, 0.33, 0.78), (3.2, 3.0, 2.7),
        ((0.04, 0.11, 0.02), (0.13, 0.21, 0.04), (0.28, 0.27, 0.09)), (0.24, 0.20, 0.14),
    ),
    "desert": Look(
        (0.95, 0.62, 0.34), (0.26, 0.26, 0.50), (3.5, 2.7, 1.9),
        ((0.34, 0.16, 0.06), (0.52, 0.31, 0.13), (0.64, 0.46, 0.24)), (0.30, 0.10, 0.05),
        (((0.04, 0.17, 0.08), (0.02, 0.06, 0.035), (0.42, 0.50, 0.16)),
         ((0.75, 0.78, 0.85), (0.04, 0.06, 0.35), (0.03, 0.03, 0.05))),
    ),
    "snow": Look(
        (0.66, 0.72, 0.80), (0.30, 0.42, 0.62), (2.3, 2.3, 2.4),
        ((0.42, 0.52, 0.66), (0.66, 0.72, 0.80), (0.80, 0.82, 0.85)), (0.20, 0.22, 0.26),
        (((0.05, 0.08, 0.22), (0.02, 0.025, 0.07), (0.22, 0.36, 0.52)),
         ((0.55, 0.04, 0.03), (0.10, 0.03, 0.02), (0.06, 0.04, 0.03))),
    ),
    "volcano": Look(
        (0.50, 0.13, 0.04), (0.035, 0.025, 0.06), (3.4, 2.7, 2.3),
        ((0.25, 0.04, 0.008), (0.045, 0.038, 0.04), (0.10, 0.09, 0.09)), (0.025, 0.02, 0.025),
        (((0.50, 0.52, 0.50), (0.22, 0.24, 0.27), (0.75, 0.66, 0.42)),
         ((0.80, 0.56, 0.08), (0.04, 0.38, 0.50), (0.30, 0.18, 0.06))),
    ),
}  # fmt: skip
DEFAULT_LOOK = "meadow"
# The same for painters of version 2, in whose bounced light and finer ground those colours would glare.
STAGE_LOOKS = {
    "meadow": replace(
        LOOKS["meadow"], horizon=(0.62, 0.72, 0.82), sunlight=(3.8, 3.4, 2.8), rock=(0.22, 0.20, 0.17),
        ground=((0.05, 0.10, 0.025), (0.12, 0.17, 0.04), (0.24, 0.21, 0.09)), haze=1 / 170,
    ),
    "desert": replace(
        LOOKS["desert"], ground=((0.30, 0.16, 0.07), (0.40, 0.25, 0.12), (0.48, 0.35, 0.20)), rock=(0.22, 0.10, 0.06),
        clouds=0.3, haze=1 / 110, relief=0.9,
    ),
    "snow": replace(
        LOOKS["snow"], horizon=(0.52, 0.60, 0.72), zenith=(0.14, 0.24, 0.46), sunlight=(2.5, 2.25, 1.9),
        ground=((0.54, 0.60, 0.68), (0.62, 0.66, 0.71), (0.68, 0.69, 0.71)), rock=(0.12, 0.13, 0.15),
        clouds=0.55, haze=1 / 90, relief=0.7,
    ),
    "volcano": replace(
        LOOKS["volcano"], ground=((0.11, 0.03, 0.012), (0.05, 0.043, 0.045), (0.10, 0.09, 0.09)),
        clouds=0.55, haze=1 / 130, relief=1.3,
    ),
}  # fmt: skip


def look_from_json(data: dict[str, Any]) -> Look:
    """From what `asdict` gives. Raises KeyError, TypeError or ValueError if it does not fit."""

    def amounts(value: Any, *shape: int) -> Array:
        array = np.array(value, float)
        if array.shape != shape or not (np.isfinite(array) & (array >= 0)).all():
            raise ValueError(f"a look has {value!r} where it needs {shape or 'a number'}, and none negative")
        return array

    horizon, zenith, sunlight, rock = vectors(
        amounts([data[name] for name in ("horizon", "zenith", "sunlight", "rock")], 4, 3)
    )
    bodies: Any = data.get("bodies") and tuple(map(vectors, amounts(data["bodies"], 2, 3, 3)))
    ground: Any = vectors(amounts(data["ground"], 3, 3))
    numbers = {name: float(amounts(data[name])) for name in ("clouds", "haze", "relief") if name in data}
    return Look(horizon, zenith, sunlight, ground, rock, bodies or None, **numbers)


def mixed_look(random: np.random.Generator) -> Look:
    """Parts of the named looks, tinted. They teach the painter to read its reference, not just to recognise it."""

    def tinted(colours: Vector | tuple[Vector, ...], spread: float) -> Array:
        return np.clip(np.array(colours) * np.exp(random.normal(0, spread, 3)), 0.005, 0.9)

    sky, land = (list(LOOKS.values())[index] for index in random.integers(len(LOOKS), size=2))
    hides = 0.75 * random.random((2, 1, 3)) ** 2.5 + 0.02
    bodies = np.clip(hides * np.exp(random.normal(0, 0.7, (2, 3, 1)) + random.normal(0, 0.4, (2, 3, 3))), 0.01, 0.85)
    *ground, rock = vectors(tinted((*land.ground, land.rock), 0.4))
    horizon, zenith = vectors(tinted((sky.horizon, sky.zenith), 0.3))
    return replace(
        sky, horizon=horizon, zenith=zenith, ground=tuple(ground), rock=rock, bodies=tuple(map(vectors, bodies))
    )  # type: ignore[arg-type]


def recoloured(colours: Array, areas: Array, look: Look, body: int) -> Array:
    """A body's `colours` (N, 3), each of which covers so much area, in a look."""
    if look.bodies is None:
        return colours
    palette, numbers = np.unique(colours, axis=0, return_inverse=True)
    largest = np.argsort(-np.bincount(numbers.ravel(), areas))[:3]
    palette[largest] = look.bodies[body][: len(largest)]
    return palette[numbers.ravel()]


def vectors(rows: Array) -> tuple[Vector, ...]:
    return tuple((r, g, b) for r, g, b in rows.tolist())
