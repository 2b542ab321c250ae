"""Flat shapes on the screen, in pixels."""

from collections.abc import Sequence
from typing import Any

import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ...backend.world.geometry.arrays import Array
from .figures import Colour

_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)])


class Boxes:
    """`boxes` (N, 2, 2) are the two ends along x, and then along y. They go to the graphics card once."""

    def __init__(self, boxes: Array, colours: Sequence[Colour] | Array) -> None:
        corners = boxes[:, None, :, 0] + _SQUARE * (boxes[..., 1] - boxes[..., 0])[:, None]
        self._arrays = {
            "pos": np.pad(corners.reshape(-1, 2), ((0, 0), (0, 1))).astype(np.float32),
            "color": np.repeat(np.array(colours, np.float32).reshape(-1, 4), len(_SQUARE), axis=0),
        }
        self._batch: Any = None

    def draw(self) -> None:
        shader = gpu.shader.from_builtin("SMOOTH_COLOR")
        self._batch = self._batch or batch_for_shader(shader, "TRIS", self._arrays)
        gpu.state.blend_set("ALPHA")
        self._batch.draw(shader)
        gpu.state.blend_set("NONE")
