"""Momentum in the finish: before a window's joints are solved, its hips are shifted until the weight is supported."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..balance.hips import AIMED_STIFFNESS, UNMOVED_STIFFNESS, Knots, hips_shifts
from ..balance.loads import REACH, Loads, loads_of
from ..body.bridge import Pose
from ..body.skeleton import ROOT
from ..geometry.arrays import Array
from ..geometry.rotations import cross, length
from ..grabs.burdens import Burden
from ..solver.constraints import LOOSE
from ..solver.figure import figure_of
from ..solver.solver import arrays_of
from ..take.take import Contact
from .drafts import Draft
from .moments import Moments
from .steps import Steps

_STRUCK_STEPS = 2.5  # either side of a blow, in which the other fighter gives force that the ground cannot
_NEAR = 1.5  # leg lengths from a striking part to the nearest joint of another, within which it could touch
_AIMED_STEPS = 1.5  # either side of an impact, in which the hips stay near to where the blow was aimed from
_PASSING_STEPS = 3.0  # either side of a near miss
# Times as stiff as those of a free fighter, for hips:
_PASSING_STIFFNESS = 40.0  # while a keyed near miss goes by, whose distance the loop has set
_CLOSING_STIFFNESS = 12.0  # on a window's last knots, so that it leaves no speed for the next one to make good
_LAST_KNOTS = 3
_LEAST_KNOTS = 3  # for an acceleration


@dataclass(frozen=True)
class Momentum:
    """What a fighter's balance is worked out from, for M moments."""

    poses: Pose  # on every step of the take
    step_frames: Array  # the scene frames of those
    places: Array  # (M,) fractional steps
    weights: Array  # (M,) how far physics is to hold, from 0 to 1
    stiffness: Array  # (M,) of the hips, per metre
    carried: Sequence[tuple[Burden, Steps]]  # whose weight it must bear too


class Encounters(NamedTuple):
    """What else has a say in one fighter's hips."""

    contacts: Sequence[Contact]  # its own
    impacts: Array  # the fractional steps at which it swings at another, or another at it, whether or not they touch
    misses: Sequence[float]  # those of the keyed near misses among them
    pinned: Sequence[Array]  # rows
    is_posing: Array  # (T,) whether a pose key has its legs
    carried: Sequence[tuple[Burden, Steps]]


def momentum_of(
    draft: Draft, moments: Moments, steps: Steps, step_frames: Array, weight: float, met: Encounters
) -> Momentum:
    weights = np.full(len(moments), weight)
    stiffness = np.ones(len(moments))
    for step in (*met.impacts.tolist(), *(each.step for each in met.contacts)):
        stiffness[_rows_near(moments, step, _AIMED_STEPS)] = AIMED_STIFFNESS
    for contact in met.contacts:
        if contact.outcome != "brushed":
            weights[_rows_near(moments, contact.step, _STRUCK_STEPS)] = 0.0
    for rows in met.pinned:
        stiffness[rows] = AIMED_STIFFNESS
    whole_steps = moments.steps.astype(int)
    is_falling = steps.playing(steps.body.actions.with_role("fall", "death"))[whole_steps]
    stiffness[is_falling | draft.plays_clip] = UNMOVED_STIFFNESS
    for step in met.misses:  # last, as the stiffest
        stiffness[_rows_near(moments, step, _PASSING_STEPS)] = _PASSING_STIFFNESS
    weights[is_falling | draft.plays_clip | met.is_posing[whole_steps]] = 0.0
    return Momentum(steps.pose, step_frames, moments.steps, weights, stiffness / draft.skeleton.leg_length, met.carried)


def near_impacts(fighters: Sequence[Steps], index: int) -> Array:
    """The steps on which an attack by or at the fighter `index` has its impact, with the striking part near a body.

    The loop has decided whether each touches, and a shift of the hips must not undo that.
    """
    found = []
    for by, attacker in enumerate(fighters):
        for action, impact in attacker.impacts:
            if action.role != "attack":
                continue
            has_struck = (attacker.actions == action.id) & (attacker.progress >= impact.progress)
            steps = np.flatnonzero(np.diff(has_struck.astype(int), prepend=0) > 0)
            striking = attacker.points[steps, attacker.body.skeleton.names.index(impact.part)]
            for on, target in enumerate(fighters):
                if on != by and index in (by, on):
                    gaps = length(target.points[steps] - striking[:, None]).min((1, 2), initial=np.inf)
                    found += steps[gaps < _NEAR * attacker.body.skeleton.leg_length].tolist()
    return np.array(found) - 0.5  # each fell between that step and the one before


def _rows_near(moments: Moments, step: float, reach: float) -> slice:
    return slice(*np.searchsorted(moments.steps, [step - reach, step + reach]))


def balanced_hips(
    momentum: Momentum, draft: Draft, knots: Array, reference: Pose, start: Pose, is_held: Array
) -> Array:
    """The hips (K, 3) of the `reference` on these `knots`, shifted. Where one `is_held`, they are the `start`'s."""
    if len(knots) < _LEAST_KNOTS or is_held.all():
        return reference.hips
    facings = np.ascontiguousarray(reference.rotations[:, ROOT])
    held_shifts = np.where(is_held[:, None], start.hips - reference.hips, 0.0)
    standing = draft.feet["softness"][knots] <= LOOSE
    stiffness = momentum.stiffness[knots]
    stiffness[-_LAST_KNOTS:] *= _CLOSING_STIFFNESS
    stiffness[is_held] = np.inf

    places = momentum.places[knots]
    first = max(int(places[0]) - REACH, 0)
    last = math.ceil(places[-1]) + REACH
    solver = draft.solver.on(momentum.step_frames[first : last + 1])
    loads = loads_of(solver.figure, solver.floor, arrays_of(momentum.poses[first : last + 1]))
    for burden, theirs in momentum.carried:
        shares = burden.shares(np.arange(first, first + len(loads.centres)))
        if shares.any():
            skeleton = theirs.body.skeleton
            load = loads_of(figure_of(skeleton), solver.floor, arrays_of(theirs.pose[first : last + 1]))
            loads = _laden(loads, load, shares * skeleton.volume / draft.skeleton.volume)
    on_knots = Knots(places - first, momentum.weights[knots], standing, stiffness, facings)
    return reference.hips + hips_shifts(draft.solver.figure, loads, on_knots, held_shifts)


def _laden(own: Loads, other: Loads, masses: Array) -> Loads:
    """The loads of a body that carries another, which on each step has so many times its mass (T,)."""
    theirs = (masses / (1 + masses))[:, None]
    centres = own.centres + theirs * (other.centres - own.centres)
    torques = [each.torques + cross(each.centres - centres, each.forces) for each in (own, other)]
    forces = own.forces + theirs * (other.forces - own.forces)
    return own._replace(centres=centres, forces=forces, torques=torques[0] + theirs * (torques[1] - torques[0]))
