"""Keying: a panel per body, and the action browser."""

from typing import Any

import bpy

from ..marionette_blender.fight.fight_objects import in_scene, objects_of
from ..marionette_blender.service.preferences import imported_pack
from ..marionette_blender.viewport import browser
from .base import Closed, Section


class BodySection(Section):
    body: str

    def draw(self, context: Any) -> None:
        handle = objects_of(context.scene, self.body).handle
        if not in_scene(context.scene, handle):
            return
        settings, row = handle.marionette, self.layout.row(align=True)
        row.prop(settings, "action", text="")
        row.prop(settings, "speed", text="")
        self._button(row, "key_action", "Key")

        column = self.layout.column(align=True)
        row = column.row(align=True)
        row.prop(settings, "hit", text="")
        row.prop(settings, "hit_part", text="")
        row = column.row(align=True)
        row.prop(settings, "hit_reaction", text="")
        self._button(row, "key_hit", "Key Hit")

        column = self.layout.column(align=True)
        row = column.row(align=True)
        for marker in ("start", "handle"):
            self._button(row, "select_marker", marker.title(), "RESTRICT_SELECT_OFF").marker = marker
        row.prop(settings, "heading", text="")
        for name, text in (("key_root", "Key Root"), ("key_heading", "Key Heading")):
            row = column.row(align=True)
            self._button(row, name, text)
            self._button(row, name, "Release", "KEY_DEHLT").release = True
        row = column.row(align=True)
        row.prop(settings, "in_force", toggle=True)
        row.prop(settings, "curve", text="", placeholder="Curve", icon="CURVE_DATA")
        if settings.curve:
            row = column.row(align=True)
            row.prop(settings, "along")
            self._button(row, "key_arrival", "Key Arrival")

    def _button(self, layout: Any, name: str, text: str, icon: str = "KEY_HLT") -> Any:
        button = layout.operator(f"marionette.{name}", text=text, icon=icon)
        button.body = self.body
        return button


class MARIONETTE_PT_hunter(BodySection, bpy.types.Panel):
    bl_label = "Hunter"
    body = "hunter"


class MARIONETTE_PT_monster(BodySection, bpy.types.Panel):
    bl_label = "Monster"
    body = "monster"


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
        layout.row().prop(state, "body", expand=True)
        layout.prop(state, "search", text="", icon="VIEWZOOM", placeholder="Name or role, such as attack")
        layout.template_list("MARIONETTE_UL_actions", "", state, "entries", state, "index", rows=6)
        row = layout.row(align=True)
        row.enabled = browser.selected(state) is not None
        row.operator("marionette.preview_action", icon="GHOST_ENABLED")
        key = row.operator("marionette.key_action", icon="KEY_HLT")
        key.body, key.action = state.body, browser.selected(state) or ""
        if imported_pack():
            rename = row.operator("marionette.rename_action")
            rename.body, rename.action = key.body, key.action


CLASSES = (MARIONETTE_PT_hunter, MARIONETTE_PT_monster, MARIONETTE_UL_actions, MARIONETTE_PT_browser)
