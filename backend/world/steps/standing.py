"""Which feet stand on a step, when one that is left behind takes a footstep, and how a body with none down sinks."""

import math
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array
from ..solver.compiling import compiled, compiled_in_place
from ..solver.figure import Figure
from ..solver.ground import Floor
from ..solver.placing import Placed, centre_of_mass, gap_under_body, gap_under_foot
from ..solver.vectors import (
    Vec,
    add,
    as_quat,
    as_vec,
    level,
    limited,
    quat,
    size,
    sub,
    vec,
    yaw_between,
)
from ..state import GRAVITY
from .foot_room import aside
from .memory import Memory, settled

BUSY = -9.0  # in place of a foot's contact: a pin has it, so it never stands
DOWN = 0.5  # the contact over which the networks mean a foot to stand
TWIST_LEVER = 0.3  # a foot that is turned a radian from the pose counts as this many leg lengths from it

_SURELY_DOWN = 0.55  # a contact that is not just about to end
_SURELY_UP = 0.25  # one that does more than waver in a cross-fade
_FOOTSTEP_STEPS = 4.5  # for a leg of a metre
_LONGEST_LEG = 0.97  # of a leg that is quite straight
_FLIGHT_STEPS = 2  # in the air, after which a stride's push shows in the speed of the weight
# In leg lengths:
_UNTIDY = 0.08  # the lag at which a foot steps if it may
_STRANDED = 0.4  # and that at which it must
_TORN = 0.5  # even if it is the only one that stands
_UNLIFTED = 0.025  # under a foot that the pose has not really lifted
_OVERSTRETCHED = 0.04  # beyond the leg's reach, which strands a foot too
_REACH_DOWN = 0.25  # from which a foot is put down
_OFF_GROUND = 0.02  # under a body that is flying
_HOP = 0.1  # the least height of a flight that is not part of a run


class Stance(NamedTuple):
    """By leg."""

    standing: Array
    heights: Array  # metres under each sole in the networks' pose
    lags: Array  # leg lengths by which each planted foot is behind that pose


@compiled_in_place
def overreach(figure: Figure, placed: Placed, leg: int, at: Vec) -> Vec:
    """By how much a foot at `at` lies beyond what its leg reaches from the pose's hip."""
    joints = figure.legs[leg]
    posed = sub(vec(placed.points, joints.ankle), vec(placed.points, joints.hip))
    straight = size(vec(figure.offsets, joints.knee)) + size(vec(figure.offsets, joints.ankle))
    longest = max(_LONGEST_LEG * straight, size(posed))
    wanted = add(posed, level(sub(at, vec(placed.points, joints.foot))))
    return sub(wanted, limited(wanted, longest))


@compiled
def choose_stance(
    figure: Figure, floor: Floor, walls: Array, placed: Placed, contacts: Array, running: bool, memory: Memory
) -> Stance:
    """Decide which feet stand in the `placed` pose, given the networks' `contacts`, and how far the hips sink.

    The sinking and the footsteps that begin are written into the `memory`.
    """
    feet, weight = memory.feet, memory.weight[0]
    stance = Stance(np.zeros(len(feet), np.bool_), np.zeros(len(feet)), np.zeros(len(feet)))
    sunk = settled(weight.sunk, weight.last_sunk)
    for leg in range(len(feet)):
        foot = feet[leg]
        stance.heights[leg] = gap_under_foot(figure, floor, leg, placed)
        stance.lags[leg] = _lag(figure, floor, walls, placed, feet, leg)
        may_wait = not running and _stands_alone(feet, leg) and stance.lags[leg] < _TORN
        if stance.lags[leg] > _STRANDED and not may_wait:
            foot.stepping = _FOOTSTEP_STEPS * math.sqrt(figure.leg_length)
        elif running and contacts[leg] < DOWN:  # the stride has taken over
            foot.stepping = 0.0
        has_just_landed = running and foot.planted and foot.speed[1] < 0  # no stride pushes for only an instant
        is_posed_low = stance.heights[leg] - sunk < _UNLIFTED * figure.leg_length
        is_undecided = foot.planted and not running and is_posed_low and contacts[leg] > _SURELY_UP
        means_to_stand = contacts[leg] > DOWN or is_undecided or (has_just_landed and contacts[leg] != BUSY)
        is_in_reach = stance.heights[leg] - sunk < _REACH_DOWN * figure.leg_length
        stance.standing[leg] = means_to_stand and is_in_reach and foot.stepping <= 1
    weight.air_steps = 0 if stance.standing.any() else weight.air_steps + 1
    _tidy_worst_foot(figure, stance, contacts, feet)

    centre = centre_of_mass(figure, placed)[1]
    is_unheld = weight.air_steps > (_FLIGHT_STEPS if running else 0)
    if is_unheld and not math.isnan(weight.last_centre):
        falling = centre - (2 * weight.centre - weight.last_centre - GRAVITY)
        body_gap = gap_under_body(figure, floor, placed)
        sunk = _fall(figure, stance, contacts, running, weight.air_steps, sunk, falling, body_gap)
    _hurry_landings(stance, feet)
    weight.last_sunk = weight.sunk
    weight.sunk = sunk
    weight.last_centre = weight.centre
    weight.centre = centre - sunk
    return stance


@compiled_in_place
def _stands_alone(feet: Array, leg: int) -> bool:
    """Whether this foot is planted, and no other is."""
    for other in range(len(feet)):  # noqa: SIM110
        if feet[other].planted != (other == leg):
            return False
    return True


@compiled_in_place
def _lag(figure: Figure, floor: Floor, walls: Array, placed: Placed, feet: Array, leg: int) -> float:
    """Leg lengths by which a planted foot is away from where the pose has it, or from `aside` of that.

    It is 0 for a foot in the air.
    """
    foot = feet[leg]
    if not foot.planted:
        return 0.0
    joint = figure.legs[leg].foot
    posed = vec(placed.points, joint)
    off = level(sub(as_vec(foot.place), posed))
    away = min(size(off), size(sub(off, aside(figure, floor, walls, placed, feet, leg, posed)))) / figure.leg_length
    lag = away + TWIST_LEVER * abs(yaw_between(quat(placed.turns, joint), as_quat(foot.turn)))
    if size(overreach(figure, placed, leg, as_vec(foot.place))) > _OVERSTRETCHED * figure.leg_length:
        return lag + _TORN
    return lag


@compiled_in_place
def _tidy_worst_foot(figure: Figure, stance: Stance, contacts: Array, feet: Array) -> None:
    """Begin a footstep with the foot that lags most, if it is untidy and the others hold the body up."""
    legs = len(feet)
    worst = 0
    standing_count = 0
    for leg in range(legs):
        standing_count += stance.standing[leg]
        if stance.lags[leg] > stance.lags[worst]:
            worst = leg
    if standing_count <= max(legs / 2, 1) or not stance.standing[worst] or stance.lags[worst] <= _UNTIDY:
        return
    for leg in range(legs):
        is_firm = feet[leg].planted and (leg == worst or contacts[leg] > _SURELY_DOWN)
        if stance.standing[leg] and not is_firm:
            return
    feet[worst].stepping = _FOOTSTEP_STEPS * math.sqrt(figure.leg_length)
    stance.standing[worst] = False


@compiled_in_place
def _fall(
    figure: Figure,
    stance: Stance,
    contacts: Array,
    running: bool,
    air_steps: int,
    sunk: float,
    falling: float,
    body_gap: float,
) -> float:
    """Metres by which a body that nothing holds up sinks below its pose. If that puts a foot down, the foot stands.

    It would be `sunk` if it only settled, and `falling` if it fell at g. `body_gap` is under all but its soles.
    """
    lowest = _foot_to_land_on(figure, stance, contacts)
    room = min(body_gap, stance.heights[lowest])
    if room == math.inf:
        return sunk
    least_height = _OFF_GROUND * figure.leg_length
    is_flying = room - sunk > least_height and air_steps > _FLIGHT_STEPS
    is_straightening = not running and room <= _HOP * figure.leg_length  # a body that only straightens up does not hop
    sunk = min(falling, room) if is_flying and not is_straightening else max(sunk, min(falling, room))
    reach = sunk + (0.0 if running else least_height) + 1e-6
    has_arrived = stance.heights[lowest] < min(body_gap, reach)
    stance.standing[lowest] = has_arrived and stance.lags[lowest] <= _STRANDED and contacts[lowest] != BUSY
    return sunk


@compiled_in_place
def _foot_to_land_on(figure: Figure, stance: Stance, contacts: Array) -> int:
    """The lowest foot. A stranded one counts as a leg's length higher, and a busy one as two."""
    best = 0
    least = math.inf
    for leg in range(len(contacts)):
        height = stance.heights[leg]
        if stance.lags[leg] > _STRANDED:
            height += figure.leg_length
        if contacts[leg] == BUSY:
            height += 2 * figure.leg_length
        if height < least:
            best, least = leg, height
    return best


@compiled_in_place
def _hurry_landings(stance: Stance, feet: Array) -> None:
    """With nothing else to stand on, a foot cannot take its time to land."""
    for foot in feet:
        if foot.planted:
            return
    for leg in range(len(feet)):
        if stance.standing[leg]:
            feet[leg].stepping = 0.0
