"""A quick movie of the take, in solid shading, with its name and frame numbers, or of two takes side by side."""

import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ...backend.errors import MarionetteError
from ...backend.files import staged
from ...backend.world.exchange.movie_tags import tag_colours
from ...backend.world.exchange.sound import SAMPLE_RATE
from ..data import evaluated
from ..fight import playback, takes
from ..fight.cameras import render_size
from ..simulation.take_list import index_of
from .freshness import require_same_rate, staleness
from .mixdown import missing_sounds, mixed_down
from .reading_back import check_movie, fail, last_words
from .temporary import change_settings

_WIDTH = 960  # pixels, at most, of each take
_SOUND_BITRATE = 192  # kilobits a second
_STAMPS = ("use_stamp_frame", "use_stamp_note")


def render_playblast(scene: Any, path: Path, warn: Callable[[str], None] = print, beside: str = "") -> None:
    """Render with the scene's cuts and sound, and the take named `beside` on the right. Every setting is put back."""
    slots = [scene.marionette.takes[index_of(scene, name)] for name in ("", *filter(None, [beside]))]
    shown = [takes.read(slot.holder) for slot in slots]
    frames = min(int(take.frames[0]) for take in shown), max(int(take.frames[-1]) for take in shown)
    if path.suffix.lower() != ".mp4":
        raise MarionetteError(f"cannot write a playblast to {path.name}: end the name in .mp4")
    if scene.camera is None:
        raise MarionetteError("the scene has no camera; click Camera, then try again")
    if frames[0] < 0:
        raise MarionetteError("Blender cannot render frames below 0; move the fight to later ones")
    for take in shown:
        require_same_rate(scene, take)
    if stale := staleness(scene):
        warn(stale)
    for warning in missing_sounds(scene):
        warn(warning)
    width, height = render_size(scene)
    scale = min(_WIDTH / max(width, 1), 1.0)
    size = 2 * round(scale * width / 2), 2 * round(scale * height / 2)
    sound = mixed_down(scene, frames)
    with staged(path) as scratch, evaluated.sweeping(scene), ExitStack() as undo:
        if not beside and not sound:
            _render_take(scene, slots[0].name, scratch, frames, size)
            return
        folder = Path(undo.enter_context(tempfile.TemporaryDirectory()))
        if beside:
            undo.callback(playback.show_holder, scene, scene.marionette.take)
        for number, slot in enumerate(slots):
            if beside:
                playback.show_holder(scene, slot.holder)
            _render_take(scene, slot.name, folder / f"{number}.mp4", frames, size)
        movies = sorted(folder.iterdir())
        sound_file = None
        if sound:
            sound_file = folder / "sound.wav"
            sound_file.write_bytes(sound.to_wav())
        _join(scene, movies, sound_file, scratch, frames[1] - frames[0] + 1, size)


def _render_take(scene: Any, name: str, path: Path, frames: tuple[int, int], size: tuple[int, int]) -> None:
    with ExitStack() as undo:
        change, render = partial(change_settings, undo), scene.render
        stamps = {each: each in _STAMPS for each in dir(render) if each.startswith("use_stamp_")}
        change(render, engine="BLENDER_WORKBENCH", use_stamp=True, stamp_font_size=18, stamp_note_text=name, **stamps)
        change(render, stamp_foreground=(1, 1, 1, 1), stamp_background=(0, 0, 0, 0.85))
        change(render, use_border=False, use_compositing=False, use_sequencer=False)
        change(scene.display, render_aa="FXAA")
        _render(scene, path, frames, size)


def _join(
    like: Any, movies: list[Path], sound_file: Path | None, path: Path, count: int, size: tuple[int, int]
) -> None:
    """Put movies side by side, and add the sound. Blender renders none while a scene's own Sequencer is off."""
    scene = bpy.data.scenes.new("Side by Side")
    made = [scene]
    try:
        scene.render.fps, scene.render.fps_base = like.render.fps, like.render.fps_base
        scene.view_settings.view_transform, editor = "Standard", scene.sequence_editor_create()
        strips = editor.strips if bpy.app.version >= (4, 4) else editor.sequences
        for number, movie in enumerate(movies):
            strip = strips.new_movie(movie.name, str(movie), number + 1, 1)
            strip.blend_type = "ALPHA_OVER"
            strip.transform.offset_x = (number - (len(movies) - 1) / 2) * size[0]
        if sound_file:
            made.append(strips.new_sound(sound_file.name, str(sound_file), len(movies) + 1, 1).sound)
        _render(scene, path, (1, count), (len(movies) * size[0], size[1]), with_sound=sound_file is not None)
    finally:
        bpy.data.batch_remove(made)


def _render(scene: Any, path: Path, frames: tuple[int, int], size: tuple[int, int], with_sound: bool = False) -> None:
    with ExitStack() as undo:
        change, render, before = partial(change_settings, undo), scene.render, set(path.parent.iterdir())
        change(scene, frame_start=frames[0], frame_end=frames[1], frame_step=1)
        change(render, resolution_x=size[0], resolution_y=size[1], resolution_percentage=100)
        change(render, filepath=str(path.with_name("playblast")), use_file_extension=False)
        change(render.image_settings, media_type="VIDEO", file_format="FFMPEG", color_mode="RGB", color_depth="8")
        change(render.ffmpeg, format="MPEG4", codec="H264", audio_codec="AAC" if with_sound else "NONE")
        change(render.ffmpeg, audio_channels="STEREO", audio_mixrate=SAMPLE_RATE, audio_bitrate=_SOUND_BITRATE)
        try:
            bpy.ops.render.render(animation=True, scene=scene.name)
        except RuntimeError as error:
            fail(path, last_words(error))
    for written in set(path.parent.iterdir()) - before:
        written.replace(path)
    check_movie(path, frames[1] - frames[0] + 1)
    if bpy.app.version < (4, 4):
        tag_colours(path)
