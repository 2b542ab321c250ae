"""The Paint panel."""

from typing import Any

import bpy

from ..backend.observation.style import CONTROLS, EMBEDDED, STILLS, describe_needs
from ..marionette_blender.painting import paint_tasks
from ..marionette_blender.service import jobs
from .base import AfterTake, draw_progress, draw_text


class MARIONETTE_PT_paint(AfterTake, bpy.types.Panel):
    bl_label = "Paint"

    def draw(self, context: Any) -> None:
        layout, fight, settings = self.layout, context.scene.marionette, context.scene.marionette.paint
        row = layout.row(align=True)
        row.prop(settings, "painter", text="")
        row.prop(fight, "paint_camera", text="")
        if settings.painter == EMBEDDED:
            row = layout.row()
            row.active = not settings.reference
            row.prop(settings, "look", text="", placeholder="Look")
        elif settings.painter not in CONTROLS:
            _draw_model(layout, context, settings)
        if settings.painter not in (STILLS, *CONTROLS):
            layout.template_ID(settings, "reference", open="image.open")
        if jobs.is_busy(jobs.painter):
            draw_progress(layout, jobs.painter, "marionette.cancel_paint")
        else:
            row = layout.row(align=True)
            row.operator("marionette.paint", text="Frame")
            row.operator("marionette.paint_range", text="Range")
            row.operator("marionette.save_painting", text="Save")
        if jobs.painter.error:
            draw_text(layout, context, jobs.painter.error, alert=True)
        row = layout.row(align=True)
        row.prop(settings, "follow", toggle=True)
        row.prop(settings, "inset", toggle=True)
        row.prop(fight, "show_painting", text="", icon="HIDE_OFF" if fight.show_painting else "HIDE_ON")
        row = layout.row(align=True)
        row.active = not settings.inset
        row.prop(settings, "opacity")
        row.prop(settings, "wipe")


class MARIONETTE_PT_paint_options(AfterTake, bpy.types.Panel):
    bl_label = "Options"
    bl_parent_id = "MARIONETTE_PT_paint"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        column, settings = self.layout.column(align=True), context.scene.marionette.paint
        for name in ("seed", "steps", "full_size", "own_range"):
            column.prop(settings, name)
        if settings.own_range:
            row = column.row(align=True)
            row.prop(settings, "first")
            row.prop(settings, "last")
        row = self.layout.row()
        row.enabled = jobs.painter.backend is not None
        row.operator("marionette.unload_painter")


def _draw_model(layout: Any, context: Any, settings: Any) -> None:
    layout.prop(settings, "prompt", text="", placeholder="Prompt")
    layout.prop(settings, "negative_prompt", text="", placeholder="Negative prompt")
    needs, row = paint_tasks.state.needs.get(settings.painter, {}), layout.row(align=True)
    row.operator("marionette.check_model")
    if needs.get("download_bytes"):
        row.operator("marionette.check_model", text="Download").load = True
    if "memory_bytes" in needs:
        draw_text(layout, context, f"Model {needs['models'][0]}: {describe_needs(needs)}")


CLASSES = (MARIONETTE_PT_paint, MARIONETTE_PT_paint_options)
