"""The animator's path in a real Blender window, with screenshots. Arguments after "--": ZIP TERRAIN.obj FOLDER."""

import json
import math
import os
import subprocess
import sys
import time
import traceback
from pathlib import Path

import bpy
from mathutils import Euler

ZIP, TERRAIN, FOLDER = map(Path, sys.argv[sys.argv.index("--") + 1 :])
PACKAGE = "bl_ext.user_default.marionette_fights"
# Pixels from the sidebar's top edge.
NEW_FIGHT_BUTTON, SIMULATE_BUTTON = 47, 76


def shot(name):
    for area in bpy.context.window_manager.windows[0].screen.areas:
        area.tag_redraw()
    yield 2.5
    subprocess.run(["scrot", "-o", FOLDER / f"{name}.png"], check=True)


def press(window, key, x, y):
    for kind, value in (("MOUSEMOVE", "NOTHING"), ("MOUSEMOVE", "NOTHING"), (key, "PRESS"), (key, "RELEASE")):
        window.event_simulate(kind, value, x=x, y=y)
        yield 0.4
        x += 1


def until_idle(jobs):
    """Returns how often this script got a turn while the job ran: never, if Blender were frozen."""
    turns = 0
    while jobs.is_busy():
        turns += 1
        yield 0.05
    return turns


def animators_path():
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    scene, view = bpy.context.scene, area.spaces.active.region_3d
    bpy.ops.extensions.package_install_files(filepath=str(ZIP), repo="user_default", enable_on_install=True)
    jobs = sys.modules[f"{PACKAGE}.marionette_blender.jobs"]
    bpy.data.objects.remove(bpy.data.objects["Cube"])
    bpy.ops.wm.obj_import(filepath=str(TERRAIN))
    ground = bpy.context.view_layer.objects.active

    yield from press(window, "N", area.x + 300, area.y + 300)
    yield 1.0
    sidebar = next(region for region in area.regions if region.type == "UI")
    sidebar.active_panel_category = "Fight"
    yield from shot("1_empty")
    yield from press(window, "LEFTMOUSE", sidebar.x + 100, sidebar.y + sidebar.height - NEW_FIGHT_BUTTON)
    fight = scene.marionette
    fight.terrain = ground
    middle, view.view_distance = view.view_location.copy(), 14
    view.view_rotation = Euler((math.radians(60), 0, math.radians(80))).to_quaternion()
    yield from shot("2_new_fight")

    for frame, body, action in (
        (1, "monster", "roar"),
        (62, "hunter", "roll"),
        (92, "hunter", "slash"),
        (130, "monster", "tail_sweep"),
    ):
        scene.frame_set(frame)
        bpy.ops.marionette.key_action(body=body, action=action)
    for frame, x, y, heading in ((30, 1.5, -3.5, 150), (60, 3.5, -1.5, 210)):
        scene.frame_set(frame)
        fight.hunter.handle.location.xy = middle.x + x, middle.y + y
        fight.hunter.handle.rotation_euler.z = math.radians(heading)
        bpy.ops.marionette.key_root(body="hunter", release=frame == 60)
    bpy.ops.marionette.select_marker(body="hunter", marker="handle")
    yield 1.0
    yield from press(window, "LEFTMOUSE", sidebar.x + 100, sidebar.y + sidebar.height - SIMULATE_BUTTON)
    assert jobs.is_busy(), jobs.status.error
    yield from shot("3_simulating")
    turns = yield from until_idle(jobs)
    assert fight.take, jobs.status.error

    scene.frame_set(105)
    bpy.ops.marionette.paint()
    turns += yield from until_idle(jobs)
    assert fight.painting, jobs.status.error
    yield from shot("4_painted")

    fight.show_painting = False
    ground.location.z += 0.3
    yield from shot("5_penetrations")
    ground.location.z -= 0.3
    bpy.ops.marionette.export(filepath=str(FOLDER / "fight.glb"))

    take = fight.take["id"]
    bpy.ops.marionette.simulate()
    while jobs.status.stage != "Simulating":
        yield 0.05
    os.kill(jobs.status.backend.pid, 9)
    yield from until_idle(jobs)
    yield from shot("6_dead_backend")
    result = {
        "turns": turns,
        "error": jobs.status.error,
        "kept": fight.take["id"] == take,
        "torch": "torch" in sys.modules,
    }
    (FOLDER / "result.json").write_text(json.dumps(result))
    bpy.ops.wm.quit_blender()


def tick(steps=animators_path(), deadline=time.monotonic() + 280):  # noqa: B008
    try:
        assert time.monotonic() < deadline
        return next(steps, None)
    except Exception:
        traceback.print_exc()
        subprocess.run(["scrot", "-o", FOLDER / "failure.png"], check=False)
        os._exit(1)


bpy.app.timers.register(tick, first_interval=2.0, persistent=True)
