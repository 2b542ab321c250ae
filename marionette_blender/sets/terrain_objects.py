"""Makes objects of a terrain's marked and moving parts, which give that terrain back when they are read."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.terrain.movers import SHIFT, TURN, Mover
from ...backend.world.terrain.terrain import Terrain
from ...backend.world.terrain.underfoot import Use
from ..data.curves import animate
from ..data.meshes import new_mesh
from .terrain_reading import USES

_CREASE = np.radians(40)


def new_parts(scene: Any, name: str, terrain: Terrain, origin: Array) -> Any:
    """Return a new object of a still terrain's unmarked triangles, with a child for those of each mark.

    Its own space is in metres, and begins at the `origin`. A height field stays whole.
    """
    uses = np.zeros(len(terrain.triangles)) if terrain.field else terrain.triangle_uses
    top = _new_object(scene, name, terrain, uses == Use.UNMARKED, origin)
    for mark, use in USES.items():
        if (uses == use).any():
            part = _new_object(scene, f"{name} {mark.title()}", terrain, uses == use, origin)
            part.parent = top
            part.marionette.mark = mark
    return top


def new_mover(scene: Any, name: str, mover: Mover, parent: Any, origin: Array) -> Any:
    """Return a keyed child of the object whose own space begins at the `origin`."""
    item = new_parts(scene, name, mover.shape, np.zeros(3))
    item.parent = parent
    item.matrix_parent_inverse = Matrix.Translation(-axes.to_blender(origin))
    item.rotation_mode = "QUATERNION"
    turns = mover.track[:, TURN]
    channels = {
        "location": axes.to_blender(mover.track[:, SHIFT]),
        "rotation_quaternion": np.hstack([turns[:, :1], axes.to_blender(turns[:, 1:])]),
    }
    animate(item, name, mover.first_frame + np.arange(len(turns)), channels)
    return item


def _new_object(scene: Any, name: str, terrain: Terrain, is_own: Array, origin: Array) -> Any:
    vertices, triangles = terrain.vertices, terrain.triangles
    if not is_own.all():
        used, corners = np.unique(triangles[is_own], return_inverse=True)
        vertices, triangles = vertices[used], corners.reshape(-1, 3)
    item = bpy.data.objects.new(name, new_mesh(name, vertices - origin, triangles))
    item.data.set_sharp_from_angle(angle=_CREASE)
    scene.collection.objects.link(item)
    return item
