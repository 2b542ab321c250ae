"""Writes a skeleton's motion as BVH: Y up, with ZXY angles in degrees."""

import re
from collections.abc import Sequence

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import angle_of, rotate, transposed

_STILL = 1e-4  # metres
_NOT_IN_NAMES = re.compile(r"[\s{}:/\[\]]")  # the first three end a name in BVH, and the rest in three.js


def bvh_text(names: Sequence[str], parents: Sequence[int], rest: Array, points: Array, turns: Array, fps: float) -> str:
    """`points` (F, B, 3) and `turns` (F, B, 3, 3), from the `rest` pose, are in the world. The first bone is the top.

    Any other bone without a parent hangs from it. Some programs add a joint's positions to its offset, and others
    replace the offset by them, so no joint has both: the hips have no offset, as in most BVH files, and any other bone
    that leaves its offset hangs from a joint that carries the difference.
    """
    above = np.maximum(parents, 0)
    offsets = rest - rest[above]
    places = rotate(transposed(turns[:, above]), points - points[:, above])
    local = transposed(turns[:, above]) @ turns
    offsets[0] = 0.0
    places[:, 0] = points[:, 0]
    local[:, 0] = turns[:, 0]
    moves = np.abs(places - offsets).max((0, 2)) > _STILL
    angles = _zxy_degrees(local)
    below = [[each for each in range(1, len(names)) if above[each] == bone] for bone in range(len(names))]
    lines = ["HIERARCHY"]
    columns: list[Array] = []
    taken: set[str] = set()

    def size(bone: int) -> int:
        return 1 + sum(map(size, below[bone]))

    hips = max(below[0], key=size, default=0)

    def open_joint(name: str, indent: str, offset: Array, channels: list[Array]) -> None:
        name = _NOT_IN_NAMES.sub("_", name)
        while name in taken:
            name += "_"
        lines.extend([f"{indent}{'JOINT' if taken else 'ROOT'} {name}", indent + "{"])
        lines.append(f"{indent}\tOFFSET {_numbers(offset)}")
        kinds = "6 Xposition Yposition Zposition" if len(channels) > 1 else "3"
        lines.append(f"{indent}\tCHANNELS {kinds} Zrotation Xrotation Yrotation")
        taken.add(name)
        columns.extend(channels)

    def write(bone: int, outer: str) -> None:
        placed = bone == 0 or (bone == hips and moves[bone])
        needs_shift_joint = moves[bone] and not placed
        indent = outer + "\t" if needs_shift_joint else outer
        if needs_shift_joint:
            shifts = places[:, bone] - offsets[bone]
            open_joint(f"{names[bone]}_shift", outer, np.zeros(3), [shifts, np.zeros_like(shifts)])
        if placed:
            open_joint(names[bone], indent, np.zeros(3), [places[:, bone], angles[:, bone]])
        else:
            open_joint(names[bone], indent, offsets[bone], [angles[:, bone]])
        for child in below[bone]:
            write(child, indent + "\t")
        if not below[bone]:
            end = ("End Site", "{", f"\tOFFSET {_numbers(0.2 * offsets[bone])}", "}")
            lines.extend(f"{indent}\t{line}" for line in end)
        lines.extend(each + "}" for each in dict.fromkeys((indent, outer)))

    write(0, "")
    lines += ["MOTION", f"Frames: {len(points)}", f"Frame Time: {1 / fps:.9f}", *map(_numbers, np.hstack(columns))]
    return "\n".join(lines) + "\n"


def _zxy_degrees(matrices: Array) -> Array:
    """(F, B, 3), without jumps of a whole turn between frames. Y is found last, so it makes up for a doubtful Z."""
    z = angle_of(-matrices[..., 0, 1], matrices[..., 1, 1])
    cos, sin = np.cos(z), np.sin(z)
    x = angle_of(matrices[..., 2, 1], cos * matrices[..., 1, 1] - sin * matrices[..., 0, 1])
    top = cos[..., None] * matrices[..., 0, :] + sin[..., None] * matrices[..., 1, :]
    return np.degrees(np.unwrap(np.stack([z, x, angle_of(top[..., 2], top[..., 0])], -1), axis=0))


def _numbers(values: Array) -> str:
    return " ".join(f"{value:.6f}" for value in values.tolist())
