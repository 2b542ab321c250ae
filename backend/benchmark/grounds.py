"""How long large terrain takes to be ready for its first step, and how much memory that needs."""

import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from PIL import Image

from ..progress import Progress
from ..world.terrain.formats.loading import load_terrain
from ..world.terrain.formats.obj_files import write_obj
from ..world.terrain.patch import height_patch
from ..world.terrain.source import TerrainSource
from ..world.terrain.start_place import default_starts
from ..world.terrain.terrain import Terrain


def loading(side: int, progress: Progress) -> dict[str, dict[str, float]]:
    """A 16-bit PNG with `side` samples each way, and an OBJ level a quarter as wide, with cliffs for walls."""
    across = np.linspace(0, 60, side, dtype=np.float32)
    hills = np.sin(across) * np.cos(0.7 * across)[:, None]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        progress("Large terrain", 0.0)
        Image.fromarray((32767 * (hills + 1)).astype(np.uint16)).save(folder / "map.png", compress_level=1)
        level = Terrain.from_heights(hills[::4, ::4] + 9.0 * (hills[::4, ::4] > 0.8), (400, 400))
        (folder / "level.obj").write_bytes(write_obj(Terrain(level.vertices.round(5), level.triangles)))
        sources = {"height_map": TerrainSource("map.png", None, (1000, 1000), 30), "level": TerrainSource("level.obj")}
        return {kind: _measured(source, folder) for kind, source in sources.items()}


def _measured(source: TerrainSource, folder: Path) -> dict[str, float]:
    def ready() -> None:
        terrain = load_terrain(source, folder)
        height_patch(terrain, default_starts(terrain), np.zeros(2))

    began = time.perf_counter()
    ready()
    seconds = time.perf_counter() - began
    tracemalloc.start()  # in a second run, because it slows the first
    try:
        ready()
        return {"seconds": seconds, "peak_gigabytes": tracemalloc.get_traced_memory()[1] / 1e9}
    finally:
        tracemalloc.stop()
