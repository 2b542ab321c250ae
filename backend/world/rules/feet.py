"""Foot planting: a foot in contact holds its place, and steps to catch up when the body has moved too far from it."""

import numpy as np

from ..body.kinematics import knee_directions, place_feet, stand_on
from ..body.skeleton import HIPS, Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, UP, length
from ..terrain.clearance import sole_clearance
from ..terrain.terrain import Terrain
from .inertia import Follower, limited

# As shares of the leg's length.
_MAX_LAG = 0.3  # between a held toe and where the pose wants it
_SETTLED = 0.08  # a foot that is catching up may land once it is this close to the pose
_MAX_REACH_DOWN = 0.25
_SAG, _MAX_HIP_DROP = 0.06, 0.2

_BRAKING = 0.5  # share of its drift that a foot may always lose in a step
_STEP_HEIGHT = 0.6  # metres of lift per metre that a foot has still to catch up
_KNEE_SHARE = 0.75  # a foot's jolt is magnified at the knee, so the foot gets this share of the knee's limit
HOVER = 0.014  # metres: a foot that is not planted stays this far off the ground, so that it never drags
_HELD = 0.002  # metres: a foot further than this from its place is not planted


def plant(
    skeleton: Skeleton,
    terrain: Terrain,
    points: Array,
    raw: Array,
    toes: Follower,
    standing: Array,
    limits: Array,
) -> tuple[Array, Array]:
    """Plant the `standing` (N, legs) feet of `points` (N, P, 3), in place. Returns those that still stand, and hold.

    `raw` is the pose as the network gave it. A foot has inertia like any joint, by the `limits` (N, P, 1): it brakes
    just above the ground before it is planted, and leaves gradually.
    """
    size, now, posed = skeleton.leg_length, points.take(skeleton.toes, 1), raw.take(skeleton.toes, 1)
    limits = np.minimum(limits.take(skeleton.feet, 1).min(2), _KNEE_SHARE * limits.take(skeleton.leg_joints[1], 1))
    # The clips of a body that stands still would never stop a foot that is moving, and it would fly off.
    limits = np.maximum(limits, _BRAKING * toes.straying)
    wanted = np.where(standing[..., None], toes.points, posed + toes.next_lag)
    shifts = limited((toes.towards(wanted, limits, along=LEVEL) - posed) * LEVEL, 1.5 * _MAX_LAG * size)

    floor = now[..., 1] - sole_clearance(skeleton, terrain, points, (posed + shifts - now) * LEVEL)
    above = posed[..., 1] - floor
    standing = standing & (above < _MAX_REACH_DOWN * size)
    still = standing & (length((posed + shifts - toes.points) * LEVEL)[..., 0] < _HELD)
    lowest = floor + HOVER * ~still
    stepping = np.maximum(wanted[..., 1], floor + np.minimum(_STEP_HEIGHT * length(shifts)[..., 0], 0.15 * size))
    height = toes.towards(np.where(standing, lowest, stepping)[..., None], limits, along=UP)[..., 1]
    shifts[..., 1] = np.maximum(height, lowest) - posed[..., 1]

    # The hips sink for low ground, but hardly for a trailing foot: that one lifts instead, or a run would squat.
    sag = np.minimum(_SAG * size + above.max(1, where=standing, initial=0.0), _MAX_HIP_DROP * size)
    sag = np.maximum(sag - np.maximum(raw[:, HIPS, 1] - points[:, HIPS, 1], 0.0), 0.0)
    stand_on(skeleton, points, posed + shifts - now, standing, knee_directions(skeleton, raw), sag[:, None])
    placed = points.take(skeleton.toes, 1)
    reached = length(placed - posed - shifts)[..., 0] < _HELD
    return standing & (reached | ~still), still & reached & (placed[..., 1] - floor < _HELD)


def bearing_feet(toes: Follower, posed: Array, stood: Array, contact: Array, size: Array) -> Array:
    """Which feet (N, legs) hold their place on this step. With a smaller `size` (N, 1), a foot steps sooner."""
    lag = length((toes.points - posed) * LEVEL)[..., 0]
    landing = length(toes.next_lag * LEVEL)[..., 0] < _SETTLED * size
    standing = contact & np.where(stood, lag < _MAX_LAG * size, landing)
    # A foot that has lagged too far waits, while it can, for another to come down.
    waiting = contact & stood & (lag < 1.4 * _MAX_LAG * size) & (lag == lag.min(1, keepdims=True))
    return np.where(standing.any(1, keepdims=True), standing, waiting)


def replant(skeleton: Skeleton, terrain: Terrain, points: Array, toes: Array, planted: Array) -> None:
    """Put the `planted` (N, legs) feet of `points` back on the ground at `toes` (N, legs, 3), in place."""
    shifts = (toes - points[:, skeleton.toes]) * [1.0, 0.0, 1.0] * planted[..., None]
    soles = sole_clearance(skeleton, terrain, points, shifts)
    shifts[..., 1] = np.where(planted & (soles < _MAX_REACH_DOWN * skeleton.leg_length), -soles, 0.0)
    place_feet(skeleton, points, shifts, _MAX_HIP_DROP * skeleton.leg_length)
