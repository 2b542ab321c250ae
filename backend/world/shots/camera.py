"""Cameras in the state's axes."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import UP, cross, unit

NEAR, FAR = 0.1, 1000.0  # metres
FIELD_OF_VIEW = 38.0  # degrees, vertical


@dataclass(frozen=True)
class Camera:
    eye: Array  # (3,) metres
    axes: Array  # (3, 3) columns: right, up, backwards
    projection: Array  # (4, 4) from the camera's frame to OpenGL clip space

    @classmethod
    def looking(
        cls, eye: Array, target: Array, aspect: float, degrees: float = FIELD_OF_VIEW, far: float = FAR
    ) -> "Camera":
        """An upright camera with a vertical field of view of `degrees`. `aspect` is width over height."""
        back = unit(eye - target)
        right = unit(cross(UP, back))
        focal = 1 / np.tan(np.radians(degrees) / 2)
        projection = np.diag([focal / aspect, focal, (far + NEAR) / (NEAR - far), 0.0])
        projection[2, 3], projection[3, 2] = 2 * far * NEAR / (NEAR - far), -1.0
        return cls(eye, np.stack([right, cross(back, right), back], axis=-1), projection)
