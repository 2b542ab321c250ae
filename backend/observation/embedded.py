"""The embedded painter: each frame is painted from its geometry, a look and the frame before it."""

from pathlib import Path

import numpy as np
import torch

from ..devices import threads_for
from ..errors import PackError
from ..world.shots.looks import Look
from .paint_job import Painter, PaintJob, Pictures, RasteriserCache
from .shading.conditioning import Frame, carried, flow_between, frame_of
from .shading.dust_drawing import draw_dust
from .shading.layers import NEARNESS
from .shading.network import detail_of
from .shading.reference import look_of
from .shading.storage import load_look, load_network, painter_version
from .style import Style, chain_start, look_file

SIZE = (768, 432)  # its usual one


class EmbeddedPainter:
    """The painter in a pack's `folder`, of either version."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        self._painter: Painter
        if painter_version(folder) == 1:
            from .pair_painter import PairPainter  # diffusers takes seconds to import

            self._painter = PairPainter(folder, device)
        else:
            self._painter = StagePainter(folder, device)

    def paint(self, work: PaintJob, rasterisers: RasteriserCache) -> Pictures:
        """A frame is painted the same whichever others are asked for, if the shot reaches back to its restart."""
        return self._painter.paint(work, rasterisers)


class StagePainter:
    """Version 2, which paints any character."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        self._folder, self._device, self._network = folder, device, load_network(folder, device)

    @torch.inference_mode()
    def paint(self, work: PaintJob, rasterisers: RasteriserCache) -> Pictures:
        shot = work.shot
        look = self._look(work.style)
        chain = work.chain()
        width, height = size = work.style.size_for(shot.aspect, SIZE[0] * SIZE[1])
        shader = rasterisers.shader(shot, size)
        wanted = set(work.frames)
        last: dict[int, tuple[Frame, torch.Tensor]] = {}
        for done, number in enumerate(chain):
            work.progress("Painting", done / len(chain))
            view = shot.views[number]
            layers = shader.draw(view, look)
            goes_on = number - 1 in last and number != chain_start(number)
            # On several threads, it is four times slower while Blender keeps a core busy.
            with threads_for(self._network):
                frame = frame_of(layers, view, look, self._device)
                before = frame.points.new_zeros(1, 4, *frame.points.shape[2:])
                if goes_on:
                    earlier, detail = last[number - 1]
                    before = carried(detail, flow_between(frame, earlier))
                # Every frame has the same noise, so that none of it flickers.
                painted = self._network.sample(frame.light, frame.cells, before, work.generator(0))
                last = {number: (frame, detail_of(painted, frame.light))}
                picture = painted[0, :, :height, :width].clamp(0, 1).permute(1, 2, 0).contiguous().cpu().numpy()
            if not np.isfinite(picture).all():
                raise PackError("the painter gave a value that is not finite; copy or train the pack again")
            if number in wanted:
                draw_dust(picture, layers[NEARNESS][0], view, look)
                yield number, (255 * picture + 0.5).astype(np.uint8)

    def _look(self, style: Style) -> Look:
        if style.reference is not None:
            return look_of(style.reference)
        return load_look(look_file(self._folder, style.look, ".json"))
