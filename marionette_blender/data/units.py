"""Between a scene's units and metres. Bones are always in metres, and an armature is scaled to fit."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from numpy.typing import ArrayLike

from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array

_overruled: dict[int, float] = {}  # by a scene's session_uid


@contextmanager
def as_baked(scene: Any) -> Iterator[None]:
    """Meanwhile `metres` gives the unit under which the take was put on the armatures, even if it was changed since.

    So whoever reads the scene as it plays gets the fighters at their real size, and all else at its size beside them.
    """
    is_outermost = scene.session_uid not in _overruled
    _overruled[scene.session_uid] = _rounded(scene.marionette.baked_unit) or metres(scene)
    try:
        yield
    finally:
        if is_outermost:
            del _overruled[scene.session_uid]


def metres(scene: Any) -> float:
    """In one Blender unit."""
    if scene.session_uid in _overruled:
        return _overruled[scene.session_uid]
    return 1.0 if scene.unit_settings.system == "NONE" else _rounded(scene.unit_settings.scale_length)


def to_state(scene: Any, points: ArrayLike) -> Array:
    return axes.to_state(points) * metres(scene)


def from_state(scene: Any, points: ArrayLike) -> Array:
    return axes.to_blender(points) / metres(scene)


def place(scene: Any, item: Any, at: Sequence[float]) -> None:
    """Move an object to a choreography's (x, y) or (x, y, z)."""
    for axis, value in enumerate(at):  # not as a slice: assigning an empty one crashes Blender
        item.location[axis] = value / metres(scene)


def _rounded(value: float) -> float:
    """Blender keeps 0.01 as 0.00999999977."""
    return float(f"{value:.6g}")
