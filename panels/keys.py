"""The selected fighter's keys, and the action browser."""

from typing import Any

import bpy

from ..marionette_blender.data.rigs import shown_name
from ..marionette_blender.fight import fighters
from ..marionette_blender.fight.fight_objects import in_scene, objects_of
from ..marionette_blender.service.preferences import imported_pack
from ..marionette_blender.timeline.reach_warnings import reach_warnings
from ..marionette_blender.viewport import browser
from .base import Closed, Popover, Section, draw_text
from .notes import draw_buttons


def draw_keys(layout: Any, context: Any, body: str) -> None:
    if not (settings := _settings(layout, context, body)):
        return
    if crowd := len(fighters.listed(context.scene)) > 2:
        row = layout.row(align=True)
        row.prop(settings, "target")
        _button(row, body, "key_target", "")
    column = layout.column(align=True)
    column.prop(settings, "action")
    column.prop(settings, "speed")
    _button(column, body, "key_action", "Key Action")

    column = layout.column(align=True)
    column.prop(settings, "hit")
    if context.scene.marionette.props:
        column.prop(settings, "hit_with")
    if crowd:
        column.prop(settings, "hit_on")
    row = column.row(align=True)
    row.prop(settings, "hit_part")
    row.operator("marionette.aim_hit", text="", icon="EYEDROPPER")
    row = column.row(align=True)
    row.prop(settings, "hit_reaction")
    row.popover("MARIONETTE_PT_hit", text="", icon="FORCE_FORCE" if _has_force(settings) else "PREFERENCES")
    _button(column, body, "key_hit", "Key Hit")

    column = layout.column(align=True)
    row = column.row(align=True)
    row.prop(settings, "heading")
    row.popover("MARIONETTE_PT_course", text="", icon="CURVE_DATA")
    row = column.row(align=True)
    for marker in ("handle", "start"):
        _button(row, body, "select_marker", f"Select {marker.title()}", "RESTRICT_SELECT_OFF").marker = marker
    row = column.row(align=True)
    _button(row, body, "key_root", "Key Position")
    _button(row, body, "key_root", "Key Last", "KEY_DEHLT").release = True
    fly = row.row(align=True)
    fly.use_property_split, fly.ui_units_x = False, 2.2
    fly.prop(settings, "fly")
    draw_buttons(column, body)
    if warnings := reach_warnings(context.scene, body):
        draw_text(
            layout,
            context,
            warnings[min(warnings, key=lambda hit: abs(hit.frame - context.scene.frame_current))],
            alert=True,
        )


def _has_force(settings: Any) -> bool:
    is_retimed = settings.hit_hold or any(speed != 1 for speed in settings.hit_speeds)
    return bool(settings.hit_knocks_back or settings.hit_stop or settings.hit_lands or is_retimed)


def _settings(layout: Any, context: Any, body: str) -> Any:
    layout.use_property_split, layout.use_property_decorate = True, False
    handle = objects_of(context.scene, body).handle if body else None
    return handle.marionette if handle and in_scene(context.scene, handle) else None


def _button(layout: Any, body: str, name: str, text: str, icon: str = "KEY_HLT") -> Any:
    button = layout.operator(f"marionette.{name}", text=text, icon=icon)
    button.body = body
    return button


class MARIONETTE_PT_fighter(Section, bpy.types.Panel):
    bl_label = ""

    def draw_header(self, context: Any) -> None:
        self.layout.label(text=f"Keys of {shown_name(context.scene.marionette.fighter)}", translate=False)

    def draw(self, context: Any) -> None:
        draw_keys(self.layout, context, context.scene.marionette.fighter)


class MARIONETTE_PT_hit(Popover, bpy.types.Panel):
    bl_label = "Hit"
    bl_description = "All of a hit's settings, with its knock-back, landing, timing and hit-stop"
    bl_ui_units_x = 13

    def draw(self, context: Any) -> None:
        layout, body = self.layout, context.scene.marionette.fighter
        if not (settings := _settings(layout, context, body)):
            return
        layout.label(text=f"Hit by {shown_name(body)} on frame {context.scene.frame_current}", translate=False)
        column = layout.column(align=True)
        for name in ("hit", "hit_on", "hit_part", "hit_reaction"):
            column.prop(settings, name)
        if context.scene.marionette.props:
            column.prop(settings, "hit_with")
        row = layout.row(align=True, heading="Knock-back")
        row.active = not settings.hit_lands
        row.prop(settings, "hit_knocks_back", text="")
        distance = row.row()
        distance.active = settings.hit_knocks_back
        distance.prop(settings, "hit_knock_back", text="")
        layout.prop(settings, "hit_lands")
        speeds = layout.column(align=True)
        for phase, name in enumerate(("Wind-up Speed", "Strike", "Recovery")):
            speeds.prop(settings, "hit_speeds", index=phase, text=name)
        layout.prop(settings, "hit_hold")
        layout.prop(settings, "hit_stop")
        _button(layout, body, "key_hit", "Key Hit")


class MARIONETTE_PT_course(Popover, bpy.types.Panel):
    bl_label = "Facing and Curve"
    bl_description = "Key the facing by itself, or follow a curve object"

    def draw(self, context: Any) -> None:
        layout, body = self.layout, context.scene.marionette.fighter
        if not (settings := _settings(layout, context, body)):
            return
        row = layout.row(align=True)
        _button(row, body, "key_heading", "Key Facing")
        _button(row, body, "key_heading", "Key Last", "KEY_DEHLT").release = True
        column = layout.column(align=True)
        column.prop(settings, "curve", icon="CURVE_DATA")
        if settings.curve:
            column.prop(settings, "along")
            column.prop(settings, "fly")
            _button(column, body, "key_arrival", "Key Arrival")
        layout.prop(settings, "in_force")


class MARIONETTE_UL_actions(bpy.types.UIList):
    def draw_item(self, context: Any, layout: Any, owner: Any, entry: Any, icon: int, active: Any, name: str) -> None:
        split = layout.split(factor=0.6)
        split.label(text=entry.name)
        right = split.row()
        right.alignment = "RIGHT"
        right.label(text=entry.length)


class MARIONETTE_PT_browser(Closed, bpy.types.Panel):
    bl_label = "Actions"

    def draw(self, context: Any) -> None:
        state, layout = context.window_manager.marionette_browser, self.layout
        if browser.is_stale(state):
            browser.fill_soon()
        layout.prop(state, "search", text="", icon="VIEWZOOM", placeholder="Name or role, such as attack")
        layout.template_list("MARIONETTE_UL_actions", "", state, "entries", state, "index", rows=6)
        row = layout.row(align=True)
        row.enabled = browser.selected(state) is not None
        row.operator("marionette.preview_action", icon="GHOST_ENABLED")
        key = row.operator("marionette.key_action", icon="KEY_HLT")
        key.body, key.action = state.body, browser.selected(state) or ""
        if imported_pack():
            rename = row.operator("marionette.rename_action")
            rename.body, rename.action = fighters.find(context.scene, key.body).body, key.action


CLASSES = (MARIONETTE_PT_fighter, MARIONETTE_PT_hit, MARIONETTE_PT_course)
LATER = (MARIONETTE_UL_actions, MARIONETTE_PT_browser)
