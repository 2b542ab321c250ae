"""Makes a plain skeleton of a rig: upright, with its limbs in one piece, and without the bones that only steer."""

import math
from collections.abc import Iterable

import numpy as np

from ...geometry.arrays import Array
from ...geometry.rotations import LEVEL, UP, bearing, cross, length, yaw_matrix
from ..naming.bone_names import is_helper, part_of, side_of
from .anatomy import faces_backwards, find_legs, heights_of, sideways
from .limb_ends import missing_ends
from .rig_tree import Rig

_TOUCHING = 0.01  # of the rig's size
ABOUT_TURN = np.diag([-1.0, 1.0, -1.0])


def tidied(readings: Iterable[Rig]) -> Rig:
    """The first of several readings of a rig in which it has legs, or else the last, with whole limbs."""
    for rig in map(with_limb_ends, map(with_limbs_joined, readings)):
        if find_legs(without_helpers(rig.turned(upright(rig)))):
            break
    return rig


def with_limb_ends(rig: Rig) -> Rig:
    """With a bone added at the end of each arm that has no hand, and of each leg that has no foot."""
    turn = upright(rig)
    for end in missing_ends(without_helpers(rig.turned(turn))):
        rig = rig.with_bone(end.name, rig.names.index(end.parent), end.head @ turn, end.tail @ turn)
    return rig


def with_limbs_joined(rig: Rig) -> Rig:
    """Hangs each loose piece from the bone that it continues.

    A foot may hang from the root or from an IK bone, and in a control rig each bone may hang from a mechanism.
    """
    counted, parents = set(_counted(rig)), list(rig.parents)
    standing = rig.turned(upright(rig))
    heights, sides = heights_of(standing), _sides(standing)
    grounded = {bone for bone in range(len(parents)) if heights[rig.line(bone)].max() < 0.15 * heights.max()}
    roots = {bone for bone in grounded if not sides[bone]}
    loose = [bone for bone in sorted(counted - roots) if not (counted - roots).intersection(rig.line(bone)[:-1])]
    middle = [bone for bone in loose if not sides[bone]]
    trunk = max(middle, key=lambda bone: len(rig.subtree(bone)), default=-1)
    for bone in (bone for bone in loose if bone != trunk):
        tree = Rig(rig.names, tuple(parents), rig.heads, rig.tails)
        others = sorted(counted - roots - set(tree.subtree(bone)))
        side = [other for other in others if sides[other] in (0, sides[bone])]
        gaps = length(rig.tails[side] - rig.heads[bone])[:, 0]
        ends = [b for b in side if sides[b] and not counted.intersection(tree.subtree(b)[1:])]
        if side and gaps.min() < _TOUCHING * rig.size:
            parents[bone] = side[int(gaps.argmin())]
        elif trunk >= 0 and (fork := rig.fork(bone, trunk)) in (-1, *roots) and fork != bone:
            ends = [end for end in ends if end not in grounded]
            parents[bone] = min(ends, key=lambda b: length(rig.heads[b] - rig.heads[bone])[0], default=parents[bone])
    return rig.with_parents(parents)


def without_helpers(rig: Rig) -> Rig:
    """The bones that move a mesh, those that they hang from, and the tips that mark where they end."""
    counted = set(_counted(rig))
    tips = [b for b, name in enumerate(rig.names) if rig.parents[b] in counted and not is_helper(name)]
    return rig.only(sorted(rig.with_ancestors([*counted, *(tip for tip in tips if not rig.children[tip])])))


def upright(rig: Rig) -> Array:
    """The turn that stands a rig on its feet, facing +Z. Sides may be named as a viewer sees them, so shape decides."""
    counted = _counted(rig)
    heads, names = rig.heads[counted], [rig.names[bone] for bone in counted]
    feet, thighs = ([part_of(name) == part for name in names] for part in ("foot", "thigh"))
    up = up_from(heads[thighs].mean(0) - heads[feet].mean(0)) if any(feet) and any(thighs) else UP
    sides = np.array([side_of(name) for name in names])
    if {1, -1} <= set(sides.tolist()):
        turn = facing_from(heads[sides > 0].mean(0) - heads[sides < 0].mean(0), up)
    else:
        turn = _facing_by_shape(rig.only(sorted(rig.with_ancestors(counted))))
    return ABOUT_TURN @ turn if faces_backwards(without_helpers(rig).turned(turn)) else turn


def up_from(leg: Array) -> Array:
    """Up stays up, unless the way from the feet to the hips is nearer another axis."""
    axis = int(np.abs(leg).argmax())
    return UP if leg[1] > 0.4 * length(leg)[0] else np.eye(3)[axis] * (np.sign(leg[axis]) or 1)


def facing_from(left: Array, up: Array) -> Array:
    """The turn that takes these directions to +X and +Y."""
    forward = cross(left, up)
    if length(forward)[0] < 1e-9:
        return np.eye(3)
    forward = forward / length(forward)
    return np.array([cross(up, forward), up, forward])


def _facing_by_shape(rig: Rig) -> Array:
    """A body is its own mirror image about the way that it faces, and its toes point forwards."""
    heads = rig.heads[:: 1 + len(rig.names) // 200]
    heads = heads - heads.mean(0)

    def lopsided(yaw: float) -> float:
        points = heads @ yaw_matrix(-yaw).T
        return float(length(points[:, None] - points * [-1, 1, 1]).min(1).mean())

    # A flat figure is a mirror image front to back as well, but a pair of legs lies across the true mirror.
    low = np.flatnonzero(heights_of(rig) < 0.15 * heights_of(rig).max())
    feet = [bone for bone in low if len(rig.line(bone)) > 3]
    yaws = [
        yaw
        for yaw in np.radians(np.arange(180))
        if not feet
        or np.abs(((rig.heads[feet] - rig.heads.mean(0)) @ yaw_matrix(-yaw).T)[:, 0]).min() > 0.01 * rig.size
    ]
    yaw = min(yaws, key=lopsided, default=0.0)
    off_axis = math.remainder(yaw, np.pi / 2)  # a little of it comes from a rest pose that is not quite even
    forward = yaw_matrix(yaw - off_axis * (abs(off_axis) < np.radians(4)))[:, 2]
    toes = sum(
        ((rig.heads[b] - rig.heads[rig.parents[b]]) * LEVEL for b in feet if rig.parents[b] in feet), np.zeros(3)
    )
    if length(toes)[0] < _TOUCHING * rig.size:
        toes = (rig.tails[feet] - rig.heads[feet]).sum(0) + np.array([0.0, 0.0, 1e-6])
    return yaw_matrix(-bearing(forward * (np.sign(forward @ toes) or 1)))


def _sides(standing: Rig) -> list[int]:
    """+1 for each bone on the left, -1 on the right, and 0 in the middle. A name also places a bone near the middle."""
    named, placed = np.array([side_of(name) for name in standing.names]), sideways(standing)
    named *= -1 if named @ placed < 0 else 1
    return np.where(named, named, placed).astype(int).tolist()


def _counted(rig: Rig) -> list[int]:
    """The bones that are known, or else likely, to be part of the body."""
    known = [bone for bone, name in enumerate(rig.names) if rig.fleshy and name in rig.fleshy]
    likely = [bone for bone, name in enumerate(rig.names) if not is_helper(name)]
    return known or likely or list(range(len(rig.names)))
