"""Keeps a fighter's root with its rag doll, so that it can get up from where and how it lies."""

import math

import numpy as np

from ..body.skeleton import HIPS
from ..fighters.setting import Setting
from ..fighters.state import Fall, Fighters
from ..geometry.arrays import Array
from ..geometry.rotations import yaw_matrix
from ..physics.stepping import step_by
from ..solver.ground import probe
from ..solver.placing import WALKABLE
from ..terrain.terrain import STEP_UP
from .positions import HIPS_PLACE
from .ragdoll import ragdoll_of

_FOLLOWING = 0.5  # of the way to its place under the hips, that a root makes up on each step
_MOST_TURN = 0.25  # radians a step
_LOW = 0.6  # of the hips' height at rest, under which the root turns to the way that the body lies
_LEDGE = 0.3  # leg lengths
_CATCHING_UP = 0.15  # metres a step by which a root that has gone over an edge drops faster than the hips


def carry_root(setting: Setting, fighters: Fighters, index: int, fall: Fall) -> None:
    """Take a root's step again, to the ground under the rag doll's hips. Under a body at rest it stays."""
    roots, air, skeleton = fighters.roots, fighters.air, setting.skeletons[index]
    start, last = roots.last_place[index], fighters.postures.points[index]
    hips = fall.positions[HIPS_PLACE]
    turn, place = 0.0, start
    if not fall.is_resting or fall.recovered:
        offset = last[HIPS] - start
        place = hips - offset - _FOLLOWING * (_wanted_offset(fighters, index) - offset)
        ground, is_wall = _ground_under(setting, index, place, hips)
        under_hips, _ = _ground_under(setting, index, hips, hips)
        is_level_with_hips = abs(ground - under_hips) < _LEDGE * skeleton.leg_length
        if not is_level_with_hips or is_wall:
            place, ground = hips.copy(), under_hips
        lowest = start[1] + min(hips[1] - last[HIPS, 1], 0.0) - _CATCHING_UP
        place[1] = max(ground, lowest) if ground < hips[1] else min(start[1], hips[1])
        if hips[1] - place[1] < _LOW * skeleton.rest[HIPS, 1]:
            turn = min(max(_turn_to_fit(setting, fighters, index, fall), -_MOST_TURN), _MOST_TURN)
    roots.yaw[index] = roots.last_yaw[index] + turn
    step_by(roots, index, *(place - start).tolist())
    roots.motion[index] = 0.0  # it is carried, so its next step does not build on this one
    air.flight[index] = None
    air.thrown_lift[index] = 0.0
    air.thrown_height[index] = -math.inf


def _ground_under(setting: Setting, index: int, place: Array, hips: Array) -> tuple[float, bool]:
    """The height at a place of the floor that the `hips` are over, or NaN, and whether it is too steep to stand on."""
    height, normal, _ = probe(setting.solvers[index].floor, place[0], place[2], hips[1] - STEP_UP)
    return height, normal[1] < WALKABLE


def _wanted_offset(fighters: Fighters, index: int) -> Array:
    """From a root to its hips. The living will get up, so they have PoseGPT's. The dead have it right under them."""
    is_dead = fighters.actions.playing[index].action.role == "death"
    return np.zeros(3) if is_dead else yaw_matrix(fighters.roots.last_yaw[index]) @ fighters.postures.shaped[index].hips


def _turn_to_fit(setting: Setting, fighters: Fighters, index: int, fall: Fall) -> float:
    """Radians from the root's last heading to the one in which PoseGPT's trunk lies most like the rag doll's."""
    skeleton, roots = setting.skeletons[index], fighters.roots
    limp = ragdoll_of(skeleton).pose_of(fall.positions, roots.place[index], roots.facing[index])
    ours = _trunk_from_above(setting.solvers[index].points(limp)[skeleton.torso])
    theirs = _trunk_from_above(fighters.postures.shaped_points[index][skeleton.torso])
    fit = (ours * theirs.conjugate()).sum()
    return math.remainder(roots.yaw[index] + math.atan2(fit.imag, fit.real) - roots.last_yaw[index], math.tau)


def _trunk_from_above(points: Array) -> Array:
    """Points (K, 3) about their mean, as complex numbers whose angle is a yaw."""
    spread = points - points.sum(0) / len(points)
    return spread[:, 2] + 1j * spread[:, 0]
