"""The fight as the scene plays it, for painting: the armatures as they are evaluated, and a camera."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import bpy
import numpy as np

from ...backend.errors import MarionetteError
from ...backend.progress import WORKING, Progress, Task
from ...backend.world.body.skeleton import Skeleton
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import transposed
from ...backend.world.shots.camera import Camera
from ...backend.world.shots.shot import View
from ..data import units
from ..data.evaluated import matrices, sweeping
from . import takes
from .cameras import follow_cameras, read_camera
from .fight_objects import in_scene, objects_of

_SLICE_SECONDS = 0.012


def read_view(scene: Any, depsgraph: Any, camera: Camera | None = None) -> View:
    """The current frame, through `camera` or else the one that is chosen for painting."""
    take = takes.load(scene)
    if camera is None and scene.marionette.paint_camera == "SCENE":
        camera = read_camera(scene, depsgraph)
    camera = camera or follow_cameras(scene, take)[take.row_of(scene.frame_current)]
    points, turns = zip(*(bones_of(scene, depsgraph, body.name, body.skeleton) for body in take.cast), strict=True)
    return View(points, turns, camera)


def bones_of(scene: Any, depsgraph: Any, body: str, skeleton: Skeleton) -> tuple[Array, Array]:
    """Each bone's place (P, 3), and its turn and stretch from the rest pose (P, 3, 3), in the state's axes."""
    rig = objects_of(scene, body).rig
    order = [rig.pose.bones.find(name) for name in skeleton.names] if in_scene(scene, rig) else [-1]
    if -1 in order:
        raise MarionetteError("an armature or one of its bones is missing; click Simulate to restore it")
    played = rig.evaluated_get(depsgraph)
    rest = matrices(rig.data.bones, "matrix_local")[[rig.data.bones.find(name) for name in skeleton.names], :3, :3]
    world = units.metres(scene) * np.array(played.matrix_world) @ matrices(played.pose.bones, "matrix")[order]
    return axes.to_state(world[:, :3, 3]), axes.rotation_to_state(world[:, :3, :3] @ transposed(rest))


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
            raise MarionetteError("the scene was changed while its frames were read; go back to it, and paint again")
        with sweeping(scene):
            for frame in frames[len(views) :]:
                scene.frame_set(frame)
                views[frame] = read(scene, bpy.context.evaluated_depsgraph_get())
                if time.monotonic() > deadline:
                    break
        progress("Reading the scene", len(views) / len(frames))
        yield WORKING
    return views
