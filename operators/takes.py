# mypy: disable-error-code="valid-type"
"""Takes, and notes on a range of frames."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty

from ..marionette_blender.simulation import range_edits, take_list
from .base import NeedsFight, NeedsTake

_KEEP_REST = "Come back to this take 2.5 s after the range. Off: the fight goes on from the change"


class Variations(NeedsFight, bpy.types.Operator):
    """Add takes that have the same keys and locks, and other seeds"""

    bl_idname = "marionette.variations"
    bl_label = "Variations"

    count: IntProperty(name="Takes", default=3, min=1, max=32)

    def invoke(self, context: Any, event: Any) -> set[str]:
        return context.window_manager.invoke_props_dialog(self)

    def run(self, context: Any) -> None:
        take_list.start_variations(context.scene, context.evaluated_depsgraph_get(), self.count)


class DuplicateTake(NeedsTake, bpy.types.Operator):
    """Keep this take as it is, and go on working in a copy"""

    bl_idname = "marionette.duplicate_take"
    bl_label = "Duplicate Take"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> None:
        take_list.duplicate(context.scene)


class DeleteTake(NeedsTake, bpy.types.Operator):
    """Delete the selected take. Locks that were made from it keep their frames"""

    bl_idname = "marionette.delete_take"
    bl_label = "Delete Take"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> None:
        take_list.delete(context.scene)


class RestoreKeys(NeedsTake, bpy.types.Operator):
    """Replace the fighters, keys and locks with those that made the selected take"""

    bl_idname = "marionette.restore_keys"
    bl_label = "Restore Keys"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> None:
        take_list.restore_keys(context.scene, context.evaluated_depsgraph_get())


def _range(context: Any) -> tuple[tuple[int, int], str]:
    fight = context.scene.marionette
    return (fight.note_first, fight.note_last), fight.note_body


class SetRangeEnd(NeedsFight, bpy.types.Operator):
    """Use the current frame"""

    bl_idname = "marionette.set_range_end"
    bl_label = "Set to Current Frame"
    bl_options = {"UNDO", "INTERNAL"}

    end: EnumProperty(items=[("note_first", "First", ""), ("note_last", "Last", "")])

    def run(self, context: Any) -> None:
        setattr(context.scene.marionette, self.end, context.scene.frame_current)


class Lock(NeedsTake, bpy.types.Operator):
    """Hold the range as it is in the selected take, whatever is edited"""

    bl_idname = "marionette.lock"
    bl_label = "Lock"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> None:
        range_edits.lock(context.scene, context.evaluated_depsgraph_get(), *_range(context))


class RollAgain(NeedsTake, bpy.types.Operator):
    """Give the range's free choices another seed. Click again for the next"""

    bl_idname = "marionette.roll_again"
    bl_label = "Roll Again"

    keep_rest: BoolProperty(name="Keep the Rest", description=_KEEP_REST, default=True)

    def run(self, context: Any) -> None:
        range_edits.roll_again(
            context.scene, context.evaluated_depsgraph_get(), *_range(context), keep_rest=self.keep_rest
        )


class Splice(NeedsTake, bpy.types.Operator):
    """Bring the range in from this take, as a lock"""

    bl_idname = "marionette.splice"
    bl_label = "Splice"

    take: StringProperty(description="The name of the take to copy from")
    keep_rest: BoolProperty(name="Keep the Rest", description=_KEEP_REST, default=True)

    def run(self, context: Any) -> None:
        range_edits.splice(
            context.scene, context.evaluated_depsgraph_get(), self.take, *_range(context), self.keep_rest
        )


class RemoveRange(NeedsFight, bpy.types.Operator):
    """Remove it. These frames are then simulated like any others"""

    bl_idname = "marionette.remove_range"
    bl_label = "Remove"
    bl_options = {"UNDO"}

    kind: EnumProperty(items=[("locks", "Lock", ""), ("rerolls", "Reroll", ""), ("slow", "Slow Motion", "")])
    index: IntProperty()

    def run(self, context: Any) -> None:
        range_edits.remove(getattr(context.scene.marionette, self.kind), self.index)


CLASSES = (Variations, DuplicateTake, DeleteTake, RestoreKeys, SetRangeEnd, Lock, RollAgain, Splice, RemoveRange)
