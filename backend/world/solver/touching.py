"""Bodies against each other: how far a trunk must move to get out of another, and where a swing first touches."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..body.skeleton import ROOT, Skeleton
from ..geometry.arrays import Array
from .compiling import compiled
from .vectors import Vec, add, level, mix, nearest_points, put, size, sub, times, unit, vec

_SWEEP = 0.06  # metres that a striking part moves between two looks


class Capsules(NamedTuple):
    joints: Array  # (K, 2) at which each starts and ends
    radii: Array


@lru_cache(maxsize=256)
def capsules_of(skeleton: Skeleton, joints: tuple[int, ...]) -> Capsules:
    ends = np.array(joints, np.int64)
    return Capsules(np.c_[skeleton.capsule_starts[ends], ends].astype(np.int64), skeleton.radii[ends])


@compiled
def way_out(own: Capsules, points: Array, other: Capsules, theirs: Array, margin: float) -> Vec:
    """The level move that leaves `margin` metres between one body's capsules and another's."""
    away, move = unit(level(sub(vec(points, ROOT), vec(theirs, ROOT)))), (0.0, 0.0, 0.0)
    for _ in range(4):
        deepest, out = 0.0, away
        for a in range(len(own.radii)):
            a0, a1 = add(vec(points, own.joints[a, 0]), move), add(vec(points, own.joints[a, 1]), move)
            for b in range(len(other.radii)):
                here, there = nearest_points(a0, a1, vec(theirs, other.joints[b, 0]), vec(theirs, other.joints[b, 1]))
                depth = own.radii[a] + other.radii[b] + margin - size(sub(here, there))
                if depth > deepest:
                    deepest, out = depth, sub(here, there)
        if deepest < 1e-3:
            break
        # Leaning away from the other's root decides the matter when a capsule comes down from straight above.
        move = add(move, times(unit(add(level(unit(out)), times(away, 0.4))), deepest))
    return move


@compiled
def near_flesh(flesh: Capsules, points: Array, start: Vec, end: Vec, within: float) -> Array:
    """(K, 7) the ends and the radius of each capsule that comes `within` metres of a segment."""
    found, count = np.empty((len(flesh.radii), 7)), 0
    for index in range(len(flesh.radii)):
        a, b = vec(points, flesh.joints[index, 0]), vec(points, flesh.joints[index, 1])
        here, there = nearest_points(start, end, a, b)
        if size(sub(here, there)) < flesh.radii[index] + within:
            put(found, count, (*a, *b, flesh.radii[index]))
            count += 1
    return found[:count]


@compiled
def first_touch(
    edge: Capsules, was: Array, now: Array, flesh: Capsules, theirs_was: Array, theirs: Array, within: float
) -> tuple[int, float, Vec, Vec, Vec]:
    """Sweeps the one capsule of `edge` from the points that it `was` on to those of `now`.

    Returns the joint that it first touches, or -1; the share of the step that has passed; the point and the normal
    there; and how far the edge moves against that part in a step.
    """
    base, tip = edge.joints[0, 0], edge.joints[0, 1]
    first, last = sub(vec(was, tip), vec(was, base)), sub(vec(now, tip), vec(now, base))
    looks = min(math.ceil(size(sub(vec(now, tip), vec(was, tip))) / _SWEEP) + 1, 64)
    for look in range(1, looks + 1):
        share = look / looks
        start = mix(vec(was, base), vec(now, base), share)
        end = add(start, times(unit(mix(first, last, share)), size(last)))
        touched, least, point, normal, moved = -1, within, start, start, start
        for index in range(len(flesh.radii)):
            a, b = flesh.joints[index, 0], flesh.joints[index, 1]
            part = mix(vec(theirs_was, a), vec(theirs, a), share), mix(vec(theirs_was, b), vec(theirs, b), share)
            here, there = nearest_points(start, end, part[0], part[1])
            gap = size(sub(here, there)) - edge.radii[0] - flesh.radii[index]
            if gap < least:
                touched, least, normal = b, gap, unit(sub(here, there))
                point, out = (
                    add(there, times(normal, flesh.radii[index])),
                    size(sub(here, start)) / max(size(last), 1e-9),
                )
                moved = mix(sub(vec(now, base), vec(was, base)), sub(vec(now, tip), vec(was, tip)), out)
                moved = sub(moved, sub(vec(theirs, b), vec(theirs_was, b)))
        if touched >= 0:
            return touched, share, point, normal, moved
    return -1, 1.0, first, first, first
