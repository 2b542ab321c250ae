# mypy: disable-error-code="valid-type"
"""Import the paper's release, and name its actions."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ..backend.errors import MarionetteError
from ..backend.paper.download import LICENCE
from ..backend.world.body.actions.action import ROLES
from ..marionette_blender.service import jobs
from ..marionette_blender.training import paper
from ..panels.base import draw_text
from .base import RELATIVE_PATHS, Reporting

_KEEP = "keep"


class ImportRelease(Reporting, bpy.types.Operator):
    """Turn your download of the paper's release into a pack, and use that pack"""

    bl_idname = "marionette.import_release"
    bl_label = "Import Release"
    queue = jobs.importer

    directory: StringProperty(subtype="DIR_PATH", options=RELATIVE_PATHS)
    accept: BoolProperty(name="I Accept These Terms", options={"SKIP_SAVE"})
    video: BoolProperty(name="Video Model", description="Copy it too, 10 GB, for the Paper painter", default=True)
    output: StringProperty(name="Pack", description="The folder to make. Empty: among the add-on's own data")

    def invoke(self, context: Any, event: Any) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: Any) -> None:
        draw_text(self.layout, context, LICENCE)
        for name in ("accept", "video", "output"):
            self.layout.prop(self, name)

    def run(self, context: Any) -> None:
        if not self.accept:
            raise MarionetteError(f"{LICENCE} Tick I Accept These Terms to import it")
        output = Path(bpy.path.abspath(self.output)) if self.output else None
        paper.import_release(Path(bpy.path.abspath(self.directory)), output, self.video)


class CancelImport(Reporting, bpy.types.Operator):
    """Stop importing"""

    bl_idname = "marionette.cancel_import"
    bl_label = "Cancel"
    queue = jobs.importer

    def run(self, context: Any) -> None:
        jobs.cancel(jobs.importer)


class RenameAction(Reporting, bpy.types.Operator):
    """Name one of an imported pack's actions, and say what it is. Its keys keep their meaning"""

    bl_idname = "marionette.rename_action"
    bl_label = "Rename"
    queue = jobs.importer

    body: StringProperty(options={"HIDDEN"})
    action: StringProperty(options={"HIDDEN"})
    name: StringProperty(name="Name", options={"SKIP_SAVE"})
    role: EnumProperty(name="Role", items=[(each, each.title(), "") for each in (_KEEP, *ROLES)], options={"SKIP_SAVE"})

    def invoke(self, context: Any, event: Any) -> set[str]:
        self.name = self.action
        return context.window_manager.invoke_props_dialog(self)

    def run(self, context: Any) -> None:
        paper.rename(self.body, self.action, self.name, "" if self.role == _KEEP else self.role)


CLASSES = (ImportRelease, CancelImport, RenameAction)
