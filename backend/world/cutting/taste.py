"""Which shot suits which moment, and from which angle. All costs are for a second on screen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import bearing, length, wrap
from .candidates import Candidates, is_big
from .exchanges import Exchange
from .figures import Figure
from .moments import Moments
from .setups import BEARINGS, SETUP_OF, SETUPS, Framing, Kind, Setup


class Situation(Enum):
    OPENING = auto()
    DECISIVE = auto()
    BLOW = auto()
    DISPLAY = auto()
    APART = auto()
    STANDOFF = auto()
    AFTERMATH = auto()


@dataclass(frozen=True)
class _Costs:
    wide: float
    medium: float
    shoulder: float
    low: float
    single: float


_COSTS = {
    Situation.OPENING: _Costs(wide=0.0, medium=40.0, shoulder=40.0, low=40.0, single=40.0),
    Situation.DECISIVE: _Costs(wide=14.0, medium=12.0, shoulder=12.0, low=12.0, single=20.0),
    Situation.BLOW: _Costs(wide=1.8, medium=0.2, shoulder=0.3, low=0.1, single=5.0),
    Situation.DISPLAY: _Costs(wide=1.3, medium=1.2, shoulder=0.7, low=1.0, single=0.0),
    Situation.APART: _Costs(wide=0.5, medium=1.0, shoulder=0.1, low=0.8, single=0.4),
    Situation.STANDOFF: _Costs(wide=0.8, medium=0.4, shoulder=0.15, low=0.4, single=0.7),
    Situation.AFTERMATH: _Costs(wide=0.0, medium=0.5, shoulder=1.2, low=1.0, single=1.5),
}
_OPENING_SECONDS = 1.4
_DECISIVE_SECONDS = (-0.3, 0.3)  # from the blow
_CLOSE_SECONDS = (-1.3, 1.3)  # within which the close shot may run on, to meet a cut that cannot move
_BLOW_SECONDS = (-0.8, 0.5)
_FALL_SECONDS = 1.2  # after the last blow, from which the fight is over
_APART = 3.2  # heights of the taller of the pair
_CLOSE_RUNS_ON = 12.0  # for each second by which it has overrun the decisive moment
_WRONG_FIGHTER = 1.5  # a shot that features one while the other displays
_LEVEL_WITH_A_GIANT = 0.5  # a big creature that is not seen from below
_BEAST_SHOULDER = 0.3  # a long body has no shoulder to look over
_GIANT_SHOULDER = 2.0  # and a big one fills the picture
_NO_USE = 6.0  # a cost of angle from which a single or a shot over the shoulder is not tried

# The best angles in degrees, and how far from each costs 1. The first three are from the line of action.
_PROFILE, _PROFILE_LEEWAY = (65, 115), 25
_SHOULDER, _SHOULDER_LEEWAY = (26, 42), 9
_LOW, _LOW_LEEWAY = (40, 80), 25  # on the smaller fighter's side
_FACE, _FACE_LEEWAY = (20, 50), 25  # from the way that the fighter faces


def taste_costs(candidates: Candidates, figures: Sequence[Figure], moments: Moments, fps: float) -> Array:
    """Return the cost a second (slots, C) of each camera. It is infinite for one that is not worth a look."""
    exchange = candidates.exchange
    situations = _situations(exchange, figures, moments, fps)
    displaying = _displaying(exchange, moments)
    costs = np.full((len(situations), len(SETUP_OF)), np.inf)
    for number, setup in enumerate(SETUPS):
        own = np.equal(SETUP_OF, number)
        if not candidates.subjects[own].any():
            continue
        if setup.framing is Framing.IMPACT:
            suiting = _close_costs(exchange, moments, fps)
        else:
            suiting = np.array([_cost_in(each, setup) for each in situations])
        suiting += setup.last_resort + _casting_costs(setup, exchange, figures, displaying)
        costs[:, own] = suiting[:, None] + _angle_costs(setup, exchange, figures)
    return costs


def _situations(exchange: Exchange, figures: Sequence[Figure], moments: Moments, fps: float) -> list[Situation]:
    rows, pair = exchange.middles, [figures[each] for each in exchange.pair]
    heights_apart = length(pair[0].roots[rows] - pair[1].roots[rows])[:, 0] / max(each.skeleton.height for each in pair)
    displaying = _displaying(exchange, moments)
    decisive = moments.decisive
    found = []
    for row, apart, who in zip(rows.tolist(), heights_apart, displaying, strict=True):
        since_decisive = (row - decisive.first) / fps if decisive else -math.inf
        if row < _OPENING_SECONDS * fps:
            found.append(Situation.OPENING)
        elif _DECISIVE_SECONDS[0] <= since_decisive <= _DECISIVE_SECONDS[1]:
            found.append(Situation.DECISIVE)
        elif moments.blows_on(row - _BLOW_SECONDS[1] * fps, row - _BLOW_SECONDS[0] * fps):
            found.append(Situation.BLOW)
        elif who >= 0:
            found.append(Situation.DISPLAY)
        elif moments.blows and row > moments.blows[-1].first + _FALL_SECONDS * fps:
            found.append(Situation.AFTERMATH)
        else:
            found.append(Situation.APART if apart > _APART else Situation.STANDOFF)
    return found


def _displaying(exchange: Exchange, moments: Moments) -> Array:
    """Return which of the pair displays in each slot, or -1."""
    rows = exchange.middles
    who = np.full(len(rows), -1)
    for display in moments.displays:
        if display.by in exchange.pair:
            begin, end = np.searchsorted(rows, [display.first, display.last + 1])
            who[begin:end] = display.by
    return who


def _cost_in(situation: Situation, setup: Setup) -> float:
    costs = _COSTS[situation]
    if setup.framing is Framing.SINGLE:
        return costs.single
    by_kind = {Kind.WIDE: costs.wide, Kind.MEDIUM: costs.medium, Kind.SHOULDER: costs.shoulder, Kind.LOW: costs.low}
    return by_kind[setup.kind]


def _close_costs(exchange: Exchange, moments: Moments, fps: float) -> Array:
    """Return the cost of the close shot in each slot. It is only for the decisive blow, and never opens the fight."""
    assert moments.decisive
    seconds = (exchange.middles - moments.decisive.first) / fps
    costs = _CLOSE_RUNS_ON * _outside(seconds, _DECISIVE_SECONDS)
    costs[(_outside(seconds, _CLOSE_SECONDS) > 0) | (exchange.middles < _OPENING_SECONDS * fps)] = np.inf
    return costs


def _casting_costs(setup: Setup, exchange: Exchange, figures: Sequence[Figure], displaying: Array) -> Array:
    """Return the cost in each slot of whom a setup features, and how."""
    featured, other = exchange.pair[setup.featured], exchange.pair[1 - setup.featured]
    costs = np.zeros(len(displaying))
    if setup.framing in (Framing.SINGLE, Framing.SHOULDER):
        costs[(displaying >= 0) & (displaying != featured)] += _WRONG_FIGHTER
    if setup.framing is Framing.SINGLE and setup.kind is not Kind.LOW and is_big(figures[featured], figures[other]):
        costs += _LEVEL_WITH_A_GIANT
    if setup.framing is Framing.SHOULDER and figures[other].skeleton.is_long:
        costs += _GIANT_SHOULDER if is_big(figures[other], figures[featured]) else _BEAST_SHOULDER
    return costs


def _angle_costs(setup: Setup, exchange: Exchange, figures: Sequence[Figure]) -> Array:
    """Return the cost (slots, bearings) of standing on each bearing."""
    rows = exchange.middles
    featured, other = (figures[exchange.pair[each]] for each in (setup.featured, 1 - setup.featured))
    if setup.framing is Framing.SINGLE or featured is other:
        costs = (_outside(_degrees_from(featured.facing(rows)), _FACE) / _FACE_LEEWAY) ** 2
    elif setup.framing is Framing.SHOULDER:
        costs = (_outside(_degrees_from(other.roots[rows] - featured.roots[rows]), _SHOULDER) / _SHOULDER_LEEWAY) ** 2
    elif setup.kind is Kind.LOW:
        smaller, larger = sorted((featured, other), key=lambda figure: figure.skeleton.height)
        costs = (_outside(_degrees_from(smaller.roots[rows] - larger.roots[rows]), _LOW) / _LOW_LEEWAY) ** 2
    else:
        costs = (_outside(_degrees_from(other.roots[rows] - featured.roots[rows]), _PROFILE) / _PROFILE_LEEWAY) ** 2
    if setup.framing in (Framing.SINGLE, Framing.SHOULDER) or setup.kind is Kind.LOW:
        costs[costs > _NO_USE] = np.inf
    return costs


def _degrees_from(directions: Array) -> Array:
    """Return the angle (R, bearings) between each direction and each bearing."""
    return np.degrees(np.abs(wrap(BEARINGS - bearing(directions)[:, None])))


def _outside(values: Array, span: tuple[float, float]) -> Array:
    return np.abs(values - np.clip(values, *span))
