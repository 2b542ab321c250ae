# mypy: disable-error-code="valid-type"
"""Cut the fight with cameras, and send its shots to an editor."""

from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..marionette_blender.editing.cutting import start_cutting
from ..marionette_blender.editing.sending import start_sending
from ..marionette_blender.editing.shot_cameras import remove_shots
from ..marionette_blender.service import jobs
from .base import RELATIVE_PATHS, NeedsFight, NeedsTake, Reporting


class CutCameras(NeedsTake, bpy.types.Operator):
    """Cover the take with cameras, and markers that cut between them. Shots that you have made or changed stay"""

    bl_idname = "marionette.cut_cameras"
    bl_label = "Cut Cameras"
    queue = jobs.cutter

    def run(self, context: Any) -> None:
        start_cutting(context.scene)


class RemoveCuts(NeedsFight, bpy.types.Operator):
    """Remove the cameras and markers that Cut Cameras made. Shots that you have made or changed stay"""

    bl_idname = "marionette.remove_cuts"
    bl_label = "Remove Cuts"
    bl_options = {"UNDO"}
    queue = jobs.cutter

    def run(self, context: Any) -> None:
        remove_shots(context.scene)


class CancelCutting(Reporting, bpy.types.Operator):
    """Stop cutting. The cameras stay as they were"""

    bl_idname = "marionette.cancel_cutting"
    bl_label = "Cancel"
    queue = jobs.cutter

    def run(self, context: Any) -> None:
        jobs.cancel(jobs.cutter)


class SendToEditor(NeedsTake, bpy.types.Operator):
    """Write a movie for each shot, the whole cut and an OpenTimelineIO timeline into a folder"""

    bl_idname = "marionette.send_to_editor"
    bl_label = "Send to Editor"
    queue = jobs.editor

    directory: StringProperty(subtype="DIR_PATH", options=RELATIVE_PATHS)
    filter_folder: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Any, event: Any) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Any) -> None:
        start_sending(context.scene, bpy.path.abspath(self.directory))


class CancelSending(Reporting, bpy.types.Operator):
    """Stop making the editor's movies. No file is replaced"""

    bl_idname = "marionette.cancel_sending"
    bl_label = "Cancel"
    queue = jobs.editor

    def run(self, context: Any) -> None:
        jobs.cancel(jobs.editor)


CLASSES = (CutCameras, RemoveCuts, CancelCutting, SendToEditor, CancelSending)
