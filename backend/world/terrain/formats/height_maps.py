"""Height maps as files hold them, and what it takes to make terrain of one."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....errors import TerrainError, warn
from ...geometry.arrays import Array
from ..source import TerrainSource
from ..terrain import Terrain
from .plausibility import warn_of_heights, warn_of_map_size

MAX_SIDE = 8193  # samples
EQUATOR_RADIUS = 6_378_137.0  # metres, of WGS 84
_FLATTENING = 1 / 298.257223563
NO_HEIGHT = 1e30  # a number so far from 0 is a no-data mark
_SQUARE = 0.01  # the cosine up to which rows and columns count as being at right angles


class Doubt(NamedTuple):
    """What a reader had to assume."""

    text: str
    settled_by: str = ""  # the field of the terrain's source that makes it moot, if there is one


@dataclass(frozen=True)
class HeightMap:
    values: Array  # (rows, columns), the northern row first; NaN where there is no data
    in_metres: bool  # otherwise the values are only grey levels
    cell: tuple[float, float] | None = None  # metres along a row and along a column, if the file says
    axes: Array | None = None  # (2, 2): where its own east and north point, as rows; None if they are the true ones
    doubts: tuple[Doubt, ...] = ()  # kept with it, since it may be read in another process than the user's

    def to_arrays(self) -> dict[str, Array]:
        arrays = {"values": self.values, "in_metres": np.array(self.in_metres), "cell": np.array(self.cell or ())}
        arrays["doubts"] = np.array(self.doubts, str)
        return arrays if self.axes is None else {**arrays, "axes": self.axes}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> "HeightMap":
        doubts = tuple(Doubt(*map(str, doubt)) for doubt in arrays.get("doubts", ()))
        cell = tuple(arrays["cell"].tolist()) or None
        return cls(arrays["values"], bool(arrays["in_metres"]), cell, arrays.get("axes"), doubts)

    def terrain(self, source: TerrainSource) -> Terrain:
        """Centred on the origin, with the lowest cell at 0 and, if the source gives a height, the highest at that."""
        rows, columns = self.values.shape
        size = source.size or (self.cell and ((columns - 1) * self.cell[0], (rows - 1) * self.cell[1]))
        lacking = ['"size": [x, y]'] * (not size) + ['"height"'] * (source.height is None and not self.in_metres)
        if lacking or not size:
            raise TerrainError(f"this height map has no units; add {' and '.join(lacking)} in metres to the terrain")
        known = np.isfinite(self.values) & (np.abs(self.values) < NO_HEIGHT)
        if not known.any():
            raise TerrainError("the height map has no area with data; it needs at least 2 x 2 filled cells")
        heights = np.where(known, self.values, np.nan).astype(float, copy=False)
        lowest = np.nanmin(heights)
        heights -= lowest
        span = np.nanmax(heights)
        if source.height is not None and span:
            heights *= source.height / span
        terrain = self._turned(Terrain.from_heights(heights, (size[0], size[1])))
        for doubt in self.doubts:
            if getattr(source, doubt.settled_by, None) is None:
                warn(doubt.text)
        if source.height is None:
            warn_of_heights(lowest, lowest + span)
        warn_of_map_size(size[0], size[1], span if source.height is None else source.height)
        return terrain

    def _turned(self, terrain: Terrain) -> Terrain:
        if self.axes is None:
            return terrain
        if terrain.field is None:
            vertices = terrain.vertices.copy()
            vertices[:, ::2] = vertices[:, ::2] @ (self.axes * [[1, -1], [-1, 1]])  # the state's Z points south
            return Terrain(vertices, terrain.triangles)
        if abs(self.axes[0] @ self.axes[1]) > _SQUARE:
            raise TerrainError("its grid is skewed, and too large to be made a mesh; crop it, or reproject it to UTM")
        degrees = math.degrees(math.atan2(self.axes[0, 1], self.axes[0, 0]))
        warn(f"a height map this large cannot be turned, so north is {degrees:.1f} degrees clockwise from +Y")
        return terrain


def check_size(rows: float, columns: float) -> None:
    """Called on a file's header, before its cells are read."""
    if rows * columns > MAX_SIDE**2:
        raise TerrainError(
            f"a height map of {columns:.0f} x {rows:.0f} is too large; resize it to {MAX_SIDE} x {MAX_SIDE} or less"
        )


def degrees_to_metres(cell: tuple[float, float], latitude: float) -> tuple[float, float]:
    """Convert a cell's sides from degrees to metres east and north, on the ellipsoid of WGS 84."""
    eccentricity_squared = _FLATTENING * (2 - _FLATTENING)
    phi = math.radians(latitude)
    bulge = 1 - eccentricity_squared * math.sin(phi) ** 2
    parallel_radius = EQUATOR_RADIUS * math.cos(phi) / math.sqrt(bulge)
    meridian_radius = EQUATOR_RADIUS * (1 - eccentricity_squared) / bulge**1.5
    return math.radians(cell[0]) * parallel_radius, math.radians(cell[1]) * meridian_radius
