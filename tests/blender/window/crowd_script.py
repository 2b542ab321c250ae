"""Eight fighters at 1600 x 900: what is in view, scrolling and dragging the lanes, and the time of a redraw."""

import importlib
import math
import sys
from pathlib import Path

import bpy
from mathutils import Euler

sys.path.append(str(Path(__file__).parent))
from window import (
    drag,
    editor,
    lane_pixel,
    lanes,
    milliseconds,
    module,
    next_frame,
    open_fight_tab,
    press,
    run,
    shot,
    until_idle,
    use_light_theme,
)

WINDOW, SCENE = bpy.context.window_manager.windows[0], bpy.context.scene


def crowd():
    yield from open_fight_tab()
    SCENE.render.fps, SCENE.frame_end, package = 30, 600, module("fight").__package__.rpartition(".")[0]
    fight = importlib.import_module(f"{package}.api").Fight()
    checkout = Path(__file__).parents[3] / "marionette_blender" / "headless"  # the extension has no bench
    importlib.import_module(f"{package}.headless").__path__.append(str(checkout))
    importlib.import_module(f"{package}.headless.benchmark.interface").fill_crowd(fight, 600)
    with bpy.context.temp_override(window=WINDOW):
        bpy.ops.marionette.open_workspace()
    yield 4.0
    bpy.ops.marionette.simulate()
    yield from until_idle(module("service.jobs"))
    take, view, SCENE.marionette.fighter = fight.take(), editor("VIEW_3D").spaces.active.region_3d, "hunter"
    fight.lock(300, 400, "hunter")
    contact = take.contacts[len(take.contacts) // 2]
    view.view_location, view.view_distance = module("data.units").from_state(SCENE, contact.point), 19
    view.view_rotation = Euler((math.radians(60), 0, math.radians(70))).to_quaternion()
    SCENE.frame_set(round(take.choreography.frame_at(contact.step)))
    yield from shot("1_crowd")
    shown, times = (
        list(lanes()[0].shown),
        {"same": (yield from milliseconds()), "next": (yield from milliseconds(next_frame))},
    )

    yield from drag(WINDOW, *lane_pixel(400, 1, 0.9), lane_pixel(440, 1, 0)[0] - lane_pixel(400, 1, 0)[0], 0)
    for _ in range(3):
        yield from press(
            WINDOW, "WHEELDOWNMOUSE", lanes()[1].x + 20, lane_pixel(1, lanes()[0].shown[2], 0.5)[1], release=False
        )
    scrolled, edits, gesture = (
        list(lanes()[0].shown),
        module("timeline.strip_edits"),
        module("viewport.lane_layout").gesture,
    )
    grabbed = next(each for each in edits.lanes_of(SCENE)[4].strips() if each.kind == "action")
    edits.select([grabbed.id])
    gesture.drag = edits.Drag(edits.lanes_of(SCENE), grabbed)
    times["drag"] = yield from milliseconds(lambda: gesture.drag.to(gesture.drag.by + 1))
    gesture.drag = None
    use_light_theme()
    yield from shot("2_light")
    return {"shown": shown, "scrolled": scrolled, "lock": fight.choreography.locks[0].frames, "milliseconds": times}


run(crowd(), 450)
