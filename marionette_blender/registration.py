"""Adds the add-on to Blender, and removes every trace of it again."""

import contextlib
from typing import Any

import bpy

from .. import operators, panels
from ..backend.errors import MarionetteError
from . import (
    browser,
    canvas,
    ghosts,
    ground,
    jobs,
    lanes,
    live,
    overlays,
    painting_overlay,
    playback,
    problems,
    properties,
    takes,
)


@bpy.app.handlers.persistent
def _before_another_state(*_: Any) -> None:
    """A job's answer belongs to the data that it was asked about."""
    jobs.cancel()
    jobs.status.error = ""
    ground.forget_terrains()
    overlays.forget()
    canvas.forget()


@bpy.app.handlers.persistent
def _after_load(*_: Any) -> None:
    live.forget()
    jobs.cancel(jobs.painter)
    jobs.painter.error = ""
    for scene in (scene for scene in bpy.data.scenes if not scene.library):
        with contextlib.suppress(MarionetteError):  # a newer release's fight is refused when it is used
            takes.upgrade(scene)


@bpy.app.handlers.persistent
def _after_undo(*_: Any) -> None:
    _restore_rigs()
    live.look_again()


@bpy.app.handlers.persistent
def _restore_rigs(*_: Any) -> None:
    for scene in bpy.data.scenes:
        playback.restore(scene)


_CLASSES = (*operators.CLASSES, *panels.CLASSES)
_HANDLERS = {
    _before_another_state: ("load_pre", "undo_pre", "redo_pre"),
    _after_load: ("load_post",),
    _after_undo: ("undo_post", "redo_post"),
    _restore_rigs: ("save_pre",),
    ground.on_depsgraph_update: ("depsgraph_update_post",),
    live.on_depsgraph_update: ("depsgraph_update_post",),
    overlays.on_change: ("depsgraph_update_post", "frame_change_post"),
    canvas.on_frame_change: ("frame_change_post",),
}
_DRAWN = (
    (bpy.types.SpaceView3D, ghosts.draw, "POST_VIEW"),
    (bpy.types.SpaceView3D, overlays.draw_in_space, "POST_VIEW"),
    (bpy.types.SpaceView3D, overlays.draw_on_screen, "POST_PIXEL"),
    (bpy.types.SpaceView3D, painting_overlay.draw, "POST_PIXEL"),
    (bpy.types.SpaceDopeSheetEditor, lanes.draw, "POST_PIXEL"),
)
_drawing: list[tuple[Any, Any]] = []


def register() -> None:
    properties.register()
    browser.register()
    problems.register()
    for item in _CLASSES:
        bpy.utils.register_class(item)
    for handler, events in _HANDLERS.items():
        for event in events:
            getattr(bpy.app.handlers, event).append(handler)
    _drawing.extend((space, space.draw_handler_add(draw, (), "WINDOW", stage)) for space, draw, stage in _DRAWN)
    bpy.app.timers.register(live.tick, persistent=True)


def unregister() -> None:
    jobs.shut_down()
    if bpy.app.timers.is_registered(live.tick):
        bpy.app.timers.unregister(live.tick)
    while _drawing:
        space, handle = _drawing.pop()
        space.draw_handler_remove(handle, "WINDOW")
    for handler, events in _HANDLERS.items():
        for event in events:
            getattr(bpy.app.handlers, event).remove(handler)
    for item in reversed(_CLASSES):
        bpy.utils.unregister_class(item)
    problems.unregister()
    browser.unregister()
    properties.unregister()
    ground.forget_terrains()
    overlays.forget()
    canvas.forget()
