# mypy: disable-error-code="valid-type"
"""Key actions and root handles on the current frame."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ..backend.world.state import BODIES
from ..marionette_blender import keying
from .base import NeedsFight


class ForBody(NeedsFight):
    bl_options = {"REGISTER", "UNDO"}

    body: EnumProperty(name="Body", items=[(body, body.title(), "") for body in BODIES], options={"HIDDEN"})


class KeyAction(ForBody, bpy.types.Operator):
    """Key the chosen action on this frame"""

    bl_idname = "marionette.key_action"
    bl_label = "Key Action"

    action: StringProperty(
        description="An action's name. Empty: the one chosen in the panel", options={"HIDDEN", "SKIP_SAVE"}
    )

    def run(self, context: Any) -> None:
        keying.key_action_now(context, self.body, self.action)


class KeyRoot(ForBody, bpy.types.Operator):
    """Key the root handle's position and heading on this frame"""

    bl_idname = "marionette.key_root"
    bl_label = "Key Root"

    release: BoolProperty(name="Release", description="The body arrives here and is then free", options={"SKIP_SAVE"})

    def run(self, context: Any) -> None:
        keying.key_root_now(context, self.body, self.release)


class SelectMarker(ForBody, bpy.types.Operator):
    """Select the marker, to move it and to see its keys in the Dope Sheet"""

    bl_idname = "marionette.select_marker"
    bl_label = "Select"
    bl_options = {"UNDO"}

    marker: EnumProperty(items=[("handle", "Handle", ""), ("start", "Start", "")], options={"HIDDEN"})

    def run(self, context: Any) -> None:
        keying.select_marker(context, self.body, self.marker)


CLASSES = (KeyAction, KeyRoot, SelectMarker)
