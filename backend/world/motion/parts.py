"""Which of a figure's cones make up each part of a body."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..body.skeleton import Skeleton
from ..body.striking import striking_bones
from ..geometry.arrays import Array
from ..solver.cones import JOINT
from ..solver.figure import figure_of


class Parts(NamedTuple):
    flesh: Array
    torso: Array
    weapon: Array
    extent: float  # metres from the root, which no part passes


@lru_cache(maxsize=64)
def parts_of(skeleton: Skeleton) -> Parts:
    joints = figure_of(skeleton).cones[:, JOINT]
    flesh, extent = np.isin(joints, skeleton.flesh), (skeleton.reach + skeleton.radii).max() + 0.3 * skeleton.leg_length
    torso = np.flatnonzero(np.isin(joints, skeleton.torso))
    return Parts(np.flatnonzero(flesh), torso, np.flatnonzero(~flesh), float(extent))


@lru_cache(maxsize=512)
def cones_at(skeleton: Skeleton, joints: tuple[int, ...]) -> Array:
    """A joint names the bone that ends at it, and the one that begins there."""
    bones = [*joints, *skeleton.capsule_starts[list(joints)]]
    return np.flatnonzero(np.isin(figure_of(skeleton).cones[:, JOINT], bones))


@lru_cache(maxsize=512)
def striking_cones(skeleton: Skeleton, joint: int) -> Array:
    return np.flatnonzero(np.isin(figure_of(skeleton).cones[:, JOINT], striking_bones(skeleton, joint)))


def part_name(skeleton: Skeleton, cone: Array, point: Array, points: Array) -> str:
    """Of the joints at either end of a cone's bone, the one that is nearest to a point."""
    bone = int(cone[JOINT])
    ends = [bone, *skeleton.children[bone]]
    return skeleton.names[ends[int(np.linalg.norm(points[ends] - point, axis=1).argmin())]]
