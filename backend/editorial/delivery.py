"""Writes the editor's files from a folder of footage. They all appear together, or none does."""

from collections.abc import Callable, Iterator
from pathlib import Path

import opentimelineio as otio

from ..files import protecting, staged
from ..observation.movies import Movie
from ..progress import Progress
from ..world.exchange.footage import CUT_FILE, CUT_SOUND_FILE, TIMELINE_FILE, Footage, movie_name, outputs_of, sound_in
from ..world.geometry.arrays import Array
from ..world.shots.shot import Shot
from .timeline import timeline_of

Draw = Callable[[Shot], Iterator[Array]]  # gives an 8-bit picture of each of a shot's frames, in order


def deliver(source: Path, folder: Path, draw: Draw, progress: Progress, lossless: bool = False) -> Footage:
    """Write a movie of each shot in `source`, the whole cut and the timeline into `folder`. Returns the footage."""
    footage = Footage.load(source)
    sound = sound_in(source)
    total = sum(len(shot.frames) for shot in footage.shots)
    done = 0
    with (
        protecting(map(Path, footage.inputs), *(folder / name for name in outputs_of(source))),
        staged(folder / TIMELINE_FILE) as timeline,
        timeline.with_name(CUT_FILE).open("wb") as cut_file,
        Movie(cut_file, footage.fps, lossless, sound) as cut,
    ):
        for number, shot in enumerate(footage.shots, 1):
            heard = sound and sound.part(shot.frames[0] - footage.frames[0], len(shot.frames), footage.fps)
            pictures = (picture for piece in shot.pieces(source) for picture in draw(piece))
            path = timeline.with_name(movie_name(number))
            with path.open("wb") as file, Movie(file, footage.fps, lossless, heard) as movie:
                for frame, picture in zip(shot.frames, pictures, strict=True):
                    progress(f"Drawing: shot {number} of {len(footage.shots)}", done / total)
                    movie.add(picture)
                    if shot.first <= frame <= shot.last:
                        cut.add(picture)
                    done += 1
        if sound:
            timeline.with_name(CUT_SOUND_FILE).write_bytes(sound.to_wav())
        # The library's own file writer does not report a full disk.
        text = otio.core.serialize_json_to_string(timeline_of(footage, has_sound=sound is not None))
        timeline.write_text(text, encoding="utf-8")
    return footage
