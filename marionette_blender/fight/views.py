"""The fight as the scene plays it, for painting: the armatures as they are evaluated, and a camera."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import bpy

from ...backend.errors import MarionetteError
from ...backend.progress import WORKING, Progress, Task
from ...backend.world.shots.camera import Camera
from ...backend.world.shots.shot import View
from ..data.evaluated import sweeping
from . import takes
from .cameras import follow_cameras, read_camera
from .played import shown_bones

_SLICE_SECONDS = 0.012


def read_view(scene: Any, depsgraph: Any, camera: Camera | None = None) -> View:
    """The current frame, through `camera` or else the one that is chosen for painting."""
    take = takes.load(scene)
    if camera is None and scene.marionette.paint_camera == "SCENE":
        camera = read_camera(scene, depsgraph)
    camera = camera or follow_cameras(scene, take)[take.row_of(scene.frame_current)]
    points, turns = zip(*(shown_bones(scene, depsgraph, body) for body in take.cast), strict=True)
    return View(points, turns, camera)


def reading_views(
    find_scene: Callable[[], Any],
    frames: Sequence[int],
    progress: Progress,
    read: Callable[[Any, Any], View] = read_view,
) -> Task[dict[int, View]]:
    """Plays through the frames a few at a time. The playhead is back in its place whenever Blender has a turn."""
    views: dict[int, View] = {}
    while len(views) < len(frames):
        scene, deadline = find_scene(), time.monotonic() + _SLICE_SECONDS
        if scene != bpy.context.scene:
            raise MarionetteError("the scene was changed while its frames were read; go back to it, and try again")
        with sweeping(scene):
            for frame in frames[len(views) :]:
                scene.frame_set(frame)
                views[frame] = read(scene, bpy.context.evaluated_depsgraph_get())
                if time.monotonic() > deadline:
                    break
        progress("Reading the scene", len(views) / len(frames))
        yield WORKING
    return views
