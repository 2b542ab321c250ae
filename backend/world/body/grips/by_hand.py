"""Grips with the hands: on the collar, the throat, an arm or the waist."""

import math

import numpy as np

from ...geometry.arrays import Array
from ...geometry.rotations import LEVEL, UP, bearing, cross, unit
from ..bodies import Body
from ..neck import neck_of
from ..performers.handling.hands import fist_of, is_left
from ..skeleton import HIPS, Limb, Skeleton
from .anchors import Anchor, on_skin
from .grasp import Grasp, Tie
from .trunks import along_spine, can_lift, chest_of, open_side, stoop_for, with_room

_PRESSED = 0.6  # of a fist's radius, that its middle stays off the skin
_HANDS_HIGH = 0.85  # of the height of its shoulders, at which a holder likes to have an arm
_LAPELS = 0.7  # radians round the chest, either side
_HIPS_SIDES = 1.15  # and round the waist
_THROAT_SIDES = 0.6
_WIDEST = 1.0  # times as far apart as the shoulders, that the hands may be
# Shares of an arm's length:
_HELD_OUT = 0.86
_LEAST_OUT = 0.45
_EASY_BELOW = 0.35  # under the shoulder, that a hand goes without a stoop
_PULLED_DOWN, _PULLED_UP = 0.7, 0.1  # from the shoulder, at most, for the wrist of an arm that is held
_LEANING_IN = 0.1  # leg lengths that the shoulders come forwards
_MOST_PULLED = 0.6  # of a stoop


def by_collar(holder: Body, held: Body, arms: tuple[Limb, ...], side: float) -> Grasp:
    skeleton = held.skeleton
    chest = chest_of(skeleton)
    site = along_spine(skeleton, chest, neck_of(skeleton).head, 0.25)
    return _round_spine(holder, held, arms, side, site, _LAPELS)


def by_throat(holder: Body, held: Body, arms: tuple[Limb, ...], side: float) -> Grasp:
    skeleton = held.skeleton
    site = along_spine(skeleton, chest_of(skeleton), neck_of(skeleton).head, 0.75)
    return _round_spine(holder, held, arms[:1], side, site, _THROAT_SIDES)


def by_waist(holder: Body, held: Body, arms: tuple[Limb, ...], side: float) -> Grasp:
    skeleton = held.skeleton
    site = along_spine(skeleton, HIPS, chest_of(skeleton), 0.45)
    return _round_spine(holder, held, arms, side, site, _HIPS_SIDES)


def by_arm(holder: Body, held: Body, arms: tuple[Limb, ...], side: float) -> Grasp:
    """One hand on the forearm that is across from it."""
    ours, theirs = holder.skeleton, held.skeleton
    limb = arm_to_hold(theirs, is_left=not is_left(ours, arms[0]))
    their_stoop, wrist = drawn_wrist(theirs, limb, _HANDS_HIGH * float(ours.rest[arms[0].upper, 1]))
    middle = theirs.rest[[limb.middle, limb.end]].T @ (0.3, 0.7)
    along = unit(theirs.offsets[limb.end])
    outer = unit(UP - along[1] * along) if abs(along[1]) < _HELD_OUT else unit(middle * (1.0, 0.0, 0.0))
    anchor = on_skin(held, np.array([limb.middle]), middle, outer, limb.middle)
    stoop, ahead = _reach(ours, arms[0], float(wrist[1]))
    across = ours.rest[arms[0].upper, 0]
    away = np.array([0.0, 0.0, 1.0])
    stand = with_room(ours, theirs, wrist * LEVEL + (across, 0.0, ahead), away)
    ties = (_tie(ours, arms[0], anchor, outer),)
    return Grasp(ties, _gripping(ours, arms[:1]), stand, math.pi, stoop, drawn=(limb, wrist), their_stoop=their_stoop)


def arm_to_hold(skeleton: Skeleton, is_left: bool) -> Limb:
    """The arm on that side, unless it has a shield."""
    return min(
        skeleton.arms, key=lambda arm: (arm.middle == skeleton.shield_joint, (skeleton.rest[arm.end, 0] > 0) != is_left)
    )


def drawn_wrist(skeleton: Skeleton, arm: Limb, height: float) -> tuple[float, Array]:
    """The stoop of one whose arm is pulled towards a height, and where its wrist then is in its root's frame."""
    span = float(skeleton.reach[arm.end] - skeleton.reach[arm.upper])
    stoop, shoulder = stoop_for(skeleton, arm.upper, height + _PULLED_DOWN * span, most=_MOST_PULLED)
    rise = min(max(height - shoulder[1], -_PULLED_DOWN * span), _PULLED_UP * span)
    return stoop, shoulder + np.array([0.0, rise, math.sqrt((_HELD_OUT * span) ** 2 - rise**2)])


def _round_spine(
    holder: Body, held: Body, arms: tuple[Limb, ...], side: float, site: tuple[int, Array], spread: float
) -> Grasp:
    """Hands that lie `spread` radians either side of the way to the holder, round a point of the spine."""
    ours, theirs = holder.skeleton, held.skeleton
    bone, inside = site
    away = open_side(theirs, inside, side, ours.leg_length)
    left = cross(away, UP)  # the holder's
    spread = math.asin(min(math.sin(spread), _WIDEST * ours.rest[ours.arm_joints[0], 0].max() / theirs.radii[bone]))
    ties = []
    for arm in arms:
        way = math.cos(spread) * away + math.sin(spread) * left * (1 if is_left(ours, arm) else -1)
        ties.append(_tie(ours, arm, on_skin(held, theirs.torso, inside, way, bone), way))
    mark = np.mean([tie.theirs.rest for tie in ties], axis=0)
    stoop, ahead = _reach(ours, arms[0], float(mark[1]))
    depth = float((mark - inside) @ away)
    stand = with_room(ours, theirs, inside * LEVEL + (depth + ahead) * away, away)
    return Grasp(tuple(ties), _gripping(ours, arms), stand, float(bearing(-away)), stoop, can_lift(ours, theirs))


def _tie(skeleton: Skeleton, arm: Limb, anchor: Anchor, outwards: Array) -> Tie:
    fist = fist_of(skeleton, arm)
    own = Anchor.on_bone(skeleton, fist, skeleton.rest[fist])
    return Tie(fist, own, anchor.moved(_PRESSED * skeleton.radii[fist] * outwards), arm)


def _reach(skeleton: Skeleton, arm: Limb, height: float) -> tuple[float, float]:
    """The stoop with which a hand is held out at a height, and the metres that it then is ahead of the root."""
    span = skeleton.reach[fist_of(skeleton, arm)] - skeleton.reach[arm.upper]
    stoop, shoulder = stoop_for(skeleton, arm.upper, height + _EASY_BELOW * span)
    level = math.sqrt(max((_HELD_OUT * span) ** 2 - (height - shoulder[1]) ** 2, (_LEAST_OUT * span) ** 2))
    return stoop, float(shoulder[2] + level + _LEANING_IN * skeleton.leg_length)


def _gripping(skeleton: Skeleton, arms: tuple[Limb, ...]) -> Array:
    return np.concatenate([skeleton.subtrees[arm.end] for arm in arms])
