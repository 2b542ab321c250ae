"""Make, simulate and measure a fight."""

from typing import Any

import bpy

from ..backend.errors import warnings_to
from ..marionette_blender.fight import inspection, takes
from ..marionette_blender.fight.cameras import bake_follow_camera
from ..marionette_blender.fight.fight_objects import repair_fight
from ..marionette_blender.simulation import tasks
from ..marionette_blender.viewport.workspace import open_workspace
from .base import NeedsFight, NeedsTake, Reporting


class NewFight(Reporting, bpy.types.Operator):
    """Add a hunter and a monster around the 3D cursor, or restore the parts of this scene's fight that were deleted"""

    bl_idname = "marionette.new_fight"
    bl_label = "New Fight"
    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Any) -> None:
        repair_fight(context.scene)

    def invoke(self, context: Any, event: Any) -> set[str]:
        is_new, ended = not context.scene.marionette.version, self.execute(context)
        if is_new and ended == {"FINISHED"}:
            open_workspace(context.window)
        return ended


class OpenWorkspace(Reporting, bpy.types.Operator):
    """Go to the Fight workspace, whose Timeline is tall enough for the lanes. It is added if the file has none"""

    bl_idname = "marionette.open_workspace"
    bl_label = "Fight Workspace"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not bpy.app.background and context.window is not None

    def run(self, context: Any) -> None:
        open_workspace(context.window)


class Simulate(NeedsFight, bpy.types.Operator):
    """Bring the selected take up to date with the keys and the terrain, from the first frame that they affect"""

    bl_idname = "marionette.simulate"
    bl_label = "Simulate"

    def run(self, context: Any) -> None:
        tasks.start_simulation(tasks.Order.of(context.scene, context.evaluated_depsgraph_get()))


class BakeCamera(NeedsTake, bpy.types.Operator):
    """Key an ordinary camera that keeps the fighters in view, and make it the scene's. Click again after a change"""

    bl_idname = "marionette.bake_camera"
    bl_label = "Camera"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> None:
        with warnings_to(lambda words: self.report({"WARNING"}, words)):
            bake_follow_camera(context.scene, takes.load(context.scene))


class MeasureArmatures(NeedsTake, bpy.types.Operator):
    """Find the problems on the armatures as they play, with your corrections, against the terrain as it is now"""

    bl_idname = "marionette.measure_armatures"
    bl_label = "Measure Armatures"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> None:
        inspection.measure_armatures(context.scene)


CLASSES = (NewFight, OpenWorkspace, Simulate, BakeCamera, MeasureArmatures)
