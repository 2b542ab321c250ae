"""How long the routes of a large level take to be ready, at first and after an edit."""

import time

import numpy as np

from ...networks.dynamics import Dynamics
from ...world.terrain.blocks import Box, built_of
from ...world.terrain.terrain import Terrain
from .chases import whole_map

LEVEL_METRES = 100.0
_WALLS, _ROCKS = 300, 600
_ROCK = 0.8  # metres


def ruins(side: int, moved: float = 0.0) -> Terrain:
    """Hills with so many vertices each way, among walls and rocks. The first rock is `moved` by so many metres."""
    random = np.random.default_rng(0)
    across = np.linspace(0, 12, side)
    hills = Terrain.from_heights(0.5 * np.sin(across) * np.cos(0.7 * across)[:, None], (LEVEL_METRES, LEVEL_METRES))
    places = random.uniform(-0.47 * LEVEL_METRES, 0.43 * LEVEL_METRES, (_ROCKS + _WALLS, 2))
    places[0] += moved
    sizes = np.full((len(places), 2), _ROCK)
    sizes[_ROCKS:] = random.permuted(np.tile([0.3, 5.0], (_WALLS, 1)), axis=1)
    heights = random.uniform(0.8, 3.5, len(places))
    boxes: list[Box] = [
        ((x, y, -1.0), (x + wide, y + deep, high))
        for (x, y), (wide, deep), high in zip(places.tolist(), sizes.tolist(), heights.tolist(), strict=True)
    ]
    return Terrain.joined([hills, built_of(boxes)])


def mapping(dynamics: Dynamics, side: int) -> dict[str, float]:
    """Seconds for a hunter's map of the whole level. A fight only maps the tiles that its routes lead through."""
    figures = {}
    for name, moved in (("first", 0.0), ("edited", 1.0), ("again", 1.0)):
        terrain = ruins(side, moved)
        began = time.perf_counter()
        terrain.index()
        indexed = time.perf_counter()
        whole_map(terrain, dynamics)
        figures[name] = time.perf_counter() - indexed
        figures.setdefault("indexing", indexed - began)
    return figures | {"triangles": float(len(terrain.triangles))}
