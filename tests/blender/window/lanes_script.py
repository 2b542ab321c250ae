"""Four scenes in one window, whose strips and points are dragged and whose popups draw. It takes a rig with clips."""

import importlib
import sys
from pathlib import Path

import bpy

sys.path.append(str(Path(__file__).parent))
from window import (
    MORE,
    drag,
    drag_point,
    dragged,
    editor,
    lane_pixel,
    lanes,
    look_at,
    module,
    new_scene,
    open_fight_tab,
    open_panels,
    popup,
    press,
    run,
    shot,
)

WINDOW = bpy.context.window_manager.windows[0]
MARKER_HEIGHT = 28  # pixels above the Timeline's foot
IN_THE_WAY = ("notes", "paint_options", "fighters", "fighter", "simulate", "note_list", "takes", "problems", "output")
IN_THE_WAY += ("paint", "beats", "hand_over", "shots", "browser", "overlays", "state", "settings", "training")


def markers():
    """A marker under a strip is dragged over, and then grabbed. The marker moves, and the strip stays."""
    yield from drag(WINDOW, 600, editor("VIEW_3D").y - 1, 0, 130)
    fight = importlib.import_module("bl_ext.user_default.marionette_fights.marionette_blender.api").Fight()
    fight.key_action("hunter", 40, "guard")
    fight.key_action("hunter", 160, "free")
    marker = WINDOW.scene.timeline_markers.new("Turning point", frame=100)
    marker.select = False
    yield from shot("markers")
    layout, region = lanes()
    x, right = round(layout.x_of(100)), round(layout.x_of(120) - layout.x_of(100))
    x, y = region.x + x, region.y + MARKER_HEIGHT
    yield from drag(WINDOW, x, y, right, 0)
    yield from press(WINDOW, "G", x, y)
    yield from press(WINDOW, "LEFTMOUSE", x + right, y)
    keys = [key.frame for key in fight.choreography.tracks[1].actions]
    return {"marker": marker.frame, "keys": keys, "lowest_lane": layout.y_of(1, 0)}


def notes():
    fight = yield from new_scene(200)
    fight.add_fighter("wolf", "Fang", at=(4, -1))
    fight.key_hit("hunter", 150, "slash", on="Fang", reaction="knock_down", knock_back=3, stop=3)
    fight.key_rotations("hunter", 20, {"head": (0.96, 0.28, 0, 0)}, hold=4)
    fight.pin("hunter", 40, 65, "hand.L", (0.5, -3.5, 1.2))
    fight.look("hunter", 30, 90, "Fang", "head")
    fight.jump("hunter", 85, 105, (1.5, -2))
    fight.look("Fang", 10, 70, bpy.data.objects["Camera"])
    fight.slow(135, 160, 0.25)
    fight.simulate()
    region, fight.settings.fighter = look_at((1, -1.5, 0.8), 10), "hunter"
    WINDOW.scene.frame_set(55)
    yield from shot("1_notes")

    yield from dragged(WINDOW, 22, 1, -0.5, 5)
    yield from dragged(WINDOW, 65, 1, -1.5, 8)
    yield from dragged(WINDOW, 148, -1, 0.8, -20)
    for point in ((0.5, -3.5, 1.2), (1.5, -2, 0)):
        yield from drag_point(WINDOW, region, point)
    yield from popup(WINDOW, "2_pin", *lane_pixel(50, 1, -1.5))
    yield from popup(WINDOW, "3_hit", *lane_pixel(147, 1, 0.3))
    yield from popup(WINDOW, "4_time", *lane_pixel(128, -1, 0.8))
    with bpy.context.temp_override(window=WINDOW, area=editor("VIEW_3D"), region=region):
        bpy.ops.wm.call_panel(name="MARIONETTE_PT_pose")
        menus = [bpy.ops.wm.call_menu(name=f"MARIONETTE_MT_{name}") for name in ("pin", "look", "grab")]
    yield from shot("5_menus")
    assert all("INTERFACE" in each for each in menus)
    for _ in range(1 + len(menus)):
        yield from press(WINDOW, "ESC", *lane_pixel(128, -1, 0.8))
    keys = fight.choreography.to_json()
    return {**keys["fighters"][1], "slow": keys["slow"], "frame": WINDOW.scene.frame_current}


def off_ground():
    """A throw's end is dragged under the lane of the one who is thrown."""
    fight = yield from new_scene(300)
    fight.add_fighter("hunter", "Bo", at=(2, -4))
    fight.grab("hunter", 50, 90, "Bo", to=(4, -6))
    for frame, at in ((150, (0, 4)), (200, (-3, 0, 4)), (240, (0, -5, 5)), (285, (3, 2))):
        fight.key_root("monster", frame, at, fly=len(at) == 3, release=frame == 285)
    region = look_at((1, -1.5, 1.8), 17)
    yield from shot("1_off_ground")
    yield from dragged(WINDOW, 90, 2, -0.5, 12)
    yield from dragged(WINDOW, 170, 0, 0.8, -10)
    for point in ((-3, 0, 4), (4, -6, 0)):
        yield from drag_point(WINDOW, region, point)
    yield from popup(WINDOW, "2_grab", *lane_pixel(70, 2, -0.5))
    keys = fight.choreography.to_json()
    return {"grabs": keys["grabs"], "path": keys["fighters"][0]["path"]}


def story():
    """Manners, an outcome and a rig's library."""
    fight = yield from new_scene(400)
    fight.change_fighter("monster", body="hunter")
    for frame in (90, 150, 210):
        fight.key_hit("monster", frame, "slash", part="thigh.L", reaction="flinch")
    fight.key_manner("hunter", 20, aggression=0.2)
    fight.key_manner("hunter", 230, aggression=0.9, tired=0.6)
    fight.key_manner("monster", 120, proud=1)
    fight.set_outcome("hunter", 340)
    fight.simulate()
    hidden = open_panels(["story"], IN_THE_WAY)
    fight.settings.fighter = "hunter"
    WINDOW.scene.frame_set(250)
    yield from shot("1_story")

    yield from dragged(WINDOW, 100, 1, -1.5, 30)
    yield from dragged(WINDOW, 340, 1, -0.5, -25)
    yield from popup(WINDOW, "2_manner", *lane_pixel(300, 1, -2.5))
    fight.add_all_clips("hunter", file=MORE[0])
    fight.only_own_clips("hunter")
    hidden += open_panels(["targets"], ["story_open"])
    yield from shot("3_clips")
    for panel in reversed(hidden):
        bpy.utils.register_class(panel)
    keys = fight.choreography.to_json()
    return {"manners": keys["fighters"][1]["manners"], "outcome": keys["outcome"]}


def scenes():
    yield from open_fight_tab()
    results = {"markers": (yield from markers())}
    with bpy.context.temp_override(window=WINDOW):
        bpy.ops.marionette.open_workspace()
    yield 4.0
    for edit in (notes, off_ground, story):
        results[edit.__name__] = yield from edit()
        assert not module("service.jobs").status.error
    return results


run(scenes(), 290)
