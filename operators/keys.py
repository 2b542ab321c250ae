# mypy: disable-error-code="valid-type"
"""Key actions, hits and root handles on the current frame."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ..marionette_blender.fight.properties.menus import range_items
from ..marionette_blender.timeline import keying
from ..marionette_blender.viewport import browser
from .base import ForFighter, NeedsFight, NeedsTake, warn_of_reach


class ForBody(ForFighter):
    bl_options = {"REGISTER", "UNDO"}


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
    """Key where the handle is now as the fighter's position on this frame. After Key Last the fighter is free"""

    bl_idname = "marionette.key_root"
    bl_label = "Key Root"

    release: BoolProperty(name="Release", description="The body arrives here and is then free", options={"SKIP_SAVE"})

    def run(self, context: Any) -> None:
        keying.key_root_now(context, self.body, self.release)


class KeyHeading(ForBody, bpy.types.Operator):
    """Key where the fighter faces on this frame, and leave its position alone. After Key Last it turns freely"""

    bl_idname = "marionette.key_heading"
    bl_label = "Key Heading"

    release: BoolProperty(name="Release", description="The heading is free after this key", options={"SKIP_SAVE"})

    def run(self, context: Any) -> None:
        keying.key_heading_now(context, self.body, self.release)


class KeyArrival(ForBody, bpy.types.Operator):
    """Key how far along its curve the body is on this frame"""

    bl_idname = "marionette.key_arrival"
    bl_label = "Key Arrival"

    def run(self, context: Any) -> None:
        keying.key_arrival_now(context, self.body)


class KeyHit(ForBody, bpy.types.Operator):
    """The chosen attack lands on this frame. The body closes in, winds up in time and aims. It replaces a hit here"""

    bl_idname = "marionette.key_hit"
    bl_label = "Key Hit"

    action: StringProperty(
        description="An attack's name. Empty: the one chosen in the panel", options={"HIDDEN", "SKIP_SAVE"}
    )

    def run(self, context: Any) -> None:
        keying.key_hit_now(context, self.body, self.action)
        warn_of_reach(self, context.scene, self.body, context.scene.frame_current)


class KeyTarget(ForBody, bpy.types.Operator):
    """From this frame on, the fighter faces and attacks the chosen target"""

    bl_idname = "marionette.key_target"
    bl_label = "Key Target"

    def run(self, context: Any) -> None:
        keying.key_target_now(context, self.body)


class KeyChoices(NeedsTake, bpy.types.Operator):
    """Turn every action and grab that the model chose in this take into a key"""

    bl_idname = "marionette.key_choices"
    bl_label = "Key Choices"
    bl_options = {"REGISTER", "UNDO"}

    body: EnumProperty(name="Fighter", items=range_items)

    def run(self, context: Any) -> None:
        self.report({"INFO"}, f"Keyed {keying.key_choices(context.scene, self.body)} choices")


class PreviewAction(NeedsFight, bpy.types.Operator):
    """Play the browser's action as a ghost, from where the body stands"""

    bl_idname = "marionette.preview_action"
    bl_label = "Preview"

    def run(self, context: Any) -> None:
        browser.preview_selected(context.window_manager.marionette_browser)


class SelectMarker(ForBody, bpy.types.Operator):
    """Select the arrow that carries the fighter's keys, or the ring that it starts on, in order to move it"""

    bl_idname = "marionette.select_marker"
    bl_label = "Select"
    bl_options = {"UNDO"}

    marker: EnumProperty(items=[("handle", "Handle", ""), ("start", "Start", "")], options={"HIDDEN"})

    def run(self, context: Any) -> None:
        keying.select_marker(context, self.body, self.marker)


CLASSES = (KeyAction, KeyRoot, KeyHeading, KeyArrival, KeyHit, KeyTarget, KeyChoices, PreviewAction, SelectMarker)
