"""Options and the progress display that the commands share."""

import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from rich import progress as bars
from rich.console import Console

from ..backend.errors import MarionetteError
from ..backend.pack import Pack, load_pack
from ..backend.progress import Progress
from ..backend.world.take.take import Take

ROOT = Path(__file__).resolve().parents[1]

PackOption = Annotated[Path | None, typer.Option("--pack", help="A pack's folder. Default: the shipped pack.")]
DeviceOption = Annotated[str, typer.Option("--device", help="auto, cpu, cuda, cuda:N or mps.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
_MODEL = "NAME|DIR"
StillsOption = Annotated[str, typer.Option("--stills-model", metavar=_MODEL, help="Stable Diffusion 1.5 or XL.")]
ControlNetOption = Annotated[str, typer.Option("--controlnet", metavar=_MODEL, help="Its depth ControlNet.")]
VideoOption = Annotated[str, typer.Option("--video-model", metavar=_MODEL, help="Wan VACE.")]
PaperOption = Annotated[
    str, typer.Option("--paper-model", metavar=_MODEL, help="Wan 2.2 5B, for its VAE and text encoder.")
]
OfflineOption = Annotated[bool, typer.Option("--offline", help="Use only models that are on this computer.")]
FramesOption = Annotated[str | None, typer.Option("--frames", metavar="A-B", help="Scene frames. Default: all.")]
TakeArgument = Annotated[Path, typer.Argument(metavar="TAKE.npz")]

_LOG_SECONDS = 10.0


@contextmanager
def shown_progress(every: float = _LOG_SECONDS) -> Iterator[Progress]:
    """A bar on a terminal, and a line `every` so many seconds in a log. Both go to standard error."""
    console = Console(stderr=True, markup=False, highlight=False)
    columns = (bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.TaskProgressColumn())
    with bars.Progress(*columns, bars.TimeElapsedColumn(), console=console, disable=not console.is_terminal) as display:
        tasks: dict[str, bars.TaskID] = {}
        logged = 0.0

        def update(stage: str, share: float) -> None:
            nonlocal logged
            title = stage.partition(":")[0]
            if not console.is_terminal and (title not in tasks or time.monotonic() - logged > every):
                console.print(f"{stage} ({share:.0%})")
                logged = time.monotonic()
            if title not in tasks:
                for task in tasks.values():
                    display.update(task, completed=1.0)
                tasks[title] = display.add_task(stage, total=1.0)
            display.update(tasks[title], description=stage, completed=share)

        yield update


def pack_in_use(folder: Path | None) -> Pack:
    """Shows its licence, if it has terms of its own."""
    if (pack := load_pack(folder)).licence:
        print(pack.licence, file=sys.stderr)
    return pack


def typed_frames(text: str) -> range:
    found = re.fullmatch(r"(-?\d{1,9})(?:-(-?\d{1,9}))?", text)
    frames = range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)
    if not frames:
        raise MarionetteError(f"--frames {text}: write the first and the last frame, such as 10-40")
    return frames


def typed_size(text: str | None) -> tuple[int, int] | None:
    if not text:
        return None
    sides = re.fullmatch(r"(\d{1,9})[xX](\d{1,9})", text)
    if not sides:
        raise MarionetteError(f"--size {text}: write the width and the height, such as 640x360")
    return int(sides[1]), int(sides[2])


def chosen_frames(take: Take, text: str | None) -> range:
    frames = typed_frames(text or f"{take.frames[0]}-{take.frames[-1]}")
    for end in (frames[0], frames[-1]):
        take.row_of(end)
    return frames
