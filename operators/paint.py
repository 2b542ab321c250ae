# mypy: disable-error-code="valid-type"
"""Paint frames, save them, and look after the painter's model."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..marionette_blender.painting import paint_tasks
from ..marionette_blender.service import jobs
from .base import NeedsFight, NeedsTake, Reporting, Saving


class Painting:
    queue = jobs.painter


class Paint(Painting, NeedsTake, bpy.types.Operator):
    """Paint the current frame, as the armatures show it"""

    bl_idname = "marionette.paint"
    bl_label = "Paint"

    def run(self, context: Any) -> None:
        paint_tasks.paint_frame(context.scene, context.evaluated_depsgraph_get())


class PaintRange(Painting, NeedsTake, bpy.types.Operator):
    """Paint the frames that are missing or stale, in the background"""

    bl_idname = "marionette.paint_range"
    bl_label = "Paint Range"

    def run(self, context: Any) -> None:
        paint_tasks.paint_range(context.scene, context.evaluated_depsgraph_get())


class SavePainting(Painting, Saving, NeedsTake, bpy.types.Operator):
    """Paint what the range still lacks, then write it as an .mp4, or as numbered .png files"""

    bl_idname = "marionette.save_painting"
    bl_label = "Save Painting"
    suffix = ".mp4"

    filter_glob: StringProperty(default="*.mp4;*.png", options={"HIDDEN"})

    def run(self, context: Any) -> None:
        path = Path(bpy.path.abspath(self.filepath))
        paint_tasks.paint_range(context.scene, context.evaluated_depsgraph_get(), save_to=path)


class CancelPaint(Painting, Reporting, bpy.types.Operator):
    """Stop painting. What is painted stays, and Paint Range goes on from there"""

    bl_idname = "marionette.cancel_paint"
    bl_label = "Cancel"

    def run(self, context: Any) -> None:
        jobs.cancel(jobs.painter)


class CheckModel(Painting, NeedsFight, bpy.types.Operator):
    """Find out how much this painter has to download, and how much memory it takes"""

    bl_idname = "marionette.check_model"
    bl_label = "Check Model"

    load: BoolProperty(description="Download and load it too", options={"SKIP_SAVE"})

    def run(self, context: Any) -> None:
        paint_tasks.check_model(context.scene.marionette.paint.painter, self.load)


class UnloadPainter(Painting, Reporting, bpy.types.Operator):
    """Free the painter's memory. Painted frames stay"""

    bl_idname = "marionette.unload_painter"
    bl_label = "Unload"

    def run(self, context: Any) -> None:
        paint_tasks.unload()


CLASSES = (Paint, PaintRange, SavePainting, CancelPaint, CheckModel, UnloadPainter)
