"""A rig or a weapon as the simulation needs it: joints, shapes that fill its mesh, and a light copy of that mesh."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from ...geometry.arrays import Array
from ..skeleton import Shape
from .packed import packed, unpacking
from .skins import Skin

_LARGEST = 1000.0  # metres
# A shape is stored as a row of numbers: its joint, and then its other fields in their order.
_JOINT = 0
_START = slice(1, 4)
_END = slice(4, 7)
_RADII = slice(7, 9)
_COLOUR = slice(9, 12)
_SQUASH = slice(12, 15)


@dataclass(frozen=True, eq=False)
class Fitted:
    """In metres, standing at the origin in the body's rest pose. A weapon has its grip there instead."""

    names: tuple[str, ...]  # of the body's joints
    bones: tuple[str, ...]  # that play them; empty for none
    rest: Array
    radii: Array
    shapes: tuple[Shape, ...]
    skin: Skin | None
    unit: float = 1.0  # metres in one unit of the file that it was read from

    def sized(self, scale: float) -> "Fitted":
        skin = self.skin and replace(self.skin, points=scale * self.skin.points)
        shapes = tuple(moved_shape(shape, shape.joint, scale) for shape in self.shapes)
        return replace(self, rest=scale * self.rest, radii=scale * self.radii, shapes=shapes, skin=skin)

    def to_text(self) -> str:
        rows = [(s.joint, *s.start, *s.end, *s.radii, *s.colour, *s.squash) for s in self.shapes]
        arrays: dict[str, object] = {
            "names": self.names,
            "bones": self.bones,
            "rest": self.rest.round(7),
            "radii": self.radii.round(5),
        }
        arrays |= {"unit": self.unit} if self.unit != 1 else {}
        return packed({**arrays, "shapes": np.round(rows, 5), **(self.skin.to_arrays() if self.skin else {})})


@lru_cache(maxsize=32)
def read_fitted(text: str, what: str) -> Fitted:
    with unpacking(text, what) as arrays:
        names, bones = (tuple(map(str, arrays[key])) for key in ("names", "bones"))
        rest = arrays["rest"].astype(float).reshape(len(names), 3)
        radii = arrays["radii"].astype(float).reshape(len(bones))
        rows = arrays["shapes"].astype(float).reshape(-1, _SQUASH.stop)
        joints = rows[:, _JOINT]
        largest = max(np.abs(rows[:, _START.start :]).max(), np.abs(rest).max(), radii.max())
        joints_exist = 0 <= joints.min() <= joints.max() < len(names)
        in_range = largest < _LARGEST and rows[:, _RADII].min() > 0 and joints_exist
        if len(names) != len(bones) or not in_range:
            raise ValueError("its shapes are out of range")
        shapes = tuple(map(_shape_from, rows.tolist()))
        skin = Skin.from_arrays(arrays, len(names)) if "points" in arrays else None
        if (unit := float(arrays.get("unit", 1.0))) <= 0:
            raise ValueError("it has no size")
        return Fitted(names, bones, rest, radii, shapes, skin, unit)


def _shape_from(row: Any) -> Shape:
    start, end, radii, colour, squash = (tuple(row[field]) for field in (_START, _END, _RADII, _COLOUR, _SQUASH))
    return Shape(int(row[_JOINT]), start, end, radii, colour, squash)


def moved_shape(shape: Shape, joint: int, scale: float, shift: Array | float = 0.0) -> Shape:
    start, end = map(tuple, (scale * np.array([shape.start, shape.end]) + shift).tolist())
    return replace(shape, joint=joint, start=start, end=end, radii=(scale * shape.radii[0], scale * shape.radii[1]))
