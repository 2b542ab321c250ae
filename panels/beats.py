"""The Beats panel."""

from typing import Any

import bpy

from ..marionette_blender.service import jobs
from .base import Closed, draw_text


class MARIONETTE_PT_beats(Closed, bpy.types.Panel):
    bl_label = "Beats"

    def draw(self, context: Any) -> None:
        layout = self.layout
        settings = context.scene.marionette.beats
        layout.template_ID(settings, "text", new="text.new", open="text.open")
        column = layout.column(align=True)
        column.operator("marionette.key_beats", icon="KEY_HLT")
        row = column.row(align=True)
        row.operator("marionette.key_beats_from_file", text="From File...")
        row.operator("marionette.key_beats_from_markers", text="From Markers")
        column = layout.column(align=True)
        column.prop(settings, "from_playhead")
        column.prop(settings, "replace_keys")
        refusal = jobs.drafter.error
        for line in (refusal or settings.notes).splitlines():
            draw_text(layout, context, line, alert=bool(refusal))


CLASSES = (MARIONETTE_PT_beats,)
