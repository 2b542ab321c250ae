"""The Paint panel."""

from typing import Any

import bpy

from ..backend.observation.style import CONTROLS, EMBEDDED, STILLS, VIDEO, describe_needs
from ..marionette_blender.painting import canvas, paint_tasks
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
        column.prop(settings, "seed")
        if settings.painter not in (EMBEDDED, *CONTROLS):
            column.prop(settings, "steps")
            if settings.painter in (STILLS, VIDEO):
                column.prop(settings, "control_strength")
            column.prop(settings, "own_guidance")
            if settings.own_guidance:
                column.prop(settings, "guidance")
        column.prop(settings, "full_size")
        column.prop(settings, "own_range")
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
    layout.operator("marionette.check_model")
    needs = paint_tasks.state.needs.get(settings.painter, {})
    if "memory_bytes" in needs:
        costs = describe_needs({**needs, "licences": ()}, canvas.size_of(context.scene))
        draw_text(layout, context, f"Model {needs['models'][0]}: {costs}")
    for model, licence, page in needs.get("licences", ()):
        column = layout.column(align=True)
        draw_text(column, context, f"Licence of {model}: {licence or 'not stated'}")
        if page.startswith("https://"):  # a backend on another computer must not be able to open a file on this one
            column.operator("wm.url_open", text="Read Its Terms", icon="URL").url = page
    if needs.get("download_bytes"):
        layout.operator("marionette.check_model", text="Download", icon="IMPORT").load = True


CLASSES = (MARIONETTE_PT_paint, MARIONETTE_PT_paint_options)
