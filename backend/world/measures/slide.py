"""Slide: how fast the soles move along the ground while they are on it, or nearly."""

import numpy as np

from ..body.skeleton import ROOT
from ..geometry.arrays import Array
from ..geometry.rotations import length, rotate, transposed
from ..terrain.drift import carried_to_next
from ..terrain.terrain import Terrain
from .skin import Balls, balls_of, nearest_to_ground
from .surface import Motion, Surface

FADE_HEIGHT = 0.025  # metres. A sole counts less and less up to here, so there is no height to hover just above.


def sole_speeds(motion: Motion, terrain: Terrain) -> tuple[Array, Array]:
    """Each sole's level speed (F - 1, legs) in metres a second, and its weight from 0 to 1.

    Every low point of the foot is followed to the next frame. So a foot that rolls from heel to toe does not slide,
    and one that twists round a held toe does.
    """
    skeleton = motion.skeleton
    feet = [balls_of(skeleton, tuple(skeleton.subtrees[leg.end].tolist())) for leg in skeleton.legs]
    runs = [[_sole(surface, balls, terrain) for balls in feet] for surface in motion.surfaces(overlap=1)]
    metres, weights = np.concatenate([np.zeros((len(feet), 2, 0)), *runs], axis=2).transpose(1, 2, 0)
    return metres * motion.fps, weights


def sole_speeds_on_frames(motion: Motion, terrain: Terrain) -> Array:
    """(F, 2, legs) those speeds and weights on the way to each frame. They are 0 on the first."""
    return np.pad(np.stack(sole_speeds(motion, terrain), axis=1), ((1, 0), (0, 0), (0, 0)))


def _sole(surface: Surface, balls: Balls, terrain: Terrain) -> tuple[Array, Array]:
    """Return how far a sole moves along the ground between frames, in metres, and how firmly it stands, 0 to 1."""
    lowest, heights = nearest_to_ground(surface, balls, terrain)
    turns = surface.turns[:, balls.cones]
    anchors = surface.ends[:, balls.cones, 0]
    moved = anchors[1:] + rotate(turns[1:] @ transposed(turns[:-1]), (lowest - anchors)[:-1]) - lowest[:-1]
    if terrain.movers:
        moved -= carried_to_next(surface.set_under(terrain), lowest[:-1], surface.points[:-1, ROOT, 1:2]) - lowest[:-1]
    weights = 2 - 2 ** np.clip((heights[:-1] + heights[1:]) / 2 / FADE_HEIGHT, 0, 1)
    metres = (length(moved[..., ::2])[..., 0] * weights).sum(1) / np.maximum(weights.sum(1), 1e-12)
    return metres, weights.max(1, initial=0.0)


def slide(speeds: Array, weights: Array) -> float:
    """Metres a second."""
    return float((speeds * weights).sum() / weights.sum()) if weights.any() else 0.0
