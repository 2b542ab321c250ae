"""Lets a painter that knows only the generated bodies paint any surface.

It is told that the surface is the plainest grey that it knows, so it gives that the light and shade of its look. The
surface's own colour is then multiplied in, which keeps that exact.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..world.body.bodies import Bodies
from ..world.body.skeleton import HIPS, Shape
from ..world.geometry.arrays import Array
from ..world.state import HUNTER
from .conditioning import LABEL, REST
from .labels import FIRST_BONE
from .raster import Surfaces

_GAMMA = 2.2
_GREY = 0.8  # a colour's weakest channel over its strongest
_PLAIN = Shape(HIPS, (0.0, 1.0, 0.0), (0.0, 1.0, 0.0), (0.1, 0.1), (0.5, 0.5, 0.5))  # for a hunter without shapes


@dataclass(frozen=True)
class Clay:
    label: int
    rest: Array
    colour: Array  # linear

    @classmethod
    def of(cls, pair: Bodies) -> "Clay":
        """The longest of the hunter's shapes that are about grey, or else the greyest."""

        def fitness(shape: Shape) -> tuple[float, float]:
            greyness = min(shape.colour) / max(*shape.colour, 1e-6) * (0.1 < max(shape.colour) < 0.8)
            return min(greyness, _GREY), math.dist(shape.start, shape.end)

        shape = max(pair[HUNTER].skeleton.shapes, key=fitness, default=_PLAIN)
        middle = np.mean([shape.start, shape.end], 0)
        return cls(FIRST_BONE[HUNTER] + shape.joint, middle, np.maximum(shape.colour, 0.02))

    def in_place_of_scenery(self, conditioning: Array, seen: Surfaces) -> Array:
        """Changes `conditioning`, and returns it."""
        conditioning[seen.is_scenery, LABEL], conditioning[seen.is_scenery, REST] = self.label, self.rest
        return conditioning

    def coloured(self, picture: Array, seen: Surfaces) -> Array:
        if seen.own is None:
            return picture
        scenery, coloured = seen.is_scenery, picture.copy()
        gains = (np.maximum(np.nan_to_num(seen.own[scenery, :3]), 0) / self.colour) ** (1 / _GAMMA)
        coloured[scenery] = np.minimum(picture[scenery] * gains, 255).round()
        return coloured
