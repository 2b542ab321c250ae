"""Where each foot must be on a step. A standing foot rolls without slipping, and steps when it is left behind."""

import math

import numpy as np

from ..body.skeleton import ROOT
from ..geometry.arrays import Array
from ..state import STEP_RATE
from .compiling import compiled
from .figure import Figure, clearance, sole
from .ground import Floor, ground_height
from .tasks import FIRM, LOOSE, centre_of
from .vectors import (
    Quat,
    Vec,
    add,
    clamp,
    cross,
    eased,
    inverse,
    level,
    product,
    put,
    quat,
    size,
    sub,
    times,
    turn_by,
    turned,
    unit,
    vec,
)

# What is remembered of a foot, after its turn and its place. In a speed, the middle number is that of the HEIGHT over
# the ground. POSED is where the networks had the foot, and TWIST its yaw from there, on the last two steps.
PLACE, SOFTNESS, SPEED, POSED, POSED_SPEED, TWIST = 4, 7, 8, 11, 14, 17
HEIGHT, SURGE, PLANTED, STEPPING = 19, 20, 21, 22
FOOT_SIZE = 23
# And of the body's weight: how far it has sunk below the pose, and its centre's height, each on the last two steps; and
# for how many steps it has been in the air.
SUNK, CENTRE, AIR = 0, 2, 4
WEIGHT_SIZE = 5

SETTLING = 0.6  # an offset dies away with this double pole: critically damped, in about six steps
GRAVITY = 9.81 / STEP_RATE**2
BUSY = -9.0
_LAG_SETTLING = 0.35
_AGILITY = 1.3 * GRAVITY  # the acceleration that a foot may have beyond the pose's own
_DROP = 1.3  # times that, the height from which a foot lands in one step
_TIPTOE = 0.5  # radians from the ground's slope, beyond which a sole keeps the pose's tilt
_CLEAR = 0.06  # metres under a foot that is travelling, for a leg of a metre
# As shares of the leg's length.
_UNTIDY, _STRANDED = 0.08, 0.4  # lags at which a foot steps if it may, and at which it must
_OVERSTRETCHED = 0.04
_REACH_DOWN = 0.25
_FLAT_FROM = 0.2  # the height under which a foot begins to follow the slope
_TWIST_LEVER = 0.3  # a foot that is turned a radian from the pose counts as this far from it
_STEP_STEPS = 4.5  # for a leg of a metre


@compiled
def _triple(feet: Array, leg: int, first: int) -> Vec:
    return feet[leg, first], feet[leg, first + 1], feet[leg, first + 2]


@compiled
def _yaw_between(start: Quat, end: Quat) -> float:
    q = product(end, inverse(start))
    return 2 * math.atan2(math.copysign(1.0, q[0]) * q[2], abs(q[0]))


@compiled
def _limited(a: Vec, most: float) -> Vec:
    return times(a, most / max(size(a), most))


@compiled
def remember_foot(
    feet: Array, leg: int, turn: Quat, at: Vec, posed_turn: Quat, posed: Vec, height: float, planted: bool
) -> None:
    speed = (at[0] - feet[leg, PLACE], height - feet[leg, HEIGHT], at[2] - feet[leg, PLACE + 2])
    posed_speed = sub(posed, _triple(feet, leg, POSED))
    softness = FIRM if planted else LOOSE
    put(feet, leg, (*turn, *at, softness, *speed, *posed, *posed_speed))
    feet[leg, TWIST + 1], feet[leg, TWIST] = feet[leg, TWIST], _yaw_between(posed_turn, turn)
    feet[leg, HEIGHT], feet[leg, PLANTED] = height, planted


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
def _overreach(figure: Figure, points: Array, leg: int, at: Vec) -> Vec:
    """By how much a foot at `at` lies beyond what its leg reaches from the pose's hip."""
    hip, knee, ankle, foot = figure.legs[leg]
    posed = sub(vec(points, ankle), vec(points, hip))
    longest = max(0.97 * (size(vec(figure.offsets, knee)) + size(vec(figure.offsets, ankle))), size(posed))
    wanted = add(posed, level(sub(at, vec(points, foot))))
    return sub(wanted, _limited(wanted, longest))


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
    """Which feet stand, and the metres under each in the pose. A body that nothing holds up sinks, by `weight`.

    A foot whose contact is BUSY never stands.
    """
    legs, leg_length = len(feet), figure.leg_length
    standing, heights, lags = np.zeros(legs, np.bool_), np.zeros(legs), np.zeros(legs)
    sunk, down = 2 * SETTLING * weight[SUNK] - SETTLING**2 * weight[SUNK + 1], 0
    for leg in range(legs):
        foot, last = figure.legs[leg, 3], _triple(feet, leg, PLACE)
        at, turn = vec(points, foot), quat(world, foot)
        heights[leg] = sole(figure, floor, leg, points, world, at, turn)[0]
        if feet[leg, PLANTED]:
            lags[leg] = size(level(sub(last, at))) / leg_length + _TWIST_LEVER * abs(
                _yaw_between(turn, quat(feet, leg))
            )
            if size(_overreach(figure, points, leg, last)) > _OVERSTRETCHED * leg_length:
                lags[leg] += _STRANDED
        if lags[leg] > _STRANDED:
            feet[leg, STEPPING] = _STEP_STEPS * math.sqrt(leg_length)
        elif running and contacts[leg] < 0.5:  # the stride has taken over
            feet[leg, STEPPING] = 0.0
        landed = running and feet[leg, PLANTED] > 0 and feet[leg, SPEED + 1] < 0  # no stride pushes for only an instant
        landed = landed and contacts[leg] != BUSY
        standing[leg] = (contacts[leg] > 0.5 or landed) and heights[leg] - sunk < _REACH_DOWN * leg_length
        standing[leg] = standing[leg] and feet[leg, STEPPING] <= 1
        down += standing[leg]
    worst, settled = np.argmax(lags), down > legs / 2 and down > 1
    for leg in range(legs):
        firm = feet[leg, PLANTED] > 0 and (leg == worst or contacts[leg] > 0.55)
        settled = settled and (firm if standing[leg] else legs > 2)
    if settled and standing[worst] and lags[worst] > _UNTIDY:
        feet[worst, STEPPING], standing[worst] = _STEP_STEPS * math.sqrt(leg_length), False

    weight[AIR] = (weight[AIR] + 1) * (down == 0)
    unheld = weight[AIR] > 2 * running  # a stride's push shows in the weight's speed only once it is in the air
    centre, gap = centre_and_gap(figure, floor, points, world, unheld)
    if unheld and not math.isnan(weight[CENTRE + 1]):
        lowest = np.argmin(heights + leg_length * ((lags > _STRANDED) + 2.0 * (contacts == BUSY)))
        falling, room = centre - (2 * weight[CENTRE] - weight[CENTRE + 1] - GRAVITY), min(gap, heights[lowest])
        if room < math.inf:
            flying = room - sunk > 0.02 * leg_length and weight[AIR] > 2  # nor does it fall any faster
            flying = flying and (running or room > 0.1 * leg_length)  # a body that only straightens up does not hop
            sunk = min(falling, room) if flying else max(sunk, min(falling, room))
            arrived = heights[lowest] < min(gap, sunk + 0.02 * leg_length * (not running) + 1e-6)
            standing[lowest] = arrived and lags[lowest] <= _STRANDED and contacts[lowest] != BUSY
    if not feet[:, PLANTED].any():  # with nothing to stand on, a foot cannot take its time to land
        feet[:, STEPPING] *= ~standing
    weight[SUNK + 1], weight[SUNK] = weight[SUNK], sunk
    weight[CENTRE + 1], weight[CENTRE] = weight[CENTRE], centre - sunk
    return standing, heights - sunk


@compiled
def place_feet(
    figure: Figure, floor: Floor, points: Array, world: Array, standing: Array, heights: Array, sunk: float, feet: Array
) -> None:
    """Writes each foot's task into `feet`."""
    is_held = (feet[:, PLANTED] * standing).any()
    for leg in range(len(feet)):
        foot = figure.legs[leg, 3]
        posed = sub(vec(points, foot), (0.0, sunk, 0.0))
        posed_turn = _laid_flat(figure, floor, posed, quat(world, foot), heights[leg], points[ROOT, 1])
        last, last_turn = _triple(feet, leg, PLACE), quat(feet, leg)
        surge = size(sub(sub(posed, _triple(feet, leg, POSED)), _triple(feet, leg, POSED_SPEED)))
        feet[leg, SURGE] = max(surge, 0.5 * feet[leg, SURGE])
        if standing[leg] and feet[leg, PLANTED]:
            turn = product(turn_by((0.0, _yaw_between(posed_turn, last_turn), 0.0)), posed_turn)
            touch = sole(figure, floor, leg, points, world, last, turn)[1]
            at, height = add(last, sub(turned(last_turn, touch), turned(turn, touch))), 0.0
        else:
            twist = 2 * SETTLING * feet[leg, TWIST] - SETTLING**2 * feet[leg, TWIST + 1]
            twist = _yaw_between(posed_turn, last_turn) if standing[leg] and feet[leg, STEPPING] else twist
            turn = product(turn_by((0.0, twist, 0.0)), posed_turn)
            turning = _TWIST_LEVER * figure.leg_length * abs(_yaw_between(last_turn, turn))
            at, height = _swing(figure, feet, leg, posed, heights[leg], turning, standing[leg], is_held)
            at = sub(at, level(_overreach(figure, points, leg, at)))
        room = sole(figure, floor, leg, points, world, (at[0], posed[1], at[2]), turn)[0]
        # High over a step's edge, it keeps the pose's height and not its clearance.
        rise = 0.0 if room == math.inf else min(height, max(room, 2 * _CLEAR * math.sqrt(figure.leg_length))) - room
        planted = standing[leg] and height == 0 and room < math.inf
        feet[leg, STEPPING] = 0.0 if planted else max(feet[leg, STEPPING] - 1, 0.5 * (feet[leg, STEPPING] > 0))
        feet[leg, STEPPING] *= feet[leg, STEPPING] > 0.5 or heights[leg] < 2 * _CLEAR * math.sqrt(figure.leg_length)
        remember_foot(feet, leg, turn, (at[0], posed[1] + rise, at[2]), posed_turn, posed, height, planted)


@compiled
def _laid_flat(figure: Figure, floor: Floor, at: Vec, turn: Quat, height: float, layer: float) -> Quat:
    """A sole that is nearly flat on the ground is laid flat, so that it does not rock on an edge."""
    near, reach = 1 - eased(height / (_FLAT_FROM * figure.leg_length)), 0.1 * figure.leg_length
    if near <= 0:
        return turn
    # The slope over the foot's length, since a triangle's own changes at once at its edge.
    across = ground_height(floor, at[0] - reach, at[2], layer) - ground_height(floor, at[0] + reach, at[2], layer)
    along = ground_height(floor, at[0], at[2] - reach, layer) - ground_height(floor, at[0], at[2] + reach, layer)
    if math.isnan(across + along):
        return turn
    up = turned(turn, (0.0, 1.0, 0.0))
    tilt = sub(unit((across, 2 * reach, along)), up)
    return product(turn_by(times(cross(up, tilt), near * (1 - eased(size(tilt) / _TIPTOE)))), turn)


@compiled
def _swing(
    figure: Figure, feet: Array, leg: int, posed: Vec, posed_height: float, turning: float, landing: bool, is_held: bool
) -> tuple[Vec, float]:
    """A free foot's place and height. It makes for the pose, or for the ground, with no more than its agility.

    It takes its time to land only while the body `is_held` by another foot.
    """
    last, speed, clear = _triple(feet, leg, PLACE), _triple(feet, leg, SPEED), _CLEAR * math.sqrt(figure.leg_length)
    lag = level(sub(last, _triple(feet, leg, POSED)))
    earlier = sub(lag, level(sub(speed, _triple(feet, leg, POSED_SPEED))))
    wanted = add(level(sub(posed, last)), sub(times(lag, 2 * _LAG_SETTLING), times(earlier, _LAG_SETTLING**2)))
    agility, posed_height = math.hypot(_AGILITY, feet[leg, SURGE]), posed_height if posed_height < math.inf else 0.0
    with_pose = landing and feet[leg, STEPPING] == 0  # and not at the end of a step that the solver added
    if with_pose and (feet[leg, HEIGHT] < _DROP * agility or not is_held):
        moved = level(sub(posed, _triple(feet, leg, POSED)))
        most = min(max(size(moved), _AGILITY), 1.5 * feet[leg, HEIGHT] ** 2 / clear + 1e-6)  # a low foot is not dragged
        return add(last, _limited(wanted, most)), 0.0
    if with_pose:  # it comes down in two steps
        rise = -feet[leg, HEIGHT] / 2
    elif landing:
        wanted, rise = _limited(wanted, 0.5 * _AGILITY), -min(feet[leg, HEIGHT], _AGILITY)
    else:
        rise = max(posed_height, clear * math.tanh(2 * (size(wanted) + turning) / clear)) - feet[leg, HEIGHT]
    rise = speed[1] + clamp(rise - speed[1], -agility, agility)
    speed, height = level(add(speed, _limited(level(sub(wanted, speed)), agility))), max(feet[leg, HEIGHT] + rise, 0.0)
    if size(speed) > 0.6 * _AGILITY:  # too fast to stop dead; the faster it goes, the more room it leaves
        height = max(height, 1.7 * clear * math.tanh(0.54 * size(speed) / clear))
    return add(last, speed), height * (height > 1e-4)
