"""Drawing a bow, a throw and an overhead swing, as key poses that fit any upright skeleton.

They are written for the right hand, in the units of the punches, and mirrored for the left.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from ....geometry.rotations import about_axis, unit
from ...actions.action import Action
from ...ranged.names import IDS, OFF_HAND_THROW, SHOOT, SWING, THROW, is_ranged
from ...skeleton import Skeleton
from ..moves import Move, make_move, standing_feet
from ..postures import Posture
from ..unarmed import Keys, Strike, posture_in
from .hands import arm_on, fist_of, is_left, usual_arm

NOCKED = 0.3  # the progress of a shot from which the arrow is on the string

_AT_EASE: Keys = {
    "hips": (0.0, -0.03, 0.0),
    "body": (-8, -8, 4, 0),
    "fist.L": (0.2, -0.82, 0.25, 0.25),
    "fist.R": (-0.25, -0.82, 0.2, 0.25),
    "foot.L": (0.04, 0.0, 0.1, 0, 0),
    "foot.R": (-0.05, 0.0, -0.1, -20, 0),
}
_STRIDE: Keys = {"foot.L": (0.07, 0.0, 0.5, -5, 0)}
_STRIDING: Keys = {"foot.L": (0.06, 0.09, 0.28, -5, 0)}
_CATCHING_UP: Keys = {"foot.R": (-0.06, 0.07, 0.1, -15, 20)}
_A_STEP_ON: Keys = {**_AT_EASE, **_STRIDE, "hips": (0.02, -0.03, 0.4), "foot.R": (-0.04, 0.0, 0.3, -20, 0)}

_THROW = Strike(
    THROW,
    "fist.R",
    0.75,
    {
        0.0: _AT_EASE,
        0.3: {
            "hips": (-0.03, -0.06, -0.06),
            "body": (-28, -42, 0, 0),
            "fist.R": (-0.6, -0.45, -0.45, 0.5),
            "foot.L": _AT_EASE["foot.L"],
        },
        0.44: _STRIDING,
        0.56: {
            "hips": (0.0, -0.09, 0.06),
            "body": (-38, -68, -12, 4),
            "fist.R": (-0.42, 0.42, -0.55, 1.0),
            "fist.L": (0.15, 0.05, 0.85, 0.5),
        },
        0.6: _STRIDE,
        0.75: {
            "hips": (0.03, -0.12, 0.28),
            "body": (6, 10, 14, 8),
            "fist.R": (-0.22, 0.78, 0.52, 0.9),
            "fist.L": (0.4, -0.5, 0.15, 0.4),
        },
        0.84: {"fist.R": (0.0, 0.1, 0.96, 0.8), "foot.R": _AT_EASE["foot.R"]},
        0.98: {
            "hips": (0.04, -0.13, 0.38),
            "body": (18, 36, 28, 4),
            "fist.R": (0.25, -0.62, 0.6, 0.6),
            "fist.L": (0.45, -0.7, -0.25, 0.4),
        },
        1.05: _CATCHING_UP,
        1.25: {"foot.R": _A_STEP_ON["foot.R"]},
        1.5: _A_STEP_ON,
    },
)
_SWING = Strike(
    SWING,
    "fist.R",
    0.72,
    {
        0.0: _AT_EASE,
        0.28: {"body": (-22, -34, 0, 0), "fist.R": (-0.7, -0.15, -0.2, 0.6), "foot.L": _AT_EASE["foot.L"]},
        0.42: _STRIDING,
        0.5: {
            "hips": (0.0, -0.06, 0.04),
            "body": (-28, -48, -12, 6),
            "fist.R": (-0.3, 0.75, -0.3, 1.0),
            "fist.L": (0.15, -0.2, 0.65, 0.4),
        },
        0.58: _STRIDE,
        0.62: {"fist.R": (-0.2, 0.8, 0.45, 0.9)},
        0.72: {
            "hips": (0.03, -0.13, 0.28),
            "body": (8, 18, 18, 4),
            "fist.R": (0.02, 0.12, 0.92, 0.7),
            "fist.L": (0.45, -0.6, 0.0, 0.4),
        },
        0.86: {"body": (12, 24, 24, 2), "fist.R": (-0.2, -0.55, 0.55, 0.5), "fist.L": (0.5, -0.7, -0.3, 0.3)},
        0.96: _STRIDE,
        1.1: {**_STRIDING, "fist.L": (0.4, -0.8, -0.2, 0.3)},
        1.26: {"foot.L": _AT_EASE["foot.L"]},
        1.45: _AT_EASE,
    },
)

_SIDE_ON: Keys = {"foot.L": (-0.05, 0.0, 0.24, -50, 0), "foot.R": (0.04, 0.0, -0.24, -80, 0)}
_BOW_OUT: Keys = {"fist.L": (-0.2, 0.17, 0.96, 0.1)}
_FULL_DRAW: Keys = {
    "hips": (0.0, -0.05, 0.0),
    "body": (-62, -80, 2, 0),
    "fist.R": (-0.3, 0.2, 0.3, 1.0),
    "elbow.R": (0.5, 0.35, -1.2),
    **_BOW_OUT,
}
_SHOT = Strike(
    SHOOT,
    "fist.R",
    1.1,
    {
        0.0: _AT_EASE,
        0.04: {"foot.L": _AT_EASE["foot.L"]},
        0.14: {"foot.L": (0.0, 0.06, 0.17, -25, 0)},
        0.24: {"foot.L": _SIDE_ON["foot.L"], "foot.R": _AT_EASE["foot.R"], "fist.R": (-0.3, -0.72, -0.05, 0.6)},
        0.36: {"foot.R": (0.0, 0.06, -0.17, -50, 0)},
        0.48: _SIDE_ON,
        0.54: {
            "body": (-45, -48, 6, 0),
            "fist.L": (-0.32, -0.1, 0.76, 0.1),
            "fist.R": (0.0, -0.06, 0.8, 0.8),
            "elbow.R": (0.0, 0.0, 0.0),
        },
        0.92: _FULL_DRAW,
        1.1: _FULL_DRAW,
        1.2: {**_FULL_DRAW, "fist.R": (-0.42, 0.2, 0.05, 1.0)},
        1.32: {**_BOW_OUT, "body": _FULL_DRAW["body"], **_SIDE_ON},
        1.8: {**_AT_EASE, **_SIDE_ON, "body": (-45, -35, 4, 0)},
    },
)


@lru_cache(maxsize=64)
def shot_for(skeleton: Skeleton, slower: float) -> Move:
    """It lasts `slower` times as long as for a person."""
    return _move(skeleton, _SHOT, slower, left=False)


@lru_cache(maxsize=64)
def prop_moves_for(skeleton: Skeleton, slower: float) -> tuple[Move, ...]:
    """A throw and a swing with the arm that takes props, and a throw with the other."""
    left = is_left(skeleton, usual_arm(skeleton))
    return (
        _move(skeleton, _THROW, slower, left),
        _move(skeleton, replace(_THROW, name=OFF_HAND_THROW), slower, not left),
        _move(skeleton, _SWING, slower, left),
    )


def _move(skeleton: Skeleton, strike: Strike, slower: float, left: bool) -> Move:
    """The range of a swing is from the root to the fist. What flies has none."""
    seconds = max(strike.keys)
    keys = {at: _mirrored(own) for at, own in strike.keys.items()} if left else strike.keys
    posture = posture_in(skeleton, replace(strike, keys=keys), slower)
    if strike is _SHOT:
        _hold_bow_upright(posture)
    action = Action(strike.name, IDS[strike.name], "attack", seconds * slower)
    fist = skeleton.names[fist_of(skeleton, arm_on(skeleton, left))]
    move = make_move(action, posture, standing_feet(posture, action.seconds), strike.impact / seconds, fist)
    if not (is_ranged(action) and move.action.impact):
        return move
    return replace(move, action=replace(move.action, impact=replace(move.action.impact, range=0.0)))


def _hold_bow_upright(posture: Posture) -> None:
    """Bend the wrist, in place, by as much as the forearm points up."""
    skeleton, points = posture.skeleton, posture.points
    arm = arm_on(skeleton, left=True)
    forearm = unit(points[:, arm.end] - points[:, arm.middle])
    rise = np.arcsin(np.maximum(forearm[:, 1], 0.0))
    hand = skeleton.subtrees[arm.end]
    posture.turns[:, hand] = about_axis((1, 0, 0), rise)[:, None] @ posture.turns[:, hand]


def _mirrored(keys: Keys) -> Keys:
    """The same pose with left and right swapped."""
    signs = {
        "hips": (-1, 1, 1),
        "body": (-1, -1, 1, -1),
        "fist": (-1, 1, 1, 1),
        "elbow": (-1, 1, 1),
        "foot": (-1, 1, 1, -1, 1),
    }
    mirrored = {}
    for name, values in keys.items():
        kind, _, side = name.partition(".")
        twin = name if not side else f"{kind}.{'R' if side == 'L' else 'L'}"
        mirrored[twin] = tuple(sign * value for sign, value in zip(signs[kind], values, strict=True))
    return mirrored
