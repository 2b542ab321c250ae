"""The Props panel's buttons."""

from typing import Any

import bpy

from ...marionette_blender.fight.properties.note_settings import CARRY
from ...marionette_blender.service import jobs
from ...marionette_blender.simulation import prop_edits
from ...marionette_blender.timeline import note_edits
from ..base import ForFighter, NeedsFight


class AddProps(NeedsFight, bpy.types.Operator):
    """Make the selected objects props, which fighters can carry, throw and knock over"""

    bl_idname = "marionette.add_props"
    bl_label = "Add Props"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> None:
        prop_edits.add_all(context.scene, context.selected_objects)


class RemoveProp(NeedsFight, bpy.types.Operator):
    """The selected prop is a plain object again, where you have put it"""

    bl_idname = "marionette.remove_prop"
    bl_label = "Remove Prop"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> None:
        prop_edits.remove(context.scene, prop_edits.selected_name(context.scene))


class KeyCarry(ForFighter, bpy.types.Operator):
    """The fighter picks the selected prop up on this frame. Drag the strip's end to when it lets go"""

    bl_idname = "marionette.key_carry"
    bl_label = "Pick Up"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> None:
        frames = note_edits.frames_from_now(context.scene, CARRY)
        prop_edits.carry(context.scene, self.body, frames, prop_edits.selected_name(context.scene))
        jobs.redraw()


class KeyDisarm(ForFighter, bpy.types.Operator):
    """The fighter loses its weapon on this frame, and fights on with its fists"""

    bl_idname = "marionette.key_disarm"
    bl_label = "Disarm"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> None:
        prop_edits.disarm(context.scene, self.body, context.scene.frame_current)
        jobs.redraw()


CLASSES = (AddProps, RemoveProp, KeyCarry, KeyDisarm)
