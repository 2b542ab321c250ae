"""What the panels of the Fight tab share."""

import textwrap
from typing import Any

import bpy

from ..backend.version import __version__
from ..marionette_blender.service import jobs

_CHARACTER_PIXELS = 6.6


class Sidebar:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Fight"
    layout: Any


class Popover:
    bl_space_type = "VIEW_3D"
    bl_region_type = "HEADER"
    layout: Any


class Section(Sidebar):
    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.scene.marionette.version > 0


class Closed(Section):
    bl_options = {"DEFAULT_CLOSED"}


class AfterTake(Sidebar):
    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.scene.marionette.take is not None


def draw_text(layout: Any, context: Any, message: str, alert: bool = False) -> None:
    column = layout.box().column(align=True)
    column.alert, column.scale_y = alert, 0.8
    width = int((context.region.width / context.preferences.system.ui_scale - 60) / _CHARACTER_PIXELS)
    for line in textwrap.wrap(message[0].upper() + message[1:], max(width, 12)):
        column.label(text=line, translate=False)


def draw_progress(layout: Any, queue: jobs.Queue, cancel: str) -> None:
    row = layout.row(align=True)
    row.progress(factor=queue.progress, text=queue.stage, translate=False)
    row.operator(cancel, text="", icon="X")


def draw_backend(layout: Any, context: Any) -> None:
    backend, column = jobs.status.backend, layout.column(align=True)
    running = backend is not None and backend.alive
    column.operator("marionette.stop_backend" if running else "marionette.start_backend")
    column.label(text=f"Add-on {__version__}, Blender {bpy.app.version_string}")
    if backend and running and (health := backend.health):
        column.label(text=f"Backend {health['version']} on {backend.device}")
        column.label(text=f"Python {health.get('python')}, torch {health.get('torch')}")
        if note := health.get("device_note"):
            draw_text(layout, context, note, alert=True)
    else:
        column.label(text="The backend is starting" if running else "The backend is not running")
