"""Which fighter an object belongs to, and which of its parts is under the mouse."""

from typing import Any

import bpy
import numpy as np

from ...backend.world.body.bodies import Bodies, Body
from ...backend.world.geometry.rotations import dot, length
from ..data import units
from ..data.rig_bones import EDITING
from ..data.rigs import joint_positions
from . import fighters
from .fight_objects import in_scene, objects_of

_LAYERS = 8  # surfaces of other things that a click passes through
_active: list[int] = []  # the object that was active at the last look


def fighter_of(scene: Any, item: Any) -> str | None:
    line = []
    while item:
        line += [item, item.find_armature()]
        item = item.parent
    for entry in fighters.entries(scene):
        objects = fighters.objects(entry)
        if any(own in line for own in (objects.rig, objects.target, objects.start, objects.handle) if own):
            return entry.name
    return None


@bpy.app.handlers.persistent
def on_depsgraph_update(scene: Any, *_: Any) -> None:
    """Clicking any object of a fighter's selects that fighter."""
    item = bpy.context.view_layer.objects.active if scene.marionette.version and bpy.context.view_layer else None
    if item and EDITING not in item and _active != [item.session_uid]:
        _active[:] = [item.session_uid]
        if (body := fighter_of(scene, item)) in fighters.names_of(scene) and scene.marionette.fighter != body:
            scene.marionette.fighter = body


def spot_along(scene: Any, depsgraph: Any, cast: Bodies, origin: Any, direction: Any) -> tuple[str, str]:
    """The first of those fighters that a ray meets, and its part there."""
    for _ in range(_LAYERS):
        found, place, _, _, item, _ = scene.ray_cast(depsgraph, origin, direction)
        if not found:
            break
        name = fighter_of(scene, item.original)
        if body := next((each for each in cast if each.name == name), None):
            return body.name, _nearest_part(scene, depsgraph, body, units.to_state(scene, place))
        origin = place + 1e-3 * direction
    return "", ""


def _nearest_part(scene: Any, depsgraph: Any, body: Body, point: Any) -> str:
    skeleton, rig = body.skeleton, objects_of(scene, body.name).rig
    joints = (
        joint_positions(rig.evaluated_get(depsgraph), skeleton, units.metres(scene)) if in_scene(scene, rig) else None
    )
    if joints is None:
        return ""
    starts, ends = joints[skeleton.capsule_starts[skeleton.flesh]], joints[skeleton.flesh]
    along = np.clip(dot(point - starts, ends - starts) / np.maximum(length(ends - starts) ** 2, 1e-12), 0, 1)
    gaps = length(starts + along * (ends - starts) - point)[:, 0] - skeleton.radii[skeleton.flesh]
    return skeleton.names[skeleton.flesh[gaps.argmin()]]
