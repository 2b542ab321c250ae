# mypy: disable-error-code="valid-type"
"""What every operator shares: a user's mistake becomes a message, never a traceback."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..backend.errors import MarionetteError, explained
from ..marionette_blender.fight import fighters, playback
from ..marionette_blender.service import jobs
from ..marionette_blender.timeline.reach_warnings import reach_warnings

RELATIVE_PATHS = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


class Reporting:
    """Mixed into an operator that defines `run`."""

    report: Any
    queue = jobs.status  # whose part of the panel shows the message

    def run(self, context: Any) -> None:
        raise NotImplementedError

    def execute(self, context: Any) -> set[str]:
        try:
            self.queue.error = ""
            with explained():
                playback.reclaim(context.scene)
                self.run(context)
        except MarionetteError as error:
            self.queue.error = str(error)
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class NeedsFight(Reporting):
    poll_message_set: Any

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("The scene has no fight; click New Fight")
        return context.scene.marionette.version > 0


def warn_of_reach(operator: Any, scene: Any, body: str, frame: int) -> None:
    for hit, words in reach_warnings(scene, fighters.find(scene, body).name).items():
        if hit.frame == frame:
            operator.report({"WARNING"}, words)


class ForFighter(NeedsFight):
    body: StringProperty(description="A fighter's name", default="monster", options={"HIDDEN"})


class NeedsTake(NeedsFight):
    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("The scene has no take; click Simulate")
        return context.scene.marionette.take is not None


class Browsing:
    """Mixed into an operator that asks for a file."""

    filepath: StringProperty(subtype="FILE_PATH", options=RELATIVE_PATHS)

    def invoke(self, context: Any, event: Any) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}


class Saving:
    """Mixed into an operator that asks where to write a file."""

    suffix = ""

    filepath: StringProperty(subtype="FILE_PATH", options=RELATIVE_PATHS)
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Any, event: Any) -> set[str]:
        self.filepath = self.filepath or str(Path(bpy.data.filepath or "fight").with_suffix(self.suffix))
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Any) -> bool:
        """Adds the suffix in the file browser, so that its warning about overwriting is for the right file."""
        bare = bool(Path(self.filepath).name) and not Path(self.filepath).suffix
        self.filepath += self.suffix * bare
        return bare
