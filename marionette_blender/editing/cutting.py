"""Cut Cameras: reads the scene, plans its shots on a thread so that Blender goes on answering, and puts them in."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import bpy

from ...backend.errors import MarionetteError
from ...backend.progress import Progress, Task
from ...backend.threads import in_thread
from ...backend.world.cutting.edit import Edit
from ...backend.world.cutting.planning import plan_cuts
from ...backend.world.take.take import Take
from ..data import units
from ..export.corrections import as_corrected
from ..export.freshness import require_same_rate, staleness
from ..fight import takes
from ..fight.cameras import render_aspect
from ..fight.ground import scene_terrain
from ..fight.played import shown_rig
from ..service import jobs
from ..simulation.tasks import push_undo, scene_by_id
from .shot_cameras import covered_ranges, replace_shots


def start_cutting(scene: Any) -> None:
    """Cut the selected take in the background, as one undo step."""
    jobs.start(cutting(scene, jobs.cutter.report), queue=jobs.cutter)


def cutting(scene: Any, progress: Progress, pace: float | None = None, keyed: bool = True) -> Task[None]:
    """Read the scene now, and return the task that cuts it. `pace` overrules the scene's, in seconds a shot.

    Unless the scene is `keyed`, it was built from its take, which then cannot be stale.
    """
    take = takes.load(scene)
    require_same_rate(scene, take)
    frames = take.choreography.frames
    scene_id = scene.session_uid
    take_id = scene.marionette.take["id"]
    covered = covered_ranges(scene, frames)
    stale = staleness(scene) if keyed else ""
    pace = round(scene.marionette.cuts.pace, 4) if pace is None else pace
    with units.as_baked(scene):
        terrain = scene_terrain(scene, bpy.context.evaluated_depsgraph_get())
        played, _ = as_corrected(scene, take, rigs_of(scene, take))
    plan = partial(plan_cuts, played, render_aspect(scene), pace, covered, terrain)

    def task() -> Task[None]:
        edit = yield from _planning(plan, progress)
        now = scene_by_id(scene_id)
        if not shows_take(now, take_id) or covered_ranges(now, frames) != covered:
            raise MarionetteError("the take or its markers changed while it was cut; click Cut Cameras again")
        if not edit.shots:
            raise MarionetteError(
                "your own cameras cover every frame, each from its marker to the next; "
                "delete the markers of those that are to be replaced"
            )
        with units.as_baked(now):
            replace_shots(now, edit, covered)
        now.marionette.cuts.take_id = take_id
        now.marionette.cuts.notes = "\n".join(filter(None, (stale, *edit.warnings)))
        push_undo("Cut Cameras")

    return task()


def rigs_of(scene: Any, take: Take) -> dict[str, Any]:
    """Return the armature that shows each of a take's fighters, by name."""
    return {name: shown_rig(scene, name) for name in take.names}


def shows_take(scene: Any, take_id: str) -> bool:
    holder = scene.marionette.take
    return holder is not None and holder.get("id") == take_id


def is_for_another_take(scene: Any) -> bool:
    """Whether the take has changed since the scene's cameras were cut."""
    cuts = scene.marionette.cuts
    return bool(cuts.shots) and not shows_take(scene, cuts.take_id)


def _planning(plan: Callable[[Progress], Edit], progress: Progress) -> Task[Edit]:
    """Run the planner on a thread, which stops at its next report once this task has been cancelled."""
    has_ended = threading.Event()

    def report(stage: str, share: float) -> None:
        if has_ended.is_set():
            raise MarionetteError("cutting was cancelled")
        progress(stage, share)

    try:
        return (yield from in_thread(partial(plan, report)))
    finally:
        has_ended.set()
