"""Builds a whole scene from a take, for `marionette export`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ..backend.errors import MarionetteError
from ..backend.files import staged
from ..backend.world.report import Report
from ..backend.world.take import Take
from . import properties, stage
from .cameras import bake_follow_camera
from .export import GLTF_FORMATS, export_gltf
from .fight import create_fight
from .playback import show_take
from .timeline_writing import set_timing, write_choreography


def export_take(take: Take, path: Path) -> None:
    """Replaces the open file, so it belongs in a process of its own."""
    formats = (*GLTF_FORMATS, ".blend")
    if path.suffix.lower() not in formats:
        raise MarionetteError(f"cannot export to {path.name}: end the name in one of {', '.join(formats)}")
    bpy.ops.wm.read_homefile(use_empty=True)
    properties.register()
    scene = bpy.context.scene
    if path.suffix.lower() != ".blend":
        # A scene's range cannot start below 0, and the file starts at time 0 whatever the frames were called.
        first, last = take.choreography.frames
        timing = replace(take.choreography, frames=(0, last - first))
        set_timing(scene, timing)
        show_take(scene, replace(take, choreography=timing, frames=take.frames - first), Report({}, [], []))
        export_gltf(scene, bpy.context.view_layer, path)
        return
    create_fight(scene, take.cast)
    _dress(scene, take)
    write_choreography(
        scene,
        take.choreography,
        take.cast,
        take.terrain,
        dict.fromkeys((k.take for k in take.choreography.locks), take),
    )
    show_take(scene, take)
    scene.frame_set(take.choreography.frames[0])
    with staged(path) as scratch:
        bpy.ops.wm.save_as_mainfile(filepath=str(scratch), compress=True, copy=True)


def _dress(scene: Any, take: Take) -> None:
    stage.add_daylight(scene)
    if not take.terrain.is_flat:
        scene.marionette.terrain = stage.add_ground(scene, take.terrain)
    bake_follow_camera(scene, take)
    for area in (area for screen in bpy.data.screens for area in screen.areas if area.type == "VIEW_3D"):
        area.spaces.active.region_3d.view_perspective = "CAMERA"
