"""A tavern of two floors, with a yard. It has no roof, so that it can be lit and filmed from above.

Places are in Blender's world. The taproom runs from x -6 to 6 and from y -5 to 5, and its door is in the south wall.
Stairs along the east wall lead to a gallery on the north side, which has a bedroom at its west end.
"""

import numpy as np

from .blocks import Box, built_of, stairs
from .terrain import Terrain

_WALL = 0.2  # metres thick
_GALLERY = 2.8  # metres up
_EAVES = 5.3
_DOOR_HEIGHT = 2.1
_BOARD, _BOARD_GAP = 0.24, 0.01  # metres wide
_BOARD_THICKNESS = 0.06
_STEPS, _TREAD = 16, 0.29
_TABLE_HEIGHT = 0.75
_RAIL_HEIGHT = 1.0


def tavern() -> Terrain:
    yard = ((-10.0, -11.0, -0.3), (10.0, 8.0, 0.0))
    flight = stairs((4.6, 6.0), 2.0 - _STEPS * _TREAD, _STEPS, _GALLERY / _STEPS, _TREAD)
    return built_of([yard, *_outer_walls(), *flight, *_gallery(), *_furniture()])


def _outer_walls() -> list[Box]:
    west, east, south, north = -6 - _WALL, 6 + _WALL, -5 - _WALL, 5 + _WALL
    return [
        ((west, south, 0), (-6, north, _EAVES)),
        ((6, south, 0), (east, north, _EAVES)),
        ((-6, 5, 0), (6, north, _EAVES)),
        ((-6, south, 0), (-3.1, -5, _EAVES)),
        ((-3.1, south, _DOOR_HEIGHT), (-1.9, -5, _EAVES)),
        ((-1.9, south, 0), (6, -5, _EAVES)),
    ]


def _gallery() -> list[Box]:
    """Its boards have gaps between them. Its rail is broken in the middle, where one can drop into the taproom."""
    under = _GALLERY - _BOARD_THICKNESS
    rail = _GALLERY + _RAIL_HEIGHT
    edges = np.arange(2.0, 5.0, _BOARD + _BOARD_GAP).tolist()
    boards = [((-6, y, under), (6, y + _BOARD, _GALLERY)) for y in edges]
    posts = [((x - 0.12, 2.0, 0), (x + 0.12, 2.24, under)) for x in (-3.0, 0.0, 3.0)]
    rails = [((left, 2.0, _GALLERY), (right, 2.08, rail)) for left, right in ((-6, 0.2), (1.8, 4.6))]
    bedroom = [
        ((-2.6, 2.0, _GALLERY), (-2.45, 3.1, _EAVES)),
        ((-2.6, 3.1, _GALLERY + _DOOR_HEIGHT), (-2.45, 4.1, _EAVES)),
        ((-2.6, 4.1, _GALLERY), (-2.45, 5.0, _EAVES)),
    ]
    return [*boards, *posts, *rails, *bedroom]


def _furniture() -> list[Box]:
    bar = ((-6, 2.9, 0), (-1.5, 3.5, 1.1))
    hearth = ((-6, -1.6, 0), (-5.3, 0.4, 2.2))
    return [bar, hearth, *_table(-3.4, -0.6), *_table(2.0, -3.2), *_table(2.0, 3.9)]


def _table(x: float, y: float) -> list[Box]:
    under = _TABLE_HEIGHT - _BOARD_THICKNESS
    top = ((x - 0.8, y - 0.4, under), (x + 0.8, y + 0.4, _TABLE_HEIGHT))
    corners = [(x + across, y + along) for across in (-0.72, 0.64) for along in (-0.34, 0.26)]
    return [top, *(((left, front, 0), (left + 0.08, front + 0.08, under)) for left, front in corners)]
