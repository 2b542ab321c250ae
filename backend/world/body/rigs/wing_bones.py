"""Finds the wings of a rig that stands upright and faces +Z, and which of their bones play a body's wing joints."""

import numpy as np

from ..naming.bone_names import words_of
from ..skeleton import Skeleton, Wing
from .anatomy import Chain, heights_of, sideways
from .rig_tree import Rig

_SHORTEST = 2.5  # heights of the thigh, that a limb must reach sideways to be a wing if it is not called one


def find_wings(rig: Rig, legs: list[Chain]) -> list[Chain]:
    """The left and the right wing's leading edge, from the shoulder to the tip. It is empty for a rig without wings."""
    sides = sideways(rig)
    across = np.abs(rig.heads[:, 0] - rig.heads[[leg[0] for leg in legs[:2]], 0].mean())
    in_legs = {bone for leg in legs for bone in rig.subtree(leg[0])}
    wings = []
    for side in (1, -1):
        free = [bone for bone in np.flatnonzero(sides == side).tolist() if bone not in in_legs]
        line = rig.line(max(free, key=across.__getitem__)) if free else []
        named = [number for number, bone in enumerate(line) if "wing" in words_of(rig.names[bone])]
        if named:
            wings.append(line[named[0] :])
        elif line and across[line[-1]] > _SHORTEST * heights_of(rig)[legs[0][0]]:
            wings.append([bone for bone in line if sides[bone] == side])
    return wings if len(wings) == 2 else []


def wing_map(skeleton: Skeleton, wing: Wing, rig: Rig, edge: Chain) -> dict[int, int]:
    """Bones by joint, for one wing whose leading `edge` the rig has. The shoulders and the last bones go together."""
    joints = [front for front, _ in wing.ribs[:-1]]
    has_tip = len(edge) > 1 and (len(edge) > len(joints) or "tip" in words_of(rig.names[edge[-1]]))
    bones = edge[:-1] if has_tip else edge
    count = min(len(joints), len(bones))
    picks = (np.linspace(0, len(chain) - 1, count).round().astype(int) for chain in (joints, bones))
    found = {joints[own]: bones[theirs] for own, theirs in zip(*picks, strict=True)}
    for finger in (skeleton.parents[back] for _, back in wing.ribs[1:-1]):
        carrier = found.get(skeleton.parents[finger])
        branches = [] if carrier is None else [bone for bone in rig.children[carrier] if bone not in edge]
        if branches:
            found[finger] = max(branches, key=lambda bone: len(rig.subtree(bone)))
    return found
