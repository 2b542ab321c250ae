"""OBJ meshes. They are read here, not by Blender, so that they need no bpy and keep their double precision."""

import io
import re

import numpy as np

from ....files import decode_text
from ...geometry.arrays import Array
from ..terrain import Terrain, check_triangles
from .polygons import Cutter, earcut, triangulated

_VERTICES, _FACES = (re.compile(rf"\n((?:{keyword}[ \t][^\n]*\n)++)") for keyword in "vf")  # runs of such lines


def read_obj(data: bytes, up: str = "Y", cut: Cutter = earcut) -> tuple[Array, Array]:
    """Vertices in the file's own axes, and triangles."""
    check_triangles(data.count(b"\nf "))
    text = decode_text(data).replace("\r\n", "\n").replace("\r", "\n").replace("\u00a0", " ")
    if "\\" in text:  # it continues a line, but a comment or a name may end in a Windows folder
        text = re.sub(r"\\[ \t]*\n(?![ \t]*[vf][ \t])", " ", text)
    try:
        vertices, corners, sizes = _all_at_once(text)
    except ValueError:
        vertices, corners, sizes = _line_by_line(text)
    return vertices, triangulated(vertices, corners, sizes, "XYZ".index(up), cut)


def write_obj(terrain: Terrain) -> bytes:
    text = io.BytesIO()
    np.savetxt(text, terrain.vertices, fmt="v %.17g %.17g %.17g")
    np.savetxt(text, terrain.triangles + 1, fmt="f %d %d %d")
    return text.getvalue()


def _all_at_once(text: str) -> tuple[Array, Array, Array]:
    """Vertices, the faces' corners and how many each has. Raises ValueError for a mistake, or an unusual form."""
    if re.search(r"\n[ \t]+[vf][ \t]", text := f"\n{text}\n"):
        raise ValueError
    points, faces = ("".join(pattern.findall(text)) for pattern in (_VERTICES, _FACES))
    if not points or not faces:
        raise ValueError
    # Each face begins with a 0, which no corner can be.
    faces = re.sub(r"/\S*|#.*", "", faces) if "/" in faces or "#" in faces else faces
    if faces.encode().translate(None, b"f0123456789 \t\n"):
        raise ValueError
    numbers = np.fromstring(faces.replace("f", " 0"), np.int64, sep=" ")
    starts = np.flatnonzero(numbers == 0)
    fans = np.diff(starts, append=len(numbers)) - 3
    if len(starts) != faces.count("\n") or fans.min() < 1 or not 0 <= numbers.min() <= numbers.max() < 2**31:
        raise ValueError
    check_triangles(int(fans.sum()))
    vertices = np.loadtxt(points.splitlines(), float, usecols=(1, 2, 3), ndmin=2)
    return vertices, numbers[numbers > 0].astype(np.int32) - 1, fans + 2


def _line_by_line(text: str) -> tuple[Array, Array, Array]:
    vertices, corners, sizes = [], [], []
    for number, line in enumerate(text.splitlines(), 1):
        keyword, *words = line.partition("#")[0].split() or [""]
        try:
            if keyword == "v":
                # Some exporters write the decimal comma of the computer's language.
                x, y, z = (float(word if word.endswith(",") else word.replace(",", ".")) for word in words[:3])
                vertices.append((x, y, z))
            elif keyword == "f":
                face = [int(word.partition("/")[0]) for word in words]
                if not face:
                    raise ValueError
                if len(face) > 2:
                    corners += [corner - 1 if corner >= 0 else len(vertices) + corner for corner in face]
                    sizes.append(len(face))
        except ValueError:
            raise ValueError(f"line {number} is not valid OBJ: {line.strip()[:40]!r}") from None
    if not sizes or not vertices:
        raise ValueError("it has no faces")
    return np.array(vertices), np.array(corners, np.int32), np.array(sizes)
