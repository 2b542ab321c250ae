"""What the fight is set among: ground, obstacles and props."""

from typing import Any

import bpy

from ..marionette_blender.data.rigs import shown_name
from ..marionette_blender.fight.ground import words_for
from ..marionette_blender.fight.properties.handle_settings import MARK_ITEMS
from ..marionette_blender.props import prop_list
from ..marionette_blender.sets.marks import own_mark
from .base import Closed


class MARIONETTE_PT_set(Closed, bpy.types.Panel):
    bl_label = "Set"

    def draw(self, context: Any) -> None:
        layout, item = self.layout, context.object
        if item:
            layout.label(text=f"{item.name}: {words_for(context.scene, item)}", translate=False)
        grid = layout.grid_flow(row_major=True, columns=2, align=True, even_columns=True)
        grid.enabled = bool(context.selected_objects)
        for mark, words, *_ in MARK_ITEMS:
            is_set = item is not None and own_mark(item) == mark
            grid.operator("marionette.mark_objects", text=words, depress=is_set).mark = mark
        layout.prop(context.scene.marionette.overlays, "walkable", text="Show Where It Can Walk")


class MARIONETTE_UL_props(bpy.types.UIList):
    def draw_item(self, context: Any, layout: Any, fight: Any, entry: Any, icon: int, active: Any, name: str) -> None:
        is_present = prop_list.is_present(entry)
        split = layout.split(factor=0.65)
        split.label(text=prop_list.name_of(entry), icon="MESH_CUBE" if is_present else "ERROR", translate=False)
        about = split.row()
        about.alignment = "RIGHT"
        about.active = False
        mass = f"{entry.mass:.3g} kg" if entry.mass else ""
        about.label(text=mass if is_present else "deleted")

    def draw_filter(self, context: Any, layout: Any) -> None:
        layout.prop(self, "filter_name", text="")

    def filter_items(self, context: Any, fight: Any, name: str) -> tuple[list[int], list[int]]:
        wanted = self.filter_name.casefold()
        return [self.bitflag_filter_item * (wanted in prop_list.name_of(e).casefold()) for e in fight.props], []


class MARIONETTE_PT_props(Closed, bpy.types.Panel):
    bl_label = "Props"

    def draw(self, context: Any) -> None:
        fight, layout = context.scene.marionette, self.layout
        row = layout.row()
        row.template_list("MARIONETTE_UL_props", "", fight, "props", fight, "prop_index", rows=2)
        buttons = row.column(align=True)
        buttons.operator("marionette.add_props", text="", icon="ADD")
        buttons.operator("marionette.remove_prop", text="", icon="REMOVE")
        if has_prop := 0 <= fight.prop_index < len(fight.props):
            column = layout.column(align=True)
            column.use_property_split, column.use_property_decorate = True, False
            column.prop(fight.props[fight.prop_index], "item")
            column.prop(fight.props[fight.prop_index], "mass")
        column, who = layout.column(align=True), shown_name(fight.fighter)
        if has_prop:
            _draw_key(column, "marionette.key_carry", f"{who} Picks It Up", fight.fighter)
        _draw_key(column, "marionette.key_disarm", f"{who} Is Disarmed", fight.fighter)


def _draw_key(layout: Any, operator: str, words: str, body: str) -> None:
    layout.operator(operator, text=words, icon="KEY_HLT", translate=False).body = body


CLASSES = (MARIONETTE_PT_set, MARIONETTE_UL_props, MARIONETTE_PT_props)
