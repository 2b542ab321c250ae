"""Paints one frame or a range on the backend, and saves the result."""

import json
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...backend.archives import packing, unpacking
from ...backend.errors import MarionetteError
from ...backend.files import staged, write_bytes
from ...backend.observation.style import EXACT, PAPER, RELAYED_FRAMES, VIDEO, chain_start, picture_key
from ...backend.progress import WORKING, Task
from ...backend.server.protocol import PaintRequest
from ...backend.world.exchange.sound import Sound
from ...backend.world.shots.shot import Shot, View
from ..export.mixdown import mixed_down
from ..fight import takes
from ..fight.views import reading_views
from ..service import jobs
from ..service.backend_client import Backend, RemoteBackend
from ..service.http_client import Address, request
from ..simulation.tasks import scene_by_id
from . import canvas, pictures
from .scenery import painted_skeletons, painted_terrain, pieces, read_whole_view

_QUEUE = jobs.painter


@dataclass
class _PaintState:
    needs: dict[str, dict[str, Any]] = field(default_factory=dict)  # by painter, as the backend last reported them
    followed: str = ""  # the last key that following the playhead has tried


state = _PaintState()


class _Sitting:
    """What one job paints from. It holds no Blender data, so an undo does it no harm."""

    def __init__(self, scene: Any, depsgraph: Any) -> None:
        self.scene_id, self.take = scene.session_uid, takes.load(scene)
        self.style, self.terrain = canvas.style_of(scene, fresh=True), painted_terrain(scene, depsgraph)
        self._digest, self._marks = canvas.digest_of(self.style), canvas.Marks(scene, depsgraph)
        self.keys: dict[int, str] = {}
        self._collected = 0

    def painting(self, views: dict[int, View], wanted: range, suffix: str = "") -> Task[None]:
        for frame, view in views.items():
            self.keys[frame] = picture_key(self._digest, self.terrain, view)
            self.keys[frame] += "" if pictures.has(self.keys[frame]) else suffix
            if frame in wanted and pictures.has(self.keys[frame]):
                self._record(frame)
            yield WORKING
        if missing := [frame for frame in wanted if not pictures.has(self.keys[frame])]:
            before = {frame - back for frame in missing for back in range(1, RELAYED_FRAMES + 1)} - set(missing)
            relayed = before & set(views) if self.style.painter in (VIDEO, PAPER) else ()
            painted = {frame: png for frame in relayed if (png := pictures.read(self.keys[frame]))}
            shot = Shot(painted_skeletons(self.take), self.terrain, views)
            self._collected = 0
            body = yield from packing(PaintRequest(shot, missing, self.style, painted).to_arrays())
            yield from jobs.backend(_QUEUE).run("/v1/paint", body, _QUEUE.report, self._collecting, patient=True)
            yield from pictures.pruning()
        self._show()

    def _collecting(self, address: Address, job: dict[str, Any]) -> Task[None]:
        while self._collected < job["pictures"]:
            reply = yield from request(address, "GET", f"/v1/jobs/{job['id']}/pictures?since={self._collected}")
            for name, png in (yield from unpacking(reply)).items():
                pictures.keep(self.keys[int(name)], png.tobytes())
                self._record(int(name))
                self._collected += 1
                yield WORKING
            self._show()

    def _record(self, frame: int) -> None:
        canvas.record(scene_by_id(self.scene_id), frame, self.keys[frame], self._marks.of(frame))

    def _show(self) -> None:
        if scene_by_id(self.scene_id) == bpy.context.scene:
            canvas.refresh(bpy.context.scene, bpy.context.evaluated_depsgraph_get())
            jobs.redraw()


def paint_frame(scene: Any, depsgraph: Any) -> None:
    """A preview: it is painted by itself, with no frame before it."""
    sitting, frame = _Sitting(scene, depsgraph), scene.frame_current
    views, scene.marionette.show_painting = {frame: read_whole_view(scene, depsgraph)}, True
    jobs.start(sitting.painting(views, range(frame, frame + 1), pictures.PREVIEW), queue=_QUEUE)


def paint_range(scene: Any, depsgraph: Any, frames: tuple[int, int] | None = None, save_to: Path | None = None) -> None:
    """Only what is missing or stale is painted. `save_to` is an .mp4, or a .png that gets each frame's number."""
    sitting, settings = _Sitting(scene, depsgraph), scene.marionette.paint
    first, last = frames or (
        (settings.first, settings.last) if settings.own_range else sitting.take.choreography.frames
    )
    if sitting.take.row_of(first) > sitting.take.row_of(last):
        raise MarionetteError(f"the range {first} to {last} ends before it begins; swap its ends")
    if save_to and save_to.suffix.lower() not in (".mp4", ".png"):
        raise MarionetteError(f"cannot save to {save_to.name}: end the name in .mp4 or .png")
    wanted, scene.marionette.show_painting = range(first, last + 1), True
    parts, find_scene = pieces(scene, depsgraph, wanted), partial(scene_by_id, sitting.scene_id)
    is_movie = save_to is not None and save_to.suffix.lower() == ".mp4"
    sound = mixed_down(scene, (first, last)) if is_movie else None

    def task() -> Task[None]:
        for part in parts:
            lead_in = max(min(chain_start(part.start), part.start - RELAYED_FRAMES), int(sitting.take.frames[0]))
            views = yield from reading_views(find_scene, range(lead_in, part.stop), _QUEUE.report, read_whole_view)
            yield from sitting.painting(views, part)
        if save_to:
            yield from _saving(sitting, wanted, save_to, sound)

    jobs.start(task(), queue=_QUEUE)


def follow_playhead(scene: Any, depsgraph: Any) -> None:
    """The live timer calls this."""
    if canvas.refresh(scene, depsgraph):
        jobs.redraw()
    shown, idle = canvas.shown, not jobs.is_busy(_QUEUE) and not jobs.is_busy()
    if scene.marionette.paint.follow and idle and shown.stale and shown.wanted not in ("", state.followed):
        state.followed = shown.wanted  # so that a frame that fails is not tried for ever
        try:
            paint_frame(scene, depsgraph)
        except MarionetteError as error:
            _QUEUE.error = str(error)


def check_model(painter: str, load: bool = False) -> None:
    """Asks what a pretrained painter needs. With `load`, it is downloaded and loaded too."""

    def task() -> Task[None]:
        route = f"/v1/painters/{painter}/{'load' if load else 'check'}"
        state.needs[painter] = json.loads(
            (yield from jobs.backend(_QUEUE).run(route, b"", _QUEUE.report, patient=True))
        )

    state.needs.pop(painter, None)
    jobs.start(task(), queue=_QUEUE)


def unload() -> None:
    """Ending our own process frees more than unloading in it could."""

    def task(backend: Backend) -> Task[None]:
        yield from backend.run("/v1/painters/unload", b"", _QUEUE.report, patient=True)

    state.needs.clear()
    if isinstance(_QUEUE.backend, RemoteBackend):
        jobs.start(task(_QUEUE.backend), queue=_QUEUE)
    else:
        jobs.stop_queue(_QUEUE)


def _saving(sitting: _Sitting, frames: range, path: Path, sound: Sound | None) -> Task[None]:
    files = {}
    for frame in frames:
        if (png := pictures.read(sitting.keys[frame])) is None:
            raise MarionetteError("the range is too long for the store of painted frames; save it in parts")
        files[frame] = png
        yield WORKING
    if path.suffix.lower() == ".png":
        with staged(path.with_stem(f"{path.stem}_{frames[0]:04}")) as scratch:
            for done, (frame, png) in enumerate(files.items()):
                scratch.with_stem(f"{path.stem}_{frame:04}").write_bytes(png)
                _QUEUE.report("Saving", done / len(files))
                yield WORKING
        return
    arrays = {f"picture_{index}": np.frombuffer(png, np.uint8) for index, png in enumerate(files.values())}
    if sound:
        arrays["sound"] = np.frombuffer(sound.to_wav(), np.uint8)
    body = yield from packing(
        {**arrays, "fps": sitting.take.choreography.fps, "lossless": sitting.style.painter in EXACT}
    )
    write_bytes(path, (yield from jobs.backend(_QUEUE).run("/v1/movie", body, _QUEUE.report, patient=True)))
