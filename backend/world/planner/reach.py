"""Whether an attack can get to a part at all, which is known before simulating."""

from functools import lru_cache

import numpy as np

from ..body.actions import Action
from ..body.bodies import Bodies, Body
from ..body.skeleton import HIPS, Skeleton
from ..choreography.choreography import Hit
from ..geometry.arrays import Array
from .hits import attack_of, sides_of, struck_part

# How far from where the rest pose holds it a striking part goes, in leg lengths. A limb adds its own length.
_UP, _DOWN = 0.25, 0.85
_SWUNG = 0.75  # of a limb's length


def out_of_reach(hit: Hit, cast: Bodies) -> str | None:
    """Words for the animator, with a part or an attack that would work; None if the hit may land."""
    attack, (own, other) = attack_of(hit, cast), (cast[index] for index in sides_of(hit, cast))
    part, skeleton = struck_part(hit, other), other.skeleton
    joints = [skeleton.names.index(part)] if part else skeleton.flesh.tolist()
    if hit.reaction in ("miss", "guard", "parry") or any(_reaches(own, attack, skeleton, each) for each in joints):
        return None
    parts = [joint for joint in skeleton.flesh.tolist() if _reaches(own, attack, skeleton, joint)]
    nearest = min(
        parts, key=lambda joint: float(np.linalg.norm(skeleton.rest[joint] - skeleton.rest[joints[0]])), default=0
    )
    attacks = (each for each in own.actions if each.impact and any(_reaches(own, each, skeleton, j) for j in joints))
    remedies = [f"aim at {skeleton.names[nearest]}"] * bool(nearest) + [f"use {each.name}" for each in attacks][:1]
    what = f"{other.name}'s {part}" if part else other.name
    remedy = ", or ".join(remedies) or "bring their sizes closer"
    return f"hit on frame {hit.frame}: {own.name}'s {attack.name} cannot reach {what}; {remedy}"


def fruitless(own: Body, target: Body) -> Array:
    """Which actions are attacks that would pass over the target, if there are others."""
    attacks = [action.impact and own.skeleton.names.index(action.impact.part) for action in own.actions]
    return _fruitless(own.skeleton, tuple(attacks), target.skeleton)


@lru_cache(maxsize=512)
def _fruitless(own: Skeleton, striking: tuple[int | None, ...], target: Skeleton) -> Array:
    over = np.array([joint is not None and _heights(own, joint)[0] > 0.6 * target.height for joint in striking])
    return over & (over.sum() < sum(joint is not None for joint in striking))


def _reaches(own: Body, attack: Action, target: Skeleton, joint: int) -> bool:
    assert attack.impact is not None
    low, high = _heights(own.skeleton, own.skeleton.names.index(attack.impact.part))
    heights, radius = target.rest[[joint, target.capsule_starts[joint]], 1], target.radii[joint]
    return bool(heights.min() - radius <= high and heights.max() + radius >= low)


def _heights(skeleton: Skeleton, joint: int) -> tuple[float, float]:
    """The lowest and the highest that a part strikes, in metres."""
    size, limbs = skeleton.leg_length, [limb for limb in skeleton.limbs if skeleton.ancestry[joint, limb.upper]]
    if not limbs:
        hips, is_tail = skeleton.rest[HIPS, 1], skeleton.rest[joint, 2] < 0
        return hips - _DOWN * size, hips if is_tail else skeleton.rest[joint, 1] + _UP * size
    if limbs[0] in skeleton.legs:
        return 0.0, 0.5 * size
    height, span = skeleton.rest[limbs[0].upper, 1], _SWUNG * (skeleton.reach[joint] - skeleton.reach[limbs[0].upper])
    return height - span - _DOWN * size, height + span
