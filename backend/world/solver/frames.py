"""The solver on scene frames. It remembers nothing, so a frame depends on no step beyond the next."""

import math
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array
from .compiling import compiled
from .cones import least_gap, placed_cones
from .figure import Figure, place, sole
from .footwork import centre_and_gap
from .ground import Floor
from .solve import Demands, solve
from .tasks import FIRM, LOOSE
from .vectors import Vec, add, eased, mix, product, put, quat, spin_between, sub, times, turn_by, turned, vec

_FAR_UP = 0.4  # of the leg's length, above which a foot is simply carried by its leg
_LINGERING = 0.4  # of a step, for which a foot stays down between two flights, so that a frame shows its push
Poses = tuple[Array, Array, Array]  # roots, hips and rotations


class Track(NamedTuple):
    """A body's feet on T steps, and where its F frames lie between those."""

    feet: Array  # from `feet_of`
    planted: Array  # (T, legs)
    between: Array  # (F, 2) the steps either side
    shares: Array  # (F,) of the way from one to the other
    held: Array  # (F, legs) which feet keep to their track


@compiled
def feet_of(figure: Figure, floor: Floor, roots: Array, hips: Array, turns: Array) -> Array:
    """(T, legs, 8): each foot's turn, its place, and the metres under it."""
    feet = np.empty((len(roots), len(figure.legs), 8))
    points, world = np.empty((len(figure.parents), 3)), np.empty((len(figure.parents), 4))
    for row in range(len(roots)):
        place(figure, vec(roots, row), hips[row], turns[row], points, world)
        for leg in range(len(figure.legs)):
            turn, at = quat(world, figure.legs[leg, 3]), vec(points, figure.legs[leg, 3])
            put(feet[row], leg, (*turn, *at, sole(figure, floor, leg, points, world, at, turn)[0]))
    return feet


@compiled
def weights_of(figure: Figure, floor: Floor, poses: Poses) -> Array:
    """(T, 2): the centre of mass's height, and the metres under the lowest part."""
    found = np.empty((len(poses[0]), 2))
    points, world = np.empty((len(figure.parents), 3)), np.empty((len(figure.parents), 4))
    for row in range(len(found)):
        place(figure, vec(poses[0], row), poses[1][row], poses[2][row], points, world)
        lowest = math.inf
        for leg in range(len(figure.legs)):
            foot = figure.legs[leg, 3]
            lowest = min(lowest, sole(figure, floor, leg, points, world, vec(points, foot), quat(world, foot))[0])
        centre, gap = centre_and_gap(figure, floor, points, world, lowest > 1e-3)
        found[row, 0], found[row, 1] = centre, min(gap, lowest)
    return found


@compiled
def gaps_of(
    figure: Figure, chosen: Array, poses: Poses, other: Figure, theirs: Array, their_poses: Poses, within: float
) -> Array:
    """(T,) metres from a figure's `chosen` cones to the other's, up to `within`."""
    gaps = np.empty(len(poses[0]))
    for row in range(len(gaps)):
        ours, others = _cones(figure, chosen, poses, row), _cones(other, theirs, their_poses, row)
        gaps[row] = least_gap(ours, others, (0.0, 0.0, 0.0), within)[0]
    return gaps


@compiled
def _cones(figure: Figure, chosen: Array, poses: Poses, row: int) -> Array:
    points, world = np.empty((len(figure.parents), 3)), np.empty((len(figure.parents), 4))
    place(figure, vec(poses[0], row), poses[1][row], poses[2][row], points, world)
    return placed_cones(figure, chosen, points, world)


@compiled
def settle(figure: Figure, floor: Floor, demands: Demands, track: Track, rows: Array, poses: Poses) -> None:
    """Changes the poses on these `rows` in place."""
    feet, planted, between, shares, held = track
    for row in rows:
        before, after = between[row, 0], between[row, 1]
        steps, share = (feet[before], feet[after], planted[before], planted[after]), shares[row]
        if planted[before].any() and not (planted[max(before - 1, 0)].any() or planted[after].any()):
            share = max(share - _LINGERING, 0.0) / (1 - _LINGERING)
        _settle(figure, floor, demands, steps, share, held[row], vec(poses[0], row), poses[1][row], poses[2][row])


@compiled
def _settle(
    figure: Figure,
    floor: Floor,
    demands: Demands,
    steps: tuple[Array, Array, Array, Array],
    share: float,
    held: Array,
    root: Vec,
    hips: Array,
    turns: Array,
) -> None:
    """`steps` are the feet on the steps either side, and which were planted."""
    (before, after, was_down, is_down), feet = steps, np.zeros((len(figure.legs), 8))
    points, world = np.empty((len(turns), 3)), np.empty((len(turns), 4))
    place(figure, root, hips, turns, points, world)
    for leg in range(len(feet)):
        low, high = min(before[leg, 7], after[leg, 7]), max(before[leg, 7], after[leg, 7])
        if not held[leg] or high == math.inf:
            continue
        along = rise = share
        if was_down[leg] != is_down[leg]:  # a foot leaves the ground before it travels, and arrives before it lands
            late, early = share**3, 1 - (1 - share) ** 3
            along, rise = (late, early) if was_down[leg] else (early, late)
        first, last = (before[leg, 4], before[leg, 5], before[leg, 6]), (after[leg, 4], after[leg, 5], after[leg, 6])
        turn = product(turn_by(times(spin_between(quat(before, leg), quat(after, leg)), along)), quat(before, leg))
        at = mix(first, last, along)
        if was_down[leg] or is_down[leg]:  # it rolls about the point that touches, and not about its ankle
            touch = sole(figure, floor, leg, points, world, at, turn)[1]
            arms = mix(turned(quat(before, leg), touch), turned(quat(after, leg), touch), along)
            at = add(at, sub(arms, turned(turn, touch)))
        room = sole(figure, floor, leg, points, world, at, turn)[0]
        if room < math.inf:
            wanted = max(before[leg, 7] + rise * (after[leg, 7] - before[leg, 7]), 0.0)
            at = (at[0], at[1] + (wanted - room if high < _FAR_UP * figure.leg_length else max(-room, 0.0)), at[2])
        carried, foot = eased(low / (_FAR_UP * figure.leg_length)), figure.legs[leg, 3]
        turn = product(turn_by(times(spin_between(turn, quat(world, foot)), carried)), turn)
        softness = FIRM if was_down[leg] and is_down[leg] else LOOSE
        put(feet, leg, (*turn, *mix(at, vec(points, foot), carried), softness * (carried < 1)))
    solve(figure, floor, demands, feet, root, hips, turns, points)
