"""Makes clips that loop run smoothly round, and gives a gait the speed and the phase that its feet show."""

import numpy as np

from ...geometry.arrays import Array
from ...geometry.rotations import LEVEL, length, matrix_from, quaternion_from, slerp, transposed, unit
from ..skeleton import Skeleton
from .postures import Posture

# In leg lengths.
_TOUCHING = 0.04  # over a foot's lowest height, within which it is surely on the ground
_NEAR_GROUND = 0.12  # the same for one that may be. A rigid foot dips by that much where the artist bent its toes
_SLOWEST = 0.15  # each second. Feet that move less do not step
_TRAVELS = 0.2  # that the hips cover in one cycle, if the clip has root motion
_ASIDE = 0.3  # of a gait's main direction. A smaller part of its velocity is only sway


def closed(posture: Posture) -> Posture:
    """Return the loop without its net travel, and with any mismatch between its ends spread over its length."""
    return Posture.of(posture.skeleton, closed_places(posture.hips), closed_rotations(posture.rotations))


def closed_places(places: Array) -> Array:
    """Return places (F, ..., 3) whose last equals their first."""
    shares = np.linspace(0, 1, len(places)).reshape(-1, *[1] * (places.ndim - 1))
    return places + shares * (places[0] - places[-1])


def closed_rotations(rotations: Array) -> Array:
    """Return quaternions (F, N, 4) whose last equal their first."""
    turns = matrix_from(rotations)
    mismatch = quaternion_from(turns[0] @ transposed(turns[-1]))
    shares = np.linspace(0, 1, len(rotations))[:, None, None]
    corrections = slerp(np.array([1.0, 0.0, 0.0, 0.0]), mismatch[None], shares)
    return quaternion_from(matrix_from(corrections) @ turns)


def begun_at(values: Array, row: int) -> Array:
    """Return a closed loop's samples (F, ...) from another `row` on, once round and back to that row."""
    return values[(np.arange(len(values)) + row) % (len(values) - 1)]


def gait_velocity(posture: Posture, seconds: float) -> Array:
    """Return the metres a second (3,) at which a gait's standing feet stay put, or 0 if it does not step.

    Root motion gives only the direction, since its speed is often tuned for a game and lets the feet slide.
    """
    skeleton = posture.skeleton
    points = closed(posture).points[:-1]
    toes = points[:, skeleton.toes] * LEVEL
    pushes = (np.roll(toes, 1, axis=0) - np.roll(toes, -1, axis=0)) / 2 * len(points) / seconds
    heights = _foot_heights(skeleton, points)
    travel = (posture.hips[-1] - posture.hips[0]) * LEVEL
    has_root_motion = length(travel)[0] > _TRAVELS * skeleton.leg_length
    way = travel if has_root_motion else np.median(pushes[heights < _TOUCHING], axis=0)
    direction = unit(way * (np.abs(way) > _ASIDE * np.abs(way).max()))
    speeds = pushes @ direction
    if np.median(speeds[heights < _TOUCHING]) > _SLOWEST * skeleton.leg_length:
        return direction * np.median(speeds[(heights < _NEAR_GROUND) & (speeds > 0)])
    return travel / seconds if has_root_motion else np.zeros(3)


def low_feet(skeleton: Skeleton, points: Array) -> Array:
    """Return which feet (F, legs) are low enough to be on the ground."""
    return _foot_heights(skeleton, points) < _NEAR_GROUND


def left_foot_leading(posture: Posture, velocity: Array) -> int:
    """Return the row of a closed gait on which the left foot is furthest ahead of the right, where all gaits begin."""
    leads = posture.points[:-1, posture.skeleton.toes] @ velocity
    return int((leads[:, 0] - leads[:, 1]).argmax())


def _foot_heights(skeleton: Skeleton, points: Array) -> Array:
    """Return the leg lengths (F, legs) by which each foot is over the lowest that it comes in the clip."""
    heights = (points[:, skeleton.feet, 1] - skeleton.rest[skeleton.feet, 1]).min(2)
    return (heights - heights.min(0)) / skeleton.leg_length
