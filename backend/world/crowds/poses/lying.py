"""Lays the fallen on the ground, each in a way of its own, and keeps everyone's blades and tails out of it.

PoseGPT gives the fall. As the body comes down it rolls, its limbs are flung aside, and its bones are draped.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...body.neck import neck_of
from ...body.skeleton import HIPS, Limb, Skeleton
from ...geometry.arrays import Array
from ...geometry.rotations import (
    LEVEL,
    UP,
    about_axis,
    clamp,
    dot,
    length,
    rotate,
    transposed,
    unit,
    unit_swing,
    yaw_matrix,
)
from ...terrain.terrain import Terrain
from .posing import Balls, Figures, surface_balls, trunk_balls

_ROLL = 3.2  # radians about the spine, at most. Most roll little, and some on to their sides or backs
_LONG_BODY_ROLL = 0.15  # of that, for a body that falls on its side anyway
_FLUNG_ARM = 1.1  # radians along the ground, at most
_FLUNG_LEG = 0.25
_SHORTEST_REACH = 0.7  # of a limb's length. Most reach nearly all of it
_TURNED_OUT = 1.5  # how far a knee or an elbow leans over on to the ground
_TURNED_HEAD = 1.0  # radians, at most
_LEDGE = 0.6  # leg lengths between the ground under a part and under the root, beyond which the root's counts
_ROLLS, _HEAD_TURNS, _FIRST_LIMB = range(3)  # columns of a sprawl. Each limb then has two


class _Level(NamedTuple):
    """Bones that are equally far from the hips, and can be turned about their joints."""

    joints: Array
    tips: Array  # the joint that each one aims at
    sags: Array  # whether it falls on to the ground, or is only kept out of it
    rigid: Array  # the joints that turn with any of them


def lay_down(figures: Figures, shares: Array, sprawls: Array, terrain: Terrain) -> None:
    """`shares` (K,) go from 0, which only keeps a body out of the ground, to 1, at which it lies on it."""
    posture, skeleton = figures.posture, figures.posture.skeleton
    trunk = figures.centres(trunk_balls(skeleton), posture.points)
    spines = unit(trunk[:, -1] - trunk[:, 0])
    rolls = _ROLL * sprawls[:, _ROLLS] ** 3 * (_LONG_BODY_ROLL if skeleton.is_long else 1.0)
    posture.turns[:, HIPS:] = about_axis(spines, shares * rolls)[:, None] @ posture.turns[:, HIPS:]
    head = neck_of(skeleton).head
    nods = about_axis(spines, _TURNED_HEAD * shares * sprawls[:, _HEAD_TURNS])
    posture.turns[:, skeleton.subtrees[head]] = nods[:, None] @ posture.turns[:, skeleton.subtrees[head]]
    _rest_trunk(figures, shares, terrain)
    for number, limb in enumerate(skeleton.limbs):
        columns = (_FIRST_LIMB + 2 * number + np.arange(2)) % sprawls.shape[1]
        swings, reaches = sprawls[:, columns].T
        _fling(figures, limb, shares, swings, reaches, terrain)
    drape(figures, shares, terrain, _levels(skeleton, has_legs=True))
    _lift_ends(figures, terrain)


def keep_out_of_ground(figures: Figures, is_standing: Array, terrain: Terrain) -> None:
    """Raise whatever hangs from a standing body into the ground. The legs are left to the footing."""
    skeleton = figures.posture.skeleton
    levels = _levels(skeleton, has_legs=False)
    tips = np.intersect1d(np.concatenate([level.tips for level in levels]), skeleton.leaves)
    points = figures.posture.points[:, tips]
    is_sunk = points[..., 1] < _floors(figures, points, terrain) + skeleton.radii[tips]
    rows = np.flatnonzero(is_sunk.any(1) & is_standing)
    if len(rows):
        sunk = figures.chosen(rows)
        drape(sunk, np.zeros(len(rows)), terrain, levels)
        figures.put(rows, sunk)


def drape(figures: Figures, shares: Array, terrain: Terrain, levels: tuple[_Level, ...]) -> None:
    """Tip each bone out of the ground and, by the `shares`, down on to it. Those below it keep their directions."""
    posture, skeleton = figures.posture, figures.posture.skeleton
    points = posture.points
    floors = _floors(figures, points, terrain) + _clearances(skeleton)
    for joints, tips, sags, rigid in levels:
        parents = skeleton.parent_index[joints]
        points[:, joints] = points[:, parents] + rotate(posture.turns[:, parents], skeleton.offsets[joints])
        bones = rotate(posture.turns[:, joints], skeleton.rest[tips] - skeleton.rest[joints])
        lowest = floors[:, tips] - points[:, joints, 1]
        rises = np.maximum(bones[..., 1] + shares[:, None] * sags * (lowest - bones[..., 1]), lowest)
        sines = clamp(rises[..., None] / length(bones), -0.95, 0.95)
        wanted = unit(bones * LEVEL) * np.sqrt(1 - sines**2) + sines * UP
        is_moved = np.abs(rises - bones[..., 1]) > 1e-6
        wanted = np.where(is_moved[..., None], unit(wanted), unit(bones))
        posture.turns[:, joints] = unit_swing(unit(bones), wanted) @ posture.turns[:, joints]
        posture.turns[:, rigid] = posture.turns[:, _carriers(skeleton)[rigid]]


def _rest_trunk(figures: Figures, shares: Array, terrain: Terrain) -> None:
    """Tip the body until its trunk lies along the ground, and lower it until that touches."""
    posture, skeleton = figures.posture, figures.posture.skeleton
    balls = trunk_balls(skeleton)
    centres = figures.centres(balls, posture.points) / figures.sizes[:, None, None]
    gaps = _gaps(figures, balls, terrain)
    spines = centres[:, -2] - centres[:, 0]
    level = spines - (shares * (gaps[:, -2] - gaps[:, 0]))[:, None] * UP
    posture.turns[:, HIPS:] = unit_swing(unit(spines), unit(level))[:, None] @ posture.turns[:, HIPS:]

    balls = surface_balls(skeleton)
    balls = balls.chosen(np.isin(balls.joints, np.setdiff1d(skeleton.torso, _hanging(skeleton))))
    gaps = _gaps(figures, balls, terrain).min(1)
    points = posture.points[:, [limb.upper for limb in skeleton.limbs]]
    sockets = points[..., 1] - _clearances(skeleton)[[limb.upper for limb in skeleton.limbs]]
    gaps = np.minimum(gaps, (sockets - _floors(figures, points, terrain)).min(1))
    posture.hips = posture.hips - np.where(gaps < 0, gaps, shares * gaps)[:, None] * UP


def _fling(figures: Figures, limb: Limb, shares: Array, swings: Array, reaches: Array, terrain: Terrain) -> None:
    """Move a hand or a foot to a place on the ground. Its elbow or knee falls over, and bends only as it can."""
    posture, skeleton = figures.posture, figures.posture.skeleton
    points = posture.points
    sockets, ends = points[:, limb.upper], points[:, limb.end]
    outwards = unit((sockets - points[:, skeleton.parents[limb.upper]]) * LEVEL)
    ways = unit((ends - sockets) * LEVEL + 0.05 * skeleton.lengths[limb.end] * outwards)
    ways = rotate(yaw_matrix(swings * (_FLUNG_LEG if limb in skeleton.legs else _FLUNG_ARM)), ways)
    full = skeleton.lengths[[limb.middle, limb.end]].sum()
    places = sockets + ways * full * (1 - (1 - _SHORTEST_REACH) * np.abs(reaches[:, None]) ** 3)
    places[:, 1] = _floors(figures, places[:, None], terrain)[:, 0] + _clearances(skeleton)[limb.end]

    hinges = posture.hinges([limb], points)[:, 0]
    # About an upright hinge, a knee or an elbow lies on the ground. It falls outwards, as a hip or a shoulder lets it.
    sides = np.where(dot(np.cross(ways, UP), outwards) + hinges[:, 1:2] < 0, -1.0, 1.0)
    hinges = unit(hinges + _TURNED_OUT * shares[:, None] * sides * UP)
    before = posture.turns[:, limb.middle].copy()
    posture.reach([limb], points, (ends + shares[:, None] * (places - ends))[:, None], hinges[:, None])
    below = skeleton.subtrees[limb.end]
    posture.turns[:, below] = (posture.turns[:, limb.middle] @ transposed(before))[:, None] @ posture.turns[:, below]


def _lift_ends(figures: Figures, terrain: Terrain) -> None:
    """Raise each hand and foot by as much as a heel, a hilt or a shield is still in the ground."""
    posture, skeleton = figures.posture, figures.posture.skeleton
    balls, points = surface_balls(skeleton), posture.points
    ends = [limb.middle if limb.middle == skeleton.shield_joint else limb.end for limb in skeleton.limbs]
    depths = -_gaps(figures, balls, terrain)[..., None] * skeleton.ancestry[balls.joints][:, ends]
    goals = points[:, [limb.end for limb in skeleton.limbs]] + depths.max(1)[..., None] * UP
    posture.reach(skeleton.limbs, points, goals, posture.hinges(skeleton.limbs, points))


def _gaps(figures: Figures, balls: Balls, terrain: Terrain) -> Array:
    """(K, B) from the ground up to the balls, as the posture has lengths."""
    posture = figures.posture
    centres = posture.points[:, balls.joints] + rotate(posture.turns[:, balls.joints], balls.offsets)
    return centres[..., 1] - balls.radii - _floors(figures, centres, terrain)


def _floors(figures: Figures, points: Array, terrain: Terrain) -> Array:
    """The ground's heights (K, J) under the posture's points (K, J, 3), as the posture has lengths."""
    rises = terrain.ground(figures.in_world(points), figures.roots[:, 1:2]).height - figures.roots[:, 1:2]
    rises = rises / figures.sizes[:, None]
    reaches = _LEDGE * (figures.posture.skeleton.leg_length + length(points * LEVEL)[..., 0])
    return np.where(np.abs(rises) < reaches, rises, 0.0)


@lru_cache(maxsize=64)
def _clearances(skeleton: Skeleton) -> Array:
    """(P,) metres that each joint keeps from the ground: the radius of the thickest ball that lies at it."""
    balls = surface_balls(skeleton)
    distances = length(skeleton.rest[:, None] - skeleton.rest[balls.joints] - balls.offsets)[..., 0]
    clearances = np.where(distances < balls.radii, balls.radii, 0.0).max(1)
    return np.where(clearances > 0, clearances, skeleton.radii)


@lru_cache(maxsize=64)
def _carriers(skeleton: Skeleton) -> Array:
    """(P,) for each joint, the one whose turn it has. That is its own, but for a leaf and for a weapon."""
    carriers = np.arange(len(skeleton.names))
    for joint, parent in enumerate(skeleton.parents[HIPS:], HIPS):
        if not len(skeleton.children[joint]) or joint not in skeleton.flesh:
            carriers[joint] = carriers[parent]
    return carriers


@lru_cache(maxsize=64)
def _hanging(skeleton: Skeleton) -> Array:
    """The joints of the torso that carry no limb, and so can be draped: those of a neck, a head and a tail."""
    sockets = [limb.upper for limb in skeleton.limbs]
    return np.array([joint for joint in skeleton.torso if not skeleton.ancestry[sockets, joint].any()], int)


@lru_cache(maxsize=64)
def _levels(skeleton: Skeleton, has_legs: bool) -> tuple[_Level, ...]:
    carriers = _carriers(skeleton)
    limbs = skeleton.limbs if has_legs else skeleton.arms
    turning = np.concatenate([_hanging(skeleton), *(skeleton.subtrees[limb.upper] for limb in limbs)])
    turning = turning[carriers[turning] == turning]
    bent = [joint for limb in skeleton.limbs for joint in (limb.upper, limb.middle)]
    feet = np.concatenate([skeleton.subtrees[leg.foot] for leg in skeleton.legs])

    def tip_of(joint: int) -> int:
        carried = [each for each in skeleton.subtrees[joint][1:] if carriers[skeleton.parents[each]] == joint]
        return max(carried, key=lambda each: length(skeleton.rest[each] - skeleton.rest[joint])[0])

    depths = skeleton.ancestry.sum(1)[turning]
    levels = (turning[depths == depth] for depth in np.unique(depths))
    return tuple(
        _Level(
            joints=joints,
            tips=np.array([tip_of(joint) for joint in joints]),
            sags=~np.isin(joints, [*bent, *feet]),
            rigid=np.flatnonzero(np.isin(carriers, joints)),
        )
        for joints in levels
    )
