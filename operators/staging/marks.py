# mypy: disable-error-code="valid-type"
"""Marks objects as ground, obstacle or neither."""

from typing import Any

import bpy
from bpy.props import EnumProperty

from ...marionette_blender.fight.fight_objects import mark_objects
from ...marionette_blender.fight.properties.handle_settings import MARK_ITEMS
from ..base import NeedsFight


class MarkObjects(NeedsFight, bpy.types.Operator):
    """Say what the selected objects, with their children, are to a fighter"""

    bl_idname = "marionette.mark_objects"
    bl_label = "Mark Selected"
    bl_options = {"UNDO"}

    mark: EnumProperty(name="Mark", items=MARK_ITEMS)

    def run(self, context: Any) -> None:
        mark_objects(context.scene, context.selected_objects, self.mark)


CLASSES = (MarkObjects,)
