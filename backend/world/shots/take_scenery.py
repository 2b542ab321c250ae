"""What a take has to show besides its fighters and its still ground: extras, props, arrows and a set's moving parts."""

from functools import lru_cache

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import matrix_from
from ..take.loose import PLACE, TURN
from ..take.props import PropKind
from ..take.take import Take
from ..terrain.movers import MAX_MOVERS, Mover
from .extra_scenery import extras_on
from .prop_meshes import mesh_of
from .scenery import Mesh, SceneObject, Scenery, plain_faces

_TIMBER = np.array([0.24, 0.17, 0.11])  # linear RGB


def scenery_on(take: Take, frame: int) -> Scenery:
    """A prop is shown as its box."""
    row, terrain = take.row_of(frame), take.terrain
    props = (each for each in take.props if each.visible[row])
    objects = [SceneObject(_prop_mesh(each.kind, each.size), _places(each.track[row])) for each in props]
    objects += [
        SceneObject(_mover_mesh(each), _places(each.placings(frame)), is_ground=True) for each in terrain.movers
    ]
    objects += extras_on(take, frame)
    return Scenery(tuple(objects), hides_terrain=bool(terrain.movers) and terrain.still.is_flat)


def _places(row: Array) -> Array:
    """(1, 3, 4) for a place and a quaternion."""
    return np.c_[matrix_from(row[TURN]), row[PLACE]][None]


@lru_cache(maxsize=128)
def _prop_mesh(kind: PropKind, size: tuple[float, ...]) -> Mesh:
    vertices, triangles, colours = mesh_of(kind, size)
    return Mesh(vertices.astype(np.float32), (plain_faces(triangles, colours[triangles[:, 0]], smooth=False),))


@lru_cache(maxsize=MAX_MOVERS)
def _mover_mesh(mover: Mover) -> Mesh:
    return Mesh(mover.shape.vertices.astype(np.float32), (plain_faces(mover.shape.triangles, _TIMBER, smooth=False),))
