"""A fighter's start ring and handle. The scene keeps a copy of what each carries, so deleting one loses nothing."""

import math
from typing import Any

import bpy
import numpy as np

from ...backend.world.body.bodies import Body
from ...backend.world.geometry.arrays import Array
from ..data import rigs, units
from ..data.curves import assign
from . import fighters
from .properties import copies

KINDS = ("start", "handle")
_COPY = "marionette_{}"  # among a fighter's objects, for each kind of marker


def new_marker(scene: Any, body: Body, kind: str, place: Any, heading: float) -> Any:
    """An outline on the ground that points where the body faces: a ring for a start, an arrow for a handle."""
    name = f"{rigs.shown_name(body.name)} {kind.title()}"
    outline = _outline(kind) * body.skeleton.leg_length / units.metres(scene)
    marker = outlined(name, outline)
    marker.location, marker.rotation_euler.z = place, heading
    marker.show_in_front = marker.hide_render = True
    marker.lock_rotation, marker.lock_scale = (True, True, False), (True, True, True)
    scene.marionette.collection.objects.link(marker)
    return marker


def keep_copy(marker: Any) -> None:
    """Call it after a change of the marker's keys, notes or settings."""
    for scene in (scene for scene in bpy.data.scenes if scene.marionette.version and scene.is_editable):
        for objects in map(fighters.objects, fighters.entries(scene)):
            for kind in (kind for kind in KINDS if getattr(objects, kind) == marker):
                objects[_COPY.format(kind)] = _copy_of(marker)


def keep_copies(scene: Any) -> None:
    for objects in map(fighters.objects, fighters.entries(scene)):
        for marker in filter(None, (objects.start, objects.handle)):
            keep_copy(marker)


def restore_copy(objects: Any, kind: str) -> None:
    """Gives a new marker what the deleted one carried, as far as that is known."""
    marker, copy = getattr(objects, kind), objects.get(_COPY.format(kind))
    if copy is None:
        return
    marker.parent, marker.rotation_mode = copy.get("parent"), copy["rotation_mode"]
    marker.matrix_parent_inverse = np.reshape(copy["parent_inverse"], (4, 4)).T.tolist()
    marker.location, marker.rotation_euler = copy["location"], copy["rotation_euler"]
    marker.rotation_quaternion = copy["rotation_quaternion"]
    copies.fill(marker.marionette, copy["settings"])
    if copy.get("action"):
        assign(marker.animation_data_create(), copy["action"], copy.get("slot"))


@bpy.app.handlers.persistent
def on_depsgraph_update(scene: Any, depsgraph: Any) -> None:
    for item in (update.id.original for update in depsgraph.updates):
        if isinstance(item, bpy.types.Object) and rigs.MARKER in item:
            keep_copy(item)


def _copy_of(marker: Any) -> dict[str, Any]:
    animation = marker.animation_data
    found = {
        "parent": marker.parent,
        "parent_inverse": np.array(marker.matrix_parent_inverse).T.ravel().tolist(),
        "location": marker.location[:],
        "rotation_mode": marker.rotation_mode,
        "rotation_euler": marker.rotation_euler[:],
        "rotation_quaternion": marker.rotation_quaternion[:],
        "settings": copies.values_of(marker.marionette),
        "action": animation and animation.action,
        "slot": getattr(animation, "action_slot_handle", None),
    }
    return {name: value for name, value in found.items() if value is not None}


def outlined(name: str, corners: Array) -> Any:
    """A marker that is a closed line through level `corners` (K, 2). It is in no collection yet."""
    curve = bpy.data.curves.new(name, "CURVE")
    curve.dimensions = "3D"
    spline = curve.splines.new("POLY")
    spline.points.add(len(corners) - 1)
    spline.points.foreach_set("co", np.c_[corners, np.zeros(len(corners)), np.ones(len(corners))].ravel())
    spline.use_cyclic_u = True
    marker = bpy.data.objects.new(name, curve)
    marker[rigs.MARKER] = True
    return marker


def _outline(kind: str) -> Any:
    """Its corners (N, 2), in leg lengths."""
    if kind == "start":
        angles = np.linspace(0.5, 2 * math.pi - 0.5, 24)
        return np.array([(0.0, -1.0), *zip(0.7 * np.sin(angles), -0.7 * np.cos(angles), strict=True)])
    half = np.array([(0.45, -0.3), (0.2, -0.3), (0.2, 0.5)])
    return np.array([(0.0, -0.9), *half, *(half[::-1] * [-1, 1])])
