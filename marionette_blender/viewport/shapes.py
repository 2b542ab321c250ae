"""Flat shapes on the screen, in pixels."""

from collections.abc import Sequence

import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ...backend.world.geometry.arrays import Array
from .figures import Colour

_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)])


def draw_boxes(boxes: Array, colours: Sequence[Colour]) -> None:
    """`boxes` (N, 2, 2) are the two ends along x, and then along y."""
    corners = boxes[:, None, :, 0] + _SQUARE * (boxes[..., 1] - boxes[..., 0])[:, None]
    shader = gpu.shader.from_builtin("SMOOTH_COLOR")
    arrays = {
        "pos": np.pad(corners.reshape(-1, 2), ((0, 0), (0, 1))).astype(np.float32),
        "color": np.repeat(np.array(colours, np.float32), len(_SQUARE), axis=0),
    }
    gpu.state.blend_set("ALPHA")
    batch_for_shader(shader, "TRIS", arrays).draw(shader)
    gpu.state.blend_set("NONE")
