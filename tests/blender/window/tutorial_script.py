"""The job of docs/manual/tutorial.md in a real Blender window, with that page's screenshots."""

import math
import sys
import time
from pathlib import Path

import bpy
import numpy as np
from mathutils import Euler

sys.path.append(str(Path(__file__).parent))
from window import drag, editor, lane_pixel, module, open_fight_tab, run, shot

WINDOW, SCENE = bpy.context.window_manager.windows[0], bpy.context.scene


def set_stage():
    SCENE.render.fps, SCENE.frame_end, SCENE.frame_start = 30, 1600, 1001
    bpy.data.batch_remove([bpy.data.objects["Light"], bpy.data.objects["Camera"]])
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=80, y_subdivisions=80, size=60)
    ground = bpy.context.view_layer.objects.active
    for vertex in ground.data.vertices:
        vertex.co.z = 0.5 * math.sin(vertex.co.x / 4) * math.cos(vertex.co.y / 5)
    ground.data.shade_smooth()
    bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=2, radius=1.3, location=(-7, -6, -0.3))
    rock, rocks = bpy.context.view_layer.objects.active, bpy.data.collections.new("Rocks")
    rock.name, ground.name = "Rock", "Ground"
    SCENE.collection.children.link(rocks)
    rock.users_collection[0].objects.unlink(rock)
    rocks.objects.link(rock)
    bpy.ops.marionette.new_fight()
    SCENE.marionette.terrain, SCENE.marionette.terrain_collection = ground, rocks
    view = editor("VIEW_3D").spaces.active.region_3d
    view.view_location, view.view_distance = (0, 3, 0.5), 15
    view.view_rotation = Euler((math.radians(52), 0, math.radians(120))).to_quaternion()
    return rock


def key(frame, operator, body, **settings):
    SCENE.frame_set(frame)
    options = {name: settings.pop(name) for name in ("action", "release") if name in settings}
    handle = getattr(SCENE.marionette, body).handle
    handle.location.xy = settings.pop("at", handle.location.xy)
    for name, value in settings.items():
        setattr(handle.marionette, name, value)
    getattr(bpy.ops.marionette, operator)(body=body, **options)


def block():
    SCENE.marionette.hunter.start.location.xy = (0, -11)
    key(1001, "key_action", "monster", action="idle")
    key(1030, "key_action", "monster", action="roar")
    key(1150, "key_action", "monster", action="bite")
    key(1060, "key_root", "hunter", at=(0, -7), heading="travel")
    key(1150, "key_root", "hunter", at=(0, 0), release=True)
    key(1162, "key_action", "hunter", action="roll_back")
    key(1240, "key_root", "hunter", at=(3, 1))
    key(1275, "key_root", "hunter", at=(2.5, 5), heading="opponent", release=True)
    key(1320, "key_hit", "hunter", hit="slash", hit_reaction="flinch")
    key(1365, "key_action", "monster", action="tail_sweep")
    key(1530, "key_hit", "hunter", hit="heavy", hit_part="neck_1", hit_reaction="any")
    key(1532, "key_action", "monster", action="topple")


def until_new_take():
    """Auto has noticed, and has finished."""
    jobs, began = module("service.jobs"), time.monotonic()
    while (
        jobs.is_busy()
        or SCENE.marionette.synced
        != module("simulation.tasks").Order.of(SCENE, bpy.context.evaluated_depsgraph_get()).digest
    ):
        assert not jobs.status.error, jobs.status.error
        yield 0.2
    return time.monotonic() - began


def set_range(first, last, body):
    SCENE.marionette.note_first, SCENE.marionette.note_last, SCENE.marionette.note_body = first, last, body


def same(one, other, first, last, bodies=(0, 1)):
    rows = slice(first - 1001, last - 1000)
    return all(np.array_equal(one.bodies[b].scene_points[rows], other.bodies[b].scene_points[rows]) for b in bodies)


def move_dodge():
    """By its strip, in the Timeline."""
    x, y = lane_pixel(1175, 1, 0.4)
    yield from drag(WINDOW, x, y, lane_pixel(1183, 1, 0.4)[0] - x, 0)


def tutorial():
    yield from open_fight_tab()
    rock, fight, load, seconds = set_stage(), SCENE.marionette, lambda: module("fight.takes").load(SCENE), {}
    with bpy.context.temp_override(window=WINDOW):
        bpy.ops.marionette.open_workspace()
    yield 4.0
    block()
    fight.auto = True
    seconds["blocking"] = yield from until_new_take()
    first = load()
    assert [hit.landed for hit in module("fight.takes").report_of(fight.take).hits] == [True, True]
    SCENE.frame_set(1320)
    yield from shot("1_blocked")

    began = time.monotonic()
    fight.takes[0].name = "Version 1"
    bpy.ops.marionette.duplicate_take()
    fight.takes[1].name = "Version 2"
    set_range(1500, 1600, "both")
    bpy.ops.marionette.lock()
    fight.keep_rest = False
    yield from move_dodge()
    key(1240, "key_root", "hunter", at=(-3, 1), heading="travel")
    key(1275, "key_root", "hunter", at=(-2.5, 5), heading="opponent", release=True)
    yield from until_new_take()
    seconds["first_note"], second = time.monotonic() - began, load()
    assert second.action_names(1170)[1] == "roll_back" != second.action_names(1168)[1]
    assert second.bodies[1].scene_points[239, 0, 0] < -2.99
    assert same(first, second, 1001, 1115) and same(first, second, 1500, 1600)
    fight.takes[0].ghost = True
    SCENE.frame_set(1262)
    yield from shot("2_first_note")

    began = time.monotonic()
    bpy.ops.marionette.duplicate_take()
    fight.takes[2].name, rock.location.xy = "Version 3", (-3.2, -2.2)
    set_range(1365, 1445, "monster")
    bpy.ops.marionette.splice(take="Version 1")
    yield from until_new_take()
    seconds["second_note"], third = time.monotonic() - began, load()
    assert not same(first, second, 1365, 1445, [0])
    assert same(first, third, 1365, 1445, [0])
    assert same(first, third, 1500, 1600) and third.terrain.digest != second.terrain.digest
    fight.takes[0].ghost = False
    SCENE.frame_set(1393)
    yield from shot("3_second_note")

    bpy.ops.marionette.bake_camera()
    editor("VIEW_3D").spaces.active.region_3d.view_perspective = "CAMERA"
    SCENE.frame_set(1530)
    yield from shot("4_camera")
    return {"seconds": seconds}


run(tutorial(), 450)
