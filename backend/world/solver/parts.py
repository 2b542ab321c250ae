"""Which of a figure's cones make up each part of a body, and which of them must stay out of each other."""

from functools import lru_cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from ..body.guarding import guarding_bones
from ..body.skeleton import HIPS, Skeleton
from ..body.striking import striking_bones
from ..geometry.arrays import Array
from .cones import JOINT, least_gap
from .figure import figure_of
from .placing import points_and_cones

_HIPS_STRAY = 0.3  # leg lengths that the hips may be from the root


class Parts(NamedTuple):
    """Rows of the figure's cones."""

    flesh: Array
    torso: Array
    weapon: Array
    guard: Array  # that take a blow in a guard
    extent: float  # metres from the root, which no part passes


def joints_of_cones(skeleton: Skeleton) -> Array:
    """The joint (S,) that carries each cone."""
    return figure_of(skeleton).cones[:, JOINT].astype(int)


@lru_cache(maxsize=64)
def parts_of(skeleton: Skeleton) -> Parts:
    joints = joints_of_cones(skeleton)
    is_flesh = np.isin(joints, skeleton.flesh)
    torso = np.flatnonzero(np.isin(joints, skeleton.torso))
    extent = (skeleton.reach + skeleton.radii).max() + _HIPS_STRAY * skeleton.leg_length
    guard = np.flatnonzero(np.isin(joints, guarding_bones(skeleton)))
    return Parts(np.flatnonzero(is_flesh), torso, np.flatnonzero(~is_flesh), guard, float(extent))


@lru_cache(maxsize=512)
def cones_at(skeleton: Skeleton, joints: tuple[int, ...]) -> Array:
    """The cones round some joints: those of the bone that ends at each, and of the one that begins there."""
    bones = [*joints, *skeleton.capsule_starts[list(joints)]]
    return np.flatnonzero(np.isin(joints_of_cones(skeleton), bones))


@lru_cache(maxsize=512)
def cones_of_bones(skeleton: Skeleton, bones: tuple[int, ...]) -> Array:
    """(S,) whether one of these joints carries each cone."""
    return np.isin(joints_of_cones(skeleton), bones)


@lru_cache(maxsize=512)
def striking_cones(skeleton: Skeleton, joint: int) -> Array:
    """The cones that deal a blow whose impact names this joint."""
    return np.flatnonzero(np.isin(joints_of_cones(skeleton), striking_bones(skeleton, joint)))


def part_name(skeleton: Skeleton, cone: Array, point: Array, points: Array) -> str:
    """Of the joints at either end of a cone's bone, the one that is nearest to a point. They are at `points`."""
    bone = int(cone[JOINT])
    ends = [bone, *skeleton.children[bone]]
    nearest = int(np.linalg.norm(points[ends] - point, axis=1).argmin())
    return skeleton.names[ends[nearest]]


@lru_cache(maxsize=64)
def neighbouring_bones(skeleton: Skeleton) -> tuple[tuple[int, int], ...]:
    """The pairs of bones that are meant to run into each other: they meet at a joint, or overlap at rest."""
    joints = joints_of_cones(skeleton)
    unturned = np.tile([1.0, 0.0, 0.0, 0.0], (len(skeleton.names), 1))
    _, at_rest = points_and_cones(figure_of(skeleton), np.zeros(3), skeleton.rest[HIPS].copy(), unturned)
    pairs = []
    for one, other in combinations(np.unique(joints).tolist(), 2):
        meet = skeleton.parents[other] in (one, skeleton.parents[one])
        if meet or least_gap(at_rest[joints == one], at_rest[joints == other], 0.0).metres < 0:
            pairs.append((one, other))
    return tuple(pairs)


@lru_cache(maxsize=64)
def own_pairs(skeleton: Skeleton) -> Array:
    """The pairs of cones (N, 2) that must stay out of each other, with those of the same two bones together.

    A foot that a pose folds through its own leg is left there, since pushing it out would flick it from one side to
    the other.
    """
    joints = joints_of_cones(skeleton)
    neighbours = set(neighbouring_bones(skeleton))
    pairs: list[tuple[int, int]] = []
    for one, other in combinations(np.unique(joints).tolist(), 2):
        if (one, other) not in neighbours and not _is_leg_and_its_foot(skeleton, one, other):
            pairs += product(np.flatnonzero(joints == one).tolist(), np.flatnonzero(joints == other).tolist())
    return np.array(pairs, np.int64).reshape(-1, 2)


def _is_leg_and_its_foot(skeleton: Skeleton, one: int, other: int) -> bool:
    """Whether one joint is part of a leg, and the other is part of the foot of that leg."""
    is_under = skeleton.ancestry
    return any(is_under[one, leg.upper] and is_under[other, leg.foot] for leg in skeleton.legs)
