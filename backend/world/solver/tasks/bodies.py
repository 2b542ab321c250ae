"""Tasks between bodies: parts stay out of other fighters and out of each other, and a blow touches its mark."""

import math

import numpy as np

from ...body.skeleton import ROOT
from ...geometry.arrays import Array
from ..compiling import FIRST, compiled, compiled_in_place
from ..cones import FIRMNESS, JOINT, MARKED, Gap, balls_are_within, bounding_balls, may_be_within, nearer_gap, no_gap
from ..constraints import FIRM, STRIKING, UNYIELDING
from ..vectors import ZERO, Vec, add, dot, sub, times, unit
from .rows import Row

BITE = 0.01  # metres that surfaces sink into each other where they meet, so that they are seen to touch
_BLOW_SOFTNESS = 10 * FIRM
_LIMB_SOFTNESS = 0.012
_STUBBORN = 0.1  # metres of depth from which it grows: a part that cannot get out must not wrench the body about
WATCHED = 0.03  # metres of gap under which two parts get a row, so that no other task pushes them together
_DRAW_BACK = 0.3  # how much the way out of flesh leans towards the attacker, against 1 for the surface's normal
_BURIED = 0.25  # metres of depth at which it leans by a further 1


@compiled_in_place
def _our_point(gap: Gap) -> Vec:
    return add(gap.point, times(gap.normal, gap.metres))


@compiled_in_place
def _nearest_striking(ours: Array, firmness: Array, obstacles: Array, other: int, least: Gap) -> Gap:
    """The gap from one obstacle to the nearest of our striking cones, or the `least` so far if that is less."""
    for own in range(len(ours)):
        if firmness[own] == STRIKING and may_be_within(ours, own, obstacles, other, least.metres):
            least = nearer_gap(ours, own, obstacles, other, least)
    return least


@compiled
def stop_blow(ours: Array, firmness: Array, obstacles: Array, hips: Vec, rows: list[Row]) -> None:
    """Add a row for each obstacle that a striking cone is in. The blow glances along the side that faces our hips."""
    for other in range(len(obstacles)):
        if obstacles[other, FIRMNESS] <= STRIKING:
            continue
        deepest = _nearest_striking(ours, firmness, obstacles, other, no_gap(-2 * BITE))
        if deepest.ours < 0:
            continue
        back = unit(sub(hips, deepest.point))
        on_far_side = max(-dot(deepest.normal, back), 0.0)
        buried = min(-deepest.metres / _BURIED, 1.0)
        way_out = unit(add(deepest.normal, times(back, _DRAW_BACK + on_far_side + buried)))
        joint = int(ours[deepest.ours, JOINT])
        rows.append(Row(joint, ROOT, _our_point(deepest), way_out, ZERO, -deepest.metres - BITE, _BLOW_SOFTNESS, True))


@compiled
def meet_mark(ours: Array, firmness: Array, obstacles: Array, rows: list[Row]) -> None:
    """Add a row that closes the least gap between a striking cone and a marked obstacle, if there are both."""
    nearest = no_gap(math.inf)
    for other in range(len(obstacles)):
        if obstacles[other, MARKED]:
            nearest = _nearest_striking(ours, firmness, obstacles, other, nearest)
    if nearest.ours >= 0:
        joint = int(ours[nearest.ours, JOINT])
        inwards = times(nearest.normal, -1.0)
        rows.append(Row(joint, ROOT, _our_point(nearest), inwards, ZERO, nearest.metres + BITE, _BLOW_SOFTNESS, True))


@compiled
def clear_others(ours: Array, firmness: Array, obstacles: Array, rows: list[Row]) -> None:
    """Add a row for each of our cones that is not striking, to keep it out of the nearest obstacle that is firmer."""
    for own in range(len(ours)):
        if STRIKING < firmness[own] < UNYIELDING:
            nearest = _nearest_firmer(ours, own, firmness[own], obstacles)
            if nearest.ours >= 0:
                rows.append(_parting(nearest, int(ours[own, JOINT]), ROOT))


@compiled_in_place
def _nearest_firmer(ours: Array, own: int, firmness: float, obstacles: Array) -> Gap:
    nearest = no_gap(WATCHED)
    for other in range(len(obstacles)):
        if obstacles[other, FIRMNESS] > firmness and may_be_within(ours, own, obstacles, other, nearest.metres):
            nearest = nearer_gap(ours, own, obstacles, other, nearest)
    return nearest


@compiled
def clear_own_body(ours: Array, firmness: Array, pairs: Array, rows: list[Row]) -> None:
    """Add a row for each two bones that are in each other or nearly so, among those `pairs` of cones."""
    pairs = _pairs_within_reach(bounding_balls(ours), pairs)
    index = FIRST
    while index < len(pairs):
        gap, index = _next_close_bones(ours, firmness, pairs, index)
        if gap.ours >= 0:
            rows.append(_parting(gap, int(ours[gap.ours, JOINT]), int(ours[gap.theirs, JOINT])))


@compiled
def _pairs_within_reach(balls: Array, pairs: Array) -> Array:
    """Those of the `pairs` of cones whose bounding `balls` are near enough to be watched."""
    near = np.empty_like(pairs)
    count = np.uint64(0)  # unsigned indices need no test for a negative one
    for index in range(len(pairs)):
        one = np.uint64(pairs[index, 0])
        other = np.uint64(pairs[index, 1])
        near[count, 0] = one
        near[count, 1] = other
        count += np.uint64(balls_are_within(balls, one, balls, other, WATCHED))
    return near[:count]


@compiled_in_place
def _next_close_bones(cones: Array, firmness: Array, pairs: Array, first: int) -> tuple[Gap, int]:
    """Go through the pairs from `first` on, until two bones are close. Returns their gap, and where to go on from."""
    nearest = no_gap(WATCHED)
    for index in range(first, len(pairs)):
        one, other = pairs[index, 0], pairs[index, 1]
        if nearest.ours >= 0:
            is_same_bone = cones[one, JOINT] == cones[nearest.ours, JOINT]
            if not (is_same_bone and cones[other, JOINT] == cones[nearest.theirs, JOINT]):
                return nearest, index
        may_give = min(firmness[one], firmness[other]) < UNYIELDING
        if may_give and may_be_within(cones, one, cones, other, nearest.metres):
            nearest = nearer_gap(cones, one, cones, other, nearest)
    return nearest, len(pairs)


@compiled_in_place
def _parting(gap: Gap, joint: int, base: int) -> Row:
    """The row that takes the bone of `joint` straight out of what it overlaps."""
    depth = -gap.metres - BITE
    softness = _LIMB_SOFTNESS * (1 + (max(depth, 0.0) / _STUBBORN) ** 2)
    return Row(joint, base, _our_point(gap), gap.normal, ZERO, depth, softness, True)
