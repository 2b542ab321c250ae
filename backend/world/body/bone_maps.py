"""Which bone of someone else's rig plays each of a body's joints: by well-known names, or else by its structure."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...errors import MarionetteError
from ..geometry.arrays import Array
from ..geometry.rotations import length
from .skeleton import HIPS, ROOT, Skeleton

# Unreal, Rigify, Mixamo, HumanIK and CMU, without their sides and prefixes.
_NAMES = {
    "arm": (("upperarm", "arm"), ("lowerarm", "forearm"), ("hand",)),
    "leg": (("thigh", "upleg", "upperleg"), ("calf", "shin", "leg", "lowerleg"), ("foot",)),
}
_PREFIX = re.compile(r"^(.*[:|]|def-|character\d*_)|_fk")
_SIDES = (re.compile(r"left|[._ -]l$|^l[._ ]"), re.compile(r"right|[._ -]r$|^r[._ ]"))


@dataclass(frozen=True, eq=False)
class Rig:
    """At rest, in metres and the state's axes. Parents come before children."""

    names: tuple[str, ...]
    parents: tuple[int, ...]  # -1 for none
    heads: Array  # (B, 3)
    tails: Array

    @cached_property
    def children(self) -> list[list[int]]:
        return [[each for each, parent in enumerate(self.parents) if parent == bone] for bone in range(len(self.names))]

    def line(self, bone: int) -> list[int]:
        """From the top down to `bone`."""
        return [*self.line(self.parents[bone]), bone] if bone >= 0 else []

    def below(self, top: int, bone: int) -> list[int]:
        """From just under `top` down to `bone`; empty if it does not hang there."""
        line = self.line(bone)
        return line[line.index(top) + 1 :] if top in line else []

    def fork(self, one: int, other: int) -> int:
        return max(set(self.line(one)) & set(self.line(other)), default=-1)


def guess_map(skeleton: Skeleton, rig: Rig) -> dict[str, str]:
    """Bone names by joint name. A rig with unknown names must stand upright and face Blender's -Y."""
    legs = find_legs(rig)
    if not legs or (hips := rig.fork(legs[0][0], legs[1][0])) < 0:
        raise MarionetteError("the rig has no pair of legs that hang from one bone; choose its bones by hand")
    arms, own = find_arms(rig, hips, legs), _as_rig(skeleton)
    found = {HIPS: hips, **({ROOT: rig.line(hips)[0]} if rig.parents[hips] >= 0 else {})}
    for leg, bones in zip(skeleton.legs, legs, strict=False):
        found |= zip([leg.upper, *own.below(leg.upper, leg.foot)], bones, strict=False)
    chest = rig.fork(arms[0][0], arms[1][0]) if arms else -1
    if len(skeleton.arms) == 2 and chest >= 0:
        top = own.fork(skeleton.arms[0].upper, skeleton.arms[1].upper)
        found |= _along(own.below(HIPS, top), rig.below(hips, chest))
        for arm, bones in zip(skeleton.arms, arms, strict=True):
            found |= zip((arm.upper, arm.middle, arm.end), bones, strict=False)
            found |= _along(own.below(top, arm.upper)[:-1], rig.below(chest, bones[0])[:-1])
        heads = _head(own, top, [arm.upper for arm in skeleton.arms]), _head(rig, chest, [bones[0] for bones in arms])
        if min(heads) >= 0:
            found |= {**_along(own.below(top, heads[0])[:-1], rig.below(chest, heads[1])[:-1]), heads[0]: heads[1]}
            found |= zip(_jaw(own, heads[0]), _jaw(rig, heads[1]), strict=False)
    found |= _along(_tail(own, HIPS), _tail(rig, hips))
    return {skeleton.names[joint]: rig.names[bone] for joint, bone in sorted(found.items())}


def find_legs(rig: Rig) -> list[list[int]]:
    """The left and the right leg's bones, from the thigh down; empty if there is no such pair."""
    return _named(rig, "leg") or _legs(rig)


def find_arms(rig: Rig, hips: int, legs: list[list[int]]) -> list[list[int]]:
    return _named(rig, "arm") or _arms(rig, hips, legs)


def side_of(name: str) -> int:
    """+1 for a name that says left, -1 for right, and otherwise 0."""
    return (_plain(name, 0) is not None) - (_plain(name, 1) is not None)


def _as_rig(skeleton: Skeleton) -> Rig:
    return Rig(skeleton.names, skeleton.parents, skeleton.rest, skeleton.rest)


def _plain(name: str, side: int | None = None) -> str | None:
    """None if it is not on that side."""
    name = _PREFIX.sub("", name.lower())
    if side is not None and not _SIDES[side].search(name):
        return None
    return re.sub(r"[._ -]", "", name if side is None else _SIDES[side].sub("", name))


def _named(rig: Rig, limb: str) -> list[list[int]]:
    """The left and the right limb's three bones."""
    sides = [[_plain(name, side) for name in rig.names] for side in range(2)]
    limbs = [
        [next((b for b, name in enumerate(side) if name in known), -1) for known in _NAMES[limb]] for side in sides
    ]
    return limbs if all(min(bones) >= 0 and rig.below(bones[0], bones[2]) for bones in limbs) else []


def _sideways(rig: Rig) -> Array:
    """+1 for a bone on the left, -1 on the right, and 0 in the middle."""
    off = rig.heads[:, 0] - (rig.heads[:, 0].min() + rig.heads[:, 0].max()) / 2
    return np.sign(off) * (np.abs(off) > 0.01 * np.ptp(rig.heads, axis=0).max())


def _legs(rig: Rig) -> list[list[int]]:
    """The hindmost pair that reaches the ground, each from its first bone that points well downwards."""
    heights, legs = rig.heads[:, 1] - rig.heads[:, 1].min(), []
    for side in (1, -1):
        low = [
            b
            for b in np.flatnonzero((_sideways(rig) == side) & (heights < 0.15 * heights.max()))
            if len(rig.line(b)) > 3
        ]
        if not low:
            return []
        hindmost = min(low, key=lambda bone: rig.heads[bone, 2])
        line = rig.line(
            max((b for b in low if hindmost in rig.line(b) or b == hindmost), key=lambda b: len(rig.line(b)))
        )
        line = [bone for bone in line if _sideways(rig)[bone] == side]
        drops = -np.diff(heights[line])
        legs.append(line[int(np.argmax(drops > 0.2 * heights[line].max())) :] if len(drops) else [])
    return legs if min(map(len, legs)) >= 3 else []


def _arms(rig: Rig, hips: int, legs: list[list[int]]) -> list[list[int]]:
    """The longest other pair, each from the two neighbouring bones that are longest and most alike."""
    arms = []
    for side, leg in zip((1, -1), legs, strict=True):
        lines = [[b for b in rig.below(hips, end) if _sideways(rig)[b] == side] for end in range(len(rig.names))]
        lines = [line for line in lines if len(line) >= 3 and leg[0] not in line]
        if not lines:
            return []
        line = max(lines, key=lambda line: _lengths(rig, line).sum())
        pairs = np.sort([_lengths(rig, line)[:-1], _lengths(rig, line)[1:]], axis=0)
        first = int((pairs[0] ** 2 / np.maximum(pairs[1], 1e-9)).argmax())
        arms.append(line[first : first + 3])
    return arms


def _lengths(rig: Rig, line: list[int]) -> Array:
    return length(np.diff(rig.heads[line], axis=0))[:, 0]


def _head(rig: Rig, chest: int, shoulders: list[int]) -> int:
    """By its name, or else the last fork on the longest way up the middle."""
    above = [b for b in range(len(rig.names)) if rig.below(chest, b) and not set(shoulders) & set(rig.line(b))]
    if named := [bone for bone in above if _plain(rig.names[bone]) == "head"]:
        return named[0]
    lines = (rig.below(chest, bone) for bone in above if not _sideways(rig)[bone])
    line = max(lines, key=lambda line: _lengths(rig, line).sum(), default=[-1])
    return next((bone for bone in reversed(line[:-1]) if len(rig.children[bone]) > 1), line[-1])


def _jaw(rig: Rig, head: int) -> list[int]:
    return [bone for bone in rig.children[head] if _plain(rig.names[bone]) in ("jaw", "chin")][:1]


def _tail(rig: Rig, hips: int) -> list[int]:
    """The bones, without the last tip, of a chain that reaches well behind the hips."""
    middle = [bone for bone in range(len(rig.names)) if not _sideways(rig)[bone] and rig.below(hips, bone)]
    end = min(middle, key=lambda bone: rig.heads[bone, 2], default=hips)
    behind = rig.heads[hips, 2] - rig.heads[end, 2] > 0.3 * np.ptp(rig.heads[:, 1])
    return rig.below(hips, end)[:-1] if behind else []


def _along(joints: list[int], bones: list[int]) -> dict[int, int]:
    """Spreads the shorter chain over the longer, with their last links together."""
    count = min(len(joints), len(bones))
    picks = (np.linspace(len(chain) - 1, 0, count).round().astype(int) for chain in (joints, bones))
    return {joints[own]: bones[theirs] for own, theirs in zip(*picks, strict=True)}
