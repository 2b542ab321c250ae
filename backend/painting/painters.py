"""Every painter behind one interface."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import torch

from ..errors import MarionetteError, ModelError, suggest
from ..observation.control import ControlPainter
from ..observation.models import ModelFiles, Needs, find_model, require_memory
from ..observation.paint_job import Painter, PaintJob, Pictures, RasteriserCache
from ..observation.style import CONTROLS, EMBEDDED, PAINTERS, PAPER, STILLS, Models, Style, chain_start
from ..pack import VIDEO_FOLDER, Pack
from ..paper.download import VIDEO_WEIGHTS, origin
from ..progress import Progress, gigabytes, silent
from ..world.geometry.arrays import Array
from ..world.shots.camera import Camera
from ..world.shots.shot import Shot, following
from ..world.take.take import Take


def load_painter(
    name: str,
    pack: Pack,
    device: torch.device,
    models: Models | None = None,
    progress: Progress = silent,
    may_download: bool = True,
    size: tuple[int, int] | None = None,
) -> Painter:
    """A pretrained model is placed in memory so as to leave room for pictures of `size`; by default, its usual one."""
    if name not in PAINTERS:
        raise MarionetteError(f"no painter {name!r}; {suggest(name, PAINTERS)}")
    if name in CONTROLS:
        return ControlPainter(name)
    if name == EMBEDDED:
        from ..observation.embedded import EmbeddedPainter

        return EmbeddedPainter(pack.painter_folder, device)
    kind, files, needs = _pretrained(name, models or Models(), device, pack, size)
    require_memory(needs, device)
    if needs.download_bytes and not may_download:
        raise ModelError(f"the {name} painter has {gigabytes(needs.download_bytes)} still to download; click Download")
    return kind(files, needs, device, progress)


def painter_needs(
    name: str, models: Models, device: torch.device, pack: Pack | None = None, size: tuple[int, int] | None = None
) -> Needs | None:
    """None for a painter that has no pretrained model."""
    return _pretrained(name, models, device, pack, size)[2] if models.of(name) else None


def paint(painter: Painter, work: PaintJob) -> Pictures:
    with ExitStack() as stack:
        stack.callback((rasterisers := RasteriserCache()).release)
        yield from painter.paint(work, rasterisers)


def paint_frames(
    painter: Painter, take: Take, frames: Sequence[int], camera: Camera | None = None, style: Style | None = None
) -> Iterator[Array]:
    """One picture per frame, in rising order, through `camera` or else the follow camera."""
    style = style or Style(seed=take.choreography.seed)
    cameras = [camera] * len(take.frames) if camera else following(take, shoulder=style.painter == PAPER)
    shot = Shot.of_take(take, with_lead_in(take, frames), cameras)
    return (picture for _, picture in paint(painter, PaintJob(shot, frames, style)))


def with_lead_in(take: Take, frames: Sequence[int]) -> range:
    take.row_of(min(frames))
    return range(max(chain_start(min(frames)), int(take.frames[0])), max(frames) + 1)


def _pretrained(
    name: str, models: Models, device: torch.device, pack: Pack | None, size: tuple[int, int] | None
) -> tuple[Any, list[ModelFiles], Needs]:
    """The pipelines take seconds to import, so that waits until a model has been found."""
    kind: Any
    pixels = size[0] * size[1] if size else None
    if name == PAPER:
        own = _papers_model(pack)
        files = [find_model(models.paper, models.online, parts=("vae", "text_encoder", "tokenizer")), own]
        from ..paper.painter import PaperPainter as kind

        return kind, files, kind.needs(files, device, pixels)
    files = [find_model(each, models.online, is_pipeline=index == 0) for index, each in enumerate(models.of(name))]
    if name == STILLS:
        from ..observation.stills import StillsPainter as kind
    else:
        from ..observation.video import VideoPainter as kind
    return kind, files, kind.needs(files, device, pixels)


def _papers_model(pack: Pack | None) -> ModelFiles:
    if pack is None or not (pack.folder / VIDEO_FOLDER).is_dir():
        raise ModelError(
            f"the paper painter needs a pack that was imported with {VIDEO_WEIGHTS}; "
            f"get that from {origin(VIDEO_WEIGHTS)}, import the release, and choose that pack"
        )
    return find_model(str(pack.folder.absolute() / VIDEO_FOLDER), online=False, is_pipeline=False)
