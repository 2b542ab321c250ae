"""Adds the add-on to Blender, and removes every trace of it again."""

from typing import Any

import bpy

from .. import operators, panels
from . import inspection, jobs, overlays, properties
from .preferences import Preferences


@bpy.app.handlers.persistent
def _on_load(*_: Any) -> None:
    jobs.cancel()
    jobs.status.error = ""
    inspection.forget_terrains()


_CLASSES = (Preferences, *operators.CLASSES, *panels.CLASSES)
_HANDLERS = (
    (bpy.app.handlers.load_pre, _on_load),
    (bpy.app.handlers.depsgraph_update_post, inspection.on_depsgraph_update),
)


def register() -> None:
    properties.register()
    for item in _CLASSES:
        bpy.utils.register_class(item)
    for handlers, handler in _HANDLERS:
        handlers.append(handler)
    overlays.register()


def unregister() -> None:
    jobs.shut_down()
    overlays.unregister()
    for handlers, handler in _HANDLERS:
        handlers.remove(handler)
    for item in reversed(_CLASSES):
        bpy.utils.unregister_class(item)
    properties.unregister()
    inspection.forget_terrains()
