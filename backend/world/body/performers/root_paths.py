"""Finds where a clip's root goes and how it turns, which depends on what the clip is for."""

import math
from typing import NamedTuple

import numpy as np

from ....errors import ChoreographyError
from ...geometry.arrays import Array
from ...geometry.blurring import blurred
from ...geometry.rotations import LEVEL, cross, dot, rotate, smoothstep, wrap, yaw_matrix
from ..actions.action import Action
from ..skeleton import HIPS, ROOT
from .postures import Posture

_ROOT_SECONDS = 0.15  # over which the root follows the hips
_LEAST_TURN = math.radians(35)  # of a clip that does something else. Less is only a change of stance
_LEAST_OWN_TURN = math.radians(20)  # of a clip whose role is to turn
_STANDING = 35  # the percentile of its heights under which a foot that steps in place is on the ground
_ON_ITS_SIDE = 0.7  # the upward part of the line from hip to hip, from which the hips have no heading


class RootPath(NamedTuple):
    places: Array  # (F, 3) on the ground
    yaws: Array  # (F,) radians to the left


def root_path(action: Action, posture: Posture) -> RootPath:
    """For a `posture` that has its travel in its hips."""
    skeleton = posture.skeleton
    thighs = skeleton.leg_joints[0]
    hips = (posture.points[:, thighs].mean(1) - skeleton.rest[thighs].mean(0)) * LEVEL
    shares = np.linspace(0, 1, len(hips))
    if action.role in ("idle", "guard", "travel"):  # the hips sway about a root that stands, or moves steadily
        steady = shares[:, None] * (hips[-1] - hips[0])
        return RootPath(steady + (hips - steady).mean(0), 0 * shares)
    places = blurred(hips, _ROOT_SECONDS * (len(hips) - 1) / action.seconds)
    if action.role == "turn":
        return RootPath(places, _own_turn(posture))
    turn = float(wrap(heading_of(posture, -1) - heading_of(posture, 0)))
    if action.loops or action.is_down or abs(turn) < _LEAST_TURN:
        return RootPath(places, 0 * shares)
    return RootPath(places, turn * smoothstep(shares))


def heading_of(posture: Posture, row: int, joint: int = HIPS) -> float:
    """Radians to the left; 0 while the joint lies on its side."""
    x, y, z = posture.turns[row, joint, :, 0].tolist()
    return math.atan2(-z, x) if abs(y) < _ON_ITS_SIDE else 0.0


def turned(posture: Posture, yaws: Array) -> Posture:
    """Return the poses, each turned about the origin by its yaw (F,)."""
    turns = yaw_matrix(yaws)
    result = Posture(posture.skeleton, rotate(turns, posture.hips), turns[:, None] @ posture.turns)
    result.turns[:, ROOT] = np.eye(3)
    return result


def going_round(posture: Posture, where: str) -> Posture:
    """Return a turn that really goes round. One that steps in place, for a game to turn it, turns as its feet say."""
    if abs(_own_turn(posture)[-1]) >= _LEAST_OWN_TURN:
        return posture
    toes = posture.points[:, posture.skeleton.toes]
    standing = toes[1:, :, 1] <= np.percentile(toes[..., 1], _STANDING, axis=0)
    centre = toes.mean((0, 1)) * LEVEL
    arms = toes[1:][standing] * LEVEL - centre
    moves = np.diff(toes, axis=0)[standing]
    rate = -cross(arms, moves)[:, 1].sum() / max(dot(arms, arms).sum(), 1e-9)  # radians a sample
    yaws = rate * np.arange(len(toes))
    if abs(yaws[-1]) < _LEAST_OWN_TURN:
        raise ChoreographyError(f"{where} does not turn; give it another role")
    return turned(Posture(posture.skeleton, posture.hips - centre, posture.turns), yaws)


def _own_turn(posture: Posture) -> Array:
    """Return yaws (F,) that follow the hips round, and never go back."""
    headings = np.unwrap([heading_of(posture, row) for row in range(len(posture.hips))])
    net = headings[-1] - headings[0]
    if not net:
        return 0 * headings
    return net * np.maximum.accumulate(np.clip((headings - headings[0]) / net, 0, 1))
