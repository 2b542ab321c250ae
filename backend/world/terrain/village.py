"""A ruined village: a square with a well, and roofless houses along four streets. Their walls are broken.

Places are in Blender's world. The streets meet at the origin, and the fields north and south of y 22 and -22 are open.
"""

import numpy as np

from .blocks import Box, built_of
from .terrain import Terrain

_WALL = 0.4  # metres thick
_COURSE = 0.35  # metres, by which a broken wall's top steps
_STONE = 0.9  # metres along a wall, between two such steps
_DOOR = 2  # stones wide
# The south-west corner of each house, its stones along X and along Y, and the metres that its highest wall stands:
_HOUSES = (
    (-21.0, 11.5, 8, 6, 3.5),
    (-9.5, 13.0, 6, 7, 4.2),
    (5.0, 13.5, 7, 6, 2.8),
    (17.0, 9.5, 6, 7, 3.5),
    (-25.0, -3.0, 6, 7, 2.5),
    (21.0, -4.0, 6, 8, 6.3),
    (-20.0, -17.0, 7, 7, 3.2),
    (-9.0, -19.5, 6, 6, 2.5),
    (5.5, -19.0, 6, 7, 3.9),
    (16.5, -16.0, 7, 5, 2.1),
)


def village() -> Terrain:
    random = np.random.default_rng(0)
    fields = ((-40.0, -40.0, -0.3), (40.0, 40.0, 0.0))
    houses = [box for house in _HOUSES for box in _house(*house, random)]
    return built_of([fields, *_well(-3.5, 4.0), *houses])


def _house(x: float, y: float, wide: int, deep: int, height: float, random: np.random.Generator) -> list[Box]:
    """Each wall crumbles from one end to the other. The north one and the south one have a gap where a door was."""
    east, north = x + wide * _STONE, y + deep * _STONE
    boxes: list[Box] = []
    for front in (y, north - _WALL):
        door = int(random.integers(1, wide - _DOOR))
        for stone, top in enumerate(_tops(wide, height, random)):
            if not door <= stone < door + _DOOR:
                boxes.append(((x + stone * _STONE, front, 0.0), (x + (stone + 1) * _STONE, front + _WALL, top)))
    for left in (x, east - _WALL):
        edges = np.linspace(y + _WALL, north - _WALL, deep + 1).tolist()
        for stone, top in enumerate(_tops(deep, height, random)):
            boxes.append(((left, edges[stone], 0.0), (left + _WALL, edges[stone + 1], top)))
    return [*boxes, *_rubble(x + _WALL, y + _WALL, random)]


def _tops(stones: int, height: float, random: np.random.Generator) -> list[float]:
    """The heights along one wall, in whole courses."""
    slope = np.linspace(height, height * random.uniform(0.25, 0.7), stones)[:: int(random.choice([-1, 1]))]
    courses = np.round(slope / _COURSE) + random.integers(-1, 1, stones, endpoint=True)
    return (_COURSE * np.maximum(courses, 2)).tolist()


def _rubble(x: float, y: float, random: np.random.Generator) -> list[Box]:
    """A heap in the corner of a house."""
    sizes = np.sort(random.uniform(0.5, 1.6, (3, 2)), axis=0)[::-1].tolist()
    return [
        ((x, y, layer * _COURSE), (x + wide, y + deep, (layer + 1) * _COURSE))
        for layer, (wide, deep) in enumerate(sizes)
    ]


def _well(x: float, y: float) -> list[Box]:
    rim = ((x - 0.7, y - 0.7, 0.0), (x + 0.7, y + 0.7, 0.9))
    posts = [((x + side - 0.08, y - 0.08, 0.9), (x + side + 0.08, y + 0.08, 2.3)) for side in (-0.6, 0.6)]
    return [rim, *posts, ((x - 0.8, y - 0.08, 2.3), (x + 0.8, y + 0.08, 2.45))]
