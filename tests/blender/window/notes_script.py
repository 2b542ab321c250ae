"""A director's notes in a window: every popup draws, and their strips and points are dragged."""

import importlib
import math
import sys
from pathlib import Path

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler

sys.path.append(str(Path(__file__).parent))
from window import drag, dragged, editor, lane_pixel, module, open_fight_tab, press, run, shot, until_idle

WINDOW, SCENE = bpy.context.window_manager.windows[0], bpy.context.scene


def direct(fight):
    fight.add_fighter("wolf", "Fang", at=(4, -1))
    fight.key_hit("hunter", 150, "slash", on="Fang", reaction="knock_down", knock_back=3, stop=3)
    fight.key_rotations("hunter", 20, {"head": (0.96, 0.28, 0, 0)}, hold=4)
    fight.pin("hunter", 40, 65, "hand.L", (0.5, -3.5, 1.2))
    fight.look("hunter", 30, 90, "Fang", "head")
    fight.jump("hunter", 85, 105, (1.5, -2))
    fight.look("Fang", 10, 70, bpy.data.objects["Camera"])
    fight.slow(135, 160, 0.25)


def popup(name, x, y):
    yield from press(WINDOW, "RIGHTMOUSE", x, y)
    yield from shot(name)
    yield from press(WINDOW, "ESC", x, y)


def notes():
    yield from open_fight_tab()
    SCENE.frame_end, package = 200, module("fight").__package__.rpartition(".")[0]
    direct(fight := importlib.import_module(f"{package}.api").Fight())
    with bpy.context.temp_override(window=WINDOW):
        bpy.ops.marionette.open_workspace()
    yield 4.0
    bpy.ops.marionette.simulate()
    yield from until_idle(module("service.jobs"))
    view, SCENE.marionette.fighter = editor("VIEW_3D").spaces.active.region_3d, "hunter"
    view.view_location, view.view_distance = (1, -1.5, 0.8), 10
    view.view_rotation = Euler((math.radians(68), 0, math.radians(100))).to_quaternion()
    SCENE.frame_set(55)
    yield from shot("1_notes")

    yield from dragged(WINDOW, 22, 1, -0.5, 5)
    yield from dragged(WINDOW, 65, 1, -1.5, 8)
    yield from dragged(WINDOW, 148, -1, 0.8, -20)
    region = next(each for each in editor("VIEW_3D").regions if each.type == "WINDOW")
    for point in ((0.5, -3.5, 1.2), (1.5, -2, 0)):
        x, y = location_3d_to_region_2d(region, view, point)
        yield from drag(WINDOW, round(region.x + x), round(region.y + y), 30, 20)
    yield from popup("2_pin", *lane_pixel(50, 1, -1.5))
    yield from popup("3_hit", *lane_pixel(147, 1, 0.3))
    yield from popup("4_time", *lane_pixel(128, -1, 0.8))
    with bpy.context.temp_override(window=WINDOW, area=editor("VIEW_3D"), region=region):
        bpy.ops.wm.call_panel(name="MARIONETTE_PT_pose")
        menus = [bpy.ops.wm.call_menu(name=f"MARIONETTE_MT_{name}") for name in ("pin", "look")]
    yield from shot("5_menus")
    assert all("INTERFACE" in each for each in menus) and not module("service.jobs").status.error
    keys = fight.choreography.to_json()
    return {**keys["fighters"][1], "slow": keys["slow"], "frame": SCENE.frame_current}


run(notes(), 300)
