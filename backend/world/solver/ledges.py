"""Stairs and kerbs: the ramp that hips follow over them, the tread that a foot finds, and the lift that clears them.

A ledge is a break in the ground's height that is low enough to step over. Smooth ground has none, however steep.
"""

import math

from ..body.skeleton import ROOT
from .compiling import compiled_in_place
from .figure import Figure
from .ground import Floor, ground_height, may_have_ledges
from .placing import Placed, carried
from .vectors import (
    UP,
    ZERO,
    Quat,
    Vec,
    add,
    as_vec,
    cross,
    dot,
    eased,
    inverse,
    level,
    mix,
    product,
    quat,
    size,
    spun,
    sub,
    times,
    turn_by,
    turned,
    unit,
    vec,
)

_LOWEST = 0.03  # metres
_HIGHEST = 0.5  # leg lengths
_HALVINGS = 7  # of a segment, in the search for a ledge on it
_DIRECTIONS = 12  # in which ledges are looked for, round a place
_SAMPLES = 4  # along each
_RUN_UP_STEPS = 1.0  # of its speed, that a foot adds to its least run-up
_EASY_REACH = 0.92  # of a straight leg
_HIGHEST_HEEL = 0.75  # radians
# In leg lengths:
_RAMP = 0.55  # from a ledge, over which the hips rise or sink for it
_LEAST_RUN_UP, _MOST_RUN_UP = 0.07, 0.3  # from one, over which a swinging foot rises to clear it
_ANKLE = 0.1  # over a sole that lies flat
_HEEL_RISE = 0.2  # out of reach, at which a heel is at its highest
_SLOPE_SPAN = 0.08  # either side of a foot, over which the ramp's slope is taken
_GAP_TO_RISER = 0.025
_ON_TREAD = 0.7  # of a foot's length, that should be on the tread that bears it
_UPPER_TREAD_FROM = 0.3  # the share of a foot over the upper tread, from which it takes that one


@compiled_in_place
def ledge_between(floor: Floor, start: Vec, end: Vec) -> tuple[float, float]:
    """Between two places on the ground: the share of the way at which a ledge lies, and its rise, or else 0."""
    low, high = 0.0, 1.0
    before, after = start[1], end[1]
    for _ in range(_HALVINGS):
        if not abs(after - before) > _LOWEST:
            return 0.0, 0.0
        x, _, z = mix(start, end, (low + high) / 2)
        height = ground_height(floor, x, z, start[1])
        if abs(height - before) > abs(after - height):
            high, after = (low + high) / 2, height
        else:
            low, before = (low + high) / 2, height
    return (low + high) / 2, after - before if abs(after - before) > _LOWEST else 0.0


@compiled_in_place
def on_ground(floor: Floor, point: Vec, reference: float) -> Vec:
    return point[0], ground_height(floor, point[0], point[2], reference), point[2]


@compiled_in_place
def _ledges_round(floor: Floor, centre: Vec, reach: float, leg_length: float) -> tuple[float, float, bool]:
    """Of those within `reach` of a place on the ground: the mean and the highest rise, each less with distance.

    Also whether there is any.
    """
    mean, highest, has_any = 0.0, 0.0, False
    for direction in range(_DIRECTIONS if may_have_ledges(floor) else 0):
        angle = (direction + 0.5) * math.tau / _DIRECTIONS
        stride = times((math.sin(angle), 0.0, math.cos(angle)), reach / _SAMPLES)
        last, climbed = centre, 0.0
        for sample in range(_SAMPLES):
            here = on_ground(floor, add(last, stride), last[1])
            if not abs(here[1] - last[1]) < _HIGHEST * leg_length:
                break
            share, rise = ledge_between(floor, last, here)
            away = (sample + share) / _SAMPLES
            mean += rise * (1 - away**2) ** 2 / _DIRECTIONS
            climbed += rise * (1 - away)
            highest = max(highest, climbed)
            has_any |= rise != 0
            last = here
    return mean, highest, has_any


@compiled_in_place
def ramp_height(floor: Floor, x: float, z: float, reference: float, leg_length: float) -> float:
    """The ground's height with its ledges evened out, at which a root lies. It is NaN where there is no ground."""
    centre = on_ground(floor, (x, 0.0, z), reference)
    return centre[1] + _ledges_round(floor, centre, _RAMP * leg_length, leg_length)[0]


@compiled_in_place
def is_by_ledge(floor: Floor, point: Vec, reference: float, leg_length: float) -> bool:
    return _ledges_round(floor, on_ground(floor, point, reference), _RAMP * leg_length, leg_length)[2]


@compiled_in_place
def off_ramp(floor: Floor, at: Vec, turn: Quat, reference: float, leg_length: float) -> Quat:
    """A foot's turn without the tilt that the networks have given it for a ramp, where there are only treads."""
    if not is_by_ledge(floor, at, reference, leg_length):
        return turn
    reach = _SLOPE_SPAN * leg_length
    across = _ramps_own_rise(floor, at, (reach, 0.0, 0.0), reference, leg_length)
    along = _ramps_own_rise(floor, at, (0.0, 0.0, reach), reference, leg_length)
    return spun(turn, cross(unit((-across, 2 * reach, -along)), UP))


@compiled_in_place
def _ramps_own_rise(floor: Floor, middle: Vec, half: Vec, reference: float, leg_length: float) -> float:
    """Metres that the ramp rises along a segment, beyond the ground's slope. It is 0 beside a wall or a drop."""
    start = on_ground(floor, sub(middle, half), reference)
    end = on_ground(floor, add(middle, half), reference)
    if not abs(end[1] - start[1]) < _HIGHEST * leg_length:
        return 0.0
    before, _, _ = _ledges_round(floor, start, _RAMP * leg_length, leg_length)
    after, _, _ = _ledges_round(floor, end, _RAMP * leg_length, leg_length)
    return after - before + ledge_between(floor, start, end)[1]


@compiled_in_place
def heel_and_toe(figure: Figure, placed: Placed, leg: int, at: Vec, turn: Quat) -> tuple[Vec, Vec, Vec]:
    """The two ends of a foot that is moved to `at` and `turn`, and the level way from one to the other."""
    foot = figure.legs[leg].foot
    change = product(turn, inverse(quat(placed.turns, foot)))
    left = turned(turn, (1.0, 0.0, 0.0))
    forwards = unit((-left[2], 0.0, left[0]))
    back, front = 0.0, 0.0
    for ball in figure.balls:
        if ball.leg == leg:
            arm = turned(change, sub(carried(placed, ball.joint, as_vec(ball.centre)), vec(placed.points, foot)))
            back = min(back, dot(arm, forwards) - ball.radii[2])
            front = max(front, dot(arm, forwards) + ball.radii[2])
    gap = _GAP_TO_RISER * figure.leg_length
    return add(at, times(forwards, back - gap)), add(at, times(forwards, front + gap)), forwards


@compiled_in_place
def onto_tread(figure: Figure, floor: Floor, placed: Placed, leg: int, at: Vec, reference: float) -> Vec:
    """The level move along itself after which a foot at `at` is borne by one tread, and clear of the next riser."""
    if not may_have_ledges(floor):
        return ZERO
    heel, toe, _ = heel_and_toe(figure, placed, leg, at, quat(placed.turns, figure.legs[leg].foot))
    ends = on_ground(floor, heel, reference), on_ground(floor, toe, reference)
    low, high = (ends[0], ends[1]) if ends[0][1] < ends[1][1] else (ends[1], ends[0])
    share, rise = ledge_between(floor, low, high)
    if not 0 < rise < _HIGHEST * figure.leg_length:
        return ZERO
    upwards = level(sub(high, low))
    on_upper = 1 - share
    return times(upwards, max(_ON_TREAD - on_upper, 0.0) if on_upper > _UPPER_TREAD_FROM else -on_upper)


@compiled_in_place
def lift_for_ledges(figure: Figure, floor: Floor, placed: Placed, leg: int, at: Vec, turn: Quat, speed: float) -> float:
    """Metres over the ground under a foot that swings at `speed` metres a step, at which it clears the next ledge."""
    if not may_have_ledges(floor):
        return 0.0
    leg_length, reference = figure.leg_length, placed.points[ROOT, 1]
    heel, toe, forwards = heel_and_toe(figure, placed, leg, at, turn)
    inwards = times(forwards, 2 * _GAP_TO_RISER * leg_length)
    run_up = min(_LEAST_RUN_UP * leg_length + _RUN_UP_STEPS * speed, _MOST_RUN_UP * leg_length)
    under, needed = -math.inf, -math.inf
    for end in (add(heel, inwards), sub(toe, inwards)):
        ground = on_ground(floor, end, reference)
        if abs(ground[1] - reference) < _HIGHEST * leg_length + abs(at[1] - reference):
            _, highest, _ = _ledges_round(floor, ground, run_up, leg_length)
            under = max(under, ground[1])
            needed = max(needed, ground[1] + highest)
    return needed - under if needed > under else 0.0


@compiled_in_place
def on_tiptoe(figure: Figure, floor: Floor, placed: Placed, leg: int, at: Vec, turn: Quat) -> Quat:
    """The turn of a foot that stands at `at`, with its heel raised if the hips have climbed out of its reach."""
    leg_length, joints, reference = figure.leg_length, figure.legs[leg], placed.points[ROOT, 1]
    if not is_by_ledge(floor, at, reference, leg_length):
        return turn
    _, toe, forwards = heel_and_toe(figure, placed, leg, at, turn)
    is_behind = eased(dot(sub(vec(placed.points, joints.hip), at), forwards) / (_HEEL_RISE * leg_length))
    tread = min(ground_height(floor, toe[0], toe[2], reference), at[1] - _ANKLE * leg_length)
    flat_ankle = at[0], max(tread, at[1] - 2 * _ANKLE * leg_length) + _ANKLE * leg_length, at[2]
    straight = size(vec(figure.offsets, joints.knee)) + size(vec(figure.offsets, joints.ankle))
    short = size(sub(vec(placed.points, joints.hip), flat_ankle)) - _EASY_REACH * straight
    pitch = is_behind * _HIGHEST_HEEL * eased(short / (_HEEL_RISE * leg_length))
    return product(turn, turn_by((pitch, 0.0, 0.0)))
