"""Commands that make pictures of a take."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from ..backend.errors import MarionetteError
from ..backend.pack import load_pack
from ..backend.progress import Progress
from ..backend.system import GRAPHICS_LIBRARIES, require_libraries
from ..backend.world.camera import follow_cameras
from ..backend.world.rotations import Array
from ..backend.world.take import Take, load_take
from .common import DeviceOption, PackOption, TakeArgument, shown_progress

FramesOption = Annotated[str | None, typer.Option("--frames", metavar="A-B", help="Scene frames. Default: all.")]
_STILL = (320, 200)


def paint(
    take: TakeArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.mp4|DIR")],
    painter: Annotated[str, typer.Option(metavar="NAME")] = "embedded",
    frames: FramesOption = None,
    pack: PackOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Paint a take through the follow camera, as a video or as a folder of PNG frames."""
    if output.suffix.lower() not in ("", ".mp4") and not output.is_dir():
        raise MarionetteError(f"cannot paint to {output}: give a file that ends in .mp4, or a folder")
    loaded = load_take(take)
    with shown_progress() as progress:
        paint_take(loaded, _frames(loaded, frames), output, painter, pack, device, progress)


def paint_take(
    take: Take, frames: range, output: Path, name: str, pack: Path | None, device: str, progress: Progress
) -> None:
    require_libraries(GRAPHICS_LIBRARIES)
    from ..backend.devices import pick_device
    from ..backend.observation.movies import write_mp4, write_png
    from ..backend.observation.painting import load_painter, paint_frames

    painter = load_painter(name, load_pack(pack), pick_device(device))

    def pictures() -> Iterator[Array]:
        for done, picture in enumerate(paint_frames(painter, take, frames), 1):
            progress("Painting", done / len(frames))
            yield picture

    if output.suffix.lower() == ".mp4":
        write_mp4(output, pictures(), take.choreography.fps)
    else:
        for frame, picture in zip(frames, pictures(), strict=True):
            write_png(output / f"frame_{frame:04}.png", picture)


def sheet(
    take: TakeArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.png")],
    frames: FramesOption = None,
    stills: Annotated[int, typer.Option(min=1, max=400)] = 30,
) -> None:
    """Draw a contact sheet of a take, plainly shaded, to judge its motion."""
    if output.suffix.lower() != ".png":
        raise MarionetteError(f"cannot draw a sheet to {output}: give a file that ends in .png")
    require_libraries(GRAPHICS_LIBRARIES)
    from ..backend.observation.movies import write_png
    from ..backend.observation.raster import Rasteriser
    from ..backend.observation.sheet import contact_sheet, shade

    loaded = load_take(take)
    span, points = _frames(loaded, frames), tuple(body.scene_points for body in loaded.bodies)
    cameras = follow_cameras(points, loaded.terrain, loaded.choreography.fps, _STILL[0] / _STILL[1])
    drawn = []
    with Rasteriser([body.skeleton for body in loaded.cast], loaded.terrain, _STILL) as rasteriser:
        for frame in np.unique(np.linspace(span[0], span[-1], stills).round().astype(int)):
            row = loaded.row_of(frame)
            seen = rasteriser.draw([body.scene_pose[row] for body in loaded.bodies], cameras[row])
            drawn.append((f"{frame}  {' / '.join(loaded.action_names(frame))}", shade(seen, cameras[row])))
    write_png(output, contact_sheet(drawn, columns=6))


def _frames(take: Take, text: str | None) -> range:
    found = re.fullmatch(r"(-?\d{1,9})(?:-(-?\d{1,9}))?", text or f"{take.frames[0]}-{take.frames[-1]}")
    frames = range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)
    if not frames:
        raise MarionetteError(f"--frames {text}: write the first and the last frame, such as 10-40")
    for end in (frames[0], frames[-1]):
        take.row_of(end)
    return frames
