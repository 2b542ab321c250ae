"""What every operator shares: a user's mistake becomes a message, never a traceback."""

from typing import Any

from ..backend.errors import MarionetteError
from ..marionette_blender import jobs


class Reporting:
    """Mixed into an operator that defines `run`."""

    report: Any

    def run(self, context: Any) -> None:
        raise NotImplementedError

    def execute(self, context: Any) -> set[str]:
        try:
            jobs.status.error = ""
            self.run(context)
        except MarionetteError as error:
            jobs.status.error = str(error)
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class NeedsFight(Reporting):
    poll_message_set: Any

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("The scene has no fight; click New Fight")
        return context.scene.marionette.version > 0


class NeedsTake(NeedsFight):
    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("The scene has no take; click Simulate")
        return context.scene.marionette.take is not None
