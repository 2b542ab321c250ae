"""Simulate and Paint: read the scene now, and return a task that applies the backend's answer when it comes."""

from typing import Any

import bpy
import numpy as np

from ..backend.errors import MarionetteError
from ..backend.files import unpack_arrays
from ..backend.server.protocol import paint_request, simulate_request
from ..backend.world.rotations import Array
from ..backend.world.take import Take
from . import jobs, takes
from .backend_process import BackendProcess
from .cameras import read_camera
from .fight import scene_terrain, show_take
from .http_client import Task
from .preferences import current_pack
from .timeline import read_choreography


def simulation(scene: Any, depsgraph: Any) -> Task[None]:
    request = simulate_request(read_choreography(scene, current_pack().cast), scene_terrain(scene, depsgraph))
    return _simulate(jobs.backend(), scene.session_uid, request)


def painting(scene: Any, depsgraph: Any) -> Task[None]:
    take, frame = takes.load(scene), scene.frame_current
    take.row_of(frame)
    camera = read_camera(scene, depsgraph) if scene.marionette.paint_camera == "SCENE" else None
    request = paint_request(takes.stored_bytes(scene), take.terrain, frame, camera)
    return _paint(jobs.backend(), scene.session_uid, frame, request)


def starting(backend: BackendProcess) -> Task[None]:
    yield from backend.started(jobs.report_progress)


def _simulate(backend: BackendProcess, scene_id: int, request: bytes) -> Task[None]:
    take = Take.from_bytes((yield from backend.run("/v1/simulate", request, jobs.report_progress)))
    scene = _scene(scene_id)
    show_take(scene, take)
    scene.marionette.show_painting = False  # it shows the last take
    if not bpy.app.background:
        bpy.ops.ed.undo_push(message="Simulate Fight")


def _paint(backend: BackendProcess, scene_id: int, frame: int, request: bytes) -> Task[None]:
    reply = yield from backend.run("/v1/paint", request, jobs.report_progress)
    _show_picture(_scene(scene_id).marionette, frame, unpack_arrays(reply)["picture"])


def _show_picture(fight: Any, frame: int, picture: Array) -> None:
    height, width = picture.shape[:2]
    image = fight.painting = fight.painting or bpy.data.images.new("Marionette Painting", width, height)
    if tuple(image.size) != (width, height):
        image.scale(width, height)
    image.pixels.foreach_set(np.dstack([picture[::-1] / 255, np.ones((height, width))]).astype(np.float32).ravel())
    image.pack()
    image.update()
    fight.painted_frame, fight.show_painting = frame, True


def _scene(scene_id: int) -> Any:
    """Undo replaces Blender's data while a job runs, so a task holds an id and never the scene itself."""
    scene = next((scene for scene in bpy.data.scenes if scene.session_uid == scene_id), None)
    if scene is None or not scene.marionette.version:
        raise MarionetteError("the fight was removed while the backend worked on it; click New Fight")
    return scene
