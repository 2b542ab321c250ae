"""OBJ meshes. They are read here, not by Blender, so that they need no bpy and keep their double precision."""

import io
import re

import numpy as np

from ..files import decode_text
from .rotations import Array
from .terrain import Terrain, check_triangles

_VERTEX, _FACE = (re.compile(rf"^[ \t]*{keyword}[ \t]+([^#\n]*)", re.MULTILINE) for keyword in "vf")


def read_obj(data: bytes) -> tuple[Array, Array]:
    """Vertices in the file's own axes, and triangles."""
    check_triangles(data.count(b"\nf "))
    text = decode_text(data).replace("\r\n", "\n").replace("\r", "\n").replace("\\\n", " ")
    try:
        return _all_at_once(text)
    except ValueError:
        return _line_by_line(text)


def write_obj(terrain: Terrain) -> bytes:
    text = io.BytesIO()
    np.savetxt(text, terrain.vertices, fmt="v %.17g %.17g %.17g")
    np.savetxt(text, terrain.triangles + 1, fmt="f %d %d %d")
    return text.getvalue()


def _all_at_once(text: str) -> tuple[Array, Array]:
    """Raises ValueError for a mistake, and for faces that count backwards."""
    points, faces = _VERTEX.findall(text), re.sub(r"/\S*", "", "\n".join(_FACE.findall(text))).split("\n")
    if not (points and all(map(str.strip, points)) and all(map(str.strip, faces))):
        raise ValueError
    sizes, fans = np.array([len(face.split()) for face in faces]), []
    for size in np.unique(sizes):
        corners = np.loadtxt([faces[row] for row in np.flatnonzero(sizes == size).tolist()], float, ndmin=2)
        if size < 3 or not ((corners >= 1) & (corners < 2**31) & (corners == np.floor(corners))).all():
            raise ValueError
        fans += [corners[:, [0, second, second + 1]].astype(np.int32) - 1 for second in range(1, size - 1)]
    return np.loadtxt(points, float, usecols=(0, 1, 2), ndmin=2), np.concatenate(fans)


def _line_by_line(text: str) -> tuple[Array, Array]:
    vertices, triangles = [], []
    for number, line in enumerate(text.splitlines(), 1):
        keyword, *words = line.partition("#")[0].split() or [""]
        try:
            if keyword == "v":
                x, y, z = map(float, words[:3])
                vertices.append((x, y, z))
            elif keyword == "f":
                corners = [int(word.partition("/")[0]) for word in words]
                first, *rest = (corner - 1 if corner >= 0 else len(vertices) + corner for corner in corners)
                triangles += [(first, rest[index], rest[index + 1]) for index in range(len(rest) - 1)]
        except ValueError:
            raise ValueError(f"line {number} is not valid OBJ: {line.strip()[:40]!r}") from None
    if not triangles or not vertices:
        raise ValueError("it has no faces")
    return np.array(vertices), np.array(triangles, np.int32)
