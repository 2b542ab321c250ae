# mypy: disable-error-code="valid-type"
"""Load and save choreography files."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..marionette_blender import choreography_files
from .base import RELATIVE_PATHS, NeedsFight, Reporting, Saving


class LoadChoreography(Reporting, bpy.types.Operator):
    """Replace this scene's keys and terrain with a choreography file's, and simulate it as a new take"""

    bl_idname = "marionette.load_choreography"
    bl_label = "Load Choreography"
    bl_options = {"UNDO"}

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE", *RELATIVE_PATHS})
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})
    simulate: BoolProperty(name="Simulate", default=True)

    def invoke(self, context: Any, event: Any) -> set[str]:
        if self.filepath:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Any) -> None:
        choreography_files.load(context.scene, Path(bpy.path.abspath(self.filepath)), self.simulate)


class SaveChoreography(Saving, NeedsFight, bpy.types.Operator):
    """Write the keys as a choreography file, with the terrain and the locks' takes beside it"""

    bl_idname = "marionette.save_choreography"
    bl_label = "Save Choreography"
    suffix = ".json"

    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def run(self, context: Any) -> None:
        choreography_files.save(context.scene, context.evaluated_depsgraph_get(), Path(bpy.path.abspath(self.filepath)))
        self.report({"INFO"}, f"Saved {self.filepath}")


CLASSES = (LoadChoreography, SaveChoreography)
