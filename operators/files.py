# mypy: disable-error-code="valid-type"
"""Load and save choreography files, and import terrain."""

from functools import partial
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, StringProperty

from ..backend.errors import warnings_to
from ..backend.world.terrain.formats.loading import GRIDS, IMAGES, SUFFIXES
from ..backend.world.terrain.source import TerrainSource
from ..marionette_blender.simulation import choreography_files, terrain_import
from .base import RELATIVE_PATHS, NeedsFight, Reporting, Saving


class LoadChoreography(Reporting, bpy.types.Operator):
    """Replace this scene's fighters, keys and terrain with a choreography file's, and simulate it as a new take"""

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
        with warnings_to(partial(self.report, {"WARNING"})):
            choreography_files.load(context.scene, Path(bpy.path.abspath(self.filepath)), self.simulate)


class SaveChoreography(Saving, NeedsFight, bpy.types.Operator):
    """Write the keys as a choreography file, with the terrain and the locks' takes beside it"""

    bl_idname = "marionette.save_choreography"
    bl_label = "Save Choreography"
    suffix = ".json"

    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def run(self, context: Any) -> None:
        path = Path(bpy.path.abspath(self.filepath))
        with warnings_to(partial(self.report, {"WARNING"})):
            choreography_files.save(context.scene, context.evaluated_depsgraph_get(), path)
        self.report({"INFO"}, f"Saved {self.filepath}")


class ImportTerrain(Reporting, bpy.types.Operator):
    """Add a mesh file or a height map to the scene, and fight on it"""

    bl_idname = "marionette.import_terrain"
    bl_label = "Import Terrain"
    bl_options = {"UNDO"}

    filepath: StringProperty(subtype="FILE_PATH", options=RELATIVE_PATHS)
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in SUFFIXES), options={"HIDDEN"})
    size: FloatVectorProperty(name="Size", description="Of a height map, in metres. 0: as the file says", size=2, min=0)
    height: FloatProperty(
        name="Height",
        description="From a height map's lowest cell to its highest, in metres. 0: as the file says",
        min=0,
    )
    up: EnumProperty(
        name="Up", description="Of a mesh", items=[("FILE", "As Usual", ""), ("Y", "Y", ""), ("Z", "Z", "")]
    )

    def invoke(self, context: Any, event: Any) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Any) -> None:
        # The file browser remembers its fields, so those that do not apply to this type of file are dropped.
        path = bpy.path.abspath(self.filepath)
        if path.lower().endswith((*IMAGES, *GRIDS)):
            source = TerrainSource(path, None, tuple(self.size) if all(self.size) else None, self.height or None)
        else:
            source = TerrainSource(path, None if self.up == "FILE" else self.up)
        with warnings_to(partial(self.report, {"WARNING"})):
            terrain_import.import_terrain(context.scene, source)


CLASSES = (ImportTerrain, LoadChoreography, SaveChoreography)
