"""Distances between the capsules of two bodies."""

import numpy as np

from .rotations import Array, dot, length
from .skeleton import Skeleton


def closest_between(a0: Array, a1: Array, b0: Array, b1: Array) -> Array:
    """The shortest vectors (..., 3) from segments b0-b1 to segments a0-a1."""
    a, b, apart = a1 - a0, b1 - b0, a0 - b0
    aa, bb, ab = np.maximum(dot(a, a), 1e-12), np.maximum(dot(b, b), 1e-12), dot(a, b)
    on_a = np.clip((ab * dot(b, apart) - bb * dot(a, apart)) / np.maximum(aa * bb - ab**2, 1e-12), 0, 1)
    on_b = np.clip((ab * on_a + dot(b, apart)) / bb, 0, 1)
    on_a = np.clip((ab * on_b - dot(a, apart)) / aa, 0, 1)
    return apart + on_a * a - on_b * b


def capsule_gaps(
    one: Skeleton, one_points: Array, one_joints: Array, other: Skeleton, other_points: Array, other_joints: Array
) -> Array:
    """Metres (..., J, K) between the surfaces of the capsules that end at those joints; negative where they overlap."""
    a0, a1 = (one_points[..., joints, None, :] for joints in (one.capsule_starts[one_joints], one_joints))
    b0, b1 = (other_points[..., None, joints, :] for joints in (other.capsule_starts[other_joints], other_joints))
    return length(closest_between(a0, a1, b0, b1))[..., 0] - one.radii[one_joints, None] - other.radii[other_joints]
