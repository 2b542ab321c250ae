"""The embedded painter of version 1, which knows a monster and a hunter by their bones."""

from pathlib import Path

import numpy as np
import torch

from ..errors import PackError
from ..pack import MANIFEST_FILE, load_pack
from ..world.geometry.arrays import Array
from .clay import Clay
from .conditioning import carried, conditioning_of
from .embedded_network import SIZE, PainterNetwork, signed, small_reference
from .labels import StandIns
from .movies import read_picture
from .paint_job import PaintJob, Pictures, RasteriserCache
from .style import SCENE_LOOK, Style, chain_start, look_file, look_names


class PairPainter:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self._folder, self._device, self._network = folder, device, PainterNetwork.load(folder, device)
        self._pair = load_pack(folder.parent if (folder.parent / MANIFEST_FILE).is_file() else None).cast
        self._clay = Clay.of(self._pair)

    @torch.inference_mode()
    def paint(self, work: PaintJob, rasterisers: RasteriserCache) -> Pictures:
        shot = work.shot
        network = self._network
        own_sun = self._network.sun.cpu().numpy().astype(float)
        if look_names(self._folder) == [SCENE_LOOK]:  # it has learned to paint that scene from the generated bodies
            shot = shot.without_scenery()
        rasteriser = rasterisers.rasteriser(shot, work.style.size_for(shot.aspect, SIZE[0] * SIZE[1]))
        style = network.style(self._tensor(small_reference(self._reference(work.style))))
        wanted = set(work.frames)
        chain = work.chain()
        stand_ins = StandIns.of(shot.skeletons, self._pair)
        last: tuple[int, Array, Array] | None = None
        for done, frame in enumerate(chain):
            work.progress("Painting", done / len(chain))
            view = shot.views[frame]
            seen = rasteriser.draw(view, sun=(sun := np.array(view.scenery.sun or own_sun)))
            before = np.zeros((*seen.labels.shape, 4), np.uint8)
            if last and last[0] == frame - 1 and frame != chain_start(frame):
                before = carried(shot, seen, view, shot.views[last[0]], *last[1:])
            planes = self._clay.in_place_of_scenery(conditioning_of(seen, view.camera, sun, stand_ins), seen)
            conditioning = torch.from_numpy(planes)[None].to(self._device)
            painted = network.sample(conditioning, style, self._tensor(before), work.generator(frame))[0]
            if not painted.isfinite().all():
                raise PackError("the painter gave a value that is not finite; copy or train the pack again")
            picture = (127.5 * (painted.clamp(-1, 1) + 1)).round().byte().permute(1, 2, 0).contiguous().cpu().numpy()
            last = frame, seen.labels, picture
            if frame in wanted:
                yield frame, self._clay.coloured(picture, seen)

    def _reference(self, style: Style) -> Array:
        if style.reference is not None:
            return style.reference
        return read_picture(look_file(self._folder, style.look, ".png"))

    def _tensor(self, picture: Array) -> torch.Tensor:
        return signed(torch.from_numpy(picture)[None].to(self._device))
