"""Each overlay in a real Blender window, and in a long run their milliseconds. Its further argument is the level."""

import math
import os
import sys
from pathlib import Path

import bpy
from mathutils import Euler, Vector

sys.path.append(str(Path(__file__).parent))
from window import MORE, drag, drawn, editor, hurried, milliseconds, module, next_frame, open_fight_tab, run, shot

SCENE = bpy.context.scene


def overlays():
    window, timeline = bpy.context.window_manager.windows[0], editor("DOPESHEET_EDITOR")
    yield from open_fight_tab()
    yield from drag(window, timeline.x + 400, timeline.y + timeline.height + 1, 0, 62)
    SCENE.frame_end, switches = 200, module("viewport.overlays").SWITCHES
    bpy.ops.marionette.import_terrain(filepath=str(MORE[0]))
    fight, view = SCENE.marionette, editor("VIEW_3D").spaces.active.region_3d
    fight.hunter.start.location, fight.monster.start.location = (30, 20, -2), (30, 28, -2)
    for frame, body, action in ((1, "monster", "idle"), (60, "monster", "bite"), (50, "hunter", "slash")):
        SCENE.frame_set(frame)
        bpy.ops.marionette.key_action(body=body, action=action)
    for body in ("monster", "hunter"):  # both in one place, for an overlap
        SCENE.frame_set(170)
        getattr(fight, body).handle.location = 30, 25, -2
        bpy.ops.marionette.key_root(body=body, release=True)
    fight.rules.bodies = False  # or the hunter would duck out of it
    bpy.ops.marionette.simulate()
    yield from hurried(module("service.jobs"))
    assert fight.take, module("service.jobs").status.error
    take = module("fight.takes").load(SCENE)
    overlap = next(each for each in module("fight.inspection").shown_report(SCENE).problems if each.kind == "overlap")

    SCENE.frame_set(66)
    middle = sum(module("data.units").from_state(SCENE, body.scene_points[65, 1]) for body in take.bodies) / 2
    view.view_rotation = Euler((math.radians(65), 0, math.radians(75))).to_quaternion()
    view.view_location, view.view_distance = Vector(middle) + view.view_rotation.to_matrix().col[0] * 1.2, 9.5
    yield from shot("none")
    for name in (name for name in switches if name != "overlap"):
        setattr(fight.overlays, name, True)
        yield from shot(name)
        setattr(fight.overlays, name, False)
    browser = bpy.context.window_manager.marionette_browser
    browser.search = "attack"
    browser.index = 1
    while not module("viewport.browser").previewed():
        yield 0.2
    yield from shot("preview")
    module("viewport.browser")._preview.playing, times = None, {}
    for on in ((), switches):
        for name in switches:
            setattr(fight.overlays, name, name in on)
        next_frame()
        yield from drawn()
        if "MARIONETTE_TEST_LONG" in os.environ:
            times[" ".join(on)] = [(yield from milliseconds()), (yield from milliseconds(next_frame))]

    for name in switches:
        setattr(fight.overlays, name, name in ("overlap", "feet"))
    listing = bpy.context.window_manager.marionette_problems
    listing.index = module("fight.inspection").shown_report(SCENE).problems.index(overlap)
    yield from shot("overlap")
    fight.overlays.ground, view.view_distance = True, 45
    fight.terrain.location.z += 0.2
    for panel in reversed(module("registration")._CLASSES):
        if panel.__name__.startswith("MARIONETTE_PT_") and panel.bl_label != "Marionette Fights":
            bpy.utils.unregister_class(panel)
            if panel.bl_label in ("Overlays", "State"):
                panel.bl_options, panel.bl_idname = set(), f"{panel.__name__}_open"
                bpy.utils.register_class(panel)
    yield from shot("panels")
    module("registration")._CLASSES = ()
    return {"switches": switches, "milliseconds": times}


run(overlays(), 450)
