"""Finds how far a clip turns, whether it goes round by itself or steps in place for a game to turn it."""

import math

import numpy as np

from ...world.body.skeleton import ROOT, Skeleton
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import LEVEL, bearing, cross, dot, transposed, yaw_matrix

LEAST_TURN = math.radians(20)


def with_turn(skeleton: Skeleton, points: Array) -> tuple[Array, Array]:
    """The points (F, P, 3) of a body that goes round, and its root's yaw (F,), which is 0 for one that does not."""
    left, right = (points[:, leg.upper] for leg in skeleton.legs[:2])
    headings = np.unwrap(bearing(left - right))
    if abs(net := headings[-1] - headings[0]) >= LEAST_TURN:
        return points, net * np.maximum.accumulate(np.clip((headings - headings[0]) / net, 0, 1))
    # Otherwise the ground turns under it, and carries the standing feet along.
    local = points - points[:, ROOT, None]
    toes = local[:, skeleton.toes]
    arms, moves = toes[1:] * LEVEL, np.diff(toes, axis=0)
    standing = toes[1:, :, 1] <= np.percentile(toes[..., 1], 35, axis=0)
    rate = -cross(arms, moves)[standing, 1].sum() / max(dot(arms, arms)[standing].sum(), 1e-9)
    yaws = rate * np.arange(len(points)) * (abs(rate) * len(points) >= LEAST_TURN)
    return points[:, ROOT, None] + local @ transposed(yaw_matrix(yaws)), yaws
