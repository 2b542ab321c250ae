"""Paints frames of a take into files. Each PNG says what it was painted from, so a second run paints only the rest."""

import shutil
from pathlib import Path

from ..observation.movies import has_key, read_picture, write_mp4, write_png
from ..observation.paint_job import Painter, PaintJob
from ..observation.style import EXACT, PAPER, PAPER_SIZE, RELAYED_FRAMES, RESTART_FRAMES, Style, picture_key
from ..progress import Progress
from ..world.geometry.arrays import Array
from ..world.shots.shot import WIDESCREEN, Shot, following
from ..world.take.take import Take
from .painters import paint


def paint_to(
    output: Path, painter: Painter, digest: bytes, take: Take, frames: range, style: Style, progress: Progress
) -> None:
    """`output` is a folder or an MP4, whose frames wait in a folder beside it. `digest` is the `painter_digest`."""
    movie = output.suffix.lower() == ".mp4" and not output.is_dir()
    folder = output.with_name(f"{output.name}.work") if movie else output
    first = max(frames[0] - max(RESTART_FRAMES, RELAYED_FRAMES), int(take.frames[0]))
    size = style.size or (PAPER_SIZE if style.painter == PAPER else None)
    cameras = following(take, size[0] / size[1] if size else WIDESCREEN, shoulder=style.painter == PAPER)
    shot = Shot.of_take(take, range(first, frames[-1] + 1), cameras)
    keys = {frame: picture_key(digest, take.terrain, view) for frame, view in shot.views.items()}

    def file(frame: int) -> Path:
        return folder / f"frame_{frame:04}.png"

    def painted(frame: int) -> Array | None:
        return read_picture(file(frame)) if frame in keys and has_key(file(frame), keys[frame]) else None

    if missing := [frame for frame in frames if not has_key(file(frame), keys[frame])]:
        for frame, picture in paint(painter, PaintJob(shot, missing, style, painted, progress)):
            write_png(file(frame), picture, keys[frame])
    if movie:
        pictures = (read_picture(file(frame)) for frame in frames)
        write_mp4(output, pictures, take.choreography.fps, lossless=style.painter in EXACT)
        shutil.rmtree(folder, ignore_errors=True)
