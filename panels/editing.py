"""The Shots panel: cutting cameras, and sending the shots to an editor."""

from typing import Any

import bpy

from ..marionette_blender.editing.cutting import is_for_another_take
from ..marionette_blender.service import jobs
from .base import AfterTake, draw_progress, draw_text


class MARIONETTE_PT_shots(AfterTake, bpy.types.Panel):
    bl_label = "Shots"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        _draw_cutting(self.layout, context)
        _draw_sending(self.layout, context)


def _draw_cutting(layout: Any, context: Any) -> None:
    cuts = context.scene.marionette.cuts
    column = layout.column(align=True)
    if jobs.is_busy(jobs.cutter):
        draw_progress(column, jobs.cutter, "marionette.cancel_cutting")
    else:
        row = column.row(align=True)
        row.operator("marionette.cut_cameras", icon="VIEW_CAMERA")
        if cuts.shots:
            row.operator("marionette.remove_cuts", text="", icon="TRASH")
    column.prop(cuts, "pace")
    if jobs.cutter.error:
        draw_text(layout, context, jobs.cutter.error, alert=True)
    elif is_for_another_take(context.scene):
        draw_text(layout, context, "The take has changed since the cameras were cut.")
    else:
        for line in cuts.notes.splitlines():
            draw_text(layout, context, line)


def _draw_sending(layout: Any, context: Any) -> None:
    cuts = context.scene.marionette.cuts
    queue = jobs.editor
    column = layout.column(align=True)
    if jobs.is_busy(queue):
        draw_progress(column, queue, "marionette.cancel_sending")
    else:
        column.operator("marionette.send_to_editor", text="Send to Editor...", icon="SEQUENCE")
    column.prop(cuts, "handles")
    layout.prop(cuts, "painted")
    if words := queue.error or queue.subject:
        draw_text(layout, context, words, alert=bool(queue.error))


CLASSES = (MARIONETTE_PT_shots,)
