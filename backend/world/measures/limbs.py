"""Limbs inside: parts of a body that are in a part of its own, other than their neighbours."""

from functools import lru_cache

import numpy as np

from ..body.bridge import Pose
from ..body.skeleton import HIPS, Skeleton
from ..geometry.arrays import Array
from .depths import find_overlaps
from .surface import Motion

INSIDE = 0.03  # metres


def own_depths(motion: Motion) -> Array:
    """Metres (F,) that any bone's surface is inside that of another which is not its neighbour, where over INSIDE."""
    overlaps = find_overlaps(motion, motion, -INSIDE, _strangers(motion.skeleton))
    depths, _ = overlaps.deepest(np.ones(len(overlaps.rows), bool), len(motion.points))
    return np.maximum(depths, 0.0)


@lru_cache(maxsize=8)
def _strangers(skeleton: Skeleton) -> Array:
    """(P, P) each pair of bones once, except neighbours: those that meet at a joint, or overlap in the rest pose."""
    count, parents = len(skeleton.names), skeleton.parent_index
    unturned = np.tile([1.0, 0.0, 0.0, 0.0], (1, count, 1))
    at_rest = Motion(skeleton, skeleton.rest[None], Pose(skeleton.rest[:1], skeleton.rest[HIPS, None], unturned), fps=1)
    are_neighbours = (parents[:, None] == parents) | (parents == np.arange(count)[:, None])
    are_neighbours[*find_overlaps(at_rest, at_rest, 0.0).joints] = True
    return np.triu(~are_neighbours, 1)
