"""Which bone of someone else's rig plays each of a body's joints."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ....errors import MarionetteError
from ...geometry.arrays import Array
from ..naming.bone_names import side_of
from ..skeleton import HIPS, ROOT, Skeleton
from .anatomy import (
    down_to_the_sole,
    find_arms,
    find_head,
    find_jaw,
    find_legs,
    find_tail,
    heights_of,
    other_legs,
    sideways,
)
from .rig_tidying import upright, without_helpers
from .rig_tree import Rig
from .wing_bones import find_wings, wing_map

__all__ = ["Rig", "find_arms", "find_legs", "guess_map", "nearest_body", "side_of"]


def guess_map(skeleton: Skeleton, rig: Rig) -> dict[str, str]:
    """Bone names by joint name. On a body with two legs, front legs get no joint unless one must hold a weapon."""
    rig = without_helpers(rig.turned(upright(rig))) if rig.names else rig
    legs = find_legs(rig) if rig.names else []
    if not legs or (pelvis := rig.fork(legs[0][0], legs[1][0])) < 0:
        raise MarionetteError("no pair of legs was found; each needs three bones, and both must hang from one bone")
    more = _more_legs(rig, legs, len(skeleton.legs) - 2)
    legs = (
        [_from_the_hip(rig, leg) for leg in legs]
        if _bends_forwards(skeleton.rest, skeleton.leg_joints[:3, 0]) and skeleton.is_long
        else legs
    )
    # The spine may be the sibling of the bone that the legs hang from.
    for top in reversed(rig.line(pelvis)):
        arms = more[-2:] or find_arms(rig, top, legs, strict=True)
        chest = rig.fork(arms[0][0], arms[1][0]) if arms else -1
        if (head := find_head(rig, chest if chest >= 0 else top, [limb[0] for limb in (*legs, *arms)])) >= 0:
            break
    waist = min(rig.fork(pelvis, bone) for bone in (pelvis, chest, head) if rig.fork(pelvis, bone) >= 0)
    raised = [bone for bone in rig.line(waist) if heights_of(rig)[bone] > heights_of(rig)[legs[0][1]]]
    hips = next((bone for bone in (waist, *reversed(raised)) if find_tail(rig, bone)), waist)
    own = Rig(skeleton.names, skeleton.parents, skeleton.rest, skeleton.rest)
    found = {HIPS: hips, **({ROOT: rig.line(hips)[0]} if rig.parents[hips] >= 0 else {})}
    for leg, bones in zip(skeleton.legs, (down_to_the_sole(rig, leg) for leg in (*legs, *more)), strict=False):
        found |= zip((leg.upper, leg.middle, leg.end), bones, strict=False)
        found |= _along(own.below(leg.end, leg.foot), bones[3:])
    if more:
        shoulders = [leg.upper for leg in skeleton.legs[-2:]]
        found |= _trunk(own, shoulders, rig, waist, chest, head)
        for shoulder, bones in zip(shoulders, arms, strict=True):
            found |= _along(own.below(own.fork(*shoulders), shoulder)[:-1], rig.below(chest, bones[0])[:-1])
    elif len(skeleton.arms) == 2:
        found |= _trunk(own, [arm.upper for arm in skeleton.arms], rig, waist, chest, head)
        standing = {bone for leg in other_legs(rig, legs) for bone in leg}
        if skeleton.weapon_points or not standing.intersection(bone for arm in arms for bone in arm):
            top = own.fork(skeleton.arms[0].upper, skeleton.arms[1].upper)
            for arm, bones in zip(skeleton.arms, arms, strict=False):
                found |= zip((arm.upper, arm.middle, arm.end), bones, strict=True)
                found |= _along(own.below(top, arm.upper)[:-1], rig.below(chest, bones[0])[:-1])
    for wing, edge in zip(skeleton.wings, find_wings(rig, [*legs, *more]), strict=False):
        found |= wing_map(skeleton, wing, rig, edge)
    found |= _along(find_tail(own, HIPS), [bone for bone in find_tail(rig, hips) if bone not in found.values()])
    return {skeleton.names[joint]: rig.names[bone] for joint, bone in sorted(found.items())}


def nearest_body(skeletons: Mapping[str, Skeleton], rig: Rig) -> str:
    """The name of the one that is built most like the rig."""
    own = _build_of(without_helpers(rig.turned(upright(rig))))
    builds = {name: _build_of(Rig(s.names, s.parents, s.rest, s.rest)) for name, s in skeletons.items()}
    return min(builds, key=lambda name: np.abs(builds[name] - own).sum())


def _build_of(rig: Rig) -> Array:
    """Whether it goes on four legs, has a tail and has wings, and how upright it is; weighed against each other."""
    if not (legs := find_legs(rig)):
        return np.zeros(4)
    hips = max(rig.fork(legs[0][0], legs[1][0]), 0)
    heads = (find_head(rig, top, [leg[0] for leg in legs]) for top in reversed(rig.line(hips)))
    _, up, ahead = rig.heads[next((head for head in heads if head >= 0), hips)] - rig.heads[legs[0][0]]
    has_tail = any(find_tail(rig, bone) for bone in rig.line(hips))
    more = other_legs(rig, legs)
    has_wings = bool(find_wings(rig, [*legs, *more]))
    return np.array([3.0 * (len(more) >= 2), 0.7 * has_tail, 1.5 * has_wings, np.arctan2(up, ahead)])


def _bends_forwards(places: Array, leg: Any) -> bool:
    return bool(np.cross(*np.diff(places[list(leg[:3])], axis=0))[0] > 0)


def _from_the_hip(rig: Rig, leg: list[int]) -> list[int]:
    """A horse's thigh is so short that its hock passes for the knee."""
    above, heights = rig.parents[leg[0]], heights_of(rig)
    is_thigh = sideways(rig)[above] and heights[above] > 1.12 * heights[leg[0]]
    return [above, *leg] if is_thigh and not _bends_forwards(rig.heads, leg) else leg


def _more_legs(rig: Rig, hind: list[list[int]], count: int) -> list[list[int]]:
    """That many more, left and right by turns, up to the foremost."""
    found, sides = other_legs(rig, hind) if count else [], sideways(rig)
    pairs = list(zip(*([leg for leg in found if sides[leg[0]] == side] for side in (1, -1)), strict=False))
    if 2 * len(pairs) < count:
        raise MarionetteError(f"it stands on {2 + 2 * len(pairs)} legs, and this body needs {2 + count}")
    return [leg for pair in pairs[len(pairs) - count // 2 :] for leg in pair]


def _trunk(own: Rig, shoulders: list[int], rig: Rig, hips: int, chest: int, head: int) -> dict[int, int]:
    """Map the joints of the spine, neck, head and jaw to bones. A `chest` or a `head` that the rig lacks is -1."""
    own_chest = own.fork(*shoulders)
    own_head = find_head(own, own_chest, shoulders)
    spine = rig.below(hips, chest)
    found = _along(own.below(HIPS, own_chest), spine)
    if min(own_head, head) >= 0:
        own_base = own_chest if spine else HIPS
        rig_base = chest if spine else hips
        neck = own.below(own_base, own_head)[:-1]
        bones = rig.below(rig_base, head)[:-1]
        found |= _along(neck, bones[:1] if len(neck) == 1 and spine else bones)  # a neck bends at its base
        found |= {own_head: head, **dict(zip(find_jaw(own, own_head), find_jaw(rig, head), strict=False))}
    return found


def _along(joints: list[int], bones: list[int]) -> dict[int, int]:
    """Spreads the shorter chain over the longer, with their last links together."""
    count = min(len(joints), len(bones))
    picks = (np.linspace(len(chain) - 1, 0, count).round().astype(int) for chain in (joints, bones))
    return {joints[own]: bones[theirs] for own, theirs in zip(*picks, strict=True)}
