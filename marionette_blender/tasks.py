"""Work for the backend: read the scene now, and return a task that applies the answer when it comes."""

import contextlib
import json
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ..backend.errors import MarionetteError, TakeError
from ..backend.files import unpack_arrays
from ..backend.server.protocol import Revision, paint_request, simulate_request
from ..backend.world.changes import first_affected_step
from ..backend.world.choreography import Choreography
from ..backend.world.planner import plan
from ..backend.world.report import Report
from ..backend.world.rotations import Array
from ..backend.world.take import Take
from ..backend.world.terrain import Terrain
from . import jobs, playback, takes
from .backend_process import BackendProcess, Meanwhile
from .cameras import read_camera
from .ground import scene_terrain
from .http_client import Address, Task, request
from .preferences import current_pack
from .timeline import digest_of, lock_sources, read_choreography

_SHOW_SECONDS = 0.25  # between the batches of frames that appear while a fight is simulated


@dataclass(frozen=True)
class Order:
    """A scene's fight as it stood at one moment. Undo replaces Blender's data, so a task never holds the scene."""

    scene_id: int
    choreography: Choreography
    terrain: Terrain
    revision: Revision

    @classmethod
    def of(cls, scene: Any, depsgraph: Any) -> "Order":
        takes.upgrade(scene)
        choreography, terrain = read_choreography(scene, current_pack().cast), scene_terrain(scene, depsgraph)
        revision = Revision(lock_sources(scene))
        plan(choreography, current_pack().cast, terrain, revision.sources)  # a bad key is refused at once
        with contextlib.suppress(TakeError):  # no take yet, or a damaged one: the run then starts from the beginning
            revision = replace(revision, base=takes.load(scene))
        return cls(scene.session_uid, choreography, terrain, revision)

    def revised(self, **fields: Any) -> "Order":
        return replace(self, revision=replace(self.revision, **fields))

    @property
    def digest(self) -> str:
        return digest_of(self.choreography, self.terrain)

    @property
    def stale_frame(self) -> int | None:
        """The first frame of the base that no longer fits the keys and the terrain."""
        base, timing, cast = self.revision.base, self.choreography, current_pack().cast
        if base is None:
            return None
        planned = plan(timing, cast, self.terrain, self.revision.sources)
        step = first_affected_step(base, timing, cast, self.terrain, planned)
        return timing.key_frame(step) if step < timing.steps else None

    @property
    def request(self) -> bytes:
        return simulate_request(self.choreography, self.terrain, self.revision)

    @property
    def scene(self) -> Any:
        return _scene(self.scene_id)


class Arrivals:
    """Shows a job's frames on the armatures as they arrive."""

    def __init__(self, order: Order, seconds: float = _SHOW_SECONDS) -> None:
        self._order, self._seconds, self._shown, self._due = order, seconds, 0, 0.0
        self.last_frame: int | None = None

    def __call__(self, address: Address, job: dict[str, Any]) -> Task[None]:
        if job["rows"] > max(self._shown, 1) and time.monotonic() >= self._due:
            since = max(self._shown - 1, 0)  # the frames between two batches need the last row again
            rows = unpack_arrays((yield from request(address, "GET", f"/v1/jobs/{job['id']}/rows?since={since}")))
            order, arrived = self._order, (int(rows["first"]), rows["state"], rows["roots"])
            self.last_frame = playback.show_rows(order.scene, order.choreography, current_pack().cast, *arrived)
            self._shown, self._due = since + len(rows["state"]), time.monotonic() + self._seconds
            jobs.redraw()


def start_simulation(order: Order, undo_step: str | None = "Simulate Fight", new_name: str | None = None) -> None:
    jobs.start(simulating(order, undo_step, new_name), order.digest)


def simulating(order: Order, undo_step: str | None = "Simulate Fight", new_name: str | None = None) -> Task[None]:
    with restoring(order):
        take, found = yield from take_for(order, Arrivals(order))
        playback.show_take(order.scene, take, found, new_name)
    order.scene.marionette.synced = order.digest
    push_undo(undo_step)


def take_for(order: Order, meanwhile: Meanwhile | None = None) -> Task[tuple[Take, Report]]:
    reply = yield from jobs.backend().run("/v1/simulate", order.request, jobs.report_progress, meanwhile)
    return Take.from_bytes(reply), Report.from_json(json.loads(str(unpack_arrays(reply)["findings"])))


@contextlib.contextmanager
def restoring(order: Order) -> Iterator[None]:
    """Takes frames that came early off the armatures again, unless a newer job is already putting its own there."""
    try:
        yield
    finally:
        if not jobs.is_busy():
            with contextlib.suppress(MarionetteError):
                playback.restore(order.scene)


def push_undo(name: str | None) -> None:
    if name and not bpy.app.background:
        bpy.ops.ed.undo_push(message=name)


def painting(scene: Any, depsgraph: Any) -> Task[None]:
    take, frame = takes.load(scene), scene.frame_current
    take.row_of(frame)
    camera = read_camera(scene, depsgraph) if scene.marionette.paint_camera == "SCENE" else None
    return _paint(scene.session_uid, frame, paint_request(takes.stored_bytes(scene), take.terrain, frame, camera))


def starting(backend: BackendProcess) -> Task[None]:
    yield from backend.started(jobs.report_progress)


def _paint(scene_id: int, frame: int, body: bytes) -> Task[None]:
    reply = yield from jobs.backend().run("/v1/paint", body, jobs.report_progress)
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
    scene = next((scene for scene in bpy.data.scenes if scene.session_uid == scene_id), None)
    if scene is None or not scene.marionette.version:
        raise MarionetteError("the fight was removed while the backend worked on it; click New Fight")
    return scene
