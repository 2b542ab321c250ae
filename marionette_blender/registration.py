"""Adds the add-on to Blender, and removes every trace of it again."""

import contextlib
from typing import Any

import bpy

from .. import operators, panels
from ..backend.errors import MarionetteError
from . import keymaps
from .data import edits, evaluated, object_paths
from .fight import (
    appending,
    fight_objects,
    ground,
    markers,
    picking,
    playback,
    played,
    properties,
    roster,
    takes,
    user_rigs,
)
from .fight.crowds import crowd_playback
from .fight.own import rig_reading
from .painting import canvas, paint_tasks
from .props import showing
from .service import jobs
from .sets import object_motion
from .simulation import auto_simulate, take_list
from .timeline import handles, strip_edits
from .viewport import browser, ghosts, lanes, overlays, painting_overlay, problems


@bpy.app.handlers.persistent
def _before_another_state(*_: Any) -> None:
    """A job's answer belongs to the data that it was asked about."""
    jobs.cancel()
    jobs.cancel(jobs.cutter)
    jobs.status.error = ""
    handles.forget()
    object_motion.forget()
    object_paths.forget()
    ground.forget_terrains()
    overlays.forget()
    canvas.forget()


@bpy.app.handlers.persistent
def _after_load(*_: Any) -> None:
    auto_simulate.forget()
    rig_reading.forget()
    strip_edits.select(())
    for queue in (jobs.painter, jobs.drafter, jobs.cutter, jobs.editor):
        jobs.cancel(queue)
        queue.error = queue.subject = ""
    for scene in (scene for scene in bpy.data.scenes if not scene.library):
        with contextlib.suppress(MarionetteError):  # a newer release's fight is refused when it is used
            takes.upgrade(scene)
            markers.keep_copies(scene)


@bpy.app.handlers.persistent
def _after_undo(*_: Any) -> None:
    _restore_rigs()
    auto_simulate.look_again()


@bpy.app.handlers.persistent
def _restore_rigs(*_: Any) -> None:
    """Of scenes that share their armatures, the current one comes last and so has its take on them."""
    for scene in sorted(bpy.data.scenes, key=lambda scene: scene == bpy.context.scene):
        playback.restore(scene)


@bpy.app.handlers.persistent
def _before_render(scene: Any, *_: Any) -> None:
    """In a window a render has a thread of its own, which may change no data, and the timer has already done this."""
    if bpy.app.background:
        playback.reclaim(scene)


_CLASSES = (*operators.CLASSES, *panels.CLASSES)
_HANDLERS = {
    _before_another_state: ("load_pre", "undo_pre", "redo_pre"),
    _after_load: ("load_post",),
    _after_undo: ("undo_post", "redo_post"),
    _restore_rigs: ("save_pre",),
    _before_render: ("render_init",),
    takes.compact_all: ("save_pre",),
    appending.pack: ("save_pre",),
    appending.unpack: ("save_post", "save_post_fail", "load_post"),
    picking.on_depsgraph_update: ("depsgraph_update_post",),
    markers.on_depsgraph_update: ("depsgraph_update_post",),
    ground.on_depsgraph_update: ("depsgraph_update_post",),
    user_rigs.on_depsgraph_update: ("depsgraph_update_post",),
    auto_simulate.on_depsgraph_update: ("depsgraph_update_post",),
    object_paths.on_depsgraph_update: ("depsgraph_update_post",),
    edits.on_change: ("depsgraph_update_post", "frame_change_post"),
    edits.on_edit: ("depsgraph_update_post",),
    crowd_playback.on_frame_change: ("frame_change_pre",),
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


def _timeline_menus() -> Any:
    """From Blender 5.0 on, the Timeline has the Dope Sheet's."""
    return getattr(bpy.types, "TIME_MT_editor_menus", bpy.types.DOPESHEET_MT_editor_menus)


def register() -> None:
    properties.callbacks.terrain = fight_objects.settle_on_terrain
    properties.callbacks.take = take_list.on_index_change
    properties.callbacks.name = roster.on_name_change
    properties.callbacks.auto = auto_simulate.look_again
    auto_simulate.when_idle[:] = [
        lambda scene, _: playback.reclaim(scene),
        ground.keep_up,
        played.keep_up,
        showing.release_copies,
        paint_tasks.follow_playhead,
        handles.follow_fighters,
        fight_objects.wait_at_starts,
    ]
    properties.register()
    browser.register()
    problems.register()
    for item in _CLASSES:
        bpy.utils.register_class(item)
    keymaps.register()
    _timeline_menus().append(panels.sidebar.draw_in_timeline)
    for handler, events in _HANDLERS.items():
        for event in events:
            getattr(bpy.app.handlers, event).append(handler)
    for space, draw, stage in _DRAWN:
        _drawing.append((space, space.draw_handler_add(evaluated.only_looking()(draw), (), "WINDOW", stage)))
    bpy.app.timers.register(auto_simulate.tick, persistent=True)


def unregister() -> None:
    jobs.shut_down()
    keymaps.unregister()
    _timeline_menus().remove(panels.sidebar.draw_in_timeline)
    if bpy.app.timers.is_registered(auto_simulate.tick):
        bpy.app.timers.unregister(auto_simulate.tick)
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
    lanes.forget()
    object_motion.forget()
    object_paths.forget()
    ground.forget_terrains()
    overlays.forget()
    canvas.forget()
