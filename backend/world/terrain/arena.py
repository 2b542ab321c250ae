"""Generated rolling ground, for training and for the example fights."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import length, unit
from .terrain import Terrain

_WAVELENGTHS = (38.0, 27.0, 19.0, 13.0, 9.0, 6.0, 4.0)  # metres


def rolling_arena(seed: int, slope: float, size: float = 96.0, cell: float = 0.75) -> Terrain:
    """A square of hills, `size` metres wide, on which 95% of the ground is no steeper than `slope` degrees."""
    random = np.random.default_rng(seed)
    side = np.linspace(-size / 2, size / 2, round(size / cell) + 1)
    x, z = np.meshgrid(side, side)
    heights = np.zeros_like(x)
    for wavelength in _WAVELENGTHS * 2:
        angle, phase = random.uniform(0, 2 * np.pi, 2)
        distance = x * np.cos(angle) + z * np.sin(angle)
        heights += random.uniform(0.4, 1) * wavelength**1.4 * np.sin(2 * np.pi * distance / wavelength + phase)
    steepness = np.percentile(np.hypot(*np.gradient(heights, side[1] - side[0])), 95)
    return Terrain.from_heights((heights - heights.min()) * np.tan(np.radians(slope)) / steepness, (size, size))


def with_obstacles(terrain: Terrain, seed: int, count: int = 150) -> Terrain:
    """An arena with rocks, walls and pits around its middle, far enough apart that there is always a way round."""
    random = np.random.default_rng(seed)
    vertices = terrain.vertices.copy()
    placed: list[tuple[Array, float]] = []
    for _ in range(count):
        centre = random.uniform(-26, 26, 2)
        radius = random.uniform(0.6, 1.6)
        half = max(random.uniform(-1.5, 3.5), 0)  # metres from the centre to each end of a wall; 0 makes it round
        if all(np.hypot(*(centre - other)) > size + radius + half + 3.5 for other, size in placed):
            placed.append((centre, radius + half))
            along = unit(random.normal(size=2))
            offset = vertices[:, ::2] - centre
            inside = length(offset - np.clip(offset @ along, -half, half)[:, None] * along)[:, 0] < radius
            vertices[inside, 1] += random.uniform(1.8, 4.0) * random.choice([1, 1, -1])
    return Terrain(vertices, terrain.triangles)
