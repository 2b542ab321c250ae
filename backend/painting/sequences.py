"""Paints frames into files. Each PNG says what it was painted from, so a second run paints only the rest."""

import shutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..observation.movies import has_key, read_picture, write_mp4, write_png
from ..observation.paint_job import Painter, PaintJob
from ..observation.style import EXACT, LEAD_IN, PAPER, PAPER_SIZE, Style, picture_key
from ..progress import Progress
from ..world.exchange.sound import Sound
from ..world.geometry.arrays import Array
from ..world.shots.shot import WIDESCREEN, Shot, following
from ..world.take.take import Take
from .painters import paint


def paint_to(
    output: Path, painter: Painter, digest: bytes, take: Take, frames: range, style: Style, progress: Progress
) -> None:
    """A take through the follow camera, as `paint_shots`."""
    first = max(frames[0] - LEAD_IN, int(take.frames[0]))
    size = picture_size(style)
    cameras = following(take, size[0] / size[1] if size else WIDESCREEN, shoulder=style.painter == PAPER)
    shot = Shot.of_take(take, range(first, frames[-1] + 1), cameras)
    paint_shots(output, painter, digest, [(shot, frames)], take.choreography.fps, style, progress)


def picture_size(style: Style) -> tuple[int, int] | None:
    """Where it decides the camera's aspect."""
    return style.size or (PAPER_SIZE if style.painter == PAPER else None)


def paint_shots(
    output: Path,
    painter: Painter,
    digest: bytes,
    shots: Iterable[tuple[Shot, range]],
    fps: float,
    style: Style,
    progress: Progress,
    sound: Sound | None = None,
) -> None:
    """`output` is a folder or an MP4, whose frames wait in a folder beside it. `digest` is the `painter_digest`.

    Each shot comes with the frames to paint of it, and begins `LEAD_IN` frames before those if it can.
    """
    movie = output.suffix.lower() == ".mp4" and not output.is_dir()
    folder, files = output.with_name(f"{output.name}.work") if movie else output, []
    for shot, frames in shots:
        files += _paint_missing(folder, painter, digest, PaintJob(shot, frames, style, progress=progress))
    if movie:
        write_mp4(output, map(read_picture, files), fps, lossless=style.painter in EXACT, sound=sound)
        shutil.rmtree(folder, ignore_errors=True)


def _paint_missing(folder: Path, painter: Painter, digest: bytes, work: PaintJob) -> list[Path]:
    keys = {frame: picture_key(digest, work.shot.terrain, view) for frame, view in work.shot.views.items()}

    def file(frame: int) -> Path:
        return folder / f"frame_{frame:04}.png"

    def painted(frame: int) -> Array | None:
        return read_picture(file(frame)) if frame in keys and has_key(file(frame), keys[frame]) else None

    if missing := [frame for frame in work.frames if not has_key(file(frame), keys[frame])]:
        for frame, picture in paint(painter, replace(work, frames=missing, painted=painted)):
            write_png(file(frame), picture, keys[frame])
    return [*map(file, work.frames)]
