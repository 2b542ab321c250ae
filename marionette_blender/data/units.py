"""Between a scene's units and metres. Bones are always in metres, and an armature is scaled to fit."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array


def metres(scene: Any) -> float:
    """In one Blender unit."""
    return 1.0 if scene.unit_settings.system == "NONE" else float(f"{scene.unit_settings.scale_length:.6g}")


def to_state(scene: Any, points: ArrayLike) -> Array:
    return axes.to_state(points) * metres(scene)


def from_state(scene: Any, points: ArrayLike) -> Array:
    return axes.to_blender(points) / metres(scene)


def place(scene: Any, item: Any, at: Sequence[float]) -> None:
    """Move an object to a choreography's (x, y) or (x, y, z)."""
    for axis, value in enumerate(at):  # not as a slice: assigning an empty one crashes Blender
        item.location[axis] = value / metres(scene)
