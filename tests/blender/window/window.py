"""For scripts that a real Blender window runs. Arguments after "--": ZIP FOLDER [more]."""

import importlib
import json
import math
import os
import statistics
import subprocess
import sys
import time
import traceback
from pathlib import Path

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler

ZIP, FOLDER, *MORE = map(Path, sys.argv[sys.argv.index("--") + 1 :])
_TURN = 0.05  # seconds


def module(name):
    return sys.modules[f"bl_ext.user_default.marionette_fights.marionette_blender.{name}"]


def editor(kind):
    return next(area for area in bpy.context.window_manager.windows[0].screen.areas if area.type == kind)


def drawn():
    """Between two turns, Blender handles its events and draws what they have changed."""
    yield from (_TURN, _TURN)


def open_fight_tab():
    """Installs the extension. Returns the sidebar."""
    window, area = bpy.context.window_manager.windows[0], editor("VIEW_3D")
    bpy.ops.extensions.package_install_files(filepath=str(ZIP), repo="user_default", enable_on_install=True)
    bpy.data.objects.remove(bpy.data.objects["Cube"])
    yield from press(window, "N", area.x + 300, area.y + 300)
    yield from drawn()
    sidebar = next(region for region in area.regions if region.type == "UI")
    sidebar.active_panel_category = "Fight"
    return sidebar


def open_panels(names, hiding):
    """Opens closed panels, and hides others to make room. Returns the hidden ones, to be registered again."""
    opened, hidden = ([getattr(bpy.types, f"MARIONETTE_PT_{name}") for name in each] for each in (names, hiding))
    for panel in (*hidden, *opened):
        bpy.utils.unregister_class(panel)
    for panel in opened:
        panel.bl_options, panel.bl_idname = set(), f"{panel.__name__}_open"
        bpy.utils.register_class(panel)
    return hidden


def shot(name):
    for area in bpy.context.window_manager.windows[0].screen.areas:
        area.tag_redraw()
    yield from drawn()
    yield from drawn()
    subprocess.run(["scrot", "-o", FOLDER / f"{name}.png"], check=True)


def press(window, key, x, y, release=True):
    for kind, value in [("MOUSEMOVE", "NOTHING")] * 2 + [(key, "PRESS")] + [(key, "RELEASE")] * release:
        window.event_simulate(kind, value, x=x, y=y)
        yield from drawn()
        x += 1


def drag(window, x, y, right, up):
    moves = [("MOUSEMOVE", "NOTHING", share) for share in (0.3, 0.6, 1)]
    for kind, value, share in (
        ("MOUSEMOVE", "NOTHING", 0),
        ("LEFTMOUSE", "PRESS", 0),
        *moves,
        ("LEFTMOUSE", "RELEASE", 1),
    ):
        window.event_simulate(kind, value, x=x + round(share * right), y=y + round(share * up))
        yield from drawn()


def lanes():
    """Their layout, and the Timeline's region."""
    area = editor("DOPESHEET_EDITOR")
    region = next(each for each in area.regions if each.type == "WINDOW")
    with bpy.context.temp_override(window=bpy.context.window_manager.windows[0], area=area, region=region):
        return module("viewport.lane_layout").LaneLayout.of(bpy.context), region


def dragged(window, frame, fighter, share, by):
    x, y = lane_pixel(frame, fighter, share)
    yield from drag(window, x, y, lane_pixel(frame + by, fighter, share)[0] - x, 0)


def lane_pixel(frame, fighter, share):
    layout, region = lanes()
    return round(region.x + layout.x_of(frame)), round(region.y + layout.y_of(fighter, share))


def until_idle(jobs, *queue):
    """Returns how often this script got a turn while the job ran: never, if Blender were frozen."""
    turns = 0
    while jobs.is_busy(*queue):
        turns += 1
        yield 0.05
    return turns


def hurried(jobs, *queue):
    """As `until_idle` for a few turns, and then it blocks. With no graphics card, a redraw outlasts a turn."""
    turns = 0
    while jobs.is_busy(*queue) and turns < 5:
        turns += 1
        yield _TURN
    jobs.wait(*queue)
    return turns


def new_scene(frames):
    """Shows an empty one that has the first one's camera, with its frames in the Timeline. Returns its fight."""
    window, scene = bpy.context.window_manager.windows[0], bpy.data.scenes.new("Fight")
    scene.collection.objects.link(bpy.data.objects["Camera"])
    window.scene, scene.frame_end = scene, frames
    yield from drawn()
    fight = importlib.import_module(f"{module('fight').__package__.rpartition('.')[0]}.api").Fight()
    with bpy.context.temp_override(window=window, area=editor("DOPESHEET_EDITOR"), region=lanes()[1]):
        bpy.ops.anim.scene_range_frame()
    yield from drawn()
    return fight


def look_at(place, distance):
    """Returns the viewport's region."""
    view = editor("VIEW_3D").spaces.active.region_3d
    view.view_location, view.view_distance = place, distance
    view.view_rotation = Euler((math.radians(68), 0, math.radians(100))).to_quaternion()
    return next(each for each in editor("VIEW_3D").regions if each.type == "WINDOW")


def drag_point(window, region, point):
    """In the viewport, a little to the right and up."""
    x, y = location_3d_to_region_2d(region, region.data, point)
    yield from drag(window, round(region.x + x), round(region.y + y), 30, 20)


def popup(window, name, x, y):
    yield from press(window, "RIGHTMOUSE", x, y)
    yield from shot(name)
    yield from press(window, "ESC", x, y)


def timed(space, stage, draw, samples):
    def handler():
        began = time.thread_time()  # which other programs do not lengthen
        draw()
        samples.append(1000 * (time.thread_time() - began))

    return space, space.draw_handler_add(handler, (), "WINDOW", stage)


def milliseconds(before_each=lambda: None):
    """Of a redraw of the viewport and of the timeline: sums of medians. Our handlers are swapped for timed ones."""
    registration, samples = module("registration"), {}
    for space, handle in registration._drawing:
        space.draw_handler_remove(handle, "WINDOW")
    registration._drawing[:] = [
        timed(space, stage, draw, samples.setdefault((space, draw), [])) for space, draw, stage in registration._DRAWN
    ]
    for _ in range(9):
        before_each()
        module("service.jobs").redraw()
        yield 0.4
    spaces = (bpy.types.SpaceView3D, bpy.types.SpaceDopeSheetEditor)
    return [round(sum(statistics.median(t) for (s, _), t in samples.items() if s is space), 1) for space in spaces]


def next_frame():
    bpy.context.scene.frame_set(bpy.context.scene.frame_current + 1)


def use_light_theme():
    bpy.ops.script.execute_preset(
        filepath=bpy.utils.preset_find("Blender_Light", "interface_theme", ext=".xml"),
        menu_idname="USERPREF_MT_interface_theme_presets",
    )


def run(steps, seconds):
    """Steps a generator that yields waits, saves what it returns as result.json, and quits."""
    deadline = time.monotonic() + seconds
    bpy.context.preferences.system.viewport_aa = "OFF"  # without a graphics card, it takes most of a redraw

    def tick():
        try:
            assert time.monotonic() < deadline
            return next(steps)
        except StopIteration as stop:
            (FOLDER / "result.json").write_text(json.dumps(stop.value))
            bpy.ops.wm.quit_blender()
        except Exception:
            traceback.print_exc()
            subprocess.run(["scrot", "-o", FOLDER / "failure.png"], check=False)
            os._exit(1)

    bpy.app.timers.register(tick, first_interval=0.5, persistent=True)
