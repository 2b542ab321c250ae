"""Height maps in TIFF, GeoTIFF and SRTM's .hgt files, read with rasterio."""

import io
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...geometry.arrays import Array
from .gdal import gdal_errors, opened, projection_text, sidecar
from .georeference import FOOT, US_FOOT, CoordinateSystem, Placement, placed, unit_metres
from .height_maps import NO_HEIGHT, Doubt, HeightMap, check_size
from .pixels import grey_levels
from .projections import coordinate_system, read_projection
from .voids import without_voids

_TILE = re.compile(r"(?i)[NS]\d\d[EW]\d\d\d")  # an SRTM tile's name, which is all that says where it lies
_MOST_BANDS = 4
_FEET = {9002: FOOT, 9003: US_FOOT}  # by their codes in a GeoTIFF


def read_tiff(path: Path, data: bytes) -> HeightMap:
    beside = {"map.tfw": sidecar(path, ".tfw", ".tifw", ".wld"), "map.tif.aux.xml": sidecar(path, ".aux.xml")}
    present = {name: content for name, content in beside.items() if content}
    with gdal_errors("it is not a readable TIFF image"), opened("GTiff", "map.tif", data, present) as dataset:
        check_size(*dataset.shape)
        return _height_map(dataset, _mask_beside(path, dataset.shape), _tiff_system(dataset, path, data))


def read_hgt(path: Path, data: bytes) -> HeightMap:
    tile = _TILE.search(path.name)
    unreadable = f"{len(data):,} bytes are not an SRTM tile of 1201 x 1201 or 3601 x 3601 heights"
    with gdal_errors(unreadable), opened("SRTMHGT", f"{tile[0].upper() if tile else 'N00E000'}.hgt", data) as dataset:
        found = _height_map(dataset, None, coordinate_system(dataset.crs))
    return found if tile else replace(found, cell=None)


def _tiff_system(dataset: Any, path: Path, data: bytes) -> CoordinateSystem | None:
    system = coordinate_system(dataset.crs)
    if system is None:
        return read_projection(text) if (text := projection_text(path)) else None
    return replace(system, unit=_local_feet(data) or system.unit) if "LOCAL_CS" in dataset.crs.to_wkt() else system


def _local_feet(data: bytes) -> float | None:
    """A site's own grid may give a unit but no projection, and GDAL then says metres."""
    import tifffile

    try:
        with tifffile.TiffFile(io.BytesIO(data)) as file:
            return _FEET.get((file.geotiff_metadata or {}).get("ProjLinearUnitsGeoKey", 0))
    except Exception as error:  # each kind of damage has an error of its own
        raise ValueError("it is not a readable TIFF image") from error


def _mask_beside(path: Path, shape: tuple[int, int]) -> Array | None:
    """GDAL would find it by itself, but would try every driver on it."""
    if not (data := sidecar(path, ".msk")):
        return None
    with gdal_errors("the .msk file beside it is not readable"), opened("GTiff", "mask.tif", data) as mask:
        if mask.shape != shape:
            raise ValueError("the .msk file beside it is of another size")
        return mask.read(1) == 0


def _height_map(dataset: Any, masked: Array | None, system: CoordinateSystem | None) -> HeightMap:
    grid = dataset.transform
    kind = np.dtype(dataset.dtypes[0].replace("complex_int16", "complex64")).kind
    if kind == "c" or dataset.count > _MOST_BANDS:
        raise ValueError("it has many bands or complex numbers, and a height map has one plain band")
    on_a_map = not grid.is_identity
    values, is_picture, doubts = _band(dataset, on_a_map)
    for holes in (masked, _own_mask(dataset)):
        values = values if holes is None else np.where(holes, np.nan, values)
    scale = dataset.scales[0]
    offset = dataset.offsets[0]
    unit = dataset.units[0] or ""
    scaled = (scale, offset) != (1, 0)
    up = unit_metres(unit)
    in_metres = not is_picture and (on_a_map or scaled or kind != "u" or up is not None)
    if in_metres:
        values, more = without_voids(values, on_a_map)
        doubts += more
    if scaled:
        values = np.where(np.abs(values) < NO_HEIGHT, values.astype(float) * scale + offset, np.nan)
    if up is None and unit not in ("", "unknown") and not (system and system.up):
        doubts += (Doubt(f'its heights are in {unit!r}, which was taken as metres; if not, give "height"', "height"),)
    if not on_a_map:
        return HeightMap(values * up if up else values, in_metres, doubts=doubts)
    rows, columns = dataset.shape
    middle_x = grid.c + grid.a * columns / 2 + grid.b * rows / 2
    middle_y = grid.f + grid.d * columns / 2 + grid.e * rows / 2
    placement = Placement((middle_x, middle_y), next_column=(grid.a, grid.d), next_row=(grid.b, grid.e))
    found = placed(values, placement, system, up, doubts)
    return replace(found, in_metres=in_metres)


def _band(dataset: Any, on_a_map: bool) -> tuple[Array, bool, tuple[Doubt, ...]]:
    """The heights with NaN for no data, and whether they are only the brightness of a picture."""
    meanings = [meaning.name for meaning in dataset.colorinterp]
    pixels = np.moveaxis(dataset.read(), 0, -1)
    is_picture = pixels.dtype.kind == "u" and meanings[0] == "red" and on_a_map
    if meanings[0] == "palette" and not on_a_map and "MINISWHITE" not in dataset.tags(ns="IMAGE_STRUCTURE"):
        colours = np.array(list(dataset.colormap(1).values()), np.uint8)
        values, doubts = grey_levels(colours[pixels[..., 0]])
        return values, True, doubts
    if meanings[0] == "red" or meanings[1:] in ([], ["alpha"]) or (pixels.dtype.kind == "u" and not on_a_map):
        values, doubts = grey_levels(pixels)
    else:
        values = np.where(pixels[..., -1] == 0, np.nan, pixels[..., 0]) if meanings[-1] == "alpha" else pixels[..., 0]
        doubts = (Doubt(f"it has {dataset.count} bands, and the first was taken as the heights"),)
    if dataset.nodata is not None:
        values = np.where(np.isclose(values, dataset.nodata, rtol=1e-7, atol=0), np.nan, values)
    return values, is_picture, doubts


def _own_mask(dataset: Any) -> Array | None:
    flags = [flag.name for flag in dataset.mask_flag_enums[0]]
    return dataset.read_masks(1) == 0 if flags == ["per_dataset"] else None
