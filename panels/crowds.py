"""Crowds: one row for each, whatever its number of extras."""

from typing import Any

import bpy

from ..backend.world.choreography.story import MANNERS
from ..marionette_blender.fight.crowds import crowd_list, crowd_playback
from ..marionette_blender.fight.fight_objects import in_scene
from .base import Closed


class MARIONETTE_UL_crowds(bpy.types.UIList):
    def draw_item(self, context: Any, layout: Any, fight: Any, entry: Any, icon: int, active: Any, name: str) -> None:
        split = layout.split(factor=0.45)
        split.prop(entry, "name", text="", emboss=False)
        about = split.row()
        about.alignment = "RIGHT"
        about.active = False
        about.label(text=", ".join(filter(None, (f"{entry.count} x {entry.body}", entry.team))), translate=False)


class MARIONETTE_PT_crowds(Closed, bpy.types.Panel):
    bl_label = "Crowds"

    def draw(self, context: Any) -> None:
        scene, layout = context.scene, self.layout
        row = layout.row()
        row.template_list(
            "MARIONETTE_UL_crowds", "", scene.marionette, "crowds", scene.marionette, "crowd_index", rows=2
        )
        buttons = row.column(align=True)
        buttons.operator("marionette.add_crowd", text="", icon="ADD")
        buttons.operator("marionette.remove_crowd", text="", icon="REMOVE")
        if entry := crowd_list.selected(scene):
            _draw_settings(layout, scene, entry)
            _draw_lists(layout, entry)
        if scene.marionette.extras:
            column = layout.column(align=True)
            column.operator("marionette.make_fighter", icon="OUTLINER_OB_ARMATURE")
            column.operator("marionette.unbake_crowds" if crowd_playback.is_baked(scene) else "marionette.bake_crowds")


def _draw_settings(layout: Any, scene: Any, entry: Any) -> None:
    column = layout.column(align=True)
    column.use_property_split, column.use_property_decorate = True, False
    for name in ("count", "body", "scale"):
        column.prop(entry, name)
    column.prop(entry, "team", placeholder="Its own")
    column.prop(entry, "looks")
    column.prop(entry, "picks_floor", text="Area's Floor")
    if not in_scene(scene, entry.area):
        layout.operator("marionette.restore_crowd_area", icon="ERROR")


def _draw_lists(layout: Any, entry: Any) -> None:
    column = _headed(layout, "Arms", "marionette.add_crowd_arms")
    for index, arms in enumerate(entry.arms):
        row = column.row(align=True)
        row.prop(arms, "weapon", text="")
        row.prop(arms, "shield", toggle=True)
        _draw_remove(row, "arms", index)
    column = _headed(layout, "Avoids", "marionette.add_crowd_circle")
    for index, avoided in enumerate(entry.avoids):
        row = column.row(align=True)
        row.prop(avoided, "item", text="")
        _draw_remove(row, "avoids", index)
    column = _headed(layout, "Manner", "marionette.key_crowd_manner")
    for index, key in enumerate(entry.manners):
        row = column.row(align=True)
        row.prop(key, "frame", text="From Frame")
        _draw_remove(row, "manners", index)
        for name in MANNERS:
            column.prop(key, name)


def _headed(layout: Any, heading: str, adds: str) -> Any:
    column = layout.column(align=True)
    row = column.row()
    row.label(text=heading)
    row.operator(adds, text="", icon="ADD", emboss=False)
    return column


def _draw_remove(row: Any, listed: str, index: int) -> None:
    button = row.operator("marionette.remove_crowd_row", text="", icon="X")
    button.listed, button.index = listed, index


CLASSES = (MARIONETTE_UL_crowds, MARIONETTE_PT_crowds)
