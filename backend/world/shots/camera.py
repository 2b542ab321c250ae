"""Cameras in the state's axes, and one that follows a fight."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import UP, bearing, cross, length, unit, yaw_matrix
from ..state import HUNTER, MONSTER
from ..terrain.terrain import Terrain

NEAR, FAR = 0.1, 1000.0  # metres
_CLIMB_STEPS = 24  # of half a metre, to see over a wall
_FIELD_OF_VIEW = 38.0  # degrees, vertical


@dataclass(frozen=True)
class Camera:
    eye: Array  # (3,) metres
    axes: Array  # (3, 3) columns: right, up, backwards
    projection: Array  # (4, 4) from the camera's frame to OpenGL clip space

    @classmethod
    def looking(
        cls, eye: Array, target: Array, aspect: float, degrees: float = _FIELD_OF_VIEW, far: float = FAR
    ) -> "Camera":
        """An upright camera with a vertical field of view of `degrees`. `aspect` is width over height."""
        back = unit(eye - target)
        right = unit(cross(UP, back))
        focal = 1 / np.tan(np.radians(degrees) / 2)
        projection = np.diag([focal / aspect, focal, (far + NEAR) / (NEAR - far), 0.0])
        projection[2, 3], projection[3, 2] = 2 * far * NEAR / (NEAR - far), -1.0
        return cls(eye, np.stack([right, cross(back, right), back], axis=-1), projection)


def follow_cameras(points: tuple[Array, ...], terrain: Terrain, fps: float, aspect: float) -> list[Camera]:
    """One camera per frame of both bodies' points (F, P, 3): beside the pair, framing both, above the ground."""
    monster, hunter = points[MONSTER][:, 0], points[HUNTER][:, 0]
    everything = np.concatenate(points, axis=1)
    middle = _smooth(0.5 * (monster + hunter), 0.5 * fps) + 1.45 * UP
    yaw = _smooth(np.unwrap(bearing(hunter - monster))[:, None], 1.5 * fps)[:, 0] + np.radians(70)
    away = unit(yaw_matrix(yaw)[..., 2] + 0.25 * UP)
    # The tail's tip may leave the frame; holding all of it in view would make the hunter tiny.
    spread = np.maximum(0.5 * length(hunter - monster) + 2.5, 0.62 * length(everything - middle[:, None]).max(1))
    eyes = middle + away * _smooth(spread, 0.7 * fps) / (np.tan(np.radians(_FIELD_OF_VIEW) / 2) * min(aspect, 1.45))

    lift = np.zeros(len(eyes))
    for share in (0.4, 0.6, 0.8, 1.0):
        along = middle + share * (eyes - middle)
        blocked = terrain.ground(along, middle[:, 1]).height + 1.0 - along[:, 1]
        lift = np.fmax(lift, blocked / share)
    for _ in range(_CLIMB_STEPS):
        lift += 0.5 * terrain.walls.crossed(middle, eyes + lift[:, None] * UP - 0.5 * UP)
    # Held for a while either side before it is smoothed, so that the camera rises early and never jumps.
    hold = round(0.6 * fps)
    lift = np.lib.stride_tricks.sliding_window_view(np.pad(lift, hold, mode="edge"), 2 * hold + 1).max(1)
    eyes[:, 1] += _smooth(lift[:, None], 0.3 * fps)[:, 0]
    every = Camera.looking(eyes, middle, aspect)
    return [Camera(eye, axes, every.projection) for eye, axes in zip(eyes, every.axes, strict=True)]


def _smooth(rows: Array, sigma: float) -> Array:
    """Gaussian filter down the first axis of (F, K); `sigma` is in rows."""
    reach = int(3 * sigma) + 1
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    padded = np.pad(rows, ((reach, reach), (0, 0)), mode="edge")
    return np.stack([np.convolve(column, kernel / kernel.sum(), mode="valid") for column in padded.T], axis=1)
