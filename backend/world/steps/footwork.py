"""Where each foot must be on a step. One that stands rolls without slipping, and one that swings makes for the pose."""

import math

from ..body.skeleton import ROOT
from ..geometry.arrays import Array
from ..solver.compiling import compiled_in_place
from ..solver.figure import Figure
from ..solver.ground import Floor
from ..solver.ledges import ledge_between, lift_for_ledges, off_ramp, on_ground, on_tiptoe
from ..solver.placing import Placed, sole
from ..solver.vectors import (
    UP,
    Quat,
    Vec,
    add,
    as_quat,
    as_vec,
    clamp,
    cross,
    eased,
    level,
    limited,
    quat,
    raised,
    size,
    spun,
    sub,
    times,
    turned,
    unit,
    vec,
    yaw_between,
)
from ..state import GRAVITY
from .foot_room import aside
from .memory import FootPose, Memory, remember_foot, settled
from .standing import TWIST_LEVER, Stance, overreach

_LAG_SETTLING = 0.35  # the double pole with which a swinging foot catches up with the pose
_AGILITY = 1.3 * GRAVITY  # the acceleration that a foot may have beyond the pose's own, in metres a step each step
_SURGE_KEPT = 0.5  # of the pose's acceleration, on the next step
_DROP = 1.3  # times its agility: the height from which a foot lands in one step
_DRAG = 1.5  # a foot that lands from its full clearance may travel this many times as far as it drops
_LANDING_SPEED = 0.5 * _AGILITY  # along the ground, at the end of a footstep that the solver added
_STOPPING_SPEED = 0.6 * _AGILITY  # above this a foot cannot stop dead, and so stays off the ground
_FAST_CLEARANCE = 1.7  # times the usual, for the fastest foot
_SPEED_TO_CLEARANCE = 0.54  # metres of that for each metre a step, while it is slow
_CLEARANCE = 0.06  # metres under a foot that is travelling, for a leg of a metre
_ON_GROUND = 1e-4  # metres
_AWAITING_GROUND = 0.5  # in place of the steps that are left of a footstep, while its foot is still coming down
_TIPTOE = 0.5  # radians from the ground's slope, beyond which a sole keeps the pose's tilt
_FLAT_FROM = 0.2  # leg lengths of height, under which a foot begins to follow the slope
_FASTEST_LIFT = 0.14  # leg lengths a step, at which a foot rises to clear a stair
_HALF_SOLE = 0.1  # leg lengths


@compiled_in_place
def place_feet(figure: Figure, floor: Floor, walls: Array, placed: Placed, stance: Stance, memory: Memory) -> None:
    """Decide where each foot goes on this step, given the networks' `placed` pose, and write that into the `memory`."""
    feet, sunk = memory.feet, memory.weight[0].sunk
    high = 2 * _CLEARANCE * math.sqrt(figure.leg_length)
    layer = placed.points[ROOT, 1]
    is_held = False  # up, by a foot that stood and still does
    for leg in range(len(feet)):
        is_held |= feet[leg].planted and stance.standing[leg]
    for leg in range(len(feet)):
        foot, joint = feet[leg], figure.legs[leg].foot
        posed_height = stance.heights[leg] - sunk
        posed_place = raised(vec(placed.points, joint), -sunk)
        posed_turn = quat(placed.turns, joint)
        posed_turn = off_ramp(floor, posed_place, posed_turn, layer, figure.leg_length)
        posed_turn = _laid_flat(figure, floor, posed_place, posed_turn, posed_height, layer)
        posed = FootPose(posed_place, posed_turn)
        surge = size(sub(sub(posed.place, as_vec(foot.posed)), as_vec(foot.posed_speed)))
        foot.surge = max(surge, _SURGE_KEPT * foot.surge)

        if stance.standing[leg] and foot.planted:
            turn = on_tiptoe(figure, floor, placed, leg, as_vec(foot.place), posed.turn)
            at, turn = _rolled(figure, floor, placed, feet, leg, turn)
            height = 0.0
        else:
            turn = _swing_turn(feet, leg, posed.turn, stance.standing[leg])
            goal = FootPose(add(posed.place, aside(figure, floor, walls, placed, feet, leg, posed.place)), turn)
            speed = size(level(sub(posed.place, as_vec(foot.posed))))
            over_ledges = posed_height - lift_for_ledges(figure, floor, placed, leg, posed.place, turn, speed)
            at, height = _swing(figure, feet, leg, goal, over_ledges, stance.standing[leg], is_held)
            at = sub(at, level(overreach(figure, placed, leg, at)))

        at = (at[0], posed.place[1], at[2])
        room, _ = sole(figure, floor, leg, placed, at, turn)
        has_ground = room < math.inf
        if has_ground:  # high over the edge of a drop, it keeps the pose's height and not its clearance
            at = raised(at, min(height, max(room, high)) - room)
        if has_ground and height:
            moved = sub(at, as_vec(foot.place))
            lift = eased(2 * height / high) * lift_for_ledges(figure, floor, placed, leg, at, turn, size(level(moved)))
            at = raised(at, clamp(_FASTEST_LIFT * figure.leg_length - moved[1], 0.0, lift))
        planted = stance.standing[leg] and height == 0 and has_ground
        foot.stepping = 0.0 if planted else _footstep_left(foot.stepping, posed_height < high)
        remember_foot(feet, leg, FootPose(at, turn), posed, height, planted)


@compiled_in_place
def _footstep_left(steps: float, is_posed_low: bool) -> float:
    """Count down a footstep whose foot has not landed. Once its time is up, it waits only while the pose stays low."""
    if steps - 1 > _AWAITING_GROUND:
        return steps - 1
    return _AWAITING_GROUND if steps > 0 and is_posed_low else 0.0


@compiled_in_place
def _laid_flat(figure: Figure, floor: Floor, at: Vec, turn: Quat, height: float, layer: float) -> Quat:
    """The turn of a sole that is `height` over the ground. One that is nearly flat is laid flat, not to rock."""
    nearness = 1 - eased(height / (_FLAT_FROM * figure.leg_length))
    if nearness <= 0:
        return turn
    # The slope is taken over the foot's length, since a triangle's own changes at once at its edge.
    reach = _HALF_SOLE * figure.leg_length
    across = _fall_of_ground(floor, at, (reach, 0.0, 0.0), layer)
    along = _fall_of_ground(floor, at, (0.0, 0.0, reach), layer)
    if math.isnan(across + along):
        return turn
    up = turned(turn, UP)
    tilt = sub(unit((across, 2 * reach, along)), up)
    flatness = 1 - eased(size(tilt) / _TIPTOE)
    return spun(turn, times(cross(up, tilt), nearness * flatness))


@compiled_in_place
def _fall_of_ground(floor: Floor, middle: Vec, half: Vec, layer: float) -> float:
    """Metres that the ground slopes down along a segment. A ledge is no slope."""
    start = on_ground(floor, sub(middle, half), layer)
    end = on_ground(floor, add(middle, half), layer)
    return start[1] - end[1] + ledge_between(floor, start, end)[1]


@compiled_in_place
def _rolled(figure: Figure, floor: Floor, placed: Placed, feet: Array, leg: int, posed_turn: Quat) -> FootPose:
    """A planted foot that keeps its yaw, and takes on the pose's tilt by rolling about the place where it touches."""
    last_place, last_turn = as_vec(feet[leg].place), as_quat(feet[leg].turn)
    turn = spun(posed_turn, times(UP, yaw_between(posed_turn, last_turn)))
    _, touch = sole(figure, floor, leg, placed, last_place, turn)
    return FootPose(add(last_place, sub(turned(last_turn, touch), turned(turn, touch))), turn)


@compiled_in_place
def _swing_turn(feet: Array, leg: int, posed_turn: Quat, landing: bool) -> Quat:
    """A swinging foot's yaw comes round to the pose's, but stays as it is while an added footstep lands."""
    foot = feet[leg]
    twist = settled(foot.twist, foot.last_twist)
    if landing and foot.stepping:
        twist = yaw_between(posed_turn, as_quat(foot.turn))
    return spun(posed_turn, times(UP, twist))


@compiled_in_place
def _catching_up(feet: Array, leg: int, posed: Vec) -> Vec:
    """The level move that goes with the `posed` foot, and makes up part of the lag behind it."""
    foot = feet[leg]
    lag = level(sub(as_vec(foot.place), as_vec(foot.posed)))
    earlier_lag = sub(lag, level(sub(as_vec(foot.speed), as_vec(foot.posed_speed))))
    lag_left = sub(times(lag, 2 * _LAG_SETTLING), times(earlier_lag, _LAG_SETTLING**2))
    return add(level(sub(posed, as_vec(foot.place))), lag_left)


@compiled_in_place
def _swing(
    figure: Figure, feet: Array, leg: int, goal: FootPose, posed_height: float, landing: bool, is_held: bool
) -> tuple[Vec, float]:
    """A swinging foot's place and height. It makes for its `goal`, or for the ground, with no more than its agility.

    It takes its time to land only while the body `is_held` by another foot.
    """
    foot = feet[leg]
    last_place, last_speed = as_vec(foot.place), as_vec(foot.speed)
    clearance = _CLEARANCE * math.sqrt(figure.leg_length)
    agility = math.hypot(_AGILITY, foot.surge)
    wanted = _catching_up(feet, leg, goal.place)
    lands_with_pose = landing and foot.stepping == 0  # and not at the end of a footstep that the solver added

    if lands_with_pose and (foot.height < _DROP * agility or not is_held):
        with_pose = max(size(level(sub(goal.place, as_vec(foot.posed)))), _AGILITY)
        undragged = _DRAG * foot.height**2 / clearance + 1e-6
        return add(last_place, limited(wanted, min(with_pose, undragged))), 0.0
    if lands_with_pose:  # it comes down in two steps
        rise = -foot.height / 2
    elif landing:
        wanted = limited(wanted, _LANDING_SPEED)
        rise = -min(foot.height, _AGILITY)
    else:
        turning = TWIST_LEVER * figure.leg_length * abs(yaw_between(as_quat(foot.turn), goal.turn))
        lift = clearance * math.tanh(2 * (size(wanted) + turning) / clearance)
        rise = max(posed_height if posed_height < math.inf else 0.0, lift) - foot.height

    rise = last_speed[1] + clamp(rise - last_speed[1], -agility, agility)
    speed = level(add(last_speed, limited(level(sub(wanted, last_speed)), agility)))
    height = max(foot.height + rise, 0.0)
    if size(speed) > _STOPPING_SPEED:
        height = max(height, _FAST_CLEARANCE * clearance * math.tanh(_SPEED_TO_CLEARANCE * size(speed) / clearance))
    return add(last_place, speed), height if height > _ON_GROUND else 0.0
