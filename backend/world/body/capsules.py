"""Distances between the capsules of two bodies, and keeping one out of the other."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, clamp, dot, length, unit
from .skeleton import ROOT, Skeleton

_GIVE = 0.03  # metres of overlap that are left, so that a blow which pushes a body stays in touch with it
_MAX_SHOVE = 0.3  # metres a step


def closest_between(a0: Array, a1: Array, b0: Array, b1: Array) -> Array:
    """The shortest vectors (..., 3) from segments b0-b1 to segments a0-a1."""
    a = a1 - a0
    b = b1 - b0
    apart = a0 - b0
    aa = np.maximum(dot(a, a), 1e-12)
    bb = np.maximum(dot(b, b), 1e-12)
    ab = dot(a, b)
    on_a = clamp((ab * dot(b, apart) - bb * dot(a, apart)) / np.maximum(aa * bb - ab**2, 1e-12), 0, 1)
    on_b = clamp((ab * on_a + dot(b, apart)) / bb, 0, 1)
    on_a = clamp((ab * on_b - dot(a, apart)) / aa, 0, 1)
    return apart + on_a * a - on_b * b


def capsule_gaps(
    one: Skeleton, one_points: Array, one_joints: Array, other: Skeleton, other_points: Array, other_joints: Array
) -> Array:
    """Metres (..., J, K) between the surfaces of the capsules that end at those joints; negative where they overlap."""
    a0, a1 = (one_points[..., joints, None, :] for joints in (one.capsule_starts[one_joints], one_joints))
    b0, b1 = (other_points[..., None, joints, :] for joints in (other.capsule_starts[other_joints], other_joints))
    return length(closest_between(a0, a1, b0, b1))[..., 0] - one.radii[one_joints, None] - other.radii[other_joints]


def torso_overlap(one: Skeleton, one_points: Array, other: Skeleton, other_points: Array) -> Array:
    """Metres (..., torso, flesh) by which each capsule of one body's torso is inside each of the other's."""
    return -capsule_gaps(one, one_points, one.torso, other, other_points, other.flesh)


def may_overlap(one: Skeleton, one_points: Array, other: Skeleton, other_points: Array) -> Array:
    """(N,) false where the box round one body's torso touches the box round none of the other's capsules."""
    torso = one_points.take(np.concatenate([one.torso, one.capsule_starts[one.torso]]), 1)
    ends = other_points.take(other.flesh, 1), other_points.take(other.capsule_starts[other.flesh], 1)
    apart = np.maximum(np.minimum(*ends) - torso.max(1)[:, None], torso.min(1)[:, None] - np.maximum(*ends))
    return (length(np.maximum(apart, 0))[..., 0] < other.radii[other.flesh] + one.radii[one.torso].max()).any(1)


def shove(one: Skeleton, one_points: Array, other: Skeleton, other_points: Array) -> Array:
    """The level move (3,) that takes one body's torso out of the other body, as far as one step allows."""
    away = unit((one_points[ROOT] - other_points[ROOT]) * LEVEL)
    move = np.zeros(3)
    for _ in range(4):
        overlap = torso_overlap(one, one_points + move, other, other_points) - _GIVE
        if overlap.max() <= 0:
            break
        own, theirs = np.unravel_index(overlap.argmax(), overlap.shape)
        a = one.torso[own]
        b = other.flesh[theirs]
        ends = (one_points[[one.capsule_starts[a], a]] + move, other_points[[other.capsule_starts[b], b]])
        # Leaning away from the other's root decides the matter when a capsule comes down from straight above.
        out = unit(closest_between(*ends[0], *ends[1])) * LEVEL + 0.4 * away
        move += unit(out) * overlap.max() / min(max(float(length(out)[0]), 0.85), 1.0)
    return move * min(1.0, _MAX_SHOVE / max(float(length(move)[0]), 1e-9))
