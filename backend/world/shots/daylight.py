"""What the painter's training renders and its control frames must agree on: the sun, and the ground's pattern."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import smoothstep, unit

SUN = unit(np.array([0.45, 1.0, 0.3]))  # towards the sun
_OCTAVES = ((7.0, 0.55), (1.9, 0.35), (0.5, 0.25))  # metres across, and weight
_SIDE = 64  # lattice points, after which the pattern repeats
_LATTICE = np.sin(np.arange(_SIDE**2, dtype=float) ** 2 * 12.9898).reshape(_SIDE, _SIDE)


def grain(points: Array) -> Array:
    """Smooth noise, about -1 to 1, at the plan positions of world points (..., 3)."""
    total = np.zeros(points.shape[:-1])
    for size, weight in _OCTAVES:
        # The lattice is turned, so that its lines do not follow the world's axes.
        x = (0.8 * points[..., 0] + 0.6 * points[..., 2]) / size
        z = (0.8 * points[..., 2] - 0.6 * points[..., 0]) / size
        row = np.floor(z).astype(int)
        near = _along_row(x, row)
        far = _along_row(x, row + 1)
        total += weight * (near + smoothstep(z % 1) * (far - near))
    return total


def _along_row(x: Array, row: Array) -> Array:
    """Blend the lattice's values on either side of `x`, in each `row`."""
    column = np.floor(x).astype(int)
    share = smoothstep(x % 1)
    left = _LATTICE[column % _SIDE, row % _SIDE]
    right = _LATTICE[(column + 1) % _SIDE, row % _SIDE]
    return (1 - share) * left + share * right
