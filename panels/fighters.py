"""The list of fighters."""

from typing import Any

import bpy

from ..backend.errors import MarionetteError
from ..marionette_blender.data.rigs import shown_name
from ..marionette_blender.fight import fighters
from ..marionette_blender.fight.properties.menus import title
from ..marionette_blender.service.preferences import current_pack
from .base import Popover, Section

_ROWS = 3


def _draw_bodies(layout: Any, operator: str) -> None:
    try:
        for kind in sorted(current_pack().kinds):
            layout.operator(operator, text=title(kind), translate=False).body = kind
    except MarionetteError:
        layout.label(text="The pack cannot be read", icon="ERROR")


class MARIONETTE_MT_add_fighter(bpy.types.Menu):
    """Add a fighter, or bring back one that was removed"""

    bl_label = "Add Fighter"

    def draw(self, context: Any) -> None:
        _draw_bodies(self.layout, "marionette.add_fighter")
        if removed := [entry.name for entry in fighters.entries(context.scene) if entry.removed]:
            self.layout.separator()
        for name in removed:
            words = f"Bring Back {shown_name(name)}"
            self.layout.operator("marionette.bring_back", text=words, translate=False).fighter = name


class MARIONETTE_MT_body(bpy.types.Menu):
    """The kind of creature that the selected fighter is"""

    bl_label = "Body"

    def draw(self, context: Any) -> None:
        _draw_bodies(self.layout, "marionette.change_body")


class MARIONETTE_UL_fighters(bpy.types.UIList):
    def draw_item(self, context: Any, layout: Any, fight: Any, entry: Any, icon: int, active: Any, name: str) -> None:
        split = layout.split(factor=0.45)
        split.prop(entry, "name", text="", emboss=False)
        about = split.row()
        about.alignment = "RIGHT"
        about.active = False
        size = f"x{entry.scale:.3g}" if entry.scale != 1 else ""
        about.label(text=", ".join(filter(None, (f"{entry.body} {size}".strip(), entry.team))), translate=False)

    def draw_filter(self, context: Any, layout: Any) -> None:
        layout.prop(self, "filter_name", text="")

    def filter_items(self, context: Any, fight: Any, name: str) -> tuple[list[int], list[int]]:
        wanted = self.filter_name.casefold()
        return [self.bitflag_filter_item * (not e.removed and wanted in e.name.casefold()) for e in fight.fighters], []


class MARIONETTE_PT_fighters(Section, bpy.types.Panel):
    bl_label = "Fighters"

    def draw(self, context: Any) -> None:
        fight, row = context.scene.marionette, self.layout.row()
        row.template_list(
            "MARIONETTE_UL_fighters", "", fight, "fighters", fight, "fighter_index", rows=_ROWS, maxrows=_ROWS
        )
        column = row.column(align=True)
        column.menu("MARIONETTE_MT_add_fighter", text="", icon="ADD")
        column.operator("marionette.remove_fighter", text="", icon="REMOVE")
        column.operator("marionette.duplicate_fighter", text="", icon="DUPLICATE")
        column.popover("MARIONETTE_PT_body", text="", icon="PREFERENCES")


class MARIONETTE_PT_body(Popover, bpy.types.Panel):
    bl_label = "Body, Team and Size"
    bl_description = "The selected fighter's name, body, team and size"

    def draw(self, context: Any) -> None:
        layout, entry = self.layout, fighters.find(context.scene, context.scene.marionette.fighter)
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(entry, "name")
        split = layout.split(factor=0.4)
        label = split.row()
        label.alignment = "RIGHT"
        label.label(text="Body")
        split.menu("MARIONETTE_MT_body", text=title(entry.body), translate=False)
        layout.prop(entry, "team", placeholder="Its own")
        layout.prop(entry, "scale")
        layout.prop(entry, "weight")


CLASSES = (
    MARIONETTE_MT_add_fighter,
    MARIONETTE_MT_body,
    MARIONETTE_UL_fighters,
    MARIONETTE_PT_body,
    MARIONETTE_PT_fighters,
)
