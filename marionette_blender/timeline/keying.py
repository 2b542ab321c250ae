"""What the panel's key buttons do."""

import math
from typing import Any

import bpy
from mathutils import Vector

from ...backend.errors import MarionetteError
from ...backend.world.body.actions import FREE
from ...backend.world.body.bodies import Body
from ...backend.world.choreography.choreography import BOTH, ActionKey, Hit
from ...backend.world.report.spans import action_spans
from ...backend.world.state import BODIES
from ..data import units
from ..data.curves import remove_keys
from ..fight import takes
from ..fight.fight_objects import drop_to_ground, in_scene, objects_of
from ..fight.ground import scene_terrain
from ..fight.menus import ANY
from ..service.preferences import current_pack
from . import writing as writing
from .channels import LOCATION
from .reading import read_choreography


def body_named(name: str) -> Body:
    if name not in BODIES:
        raise MarionetteError(f"there is no body {name!r}; choose hunter or monster")
    return current_pack().cast[BODIES.index(name)]


def marker_of(scene: Any, body: str, kind: str = "handle") -> Any:
    marker = getattr(objects_of(scene, body_named(body).name), kind)
    if not in_scene(scene, marker):
        raise MarionetteError(f"the {body}'s {kind} is missing; click Repair Fight")
    return marker


def key_action_now(context: Any, body: str, name: str = "") -> None:
    frame, handle = context.scene.frame_current, marker_of(context.scene, body)
    key = ActionKey(frame, name or handle.marionette.action, handle.marionette.speed)
    writing.write_action(handle, body_named(body), key)
    _show_keys(context, handle)


def key_hit_now(context: Any, body: str, attack: str = "") -> None:
    handle = marker_of(context.scene, body)
    settings = handle.marionette
    if (attack or settings.hit) == ANY:
        raise MarionetteError("a hit needs an attack; choose one in the Attack menu")
    part, reaction = (None if word == ANY else word for word in (settings.hit_part, settings.hit_reaction))
    hit = Hit(context.scene.frame_current, body, attack or settings.hit, part, reaction)
    writing.write_hit(handle, current_pack().cast, hit)
    _show_keys(context, handle)


def key_root_now(context: Any, body: str, release: bool) -> None:
    scene, handle = context.scene, marker_of(context.scene, body)
    drop_to_ground(scene, handle, scene_terrain(scene, context.evaluated_depsgraph_get()))
    writing.key_root(handle, scene.frame_current, in_force=not release)
    _show_keys(context, handle)


def key_heading_now(context: Any, body: str, release: bool) -> None:
    handle = marker_of(context.scene, body)
    writing.key_heading(handle, context.scene.frame_current, in_force=not release)
    _show_keys(context, handle)


def key_arrival_now(context: Any, body: str) -> None:
    handle = marker_of(context.scene, body)
    if handle.marionette.curve is None:
        raise MarionetteError(f"the {body} has no curve to arrive on; pick one in the Curve field")
    writing.key_arrival(handle, context.scene.frame_current)
    _show_keys(context, handle)


def place_root_key(scene: Any, body: str, frame: int, at: tuple[float, ...]) -> None:
    """Give the position key on that frame another place, in metres."""
    handle, place = marker_of(scene, body), Vector(at) / units.metres(scene)
    if handle.parent:
        place = (handle.parent.matrix_world @ handle.matrix_parent_inverse).inverted_safe() @ place
    handle.location = place
    handle.keyframe_insert(LOCATION, frame=frame, group="Root")
    handle.update_tag(refresh={"TIME"})


def replace_actions(scene: Any, body: str, first: int, last: int, keys: list[ActionKey]) -> None:
    handle = marker_of(scene, body)
    remove_keys(handle, writing.ACTION_CHANNELS, first, last)
    for key in keys:
        writing.write_action(handle, body_named(body), key)


def key_choices(scene: Any, which: str = BOTH) -> int:
    """Key every action of the take that the model chose, outside locks. Returns how many."""
    take, count = takes.load(scene), 0
    timing, now = take.choreography, read_choreography(scene, current_pack().cast)
    for index, name in enumerate(BODIES):
        handle = marker_of(scene, name)
        keyed = {math.floor(timing.step_at(key.frame)): key for key in now.tracks[index].actions}
        for span in action_spans(take, index) if which in (BOTH, name) else ():
            old = keyed.get(round(timing.step_at(span.first)))
            if not (span.keyed or span.locked or (old and old.action != FREE)):
                frame = old.frame if old else span.key_frame
                writing.write_action(handle, take.cast[index], ActionKey(frame, span.action.name))
                count += 1
    return count


def select_marker(context: Any, body: str, kind: str) -> None:
    marker = marker_of(context.scene, body, kind)
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    for selected in list(context.view_layer.objects.selected):
        selected.select_set(False)
    _show_keys(context, marker)
    if not marker.select_get():
        raise MarionetteError(f"{marker.name!r} is hidden; show it in the Outliner")
    context.view_layer.objects.active = marker


def _show_keys(context: Any, marker: Any) -> None:
    """The timeline only shows the keys of selected objects."""
    if marker.visible_get():
        marker.select_set(True)
    for area in context.screen.areas if context.screen else ():
        area.tag_redraw()
