# mypy: disable-error-code="valid-type"
"""Make, simulate, paint and export a fight."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..marionette_blender import jobs, tasks
from ..marionette_blender.export import export_gltf
from ..marionette_blender.fight import create_fight
from ..marionette_blender.preferences import current_pack
from .base import NeedsFight, NeedsTake, Reporting

_RELATIVE_PATHS = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


class NewFight(Reporting, bpy.types.Operator):
    """Add a hunter and a monster around the 3D cursor, or restore the parts of this scene's fight that were deleted"""

    bl_idname = "marionette.new_fight"
    bl_label = "New Fight"
    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Any) -> None:
        create_fight(context.scene, current_pack().cast)


class Simulate(NeedsFight, bpy.types.Operator):
    """Play the keys through the networks over the scene's frame range, and put the take on the armatures"""

    bl_idname = "marionette.simulate"
    bl_label = "Simulate"

    def run(self, context: Any) -> None:
        jobs.start(tasks.simulation(context.scene, context.evaluated_depsgraph_get()))


class Paint(NeedsTake, bpy.types.Operator):
    """Paint the take's current frame with the diffusion model"""

    bl_idname = "marionette.paint"
    bl_label = "Paint"

    @classmethod
    def poll(cls, context: Any) -> bool:
        if jobs.is_busy():
            cls.poll_message_set("Wait for the backend's job, or cancel it")
            return False
        return super().poll(context)

    def run(self, context: Any) -> None:
        jobs.start(tasks.painting(context.scene, context.evaluated_depsgraph_get()))


class Export(NeedsTake, bpy.types.Operator):
    """Write both bodies and their motion as glTF"""

    bl_idname = "marionette.export"
    bl_label = "Export"

    filepath: StringProperty(subtype="FILE_PATH", options=_RELATIVE_PATHS)
    filter_glob: StringProperty(default="*.glb;*.gltf", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})
    with_terrain: BoolProperty(name="Include Terrain")

    def invoke(self, context: Any, event: Any) -> set[str]:
        self.filepath = self.filepath or str(Path(bpy.data.filepath or "fight").with_suffix(".glb"))
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Any) -> bool:
        """Adds the suffix in the file browser, so that its warning about overwriting is for the right file."""
        bare = bool(Path(self.filepath).name) and not Path(self.filepath).suffix
        self.filepath += ".glb" * bare
        return bare

    def run(self, context: Any) -> None:
        export_gltf(context.scene, context.view_layer, Path(bpy.path.abspath(self.filepath)), self.with_terrain)
        self.report({"INFO"}, f"Exported {self.filepath}")


CLASSES = (NewFight, Simulate, Paint, Export)
