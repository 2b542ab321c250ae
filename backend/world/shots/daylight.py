"""What the painter's training renders and its control frames must agree on: the sun, and the ground's pattern."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import smoothstep, unit

SUN = unit(np.array([0.45, 1.0, 0.3]))  # towards the sun
_OCTAVES = ((7.0, 0.55), (1.9, 0.35), (0.5, 0.25))  # metres across, and weight
_LATTICE = np.sin(np.arange(64 * 64.0) ** 2 * 12.9898).reshape(64, 64)


def grain(points: Array) -> Array:
    """Smooth noise, about -1 to 1, at the plan positions of world points (..., 3)."""
    total = np.zeros(points.shape[:-1])
    for size, weight in _OCTAVES:
        x, z = (
            (0.8 * points[..., 0] + 0.6 * points[..., 2]) / size,
            (0.8 * points[..., 2] - 0.6 * points[..., 0]) / size,
        )
        i, j, u, v = np.floor(x).astype(int), np.floor(z).astype(int), smoothstep(x % 1), smoothstep(z % 1)
        near, far = ((1 - u) * _LATTICE[i & 63, k & 63] + u * _LATTICE[(i + 1) & 63, k & 63] for k in (j, j + 1))
        total += weight * (near + v * (far - near))
    return total
