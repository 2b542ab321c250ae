"""Where an attacker should stand and face, for a keyed swing to meet its target or just miss it.

It is searched for on the poses that were really played, so no attack, pack or slope needs a table of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..body.bodies import Bodies
from ..body.capsules import capsule_gaps, closest_between, torso_overlap
from ..body.skeleton import ROOT, Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, UP, dot, length, transposed, unit, yaw_matrix
from ..physics.ranges import personal_space
from ..planner.commands import PlannedHit
from ..take.take import Contact
from ..terrain.terrain import Terrain

NEAR_MISS = 0.25  # metres

_TURNS = np.radians([0, *(side * angle for angle in (6, 12, 20, 30, 45, 60, 80, 100, 125, 150) for side in (1, -1))])
_ALONG_EDGE = (0.4, 0.7, 0.95)  # the places on the striking capsule that are tried
_ALONG_MARK = (0.15, 0.5, 0.95)  # and on each of the target's
_MISS_SHIFTS = np.linspace(-2, 2, 81)  # metres
_SHORTLIST = 96  # stances that are looked at closely
_BITE = 0.03  # metres that the striking part sinks in
_CLEAR = 0.04  # metres of gap that it should keep before the impact
_NO_GROUND = 100.0  # metres of rise that stand for a hole
# A stance costs the square of its step, and these against that:
_HEIGHT_COST = 6  # for the square of the metres by which the swing is too high or too low
_CROWDING_COST = 60  # for that of the metres by which the bodies are in each other
_TOO_SOON_COST = 2.0  # at most, for touching before the impact
_TOO_SOON_METRES = 0.1  # of that, which cost most of it


@dataclass(frozen=True)
class RootCorrection:
    """A change of the attacker's root at the moment of impact."""

    shift: Array  # (3,) metres, level
    turn: float  # radians


class _Stances(NamedTuple):
    """N root corrections that might do."""

    shifts: Array  # (N, 3)
    rises: Array  # of the ground there
    turns: Array
    costs: Array


def landed(strikes: Sequence[PlannedHit], contacts: Sequence[Contact]) -> dict[Contact, PlannedHit]:
    """Those of the contacts that are keyed hits, each with its hit."""
    keyed = {(strike.attacker, round(strike.at, 6)): strike for strike in strikes}
    return {each: strike for each in contacts if (strike := keyed.get((each.by, round(each.step, 6))))}


def strike_gap(cast: Bodies, strike: PlannedHit, points: Sequence[Array], parts: Array | None = None) -> Array:
    """Metres (...,) from the striking capsule to the hit's parts, or to other `parts`; negative inside.

    `points` (..., P, 3) are by fighter.
    """
    own, other = strike.attacker, strike.target
    parts = np.array(strike.parts) if parts is None else parts
    edge = np.array([strike.striking])
    gaps = capsule_gaps(cast[own].skeleton, points[own], edge, cast[other].skeleton, points[other], parts)
    return gaps.min((-2, -1)) - strike.reach


def best_correction(
    cast: Bodies, strike: PlannedHit, terrain: Terrain, points: Sequence[Array], may_turn: bool, swing: Sequence[Array]
) -> RootCorrection:
    """The smallest step and turn that bring the striking part to the target, and keep the bodies apart.

    `points` (P, 3) are each fighter's at the impact. The part should touch nothing in the `swing` (N, P, 3) before it.
    """
    own, other = strike.attacker, strike.target
    everything = _stances(cast, strike, terrain, points, _TURNS if may_turn else _TURNS[:1])
    shortlist = np.argsort(everything.costs, kind="stable")[:_SHORTLIST]
    stances = _Stances(*(column[shortlist] for column in everything))

    root = points[own][ROOT]
    roots = root + stances.shifts + stances.rises[:, None] * UP
    turning = transposed(yaw_matrix(stances.turns))
    posed = {own: roots[:, None] + (points[own] - root) @ turning, other: points[other][None]}
    light, heavy = sorted(posed, key=lambda each: cast[each].skeleton.volume)
    inside = torso_overlap(cast[light].skeleton, posed[light], cast[heavy].skeleton, posed[heavy]).max((1, 2))
    moved = list(swing)
    moved[own] = roots[:, None, None] + (swing[own] - root) @ turning[:, None]
    too_near = np.maximum(_CLEAR - strike_gap(cast, strike, moved, cast[other].skeleton.flesh), 0).sum(1)

    costs = stances.costs + _CROWDING_COST * np.maximum(inside - _BITE, 0) ** 2
    best = (costs + _TOO_SOON_COST * np.tanh(too_near / _TOO_SOON_METRES)).argmin()
    return RootCorrection(stances.shifts[best], float(stances.turns[best]))


def _stances(cast: Bodies, strike: PlannedHit, terrain: Terrain, points: Sequence[Array], turns: Array) -> _Stances:
    """For each turn, place on the striking part and place on the target: the step that brings the two together."""
    own, other = strike.attacker, strike.target
    attacker, target = cast[own].skeleton, cast[other].skeleton
    root, parts = points[own][ROOT], list(strike.parts)
    edge = _along(attacker, points[own], [strike.striking], _ALONG_EDGE)
    marks = _along(target, points[other], parts, _ALONG_MARK)
    swung = root + (edge - root) @ transposed(yaw_matrix(turns))
    offsets = (marks - swung[:, :, None]).reshape(-1, 3)
    touching = np.repeat(target.radii[parts], len(_ALONG_MARK)) + attacker.radii[strike.striking] - _BITE
    touching = np.resize(touching, len(offsets)) + strike.reach
    turns = np.repeat(turns, len(offsets) // len(turns))

    rises = np.zeros(len(offsets))
    for _ in range(2):  # on a slope, stepping changes the height of the swing
        width = np.sqrt(np.maximum(touching**2 - (offsets[:, 1] - rises) ** 2, 0))
        shifts = unit(offsets * LEVEL) * (length(offsets * LEVEL) - width[:, None])
        rises = np.nan_to_num(terrain.ground(root + shifts, root[1]).height - root[1], nan=_NO_GROUND)
    their_root = points[other][ROOT] * LEVEL
    passing = length(closest_between(root * LEVEL, (root + shifts) * LEVEL, their_root, their_root))[:, 0]
    crowding = np.maximum(personal_space((cast[own], cast[other])) - passing, 0)
    out_of_height = np.maximum(np.abs(offsets[:, 1] - rises) - touching, 0)
    costs = dot(shifts, shifts)[:, 0] + (attacker.leg_length * turns) ** 2
    costs += _HEIGHT_COST * out_of_height**2 + _CROWDING_COST * crowding**2
    return _Stances(shifts, rises, turns, costs)


def miss_correction(cast: Bodies, strike: PlannedHit, swing: Sequence[Array]) -> RootCorrection:
    """The step towards or from the target after which a whole `swing` (N, P, 3) clears it by NEAR_MISS.

    If none does, it is the longest step back that is tried.
    """
    own, other = strike.attacker, strike.target
    towards = unit((swing[other][-1, ROOT] - swing[own][-1, ROOT]) * LEVEL)
    shifts = _MISS_SHIFTS[:, None] * towards
    moved = [each[None] for each in swing]
    moved[own] = swing[own] + shifts[:, None, None]
    gaps = strike_gap(cast, strike, moved, cast[other].skeleton.flesh).min(1)
    clear_count = int(np.cumprod(gaps >= NEAR_MISS).sum())  # of the shifts, from the furthest back
    return RootCorrection(shifts[max(clear_count - 1, 0)], 0.0)


def _along(skeleton: Skeleton, points: Array, joints: list[int], shares: tuple[float, ...]) -> Array:
    """Points (joints * shares, 3) on the axes of the capsules that end at those joints."""
    starts = points[skeleton.capsule_starts[joints], None]
    return (starts + np.array(shares)[:, None] * (points[joints, None] - starts)).reshape(-1, 3)
