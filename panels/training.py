"""The Train a Pack panel."""

from typing import Any

import bpy

from ..marionette_blender.service import jobs
from .base import Sidebar, draw_progress, draw_text


class MARIONETTE_UL_moves(bpy.types.UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: int, owner: Any, name: str) -> None:
        layout.prop(item, "name", text="", emboss=False)
        layout.prop(item, "role", text="")


class MARIONETTE_PT_training(Sidebar, bpy.types.Panel):
    bl_label = "Train a Pack"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout = self.layout
        settings = context.scene.marionette.training
        queue = jobs.trainer
        row = layout.row(align=True)
        row.prop(settings, "rig", text="", placeholder="Armature")
        row.prop(settings, "body_name", text="", placeholder=settings.body)
        layout.operator("marionette.suggest_moves")
        if settings.moves:
            layout.template_list("MARIONETTE_UL_moves", "", settings, "moves", settings, "move_index")
            move = settings.moves[min(settings.move_index, len(settings.moves) - 1)]
            speed = f", {move.speed:.1f} m/s" if move.role == "travel" else ""
            column = layout.column(align=True)
            column.label(text=move.clip + speed, translate=False)
            column.prop(move, "seconds")
            if move.role == "attack":
                column.prop(move, "strikes")
                column.prop(move, "impact")
            layout.prop(settings, "all_feet")
        if jobs.is_busy(queue):
            draw_progress(layout, queue, "marionette.cancel_training")
        else:
            row = layout.row(align=True)
            row.prop(settings, "minutes")
            row.operator("marionette.train_pack")
        if queue.error or queue.subject:
            draw_text(layout, context, queue.error or queue.subject, alert=bool(queue.error))


CLASSES = (MARIONETTE_UL_moves, MARIONETTE_PT_training)
