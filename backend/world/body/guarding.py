"""What a body holds up against a blow: its shield, or else its weapon, or else its forearms."""

from functools import lru_cache

import numpy as np

from ..geometry.arrays import Array
from .skeleton import Skeleton


@lru_cache(maxsize=64)
def guarding_bones(skeleton: Skeleton) -> Array:
    """The joints that carry it. A body that is not upright, or has no arms, has none."""
    if skeleton.shield_joint is not None:
        return np.array([skeleton.shield_joint])
    if skeleton.weapon_points:
        return np.arange(skeleton.flesh[-1] + 1, len(skeleton.names))
    if skeleton.is_long:
        return np.zeros(0, int)
    return np.array([joint for arm in skeleton.arms for joint in (arm.middle, arm.end)], int)
