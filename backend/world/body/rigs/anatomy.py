"""Finds the limbs, head and tail of a rig that stands upright and faces +Z: by its structure, helped by its names."""

import numpy as np

from ...geometry.arrays import Array
from ...geometry.rotations import length
from ..naming.bone_names import is_twist, part_of, side_of, words_of
from .rig_tree import Rig

Chain = list[int]  # bones, from the top down

_LOW = 0.15  # of the rig's height, under which a bone is near the ground
_CLEARLY_AHEAD = 0.2  # of the rig's size, by which a head lies off its middle if the body is a long one
_POINTING = 0.01  # of the rig's size, by which a foot reaches further one way than the other
_SHORTEST_TAIL = 0.3  # of the rig's height


def find_legs(rig: Rig) -> list[Chain]:
    """The left and the right leg's bones, from the thigh down; empty if there is no such pair."""
    return named_limbs(rig, ("thigh", "shin", "foot")) or _legs(rig)


def find_arms(rig: Rig, hips: int, legs: list[Chain], *, strict: bool = False) -> list[Chain]:
    """The left and the right arm's or front leg's three bones. With `strict`, collar bones and wings are passed over.

    Training is not strict, because a released pack can only be trained further on the joints that it was given.
    """
    return named_limbs(rig, ("upper_arm", "forearm", "hand")) or _arms(rig, hips, legs, strict)


def faces_backwards(rig: Rig) -> bool:
    """Whether its shape clearly says that it faces -Z: by a head at one end of a long body, or else by every foot."""
    heads = [bone for bone, name in enumerate(rig.names) if part_of(name) == "head"]
    ahead = rig.heads[heads[0], 2] - rig.heads[:, 2].mean() if heads else 0.0
    if abs(ahead) > _CLEARLY_AHEAD * rig.size:
        return bool(ahead < 0)
    low = _is_low(rig) & (sideways(rig) != 0)
    ankles = [bone for bone in np.flatnonzero(low).tolist() if len(rig.line(bone)) > 3 and not low[rig.parents[bone]]]
    reaches = [reach for ankle in ankles if abs(reach := _reach_of_foot(rig, ankle)) > _POINTING * rig.size]
    return len(reaches) > 1 and max(reaches) < 0


def _reach_of_foot(rig: Rig, ankle: int) -> float:
    """Metres by which its bones and its flesh reach further ahead of the ankle than behind it."""
    bones = rig.subtree(ankle)
    flesh = [rig.flesh[rig.names[bone]] for bone in bones if rig.names[bone] in rig.flesh]
    ahead = np.vstack([rig.heads[bones], *flesh])[:, 2] - rig.heads[ankle, 2]
    return float(ahead.max() + ahead.min())


def named_limbs(rig: Rig, parts: tuple[str, str, str]) -> list[Chain]:
    """The left and the right limb's three bones, if both have these names. Their places say which is which."""
    limbs = []
    for side in (1, -1):
        own = [
            part_of(name) if side_of(name) == side and not {"front", "f", "fore"} & {*words_of(name)[:1]} else None
            for name in rig.names
        ]
        for end in (bone for bone, part in enumerate(own) if part == parts[2]):
            bones = [next((bone for bone in rig.line(end) if own[bone] == part), -1) for part in parts]
            if 0 <= bones[0] < bones[1] < bones[2]:
                limbs.append(bones)
                break
    return sorted(limbs, key=lambda limb: -rig.heads[limb[0], 0]) if len(limbs) == 2 else []


def other_legs(rig: Rig, legs: list[Chain]) -> list[Chain]:
    """Every further limb that reaches the ground, from the back to the front: the three bones of its longest hinge."""
    sides, heights, found = sideways(rig), heights_of(rig), list[Chain]()
    floor = min(heights[rig.subtree(leg[0])].min() for leg in legs)
    near = floor + _LOW * (heights[legs[0][0]] - floor)
    for tip in sorted(np.flatnonzero((sides != 0) & (heights < near)).tolist(), key=lambda bone: -len(rig.line(bone))):
        line = plain_bones(rig, [bone for bone in rig.line(tip) if sides[bone] == sides[tip]])
        is_new = not any(limb[0] in rig.line(tip) for limb in (*legs, *found))
        if is_new and len(line) >= 3 and heights[line].max() > 2 * near and "wing" not in words_of(rig.names[tip]):
            sole = next(number for number, bone in enumerate(line) if heights[bone] < near)
            line = _past_collar(rig, line[: max(sole + 1, 3)], legs[0][0])
            first = int(length(rig.heads[line[2:]] - rig.heads[line[:-2]]).argmax())
            found.append(line[first : first + 3])
    return sorted(found, key=lambda leg: rig.heads[leg[0], 2])


def down_to_the_sole(rig: Rig, leg: Chain) -> Chain:
    """The leg, continued or cut so that it ends with the first bone from the ankle down that is near the ground."""
    heights = heights_of(rig)
    lowest = min(rig.subtree(leg[2]), key=lambda bone: heights[bone])
    line = plain_bones(rig, [leg[2], *rig.below(leg[2], lowest)])
    near = heights[lowest] + 0.16 * (heights[leg[0]] - heights[lowest])
    return [*leg[:2], *line[: 1 + next((n for n, bone in enumerate(line) if heights[bone] <= near), len(line))]]


def find_head(rig: Rig, chest: int, limbs: list[int]) -> int:
    """Find the head by its name, or else as the last fork on the longest way up the middle. Return -1 for none."""
    taken = {bone for limb in limbs for bone in rig.subtree(limb)}
    above = [bone for bone in rig.subtree(chest)[1:] if bone not in taken]
    if named := [bone for bone in above if part_of(rig.names[bone]) == "head"]:
        return named[0]
    sides = sideways(rig)
    ahead = (rig.heads - rig.heads[chest]) @ [0.0, 1.0, 1.0]
    lines = (rig.below(chest, bone) for bone in above if not sides[bone] and ahead[bone] > 0)
    line = max(lines, key=lambda line: _lengths(rig, [chest, *line]).sum(), default=[-1])
    forks = (bone for bone in reversed(line[:-1]) if len(rig.children[bone]) > 1)
    head = next((bone for bone in forks if not taken.intersection(rig.subtree(bone))), line[-1])
    if head in line[1:]:
        is_tip = rig.fleshy is not None and not rig.children[head] and rig.names[head] not in rig.fleshy
        if is_tip or _lengths(rig, [rig.parents[head], head])[0] < 0.005 * rig.size:
            return rig.parents[head]
    return head


def find_jaw(rig: Rig, head: int) -> Chain:
    return [bone for bone in rig.subtree(head) if part_of(rig.names[bone]) == "jaw"][:1]


def find_tail(rig: Rig, hips: int) -> Chain:
    """Return the bones, without the last tip, of a chain that reaches well behind the hips."""
    sides = sideways(rig)
    end = min((bone for bone in rig.subtree(hips) if not sides[bone]), key=lambda b: rig.heads[b, 2], default=hips)
    line = rig.below(hips, end)
    if not line:
        return []
    reach_behind = rig.heads[[hips, *line], 2].max() - rig.heads[end, 2]
    is_long_enough = reach_behind > _SHORTEST_TAIL * np.ptp(rig.heads[:, 1])
    # A spine may run backwards to the legs before the tail begins.
    feet = sides * _is_low(rig)
    legs = [number for number, bone in enumerate(line) if feet[rig.subtree(bone)].any()]
    return line[max(legs, default=-1) + 1 : -1] if is_long_enough else []


def sideways(rig: Rig) -> Array:
    """+1 for a bone on the left, -1 on the right, and 0 in the middle."""
    return np.sign(_across(rig)) * (np.abs(_across(rig)) > 0.01 * rig.size)


def heights_of(rig: Rig) -> Array:
    """Metres over the lowest bone."""
    return rig.heads[:, 1] - rig.heads[:, 1].min()


def _across(rig: Rig) -> Array:
    """Metres to the left of the middle."""
    return rig.heads[:, 0] - (rig.heads[:, 0].min() + rig.heads[:, 0].max()) / 2


def _is_low(rig: Rig) -> Array:
    return heights_of(rig) < _LOW * heights_of(rig).max()


def _legs(rig: Rig) -> list[Chain]:
    """The hindmost pair that reaches the ground, each from its first bone that points well downwards."""
    heights, sides, legs = heights_of(rig), sideways(rig), []
    for side in (1, -1):
        low = [bone for bone in np.flatnonzero((sides == side) & _is_low(rig)) if len(rig.line(bone)) > 3]
        if not low:
            return []
        hindmost = min(low, key=lambda bone: rig.heads[bone, 2])
        line = rig.line(max((b for b in low if hindmost in rig.line(b)), key=lambda b: len(rig.line(b))))
        line = plain_bones(rig, [bone for bone in line if sides[bone] == side])
        steep = -np.diff(heights[line], append=0) > 0.2 * heights[line].max()
        first = int(np.argmax(steep))
        is_arched = heights[line[first]] > heights[line[0]]  # as a spider's: it rises from the body to its knee
        legs.append(line[min(first, max(len(line) - 3, 0)) if is_arched else first :])
    return legs if min(map(len, legs)) >= 3 else []


def _arms(rig: Rig, hips: int, legs: list[Chain], strict: bool) -> list[Chain]:
    """The longest other pair."""
    arms, sides = [], sideways(rig)
    for side, leg in zip((1, -1), legs, strict=True):
        lines = [plain_bones(rig, [b for b in rig.below(hips, end) if sides[b] == side]) for end in rig.subtree(hips)]
        lines = [line for line in lines if len(line) >= 3 and leg[0] not in rig.line(line[-1])]
        if not lines:
            return []
        wingless = [line for line in lines if "wing" not in words_of(rig.names[line[0]])]
        line = max(wingless if strict and wingless else lines, key=lambda line: _lengths(rig, line).sum())
        arms.append(_hinge(rig, _past_collar(rig, line, leg[0]) if strict else line))
    return arms


def _past_collar(rig: Rig, line: Chain, thigh: int) -> Chain:
    """A collar bone begins much nearer the middle than a thigh does."""
    across = np.abs(_across(rig))
    return line[1:] if len(line) > 3 and across[line[0]] < 0.6 * across[thigh] else line


def _hinge(rig: Rig, line: Chain) -> Chain:
    """The three joints of the two neighbouring bones that are longest and most alike."""
    pairs = np.sort([_lengths(rig, line)[:-1], _lengths(rig, line)[1:]], axis=0)
    first = int((pairs[0] ** 2 / np.maximum(pairs[1], 1e-9)).argmax())
    return line[first : first + 3]


def plain_bones(rig: Rig, line: Chain) -> Chain:
    """Without twist bones, and without the second halves of bones that are cut in two."""
    names = [rig.names[bone] for bone in line]
    halves = {f"{name}.001" for name in names if name.endswith((".L", ".R"))} if len(line) > 5 else set()
    return [bone for bone, name in zip(line, names, strict=True) if not is_twist(name) and name not in halves]


def _lengths(rig: Rig, line: Chain) -> Array:
    return length(np.diff(rig.heads[line], axis=0))[:, 0]
