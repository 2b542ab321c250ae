"""Where the two roots of a grab go: up to each other, and then as one, with the lighter giving way."""

import math
from dataclasses import replace

import numpy as np

from ..body.turning import turn_limit, turning_size
from ..choreography.choreography import OPPONENT, TRAVEL
from ..choreography.grabs import HIP_THROW
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, bearing, length, limited, ramp, wrap, yaw_matrix
from ..overrides.steering import RootOverride
from ..planner.commands import Command, Goal, Heading
from ..solver.solver import bones_of
from ..state import STEP_RATE
from ..wings.swoops import swooping_past
from .pair import Pair
from .throws import heading_of_throw, is_off_its_feet, stage_of, time_in_throw

_EARLY_STEPS = 4  # before it seizes, by which the holder is in place
_FACING_STEPS = 16  # before that, from which it faces the other
_WAITING_STEPS = 36  # and from which a free target stays where it is
_FORESEEN_STEPS = 14  # for which a target on a path is expected to keep its speed
_SWOOPING_STEPS = 36  # before it seizes, from which a flyer with a leg of a metre leaves its curve
_TURN_SHARE = 0.3  # of what is left of a turn, that it would like to make in a step
_TURN_RESPONSE = 0.5  # of the way from its last turn to that
_RESPONSE = 0.35  # the same for the step of one that has let go
_CLOSING = 0.35  # of the error in their distance, that the two make up in a step
_FASTEST = 1.4  # times a body's top speed, at which it can be dragged
_TUG = np.array([0.4, 0.0, 0.55])  # leg lengths a second, across and along, by which equals pull each other about
_WRENCH = 0.55  # radians a second, by which they turn each other
_MOVING = 0.3  # metres a second
_PAIR_TURNS = 0.45  # of the turn that the holder could make alone
_TURNING_TO_THROW = -0.8  # the time in a throw from which the holder lines it up
_PIVOT = (0.2, 0.8)  # the times in a hip throw between which the holder wants to turn about. Its feet lag behind that
_PIVOTING = 1.4  # times as fast as it usually turns
_PARTING = 0.7  # leg lengths a second at which equals step apart


def closing_in(pair: Pair, commands: list[Command], arrives: int) -> None:
    """Change the `commands` so that the holder stands ready by that step. If a path has it, the other comes instead."""
    grab, roots, grasp = pair.grab, pair.fighters.roots, pair.grasp
    holder, held = commands[grab.by], commands[grab.on]
    steps = max(arrives - _EARLY_STEPS - pair.step, 0) + 1
    velocities = (roots.place - roots.last_place) * LEVEL
    is_waiting = steps <= _WAITING_STEPS and _is_free(pair, grab.on, held)
    held_yaw = float(roots.yaw[grab.on])
    if is_waiting and not (grab.is_ride or held.has_fixed_heading):
        held_yaw = roots.bearing(grab.on, grab.by) - float(bearing(grasp.stand))
    if is_waiting:
        standing = Goal.on_any_floor(roots.place[grab.on] + velocities[grab.on], steps, np.zeros(3), exact=False)
        heading = held.heading if held.has_fixed_heading else Heading(_turned(pair, grab.on, held_yaw))
        held = replace(held, goal=standing._replace(must_walk=False), heading=heading)

    foreseen = min(steps, _FORESEEN_STEPS)
    stand = yaw_matrix(held_yaw) @ (grasp.stand + (0.0 if grab.is_ride else _stride(pair)))
    if holder.course and holder.course.is_in_the_air:
        holder = _swooping(pair, holder, velocities[grab.on] * (not is_waiting))
    elif _is_free(pair, grab.by, holder):
        arrival = velocities[grab.on] * (commands[grab.on].has_place and not is_waiting)
        goal = Goal.on_any_floor(roots.place[grab.on] + foreseen * arrival + stand, steps, arrival, exact=False)
        heading = Heading(_turned(pair, grab.by, held_yaw + grasp.turn) if steps < _FACING_STEPS else OPPONENT)
        holder = replace(holder, goal=goal, heading=holder.heading if holder.has_fixed_heading else heading)
    elif holder.has_place and is_waiting and not grab.is_ride:
        place = roots.place[grab.by] + foreseen * velocities[grab.by] + roots.facing[grab.by] @ grasp.offset
        held = replace(held, goal=Goal.on_any_floor(place, steps, velocities[grab.by], exact=False))
    if holder.blow is None:
        holder = replace(holder, target=grab.on)
    commands[grab.by], commands[grab.on] = holder, held


def _swooping(pair: Pair, holder: Command, velocity: Array) -> Command:
    """A flyer does not stop. It passes with its grip at the other, who moves by that `velocity` on each step."""
    grab, roots = pair.grab, pair.fighters.roots
    steps = grab.seizes - pair.step + 1
    assert holder.course is not None
    if not 0 < steps <= pair.steps(_SWOOPING_STEPS):
        return holder
    behind = length(pair.grasp.stand) * roots.facing[grab.by, :, 2]
    root = roots.place[grab.on] + steps * velocity - behind
    course = swooping_past(holder.course, pair.setting.terrain, pair.holder.leg_length, root, steps)
    return replace(holder, course=course)


def _is_free(pair: Pair, index: int, command: Command) -> bool:
    """Whether no key needs a fighter's root before the grab does."""
    has_goal = command.goal is not None and command.goal.steps <= pair.grab.seizes - pair.step + 1
    is_keyed = has_goal or command.replay or command.blow or command.notes.leap
    return not (is_keyed or pair.fighters.air.is_carried[index])


def _turned(pair: Pair, index: int, yaw: float, slowed: float = 1.0) -> float:
    """A fighter's heading after one step of an eased turn towards a yaw."""
    roots = pair.fighters.roots
    most = slowed * turn_limit(turning_size(pair.setting.bodies[index]))
    last = float(wrap(roots.yaw[index] - roots.last_yaw[index]))
    wanted = min(max(_TURN_SHARE * float(wrap(yaw - roots.yaw[index])), -most), most)
    return float(roots.yaw[index]) + last + _TURN_RESPONSE * (wanted - last)


def in_step(pair: Pair, commands: list[Command], overrides: list[RootOverride]) -> None:
    """Change the `overrides` of two that hold each other, or have just let go. A key of the holder's moves both."""
    grab, roots = pair.grab, pair.fighters.roots
    by, on = grab.by, grab.on
    is_alone = pair.is_let_go or is_off_its_feet(pair)
    may_lead = (by,) if is_alone else (by, on)
    leader = next((each for each in may_lead if overrides[each].exact), None)
    drift = _drift(pair, is_alone)
    if leader is not None:
        place = overrides[leader].place
        assert place is not None
        drift = (place - roots.place[leader]) * LEVEL
    yaw = _heading(pair, commands[by], overrides[by], drift, leader, is_alone)
    if is_alone:
        if leader is None:
            overrides[by] = _easing(pair, by, drift, yaw)
        if pair.is_let_go and not (overrides[on].exact or pair.fighters.air.fall[on]):
            away = -drift * (1 - pair.mass_share) / pair.mass_share
            overrides[on] = _easing(pair, on, away, _turned(pair, on, float(roots.yaw[on])))
        return

    offset = yaw_matrix(yaw) @ _offset(pair)
    before = roots.facing[by] @ _offset(replace(pair, step=pair.step - 1))
    error = (roots.place[by] + before - roots.place[on]) * LEVEL
    change = offset - before + _CLOSING * error
    gives = {None: pair.mass_share, by: 0.0, on: 1.0}[leader]  # the holder's share of that
    held_yaw = _turned(pair, on, float(roots.yaw[by]) - pair.grasp.turn) if _is_askew(pair) else yaw - pair.grasp.turn
    overrides[by] = overrides[by]._replace(yaw=yaw) if leader == by else _going(pair, by, drift - gives * change, yaw)
    if leader != on and not commands[on].replay:
        overrides[on] = _going(pair, on, drift + (1 - gives) * change, held_yaw)


def _offset(pair: Pair) -> Array:
    """From the holder's root to the other's, in the former's frame."""
    apart = np.array([0.0, 0.0, stage_of(pair).apart * pair.holder.leg_length])
    return pair.grasp.offset + apart - _stride(pair) @ yaw_matrix(pair.grasp.turn)


def _stride(pair: Pair) -> Array:
    """How far a leg that is bitten is from where it stands at rest, in its own root's frame."""
    on, anchor, roots = pair.grab.on, pair.grasp.ties[0].theirs, pair.fighters.roots
    if not pair.held.ancestry[anchor.bone, pair.held.leg_joints[0]].any():
        return np.zeros(3)
    place = anchor.on(bones_of(pair.held, pair.fighters.postures.shown[on]))
    return (roots.in_frame(on, place) - anchor.rest) * LEVEL


def _is_askew(pair: Pair) -> bool:
    """Whether the held one has further to turn than it can in a step."""
    roots, grab = pair.fighters.roots, pair.grab
    off = wrap(roots.yaw[grab.by] - pair.grasp.turn - roots.yaw[grab.on])
    return abs(off) > _TURN_SHARE * turn_limit(turning_size(pair.setting.bodies[grab.on]))


def _easing(pair: Pair, index: int, move: Array, yaw: float) -> RootOverride:
    """A step that comes part of the way from the last one to a `move`."""
    roots = pair.fighters.roots
    last = (roots.place[index] - roots.last_place[index]) * LEVEL
    return RootOverride(roots.place[index] + last + _RESPONSE * (move - last), yaw)


def _going(pair: Pair, index: int, move: Array, yaw: float) -> RootOverride:
    fastest = _FASTEST * pair.setting.bodies[index].actions.top_speed / STEP_RATE
    return RootOverride(pair.fighters.roots.place[index] + limited(move, fastest), yaw)


def _drift(pair: Pair, is_alone: bool) -> Array:
    """The step of two that no key moves. The heavier the held one is, the more its struggle tells."""
    facing, time = pair.fighters.roots.facing[pair.grab.by], time_in_throw(pair)
    size = math.sqrt(pair.holder.leg_length) / STEP_RATE
    if time > 0:
        way = yaw_matrix(heading_of_throw(pair))[:, 2]
        if pair.holder.is_long and pair.grasp.lifts:  # its neck does the work
            way = np.zeros(3)
        drift = way * stage_of(pair).speed * size
    elif pair.is_let_go and not pair.grasp.lifts:
        drift = -facing[:, 2] * _PARTING * size * math.sin(math.pi * pair.share) * min(2 * pair.mass_share, 1.0)
    else:
        drift = np.zeros(3)
    across, along = pair.struggle[:2]
    return drift + (not is_alone) * _struggling(pair) * size * facing @ (_TUG * (across, 0.0, along))


def _struggling(pair: Pair) -> float:
    """1 between equals. A throw puts an end to it."""
    return min(2 * pair.mass_share, 1.0) * (1 - ramp(max(time_in_throw(pair), -1.0), _TURNING_TO_THROW, 0.0))


def _heading(
    pair: Pair, command: Command, override: RootOverride, drift: Array, leader: int | None, is_alone: bool
) -> float:
    """The holder's. On a path it pushes the other ahead of it or drags it along, whichever needs less of a turn."""
    by, time = pair.grab.by, time_in_throw(pair)
    yaw = float(pair.fighters.roots.yaw[by])
    is_keyed = command.replay or (command.heading and command.heading.towards not in (TRAVEL, OPPONENT))
    is_aloft = pair.fighters.air.aloft[by] is not None
    if override.yaw is not None and (is_keyed or is_aloft):
        return override.yaw
    if override.yaw is not None and is_alone and leader == by:
        ahead = float(bearing(drift)) if length(drift)[0] * STEP_RATE > _MOVING else yaw
        return _turned(pair, by, ahead, _PAIR_TURNS)
    if pair.is_let_go:
        return _turned(pair, by, yaw)
    if time > _TURNING_TO_THROW and pair.grab.throw:
        wanted = heading_of_throw(pair)
        if pair.grab.throw != HIP_THROW:
            return _turned(pair, by, wanted, _PAIR_TURNS if is_alone and pair.holder.is_long else 2 * _PAIR_TURNS)
        wanted += math.pi * (ramp(time, *_PIVOT) - 1)
        return _turned(pair, by, wanted, _PIVOTING)
    if leader is not None and length(drift)[0] * STEP_RATE > _MOVING:
        return _turned(pair, by, yaw + math.remainder(float(bearing(drift)) - yaw, math.pi), _PAIR_TURNS)
    return _turned(pair, by, yaw + _WRENCH * _struggling(pair) * pair.struggle[2] / STEP_RATE / _TURN_SHARE)
