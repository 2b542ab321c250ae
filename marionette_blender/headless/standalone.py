"""The commands' work on whole files: a scene from a take, footage from a scene, and a choreography's outfits."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ...backend import errors
from ...backend.errors import MarionetteError
from ...backend.files import staged
from ...backend.pack import Pack
from ...backend.progress import at_once, silent
from ...backend.world.choreography.choreography import Choreography
from ...backend.world.crowds.keys import battle_key
from ...backend.world.exchange.export_options import FORMATS, ExportOptions
from ...backend.world.take.take import Take, near_terrain
from ..editing.cutting import cutting
from ..editing.filming import filming
from ..export.exporting import export
from ..export.reading_back import check_blend, fail, last_words
from ..fight import appending, lighting, outfit_files, properties
from ..fight.cameras import bake_follow_camera
from ..fight.crowds import crowd_files, crowd_list
from ..fight.fight_objects import create_fight, objects_of
from ..fight.ground import scene_terrain
from ..fight.own import prop_files
from ..fight.playback import show_take
from ..fight.roster import enlist
from ..painting.saved_shots import open_fight
from ..service.preferences import current_pack
from ..timeline.reading import read_choreography
from ..timeline.writing import set_timing, write_choreography


def read_outfits(choreography: Choreography, folder: Path, pack: Pack) -> Choreography:
    """Replaces the open file, so it belongs in a process of its own."""
    scene = _empty_scene()
    return prop_files.with_sizes_read(scene, outfit_files.with_files_read(scene, choreography, folder, pack), folder)


def export_take(
    take: Take,
    path: Path,
    options: ExportOptions | None = None,
    warn: Callable[[str], None] = print,
    folder: Path | None = None,
    cut: bool = False,
) -> None:
    """Replaces the open file too. A rig or a weapon that has moved is looked for in the take's `folder`.

    With `cut`, a .blend gets cameras and markers that cut between them.
    """
    formats, options = (*FORMATS, ".blend"), options or ExportOptions()
    if path.suffix.lower() not in formats:
        raise MarionetteError(f"cannot export to {path.name}: end the name in one of {', '.join(formats)}")
    scene = _empty_scene()
    set_timing(scene, take.choreography)
    enlist(scene, take.choreography)
    create_fight(scene, take.cast, to_play=True)
    outfit_files.bring_in(scene, take.choreography, take.cast, folder)
    prop_files.bring_in(scene, take.choreography, folder)
    if path.suffix.lower() != ".blend":
        _bring_crowds(scene, take, folder)
        _show(scene, take, warn)
        if options.with_terrain and not take.terrain.is_flat:
            scene.marionette.terrain = lighting.add_ground(scene, take.terrain)
        if options.with_camera:
            bake_follow_camera(scene, take)
        export(scene, path, options, warn, keyed=False)
        return
    if options != ExportOptions():
        raise MarionetteError("a .blend holds the whole fight as it is; leave out the other options")
    _dress(scene, take)
    write_choreography(
        scene,
        take.choreography,
        take.cast,
        take.terrain,
        dict.fromkeys((k.take for k in take.choreography.locks), take),
    )
    crowd_files.bring_in(scene, take.choreography, folder)
    _show(scene, _as_the_scene_reads(scene, take), warn)
    scene.frame_set(take.choreography.frames[0])
    if cut:
        at_once(cutting(scene, silent, keyed=False))
        for warning in scene.marionette.cuts.notes.splitlines():
            warn(warning)
    appending.pack()
    with staged(path) as scratch:
        try:
            bpy.ops.wm.save_as_mainfile(filepath=str(scratch), compress=True, copy=True)
        except RuntimeError as error:
            fail(scratch, last_words(error))
        check_blend(scratch)


def film_file(
    blend: Path, folder: Path, name: str, handles: int, pace: float | None, size: list[int] | None, keyed: bool
) -> None:
    """Write the footage of a saved scene into `folder`. It replaces the open file, and never saves it."""
    scene = open_fight(blend)
    if size:
        scene.render.resolution_x, scene.render.resolution_y = size
        scene.render.pixel_aspect_x = scene.render.pixel_aspect_y = 1
    for warning in at_once(filming(scene.session_uid, folder, name, handles, silent, pace, keyed)):
        errors.warn(warning)


def _empty_scene() -> Any:
    bpy.ops.wm.read_homefile(use_empty=True)
    if not hasattr(bpy.types.Scene, "marionette"):
        properties.register()
    return bpy.context.scene


def _as_the_scene_reads(scene: Any, take: Take) -> Take:
    """The take with the keys and the ground that the scene gives back, so that it does not open as stale.

    Blender keeps those in single precision. A height field, or a body of another pack, is not given back at all.
    """
    if take.terrain.field:
        return take
    try:
        choreography = read_choreography(scene)
    except MarionetteError:
        return take
    ground = scene_terrain(scene, bpy.context.evaluated_depsgraph_get())
    near = near_terrain(ground, [each.points for each in take.bodies], choreography.crowds)
    battle = take.battle and replace(take.battle, key=battle_key(choreography, ground, current_pack().kinds))
    return replace(take, choreography=choreography, terrain=near, battle=battle)


def _bring_crowds(scene: Any, take: Take, folder: Path | None) -> None:
    crowd_list.write_crowds(scene, take.choreography.crowds)
    crowd_files.bring_in(scene, take.choreography, folder)


def _show(scene: Any, take: Take, warn: Callable[[str], None]) -> None:
    show_take(scene, take)
    for name in (name for name in take.names if objects_of(scene, name).warning):
        warn(f"{name}: {objects_of(scene, name).warning}")


def _dress(scene: Any, take: Take) -> None:
    lighting.add_daylight(scene)
    if not take.terrain.is_flat:
        scene.marionette.terrain = lighting.add_ground(scene, take.terrain)
    bake_follow_camera(scene, take)
    for area in (area for screen in bpy.data.screens for area in screen.areas if area.type == "VIEW_3D"):
        area.spaces.active.region_3d.view_perspective = "CAMERA"
