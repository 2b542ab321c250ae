"""Builds a whole scene from a take, for `marionette export`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy

from ...backend.errors import MarionetteError
from ...backend.files import staged
from ...backend.world.exchange.export_options import FORMATS, ExportOptions
from ...backend.world.take.take import Take
from ..export.exporting import export
from ..export.reading_back import check_blend, fail, last_words
from ..fight import appending, lighting, properties
from ..fight.cameras import bake_follow_camera
from ..fight.fight_objects import create_fight
from ..fight.playback import show_take
from ..fight.roster import enlist
from ..timeline.writing import set_timing, write_choreography


def export_take(
    take: Take, path: Path, options: ExportOptions | None = None, warn: Callable[[str], None] = print
) -> None:
    """Replaces the open file, so it belongs in a process of its own."""
    formats, options = (*FORMATS, ".blend"), options or ExportOptions()
    if path.suffix.lower() not in formats:
        raise MarionetteError(f"cannot export to {path.name}: end the name in one of {', '.join(formats)}")
    bpy.ops.wm.read_homefile(use_empty=True)
    properties.register()
    scene = bpy.context.scene
    if path.suffix.lower() != ".blend":
        set_timing(scene, take.choreography)
        show_take(scene, take)
        if options.with_terrain and not take.terrain.is_flat:
            scene.marionette.terrain = lighting.add_ground(scene, take.terrain)
        if options.with_camera:
            bake_follow_camera(scene, take)
        export(scene, path, options, warn, keyed=False)
        return
    if options != ExportOptions():
        raise MarionetteError("a .blend holds the whole fight as it is; leave out the other options")
    enlist(scene, take.choreography)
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
    appending.pack()
    with staged(path) as scratch:
        try:
            bpy.ops.wm.save_as_mainfile(filepath=str(scratch), compress=True, copy=True)
        except RuntimeError as error:
            fail(scratch, last_words(error))
        check_blend(scratch)


def _dress(scene: Any, take: Take) -> None:
    lighting.add_daylight(scene)
    if not take.terrain.is_flat:
        scene.marionette.terrain = lighting.add_ground(scene, take.terrain)
    bake_follow_camera(scene, take)
    for area in (area for screen in bpy.data.screens for area in screen.areas if area.type == "VIEW_3D"):
        area.spaces.active.region_3d.view_perspective = "CAMERA"
