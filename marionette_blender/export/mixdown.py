"""The scene's sound, as Blender mixes it from the Sequencer's strips and from speakers."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import bpy

from ...backend.errors import MarionetteError
from ...backend.world.exchange.sound import SAMPLE_RATE, Sound
from ..data import evaluated
from ..timeline.reading import rate_of
from .reading_back import last_words
from .temporary import change_settings


def missing_sounds(scene: Any) -> list[str]:
    """Return a warning for each of the scene's sounds whose file is gone. Blender plays those as silence."""
    unpacked = [sound for sound in dict.fromkeys(_sounds_of(scene)) if sound and not sound.packed_file]
    paths = (Path(bpy.path.abspath(sound.filepath, library=sound.library)) for sound in unpacked)
    return [f"the sound {path} is missing, so it is left out; find it again" for path in paths if not path.is_file()]


def mixed_down(scene: Any, frames: tuple[int, int]) -> Sound | None:
    """Return the sound from the first to the last of `frames`, or None if the scene has none.

    Blender mixes nothing below frame 0, so that part is silent.
    """
    first, last = frames
    if not any(_sounds_of(scene)) or last < 0:
        return None
    audible_from = max(first, 0)
    with tempfile.TemporaryDirectory() as folder, evaluated.sweeping(scene), ExitStack() as undo:
        path = Path(folder, "mix.wav")
        change_settings(undo, scene, frame_start=audible_from, frame_end=last)
        change_settings(undo, scene.render, use_sequencer=True)
        change_settings(undo, scene.render.ffmpeg, audio_channels="STEREO", audio_mixrate=SAMPLE_RATE)
        try:
            bpy.ops.sound.mixdown(filepath=str(path), relative_path=False, container="WAV", codec="PCM", format="S16")
            mix = Sound.from_wav(path.read_bytes())
        except (RuntimeError, OSError) as error:
            raise MarionetteError(f"Blender could not mix the sound ({last_words(error)}); mute its strips") from error
    return mix.part(first - audible_from, last - first + 1, rate_of(scene))


def _sounds_of(scene: Any) -> list[Any]:
    """Return the sounds of the strips and the speakers that are not muted."""
    editor = scene.sequence_editor
    strips = []
    if editor:
        strips = editor.strips_all if bpy.app.version >= (4, 4) else editor.sequences_all
    sounds = [strip.sound for strip in strips if strip.type == "SOUND" and not strip.mute]
    return sounds + [item.data.sound for item in scene.objects if item.type == "SPEAKER" and not item.data.muted]
