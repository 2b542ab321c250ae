"""Height maps that need libraries which Blender does not ship, so all of those are imported late."""

import io
import struct
from pathlib import Path

import numpy as np

from ....errors import TerrainError
from ....files import read_bytes
from ...geometry.arrays import Array
from .gdal import projection_text
from .height_grids import TEXT_GRIDS, read_text_grid
from .height_maps import HeightMap, check_size
from .pixels import grey_levels
from .rasters import read_hgt, read_tiff
from .voids import without_voids


def read_image(path: Path) -> HeightMap:
    """Also reads a text grid with its .prj. Raises ValueError for a file that is not what its name says."""
    data, suffix = read_bytes(path, "terrain", TerrainError), path.suffix.lower()
    if suffix in TEXT_GRIDS:
        return read_text_grid(suffix, data, projection_text(path))
    if suffix in (".png", ".exr"):
        return _read_png(data) if suffix == ".png" else _read_exr(data)
    return read_hgt(path, data) if suffix == ".hgt" else read_tiff(path, data)


def _read_png(data: bytes) -> HeightMap:
    if len(data) < 26 or not data.startswith(b"\x89PNG"):
        raise ValueError("it is not a readable PNG image")
    width, height, bits, colour_type = struct.unpack_from(">IIBB", data, 16)
    check_size(height, width)
    values, doubts = grey_levels(_deep_colour(data) if bits == 16 and colour_type else _with_pillow(data))
    return HeightMap(values, False, doubts=doubts)


def _with_pillow(data: bytes) -> Array:
    from PIL import Image

    try:
        with Image.open(io.BytesIO(data), formats=["PNG"]) as image:
            clear = image.info.get("transparency")  # one grey level or colour that stands for a hole
            if image.mode in ("P", "1") or (image.mode == "RGB" and clear is not None):
                return np.array(image.convert("RGBA"))
            pixels = np.array(image)
            return pixels if clear is None else np.where(pixels == clear, np.nan, pixels)
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError("it is not a readable PNG image") from error


def _deep_colour(data: bytes) -> Array:
    """Pillow would keep only 8 of the 16 bits."""
    import av

    try:
        with av.open(io.BytesIO(data), mode="r", format="png_pipe") as file:
            return next(file.decode(video=0)).to_ndarray(format="rgba64le")
    except (av.FFmpegError, StopIteration) as error:
        raise ValueError("it is not a readable PNG image") from error


def _read_exr(data: bytes) -> HeightMap:
    import OpenEXR

    if not data.startswith(b"\x76\x2f\x31\x01"):
        raise ValueError("it is not a readable EXR image")
    try:
        low, high = OpenEXR.File(io.BytesIO(data), header_only=True).header()["dataWindow"]
        check_size(*(np.array(high, float) - low + 1)[::-1])
        channels = OpenEXR.File(io.BytesIO(data), separate_channels=True).channels()
        name = next((name for name in ("Y", "R", "Z", "V") if name in channels), None) or next(iter(channels))
    except (RuntimeError, IndexError, StopIteration) as error:
        raise ValueError("it is not a readable EXR image") from error
    values = channels[name].pixels.astype(np.float32)
    # An alpha that is 0 throughout was never filled in, and one that repeats the heights is no mask.
    if "A" in channels and (alpha := channels["A"].pixels).any() and not np.array_equal(alpha, values):
        values = np.where(alpha == 0, np.nan, values)
    values, doubts = without_voids(values, surveyed=False)
    return HeightMap(values, True, doubts=doubts)
