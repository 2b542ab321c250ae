"""Which bone of someone else's rig plays each of a body's joints."""

import numpy as np

from ...errors import MarionetteError
from .anatomy import down_to_the_sole, find_arms, find_head, find_jaw, find_legs, find_tail, heights_of, other_legs
from .bone_names import side_of
from .rig_tidying import upright, without_helpers
from .rig_tree import Rig
from .skeleton import HIPS, ROOT, Skeleton

__all__ = ["Rig", "find_arms", "find_legs", "guess_map", "side_of"]


def guess_map(skeleton: Skeleton, rig: Rig) -> dict[str, str]:
    """Bone names by joint name. Front legs get no joint, unless the body needs a hand for its weapon."""
    rig = without_helpers(rig.turned(upright(rig))) if rig.names else rig
    legs = find_legs(rig) if rig.names else []
    if not legs or (pelvis := rig.fork(legs[0][0], legs[1][0])) < 0:
        raise MarionetteError("no pair of legs was found; each needs three bones, and both must hang from one bone")
    # The spine may be the sibling of the bone that the legs hang from.
    for top in reversed(rig.line(pelvis)):
        arms = find_arms(rig, top, legs, strict=True)
        chest = rig.fork(arms[0][0], arms[1][0]) if arms else -1
        if (head := find_head(rig, chest if chest >= 0 else top, [limb[0] for limb in (*legs, *arms)])) >= 0:
            break
    waist = min(rig.fork(pelvis, bone) for bone in (pelvis, chest, head) if rig.fork(pelvis, bone) >= 0)
    raised = [bone for bone in rig.line(waist) if heights_of(rig)[bone] > heights_of(rig)[legs[0][1]]]
    hips = next((bone for bone in (waist, *reversed(raised)) if find_tail(rig, bone)), waist)
    own = Rig(skeleton.names, skeleton.parents, skeleton.rest, skeleton.rest)
    found = {HIPS: hips, **({ROOT: rig.line(hips)[0]} if rig.parents[hips] >= 0 else {})}
    for leg, bones in zip(skeleton.legs, (down_to_the_sole(rig, leg) for leg in legs), strict=False):
        found |= zip((leg.upper, leg.middle, leg.end), bones, strict=False)
        found |= _along(own.below(leg.end, leg.foot), bones[3:])
    if len(skeleton.arms) == 2:
        found |= _trunk(own, [arm.upper for arm in skeleton.arms], rig, waist, chest, head)
        standing = {bone for leg in other_legs(rig, legs) for bone in leg}
        if skeleton.weapon_points or not standing.intersection(bone for arm in arms for bone in arm):
            top = own.fork(skeleton.arms[0].upper, skeleton.arms[1].upper)
            for arm, bones in zip(skeleton.arms, arms, strict=False):
                found |= zip((arm.upper, arm.middle, arm.end), bones, strict=True)
                found |= _along(own.below(top, arm.upper)[:-1], rig.below(chest, bones[0])[:-1])
    found |= _along(find_tail(own, HIPS), [bone for bone in find_tail(rig, hips) if bone not in found.values()])
    return {skeleton.names[joint]: rig.names[bone] for joint, bone in sorted(found.items())}


def _trunk(own: Rig, shoulders: list[int], rig: Rig, hips: int, chest: int, head: int) -> dict[int, int]:
    """The spine, neck, head and jaw. The rig may lack a `chest` or a `head`, which is then -1."""
    own_chest = own.fork(*shoulders)
    own_head, spine = find_head(own, own_chest, shoulders), rig.below(hips, chest)
    found = _along(own.below(HIPS, own_chest), spine)
    if min(own_head, head) >= 0:
        tops = (own_chest, chest) if spine else (HIPS, hips)
        found |= _along(own.below(tops[0], own_head)[:-1], rig.below(tops[1], head)[:-1])
        found |= {own_head: head, **dict(zip(find_jaw(own, own_head), find_jaw(rig, head), strict=False))}
    return found


def _along(joints: list[int], bones: list[int]) -> dict[int, int]:
    """Spreads the shorter chain over the longer, with their last links together."""
    count = min(len(joints), len(bones))
    picks = (np.linspace(len(chain) - 1, 0, count).round().astype(int) for chain in (joints, bones))
    return {joints[own]: bones[theirs] for own, theirs in zip(*picks, strict=True)}
