"""An object for each of a take's arrows. They share a mesh, and one that is not to be seen has no size."""

from typing import Any

import bpy
import numpy as np

from ...backend.world.shots.prop_meshes import mesh_of
from ...backend.world.take.loose import Grip, LooseMotion
from ...backend.world.take.props import PropKind, PropMotion
from ...backend.world.take.take import Take
from ..controls import carriers
from ..data import baking, units
from ..data.meshes import new_body_mesh
from .prop_list import ARROW, arrows_in

_SIZE = "marionette_arrow_size"  # on an arrow's mesh: the size that it was made for


def show_take(scene: Any, take: Take, take_id: str) -> None:
    motions = {each.id: each for each in take.props if each.kind == PropKind.ARROW and each.visible.any()}
    objects = {item[ARROW]: item for item in reversed(arrows_in(scene))}
    for key, motion in motions.items():
        item = objects.get(key) or _new_arrow(scene, motion)
        if _SIZE in item.data:  # or else it has a mesh of the animator's
            item.data = _shared_mesh(motion)
        baking.bake(item, take.frames, _keys_for(motion, units.metres(scene)), take_id)
    for key in objects.keys() - motions.keys():
        _put_away(objects[key])


def _keys_for(motion: PropMotion, metres: float) -> baking.RigKeys:
    frames = len(motion.track)
    channels = carriers.channels_for(LooseMotion(motion.track, np.full(frames, Grip.DROPPED)), frames, metres)
    placing = {path: channels[path] for path in ("location", "rotation_quaternion")}
    return baking.RigKeys(None, {**placing, "scale": np.outer(motion.visible, np.ones(3)) / metres})


def _new_arrow(scene: Any, motion: PropMotion) -> Any:
    item = bpy.data.objects.new(motion.name, _shared_mesh(motion))
    item[ARROW] = motion.id
    item.rotation_mode = "QUATERNION"
    scene.marionette.collection.objects.link(item)
    return item


def _shared_mesh(motion: PropMotion) -> Any:
    for mesh in bpy.data.meshes:
        if _SIZE in mesh and np.allclose(mesh[_SIZE], motion.size):
            return mesh
    mesh = new_body_mesh("Arrow", mesh_of(motion.kind, motion.size))
    mesh.shade_flat()
    mesh[_SIZE] = motion.size
    return mesh


def _put_away(item: Any) -> None:
    """One with the animator's keys, children or mesh is kept for a later take."""
    has_work = baking.correctors(item) or item.children or _SIZE not in item.data
    baking.drop_take(item)
    if has_work:
        item.scale = 0.0, 0.0, 0.0
    else:
        bpy.data.objects.remove(item)
