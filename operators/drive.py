# mypy: disable-error-code="valid-type"
"""Play a fighter with the keyboard."""

from typing import Any

import bpy
from bpy.props import StringProperty

from ..marionette_blender.service import jobs
from ..marionette_blender.simulation.driving import HELP, Driver
from .base import NeedsFight


class Drive(NeedsFight, bpy.types.Operator):
    """Play the selected fighter with the keyboard from this frame on. What you play replaces its action keys there"""

    bl_idname = "marionette.drive"
    bl_label = "Drive"

    body: StringProperty(description="A fighter's name. Empty: the selected one", options={"HIDDEN", "SKIP_SAVE"})

    @classmethod
    def poll(cls, context: Any) -> bool:
        if bpy.app.background:
            cls.poll_message_set("Driving needs a window")
            return False
        return super().poll(context)

    def run(self, context: Any) -> None:
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        self._driver = Driver(context.scene, context.evaluated_depsgraph_get(), self.body)
        self._driver.start()

    def invoke(self, context: Any, event: Any) -> set[str]:
        if self.execute(context) != {"FINISHED"}:
            return {"CANCELLED"}
        self._timer = context.window_manager.event_timer_add(0.1, window=context.window)
        context.workspace.status_text_set(HELP)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        if event.type == "ESC" and self._driver.playing:
            jobs.cancel()
        if not self._driver.playing:
            self.cancel(context)
            return {"FINISHED"}
        if event.type in ("RET", "NUMPAD_ENTER"):
            self._driver.stop()
        elif event.value in ("PRESS", "RELEASE"):
            self._driver.key(event.type, event.value == "PRESS")
        self._driver.send()
        # The view can still be turned. Every other key is swallowed, so that a slip of the finger edits nothing.
        navigating = "MOUSE" in event.type and event.type not in ("LEFTMOUSE", "RIGHTMOUSE")
        return {"PASS_THROUGH"} if navigating or event.type.startswith(("TIMER", "TRACKPAD")) else {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)


CLASSES = (Drive,)
