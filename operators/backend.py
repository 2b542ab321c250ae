"""Install, start, stop and interrupt the backend."""

from typing import Any

import bpy

from ..marionette_blender.service import installer, jobs
from ..marionette_blender.simulation import tasks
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


class InstallBackend(Reporting, bpy.types.Operator):
    """Download torch and the backend's other packages into an environment of their own, made from Blender's Python"""

    bl_idname = "marionette.install_backend"
    bl_label = "Install Backend"
    queue = jobs.setup

    def run(self, context: Any) -> None:
        jobs.start(installer.installing(jobs.setup.report), queue=jobs.setup)


class CancelInstall(Reporting, bpy.types.Operator):
    """Stop installing. What has been downloaded is kept for the next try"""

    bl_idname = "marionette.cancel_install"
    bl_label = "Cancel"
    queue = jobs.setup

    def run(self, context: Any) -> None:
        jobs.cancel(jobs.setup)


class RemoveBackend(Reporting, bpy.types.Operator):
    """Delete the environment that Install Backend made. Packs and painted frames stay"""

    bl_idname = "marionette.remove_backend"
    bl_label = "Remove"
    queue = jobs.setup

    def run(self, context: Any) -> None:
        jobs.stop_backend()
        jobs.start(installer.removing(), queue=jobs.setup)


CLASSES = (StartBackend, StopBackend, Cancel, InstallBackend, CancelInstall, RemoveBackend)
