"""Reading what Blender has evaluated, on this frame or on others."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import transposed

_sweeps: list[bool] = []
_looks: list[bool] = []


def is_sweeping() -> bool:
    """While this holds, a change of frame is not the animator's."""
    return bool(_sweeps)


@contextmanager
def sweeping(scene: Any) -> Iterator[None]:
    """For visiting other frames. The playhead is put back."""
    shown = scene.frame_current
    _sweeps.append(True)
    try:
        yield
    finally:
        scene.frame_set(shown)
        _sweeps.pop()


def is_only_looking() -> bool:
    """While this holds, Blender is drawing or evaluating, and no data may be changed."""
    return bool(_looks)


@contextmanager
def only_looking() -> Iterator[None]:
    _looks.append(True)
    try:
        yield
    finally:
        _looks.pop()


def matrices(items: Any, name: str) -> Array:
    columns = np.empty((len(items), 4, 4), np.float32)
    items.foreach_get(name, columns.ravel())
    return transposed(columns).astype(float)
