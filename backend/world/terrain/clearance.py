"""How far a body's surfaces are from the ground. Points are (N, P, 3), in the world, with the root first."""

import numpy as np

from ..body.skeleton import ROOT, Skeleton
from ..geometry.arrays import Array
from .terrain import Terrain


def heights_over_ground(terrain: Terrain, points: Array, radii: Array, root: Array) -> Array:
    """Metres (N, K) that spheres at `points` (N, K, 3) can sink before they touch; infinite over a hole."""
    ground = terrain.ground_for_body(points, root[:, 1:2])
    # A sphere touches a slope off to one side, so it rests higher than its radius. The limit is for cliff faces.
    heights = points[..., 1] - ground.height - radii / np.maximum(ground.normal[..., 1], 0.7)
    return np.fmin(heights, np.inf)


def walkable_heights(terrain: Terrain, points: Array, radii: Array, root: Array) -> Array:
    """As `heights_over_ground`, but blind to ground so high above the root that it must be the top of a wall."""
    heights = heights_over_ground(terrain, points, radii, root)
    away = points - root[:, None]
    ground_rise = away[..., 1] - radii - heights
    return np.where(ground_rise > 0.6 + np.hypot(away[..., 0], away[..., 2]), np.inf, heights)


def joint_clearance(skeleton: Skeleton, terrain: Terrain, points: Array) -> Array:
    """Metres (N, P) between the ground and the capsule that ends at each point; negative under the ground."""
    starts = points[:, skeleton.capsule_starts]
    samples = np.concatenate([starts, (starts + points) / 2, points], axis=1)
    heights = heights_over_ground(terrain, samples, np.tile(skeleton.radii, 3), points[:, ROOT])
    clearance = heights.reshape(len(points), 3, -1).min(1)
    clearance[:, ROOT] = np.inf
    return clearance


def sole_clearance(skeleton: Skeleton, terrain: Terrain, points: Array, shifts: Array | None = None) -> Array:
    """Metres (N, legs) from the ground up to the lowest part of each foot, were it moved by `shifts` (N, legs, 3)."""
    feet = points.take(skeleton.feet, 1) + (0.0 if shifts is None else shifts[:, :, None])
    radii = skeleton.thickness[skeleton.feet.ravel()]
    heights = walkable_heights(terrain, feet.reshape(len(points), len(radii), 3), radii, points[:, ROOT])
    return heights.reshape(feet.shape[:-1]).min(2)
