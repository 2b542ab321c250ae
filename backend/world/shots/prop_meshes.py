"""Plain meshes for a take's props and arrows, where no object of the animator's stands for them."""

from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array
from ..take.props import PropKind

_WOOD, _STEEL, _FEATHER = (0.3, 0.16, 0.06), (0.45, 0.47, 0.5), (0.75, 0.1, 0.06)  # linear RGB
_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
_SIDES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
_TRIANGLES = _SIDES[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
_HEAD, _VANES = 0.07, 0.16  # shares of an arrow's length
_BROAD, _THIN = 3.5, 0.3  # times its shaft's thickness, of its head and its vanes


class PropMesh(NamedTuple):
    vertices: Array  # (V, 3) metres from its centre, in the state's axes
    triangles: Array  # (N, 3)
    colours: Array  # (V, 3) linear RGB


@lru_cache(maxsize=128)
def mesh_of(kind: PropKind, size: tuple[float, ...]) -> PropMesh:
    """`size` is in metres along its own axes."""
    if kind == PropKind.BOX:
        return _joined([(_CORNERS * size, _WOOD)])
    thickness, _, length = size
    flat, upright = thickness * np.array([(_BROAD, _THIN), (_THIN, _BROAD)])
    shaft = _wedge((thickness, thickness), -length / 2, length * (0.5 - _HEAD), taper=1.0)
    heads = [_wedge(sides, length * (0.5 - _HEAD), length / 2, taper=0.05) for sides in (flat, upright)]
    vanes = [_wedge(sides, -length / 2, length * (_VANES - 0.5), taper=0.3) for sides in (flat, upright)]
    return _joined([(shaft, _WOOD), *((each, _STEEL) for each in heads), *((each, _FEATHER) for each in vanes)])


def _wedge(sides: Array | tuple[float, float], back: float, front: float, taper: float) -> Array:
    """Return the corners (8, 3) of a box along Z whose front is `taper` times as wide as its back."""
    is_front = _CORNERS[:, 2:] > 0
    return np.c_[_CORNERS[:, :2] * sides * np.where(is_front, taper, 1.0), np.where(is_front, front, back)]


def _joined(parts: list[tuple[Array, tuple[float, ...]]]) -> PropMesh:
    """Each part has the eight corners of a box, and a colour."""
    vertices = np.concatenate([corners for corners, _ in parts])
    triangles = np.concatenate([_TRIANGLES + len(_CORNERS) * place for place in range(len(parts))])
    colours = np.repeat([colour for _, colour in parts], len(_CORNERS), axis=0)
    return PropMesh(vertices, triangles, colours)
