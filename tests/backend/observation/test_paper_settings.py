"""What the paper painter shares with the other pretrained painters: guidance, tiles and an estimate of memory."""

import numpy as np
import torch
from tiny_models import wan_parts

from marionette_fights.backend.observation.paint_job import PaintJob
from marionette_fights.backend.observation.style import Models, Style
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.painting.painters import load_painter, paint, painter_needs
from marionette_fights.backend.paper_import.importing import import_release
from marionette_fights.backend.world.shots.shot import Shot

CPU = torch.device("cpu")


def test_guidance_tiles_and_the_estimate(published, take, tmp_path):
    import_release(published, tmp_path / "pack")
    pack, models = load_pack(tmp_path / "pack"), Models(online=False, paper=str(wan_parts(tmp_path / "wan")))
    painter, shot, start = load_painter("paper", pack, CPU, models), Shot.of_take(take, [20]), np.zeros((8, 8, 3), "u1")

    def picture(size=(64, 32), **style):
        return dict(paint(painter, PaintJob(shot, [20], Style("paper", steps=1, size=size, reference=start, **style))))[
            20
        ]

    assert np.array_equal(usual := picture(), picture(guidance=6))
    assert np.array_equal(unguided := picture(guidance=1), picture(guidance=0)) and not np.array_equal(usual, unguided)
    widths = set()
    painter._parts.vae.decoder.register_forward_hook(lambda module, inputs, tile: widths.add(2 * tile.shape[-1]))
    assert picture((576, 32)).shape == (32, 576, 3) and max(widths) == 256
    small, native, default = (
        painter_needs("paper", models, CPU, pack, size) for size in ((640, 352), (1280, 704), None)
    )
    assert small.memory_bytes < native.memory_bytes == default.memory_bytes
