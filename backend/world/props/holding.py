"""A prop in a hand. Its grip stays in the fist, and it turns about that to keep out of the ground and the bodies."""

import math
from collections.abc import Mapping
from itertools import permutations
from typing import NamedTuple

import numpy as np

from ..body.bridge import world_rotations
from ..body.performers.handling.hands import fist_of
from ..body.skeleton import ROOT, Limb
from ..falls.dropping import Aftermath
from ..geometry.arrays import Array
from ..geometry.boxes import CORNERS, Box, Build, build_of, grips_of
from ..geometry.rotations import (
    UP,
    about_axis,
    cross,
    frame_from,
    length,
    matrix_from,
    quaternion_from,
    rotate,
    slerp,
    smoothstep,
    transposed,
    unit,
    without_flips,
)
from ..terrain.terrain import STEP_UP
from .flesh import Balls, balls_of, fighters_near, gaps_between
from .touching import Touched, pivoted

FURTHEST_GRASP = 0.2  # leg lengths from a grip, beyond which a hand has missed it
_THROUGH_FIST = np.array([0.0, 0.0, 1.0])  # at rest
_OBLONG = 1.5  # times as long as it is wide, from which a bulky prop hangs lengthways
# Seconds:
_CLOSING = 0.2  # in which the grip comes into the middle of the fist
_SETTLING = 0.7  # in which the prop turns from how it lay to how it is held
_LIFTING = 0.45  # in which it begins to turn out of the way, so that it does not leap as it is taken
_RELAXING = 0.12  # in which a turn out of something's way fades to a third
_AIMING = 0.2  # before a hit, in which the prop is turned towards its mark
_FASTEST_DODGE = 9.0  # radians a second, at which it turns out of something's way
_PUSHES = 6  # on each frame, each out of what it is deepest in
_LARGEST_PUSH = 0.35  # radians
_LEEWAY = 0.003  # metres inside something
_SHORTEST_LEVER = 0.04  # metres. Whatever is in the way nearer to the grip cannot be turned away from
_UNTURNED = np.array([1.0, 0.0, 0.0, 0.0])


class Hand(NamedTuple):
    fighter: int
    arm: Limb


class Held(NamedTuple):
    track: Array  # (R, TRACK_COLUMNS) on the rows of a carry
    touches: dict[int, Touched]  # by the rows of the hits that it has landed


class Swung(NamedTuple):
    """What a prop must touch on the row of a hit."""

    target: int
    bones: list[int]


def fist_at(fight: Aftermath, hand: Hand, rows: int | slice) -> Array:
    return fight.motions[hand.fighter].scene_points[rows, fist_of(fight.cast[hand.fighter].skeleton, hand.arm)]


def nearest_grip(box: Box, point: Array) -> tuple[Array, float]:
    """Of a box's grips, the one that is nearest to a point, in its own axes, and the metres to that."""
    grips = grips_of(tuple(2 * box.half))
    distances = length(box.placed(grips) - point)[:, 0]
    return grips[distances.argmin()], float(distances.min())


def held(fight: Aftermath, hand: Hand, lying: Box, rows: range, swings: Mapping[int, Swung]) -> Held:
    """A prop on the `rows` of a carry, on the first of which it is `lying` there. From row 0 it is held already."""
    skeleton, own = fight.cast[hand.fighter].skeleton, slice(rows.start, rows.stop)
    fists = fist_at(fight, hand, own)
    hands = world_rotations(skeleton, fight.motions[hand.fighter].scene_pose[own])[:, hand.arm.end]
    grip, _ = nearest_grip(lying, fists[0])
    in_hand = _turn_in_hand(lying, grip, hands[0], unit(skeleton.offsets[hand.arm.end]))
    seconds = fight.seconds[own, None] - (fight.seconds[rows.start] if rows.start else -math.inf)
    grips = fists + (1 - smoothstep(seconds / _CLOSING)) * (lying.placed(grip[None])[0] - fists[0])
    turns = _settling(lying.turn, hands @ in_hand, smoothstep(seconds / _SETTLING))

    def box_on(index: int, turn: Array) -> Box:
        return Box(grips[index] - rotate(turn, grip), turn, lying.half)

    touches = {}
    for row, swung in swings.items():
        index = row - rows.start
        balls = balls_of(fight, swung.target, row, with_weapon=True)
        if touched := pivoted(box_on(index, turns[index]), grips[index], balls, swung.bones):
            touches[row] = touched
            _aim(turns, fight.seconds[own], index, touched.box.turn)
    # A prop that is held from the start has had all the time that it needs to get out of the way.
    intervals = np.diff(fight.seconds[own], prepend=fight.seconds[rows.start] if rows.start else -math.inf)
    boxes: list[Box] = []
    dodge = _UNTURNED
    for index, row in enumerate(rows):
        interval = float(intervals[index])
        dodge = (
            _UNTURNED if row in touches else slerp(dodge, _UNTURNED, np.array([1 - math.exp(-interval / _RELAXING)]))
        )
        box = box_on(index, turns[index] @ matrix_from(dodge))
        if interval and row not in touches:
            most = _FASTEST_DODGE * interval * float(smoothstep(seconds[index, 0] / _LIFTING))
            box = _out_of_the_way(fight, hand, row, box, grips[index], most)
            dodge = quaternion_from(transposed(turns[index]) @ box.turn)
        boxes.append(box)
    return Held(np.array([np.r_[box.centre, quaternion_from(box.turn)] for box in boxes]), touches)


def _turn_in_hand(lying: Box, grip: Array, hand: Array, fingers: Array) -> Array:
    """From the prop's own axes into those of the hand at rest. It is the way to hold it that is nearest to how it lies.

    A rod goes through the fist. Anything bulky hangs on from the fingers, on the side of the back of the hand.
    """
    as_it_lies = transposed(hand) @ lying.turn
    build = build_of(tuple(2 * lying.half))
    inwards = -np.sign(grip)[:, None] * np.eye(3)  # from the grip, along each of its axes
    if build is Build.HANDFUL:
        return as_it_lies
    if build is Build.ROD:
        along = inwards.sum(0)
        sides = [sign * axis for axis in np.eye(3)[grip == 0] for sign in (1, -1)]
        ways = [frame_from(_THROUGH_FIST, fingers) @ frame_from(along, side).T for side in sides]
    else:
        faces = permutations(np.flatnonzero(grip).tolist())
        pairs = [(down, out) for down, out in faces if lying.half[out] < _OBLONG * lying.half[down]]
        ways = [frame_from(fingers, UP) @ frame_from(inwards[down], inwards[out]).T for down, out in pairs]
    return max(ways, key=lambda way: float((way * as_it_lies).sum()))


def _settling(lying: Array, wanted: Array, shares: Array) -> Array:
    """Turns (R, 3, 3) that go those `shares` (R, 1) of the way from how a prop lay to the `wanted` ones.

    They keep to one way round, even as the hand turns by more than half a turn from how the prop lay.
    """
    whole = without_flips(quaternion_from(wanted @ lying.T))
    whole = whole * np.where(whole[0, 0] < 0, -1.0, 1.0)
    radians = 2 * np.arccos(np.clip(whole[:, :1], -1.0, 1.0))
    return about_axis(whole[:, 1:], (shares * radians)[:, 0]) @ lying


def _aim(turns: Array, seconds: Array, index: int, wanted: Array) -> None:
    """Bend the `turns`, in place, so that the one at `index` is the `wanted` one."""
    change = quaternion_from(transposed(turns[index]) @ wanted)
    shares = smoothstep(1 - np.abs(seconds - seconds[index]) / _AIMING)
    turns[:] = turns @ matrix_from(slerp(_UNTURNED, change, shares[:, None]))


def _out_of_the_way(fight: Aftermath, hand: Hand, row: int, box: Box, grip: Array, most: float) -> Box:
    """The box, turned about the place of its `grip` by at most so many radians."""
    reach = float(length(box.centre - grip)[0] + length(box.half)[0])
    skeleton = fight.cast[hand.fighter].skeleton
    parts = [balls_of(fight, hand.fighter, row).off(skeleton.subtrees[hand.arm.middle])]
    parts += [balls_of(fight, each, row) for each in fighters_near(fight, row, grip, reach) if each != hand.fighter]
    balls = Balls.joined(parts).near(grip, reach)
    terrain = fight.terrain_on(row)
    footing = fight.motions[hand.fighter].scene_points[row, ROOT, 1]
    for _ in range(_PUSHES):
        corners = box.placed(CORNERS * box.half)
        ground = terrain.ground(corners, min(footing, grip[1] - STEP_UP))
        gaps = gaps_between(box, balls)
        depths = np.r_[-gaps.metres, np.nan_to_num(ground.height - corners[:, 1]) * ground.normal[:, 1]]
        levers = cross(np.vstack([gaps.points, corners]) - grip, np.vstack([-gaps.normals, ground.normal]))
        depths[length(levers)[:, 0] < _SHORTEST_LEVER] = 0.0
        deepest = depths.argmax()
        if depths[deepest] < _LEEWAY or most <= 0:
            break
        radians = min(float(depths[deepest] / length(levers[deepest])[0]), most, _LARGEST_PUSH)
        most -= radians
        turn = about_axis(levers[deepest], radians)
        box = Box(grip + rotate(turn, box.centre - grip), turn @ box.turn, box.half)
    return box
