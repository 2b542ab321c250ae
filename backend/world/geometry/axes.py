"""The one place that converts between Blender's axes (Z up) and the state's (Y up).

Blender's (x, y, z) is the state's (x, z, -y). A heading about Blender's +Z is the same angle about the state's +Y.
"""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array

_TO_STATE = np.array([[1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, -1.0, 0.0]])


def to_state(points: ArrayLike) -> Array:
    return np.asarray(points, float) @ _TO_STATE.T


def to_blender(points: ArrayLike) -> Array:
    return np.asarray(points, float) @ _TO_STATE


def rotation_to_state(matrices: Array) -> Array:
    return _TO_STATE @ matrices @ _TO_STATE.T
