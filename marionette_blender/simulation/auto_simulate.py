"""Notices edits. Once they have come to rest it works out which frames are stale and, with Auto, simulates again."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import bpy

from ...backend.errors import MarionetteError
from ..fight.ground import terrain_signature
from ..service import jobs
from ..timeline.reading import read_choreography
from .tasks import Order, start_simulation

_LOOK_SECONDS = 0.08


@dataclass
class _Watch:
    scene_id: int = 0
    seen: Any = None  # keys and ground at the last look
    frame: int = 0
    touched: bool = False  # Blender has reported an edit of something since then
    waiting: bool = False  # an edit has not been acted on yet
    judged: Any = None  # the scene and take that `stale` is for
    stale: int | None = None


_watch = _Watch()
when_idle: list[Callable[[Any, Any], None]] = []  # each is given the scene and its depsgraph


def look_again() -> None:
    _watch.waiting = True


def forget() -> None:
    """Opening a file is no edit."""
    _watch.scene_id, _watch.waiting, _watch.judged = 0, False, None


@bpy.app.handlers.persistent
def on_depsgraph_update(*_: Any) -> None:
    _watch.touched = True


def stale_frame(scene: Any) -> int | None:
    """The first frame of the selected take that no longer fits the keys and the terrain, as last worked out."""
    return _watch.stale if _watch.judged == _subject(scene) else None


def tick() -> float:
    """A timer calls this. Returns the seconds until it should again."""
    scene = bpy.context.scene
    driving = jobs.is_busy() and jobs.status.subject == jobs.DRIVING
    if scene and scene.marionette.version and not driving:
        depsgraph, unjudged = bpy.context.evaluated_depsgraph_get(), _watch.judged != _subject(scene)
        if (scene.marionette.auto or _watch.touched or _watch.waiting or unjudged) and _at_rest(scene, depsgraph):
            edited, _watch.waiting = _watch.waiting, False
            if edited or unjudged:
                _respond(scene, depsgraph, edited and scene.marionette.auto)
                return _LOOK_SECONDS
        for work in when_idle:
            work(scene, depsgraph)
    return _LOOK_SECONDS


def _subject(scene: Any) -> tuple[int, str | None]:
    return scene.session_uid, scene.marionette.take and scene.marionette.take.get("id")


def _respond(scene: Any, depsgraph: Any, simulate: bool) -> None:
    working_on = jobs.status.subject if jobs.is_busy() else ""
    _watch.judged, _watch.stale = _subject(scene), None
    try:
        if simulate or scene.marionette.take:
            order = Order.of(scene, depsgraph)
            _watch.stale = order.stale_frame
            if simulate:
                _act(scene, order, working_on)
    except MarionetteError as error:
        if simulate:  # otherwise Simulate reports keys that cannot be played
            if working_on:
                jobs.cancel()
            jobs.status.error = str(error)
    jobs.redraw()


def _at_rest(scene: Any, depsgraph: Any) -> bool:
    try:
        now = read_choreography(scene, at_a_glance=True), terrain_signature(scene, depsgraph)
    except MarionetteError as error:
        now = str(error)  # type: ignore[assignment]
    known, unchanged = _watch.scene_id == scene.session_uid, now == _watch.seen
    # Scrubbing moves animated parents and animated ground, and must not count.
    _watch.waiting |= known and not unchanged and (_watch.touched or scene.frame_current == _watch.frame)
    _watch.scene_id, _watch.seen, _watch.frame, _watch.touched = scene.session_uid, now, scene.frame_current, False
    return known and unchanged


def _act(scene: Any, order: Order, working_on: str) -> None:
    jobs.status.error = ""
    if order.digest == working_on:
        return
    if order.digest != scene.marionette.synced:
        # With an undo step of its own, the result would come back each time that it was undone.
        start_simulation(order, undo_step=None)
    elif working_on:
        jobs.cancel()  # the edit that it works on was taken back
