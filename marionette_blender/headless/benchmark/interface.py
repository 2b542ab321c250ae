"""The trials of `marionette bench` for the interface: its share of a redraw with eight fighters, and a file's size."""

import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ...api import Fight
from ...timeline import strip_edits
from ...timeline.key_sets import ACTION, HIT
from ...timeline.keying import body_named
from ...viewport import lanes, overlays
from ...viewport.lane_layout import LaneLayout, gesture

_FIGHTERS, _REDRAWS = 8, 21
_KEY_FRAMES = 60  # between a fighter's action keys


def fill_crowd(fight: Fight, last: int) -> None:
    """Eight fighters in two teams, each with a path, a hit and an action key every 60 frames."""
    for body in ("hunter", "raptor", "wolf") * 2:
        fight.add_fighter(body, team="blue" if body == "hunter" else "red")
    fight.change_fighter("hunter", team="blue")
    fight.change_fighter("monster", team="red")
    for place, name in enumerate(fight.fighters):
        actions, (x, y, _) = body_named(name).actions, fight.objects(name).start.location
        for frame in range(_KEY_FRAMES + place, last - _KEY_FRAMES, _KEY_FRAMES):
            fight.key_action(name, frame, actions.with_role("attack")[0].name)
        for frame, share in ((1, 1.0), (_KEY_FRAMES // 2, 0.9)):
            fight.key_root(name, frame, (share * x, share * y), release=share < 1)
        fight.key_hit(name, last - 3 * place, actions.with_role("attack")[0].name)


def redraws(fight: Fight) -> dict[str, float]:
    """Median milliseconds of the add-on's own work. Drawing needs a window, so the window tests time that."""
    scene = bpy.context.scene
    fill_crowd(fight, scene.frame_end)
    fight.simulate()
    layout = LaneLayout(0, scene.frame_end, 1200, 14, 23, 1.0, range(6), _FIGHTERS)

    def next_frame(turn: int) -> None:
        scene.frame_set(1 + turn * scene.frame_end // _REDRAWS)

    def dragging(turn: int) -> None:
        assert gesture.drag
        gesture.drag.to(turn + 1, layout.grip)
        lanes.picture_of(scene, layout)

    figures = {
        "lanes": _milliseconds(lambda _: lanes.picture_of(scene, layout), next_frame),
        "lanes_panned": _milliseconds(lambda turn: lanes.picture_of(scene, replace(layout, left=turn + 1.0))),
        "overlays": _milliseconds(lambda _: overlays.sheets(scene, bpy.context.view_layer.depsgraph), next_frame),
    }
    before = strip_edits.lanes_of(scene)
    grabbed = next(strip for strip in before[1].strips() if strip.kind in (ACTION, HIT))
    strip_edits.select([grabbed.id])
    gesture.drag = strip_edits.Drag(before, grabbed)
    figures["drag"] = _milliseconds(dragging)
    gesture.drag = None
    return figures


def saved_megabytes() -> float:
    """Of the open file, without compression."""
    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.wm.save_as_mainfile(filepath=str(path := Path(folder) / "fight.blend"), compress=False, copy=True)
        return path.stat().st_size / 1e6


def _milliseconds(work: Callable[[int], Any], before: Callable[[int], None] = lambda turn: None) -> float:
    seconds = []
    for turn in range(_REDRAWS):
        before(turn)
        began = time.perf_counter()
        work(turn)
        seconds.append(time.perf_counter() - began)
    return 1000 * statistics.median(seconds)
