"""What a coordinate reference system means for lengths on the ground. It needs rasterio, which Blender lacks."""

import math
import re
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...geometry.arrays import Array
from .gdal import gdal_errors, opened
from .georeference import FOOT, US_FOOT, CoordinateSystem, unit_metres
from .height_maps import EQUATOR_RADIUS, degrees_to_metres

_TRUE_ENOUGH = 0.01  # a map whose lengths are this close to the ground's is taken as it is, as surveyors take it
_PROBE = 10.0  # metres over which a map's scale is measured
_ONE_CELL = b"ncols 1\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n0\n"


def read_projection(text: str) -> CoordinateSystem | None:
    """From the text of a .prj file: WKT, an EPSG code, or ArcInfo's keywords. None if it is none of those."""
    from rasterio.crs import CRS

    text = " ".join(text.split()) if "[" in text else "\n".join(map(str.strip, text.strip().splitlines()))
    try:
        with gdal_errors("it is no coordinate system"):
            if code := re.fullmatch(r"(?i)EPSG:\s*(\d{4,6})", text):
                return coordinate_system(CRS.from_epsg(int(code[1])))
            return coordinate_system(CRS.from_wkt(text)) if "[" in text else _from_keywords(text)
    except ValueError:
        return CoordinateSystem(geographic=True) if text.upper().startswith("GEOGC") else None


def coordinate_system(crs: Any) -> CoordinateSystem | None:
    if not crs:
        return None
    whole = _unbound(crs.to_dict(projjson=True))
    parts = [_unbound(part) for part in whole.get("components", [whole])]
    axes = [axis for part in parts for axis in part.get("coordinate_system", {}).get("axis", ())]
    vertical = [axis for axis in axes if axis["direction"] in ("up", "down")]
    if len(axes) - len(vertical) != 2:
        return None
    up = next((_unit(axis) * (1 if axis["direction"] == "up" else -1) for axis in vertical if _has_unit(axis)), None)
    if parts[0]["type"] in ("GeographicCRS", "DerivedGeographicCRS"):
        size = _planet_size(parts[0])
        return CoordinateSystem(_unit(axes[0]), True, up, None if size == 1 else lambda x, y: size * np.eye(2))
    if parts[0]["type"] == "EngineeringCRS" and re.search(r"(?i)(web|pseudo).mercator", parts[0]["name"]):
        return replace(read_projection("EPSG:3857") or CoordinateSystem(), up=up)  # some programs write only its name
    if not _has_unit(axes[0]):
        return CoordinateSystem(up=up) if up else None
    # A transverse Mercator zone is true to scale wherever it is meant to be used.
    method = parts[0].get("conversion", {}).get("method", {}).get("name", "Transverse Mercator")
    stretch = None if method.startswith("Transverse Mercator") else partial(_stretch, parts[0], _unit(axes[0]))
    return CoordinateSystem(_unit(axes[0]), False, up, stretch)


def _from_keywords(text: str) -> CoordinateSystem | None:
    """GDAL reads these only as the companion of a grid, and leaves the heights' unit out."""
    with opened("AAIGrid", "grid.asc", _ONE_CELL, {"grid.prj": f"{text}\n".encode()}) as grid:
        system, scale = coordinate_system(grid.crs), grid.transform.a  # not 1 for seconds of arc
    heights = re.search(r"(?im)^Zunits\s+(\w+)", text)
    return system and replace(system, unit=system.unit * scale, up=unit_metres(heights[1]) if heights else None)


def _unbound(crs: dict[str, Any]) -> dict[str, Any]:
    """Without the shift to another datum that may come with it."""
    return crs.get("source_crs", crs)


def _has_unit(axis: dict[str, Any]) -> bool:
    unit = axis.get("unit", {})
    return isinstance(unit, str) or unit.get("name", "unknown") != "unknown" or unit.get("conversion_factor", 1) != 1


def _unit(axis: dict[str, Any]) -> float:
    """In metres or degrees. Files round the usual ones in many ways."""
    unit = axis["unit"]
    if isinstance(unit, str):
        return 1.0
    factor = math.degrees(unit["conversion_factor"]) if unit["type"] == "AngularUnit" else unit["conversion_factor"]
    return next((usual for usual in (1.0, FOOT, US_FOOT) if math.isclose(factor, usual, rel_tol=1e-7)), factor)


def _planet_size(geographic: dict[str, Any]) -> float:
    """Its radius over the Earth's."""
    shape = (geographic.get("datum") or geographic.get("datum_ensemble") or {}).get("ellipsoid", {})
    radius = shape.get("semi_major_axis", shape.get("radius"))
    size = radius / EQUATOR_RADIUS if isinstance(radius, int | float) else 1.0
    return size if abs(size - 1) > _TRUE_ENOUGH else 1.0


def _stretch(projected: dict[str, Any], unit: float, x: float, y: float) -> Array | None:
    from rasterio.crs import CRS
    from rasterio.warp import transform

    base, step = projected["base_crs"], _PROBE / unit
    outside = f"its middle, ({x:,.0f}, {y:,.0f}), lies outside its coordinate system"
    with gdal_errors(outside):
        places = transform(CRS.from_dict(projected), CRS.from_dict(base), [x, x + step, x], [y, y, y + step])
    angles = np.transpose(places) * _unit(base.get("coordinate_system", {"axis": [{"unit": "degree"}]})["axis"][0])
    if not np.isfinite(angles).all():
        raise ValueError(outside)
    # Through points in space, so that neither a pole nor the date line is in the way.
    longitude, latitude = np.radians(angles.T)
    points = np.stack([np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)], 1)
    east = np.array([-np.sin(longitude[0]), np.cos(longitude[0]), 0])
    turns = np.degrees((points[1:] - points[0]) @ np.transpose([east, np.cross(points[0], east)]))
    per_degree = np.divide(degrees_to_metres((1, 1), angles[0, 1]), [np.cos(latitude[0]), 1])
    ground = turns * per_degree * _planet_size(base) / _PROBE
    # The map's own north stays up: only the stretch is kept, and not the turn towards true north.
    directions, scales, _ = np.linalg.svd(ground)
    if np.abs(scales - 1).max() < _TRUE_ENOUGH:
        return None
    stretch = directions * scales @ directions.T
    return np.where(np.abs(stretch) < _TRUE_ENOUGH / 10 * scales.min(), 0, stretch)
