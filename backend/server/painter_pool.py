"""The backend's painters. All of it runs on one thread, which owns the OpenGL context."""

import gc
import json
from dataclasses import asdict, replace

import torch

from ..archives import pack_arrays
from ..observation.models import Needs
from ..observation.movies import png_of, read_png
from ..observation.paint_job import Painter, PaintJob, RasteriserCache
from ..observation.style import Models
from ..pack import Pack
from ..painting.painters import load_painter, painter_needs
from ..progress import Progress
from .feed import Feed
from .protocol import PaintRequest


class PainterPool:
    def __init__(self, pack: Pack, device: torch.device, models: Models) -> None:
        self._pack, self._device, self._models = pack, device, models
        self._rasterisers, self._loaded = RasteriserCache(), dict[str, Painter]()
        # Of the one pretrained model that is loaded: the size of picture that it has room for, and what it needed.
        self._size: tuple[int, int] | None = None
        self._needed: Needs | None = None

    def paint(self, request: PaintRequest, progress: Progress, feed: Feed) -> bytes:
        """The pictures go to the feed. The result is the last of them."""
        painter, last = self._painter(request.style.painter, progress, False, request.style.size), {}
        work = PaintJob(
            request.shot,
            request.frames,
            request.style,
            lambda frame: read_png(request.painted[frame]) if frame in request.painted else None,
            progress,
        )
        for frame, picture in painter.paint(work, self._rasterisers):
            feed.pictures.append((frame, png_of(picture)))
            last = {"picture": picture}
        return pack_arrays(last)

    def needs(self, name: str, progress: Progress) -> bytes:
        progress("Checking the model", 0.0)
        # Asked again now, the memory that a loaded model holds would count against it.
        remembered = self._needed if name in self._loaded and self._models.of(name) else None
        needs = remembered or painter_needs(name, self._models, self._device, self._pack)
        described = {
            "models": self._models.of(name),
            "loaded": name in self._loaded,
            **(asdict(needs) if needs else {}),
        }
        return json.dumps(described).encode()

    def load(self, name: str, progress: Progress) -> bytes:
        self._painter(name, progress, True)
        return self.needs(name, progress)

    def unload(self, progress: Progress) -> bytes:
        self._loaded.clear()
        self._rasterisers.release()
        gc.collect()
        if self._device.type != "cpu":
            torch.accelerator.empty_cache()
        return b"{}"

    def _painter(
        self, name: str, progress: Progress, may_download: bool, size: tuple[int, int] | None = None
    ) -> Painter:
        """A pretrained model is loaded again for another size of picture, which may leave it other room."""
        pretrained = bool(self._models.of(name))
        if name in self._loaded and (not pretrained or size == self._size):
            return self._loaded[name]
        progress("Loading the painter", 0.0)
        if pretrained and any(map(self._models.of, self._loaded)):
            self.unload(progress)  # two large models rarely fit
        needs = painter_needs(name, self._models, self._device, self._pack, size)
        self._loaded[name] = load_painter(name, self._pack, self._device, self._models, progress, may_download, size)
        if needs:
            self._size, self._needed = size, replace(needs, download_bytes=0, licences=())
        return self._loaded[name]
