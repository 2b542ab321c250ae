"""Writes a skeleton's motion as BVH: Y up, with ZXY angles in degrees."""

import re
from collections.abc import Sequence

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import rotate, transposed

_STILL = 1e-5  # metres
_NOT_IN_NAMES = re.compile(r"[\s{}]")


def bvh_text(names: Sequence[str], parents: Sequence[int], rest: Array, points: Array, turns: Array, fps: float) -> str:
    """`points` (F, B, 3) and `turns` (F, B, 3, 3), from the `rest` pose, are in the world. The first bone is the top.

    Any other bone without a parent hangs from it. A bone gets position channels if it leaves its rest offset.
    """
    above = np.maximum(parents, 0)
    offsets, places = rest - rest[above], rotate(transposed(turns[:, above]), points - points[:, above])
    local = transposed(turns[:, above]) @ turns
    offsets[0], places[:, 0], local[:, 0] = 0.0, points[:, 0], turns[:, 0]
    moves, angles = np.abs(places - offsets).max((0, 2)) > _STILL, _zxy_degrees(local)
    lines, columns = ["HIERARCHY"], []

    def write(bone: int, indent: str) -> None:
        placed, below = moves[bone] or bone == 0, [each for each in range(1, len(names)) if above[each] == bone]
        channels = "6 Xposition Yposition Zposition" if placed else "3"
        lines.extend([f"{indent}{'JOINT' if bone else 'ROOT'} {_NOT_IN_NAMES.sub('_', names[bone])}", indent + "{"])
        lines.append(f"{indent}\tOFFSET {_numbers(offsets[bone])}")
        lines.append(f"{indent}\tCHANNELS {channels} Zrotation Xrotation Yrotation")
        columns.extend([places[:, bone]] * bool(placed) + [angles[:, bone]])
        for child in below:
            write(child, indent + "\t")
        if not below:
            lines.extend(
                f"{indent}\t{line}" for line in ("End Site", "{", f"\tOFFSET {_numbers(0.2 * offsets[bone])}", "}")
            )
        lines.append(indent + "}")

    write(0, "")
    lines += ["MOTION", f"Frames: {len(points)}", f"Frame Time: {1 / fps:.9f}", *map(_numbers, np.hstack(columns))]
    return "\n".join(lines) + "\n"


def _zxy_degrees(matrices: Array) -> Array:
    """(F, B, 3), without jumps of a whole turn between frames. Y is found last, so it makes up for a doubtful Z."""
    z = np.arctan2(-matrices[..., 0, 1], matrices[..., 1, 1])
    cos, sin = np.cos(z), np.sin(z)
    x = np.arctan2(matrices[..., 2, 1], cos * matrices[..., 1, 1] - sin * matrices[..., 0, 1])
    top = cos[..., None] * matrices[..., 0, :] + sin[..., None] * matrices[..., 1, :]
    return np.degrees(np.unwrap(np.stack([z, x, np.arctan2(top[..., 2], top[..., 0])], -1), axis=0))


def _numbers(values: Array) -> str:
    return " ".join(f"{value:.6f}" for value in values.tolist())
