"""Height maps in PNG, TIFF, GeoTIFF and EXR files. Blender ships none of the libraries, so they are imported late."""

import io
import struct
from pathlib import Path
from typing import Any

import numpy as np

from ....errors import TerrainError
from ....files import read_bytes
from ...geometry.arrays import Array
from .height_maps import HeightMap, check_size, degrees_to_metres

_PIXEL_SCALE, _TIE_POINT, _TRANSFORMATION, _NO_DATA = 33550, 33922, 34264, 42113  # TIFF tags
_GEOGRAPHIC = 2  # GeoTIFF's model type for degrees
_METRES = {9002: 0.3048, 9003: 1200 / 3937}  # per GeoTIFF unit, for feet and US survey feet


def read_image(path: Path) -> HeightMap:
    """Raises ValueError for a file that is not what its name says."""
    data = read_bytes(path, "terrain", TerrainError)
    return {".png": _read_png, ".exr": _read_exr}.get(path.suffix.lower(), _read_tiff)(data)


def _read_png(data: bytes) -> HeightMap:
    if len(data) < 26 or not data.startswith(b"\x89PNG"):
        raise ValueError("it is not a readable PNG image")
    width, height, bits, colour_type = struct.unpack_from(">IIBB", data, 16)
    check_size(height, width)
    return HeightMap(_grey(_deep_colour(data) if bits == 16 and colour_type else _with_pillow(data, "PNG")), False)


def _with_pillow(data: bytes, kind: str) -> Array:
    from PIL import Image

    try:
        with Image.open(io.BytesIO(data), formats=[kind]) as image:
            return np.array(image.convert("RGBA") if image.mode in ("P", "1") else image)
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"it is not a readable {kind} image") from error


def _deep_colour(data: bytes) -> Array:
    """Pillow would keep only 8 of the 16 bits."""
    import av

    try:
        with av.open(io.BytesIO(data), mode="r", format="png_pipe") as file:
            return next(file.decode(video=0)).to_ndarray(format="rgba64le")
    except (av.FFmpegError, StopIteration) as error:
        raise ValueError("it is not a readable PNG image") from error


def _grey(pixels: Array) -> Array:
    """One value per pixel. A transparent one is a hole."""
    if pixels.ndim == 2:
        return pixels
    if pixels.ndim != 3 or pixels.shape[2] > 4:
        raise ValueError("it has several bands or pages, and a height map has one")
    colours = pixels[..., : 3 if pixels.shape[2] >= 3 else 1]
    grey = colours[..., 0] if (colours == colours[..., :1]).all() else colours @ np.array([0.299, 0.587, 0.114])
    return np.where(pixels[..., -1] == 0, np.nan, grey) if pixels.shape[2] in (2, 4) else grey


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
    return HeightMap(channels[name].pixels.astype(np.float32), True)


def _read_tiff(data: bytes) -> HeightMap:
    import tifffile

    try:
        with tifffile.TiffFile(io.BytesIO(data)) as file:
            page: Any = file.pages[0]
            check_size(page.imagelength, page.imagewidth)
            tags, keys = {tag.code: tag.value for tag in page.tags}, file.geotiff_metadata or {}
            # tifffile needs a large extra package for LZW and for predictors, which Pillow has built in.
            built_in = page.compression in (1, 8, 32946, 32773, 34925) and page.predictor in (1, 2)
            pixels = page.asarray() if built_in else _with_pillow(data, "TIFF")
            pixels = np.moveaxis(pixels, 0, -1) if built_in and page.axes == "SYX" else pixels
    except (TerrainError, MemoryError):
        raise
    except Exception as error:  # each codec has errors of its own
        raise ValueError("it is not a readable TIFF image") from error
    values = _grey(pixels)
    if _NO_DATA in tags:
        values = np.where(np.isclose(values, float(tags[_NO_DATA]), rtol=1e-7, atol=0), np.nan, values)
    if _PIXEL_SCALE not in tags and _TRANSFORMATION not in tags:
        return HeightMap(values, pixels.dtype.kind in "fi")
    return _georeferenced(values, tags, keys)


def _georeferenced(values: Array, tags: dict[int, Any], keys: dict[str, Any]) -> HeightMap:
    if _TRANSFORMATION in tags:
        (east, skew_x, _, _), (skew_y, north, _, top) = np.reshape(tags[_TRANSFORMATION], (4, 4))[:2]
        if skew_x or skew_y:
            raise ValueError("its grid is rotated from north")
    else:
        east, north, tie = tags[_PIXEL_SCALE][0], -tags[_PIXEL_SCALE][1], tags.get(_TIE_POINT, [0.0] * 6)
        top = tie[4] - tie[1] * north
    cell = abs(east), abs(north)
    if keys.get("GTModelTypeGeoKey") == _GEOGRAPHIC:
        cell = degrees_to_metres(cell, top + north * len(values) / 2)
    across, up = (_METRES.get(keys.get(name, 0), 1.0) for name in ("ProjLinearUnitsGeoKey", "VerticalUnitsGeoKey"))
    values = values[:: -1 if north > 0 else 1, :: -1 if east < 0 else 1]
    return HeightMap(values * up if up != 1 else values, True, (cell[0] * across, cell[1] * across))
