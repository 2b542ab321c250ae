"""The paper's scanned terrain: square chunks of cells, each of which holds several layers of ground."""

import re
import struct
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from ....errors import TerrainError
from ....files import read_bytes
from ...geometry.arrays import Array
from ..terrain import Terrain, check_triangles

_NAME = re.compile(r"c_-?\d+_-?\d+\.bin(\.gz)?")
_HEADER = struct.Struct("<4s4if2i")
_RECORD = np.dtype(
    {"names": ["height", "hits", "flags"], "formats": ["<f4", "<u2", "u1"], "offsets": [0, 16, 18], "itemsize": 24}
)
_MAX_FILE_BYTES, _MAX_RECORDS = 256 * 2**20, 60_000_000
_FILL_PASSES, _FILL_NEIGHBOURS, _FILLED_HITS = 5, 3, 2
_JOINED, _MERGED = 2.0, 0.5  # metres within which layers of neighbouring cells, and of one cell, are one surface


@dataclass(frozen=True, eq=False)
class Chunks:
    """A grid with an empty border, and its small holes filled. Rows run along +Z, and columns along +X."""

    heights: Array  # (rows, columns, layers) metres, rising; NaN after a cell's last layer
    hits: Array  # how often the scan met each layer
    first: Array  # (2,) the x and z of row and column 0, in cells
    cell: float  # metres

    def network(self, points: Array, reference: Array) -> Array:
        """Heights (...,) as the paper's networks read them: from one cell, found by rounding towards zero."""
        return self._nearest(np.trunc(points[..., ::2] / self.cell), reference)

    def collider(self, points: Array, reference: Array) -> Array:
        """Heights (...,) blended between the centres of those cells that have ground."""
        at = points[..., ::2] / self.cell - 0.5
        corners = np.floor(at) + np.array(list(product((0, 1), repeat=2))).reshape(4, *[1] * (at.ndim - 1), 2)
        heights = self._nearest(corners, reference)
        weights = (1 - np.abs(at - corners)).prod(-1) * np.isfinite(heights)
        total = weights.sum(0)
        return np.nansum(weights * heights, 0) / np.where(total > 0, total, np.nan)

    def terrain(self) -> Terrain:
        """Each layer spans a quad to the nearest layers of the next cells. One that no quad touches is a flat plate."""
        heights = _merged(self.heights, self.hits)
        row, column, layer = cells = np.isfinite(heights).nonzero()
        numbers = np.zeros(heights.shape, np.int32)
        own = heights[cells]
        numbers[cells] = np.arange(len(own))
        vertices = np.stack([(column + self.first[0]) * self.cell, own, (row + self.first[1]) * self.cell], 1)
        corners = [numbers[row, column, layer]]
        whole = np.ones(len(own), bool)
        for down, across in ((0, 1), (1, 0), (1, 1)):
            gaps = np.nan_to_num(np.abs(heights[row + down, column + across] - own[:, None]), nan=np.inf)
            corners.append(numbers[row + down, column + across, gaps.argmin(1)])
            whole &= gaps.min(1) <= _JOINED
        quads = np.stack(corners, 1)[whole]
        alone = np.setdiff1d(corners[0], quads)
        check_triangles(2 * (len(quads) + len(alone)))
        plates = (vertices[alone, None] + self.cell * np.array([(1, 0, 0), (0, 0, 1), (1, 0, 1)])).reshape(-1, 3)
        quads = np.concatenate([quads, np.c_[alone, len(own) + np.arange(len(plates)).reshape(-1, 3)]])
        if not len(quads):
            raise TerrainError("no cell of it has ground; choose another chunk")
        return Terrain(np.concatenate([vertices, plates]), quads[:, [0, 2, 1, 1, 2, 3]].reshape(-1, 3).astype(np.int32))

    def _nearest(self, cells: Array, reference: Array) -> Array:
        last = np.array(self.heights.shape[1::-1]) - 1
        column, row = np.moveaxis(np.clip(cells - self.first, 0, last).astype(int), -1, 0)
        layers = self.heights[row, column].astype(float)
        gaps = np.nan_to_num(np.abs(layers - np.asarray(reference)[..., None]), nan=np.inf)
        return np.take_along_axis(layers, gaps.argmin(-1)[..., None], -1)[..., 0]


def chunk_files(path: Path) -> list[Path]:
    """The chunks that a path stands for: itself, or those in a folder. Empty if it is anything else."""
    if not path.is_dir():
        return [path] * path.name.lower().endswith((".bin", ".bin.gz"))
    return list(
        {file.name.removesuffix(".gz"): file for file in sorted(path.iterdir()) if _NAME.fullmatch(file.name)}.values()
    )


def read_chunks(files: Sequence[Path]) -> Chunks:
    places, cells, grids = zip(*map(_read, files), strict=True)
    if len(set(cells)) > 1 or len({grid.shape for grid in grids}) > 1:
        raise TerrainError(f"the chunks in {files[0].parent} differ in size; keep those of one stage in a folder")
    side = len(grids[0])
    layers = grids[0].shape[2]
    low = np.min(places, 0)
    columns, rows = ((np.max(places, 0) - low + 1) * side + 2).tolist()
    if rows * columns * layers > _MAX_RECORDS:
        raise TerrainError(f"the chunks in {files[0].parent} cover too much ground; import fewer of them")
    heights = np.full((rows, columns, layers), np.nan, np.float32)
    hits = np.zeros((rows, columns, layers), np.uint16)
    scanned = np.zeros((rows, columns), bool)
    for (x, z), grid in zip((np.array(places) - low) * side + 1, grids, strict=True):
        at = np.s_[z : z + side, x : x + side]
        valid = (grid["flags"] & 1 > 0) & np.isfinite(grid["height"])
        found = np.where(valid, grid["height"], np.nan)
        order = found.argsort(2)
        heights[at] = np.take_along_axis(found, order, 2)
        hits[at] = np.take_along_axis(grid["hits"], order, 2)
        scanned[at] = True
    for _ in range(_FILL_PASSES):
        _fill(heights[..., 0], hits[..., 0], scanned)
    used = max(int(np.isfinite(heights).any((0, 1)).sum()), 1)
    return Chunks(heights[..., :used], hits[..., :used], low * side - 1, cells[0])


def metres_to(file: Path, point: Array) -> float:
    """Return the metres from a point to the chunk in `file`, seen from above."""
    place, cell, grid = _read(file)
    size = cell * len(grid)
    low = np.multiply(place, size)
    return float(np.hypot(*(point[::2] - np.clip(point[::2], low, low + size))))


def _read(path: Path) -> tuple[tuple[int, int], float, Array]:
    data = read_bytes(path, "terrain", TerrainError)
    try:
        data = zlib.decompressobj(wbits=31).decompress(data, _MAX_FILE_BYTES) if data[:2] == b"\x1f\x8b" else data
        magic, version, x, z, metres, cell, cells, layers = _HEADER.unpack_from(data)
        if (magic, version) != (b"TRN2", 2):
            raise ValueError("it does not begin as one of version 2 does")
        side = round(metres / cell) if 0 < cell < np.inf else 0
        if min(side, layers) < 1 or cells != side**2 or len(data) != _HEADER.size + cells * layers * _RECORD.itemsize:
            raise ValueError("its size is not what its header says")
    except (ValueError, struct.error, zlib.error) as error:
        raise TerrainError(f"{path} is not a whole terrain chunk ({error}); download it again") from error
    return (x, z), cell, np.frombuffer(data, _RECORD, offset=_HEADER.size).reshape(side, side, layers)


def _fill(lowest: Array, hits: Array, scanned: Array) -> None:
    """Give an empty cell the mean of its neighbours' lowest layers, if there are enough and they agree."""
    row, column = (scanned & np.isnan(lowest)).nonzero()
    around = np.array([lowest[row + down, column + across] for down, across in product((-1, 0, 1), repeat=2)])
    count = np.isfinite(around).sum(0)
    fills = (count >= _FILL_NEIGHBOURS) & (np.fmax.reduce(around) - np.fmin.reduce(around) <= _JOINED)
    lowest[row[fills], column[fills]] = np.nansum(around, 0, float)[fills] / count[fills]
    hits[row[fills], column[fills]] = _FILLED_HITS


def _merged(heights: Array, hits: Array) -> Array:
    """Runs of close layers as one each, weighted by their hits."""
    runs = (np.diff(heights, axis=2, prepend=heights[..., :1]) > _MERGED).cumsum(2, np.int16)

    def means() -> Iterator[Array]:
        for run in range(runs.max() + 1):
            weights = hits * ((runs == run) & np.isfinite(heights))
            total = weights.sum(2)
            yield np.nansum(weights * heights, 2, float) / np.where(total > 0, total, np.nan)

    return np.stack(list(means()), 2)
