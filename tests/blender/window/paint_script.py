"""Painting in a real Blender window: the inset, the camera view with its wipe, a stale frame, and the preferences."""

import sys
import time
from pathlib import Path

import bpy

sys.path.append(str(Path(__file__).parent))
from window import editor, module, open_fight_tab, open_panels, run, shot


def painting():
    scene = bpy.context.scene
    yield from open_fight_tab()
    jobs, view, turns = module("service.jobs"), editor("VIEW_3D").spaces.active.region_3d, []
    poll = jobs.poll

    def timed():
        began, pause = time.perf_counter(), poll()
        turns.append(time.perf_counter() - began)
        return pause

    jobs.poll = timed
    bpy.ops.marionette.load_choreography(filepath=str(module("simulation.choreography_files").EXAMPLES / "ambush.json"))
    while jobs.is_busy():
        yield 0.1
    fight, simulating = scene.marionette, max(turns)
    above = open_panels((), hiding=("notes", "takes", "problems", "fighters", "fighter"))  # to bring Paint into view
    timeline = editor("DOPESHEET_EDITOR")
    with bpy.context.temp_override(area=timeline, region=timeline.regions[-1]):
        bpy.ops.action.view_all()
    bpy.ops.marionette.bake_camera()
    scene.frame_set(330)
    fight.paint.own_range, fight.paint.first, fight.paint.last = True, 300, 345
    turns.clear()
    bpy.ops.marionette.paint_range()
    while len(fight.paint.frames) < 8:
        assert not jobs.painter.error
        yield 0.1
    yield from shot("1_painting")
    while jobs.is_busy(jobs.painter):
        yield 0.1
    assert scene.frame_current == fight.painted_frame == 330, jobs.painter.error
    yield from shot("2_inset")
    view.view_perspective, view.view_camera_zoom = "CAMERA", 8
    yield from shot("3_camera")
    fight.paint.wipe = 0.5
    yield from shot("4_wipe")
    fight.paint.wipe, fight.paint.opacity = 1.0, 0.5
    scene.frame_set(310)
    yield from shot("5_opacity")
    fight.paint.opacity, fight.paint.look = 1.0, "snow"
    yield from shot("6_stale")
    stale, fight.paint.follow = module("painting.canvas").shown.stale, True
    while module("painting.canvas").shown.stale:
        yield 0.1
    yield from shot("7_followed")
    editor("VIEW_3D").type = "PREFERENCES"
    bpy.context.preferences.active_section, bpy.context.window_manager.addon_search = "ADDONS", "Marionette"
    bpy.ops.preferences.addon_expand(module="bl_ext.user_default.marionette_fights")
    yield from shot("8_preferences")
    for panel in reversed(above):
        bpy.utils.register_class(panel)
    return {"stale": stale, "longest_turn_ms": {"simulating": 1000 * simulating, "painting": 1000 * max(turns)}}


run(painting(), 280)
