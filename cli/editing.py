"""`marionette edit`, and the half of it that the add-on runs once it has read a scene itself."""

import json
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..backend.archives import unpack_arrays
from ..backend.errors import MarionetteError, suggest, warn
from ..backend.files import protecting
from ..backend.observation.style import EMBEDDED, EXACT, PAINTERS, PAPER, PAPER_SIZE, Models, Style
from ..backend.progress import Progress
from ..backend.system import GRAPHICS_LIBRARIES, require_libraries
from ..backend.world.cutting.planning import PACES
from ..backend.world.exchange.export_options import ExportOptions
from ..backend.world.exchange.footage import MOST_HANDLES, STYLE_FILE, USUAL_HANDLES, Footage, leftovers, movie_name
from ..backend.world.take.take import load_take
from . import blender
from .common import (
    ControlNetOption,
    DeviceOption,
    OfflineOption,
    PackOption,
    PaperOption,
    StillsOption,
    VideoOption,
    shown_progress,
    typed_size,
)
from .inputs import pack_inputs
from .pictures import loaded_painter

if TYPE_CHECKING:
    from ..backend.editorial.delivery import Draw

PLAIN = "plain"  # in place of a painter
_OutputOption = Annotated[Path, typer.Option("--output", "-o", metavar="DIR")]
_PROGRESS_SECONDS = 0.5  # between the lines from which the add-on draws its bar


def edit(
    source: Annotated[Path, typer.Argument(metavar="TAKE.npz|SCENE.blend")],
    output: _OutputOption,
    handles: Annotated[
        int, typer.Option(min=0, max=MOST_HANDLES, help="Frames before and after each shot.")
    ] = USUAL_HANDLES,
    pace: Annotated[
        float | None, typer.Option(min=PACES[0], max=PACES[1], help="Seconds a shot, if there are no cuts yet.")
    ] = None,
    painter: Annotated[str, typer.Option(metavar="NAME", help=", ".join((PLAIN, *PAINTERS)))] = PLAIN,
    size: Annotated[str | None, typer.Option(metavar="WxH", help="Default: 768x432, or the painter's own.")] = None,
    look: Annotated[str, typer.Option(help="One of the embedded painter's.")] = "",
    reference: Annotated[Path | None, typer.Option(metavar="PICTURE", help="To take the look from.")] = None,
    prompt: str = "",
    seed: Annotated[int | None, typer.Option(min=0, help="The painter's. Default: the take's.")] = None,
    stills_model: StillsOption = Models.stills,
    controlnet: ControlNetOption = Models.controlnet,
    video_model: VideoOption = Models.video,
    paper_model: PaperOption = Models.paper,
    offline: OfflineOption = False,
    pack: PackOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Write a movie for each shot, the whole cut, and edit.otio. A take, or a scene without cuts, is cut first."""
    from ..backend.editorial.delivery import deliver
    from ..backend.editorial.plain import plain_pictures
    from ..backend.observation.movies import read_picture

    if painter not in (PLAIN, *PAINTERS):
        raise MarionetteError(f"no painter {painter!r}; {suggest(painter, (PLAIN, *PAINTERS))}")
    if painter == PLAIN and (look or reference or prompt):
        raise MarionetteError(f"plain movies have no look, reference or prompt; add --painter {EMBEDDED}")
    if output.is_file():
        raise MarionetteError(f"cannot write the editor's files into {output}: it is a file; give a folder")
    require_libraries(GRAPHICS_LIBRARIES)
    picture = read_picture(reference) if reference else None
    style = Style(EMBEDDED if painter == PLAIN else painter, look, prompt, size=typed_size(size), reference=picture)
    models = Models(stills_model, controlnet, video_model, not offline, paper_model)
    with (
        protecting([source, reference, *pack_inputs(pack)]),
        tempfile.TemporaryDirectory(prefix="marionette-") as scratch,
        shown_progress() as progress,
    ):
        progress("Reading the scene", 0.0)
        _film(source, Path(scratch), handles, pace, style)
        draw: Draw = partial(plain_pictures, size=style.size)
        if painter != PLAIN:
            style = replace(style, seed=Footage.load(Path(scratch)).seed if seed is None else seed)
            draw = _painting(style, pack, device, models, progress)
        footage = deliver(Path(scratch), output, draw, progress, lossless=painter in EXACT)
    for number, shot in enumerate(footage.shots, 1):
        print(f"{movie_name(number)}  frames {shot.first} to {shot.last}  {shot.camera}")
    for warning in leftovers(output, footage):
        warn(warning)


def edit_footage(
    source: Path,
    output: _OutputOption,
    stills_model: StillsOption = Models.stills,
    controlnet: ControlNetOption = Models.controlnet,
    video_model: VideoOption = Models.video,
    paper_model: PaperOption = Models.paper,
    offline: OfflineOption = False,
    pack: PackOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Write the editor's files from a folder of footage. It needs no bpy, and downloads no model."""
    from ..backend.editorial.delivery import deliver
    from ..backend.editorial.plain import plain_pictures

    require_libraries(GRAPHICS_LIBRARIES)
    with shown_progress(_PROGRESS_SECONDS) as progress:
        if not (source / STYLE_FILE).exists():
            deliver(source, output, plain_pictures, progress)
            return
        arrays = unpack_arrays((source / STYLE_FILE).read_bytes())
        style = Style.from_json(json.loads(str(arrays["style"])), arrays.get("reference"))
        models = Models(stills_model, controlnet, video_model, not offline, paper_model)
        draw = _painting(style, pack, device, models, progress, may_download=False)
        deliver(source, output, draw, progress, lossless=style.painter in EXACT)


def _film(source: Path, folder: Path, handles: int, pace: float | None, style: Style) -> None:
    """Have Blender write the footage of a scene or a take into `folder`."""
    blend = source
    if source.suffix.lower() != ".blend":
        load_take(source)  # what is no take is refused before Blender starts
        blend = folder / "take.blend"
        blender.export(source, blend, ExportOptions())
    size = style.size or (PAPER_SIZE if style.painter == PAPER else None)
    blender.film(blend, folder, source.stem, handles, pace, size, keyed=blend == source)


def _painting(
    style: Style, pack: Path | None, device: str, models: Models, progress: Progress, may_download: bool = True
) -> "Draw":
    from ..backend.observation.paint_job import PaintJob
    from ..backend.painting.painters import paint

    painter, _ = loaded_painter(pack, device, progress, models, style, may_download)
    return lambda shot: (picture for _, picture in paint(painter, PaintJob(shot, list(shot.views), style)))
