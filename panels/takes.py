"""Takes, and notes on a range of frames."""

from typing import Any

import bpy

from .base import AfterTake


class MARIONETTE_UL_takes(bpy.types.UIList):
    def draw_item(self, context: Any, layout: Any, fight: Any, slot: Any, icon: int, active: Any, name: str) -> None:
        layout.prop(slot, "name", text="", emboss=False)
        layout.prop(slot, "ghost", text="", emboss=False, icon="GHOST_ENABLED" if slot.ghost else "GHOST_DISABLED")


class MARIONETTE_MT_splice(bpy.types.Menu):
    """Copy the range from another take, as a lock"""

    bl_label = "Splice From"

    def draw(self, context: Any) -> None:
        fight = context.scene.marionette
        others = [slot.name for slot in fight.takes if slot.holder != fight.take]
        for name in others:
            self.layout.operator("marionette.splice", text=name, translate=False).take = name
        if not others:
            self.layout.label(text="No other take")


class MARIONETTE_PT_takes(AfterTake, bpy.types.Panel):
    bl_label = "Takes"

    def draw(self, context: Any) -> None:
        fight, row = context.scene.marionette, self.layout.row()
        row.template_list("MARIONETTE_UL_takes", "", fight, "takes", fight, "take_index", rows=2)
        column = row.column(align=True)
        for name, icon in (("duplicate_take", "DUPLICATE"), ("delete_take", "TRASH"), ("restore_keys", "LOOP_BACK")):
            column.operator(f"marionette.{name}", text="", icon=icon)
        row = self.layout.row(align=True)
        row.operator("marionette.variations", icon="ADD")
        row.operator("marionette.key_choices", icon="KEY_HLT")


class MARIONETTE_PT_notes(AfterTake, bpy.types.Panel):
    bl_label = "Range"
    bl_parent_id = "MARIONETTE_PT_takes"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        fight, column = context.scene.marionette, self.layout.column(align=True)
        row = column.row(align=True)
        for end in ("note_first", "note_last"):
            row.prop(fight, end)
            row.operator("marionette.set_range_end", text="", icon="TIME").end = end
        row = column.row(align=True)
        row.prop(fight, "note_body", text="")
        row.operator("marionette.lock", icon="LOCKED")
        row = column.row(align=True)
        row.operator("marionette.roll_again", icon="FILE_REFRESH")
        row.menu("MARIONETTE_MT_splice")
        column = self.layout.column(align=True)
        for kind, icon in (("locks", "LOCKED"), ("rerolls", "FILE_REFRESH")):
            for index, each in enumerate(getattr(fight, kind)):
                row = column.row(align=True)
                row.label(icon=icon)
                for name in ("first", "last", "body", *["seed"] * (kind == "rerolls")):
                    row.prop(each, name, text="")
                remove = row.operator("marionette.remove_range", text="", icon="X")
                remove.kind, remove.index = kind, index


CLASSES = (MARIONETTE_UL_takes, MARIONETTE_MT_splice, MARIONETTE_PT_takes, MARIONETTE_PT_notes)
