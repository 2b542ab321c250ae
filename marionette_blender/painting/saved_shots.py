"""Reads a saved scene for `marionette paint`. It replaces the open file: use a process of its own."""

from pathlib import Path
from typing import Any

import bpy

from ...backend.archives import pack_arrays
from ...backend.errors import MarionetteError, warn
from ...backend.observation.style import LEAD_IN
from ...backend.world.exchange.footage import SOUND_FILE
from ...backend.world.shots.shot import Shot
from ..data.datablocks import used_by
from ..export.mixdown import mixed_down
from ..fight import playback, properties, takes
from .scenery import painted_skeletons, painted_terrain, pieces, read_whole_view


def open_fight(blend: Path) -> Any:
    """Its scene. No script in the file is run."""
    properties.register()
    try:
        bpy.ops.wm.open_mainfile(filepath=str(blend), use_scripts=False)
    except RuntimeError as error:
        raise MarionetteError(f"cannot open {blend}: {str(error).strip()}; give a .blend file with a fight") from error
    takes.upgrade(bpy.context.scene)
    playback.reclaim(bpy.context.scene)
    _warn_of_drivers(bpy.context.scene)
    return bpy.context.scene


def _warn_of_drivers(scene: Any) -> None:
    """Blender marks a driver invalid once it has refused its expression."""
    scene.frame_set(scene.frame_current)
    for block in used_by(scene):
        for curve in block.animation_data.drivers if getattr(block, "animation_data", None) else ():
            driver = curve.driver
            if driver.type == "SCRIPTED" and not (curve.mute or driver.is_valid or driver.is_simple_expression):
                warn(
                    f"the driver on {curve.data_path}[{curve.array_index}] of {block.name!r} was not run, since a "
                    "file's scripts never are; bake it to keyframes, or paint in Blender"
                )


def write_shots(
    blend: str, folder: str, span: list[int] | None, painter: str, size: list[int] | None
) -> dict[str, Any]:
    """Through the scene's camera, or else the follow camera. Each shot's file is named by its first frame."""
    scene = open_fight(Path(blend))
    take, render = takes.load(scene), scene.render
    first, last = span or take.choreography.frames
    take.row_of(first), take.row_of(last)
    if size:
        render.resolution_x, render.resolution_y, render.pixel_aspect_x, render.pixel_aspect_y = *size, 1, 1
    scene.frame_set(int(take.frames[0]))  # a marker may bring the camera
    scene.marionette.paint.painter, scene.marionette.paint_camera = painter, "SCENE" if scene.camera else "FOLLOW"
    depsgraph, skeletons = bpy.context.evaluated_depsgraph_get(), painted_skeletons(take)
    terrain, ranges = painted_terrain(scene, depsgraph), pieces(scene, depsgraph, range(first, last + 1))
    for frames in ranges:
        views = {}
        for frame in range(max(frames.start - LEAD_IN, int(take.frames[0])), frames.stop):
            scene.frame_set(frame)
            views[frame] = read_whole_view(scene, bpy.context.evaluated_depsgraph_get())
        Path(folder, f"{frames.start}.npz").write_bytes(pack_arrays(Shot(skeletons, terrain, views).to_arrays()))
    if sound := mixed_down(scene, (first, last)):
        Path(folder, SOUND_FILE).write_bytes(sound.to_wav())
    timing = take.choreography
    return {"fps": timing.fps, "seed": timing.seed, "ranges": [[each.start, each.stop] for each in ranges]}
