"""Poses extras between their steps. The steps are joined by a curve, and the legs then reach for planted feet."""

from typing import NamedTuple

import numpy as np

from ..body.bridge import Pose
from ..body.performers.postures import Posture
from ..body.skeleton import ROOT
from ..geometry.arrays import Array
from ..geometry.rotations import dot, rotate, transposed, wrap, yaw_matrix
from .battle import Battle, TroopMotion, posture_from, turn_columns
from .many_postures import ManyPostures

_AROUND = np.arange(-1, 3)  # the steps through which the curve goes, from the one before a moment


class ExtraPoses(NamedTuple):
    """K poses of one troop. The posture has the world's directions, but its own root and its body's own size."""

    posture: Posture
    roots: Array  # (K, 3)
    yaws: Array
    sizes: Array

    @property
    def points(self) -> Array:
        """(K, P, 3) in the world."""
        return self.roots[:, None] + self.sizes[:, None, None] * self.posture.points

    def pose(self, is_sized: bool = True) -> Pose:
        """As a named fighter's is, for a skeleton of each extra's size or else of the body's own."""
        posture, facing = self.posture, yaw_matrix(self.yaws)
        turns = posture.turns.copy()
        turns[:, ROOT] = facing
        rotations = Posture(posture.skeleton, posture.hips, turns).rotations
        rotations[:, ROOT] = 0.0
        rotations[:, ROOT, 0], rotations[:, ROOT, 2] = np.cos(self.yaws / 2), np.sin(self.yaws / 2)
        hips = rotate(transposed(facing), posture.hips)
        return Pose(self.roots, hips * self.sizes[:, None] if is_sized else hips, rotations)


def poses_at(battle: Battle, troop: TroopMotion, steps: Array, rows: Array) -> ExtraPoses:
    """Each of a troop's `rows` (K,) at its own fractional step (K,). Before and after the battle it holds its pose."""
    skeleton, who = troop.body.skeleton, troop.members[rows]
    steps = np.clip(steps, 0, len(battle.roots) - 1)
    around = np.clip(steps.astype(int) + _AROUND[:, None], 0, len(battle.roots) - 1)
    shares = steps % 1
    weights = _curve_weights(shares)

    roots = battle.roots[around, who]
    yaws = battle.yaws[around, who].astype(float)
    root = _mixed(weights, roots)
    yaw = yaws[1] + _mixed(weights, wrap(yaws - yaws[1]))
    turns = troop.turns[around, rows].astype(np.float32)
    turns *= np.where(dot(turns, turns[1]) < 0, np.float32(-1), np.float32(1))
    turn = _mixed(weights.astype(np.float32), turns)

    sizes = battle.sizes[who]
    ankles = troop.ankles[around, rows] + ((roots - root) / sizes[:, None])[:, :, None]
    was_down, is_down = troop.planted[around[1:3], rows]
    along, upwards = _foot_shares(shares[:, None], was_down, is_down)
    grounded = ankles[1] + np.stack([along, upwards, along], axis=-1) * (ankles[2] - ankles[1])
    goals = np.where((was_down | is_down)[..., None], grounded, _mixed(weights, ankles))
    for number, leg in enumerate(skeleton.legs):
        foot = np.unique(turn_columns(skeleton)[skeleton.subtrees[leg.end]])
        first, last = turns[1:3, :, foot]
        straight = first + along[:, number, None, None] * (last - first)
        turn[:, foot] = np.where((was_down | is_down)[:, number, None, None], straight, turn[:, foot])

    posture = posture_from(skeleton, _mixed(weights, troop.hips[around, rows]), turn)
    (between,) = ((shares > 0) & (turns[1] != turns[2]).any((1, 2))).nonzero()
    moving = ManyPostures(skeleton, posture.hips[between], posture.turns[between])
    points = moving.points
    moving.reach(skeleton.legs, points, goals[between], moving.hinges(skeleton.legs, points))
    posture.turns[between] = moving.turns
    return ExtraPoses(posture, root, yaw, sizes)


def _curve_weights(shares: Array) -> Array:
    """(4, K) of Catmull and Rom's curve."""
    powers = shares ** np.arange(4)[:, None]
    table = np.array([[0, -1, 2, -1], [2, 0, -5, 3], [0, 1, 4, -3], [0, 0, -1, 1]]) / 2
    return (table[..., None] * powers).sum(1)


def _mixed(weights: Array, values: Array) -> Array:
    """The sum of `values` (4, K, ...) by their `weights` (4, K). Values that are all the same stay exactly so."""
    weights = weights.reshape(*weights.shape, *[1] * (values.ndim - 2))
    return values[1] + (weights * (values - values[1])).sum(0)


def _foot_shares(shares: Array, was_down: Array, is_down: Array) -> tuple[Array, Array]:
    """How far a foot has gone along the ground and upwards, between two steps.

    One that lifts off rises before it travels, and one that lands has stopped by the time that it touches.
    """
    early, late = 1 - (1 - shares) ** 2, shares**2
    lifts, lands = was_down & ~is_down, is_down & ~was_down
    along = shares + lifts * (late - shares) + lands * (early - shares)
    return along, shares + lifts * (early - shares) + lands * (late - shares)
