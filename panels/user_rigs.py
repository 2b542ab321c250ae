"""The Your Rigs panel, for the selected fighter."""

from typing import Any

import bpy

from ..marionette_blender.data.rigs import shown_name
from ..marionette_blender.fight.fight_objects import objects_of
from ..marionette_blender.fight.user_rigs import target_of
from .base import Closed, draw_text


class MARIONETTE_PT_targets(Closed, bpy.types.Panel):
    bl_label = "Your Rigs"

    def draw(self, context: Any) -> None:
        if not (body := context.scene.marionette.fighter):
            return
        if target := target_of(context.scene, body):
            _draw_map(self.layout, context, body, target)
        else:
            column, words = self.layout.column(align=True), f"Use Active Armature as {shown_name(body)}"
            column.operator("marionette.use_rig", text=words, translate=False).body = body
            by_hand = column.operator("marionette.use_rig", text="Map by Hand")
            by_hand.body, by_hand.by_hand = body, True
        self.layout.operator("marionette.attach_weapon").body = body


def _draw_map(layout: Any, context: Any, body: str, target: Any) -> None:
    objects, (header, bones) = objects_of(context.scene, body), layout.panel("marionette_map", default_closed=True)
    header.label(text=f"{shown_name(body)}: {target.name}", translate=False)
    header.operator("marionette.clear_rig", text="", icon="X").body = body
    if bones:
        bones.operator("marionette.apply_map").body = body
        column = bones.column(align=True)
        for entry in objects.bones:
            row = column.split(factor=0.33, align=True)  # wide enough to show a name's side
            row.label(text=entry.name, translate=False)
            row.prop_search(entry, "bone", target.data, "bones", text="")
    if objects.warning:
        draw_text(layout, context, objects.warning)


CLASSES = (MARIONETTE_PT_targets,)
