"""Sets that are built of boxes. Places are in Blender's world, in metres."""

from collections.abc import Iterable

import numpy as np

from ..geometry import axes
from .terrain import Terrain

Corner = tuple[float, float, float]
Box = tuple[Corner, Corner]  # its lowest and its highest corner

_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T
_SIDES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
_TRIANGLES = _SIDES[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3)


def built_of(boxes: Iterable[Box]) -> Terrain:
    ends = np.array(list(boxes), float)
    vertices = np.where(_CORNERS, ends[:, 1:], ends[:, :1]).reshape(-1, 3)
    triangles = _TRIANGLES + len(_CORNERS) * np.arange(len(ends))[:, None, None]
    return Terrain(axes.to_state(vertices), triangles.reshape(-1, 3).astype(np.int32))


def stairs(across: tuple[float, float], foot: float, count: int, rise: float, tread: float) -> list[Box]:
    """Solid steps between two x, from the ground at the y `foot` towards +Y."""
    left, right = across
    return [
        ((left, foot + step * tread, 0.0), (right, foot + (step + 1) * tread, (step + 1) * rise))
        for step in range(count)
    ]
