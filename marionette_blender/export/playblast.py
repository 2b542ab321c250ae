"""A quick movie of the take, in solid shading, with frame numbers."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ...backend.errors import MarionetteError
from ...backend.files import staged
from ..data import evaluated
from ..fight import takes
from ..fight.cameras import render_size
from .freshness import require_same_rate, staleness
from .reading_back import check_movie, fail, last_words

_WIDTH = 960  # pixels, at most


def render_playblast(scene: Any, path: Path, warn: Callable[[str], None] = print) -> None:
    """Through the scene's camera. Every setting is put back."""
    take = takes.load(scene)
    first, last = take.choreography.frames
    if path.suffix.lower() != ".mp4":
        raise MarionetteError(f"cannot write a playblast to {path.name}: end the name in .mp4")
    if scene.camera is None:
        raise MarionetteError("the scene has no camera; click Camera, then try again")
    if first < 0:
        raise MarionetteError("Blender cannot render frames below 0; move the fight to later ones")
    require_same_rate(scene, take)
    if stale := staleness(scene):
        warn(stale)
    render, (width, height) = scene.render, render_size(scene)
    scale = min(_WIDTH / max(width, 1), 1.0)
    with staged(path) as scratch, evaluated.sweeping(scene), ExitStack() as undo:
        change = partial(_change, undo)
        stamps = {name: name == "use_stamp_frame" for name in dir(render) if name.startswith("use_stamp_")}
        change(scene, frame_start=first, frame_end=last, frame_step=1)
        change(render, engine="BLENDER_WORKBENCH", use_stamp=True, stamp_font_size=18, **stamps)
        change(
            render,
            resolution_x=2 * round(scale * width / 2),
            resolution_y=2 * round(scale * height / 2),
            resolution_percentage=100,
        )
        change(render, filepath=str(scratch.with_name("playblast")), use_file_extension=False)
        change(render, use_border=False, use_compositing=False, use_sequencer=False)
        change(render.image_settings, media_type="VIDEO", file_format="FFMPEG", color_mode="RGB", color_depth="8")
        change(render.ffmpeg, format="MPEG4", codec="H264", audio_codec="NONE")
        change(scene.display, render_aa="FXAA")
        try:
            bpy.ops.render.render(animation=True)
        except RuntimeError as error:
            fail(scratch, last_words(error))
        for written in list(scratch.parent.iterdir()):
            written.replace(scratch)
        check_movie(scratch, last - first + 1)


def _change(undo: ExitStack, owner: Any, **values: Any) -> None:
    """In order, and back in the same order: an image format is only allowed once its media type has been set."""
    names = [name for name in values if hasattr(owner, name)]
    for name in reversed(names):
        undo.callback(setattr, owner, name, getattr(owner, name))
    for name in names:
        setattr(owner, name, values[name])
