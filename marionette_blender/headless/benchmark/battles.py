"""The trials of `marionette bench` for a scene with crowds: a redraw, the file's size, and an edit of the duel."""

import statistics
import time
from typing import Any

import bpy

from ... import registration
from ...api import Fight
from ...fight.crowds import crowd_playback
from ...service import jobs
from ...viewport import lanes, overlays
from ...viewport.lane_layout import LaneLayout
from .editing import late_edits
from .interface import saved_megabytes

_REDRAWS = 21


def measure(fields: dict[str, Any]) -> dict[str, float]:
    """For the frames and the crowds of a choreography, round the scene's own monster and hunter."""
    bpy.ops.wm.read_homefile(use_empty=True)
    registration.register()
    scene, fight = bpy.context.scene, Fight()
    scene.render.fps = fields["fps"]
    scene.frame_start, scene.frame_end = fields["frames"]
    empty = saved_megabytes()
    fight.simulate()
    shown_alone, finished_alone = late_edits(fight)
    for crowd in fields["crowds"]:
        fight.add_crowd(**crowd)
    take = fight.simulate()
    shown, finished = late_edits(fight)
    figures = {
        "extras": len(take.extras),
        "seconds": len(take.frames) / fields["fps"],
        "megabytes": saved_megabytes() - empty,
        "redraw_ms": 1000 * statistics.median(_redraw(scene, turn) for turn in range(_REDRAWS)),
        "edit_shown": shown / shown_alone,
        "edit_finished": finished / finished_alone,
    }
    jobs.shut_down()
    return figures


def _redraw(scene: Any, turn: int) -> float:
    """The processor's seconds for the add-on's own work on a new frame. Blender's own skinning is not among that."""
    scene.frame_set(1 + turn * scene.frame_end // _REDRAWS)
    began = time.thread_time()
    overlays.sheets(scene, bpy.context.view_layer.depsgraph)
    lanes.picture_of(scene, LaneLayout(0, scene.frame_end, 1200, 14, 23))
    crowd_playback.pose(scene)
    return time.thread_time() - began
