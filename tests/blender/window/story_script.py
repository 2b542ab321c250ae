"""Manners, an outcome and a rig's library in a window: their panels draw, and their strips are dragged."""

import importlib
import sys
from pathlib import Path

import bpy

sys.path.append(str(Path(__file__).parent))
from window import MORE, dragged, lane_pixel, module, open_fight_tab, open_panels, press, run, shot, until_idle

WINDOW, SCENE = bpy.context.window_manager.windows[0], bpy.context.scene
IN_THE_WAY = ("notes", "paint_options", "fighters", "fighter", "simulate", "note_list", "takes", "problems", "output")
IN_THE_WAY += ("paint", "beats", "hand_over", "shots", "browser", "overlays", "state", "settings", "training")


def direct(fight):
    fight.change_fighter("monster", body="hunter")
    for frame in (90, 150, 210):
        fight.key_hit("monster", frame, "slash", part="thigh.L", reaction="flinch")
    fight.key_manner("hunter", 20, aggression=0.2)
    fight.key_manner("hunter", 230, aggression=0.9, tired=0.6)
    fight.key_manner("monster", 120, proud=1)
    fight.set_outcome("hunter", 340)


def story():
    yield from open_fight_tab()
    SCENE.frame_end, package = 400, module("fight").__package__.rpartition(".")[0]
    direct(fight := importlib.import_module(f"{package}.api").Fight())
    with bpy.context.temp_override(window=WINDOW):
        bpy.ops.marionette.open_workspace()
    yield 4.0
    bpy.ops.marionette.simulate()
    yield from until_idle(module("service.jobs"))
    hidden = open_panels(["story"], IN_THE_WAY)
    SCENE.marionette.fighter = "hunter"
    SCENE.frame_set(250)
    yield from shot("1_story")

    yield from dragged(WINDOW, 100, 1, -1.5, 30)
    yield from dragged(WINDOW, 340, 1, -0.5, -25)
    yield from press(WINDOW, "RIGHTMOUSE", *lane_pixel(300, 1, -2.5))
    yield from shot("2_manner")
    yield from press(WINDOW, "ESC", *lane_pixel(300, 1, -2.5))

    fight.add_all_clips("hunter", file=MORE[0])
    fight.only_own_clips("hunter")
    hidden += open_panels(["targets"], ["story_open"])
    yield 3.0
    yield from shot("3_clips")
    for panel in reversed(hidden):
        bpy.utils.register_class(panel)
    assert not module("service.jobs").status.error
    keys = fight.choreography.to_json()
    return {"manners": keys["fighters"][1]["manners"], "outcome": keys["outcome"]}


run(story(), 300)
