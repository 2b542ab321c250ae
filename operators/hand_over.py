# mypy: disable-error-code="valid-type"
"""Hand a fighter's take over to its rig's controls, and take it back."""

from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty

from ..backend.errors import warnings_to
from ..marionette_blender.polishing import hand_over
from .base import NeedsFight, NeedsTake

_FRAMES = [
    (hand_over.ALL, "All", "Key the whole take on the rig's controls, with IK and few keys, for you to polish"),
    (hand_over.RANGE, "Range", "Hand over only these frames. Your keys outside them stay as they are"),
    (hand_over.CHANGED, "Changed", "Hand over the frames on which the take has changed. Your other keys stay"),
]


class ForSelected:
    bl_options = {"UNDO"}

    body: StringProperty(description="A fighter's name; by default the selected one", options={"HIDDEN", "SKIP_SAVE"})

    def fighter(self, context: Any) -> str:
        return str(self.body or context.scene.marionette.fighter)


class HandOver(ForSelected, NeedsTake, bpy.types.Operator):
    """Key the take on the rig's controls, with IK and few keys, for you to polish"""

    bl_idname = "marionette.hand_over"
    bl_label = "Hand Over"

    frames: EnumProperty(name="Frames", items=_FRAMES, options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return next(words for name, _, words in _FRAMES if name == properties.frames)

    def run(self, context: Any) -> None:
        with warnings_to(lambda words: self.report({"WARNING"}, words)):
            hand_over.hand_over_as_set(context.scene, self.fighter(context), self.frames)


class ShowTake(ForSelected, NeedsFight, bpy.types.Operator):
    """Set the handed-over keys aside to see the take under them. Click again to play them"""

    bl_idname = "marionette.show_take"
    bl_label = "Show Take"

    def run(self, context: Any) -> None:
        hand_over.toggle_take(context.scene, self.fighter(context))


class TakeBack(ForSelected, NeedsFight, bpy.types.Operator):
    """Let the rig play the take again, and remove the controls that were added. Your keys stay in the file"""

    bl_idname = "marionette.take_back"
    bl_label = "Take Back"

    def run(self, context: Any) -> None:
        hand_over.take_back(context.scene, self.fighter(context))


CLASSES = (HandOver, ShowTake, TakeBack)
