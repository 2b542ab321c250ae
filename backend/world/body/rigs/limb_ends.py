"""Finds where an arm without a hand bone, or a leg without a foot bone, would have that bone."""

from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array
from ...geometry.rotations import length, unit
from ..naming.bone_names import is_twist, part_of
from .anatomy import Chain, find_arms, find_legs, plain_bones, sideways
from .rig_tree import Rig

_ENDS = {"forearm": "hand", "shin": "foot"}  # by the part that they hang from
_SHORTEST = 0.08  # of the rig's size, for a limb's first bone. An ear's is shorter
_NEAR_MIDDLE = 0.04  # of the rig's size, within which a collar bone or a hip bone begins
_INTO_FLESH = 1.7  # times the way from a bone's head to the middle of its flesh: just short of where that ends
_LIKELY_LENGTHS = (0.5, 1.6)  # of a limb's second bone, against its first
_END_LENGTH = 0.2  # of the bone that it hangs from


class End(NamedTuple):
    name: str
    parent: str
    head: Array
    tail: Array


def missing_ends(rig: Rig) -> list[End]:
    """For a rig that stands upright and has no helper bones. Without telling names, only missing limbs are sought."""
    sides = sideways(rig)
    lines = [plain_bones(rig, [b for b in rig.line(bone) if sides[b] == sides[bone]]) for bone in _last_bones(rig)]
    lines = [line for line in lines if len(line) >= 2 and sides[line[-1]]]
    if named := [line for line in lines if part_of(rig.names[line[-1]]) in _ENDS]:
        return [_end_of(rig, line) for line in named]
    short = [line for line in lines if _is_short_limb(rig, line)]
    return [] if _has_whole_limbs(rig, short) else [_end_of(rig, line) for line in short]


def _has_whole_limbs(rig: Rig, short: list[Chain]) -> bool:
    """Whether it has legs and arms apart from the `short` limbs, whose collar bones could pass for upper arms."""
    if not (legs := find_legs(rig)):
        return False
    pairs = (find_arms(rig, top, legs) for top in rig.line(rig.fork(legs[0][0], legs[1][0])))
    return any(arms and arms[0] not in short for arms in pairs)


def _last_bones(rig: Rig) -> list[int]:
    """Those from which at most twist bones hang."""
    plain = [bone for bone, name in enumerate(rig.names) if not is_twist(name)]
    carrying = rig.with_ancestors(rig.parents[bone] for bone in plain)
    return [bone for bone in plain if bone not in carrying]


def _is_short_limb(rig: Rig, line: Chain) -> bool:
    """Whether it has two long bones, and is not on the head."""
    middle = (rig.heads[:, 0].min() + rig.heads[:, 0].max()) / 2
    has_collar = len(line) == 3 and abs(rig.heads[line[0], 0] - middle) < _NEAR_MIDDLE * rig.size
    is_long = length(rig.heads[line[-1]] - rig.heads[line[-2]])[0] > _SHORTEST * rig.size
    on_head = any(part_of(rig.names[bone]) == "head" for bone in rig.line(line[0]))
    return (len(line) == 2 or has_collar) and bool(is_long) and not on_head


def _end_of(rig: Rig, line: Chain) -> End:
    """It lies where the last bone's flesh ends, or else at that bone's tail if that is likely, or else straight on."""
    name = rig.names[line[-1]]
    head = rig.heads[line[-1]]
    before = head - rig.heads[line[-2]]
    ways = [_INTO_FLESH * (rig.flesh[name] - head)] if name in rig.flesh else []
    ways.append(rig.tails[line[-1]] - head)
    way = next((each for each in ways if _is_likely(each, before)), before)
    part = _ENDS.get(part_of(name) or "", "end")
    return End(f"{name} ({part})", name, head + way, head + (1 + _END_LENGTH) * way)


def _is_likely(way: Array, before: Array) -> bool:
    share = length(way)[0] / np.maximum(length(before)[0], 1e-9)
    return bool(_LIKELY_LENGTHS[0] < share < _LIKELY_LENGTHS[1] and unit(way) @ unit(before) > 0)
