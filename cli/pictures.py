"""Commands that make pictures of a take."""

import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import typer

from ..backend.archives import unpack_arrays
from ..backend.errors import MarionetteError
from ..backend.files import protecting
from ..backend.observation.style import EMBEDDED, PAINTERS, PAPER, Models, Style, describe_needs, painter_digest
from ..backend.progress import Progress
from ..backend.system import GRAPHICS_LIBRARIES, require_libraries
from ..backend.world.exchange.export_options import ExportOptions
from ..backend.world.exchange.footage import sound_in
from ..backend.world.shots.shot import Shot, following
from ..backend.world.take.take import Take, load_take
from . import blender
from .common import (
    ControlNetOption,
    DeviceOption,
    FramesOption,
    OfflineOption,
    PackOption,
    PaperOption,
    StillsOption,
    TakeArgument,
    VideoOption,
    chosen_frames,
    pack_in_use,
    shown_progress,
    typed_frames,
    typed_size,
)
from .inputs import pack_inputs

if TYPE_CHECKING:
    from ..backend.observation.paint_job import Painter

_STILL = (320, 200)


def paint(
    take: Annotated[Path, typer.Argument(metavar="TAKE.npz|SCENE.blend")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.mp4|DIR")],
    painter: Annotated[str, typer.Option(metavar="NAME", help=", ".join(PAINTERS))] = EMBEDDED,
    frames: FramesOption = None,
    look: Annotated[str, typer.Option(help="One of the embedded painter's.")] = "",
    reference: Annotated[Path | None, typer.Option(metavar="PICTURE", help="To take the look from.")] = None,
    prompt: str = "",
    negative_prompt: str = "",
    seed: Annotated[int | None, typer.Option(min=0, help="Default: the take's.")] = None,
    steps: Annotated[int, typer.Option(help="Of a pretrained model. 0 is its usual number.")] = 0,
    size: Annotated[str | None, typer.Option(metavar="WxH", help="Default: what the painter is trained at.")] = None,
    stills_model: StillsOption = Models.stills,
    controlnet: ControlNetOption = Models.controlnet,
    video_model: VideoOption = Models.video,
    offline: OfflineOption = False,
    pack: PackOption = None,
    device: DeviceOption = "auto",
    paper_model: PaperOption = Models.paper,
    guidance: Annotated[float | None, typer.Option(help="Towards the prompt. Default: the model's usual.")] = None,
    control_strength: Annotated[float, typer.Option(help="How firmly depth holds a pretrained model.")] = 1.0,
) -> None:
    """Paint a take or a saved scene, as a video or as a folder of PNG frames. Run it again to resume."""
    from ..backend.observation.movies import read_picture

    if output.suffix.lower() not in ("", ".mp4") and not output.is_dir():
        raise MarionetteError(f"cannot paint to {output}: give a file that ends in .mp4, or a folder")
    shape = typed_size(size)
    loaded = None if take.suffix.lower() == ".blend" else load_take(take)
    picture = read_picture(reference) if reference else None
    seed = loaded.choreography.seed if loaded and seed is None else seed
    style = Style(painter, look, prompt, negative_prompt, seed or 0, steps, shape, picture, guidance, control_strength)
    models = Models(stills_model, controlnet, video_model, not offline, paper_model)
    # A movie's frames wait in this folder, which is removed afterwards with all that is in it.
    waiting = Path(f"{output}.work").rglob("*")
    worn = _worn_files(loaded) if loaded and painter not in (PAPER, "bones") else []  # those two draw only bones
    with protecting([take, reference, *worn, *pack_inputs(pack)], output, *waiting), shown_progress() as progress:
        if loaded and not worn:
            paint_take(loaded, chosen_frames(loaded, frames), output, style, pack, device, progress, models)
            return
        span = None  # all of a scene's frames
        if loaded:
            span = chosen_frames(loaded, frames)
        elif frames:
            span = typed_frames(frames)
        paint_scene(
            take, span, output, style, seed is None, partial(loaded_painter, pack, device, progress, models), progress
        )


def _worn_files(take: Take) -> list[Path]:
    """Of the fighters' own rigs and weapons."""
    outfits = [track.outfit for track in take.choreography.tracks]
    return [Path(file) for each in outfits for file in (each.rig, each.weapon and each.weapon.file) if file]


def paint_take(
    take: Take,
    frames: range,
    output: Path,
    style: Style,
    pack: Path | None,
    device: str,
    progress: Progress,
    models: Models | None = None,
) -> None:
    painter, digest = loaded_painter(pack, device, progress, models or Models(), style)
    from ..backend.painting.sequences import paint_to

    paint_to(output, painter, digest, take, frames, style, progress)


def paint_scene(
    file: Path,
    frames: range | None,
    output: Path,
    style: Style,
    takes_seed: bool,
    load: Callable[[Style], tuple["Painter", bytes]],
    progress: Progress,
) -> None:
    from ..backend.painting.sequences import paint_shots, picture_size

    progress("Reading the scene", 0.0)
    with scene_shots(file, frames, style.painter, picture_size(style)) as (shots, found):
        style = replace(style, seed=found["seed"]) if takes_seed else style
        paint_shots(output, *load(style), shots, found["fps"], style, progress, found["sound"])


@contextmanager
def scene_shots(
    file: Path, frames: range | None, painter: str, size: tuple[int, int] | None
) -> Iterator[tuple[Iterator[tuple[Shot, range]], dict[str, Any]]]:
    """Its shots, and its "fps", "seed" and "sound". A take is first made a scene, where fighters wear their rigs."""
    with tempfile.TemporaryDirectory(prefix="marionette-") as name:
        span = (frames[0], frames[-1]) if frames else None
        blend = file if file.suffix.lower() == ".blend" else Path(name, "take.blend")
        if blend != file:
            blender.export(file, blend, ExportOptions())
        found = blender.read_shots(blend, Path(name), span, painter, size)
        shots = (
            (Shot.from_arrays(unpack_arrays(Path(name, f"{start}.npz").read_bytes())), range(start, stop))
            for start, stop in found["ranges"]
        )
        yield shots, {**found, "sound": sound_in(Path(name))}


def loaded_painter(
    pack: Path | None, device: str, progress: Progress, models: Models, style: Style, may_download: bool = True
) -> tuple["Painter", bytes]:
    """With its digest."""
    require_libraries(GRAPHICS_LIBRARIES)
    from ..backend.devices import pick_device
    from ..backend.painting.painters import load_painter, painter_needs

    chosen, loaded = pick_device(device), pack_in_use(pack)
    if needs := painter_needs(style.painter, models, chosen, loaded):
        print(f"{' with '.join(models.of(style.painter))}: {describe_needs(vars(needs))}", file=sys.stderr)
    painter = load_painter(style.painter, loaded, chosen, models, progress, may_download)
    return painter, painter_digest(style, models, loaded.painter_folder)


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
    span = chosen_frames(loaded, frames)
    chosen = np.unique(np.linspace(span[0], span[-1], stills).round().astype(int)).tolist()
    aspect = _STILL[0] / _STILL[1]
    shot = Shot.of_take(loaded, chosen, following(loaded, aspect))
    drawn = []
    with Rasteriser(shot.skeletons, shot.terrain, _STILL) as rasteriser:
        for frame, view in shot.views.items():
            caption = f"{frame}  {' / '.join(loaded.action_names(frame))}"
            drawn.append((caption, shade(rasteriser.draw(view), view.camera)))
    with protecting([take]):
        write_png(output, contact_sheet(drawn, columns=6))
