"""The trials of `marionette bench` that need Blender. They replace the open file: use a process of its own."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import bpy
import numpy as np

from ....backend.world.geometry import axes
from ....backend.world.terrain.arena import rolling_arena
from ... import registration
from ...api import Fight
from ...data.baking import take_player
from ...data.curves import curves_of
from ...fight import takes
from ...painting import paint_tasks
from ...service import jobs
from ...simulation import auto_simulate, take_list, tasks
from ...simulation.terrain_import import use_terrain
from .interface import redraws, saved_megabytes

_FPS, _EDITS, _VARIATIONS, _PAINTED = 30, 5, 8, 48
_NOTED_SECONDS = 20
_WATCHED = 5  # one channel in so many, so that watching takes no time to speak of


@dataclass(frozen=True)
class _Timing:
    """All in seconds."""

    total: float
    until_shown: float  # when the hunter's watched frame changed: frames appear before their finishing pass
    longest_stall: float
    longest_work: float  # of the main thread's own processor time in one turn, which other programs do not lengthen


def measure(seconds: int, terrain_seed: int) -> dict[str, Any]:
    """Seconds from the click until the armatures hold the result, and the longest that the main thread is held."""
    bpy.ops.wm.read_homefile(use_empty=True)
    registration.register()
    scene, fight, last = bpy.context.scene, Fight(), seconds * _FPS
    scene.render.fps, scene.frame_end = _FPS, _FPS
    use_terrain(scene, rolling_arena(terrain_seed, slope=15))
    fight.simulate()
    fight.paint(1, 1)  # both processes have now started
    scene.frame_end, fight.settings.seed = last, 1

    def simulate() -> None:
        tasks.start_simulation(tasks.Order.of(scene, bpy.context.evaluated_depsgraph_get()))

    def move_key(frame: int) -> _Timing:
        fight.remove_keys("hunter", 0, last)
        fight.key_action("hunter", frame, "roll")
        return _timed(simulate)

    def paint() -> None:
        scene.marionette.paint.seed = time.time_ns() % 2**31  # so that no picture is in the store
        paint_tasks.paint_range(scene, bpy.context.evaluated_depsgraph_get(), (1, min(_PAINTED, last)))

    def simulate_while_painting() -> None:
        fight.settings.seed = 1
        paint()
        simulate()

    full = move_key(last - 2 * _FPS)
    edits = [move_key(last - 2 * _FPS + 3 * (index + 1)) for index in range(_EDITS)]
    with_one_take = saved_megabytes()
    several = _timed(lambda: take_list.start_variations(scene, bpy.context.evaluated_depsgraph_get(), _VARIATIONS))
    takes_megabytes = saved_megabytes() - with_one_take
    fight.switch(fight.takes[-1])
    painted, both = _timed(paint, jobs.painter), _timed(simulate_while_painting)
    jobs.cancel(jobs.painter)
    scene.marionette.paint.frames.clear()
    notes = _notes(fight, simulate)
    redraw_ms = redraws(fight)
    jobs.shut_down()
    edit = sorted(each.total for each in edits)[_EDITS // 2]
    shown = sorted(each.until_shown for each in edits)[_EDITS // 2]
    trials = {"simulating": [full, *edits], "variations": [several], "painting": [painted]}
    return {
        "late_edit": {"seconds": edit, "shown": shown, "full_run": full.total, "share": edit / full.total},
        "eight_variations": {"seconds": several.total, "times_one": several.total / full.total},
        "eight_takes_megabytes": takes_megabytes,
        "notes": notes,
        "eight_fighters_ms": redraw_ms,
        "full_run_while_painting": {"seconds": both.total, "times_alone": both.total / full.total},
        "longest_stall_ms": {name: 1000 * max(run.longest_stall for run in runs) for name, runs in trials.items()},
        "longest_work_ms": {name: 1000 * max(run.longest_work for run in runs) for name, runs in trials.items()},
    }


def late_edits(fight: Fight) -> tuple[float, float]:
    """The least seconds until a key that is moved 2 s before the end shows, and until its take is in place."""
    scene, timings = bpy.context.scene, []
    for index in range(2 * _EDITS):
        fight.remove_keys("hunter", 0, scene.frame_end)
        fight.key_action("hunter", scene.frame_end - 2 * _FPS + 3 * index, "roll")
        timings.append(
            _timed(lambda: tasks.start_simulation(tasks.Order.of(scene, bpy.context.evaluated_depsgraph_get())))
        )
    return min(each.until_shown for each in timings), min(each.total for each in timings)


def _notes(fight: Fight, simulate: Callable[[], None]) -> dict[str, dict[str, float]]:
    """Time each kind of note by itself, in the middle of a fight of 20 s.

    The scene is left at its own length, with no note.
    """
    scene = bpy.context.scene
    last = scene.frame_end
    scene.frame_end = _NOTED_SECONDS * _FPS
    middle = _NOTED_SECONDS * _FPS // 2
    end = middle + _FPS
    fight.remove_keys("hunter", 0, last)
    fight.key_action("hunter", middle + 2 * _FPS, "roll")  # for Insert Time to move
    take = fight.simulate()
    plain = scene.marionette.take
    names = take.cast[1].skeleton.names
    hunter = take.bodies[1]
    fight.duplicate()
    pose = hunter.scene_pose[_FPS]
    root, hand = axes.to_blender(hunter.scene_points[middle, [0, names.index("hand.L")]])
    notes: dict[str, Callable[[], None]] = {
        "pose": lambda: fight.key_rotations(
            "hunter", end, dict(zip(names[1:], pose.rotations[1:], strict=True)), pose.hips
        ),
        "pin": lambda: fight.pin("hunter", middle, end, "hand.L", hand),
        "look": lambda: fight.look("hunter", middle, end, root + np.array([0, 0, 9])),
        "jump": lambda: fight.jump("hunter", middle + _FPS // 5, end, tuple(root[:2] + 2)),
        "slow": lambda: fight.slow(middle, end, 0.25),
        "insert_time": lambda: fight.insert_time(middle, _FPS // 2),
        "loop": fight.loop,
    }

    def noted(add: Callable[[], None]) -> None:
        add()
        simulate()

    figures = {}
    for kind, add in notes.items():
        timing = _timed(partial(noted, add), row={"loop": -1, "insert_time": end + _FPS + 5}.get(kind, end - 1))
        figures[kind] = {"seconds": timing.total, "shown": timing.until_shown}
        takes.selected_slot(scene).holder = plain
        take_list.switch(scene, scene.marionette.take_index)
        fight.restore_keys()
    scene.frame_end = last
    return figures


def _timed(start: Callable[[], None], queue: jobs.Queue = jobs.status, row: int = -1) -> _Timing:
    """Stands in for Blender's timers, and for the evaluation that follows each. The hunter is watched on `row`."""
    bpy.context.view_layer.update()  # Blender has shown the last edit before the next click
    stalls, worked, changes, ending = [], [], list[float](), _pose_on(row)
    began = time.perf_counter()

    def turn(work: Callable[[], float | None], after: float = 0.0) -> float:
        # It counts from when it is due: while another thread holds the interpreter, Blender waits too.
        before, worked_before = time.perf_counter() + after, time.thread_time()
        time.sleep(after)
        pause = work()
        bpy.context.view_layer.update()
        stalls.append(time.perf_counter() - before)
        worked.append(time.thread_time() - worked_before)
        if not changes and _pose_on(row) != ending:
            changes.append(time.perf_counter() - began)
        return pause or 0.0

    with jobs.as_in_a_window():
        turn(start)
        due = pause = 0.0
        while jobs.is_busy(queue):
            pause = turn(jobs.poll, after=pause)
            if time.perf_counter() > due:
                due = time.perf_counter() + turn(auto_simulate.tick)
    seconds = time.perf_counter() - began
    jobs.wait(queue)
    return _Timing(seconds, min(changes, default=seconds), max(stalls), max(worked))


def _pose_on(row: int) -> list[float]:
    curves = curves_of(take_player(bpy.context.scene.marionette.hunter.rig))
    return [curve.keyframe_points[row].co.y for curve in curves[::_WATCHED] if len(curve.keyframe_points) > max(row, 0)]
