"""Which painted picture belongs to the current frame, whether it is stale, and the Image that shows it."""

import contextlib
import hashlib
from bisect import bisect_right
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...backend.errors import MarionetteError
from ...backend.observation.style import Style, painter_digest, picture_key
from ...backend.world.geometry.arrays import Array
from ...backend.world.shots.dust import dust_on
from ..data import edits, evaluated
from ..data.curves import curves_of
from ..data.images import read_pixels, show_png
from ..export.clips import cuts_in
from ..fight import takes
from ..fight.cameras import follow_cameras, render_aspect, render_size
from ..service.preferences import chosen_models, current_pack
from . import pictures, scenery, set_digests

_SETTINGS = (
    "painter",
    "look",
    "reference",
    "prompt",
    "negative_prompt",
    "seed",
    "steps",
    "own_guidance",
    "guidance",
    "control_strength",
    "full_size",
)
_REFERENCE_SIDE = 1024  # pixels, at most


@dataclass
class Shown:
    looked_at: Any = None
    wanted: str = ""  # the key of the current frame as it is now; empty if it cannot be painted
    key: str = ""  # of the picture in the Image
    recorded: int = 0  # how often a frame has been painted

    @property
    def stale(self) -> bool:
        return self.key.removesuffix(pictures.PREVIEW) != self.wanted


shown = Shown()
_references: dict[tuple[Any, ...], Array] = {}


def style_of(scene: Any, fresh: bool = False) -> Style:
    """The reference's pixels are read again only if `fresh`, or if it is another image."""
    settings, reference = scene.marionette.paint, None
    if image := settings.reference:
        if fresh or (key := (image.session_uid, image.filepath)) not in _references:
            picture, key = read_pixels(image), (image.session_uid, image.filepath)
            stride = -(-max(picture.shape) // _REFERENCE_SIDE)
            _references.clear()
            _references[key] = np.ascontiguousarray(picture[::stride, ::stride])
        reference = _references[key]
    guidance = settings.guidance if settings.own_guidance else None
    texts = (settings.painter, settings.look, settings.prompt, settings.negative_prompt)
    return Style(*texts, settings.seed, settings.steps, size_of(scene), reference, guidance, settings.control_strength)


def size_of(scene: Any) -> tuple[int, int] | None:
    """The pictures' width and height; None for the painter's usual size."""
    return render_size(scene) if scene.marionette.paint.full_size else None


def digest_of(style: Style) -> bytes:
    return painter_digest(style, chosen_models(), current_pack().painter_folder)


def record(scene: Any, frame: int, key: str, mark: str) -> None:
    frames = scene.marionette.paint.frames
    entry = frames.get(str(frame)) or frames.add()
    entry.name, entry.key, entry.mark = str(frame), key, mark
    shown.looked_at, shown.recorded = None, shown.recorded + 1


def refresh(scene: Any, depsgraph: Any) -> bool:
    """Brings the Image up to date. Returns whether anything changed."""
    fight = scene.marionette
    settings = [getattr(fight.paint, name) for name in _SETTINGS]  # Blender reports no edit when one of them changes
    state = scene.session_uid, scene.frame_current, edits.count(), fight.paint_camera, render_size(scene), settings
    if state == shown.looked_at or not fight.take or not (fight.paint.frames or fight.paint.follow):
        return False
    before, shown.looked_at, shown.wanted = (shown.wanted, shown.key), state, ""
    with contextlib.suppress(MarionetteError):  # Paint reports it
        view = scenery.read_whole_view(scene, depsgraph)
        shown.wanted = picture_key(digest_of(style_of(scene)), scenery.painted_terrain(scene, depsgraph), view)
    entry = fight.paint.frames.get(str(scene.frame_current))
    key = next(filter(pictures.has, (shown.wanted, shown.wanted + pictures.PREVIEW, entry.key if entry else "")), "")
    if key and (key != shown.key or not fight.painting) and (png := pictures.read(key)):
        fight.painting, shown.key = show_png(fight.painting, "Marionette Painting", png), key
    if key and fight.painted_frame != scene.frame_current:
        fight.painted_frame = scene.frame_current
    return before != (shown.wanted, shown.key)


@bpy.app.handlers.persistent
def on_frame_change(scene: Any, depsgraph: Any) -> None:
    if scene == bpy.context.scene and not evaluated.is_sweeping() and not bpy.app.is_job_running("RENDER"):
        with evaluated.only_looking():
            refresh(scene, depsgraph)


def forget() -> None:
    shown.looked_at, shown.wanted, shown.key = None, "", ""
    _references.clear()
    scenery.forget()
    set_digests.forget()


class Marks:
    """Stand-ins for the keys that need no frame to be evaluated, so that the timeline can show what is stale.

    They know the take frame by frame. The set, corrections and each shot's camera count as a whole.
    """

    def __init__(self, scene: Any, depsgraph: Any) -> None:
        self.take, follows = takes.load(scene), scene.marionette.paint_camera == "FOLLOW"
        self._cameras = follow_cameras(scene, self.take) if follows else None
        terrain = scenery.painted_terrain(scene, depsgraph)
        setting = digest_of(style_of(scene)) + terrain.digest.encode() + set_digests.set_digest(scene)
        frames = self.take.choreography.frames
        cuts = {frames[0]: None} if follows else cuts_in(scene, frames) or {frames[0]: scene.camera}
        self._cut_frames = list(cuts)
        self._digests = [hashlib.sha256(setting + _camera_state(scene, each)).digest() for each in cuts.values()]
        self.digest = repr(self._cut_frames).encode() + b"".join(self._digests)

    def of(self, frame: int) -> str:
        if not 0 <= (row := frame - int(self.take.frames[0])) < len(self.take.frames):
            return ""
        eye = self._cameras[row].eye.round(4).tobytes() if self._cameras else b""
        joints = (body.scene_points[row].tobytes() for body in self.take.bodies)
        dust = dust_on(self.take, frame).round(4).tobytes()
        props = (prop.track[row].tobytes() for prop in self.take.props if prop.visible[row])
        shot = self._digests[bisect_right(self._cut_frames, frame) - 1]
        return hashlib.sha256(b"".join([shot, eye, dust, *joints, *props])).hexdigest()[:16]


def _camera_state(scene: Any, camera: Any) -> bytes:
    """Return bytes that change with a camera's keys, and with its place and lens where those have none."""
    if camera is None or camera.type != "CAMERA":
        return b""
    lens = [getattr(camera.data, name) for name in ("lens", "shift_x", "shift_y", "ortho_scale")]
    fixed = [None if curves_of(camera) else camera.matrix_basis.copy(), None if curves_of(camera.data) else lens]
    state = repr((fixed, render_aspect(scene))).encode()
    for curve in (*curves_of(camera), *curves_of(camera.data)):
        keys = np.empty(2 * len(curve.keyframe_points), np.float32)
        curve.keyframe_points.foreach_get("co", keys)
        state += keys.tobytes()
    return state


_spans: dict[Any, list[tuple[int, int, bool]]] = {}


def painted_spans(scene: Any, depsgraph: Any) -> list[tuple[int, int, bool]]:
    """Runs of painted frames: the first, the last, and whether they are stale."""
    entries = scene.marionette.paint.frames
    if not entries:
        return []
    marks = Marks(scene, depsgraph)
    if (key := (marks.take, marks.digest, len(entries), shown.recorded)) not in _spans:
        spans: list[tuple[int, int, bool]] = []
        for frame, mark in sorted((int(each.name), each.mark) for each in entries if each.name.lstrip("-").isdecimal()):
            stale = mark != marks.of(frame)
            first = spans.pop()[0] if spans and spans[-1][1:] == (frame - 1, stale) else frame
            spans.append((first, frame, stale))
        _spans.clear()
        _spans[key] = spans
    return _spans[key]
