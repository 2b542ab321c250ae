"""The Your Rigs panel."""

from typing import Any

import bpy

from ..backend.world.state import BODIES
from ..marionette_blender.fight.user_rigs import target_of
from .base import Closed, draw_text


class MARIONETTE_PT_targets(Closed, bpy.types.Panel):
    bl_label = "Your Rigs"

    def draw(self, context: Any) -> None:
        for body in reversed(BODIES):
            objects, target = getattr(context.scene.marionette, body), target_of(context.scene, body)
            if target is None:
                column = self.layout.column(align=True)
                column.operator("marionette.use_rig", text=f"Use Active Armature as {body.title()}").body = body
                by_hand = column.operator("marionette.use_rig", text="Map by Hand")
                by_hand.body, by_hand.by_hand = body, True
                continue
            header, bones = self.layout.panel(f"marionette_map_{body}", default_closed=True)
            header.label(text=f"{body.title()}: {target.name}", translate=False)
            header.operator("marionette.clear_rig", text="", icon="X").body = body
            if bones:
                bones.operator("marionette.apply_map").body = body
                column = bones.column(align=True)
                for entry in objects.bones:
                    row = column.split(factor=0.33, align=True)  # wide enough to show a name's side
                    row.label(text=entry.name, translate=False)
                    row.prop_search(entry, "bone", target.data, "bones", text="")
            if objects.warning:
                draw_text(self.layout, context, objects.warning)
        self.layout.operator("marionette.attach_weapon")


CLASSES = (MARIONETTE_PT_targets,)
