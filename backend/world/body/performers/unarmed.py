"""Punches and kicks for an unarmed fighter whose body has learned none. As key poses, they fit any upright skeleton."""

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array
from ...geometry.rotations import UP, about_axis, rotate, smoothstep, yaw_matrix
from ..actions.action import Action
from ..neck import neck_of
from ..skeleton import HIPS, Skeleton
from .moves import SAMPLE_RATE, Move, make_move, standing_feet
from .outfit import FIRST_MOVE
from .postures import Posture

Keys = dict[str, tuple[float, ...]]

_PLACE = slice(0, 3)  # in the key of a fist or a foot
_ELBOW_LIFT = 3  # in the key of a fist
_HEADING, _PITCH = 3, 4  # in the key of a foot
_MOST_ELBOW_LIFT = 1.3  # radians from straight down

# The hips and the feet are in leg lengths from where they rest. A foot also has a heading and a pitch, in degrees.
# A fist is in arm lengths from its shoulder, and has its elbow's lift from 0 (down) to 1 (out to the side).
# An elbow has a further way in which it points.
# The body has the headings of the hips and of the chest, and how far it leans forwards and to the left.
_STANCE: Keys = {
    "hips": (0.0, -0.07, 0.0),
    "body": (-22, -26, 8, 0),
    "fist.L": (-0.12, 0.02, 0.52, 0.1),
    "fist.R": (0.16, 0.0, 0.42, 0.1),
    "foot.L": (0.05, 0.0, 0.2, -10, 0),
    "foot.R": (-0.08, 0.0, -0.22, -40, 0),
    "elbow.L": (0.0, 0.0, 0.0),
    "elbow.R": (0.0, 0.0, 0.0),
}
_LEAD_STEP: Keys = {"foot.L": (0.05, 0.0, 0.42, -10, 0)}
_LEAD_IN_AIR: Keys = {"foot.L": (0.05, 0.08, 0.3, -10, 0)}
_REAR_IN_AIR: Keys = {"foot.R": (-0.08, 0.07, -0.1, -35, 15)}
_A_STEP_ON: Keys = {"hips": (0.0, -0.07, 0.22), **_LEAD_STEP, "foot.R": (-0.08, 0.0, 0.0, -40, 0)}


@dataclass(frozen=True)
class Strike:
    """An attack as key poses."""

    name: str
    limb: str
    impact: float  # seconds
    keys: dict[float, Keys]  # by seconds. A channel begins and, if it has no later key, ends in the stance


_STRIKES = (
    Strike(
        "jab",
        "fist.L",
        0.45,
        {
            0.2: {"foot.L": _STANCE["foot.L"]},
            0.28: {"hips": (0.0, -0.09, -0.01), "body": (-18, -18, 8, 0), "fist.L": (-0.1, 0.0, 0.45, 0.1)},
            0.32: _LEAD_IN_AIR,
            0.45: {
                "hips": (0.0, -0.11, 0.2),
                "body": (-32, -55, 14, 0),
                "fist.L": (-0.03, -0.02, 0.99, 0.8),
                **_LEAD_STEP,
            },
            0.55: {"foot.R": _STANCE["foot.R"]},
            0.68: {"fist.L": _STANCE["fist.L"], **_REAR_IN_AIR},
            0.82: _A_STEP_ON,
            0.95: _A_STEP_ON,
        },
    ),
    Strike(
        "cross",
        "fist.R",
        0.5,
        {
            0.16: {"foot.L": _STANCE["foot.L"]},
            0.28: _LEAD_IN_AIR,
            0.3: {
                "hips": (-0.02, -0.1, -0.01),
                "body": (-30, -42, 6, 0),
                "fist.R": (0.12, -0.04, 0.36, 0.15),
                "fist.L": (-0.12, 0.02, 0.62, 0.2),
            },
            0.4: _LEAD_STEP,
            0.5: {
                "hips": (0.03, -0.13, 0.24),
                "body": (12, 40, 18, 4),
                "fist.R": (0.08, 0.0, 0.99, 0.85),
                "fist.L": (-0.14, 0.05, 0.36, 0.1),
            },
            0.64: {"foot.R": _STANCE["foot.R"]},
            0.78: {"fist.R": _STANCE["fist.R"], **_REAR_IN_AIR},
            0.92: _A_STEP_ON,
            1.05: _A_STEP_ON,
        },
    ),
    Strike(
        "hook",
        "fist.R",
        0.58,
        {
            0.2: {"foot.L": _STANCE["foot.L"]},
            0.32: _LEAD_IN_AIR,
            0.34: {"hips": (-0.05, -0.13, 0.02), "body": (-38, -62, 12, -6), "fist.R": (-0.55, -0.15, 0.1, 0.8)},
            0.44: _LEAD_STEP,
            0.48: {"fist.R": (-0.5, 0.0, 0.62, 1.0)},
            0.58: {"hips": (0.04, -0.12, 0.25), "body": (14, 35, 16, 6), "fist.R": (0.2, 0.02, 0.82, 1.0)},
            0.7: {"body": (20, 52, 16, 6), "fist.R": (0.52, -0.05, 0.5, 0.9), "foot.R": _STANCE["foot.R"]},
            0.86: _REAR_IN_AIR,
            1.0: _A_STEP_ON,
            1.2: _A_STEP_ON,
        },
    ),
    Strike(
        "kick",
        "foot.R",
        0.62,
        {
            0.28: {"hips": (0.05, -0.09, 0.08), "body": (-14, -22, 10, 0), "foot.R": _STANCE["foot.R"]},
            0.48: {"hips": (0.1, -0.04, 0.2), "body": (8, -4, -6, 0), "foot.R": (0.06, 0.58, 0.42, 0, 20)},
            0.62: {
                "hips": (0.1, -0.06, 0.32),
                "body": (20, -8, -24, 0),
                "foot.R": (0.12, 0.86, 1.17, 0, -75),
                "fist.R": (-0.3, -0.65, -0.2, 0.2),
            },
            0.82: {"hips": (0.1, -0.05, 0.2), "body": (6, -8, -4, 0), "foot.R": (0.05, 0.5, 0.38, -5, 15)},
            1.08: {"foot.R": _STANCE["foot.R"], "hips": (0.03, -0.08, 0.04)},
            1.3: {},
        },
    ),
)


def strikes_for(skeleton: Skeleton, slower: float) -> list[Move]:
    """Each lasts `slower` times as long as for a person."""
    return [_move(skeleton, strike, FIRST_MOVE + number, slower) for number, strike in enumerate(_STRIKES)]


def posture_in(skeleton: Skeleton, strike: Strike, slower: float) -> Posture:
    """Evenly spaced samples of a strike that lasts `slower` times as long as its keys say."""
    seconds = max(strike.keys)
    times = np.linspace(0, seconds, round(seconds * slower * SAMPLE_RATE) + 1)
    return _posed(skeleton, {name: _channel(strike, name, times) for name in _STANCE})


def _move(skeleton: Skeleton, strike: Strike, identity: int, slower: float) -> Move:
    seconds = max(strike.keys)
    posture = posture_in(skeleton, strike, slower)
    side = "LR".index(strike.limb[-1])
    action = Action(strike.name, identity, "attack", seconds * slower)
    part = skeleton.legs[side].toe if strike.limb.startswith("foot") else skeleton.children[skeleton.arms[side].end][0]
    return make_move(
        action, posture, standing_feet(posture, action.seconds), strike.impact / seconds, skeleton.names[part]
    )


def _channel(strike: Strike, name: str, times: Array) -> Array:
    """Sample the channel `name` at `times`, on a cubic through its keys that overshoots none."""
    keys = {0.0: _STANCE[name], max(strike.keys): _STANCE[name]} | {
        at: own[name] for at, own in strike.keys.items() if name in own
    }
    at, values = (np.array(column, float) for column in zip(*sorted(keys.items()), strict=True))
    slopes = np.diff(values, axis=0) / np.diff(at)[:, None]
    tangents = np.zeros_like(values)
    onwards = slopes[:-1] * slopes[1:] > 0
    tangents[1:-1] = 2 * onwards * slopes[:-1] * slopes[1:] / np.where(onwards, slopes[:-1] + slopes[1:], 1)
    row = np.minimum(np.searchsorted(at, times, "right"), len(at) - 1) - 1
    span = np.diff(at)[row, None]
    share = (times - at[row])[:, None] / span
    eased = values[row] + smoothstep(share) * (values[row + 1] - values[row])
    return eased + span * share * (1 - share) * ((1 - share) * tangents[row] - share * tangents[row + 1])


def _posed(skeleton: Skeleton, keys: dict[str, Array]) -> Posture:
    size = skeleton.leg_length
    hips_yaw, chest_yaw, lean, tilt = np.radians(keys["body"]).T
    chest = int(np.flatnonzero(skeleton.ancestry[skeleton.arm_joints[0]].all(0))[-1])
    spine = np.flatnonzero(skeleton.ancestry[chest])[HIPS:]
    head = neck_of(skeleton).head
    turns = np.tile(np.eye(3), (len(lean), len(skeleton.names), 1, 1))
    for share, joint in zip(np.linspace(0, 1, len(spine)), spine, strict=True):
        leaning = about_axis((1, 0, 0), (0.5 + 0.5 * share) * lean) @ about_axis((0, 0, -1), share * tilt)
        turns[:, skeleton.subtrees[joint]] = (leaning @ yaw_matrix(hips_yaw + share * (chest_yaw - hips_yaw)))[:, None]
    for joint, share in ((skeleton.parents[head], 0.55), (head, 0.15)):  # it keeps its eyes on the target
        turns[:, skeleton.subtrees[joint]] = (
            about_axis((1, 0, 0), 0.1 + share * lean) @ yaw_matrix(share * chest_yaw)
        )[:, None]
    posture = Posture(skeleton, skeleton.rest[HIPS] + size * keys["hips"], turns)
    for limb, side, outwards in zip(skeleton.arms, "LR", (1, -1), strict=True):
        fist = keys[f"fist.{side}"]
        reach = skeleton.lengths[[limb.middle, limb.end]].sum()
        lift = _MOST_ELBOW_LIFT * fist[:, _ELBOW_LIFT, None]
        elbow = np.sin(lift) * [outwards, 0, 0] - np.cos(lift) * UP - [0, 0, 0.2] + keys[f"elbow.{side}"]
        posture.place_end(limb, posture.points[:, limb.upper] + reach * fist[:, _PLACE], elbow)
        turns[:, skeleton.subtrees[limb.end]] = turns[:, [limb.middle]]
    for leg, side in zip(skeleton.legs, "LR", strict=True):
        foot = keys[f"foot.{side}"]
        heading = yaw_matrix(np.radians(foot[:, _HEADING]))
        pitch = about_axis((1, 0, 0), np.radians(foot[:, _PITCH]))
        turns[:, skeleton.subtrees[leg.end]] = (heading @ pitch)[:, None]
        knee = rotate(heading, np.array([0.0, 0.6, 1.0]))
        posture.place_end(leg, skeleton.rest[leg.end] + size * foot[:, _PLACE], knee)
    return posture
