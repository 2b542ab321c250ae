"""Terrain from files that need no Blender: OBJ meshes, and PNG, raw and text height maps."""

import io
import math
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ..errors import TerrainError
from ..files import decode_text, read_bytes
from . import axes
from .choreography import TerrainSource
from .rotations import Array
from .terrain import Terrain


def load_terrain(source: TerrainSource | None, folder: Path, png: Callable[[bytes], Array] | None = None) -> Terrain:
    """The terrain that a choreography in `folder` names; flat ground if it names none.

    `png` decodes an image to its grey levels, for Blender, which has no Pillow.
    """
    if source is None:
        return Terrain.flat()
    path = folder / source.file
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise TerrainError(f"cannot read the terrain {path}: unknown type; save it as one of {', '.join(_READERS)}")
    data = read_bytes(path, "terrain", TerrainError)
    try:
        return _without_units(png(data), source) if png and reader is _read_png else reader(data, source)
    except (ValueError, OverflowError) as error:
        raise TerrainError(f"terrain {path}: {error}; correct the file or export it again") from error
    except TerrainError as error:
        raise TerrainError(f"terrain {path}: {error}") from error


def _read_obj(data: bytes, source: TerrainSource) -> Terrain:
    vertices, triangles = [], []
    for number, line in enumerate(decode_text(data).splitlines(), 1):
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
    # OBJ files are Y-up by convention, as the state is.
    return Terrain(axes.to_state(vertices) if source.up == "Z" else np.array(vertices), np.array(triangles, np.int32))


def _read_png(data: bytes, source: TerrainSource) -> Terrain:
    from PIL import Image  # here, because Blender has no Pillow

    try:
        with Image.open(io.BytesIO(data), formats=["PNG"]) as image:
            values = np.array(image if image.mode.startswith("I") else image.convert("L"), float)
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError("it is not a readable PNG image") from error
    return _without_units(values, source)


def _read_raw(data: bytes, source: TerrainSource) -> Terrain:
    side = math.isqrt(len(data) // 2)
    if 2 * side * side != len(data) or side < 2:
        raise ValueError(f"{len(data)} bytes are not a square of 16-bit heights")
    return _without_units(np.frombuffer(data, "<u2").reshape(side, side).astype(float), source)


def _read_csv(data: bytes, source: TerrainSource) -> Terrain:
    values = _grid(list(enumerate(decode_text(data).splitlines(), 1)))
    if source.size is None:
        raise TerrainError('a CSV grid has no width; add "size": [x, y] in metres to the terrain')
    return _height_map(values, source.size, source.height)


def _read_asc(data: bytes, source: TerrainSource) -> Terrain:
    header, rows = {}, []
    for number, line in enumerate(decode_text(data).splitlines(), 1):
        if field := re.fullmatch(r"\s*([A-Za-z_]{2,})\s+(\S+)\s*", line):
            header[field[1].lower()] = _number(field[2].replace(",", "."), number)
        else:
            rows += [_number(word.replace(",", "."), number) for word in line.split()]
    for name in ("ncols", "nrows", "cellsize"):
        if not header.get(name, 0) > 0:
            raise ValueError(f"its header has no positive {name}")
    shape = int(header["nrows"]), int(header["ncols"])
    if len(rows) != shape[0] * shape[1]:
        raise ValueError(f"its header promises {shape[0]} x {shape[1]} heights, but it has {len(rows)}")
    values = np.reshape(rows, shape)
    values[values == header.get("nodata_value", -9999)] = np.nan
    size = source.size or ((shape[1] - 1) * header["cellsize"], (shape[0] - 1) * header["cellsize"])
    return _height_map(values, size, source.height)


def _grid(lines: list[tuple[int, str]]) -> Array:
    """Rows of numbers. Where semicolons or tabs separate them, a comma is a decimal mark. An empty cell is a hole."""
    separator = next((mark for mark in ";\t," if any(mark in line for _, line in lines)), None)
    rows: list[list[float]] = []
    for number, line in lines:
        cells = [cell.strip().strip('"').replace(",", ".") for cell in line.split(separator)]
        if any(cells):
            rows.append([_number(cell, number) if cell else math.nan for cell in cells])
            if len(rows[-1]) != len(rows[0]):
                raise ValueError(f"line {number} has {len(rows[-1])} heights, but the first row has {len(rows[0])}")
    if not rows:
        raise ValueError("it has no heights")
    return np.array(rows)


def _number(word: str, line: int) -> float:
    try:
        return float(word)
    except ValueError:
        raise ValueError(f"line {line}: {word[:30]!r} is not a number") from None


def _without_units(values: Array, source: TerrainSource) -> Terrain:
    if source.size is None or source.height is None:
        raise TerrainError('this height map has no units; add "size": [x, y] and "height" in metres to the terrain')
    return _height_map(values, source.size, source.height)


def _height_map(values: Array, size: tuple[float, ...], height: float | None) -> Terrain:
    """The lowest cell goes to 0 and, if `height` is given, the highest to that."""
    known = values[np.isfinite(values)]
    low, span = (known.min(), np.ptp(known)) if known.size else (0.0, 0.0)
    return Terrain.from_heights(
        (values - low) * (height / span if height is not None and span else 1), (size[0], size[1])
    )


_READERS = {
    ".obj": _read_obj,
    ".png": _read_png,
    ".r16": _read_raw,
    ".raw": _read_raw,
    ".asc": _read_asc,
    ".csv": _read_csv,
}
