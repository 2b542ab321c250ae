"""Start, stop and interrupt the backend."""

from typing import Any

import bpy

from ..marionette_blender import jobs, tasks
from .base import Reporting


class StartBackend(Reporting, bpy.types.Operator):
    """Start the backend now, so that the first Simulate does not wait for it"""

    bl_idname = "marionette.start_backend"
    bl_label = "Start Backend"

    def run(self, context: Any) -> None:
        if not jobs.is_busy():
            jobs.start(tasks.starting(jobs.backend()))


class StopBackend(Reporting, bpy.types.Operator):
    """Stop the backend and free its memory. The next request starts it again"""

    bl_idname = "marionette.stop_backend"
    bl_label = "Stop Backend"

    def run(self, context: Any) -> None:
        jobs.stop_backend()


class Cancel(Reporting, bpy.types.Operator):
    """Stop the job under way and keep the last take"""

    bl_idname = "marionette.cancel"
    bl_label = "Cancel"

    def run(self, context: Any) -> None:
        jobs.cancel()


CLASSES = (StartBackend, StopBackend, Cancel)
