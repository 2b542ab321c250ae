"""The Hand Over panel, for the selected fighter."""

import contextlib
from typing import Any

import bpy

from ..backend.errors import MarionetteError
from ..marionette_blender.controls import handing, layers
from ..marionette_blender.data.rigs import shown_name
from ..marionette_blender.fight.played import shown_rig
from ..marionette_blender.polishing import hand_over
from .base import AfterTake, draw_text


class MARIONETTE_PT_hand_over(AfterTake, bpy.types.Panel):
    bl_label = "Hand Over"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        fight = context.scene.marionette
        if not (body := fight.fighter):
            return
        column = self.layout.column(align=True)
        column.operator("marionette.hand_over", text=f"Hand Over {shown_name(body)}", icon="POSE_HLT", translate=False)
        column.prop(fight, "hand_over_tolerance")
        column = self.layout.column(align=True)
        row = column.row(align=True)
        for end in ("note_first", "note_last"):
            row.prop(fight, end)
            row.operator("marionette.set_range_end", text="", icon="TIME").end = end
        row = column.row(align=True)
        row.operator("marionette.hand_over", text="Only This Range").frames = hand_over.RANGE
        row.prop(fight, "hand_over_blend")
        if span := handing.span_of(shown_rig(context.scene, body)):
            _draw_handed_over(self.layout, context, body, span)


def _draw_handed_over(layout: Any, context: Any, body: str, span: tuple[int, int]) -> None:
    layout.label(text=f"Frames {span[0]} to {span[1]} are handed over")
    row = layout.row(align=True)
    row.operator("marionette.show_take", depress=not layers.is_playing(shown_rig(context.scene, body)))
    row.operator("marionette.take_back")
    with contextlib.suppress(MarionetteError):  # Simulate reports a damaged take
        if changed := hand_over.changed_frames(context.scene, body):
            draw_text(layout, context, f"The take has changed since, on frames {changed[0]} to {changed[1]}.")
            layout.operator(
                "marionette.hand_over", text="Hand Over Those", icon="FILE_REFRESH"
            ).frames = hand_over.CHANGED


CLASSES = (MARIONETTE_PT_hand_over,)
