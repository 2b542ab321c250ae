"""A marker under a strip is dragged over, and then grabbed. The marker moves, and the strip stays."""

import importlib
import sys
from pathlib import Path

import bpy

sys.path.append(str(Path(__file__).parent))
from window import drag, editor, lanes, open_fight_tab, press, run, shot

MARKER_HEIGHT = 28  # pixels above the Timeline's foot


def steps():
    yield from open_fight_tab()
    window, scene = bpy.context.window_manager.windows[0], bpy.context.scene
    yield from drag(window, 600, editor("VIEW_3D").y - 1, 0, 130)
    fight = importlib.import_module("bl_ext.user_default.marionette_fights.marionette_blender.api").Fight()
    fight.key_action("hunter", 40, "guard")
    fight.key_action("hunter", 160, "free")
    marker = scene.timeline_markers.new("Turning point", frame=100)
    marker.select = False
    yield from shot("markers")
    layout, region = lanes()
    x, right = round(layout.x_of(100)), round(layout.x_of(120) - layout.x_of(100))
    x, y = region.x + x, region.y + MARKER_HEIGHT
    yield from drag(window, x, y, right, 0)
    yield from press(window, "G", x, y)
    yield from press(window, "LEFTMOUSE", x + right, y)
    keys = [key.frame for key in fight.choreography.tracks[1].actions]
    return {"marker": marker.frame, "keys": keys, "lowest_lane": layout.y_of(1, 0)}


run(steps(), 200)
