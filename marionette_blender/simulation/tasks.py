"""Work for the backend: read the scene now, and return a task that applies the answer when it comes."""

import contextlib
import json
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import bpy

from ...backend.archives import packing, unpack_arrays, unpacking
from ...backend.errors import BackendError, MarionetteError, TakeError
from ...backend.progress import WORKING, Task
from ...backend.server.protocol import Revision, simulate_arrays
from ...backend.world.body.bodies import Bodies
from ...backend.world.choreography.choreography import Choreography, Lock
from ...backend.world.crowds.keys import battle_key
from ...backend.world.planner.changes import first_affected_step
from ...backend.world.planner.commands import Plan
from ...backend.world.planner.planner import plan
from ...backend.world.report.report import Report, with_crowds
from ...backend.world.take.take import Take, near_terrain, with_battle
from ...backend.world.terrain.terrain import Terrain
from ..fight import playback, takes
from ..fight.ground import scene_terrain
from ..props import prop_list
from ..service import jobs
from ..service.backend_client import Backend, Meanwhile, RemoteBackend
from ..service.http_client import Address, request
from ..service.preferences import current_pack
from ..timeline.reading import digest_of, lock_sources, read_choreography
from .keep_rest import last_edited_frame, loses_a_death, rejoining

_LOOK_SECONDS = 0.05  # between looks at how far a simulation is
_SHOW_SECONDS = 0.25  # between the batches of frames that appear while a fight is simulated


@dataclass(frozen=True)
class Order:
    """A scene's fight as it stood at one moment. Undo replaces Blender's data, so a task never holds the scene."""

    scene_id: int
    choreography: Choreography
    terrain: Terrain
    revision: Revision
    planned: Plan
    rest: tuple[Lock, Take] | None = None  # frames that this run alone takes from another take than the base

    @classmethod
    def of(cls, scene: Any, depsgraph: Any) -> "Order":
        takes.upgrade(scene)
        prop_list.remember_names(scene)
        choreography, terrain = read_choreography(scene), scene_terrain(scene, depsgraph)
        revision = Revision(lock_sources(scene), lean=True)
        cast = current_pack().cast_of(choreography)
        planned = plan(choreography, cast, terrain, revision.sources)  # a bad key is refused at once
        with contextlib.suppress(TakeError):  # no take yet, or a damaged one: the run then starts from the beginning
            base = takes.load(scene)
            revision = replace(revision, base=base, known_battle=None if base.battle is None else base.battle.key)
        return cls(scene.session_uid, choreography, terrain, revision, planned)

    def revised(self, **fields: Any) -> "Order":
        return replace(self, revision=replace(self.revision, **fields))

    @property
    def cast(self) -> Bodies:
        return current_pack().cast_of(self.choreography)

    @property
    def digest(self) -> str:
        return digest_of(self.choreography, self.terrain)

    @property
    def stale_frame(self) -> int | None:
        """The first frame of the base that no longer fits the keys and the terrain."""
        base, timing = self.revision.base, self.choreography
        if base is None:
            return None
        if self._battle_key != (None if base.battle is None else base.battle.key):
            return timing.frames[0]
        step = first_affected_step(base, timing, self.cast, self.terrain, self.planned)
        return timing.key_frame(step) if step < timing.steps else None

    def keeping_rest(self) -> "Order":
        """The fight comes back to the base after the last edit. On other ground there is nothing to keep."""
        base, timing = self.revision.base, self.choreography
        if base is None or self._ground_of(base).digest != base.terrain.digest:
            return self
        frame = last_edited_frame(base, timing, self.cast)
        if frame is None or loses_a_death(base, self.stale_frame, rejoining(timing, frame)):
            return self
        return self.revised(keep_from=rejoining(timing, frame))

    def running(self, route: str, meanwhile: Meanwhile | None = None, **options: Any) -> Task[bytes]:
        backend = jobs.backend()
        yield from backend.started(jobs.report_progress)
        if backend.health["cast"] != current_pack().digest:
            if isinstance(backend, RemoteBackend):
                backend.stop()
                raise BackendError("the backend has another pack than the add-on; give both the same pack")
            backend.stop()  # the pack has been trained again since it started
        played, revision = self.choreography, self.revision
        if self.rest:
            played = replace(played, locks=(*played.locks, self.rest[0]))
            revision = replace(revision, sources={**revision.sources, self.rest[0].take: self.rest[1]})
        body = yield from packing(simulate_arrays(played, self.terrain, revision))
        return (yield from jobs.backend().run(route, body, jobs.report_progress, meanwhile, **options))

    def reading(self, reply: bytes) -> Task[tuple[Take, Report]]:
        arrays = yield from unpacking(reply)
        take = Take.from_arrays(arrays, "the backend's take", self.terrain)
        yield WORKING
        take = replace(take, terrain=self._ground_of(take))
        found = Report.from_json(json.loads(str(arrays["findings"])))
        if self.rest:
            take = replace(take, choreography=self.choreography)
        elif take.battle is None:  # a battle is stored apart, so a reply that has one is not kept as it is
            take = take.stored_as(reply)
        if take.choreography.crowds and take.battle is None and self.revision.base:
            take = with_battle(take, self.revision.base.battle)
            found = with_crowds(found, take)
        return take, found

    @property
    def _battle_key(self) -> str | None:
        return battle_key(self.choreography, self.terrain, current_pack().kinds) if self.choreography.crowds else None

    def _ground_of(self, take: Take) -> Terrain:
        """What a take would keep of the scene's terrain."""
        return near_terrain(self.terrain, [body.points for body in take.bodies], take.choreography.crowds)

    @property
    def scene(self) -> Any:
        return scene_by_id(self.scene_id)


class Arrivals:
    """Shows a job's frames on the armatures as they arrive."""

    def __init__(self, order: Order, seconds: float = _SHOW_SECONDS) -> None:
        self._order, self._seconds, self._shown, self._due = order, seconds, 0, time.monotonic() + seconds
        self.last_frame: int | None = None

    def __call__(self, address: Address, job: dict[str, Any]) -> Task[None]:
        if job["rows"] > max(self._shown, 1) and (time.monotonic() >= self._due or job["progress"] >= 1):
            since = max(self._shown - 1, 0)  # the frames between two batches need the last row again
            rows = unpack_arrays((yield from request(address, "GET", f"/v1/jobs/{job['id']}/rows?since={since}")))
            order, arrived = self._order, (int(rows["first"]), rows["state"], rows["roots"])
            self.last_frame = yield from playback.showing_rows(
                lambda: order.scene, order.choreography, order.cast, *arrived
            )
            self._shown, self._due = since + len(rows["state"]), time.monotonic() + self._seconds
            jobs.redraw()


def start_simulation(
    order: Order, undo_step: str | None = "Simulate Fight", new_name: str | None = None, keep_rest: bool | None = None
) -> None:
    keeps = new_name is None and (order.scene.marionette.keep_rest if keep_rest is None else keep_rest)
    jobs.start(simulating(order.keeping_rest() if keeps else order, undo_step, new_name), order.digest)


def simulating(order: Order, undo_step: str | None = "Simulate Fight", new_name: str | None = None) -> Task[None]:
    with restoring(order):
        take, found = yield from take_for(order, Arrivals(order))
        yield WORKING
        yield from playback.showing_take(lambda: order.scene, take, found, new_name)
    order.scene.marionette.synced = order.digest
    yield None  # an undo step is the slowest thing left, so it gets a turn to itself
    push_undo(undo_step)


def take_for(order: Order, meanwhile: Meanwhile | None = None) -> Task[tuple[Take, Report]]:
    return (yield from order.reading((yield from order.running("/v1/simulate", meanwhile, wait=_LOOK_SECONDS))))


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


def starting(backend: Backend) -> Task[None]:
    yield from backend.started(jobs.report_progress)


def scene_by_id(scene_id: int) -> Any:
    scene = next((scene for scene in bpy.data.scenes if scene.session_uid == scene_id), None)
    if scene is None or not scene.marionette.version:
        raise MarionetteError("the fight was removed while the backend worked on it; click New Fight")
    return scene
