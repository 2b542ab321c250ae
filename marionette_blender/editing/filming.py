"""Reads each of a scene's shots, with its handles, into a folder of footage."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ...backend.archives import packing
from ...backend.errors import MarionetteError
from ...backend.progress import Progress, Task
from ...backend.world.exchange.footage import SOUND_FILE, FilmedShot, Footage
from ...backend.world.report.events import events_of
from ...backend.world.shots.shot import Shot, View
from ..data import units
from ..export.clips import cuts_in
from ..export.corrections import as_corrected
from ..export.freshness import require_same_rate, staleness
from ..export.mixdown import missing_sounds, mixed_down
from ..fight import takes
from ..fight.cameras import read_camera
from ..fight.views import reading_views
from ..painting.scenery import painted_skeletons, painted_terrain, pieces, read_whole_view
from ..simulation.tasks import scene_by_id
from .cutting import cutting, is_for_another_take, rigs_of, shows_take


def filming(
    scene_id: int,
    folder: Path,
    name: str,
    handles: int,
    progress: Progress,
    pace: float | None = None,
    keyed: bool = True,
) -> Task[list[str]]:
    """Write the footage of a timeline called `name`, and return warnings. A scene without cuts is cut first.

    `pace` and `keyed` are as for `cutting`.
    """
    find_scene = partial(scene_by_id, scene_id)
    take = takes.load(find_scene())
    take_id = find_scene().marionette.take["id"]
    require_same_rate(find_scene(), take)
    frames = take.choreography.frames
    if cuts_in(find_scene(), frames):
        warnings = [staleness(find_scene())]
    else:
        yield from cutting(find_scene(), progress, pace, keyed)
        warnings = find_scene().marionette.cuts.notes.splitlines()

    scene = find_scene()
    if scene != bpy.context.scene:
        raise MarionetteError("the scene was changed while it was cut; go back to it, and try again")
    warnings += missing_sounds(scene)
    if is_for_another_take(scene):
        warnings.append("the take has changed since its cameras were cut; click Cut Cameras, then try again")
    if sound := mixed_down(scene, frames):
        (folder / SOUND_FILE).write_bytes(sound.to_wav())
    with units.as_baked(scene):
        events = events_of(*as_corrected(scene, take, rigs_of(scene, take)), frames, z_up=True)
    inputs = [path for path in (bpy.data.filepath, *bpy.utils.blend_paths(absolute=True)) if path]
    terrain = painted_terrain(scene, bpy.context.evaluated_depsgraph_get())
    skeletons = painted_skeletons(take)
    shots = _shots_of(scene, frames, handles)

    for number, shot in enumerate(shots):
        read = partial(_view_through, shot.camera)
        report = _share_of(progress, number, len(shots))
        for part in pieces(find_scene(), bpy.context.evaluated_depsgraph_get(), shot.frames):
            views = yield from reading_views(find_scene, part, report, read)
            shot.files.append(f"{number}_{part.start}.npz")
            (folder / shot.files[-1]).write_bytes((yield from packing(Shot(skeletons, terrain, views).to_arrays())))
    if not shows_take(find_scene(), take_id):
        raise MarionetteError("the take changed while its shots were read; try again")
    Footage(name, take.choreography.fps, take.choreography.seed, shots, events, inputs).save(folder)
    return [warning for warning in warnings if warning]


def _shots_of(scene: Any, frames: tuple[int, int], handles: int) -> list[FilmedShot]:
    """Return the shots that Blender plays on `frames`, as yet without files. Handles end where those frames do."""
    cuts = cuts_in(scene, frames)
    ends = [*list(cuts)[1:], frames[1] + 1]
    shots = []
    for (first, camera), end in zip(cuts.items(), ends, strict=True):
        last = end - 1
        head = min(handles, first - frames[0])
        tail = min(handles, frames[1] - last)
        shots.append(FilmedShot(camera.name, first, last, head, tail, []))
    return shots


def _view_through(name: str, scene: Any, depsgraph: Any) -> View:
    """Read the current frame through the camera of that name, whichever the markers have chosen."""
    camera = scene.objects.get(name)
    if camera is None:
        raise MarionetteError(f"the camera {name!r} has a marker, but is not in the scene; delete that marker")
    with units.as_baked(scene):
        return read_whole_view(scene, depsgraph, read_camera(scene, depsgraph, camera))


def _share_of(progress: Progress, done: int, count: int) -> Callable[[str, float], None]:
    """Return the progress of one of `count` equal parts, of which so many are `done`."""
    return lambda stage, share: progress(stage, (done + share) / count)
