"""Momentum in the finish: before a window's joints are solved, its hips are shifted until the weight is supported."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..balance.demands import demands_of
from ..balance.loads import REACH, Loads, loads_of
from ..balance.shifting import best_shifts
from ..body.bridge import Pose
from ..body.skeleton import ROOT
from ..geometry.arrays import Array
from ..solver.compiling import compiled_in_place
from ..solver.constraints import LOOSE
from ..solver.solver import arrays_of
from ..solver.vectors import inverse, put, quat, turned, vec
from ..take.take import Contact
from .drafts import Draft
from .moments import Moments
from .steps import Steps

_STRUCK_STEPS = 2.5  # either side of a blow, in which the other fighter gives force that the ground cannot
_AIMED_STEPS = 1.0  # either side of a contact, in which the hips stay near to where the blow was aimed from
# Times as stiff as those of a free fighter, for hips:
_AIMED = 8.0  # at a contact or under a pin
_UNMOVED = 20.0  # in a fall, or in a clip of the animator's
_UNFORESEEN = 12.0  # on a window's last knots, so that it leaves no speed for the next one to make good
_LAST_KNOTS = 3
_LEAST_KNOTS = 3  # for an acceleration


@dataclass(frozen=True)
class Momentum:
    """What a fighter's balance is worked out from, for M moments."""

    loads: Loads
    places: Array  # (M,) fractional rows of those
    weights: Array  # (M,) how far physics is to hold, from 0 to 1
    stiffness: Array  # (M,) of the hips, per metre


def momentum_of(
    draft: Draft, moments: Moments, steps: Steps, weight: float, contacts: Sequence[Contact], pinned: Sequence[Array]
) -> Momentum:
    """For a fighter of some `weight`, who has these `contacts`, and pins on the `pinned` rows."""
    first = max(int(moments.steps[0]) - REACH - 1, 0)
    loads = loads_of(draft.solver.figure, draft.solver.floor, arrays_of(steps.pose[first:]))
    weights = np.full(len(moments), weight)
    stiffness = np.ones(len(moments))
    for contact in contacts:
        stiffness[_rows_near(moments, contact.step, _AIMED_STEPS)] = _AIMED
        if contact.outcome != "brushed":
            weights[_rows_near(moments, contact.step, _STRUCK_STEPS)] = 0.0
    for rows in pinned:
        stiffness[rows] = _AIMED
    is_falling = steps.playing(steps.body.actions.with_role("fall", "death"))[moments.steps.astype(int)]
    stiffness[is_falling | draft.plays_clip] = _UNMOVED
    weights[is_falling | draft.plays_clip] = 0.0
    return Momentum(loads, moments.steps - first, weights, stiffness / draft.skeleton.leg_length)


def _rows_near(moments: Moments, step: float, reach: float) -> slice:
    return slice(*np.searchsorted(moments.steps, [step - reach, step + reach]))


def balanced_hips(momentum: Momentum, draft: Draft, knots: Array, start: Pose, is_held: Array) -> Array:
    """The hips (K, 3) of the reference on these `knots`, shifted. Where one `is_held`, they are the `start` pose's."""
    reference = draft.reference[knots]
    if len(knots) < _LEAST_KNOTS or is_held.all():
        return reference.hips
    facings = np.ascontiguousarray(reference.rotations[:, ROOT])
    shifts = np.where(is_held[:, None], start.hips - reference.hips, 0.0)
    _turn_each(facings, shifts, False)
    places = momentum.places[knots]
    standing = draft.feet["softness"][knots] <= LOOSE
    demands = demands_of(draft.solver.figure, momentum.loads, places, momentum.weights[knots], standing)
    stiffness = momentum.stiffness[knots]
    stiffness[-_LAST_KNOTS:] *= _UNFORESEEN
    shifts = best_shifts(demands, places, np.where(is_held, np.inf, stiffness), shifts)
    _turn_each(facings, shifts, True)
    return reference.hips + shifts


@compiled_in_place
def _turn_each(turns: Array, vectors: Array, back: bool) -> None:
    """Turn each of the `vectors` (K, 3) in place by its quaternion, or `back` by it."""
    for row in range(len(vectors)):
        turn = quat(turns, row)
        put(vectors, row, turned(inverse(turn) if back else turn, vec(vectors, row)))
