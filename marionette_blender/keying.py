"""What the panel's key buttons do on the current frame."""

from typing import Any

import bpy

from ..backend.errors import MarionetteError
from ..backend.world.actions import FREE
from ..backend.world.state import BODIES
from . import timeline
from .fight import drop_to_ground, in_scene, objects_of, scene_terrain
from .preferences import current_pack


def key_action_now(context: Any, body: str, name: str = "") -> None:
    scene, handle = context.scene, _marker(context.scene, body, "handle")
    settings = handle.marionette
    if name:
        action = current_pack().cast[BODIES.index(body)].actions.keyed(name, f", frame {scene.frame_current}")
        settings.action = action.name if action else FREE
    timeline.key_action(handle, scene.frame_current)
    _show_keys(context, handle)


def key_root_now(context: Any, body: str, release: bool) -> None:
    scene, handle = context.scene, _marker(context.scene, body, "handle")
    drop_to_ground(handle, scene_terrain(scene, context.evaluated_depsgraph_get()))
    timeline.key_root(handle, scene.frame_current, in_force=not release)
    _show_keys(context, handle)


def select_marker(context: Any, body: str, kind: str) -> None:
    marker = _marker(context.scene, body, kind)
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    for selected in list(context.view_layer.objects.selected):
        selected.select_set(False)
    _show_keys(context, marker)
    if not marker.select_get():
        raise MarionetteError(f"{marker.name!r} is hidden; show it in the Outliner")
    context.view_layer.objects.active = marker


def _marker(scene: Any, body: str, kind: str) -> Any:
    marker = getattr(objects_of(scene, body), kind)
    if not in_scene(scene, marker):
        raise MarionetteError(f"the {body}'s {kind} is missing; click Repair Fight")
    return marker


def _show_keys(context: Any, marker: Any) -> None:
    """The timeline only shows the keys of selected objects."""
    if marker.visible_get():
        marker.select_set(True)
    for area in context.screen.areas if context.screen else ():
        area.tag_redraw()
