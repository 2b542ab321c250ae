"""Auto: notices edits, and simulates again once they have come to rest."""

from dataclasses import dataclass
from typing import Any

import bpy

from ..backend.errors import MarionetteError
from . import jobs
from .ground import terrain_signature
from .preferences import current_pack
from .tasks import Order, start_simulation
from .timeline import read_choreography

_LOOK_SECONDS = 0.15


@dataclass
class _Watch:
    scene_id: int = 0
    seen: Any = None  # keys and ground at the last look
    frame: int = 0
    touched: bool = False  # Blender has reported an edit of something since then
    waiting: bool = False  # an edit has not been acted on yet


_watch = _Watch()


def look_again() -> None:
    _watch.waiting = True


def forget() -> None:
    """Opening a file is no edit."""
    _watch.scene_id, _watch.waiting = 0, False


@bpy.app.handlers.persistent
def on_depsgraph_update(*_: Any) -> None:
    _watch.touched = True


def tick() -> float:
    """A timer calls this. Returns the seconds until it should again."""
    scene = bpy.context.scene
    driving = jobs.is_busy() and jobs.status.subject == jobs.DRIVING
    if scene and scene.marionette.version and scene.marionette.auto and not driving:
        depsgraph = bpy.context.evaluated_depsgraph_get()
        if _at_rest(scene, depsgraph) and _watch.waiting:
            _watch.waiting = False
            _act(scene, depsgraph)
    return _LOOK_SECONDS


def _at_rest(scene: Any, depsgraph: Any) -> bool:
    try:
        now = read_choreography(scene, current_pack().cast), terrain_signature(scene, depsgraph)
    except MarionetteError as error:
        now = str(error)  # type: ignore[assignment]
    known, unchanged = _watch.scene_id == scene.session_uid, now == _watch.seen
    # Scrubbing moves animated parents and animated ground, and must not count.
    _watch.waiting |= known and not unchanged and (_watch.touched or scene.frame_current == _watch.frame)
    _watch.scene_id, _watch.seen, _watch.frame, _watch.touched = scene.session_uid, now, scene.frame_current, False
    return known and unchanged


def _act(scene: Any, depsgraph: Any) -> None:
    working_on = jobs.status.subject if jobs.is_busy() else ""
    try:
        order = Order.of(scene, depsgraph)
        jobs.status.error = ""
        if order.digest == working_on:
            return
        if order.digest != scene.marionette.synced:
            # With an undo step of its own, the result would come back each time that it was undone.
            start_simulation(order, undo_step=None)
        elif working_on:
            jobs.cancel()  # the edit that it works on was taken back
    except MarionetteError as error:
        if working_on:
            jobs.cancel()
        jobs.status.error = str(error)
    finally:
        jobs.redraw()
