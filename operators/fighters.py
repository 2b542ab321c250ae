# mypy: disable-error-code="valid-type"
"""The fighter list's buttons."""

from typing import Any

import bpy
from bpy.props import FloatProperty, StringProperty

from ..marionette_blender.timeline import fighter_edits
from .base import NeedsFight


class OnList(NeedsFight):
    bl_options = {"UNDO"}


class OnSelected(OnList):
    fighter: StringProperty(description="A fighter's name. Empty: the selected one", options={"HIDDEN", "SKIP_SAVE"})

    def chosen(self, context: Any) -> str:
        return self.fighter or context.scene.marionette.fighter


class AddFighter(OnList, bpy.types.Operator):
    """Add a fighter of this body, where there is room round the others"""

    bl_idname = "marionette.add_fighter"
    bl_label = "Add Fighter"

    body: StringProperty(description="One of the pack's bodies", default="hunter", options={"SKIP_SAVE"})
    name: StringProperty(description="Empty: after its body", options={"SKIP_SAVE"})
    team: StringProperty(description="Empty: it fights alone", options={"SKIP_SAVE"})
    scale: FloatProperty(description="Times the body's own size", default=1.0, options={"SKIP_SAVE"})

    def run(self, context: Any) -> None:
        fighter_edits.add(context.scene, self.body, self.name, self.team, self.scale)


class DuplicateFighter(OnSelected, bpy.types.Operator):
    """Add an ally beside the selected fighter, with its body, size and keys"""

    bl_idname = "marionette.duplicate_fighter"
    bl_label = "Duplicate Fighter"

    def run(self, context: Any) -> None:
        fighter_edits.duplicate(context.scene, self.chosen(context))


class RemoveFighter(OnSelected, bpy.types.Operator):
    """Take the selected fighter out of the fight. Takes still play it, and the + menu brings it back with its keys"""

    bl_idname = "marionette.remove_fighter"
    bl_label = "Remove Fighter"

    def run(self, context: Any) -> None:
        fighter_edits.remove(context.scene, self.chosen(context))


class BringBack(OnSelected, bpy.types.Operator):
    """Put a removed fighter back, with its keys, its locks and the hits on it"""

    bl_idname = "marionette.bring_back"
    bl_label = "Bring Back"

    def run(self, context: Any) -> None:
        fighter_edits.bring_back(context.scene, self.fighter)


class ChangeBody(OnSelected, bpy.types.Operator):
    """Give the selected fighter this body. Its keys stay, so the body must have the actions that they name"""

    bl_idname = "marionette.change_body"
    bl_label = "Change Body"

    body: StringProperty(description="One of the pack's bodies", options={"SKIP_SAVE"})

    def run(self, context: Any) -> None:
        fighter_edits.change_body(context.scene, self.chosen(context), self.body)


CLASSES = (AddFighter, DuplicateFighter, RemoveFighter, BringBack, ChangeBody)
