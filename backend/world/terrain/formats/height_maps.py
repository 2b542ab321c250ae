"""Height maps as files hold them, and what it takes to make terrain of one."""

import math
from dataclasses import dataclass

import numpy as np

from ....errors import TerrainError
from ...geometry.arrays import Array
from ..source import TerrainSource
from ..terrain import Terrain

MAX_SIDE = 8193  # samples
_EQUATOR, _FLATTENING = 6_378_137.0, 1 / 298.257223563  # WGS 84


@dataclass(frozen=True)
class HeightMap:
    values: Array  # (rows, columns), the northern row first; NaN where there is no data
    in_metres: bool  # otherwise the values are only grey levels
    cell: tuple[float, float] | None = None  # metres east and north, if the file says

    def to_arrays(self) -> dict[str, Array]:
        return {"values": self.values, "in_metres": np.array(self.in_metres), "cell": np.array(self.cell or ())}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> "HeightMap":
        return cls(arrays["values"], bool(arrays["in_metres"]), tuple(arrays["cell"].tolist()) or None)

    def terrain(self, source: TerrainSource) -> Terrain:
        """Centred on the origin, with the lowest cell at 0 and, if the source gives a height, the highest at that."""
        rows, columns = self.values.shape
        size = source.size or (self.cell and ((columns - 1) * self.cell[0], (rows - 1) * self.cell[1]))
        lacking = ['"size": [x, y]'] * (not size) + ['"height"'] * (source.height is None and not self.in_metres)
        if lacking or not size:
            raise TerrainError(f"this height map has no units; add {' and '.join(lacking)} in metres to the terrain")
        known = np.isfinite(self.values) & (np.abs(self.values) < 1e30)  # beyond that it is a no-data mark
        if not known.any():
            raise TerrainError("the height map has no area with data; it needs at least 2 x 2 filled cells")
        heights = np.where(known, self.values, np.nan).astype(float, copy=False)
        heights -= np.nanmin(heights)
        if source.height is not None and (span := np.nanmax(heights)):
            heights *= source.height / span
        return Terrain.from_heights(heights, (size[0], size[1]))


def check_size(rows: float, columns: float) -> None:
    """Called on a file's header, before its cells are read."""
    if rows * columns > MAX_SIDE**2:
        raise TerrainError(
            f"a height map of {columns:.0f} x {rows:.0f} is too large; resize it to {MAX_SIDE} x {MAX_SIDE} or less"
        )


def degrees_to_metres(cell: tuple[float, float], latitude: float) -> tuple[float, float]:
    """A cell's sides in metres east and north."""
    squared, phi = _FLATTENING * (2 - _FLATTENING), math.radians(latitude)
    bulge = 1 - squared * math.sin(phi) ** 2
    east, north = _EQUATOR * math.cos(phi) / math.sqrt(bulge), _EQUATOR * (1 - squared) / bulge**1.5
    return math.radians(cell[0]) * east, math.radians(cell[1]) * north
