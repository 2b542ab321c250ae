"""The Fight tab of the 3D viewport's sidebar, in the order of the animator's work."""

import textwrap
from dataclasses import fields
from typing import Any

import bpy

from ..backend.world.choreography import Rules
from ..marionette_blender import jobs
from ..marionette_blender.fight import in_scene, is_complete, objects_of

_CHARACTER_PIXELS = 6.6


class Sidebar:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Fight"


class Section(Sidebar):
    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.scene.marionette.version > 0


class MARIONETTE_PT_fight(Sidebar, bpy.types.Panel):
    bl_label = "Marionette Fights"

    def draw(self, context: Any) -> None:
        layout, fight, status = self.layout, context.scene.marionette, jobs.status
        if not is_complete(context.scene):
            layout.operator("marionette.new_fight", text="Repair Fight" if fight.version else "New Fight", icon="ADD")
        if fight.version:
            layout.prop(fight, "terrain", text="", placeholder="Terrain (flat)", icon="MESH_GRID")
            row = layout.row(align=True)
            row.scale_y = 1.4
            if jobs.is_busy():
                row.progress(factor=status.progress, text=status.stage)
                row.operator("marionette.cancel", text="", icon="X")
            else:
                row.operator("marionette.simulate", icon="PLAY")
            layout.prop(fight, "show_penetrations")
        if status.error:
            _draw_error(layout, context, status.error)


class BodySection(Section):
    body: str
    layout: Any

    def draw(self, context: Any) -> None:
        handle = objects_of(context.scene, self.body).handle
        if not in_scene(context.scene, handle):
            return
        column = self.layout.column(align=True)
        row = column.row(align=True)
        row.prop(handle.marionette, "action", text="")
        row.prop(handle.marionette, "speed")
        column.operator("marionette.key_action", icon="KEY_HLT").body = self.body

        column = self.layout.column(align=True)
        row = column.row(align=True)
        for marker in ("start", "handle"):
            select = row.operator("marionette.select_marker", text=marker.title(), icon="RESTRICT_SELECT_OFF")
            select.body, select.marker = self.body, marker
        row = column.row(align=True)
        row.prop(handle.marionette, "in_force", toggle=True)
        row.prop(handle.marionette, "heading", text="")
        row = column.row(align=True)
        for text, release in (("Key Root", False), ("Release", True)):
            key = row.operator("marionette.key_root", text=text, icon="KEY_DEHLT" if release else "KEY_HLT")
            key.body, key.release = self.body, release


class MARIONETTE_PT_hunter(BodySection, bpy.types.Panel):
    bl_label = "Hunter"
    body = "hunter"


class MARIONETTE_PT_monster(BodySection, bpy.types.Panel):
    bl_label = "Monster"
    body = "monster"


class MARIONETTE_PT_output(Section, bpy.types.Panel):
    bl_label = "Output"

    def draw(self, context: Any) -> None:
        fight, row = context.scene.marionette, self.layout.row(align=True)
        row.operator("marionette.paint", icon="BRUSH_DATA")
        row.prop(fight, "paint_camera", text="")
        row.prop(fight, "show_painting", text="", icon="HIDE_OFF" if fight.show_painting else "HIDE_ON")
        self.layout.operator("marionette.export", text="Export glTF", icon="EXPORT")


class MARIONETTE_PT_settings(Section, bpy.types.Panel):
    bl_label = "Settings"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        fight, column, backend = context.scene.marionette, self.layout.column(align=True), jobs.status.backend
        column.prop(fight, "seed")
        column.prop(fight, "temperature")
        column.separator()
        for rule in fields(Rules):
            column.prop(fight.rules, rule.name)
        if backend and backend.alive:
            self.layout.operator("marionette.stop_backend", text=f"Stop Backend ({backend.device or 'starting'})")
        else:
            self.layout.operator("marionette.start_backend")


def _draw_error(layout: Any, context: Any, message: str) -> None:
    column = layout.box().column(align=True)
    column.alert, column.scale_y = True, 0.8
    width = int((context.region.width / context.preferences.system.ui_scale - 60) / _CHARACTER_PIXELS)
    for line in textwrap.wrap(message[0].upper() + message[1:], max(width, 12)):
        column.label(text=line, translate=False)


CLASSES = (
    MARIONETTE_PT_fight,
    MARIONETTE_PT_hunter,
    MARIONETTE_PT_monster,
    MARIONETTE_PT_output,
    MARIONETTE_PT_settings,
)
