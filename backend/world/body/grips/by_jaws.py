"""The grip of a creature's jaws. It takes a small body round the middle, and a larger one by what it can reach."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array
from ...geometry.rotations import LEVEL, UP, bearing, length, unit, yaw_matrix
from ..bodies import Body
from ..neck import neck_of
from ..skeleton import HIPS, Limb, Skeleton
from .anchors import Anchor, on_skin
from .by_hand import arm_to_hold, drawn_wrist
from .grasp import Grasp, Tie
from .trunks import along_spine, can_lift, chest_of, open_side, stoop_for, with_room

WIDEST_GAPE = 0.95  # radians
_LEAST_GAPE = 0.12
_AT_THE_TEETH = 0.95  # of the way from the head's joint to the snout's
_BITTEN = 0.8  # of its radius, that a part keeps between the jaws
_CARRYING_HEIGHT = 0.55  # of the other's length, that jaws must be over the ground for it to hang from them
_STRETCHING_UP = 0.72  # of the height of a neck or a wrist, from which jaws reach up to it
_ROUND = yaw_matrix(np.arange(4) * math.pi / 2)[..., 2]


class Jaws(NamedTuple):
    head: int
    snout: int
    jaw: int | None  # the joint that opens. A head without one only presses


class _Morsel(NamedTuple):
    """The part that is bitten."""

    bone: int
    core: Array  # its middle, at rest
    offered: Array  # where that is as it is bitten, in its root's frame
    drawn: tuple[Limb, Array] | None = None
    stoop: float = 0.0


@lru_cache(maxsize=64)
def jaws_of(skeleton: Skeleton) -> Jaws:
    head = neck_of(skeleton).head
    jaw = skeleton.names.index("jaw") if "jaw" in skeleton.names else None
    upper = np.setdiff1d(skeleton.subtrees[head], skeleton.subtrees[jaw] if jaw else [])
    return Jaws(head, int(upper[skeleton.rest[upper, 2].argmax()]), jaw)


def by_jaws(holder: Body, held: Body, side: float) -> Grasp:
    ours, theirs = holder.skeleton, held.skeleton
    jaws = jaws_of(ours)
    height = float(ours.rest[jaws.snout, 1])
    lifts = can_lift(ours, theirs) and height > _CARRYING_HEIGHT * theirs.height
    morsel = _morsel(theirs, height, lifts)
    radius = _BITTEN * _radius(held, morsel)
    in_snout = ours.rest[jaws.head] + _AT_THE_TEETH * (ours.rest[jaws.snout] - ours.rest[jaws.head])
    palate = on_skin(holder, np.array([jaws.head, jaws.snout]), in_snout, -UP, jaws.snout).rest
    mouth = Anchor.on_bone(ours, jaws.head, palate - radius * UP)

    stoop, snout = stoop_for(ours, jaws.snout, float(morsel.offered[1] + in_snout[1] - mouth.rest[1]))
    away = open_side(theirs, morsel.offered, side, ours.leg_length)
    ahead = snout[2] + mouth.rest[2] - ours.rest[jaws.snout, 2]
    stand = with_room(ours, theirs, morsel.offered * LEVEL + ahead * away, away)
    ties = (Tie(jaws.snout, mouth, Anchor.on_bone(theirs, morsel.bone, morsel.core)),)
    gape = _gape(ours, jaws, mouth.rest, radius)
    turn = float(bearing(-away))
    return Grasp(ties, ours.subtrees[jaws.head], stand, turn, stoop, lifts, morsel.drawn, morsel.stoop, gape)


def _morsel(skeleton: Skeleton, height: float, lifts: bool) -> _Morsel:
    """For jaws at that height."""
    if lifts:
        bone, core = along_spine(skeleton, HIPS, chest_of(skeleton), 0.5)
        return _Morsel(bone, core, core)
    if skeleton.is_long or not skeleton.arms:
        bone, core = along_spine(skeleton, chest_of(skeleton), neck_of(skeleton).head, 0.5)
        if height > _STRETCHING_UP * core[1]:
            return _Morsel(bone, core, core)
    else:
        arm = arm_to_hold(skeleton, is_left=True)
        stoop, wrist = drawn_wrist(skeleton, arm, height)
        if height > _STRETCHING_UP * wrist[1]:
            core = skeleton.rest[[arm.middle, arm.end]].T @ (0.15, 0.85)
            return _Morsel(arm.middle, core, wrist, (arm, wrist), stoop)
    leg = max(skeleton.legs, key=lambda each: tuple(skeleton.rest[each.upper, ::-2]))
    bone, end = (leg.upper, leg.middle) if height > skeleton.rest[leg.middle, 1] else (leg.middle, leg.end)
    core = skeleton.rest[[bone, end]].T @ (0.5, 0.5)
    return _Morsel(bone, core, core)


def _radius(held: Body, morsel: _Morsel) -> float:
    """Half the thickness of a part, where it is thinnest."""
    bones = np.array([morsel.bone, held.skeleton.parents[morsel.bone]])
    surface = [on_skin(held, bones, morsel.core, way, morsel.bone).rest for way in (*_ROUND, UP, -UP)]
    distances = length(np.array(surface) - morsel.core)[:, 0]
    return float(min(distances[0] + distances[2], distances[1] + distances[3], distances[4] + distances[5])) / 2


def _gape(skeleton: Skeleton, jaws: Jaws, mouth: Array, radius: float) -> float:
    """Radians that the jaw must open, to pass under a part of that radius in the `mouth`."""
    if jaws.jaw is None or not len(skeleton.children[jaws.jaw]):
        return 0.0
    tip = int(skeleton.children[jaws.jaw][0])
    under = mouth - (radius + skeleton.radii[tip] / 2) * UP - skeleton.rest[jaws.jaw]
    gape = math.asin(unit(skeleton.offsets[tip])[1]) - math.asin(unit(under)[1])
    return min(max(gape, _LEAST_GAPE), WIDEST_GAPE)
