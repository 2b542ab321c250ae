"""The animator's path in a real Blender window, with screenshots. Its further argument is TERRAIN.obj."""

import math
import os
import sys
from pathlib import Path

import bpy
from mathutils import Euler

sys.path.append(str(Path(__file__).parent))
from window import FOLDER, MORE, editor, hurried, module, open_fight_tab, press, run, shot, until_idle

# Pixels from the sidebar's top edge.
NEW_FIGHT_BUTTON, SIMULATE_BUTTON = 47, 547


def animators_path():
    window, scene = bpy.context.window_manager.windows[0], bpy.context.scene
    sidebar = yield from open_fight_tab()
    jobs = module("service.jobs")
    bpy.ops.wm.obj_import(filepath=str(MORE[0]))
    ground = bpy.context.view_layer.objects.active
    yield from shot("1_empty")
    yield from press(window, "LEFTMOUSE", sidebar.x + 100, sidebar.y + sidebar.height - NEW_FIGHT_BUTTON)
    yield 4.0  # for the Fight workspace
    sidebar = next(region for region in editor("VIEW_3D").regions if region.type == "UI")
    fight, view = scene.marionette, editor("VIEW_3D").spaces.active.region_3d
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
    turns += yield from hurried(jobs, jobs.painter)
    assert fight.painting, jobs.status.error
    yield from shot("4_painted")

    fight.show_painting = False
    ground.location.z += 0.3
    yield from shot("5_penetrations")
    ground.location.z -= 0.3
    bpy.ops.marionette.export(filepath=str(FOLDER / "fight.glb"))

    take, fight.seed = fight.take["id"], 1
    bpy.ops.marionette.simulate()
    while jobs.status.stage != "Simulating":
        yield 0.05
    os.kill(jobs.status.backend.pid, 9)
    yield from until_idle(jobs)
    yield from shot("6_dead_backend")
    return {
        "turns": turns,
        "error": jobs.status.error,
        "kept": fight.take["id"] == take,
        "torch": "torch" in sys.modules,
    }


run(animators_path(), 280)
