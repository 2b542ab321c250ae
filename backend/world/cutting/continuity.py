"""The cost of a cut. It keeps the line of action, makes no jump, falls on a movement and changes the kind of shot."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, cross, length, unit
from .candidates import Candidates
from .coverage import Stage
from .figures import Figure
from .setups import SETUP_OF, SETUPS

FAULT = 5e3  # the cost of a cut that crosses the line or jumps
_LEAST_TURN = np.cos(np.radians(36))  # a smaller turn on the same subject is a jump
_GOOD_TURN = np.cos(np.radians(50))
_SLIGHT_TURN = 0.3  # the cost of a turn between those two
_ON_THE_LINE = 0.2  # the sine of the angle from the line, under which a camera is on neither side
_UNCLEAR_SIDE = 30.0  # the cost of a cut to or from there
_SAME_SETUP = 0.7  # the cost of a cut that changes only the angle

_ON_THE_BLOW = (-0.25, 0.3)  # seconds from a blow, in which a cut would hide it
_WIND_UP = 0.75  # seconds before a blow, from which a cut is carried by the swing
_HIDES_KEYED, _HIDES_FREE = 40.0, 2.5  # costs of a cut on a blow
_STILL = 0.8  # the cost of a cut while nobody moves
_MOVING = 1.0  # heights a second, of the mean speed of a fighter's joints, which carries a cut as well as a swing does

_LOOKS = [(setup.kind, setup.framing, setup.featured) for setup in SETUPS]
_LOOK_OF = np.array([_LOOKS.index(look) for look in _LOOKS])[SETUP_OF]


@dataclass(frozen=True)
class Side:
    """Some cameras on one side of a cut."""

    candidates: Candidates
    cameras: Array


def cut_costs(stage: Stage, row: int, outgoing: Side, incoming: Side) -> Array:
    """Return the cost (outgoing, incoming) of each cut that would begin a shot on this row."""
    (old_eyes,), (old_aims,) = outgoing.candidates.at(np.array([row - 1]), outgoing.cameras)
    (new_eyes,), (new_aims,) = incoming.candidates.at(np.array([row]), incoming.cameras)

    alike = unit(old_aims - old_eyes) @ unit(new_aims - new_eyes).T  # the cosine of the turn
    old_subjects = outgoing.candidates.subjects[outgoing.cameras]
    new_subjects = incoming.candidates.subjects[incoming.cameras]
    for place, figure in enumerate(stage.figures):
        shared = np.outer(old_subjects[:, place], new_subjects[:, place])
        on_subject = unit(old_eyes - figure.hips[row - 1]) @ unit(new_eyes - figure.hips[row]).T
        alike = np.where(shared, np.maximum(alike, on_subject), alike)
    costs = FAULT * (alike > _LEAST_TURN) + _SLIGHT_TURN * (alike > _GOOD_TURN)

    for pair in _lines(stage, row, outgoing, incoming):
        one, other = (stage.figures[each] for each in pair)
        old_sides = _sides(one, other, row - 1, old_eyes)
        new_sides = _sides(one, other, row, new_eyes)
        costs += FAULT * (np.outer(old_sides, new_sides) < 0)
        costs += _UNCLEAR_SIDE * np.logical_or.outer(np.abs(old_sides) < _ON_THE_LINE, np.abs(new_sides) < _ON_THE_LINE)
    costs += _SAME_SETUP * np.equal.outer(_LOOK_OF[outgoing.cameras], _LOOK_OF[incoming.cameras])
    return costs + _timing_cost(stage, row, incoming.candidates.exchange.subjects)


def _lines(stage: Stage, row: int, outgoing: Side, incoming: Side) -> list[tuple[int, ...]]:
    """Return the pairs whose line a cut must keep: those of both shots, and of the keyed blows before and after it."""
    pairs = {frozenset(side.candidates.exchange.pair) for side in (outgoing, incoming)}
    pairs |= {blow.pair for blow in stage.moments.keyed_around(row)}
    return sorted(tuple(sorted(pair)) for pair in pairs if len(pair) == 2)


def _sides(one: Figure, other: Figure, row: int, eyes: Array) -> Array:
    """Return the sine (C,) of the level angle from the line to each eye, as seen from the nearer end of the line."""
    ends = np.array([one.hips[row], other.hips[row]]) * LEVEL
    nearest = length(eyes[:, None] * LEVEL - ends).min(1)[:, 0]
    return cross(unit(ends[1] - ends[0]), eyes * LEVEL - ends[0])[:, 1] / np.maximum(nearest, 1e-6)


def _timing_cost(stage: Stage, row: int, subjects: Sequence[int]) -> float:
    """Return the cost of cutting on this row at all. It is least in a wind-up, or on any other quick movement."""
    hidden = stage.moments.blows_on(row - _ON_THE_BLOW[1] * stage.fps, row - _ON_THE_BLOW[0] * stage.fps)
    if hidden:
        return _HIDES_KEYED if any(blow.is_keyed for blow in hidden) else _HIDES_FREE
    if stage.moments.blows_on(row, row + _WIND_UP * stage.fps):
        return 0.0
    figures = [stage.figures[each] for each in subjects]
    moves = [length(each.points[row] - each.points[row - 1]).mean() / each.skeleton.height for each in figures]
    return _STILL * max(1 - max(moves) * stage.fps / _MOVING, 0.0)
