# mypy: disable-error-code="valid-type"
"""Train a pack on one of the animator's rigs."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty

from ..marionette_blender.service import jobs
from ..marionette_blender.training import pack_training
from .base import RELATIVE_PATHS, Reporting


class SuggestMoves(Reporting, bpy.types.Operator):
    """List the rig's actions, each with the role that it seems to have"""

    bl_idname = "marionette.suggest_moves"
    bl_label = "Suggest Moves"
    bl_options = {"UNDO"}
    queue = jobs.trainer

    def run(self, context: Any) -> None:
        pack_training.suggest(context.scene)


class TrainPack(Reporting, bpy.types.Operator):
    """Train the body, into a copy of the pack in a new or empty folder. Choosing the same folder again resumes"""

    bl_idname = "marionette.train_pack"
    bl_label = "Train"
    queue = jobs.trainer

    directory: StringProperty(subtype="DIR_PATH", options=RELATIVE_PATHS)

    def invoke(self, context: Any, event: Any) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Any) -> None:
        pack_training.train(context.scene, Path(bpy.path.abspath(self.directory)))


class CancelTraining(Reporting, bpy.types.Operator):
    """Stop training. It can resume from its last checkpoint"""

    bl_idname = "marionette.cancel_training"
    bl_label = "Cancel"
    queue = jobs.trainer

    def run(self, context: Any) -> None:
        jobs.cancel(jobs.trainer)


CLASSES = (SuggestMoves, TrainPack, CancelTraining)
