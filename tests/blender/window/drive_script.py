"""Drives the hunter with simulated key presses in a real Blender window."""

import sys
from pathlib import Path

import bpy
import numpy as np

sys.path.append(str(Path(__file__).parent))
from window import editor, module, open_fight_tab, press, run, shot, until_idle

DRIVE_BUTTON = 569  # pixels from the sidebar's top edge


def drive():
    window, scene, area = bpy.context.window_manager.windows[0], bpy.context.scene, editor("VIEW_3D")
    sidebar = yield from open_fight_tab()
    jobs, scene.frame_end = module("service.jobs"), 1200
    bpy.ops.marionette.new_fight()
    yield 2.0
    yield from press(window, "LEFTMOUSE", sidebar.x + 125, sidebar.y + sidebar.height - DRIVE_BUTTON)
    while scene.frame_current < 5:
        assert jobs.is_busy(), jobs.status.error
        yield 0.1

    def watching(frames):
        until = scene.frame_current + frames
        while scene.frame_current < until:
            assert jobs.is_busy(), jobs.status.error
            yield 0.05

    for key, frames in (("A", 36), ("SPACE", 7), ("J", 7), ("G", 84)):
        window.event_simulate(key, "PRESS", x=area.x + 300, y=area.y + 300)
        yield from watching(frames)
        if key == "G":
            yield from shot("driving")
        window.event_simulate(key, "RELEASE", x=area.x + 300, y=area.y + 300)
        yield from watching(14)

    def root_keys():
        curves = module("data.curves").curves_of(module("data.baking").take_player(scene.marionette.hunter.rig))
        return np.array([[point.co.y for point in curve.keyframe_points] for curve in curves[:3]])

    live, played = root_keys(), scene.frame_current
    scene.frame_end = played + 60
    window.event_simulate("RET", "PRESS", x=area.x + 300, y=area.y + 300)
    yield from until_idle(jobs)
    assert scene.marionette.take, jobs.status.error
    take = module("fight.takes").load(scene)
    keys = [key for key in take.choreography.hunter.actions if key.action != "free" and key.frame <= scene.frame_end]
    return {
        "keys": [key.action for key in keys],
        "replayed": [take.action_names(key.frame)[1] for key in keys],
        "drift": float(np.abs(root_keys()[:, :played] - live[:, :played]).max()),
        "monster_actions": len(set(take.actions[: int(take.choreography.step_at(played)), 0].tolist())),
    }


run(drive(), 200)
