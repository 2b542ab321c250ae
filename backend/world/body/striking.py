"""Which bones strike together."""

from functools import lru_cache

import numpy as np

from ..geometry.arrays import Array
from .neck import neck_of
from .skeleton import HIPS, Skeleton


@lru_cache(maxsize=512)
def striking_bones(skeleton: Skeleton, joint: int) -> Array:
    """For the joint that an impact names: a blade, or the whole of a head, a hand, a foot or the end of a tail."""
    start = int(skeleton.capsule_starts[joint])
    if joint not in skeleton.flesh:
        return np.array([start, joint])
    bases = [neck_of(skeleton).head, *(limb.end for limb in skeleton.limbs)]
    base = next((each for each in bases if skeleton.ancestry[joint, each]), None)
    behind = [
        each for each in (skeleton.capsule_starts[start], start) if skeleton.rest[each, 2] < skeleton.rest[HIPS, 2]
    ]
    if base is None and joint in skeleton.torso and behind:
        base = behind[0]
    whole = [joint] if base is None else np.intersect1d(skeleton.subtrees[base], skeleton.flesh)
    return np.union1d([start, joint], whole)
