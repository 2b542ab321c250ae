"""Makes a swing meet its target: first by where the attacker stands and faces, then by how it bends.

Both are searched for on the poses that were really played, so no attack, pack or slope needs a table of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..body.bodies import Bodies
from ..body.capsules import capsule_gaps, closest_between, torso_overlap
from ..body.linkage import Linkage
from ..body.skeleton import ROOT, Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, dot, length, transposed, unit, yaw_matrix
from ..planner.commands import PlannedHit
from ..rules.bodies import personal_space
from ..take.take import Contact
from ..terrain.terrain import Terrain

NEAR_MISS = 0.25  # metres

_TURNS = np.radians([0, *(side * angle for angle in (6, 12, 20, 30, 45, 60, 80, 100, 125, 150) for side in (1, -1))])
_SHORTLIST = 96
_CLEAR, _TOO_SOON = 0.04, 2.0  # metres of gap before the impact, and square metres of stepping that it is worth
_BITE = 0.03  # metres that the striking part sinks in
_MAX_BEND, _MAX_LEAN = 0.7, 0.3  # radians at one joint, and the hips' move as a share of the leg's length
_MAX_STRETCH = 1.3  # leg lengths; a target further off is left alone, because straining after it only looks wrong


@dataclass(frozen=True)
class RootCorrection:
    """A change of the attacker's root at the moment of impact."""

    shift: Array  # (3,) metres, level
    turn: float  # radians


def strike_gap(cast: Bodies, strike: PlannedHit, points: tuple[Array, ...], parts: Array | None = None) -> Array:
    """Metres (...,) from the striking capsule to the target's, for both bodies' points (..., P, 3); negative inside."""
    own, other = strike.attacker, strike.target
    parts = np.array(strike.parts) if parts is None else parts
    gaps = capsule_gaps(
        cast[own].skeleton, points[own], np.array([strike.striking]), cast[other].skeleton, points[other], parts
    )
    return gaps.min((-2, -1))


def best_correction(
    cast: Bodies,
    strike: PlannedHit,
    terrain: Terrain,
    points: tuple[Array, ...],
    may_turn: bool,
    swing: tuple[Array, ...] = (),
) -> RootCorrection:
    """The smallest step and turn that bring the striking part to the target, and keep the bodies apart.

    It should touch nothing in the `swing` (N, P, 3) that leads up to these `points`.
    """
    own, other = strike.attacker, strike.target
    attacker, target, root = cast[own].skeleton, cast[other].skeleton, points[own][ROOT]
    turns = _TURNS if may_turn else _TURNS[:1]
    edge = _along(attacker, points[own], [strike.striking], (0.4, 0.7, 0.95)).reshape(-1, 3)
    marks = _along(target, points[other], list(strike.parts), (0.15, 0.5, 0.95)).reshape(-1, 3)
    radii = np.repeat(target.radii[list(strike.parts)], 3) + attacker.radii[strike.striking] - _BITE

    swung = root + (edge - root) @ transposed(yaw_matrix(turns))
    offsets = (marks - swung[:, :, None]).reshape(-1, 3)  # by turn, point of the edge and point of the target
    radii, turns = np.resize(radii, len(offsets)), np.repeat(turns, len(offsets) // len(turns))
    rise = np.zeros(len(offsets))
    for _ in range(2):  # on a slope, stepping changes the height of the swing
        above = np.abs(offsets[:, 1] - rise)
        width = np.sqrt(np.maximum(radii**2 - above**2, 0))
        shifts = unit(offsets * LEVEL) * (length(offsets * LEVEL) - width[:, None])
        rise = np.nan_to_num(terrain.ground(root + shifts, root[1]).height - root[1], nan=100.0)
    passing = closest_between(root * LEVEL, (root + shifts) * LEVEL, *[points[other][ROOT] * LEVEL] * 2)
    crowding = np.maximum(personal_space((cast[own], cast[other])) - length(passing)[:, 0], 0)
    costs = dot(shifts, shifts)[:, 0] + (attacker.leg_length * turns) ** 2
    costs += 6 * np.maximum(np.abs(offsets[:, 1] - rise) - radii, 0) ** 2 + 60 * crowding**2

    best = np.argsort(costs, kind="stable")[:_SHORTLIST]
    moves = shifts[best] + rise[best, None] * (1 - LEVEL)
    posed = {own: (root + moves)[:, None] + (points[own] - root) @ transposed(yaw_matrix(turns[best]))}
    posed[other] = points[other][None]
    light, heavy = sorted(posed, key=lambda body: cast[body].skeleton.volume)
    inside = torso_overlap(cast[light].skeleton, posed[light], cast[heavy].skeleton, posed[heavy]).max((1, 2))
    costs = costs[best] + 60 * np.maximum(inside - _BITE, 0) ** 2
    if swing:
        moved = (root + moves)[:, None, None] + (swing[own] - root) @ transposed(yaw_matrix(turns[best]))[:, None]
        early = strike_gap(cast, strike, (*swing[:own], moved, *swing[own + 1 :]), target.flesh)
        costs += _TOO_SOON * np.tanh(np.maximum(_CLEAR - early, 0).sum(1) / 0.1)
    choice = best[costs.argmin()]
    return RootCorrection(shifts[choice], float(turns[choice]))


def miss_correction(cast: Bodies, strike: PlannedHit, swing: tuple[Array, ...]) -> RootCorrection:
    """The step towards or from the target after which a whole swing (N, P, 3) clears it by NEAR_MISS."""
    own, other = strike.attacker, strike.target
    shifts = np.linspace(-2, 2, 81)[:, None] * unit((swing[other][-1, ROOT] - swing[own][-1, ROOT]) * LEVEL)
    moved = tuple(each + shifts[:, None, None] if body == own else each[None] for body, each in enumerate(swing))
    gaps = strike_gap(cast, strike, moved, cast[other].skeleton.flesh).min(1)
    return RootCorrection(shifts[max(int(np.cumprod(gaps >= NEAR_MISS).sum()) - 1, 0)], 0.0)


def bend(cast: Bodies, strike: PlannedHit, points: tuple[Array, ...]) -> Array:
    """The attacker's points (P, 3), bent as little as makes the striking part touch. Its feet stay where they are."""
    skeleton, target = cast[strike.attacker].skeleton, cast[strike.target].skeleton
    start, stance, parts = points[strike.attacker], points[strike.target], np.array(strike.parts)
    if not 0 < strike_gap(cast, strike, points) < _MAX_STRETCH * skeleton.leg_length:
        return start
    linkage, posed, ends = Linkage(skeleton), start, [skeleton.capsule_starts[strike.striking], strike.striking]
    legs = [leg for leg in skeleton.legs if strike.striking not in skeleton.subtrees[leg.upper]]
    feet = np.concatenate([skeleton.subtrees[leg.foot] for leg in legs])
    limits = np.r_[[_MAX_LEAN * skeleton.leg_length] * 3, [_MAX_BEND] * (linkage.size - 3)]
    spent = np.zeros(linkage.size)
    for _ in range(30):
        apart = closest_between(posed[ends[0]], posed[ends[1]], stance[target.capsule_starts[parts]], stance[parts])
        gaps = length(apart)[:, 0] - target.radii[parts] - skeleton.radii[strike.striking] + _BITE
        nearest = gaps.argmin()
        if gaps[nearest] < _BITE / 2 and np.abs(posed[feet] - start[feet]).max() < 0.005:
            break
        axes = linkage.axes(posed)
        moves = linkage.jacobian(posed, axes)
        edge = posed[ends[1]] - posed[ends[0]]
        share = np.clip(dot(stance[parts[nearest]] + apart[nearest] - posed[ends[0]], edge) / dot(edge, edge), 0.3, 1)
        closing = -unit(apart[nearest]) @ (moves[ends[0]] + share * (moves[ends[1]] - moves[ends[0]]))
        rows = np.vstack([closing, moves[feet].reshape(-1, linkage.size)])
        wanted = np.r_[np.clip(gaps[nearest], 0, 0.1), (start - posed)[feet].ravel()]
        # A joint stiffens as it nears its limit, so the bend spreads along the body.
        give = limits**2 * np.maximum(1 - np.abs(spent) / limits, 0) ** 2
        amounts = give * (rows.T @ np.linalg.solve((rows * give) @ rows.T + 1e-4 * np.eye(len(rows)), wanted))
        amounts *= min(1.0, 0.15 / max(np.abs(amounts / limits).max(), 1e-9))
        posed, spent = linkage.moved(posed, axes, amounts), spent + amounts
    return posed


def _along(skeleton: Skeleton, points: Array, joints: list[int], shares: tuple[float, ...]) -> Array:
    """Points (joints, shares, 3) on the axes of the capsules that end at those joints."""
    starts = points[skeleton.capsule_starts[joints], None]
    return starts + np.array(shares)[:, None] * (points[joints, None] - starts)


def landed(strikes: Sequence[PlannedHit], contacts: Sequence[Contact]) -> dict[Contact, PlannedHit]:
    """Those of the contacts that are keyed hits."""
    keyed = {(strike.attacker, round(strike.at, 6)): strike for strike in strikes}
    return {each: strike for each in contacts if (strike := keyed.get((each.by, round(each.step, 6))))}
