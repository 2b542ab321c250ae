"""Where each foot must be on a step. A standing foot rolls without slipping, and steps when it is left behind."""

import math

import numpy as np

from ..body.skeleton import ROOT
from ..geometry.arrays import Array
from ..state import STEP_RATE
from .compiling import compiled
from .figure import Figure, clearance, sole
from .ground import Floor
from .tasks import FIRM, LOOSE, centre_of
from .vectors import Quat, Vec, add, eased, inverse, level, product, put, quat, size, sub, times, turn_by, turned, vec

# What is remembered of a foot, after its turn and its place. A lag is (x, yaw, z) from where the pose has the foot.
PLACE, SOFTNESS, LAG, LAST_LAG, PLANTED, STEPPING, HASTE, STOOD = 4, 7, 8, 11, 14, 15, 16, 17
FOOT_SIZE = 18
# And of the body's weight: how far it has sunk below the pose, and its centre's height. Each on the last two steps.
SUNK, CENTRE = 0, 2
WEIGHT_SIZE = 4

SETTLING = 0.6  # an offset dies away with this double pole: critically damped, in about six steps
_GRAVITY = 9.81 / STEP_RATE**2
# As shares of the leg's length.
_CLEAR = 0.06  # under a foot that is travelling
_UNTIDY, _STRANDED = 0.12, 0.4  # lags at which a foot steps if it may, and at which it must
_REACH_DOWN = 0.25
_TWIST_LEVER = 0.3  # a foot that is turned a radian from the pose counts as this far from it
_STEP_STEPS = 7.0  # for a leg of a metre


@compiled
def _triple(feet: Array, leg: int, first: int) -> Vec:
    return feet[leg, first], feet[leg, first + 1], feet[leg, first + 2]


@compiled
def _yaw_between(start: Quat, end: Quat) -> float:
    q = product(end, inverse(start))
    return 2 * math.atan2(math.copysign(1.0, q[0]) * q[2], abs(q[0]))


@compiled
def remember_foot(feet: Array, leg: int, turn: Quat, at: Vec, posed_turn: Quat, posed: Vec, planted: bool) -> None:
    lag = (at[0] - posed[0], _yaw_between(posed_turn, turn), at[2] - posed[2])
    put(feet, leg, turn)
    for axis in range(3):
        feet[leg, PLACE + axis], feet[leg, LAST_LAG + axis] = at[axis], feet[leg, LAG + axis]
        feet[leg, LAG + axis] = lag[axis]
    feet[leg, PLANTED], feet[leg, SOFTNESS] = planted, FIRM if planted else LOOSE
    feet[leg, STOOD] = feet[leg, STOOD] + 1 if planted else 0


@compiled
def centre_and_gap(figure: Figure, floor: Floor, points: Array, world: Array, ask: bool) -> tuple[float, float]:
    """The centre of mass's height and, if asked, the metres under the lowest part that is not a sole."""
    centre, gap = 0.0, math.inf
    for ball in range(len(figure.balls)):
        at = centre_of(figure, points, world, ball)
        centre += figure.radii[ball, 3] * at[1]
        if ask and figure.carriers[ball, 1] < 0:
            turn = quat(world, figure.carriers[ball, 0])
            gap = min(gap, clearance(floor, at, vec(figure.radii, ball), turn, vec(points, ROOT))[0])
    return centre, gap


@compiled
def choose_feet(
    figure: Figure,
    floor: Floor,
    points: Array,
    world: Array,
    contacts: Array,
    running: bool,
    feet: Array,
    weight: Array,
) -> tuple[Array, Array]:
    """Which feet stand, and the metres under each in the pose. A body that nothing holds up sinks, by `weight`."""
    legs, leg_length = len(feet), figure.leg_length
    standing, heights, lags = np.zeros(legs, np.bool_), np.zeros(legs), np.zeros(legs)
    sunk = 2 * SETTLING * weight[SUNK] - SETTLING**2 * weight[SUNK + 1]
    down = 0
    for leg in range(legs):
        foot, planted = figure.legs[leg, 3], feet[leg, PLANTED] > 0
        at, turn = vec(points, foot), quat(world, foot)
        heights[leg] = sole(figure, floor, leg, points, world, at, turn)[0]
        twist = _TWIST_LEVER * abs(_yaw_between(turn, quat(feet, leg)))
        lags[leg] = planted * (size(level(sub(_triple(feet, leg, PLACE), at))) / leg_length + twist)
        standing[leg] = contacts[leg] > 0.5 and heights[leg] - sunk < _REACH_DOWN * leg_length
        standing[leg] = standing[leg] and feet[leg, STEPPING] < 1.5 * feet[leg, HASTE] + 1e-9
        if lags[leg] > _STRANDED:
            _begin_step(feet, leg, 0.6 * _STEP_STEPS * math.sqrt(leg_length))
            standing[leg] = False
        down += standing[leg]
    worst = np.argmax(lags)
    settled = down > legs / 2 and down > 1
    for leg in range(legs):
        settled = settled and (feet[leg, STOOD] >= 3 and contacts[leg] > 0.9 if standing[leg] else legs > 2)
    if settled and standing[worst] and lags[worst] > _UNTIDY:
        _begin_step(feet, worst, _STEP_STEPS * math.sqrt(leg_length))
        standing[worst] = False

    unheld = down == 0 and not running
    centre, gap = centre_and_gap(figure, floor, points, world, unheld)
    if unheld and not math.isnan(weight[CENTRE + 1]):
        lowest = np.argmin(heights + leg_length * (lags > _STRANDED))
        falling, room = centre - (2 * weight[CENTRE] - weight[CENTRE + 1] - _GRAVITY), min(gap, heights[lowest])
        if room < math.inf:
            sunk = max(sunk, min(falling, room))
            standing[lowest] = heights[lowest] < min(gap, sunk + 0.02 * leg_length) and lags[lowest] <= _STRANDED
    weight[SUNK + 1], weight[SUNK] = weight[SUNK], sunk
    weight[CENTRE + 1], weight[CENTRE] = weight[CENTRE], centre - sunk
    return standing, heights - sunk


@compiled
def _begin_step(feet: Array, leg: int, steps: float) -> None:
    feet[leg, STEPPING], feet[leg, HASTE] = 1.0, 1 / max(math.floor(steps + 0.5), 3)


@compiled
def place_feet(
    figure: Figure, floor: Floor, points: Array, world: Array, standing: Array, heights: Array, sunk: float, feet: Array
) -> None:
    """Writes each foot's task into `feet`."""
    for leg in range(len(feet)):
        foot, clear = figure.legs[leg, 3], _CLEAR * figure.leg_length
        posed, posed_turn = sub(vec(points, foot), (0.0, sunk, 0.0)), quat(world, foot)
        last, last_turn, lag = _triple(feet, leg, PLACE), quat(feet, leg), _triple(feet, leg, LAG)
        left, lift = feet[leg, STEPPING], 0.0
        if left > 0:
            feet[leg, STEPPING] = max(left - feet[leg, HASTE], 0.0) * (not standing[leg])
            lag = times(lag, eased(left - feet[leg, HASTE]) / max(eased(left), 1e-9))
            lift = clear * math.sin(math.pi * feet[leg, STEPPING])
        else:
            lag = sub(times(lag, 2 * SETTLING), times(_triple(feet, leg, LAST_LAG), SETTLING**2))
        at, turn = add(posed, level(lag)), product(turn_by((0.0, lag[1], 0.0)), posed_turn)
        if standing[leg] and feet[leg, PLANTED]:
            turn = product(turn_by((0.0, _yaw_between(posed_turn, last_turn), 0.0)), posed_turn)
            touch = sole(figure, floor, leg, points, world, last, turn)[1]
            at = add(last, sub(turned(last_turn, touch), turned(turn, touch)))
        room = sole(figure, floor, leg, points, world, at, turn)[0]
        if room < math.inf:
            travel = size(level(sub(at, last))) + _TWIST_LEVER * figure.leg_length * abs(_yaw_between(last_turn, turn))
            height = 0.0 if standing[leg] else max(lift, clear * math.tanh(1.5 * travel / clear))
            # Over other ground than the pose's it keeps the pose's clearance, unless that is a step's edge.
            kept = heights[leg] if heights[leg] < clear else min(heights[leg], max(room, clear))
            at = (at[0], at[1] - room + (0.0 if standing[leg] else max(height, kept)), at[2])
        remember_foot(feet, leg, turn, at, posed_turn, posed, standing[leg] and room < math.inf)
