"""Turns a command's goal and heading into this step's root, given where the fighters really are."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..body.actions.playing import Playing
from ..body.bodies import Body
from ..body.skeleton import ROOT
from ..body.turning import turn_limit, turning_size
from ..choreography.choreography import OPPONENT
from ..fighters.state import NOBODY, Roots
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, bearing, length, limited, unit, wrap, yaw_matrix
from ..planner.commands import Approach, Command, Goal, Heading
from ..state import STEP_RATE

_LAST_CALL = 14  # steps before a goal, from which the body makes for it however near it is
_SETTING_OFF = 0.9  # metres a second: a body stays free until it needs this speed to arrive in time
_BUSY_SETTING_OFF = 0.5  # the same in the middle of a one-shot, as a share of its top speed
_SPARE_STEPS = 6  # after a keyed one-shot, that are not enough to leave the travel until then
_CREEPING = 0.15  # metres a second, below which travel gives no heading
_RISEN = 0.75  # the progress of a get-up from which a body can set off
_LUNGE = 1.4  # times the top speed of a gait, which a roll or an attack may reach
_FASTEST_ARRIVAL = 3.0  # times the mean speed there. More would take a run-up in the wrong direction
_CATCHING_UP = 1.05  # times the mean speed to an exact goal, which may be more than the top speed
_TURN_SHARE = 0.6  # of what is left of a turn towards the way ahead or the opponent, that is made in a step
_ELBOW_ROOM = 0.5  # of the standoff, that an attacker keeps from the rest of its target
_CROWDING_COST = 8.0  # metres of walking that it takes to gain a metre of that
_AROUND = yaw_matrix(np.arange(16) * np.pi / 8)[..., 2]


class RootOverride(NamedTuple):
    """A root that overrides the model's. What is None is left to the model."""

    place: Array | None
    yaw: float | None
    exact: bool = False  # a key demands it, so no rule may move it


NO_OVERRIDE = RootOverride(None, None)


def steer(
    body: Body, roots: Roots, points: Sequence[Array], target: int, index: int, playing: Playing, command: Command
) -> RootOverride:
    """Where a fighter's command takes its root on this step. It notes in `roots` whether the fighter is under way."""
    was_under_way = bool(roots.under_way[index])
    roots.under_way[index] = False
    if command.replay:
        recorded = command.replay.recorded
        return RootOverride(recorded.points[ROOT], recorded.yaw, exact=True)
    if command.goal is None and command.heading is None:
        return NO_OVERRIDE

    root, yaw = roots.place[index], float(roots.yaw[index])
    velocity = root - roots.last_place[index]
    # With nobody to face, it goes on facing the way that it does.
    opponent = root[None] + yaw_matrix(yaw)[:, 2] if target == NOBODY else points[target]
    watched = opponent[command.goal.part or ROOT] if isinstance(command.goal, Approach) else opponent[ROOT]
    step = _step(body, command, command.action.start or playing, root, velocity * LEVEL, opponent, was_under_way)
    if command.goal is None or step is None:
        if command.heading is None or (command.goal is not None and not command.has_fixed_heading):
            return NO_OVERRIDE
        return RootOverride(None, yaw + _turn(body, command.heading, yaw, velocity, watched - root))

    roots.under_way[index] = command.goal.steps > 1
    place = root + step
    if isinstance(command.goal, Goal) and command.goal.floor is not None:
        place[1] = command.goal.floor
    turned = None if command.heading is None else yaw + _turn(body, command.heading, yaw, step, watched - place)
    return RootOverride(place, turned, exact=isinstance(command.goal, Goal) and command.goal.exact)


def motion_to(override: RootOverride, root: Array, yaw: float) -> Array | None:
    """The root's motion (x, y, z, turn) that an override asks for, or None if it leaves the place to the model."""
    if override.place is None:
        return None
    wanted_yaw = yaw if override.yaw is None else override.yaw
    return np.array([*((override.place - root) @ yaw_matrix(wanted_yaw)), wrap(wanted_yaw - yaw)])


def _step(
    body: Body, command: Command, playing: Playing, root: Array, velocity: Array, opponent: Array, is_under_way: bool
) -> Array | None:
    """The root's level move towards the command's goal, or None while it need not set off."""
    goal, cue = command.goal, command.action
    if goal is None or (isinstance(goal, Approach) and cue.held and cue.loop is None):
        return None
    may_be_late = isinstance(goal, Goal) and not goal.exact
    if isinstance(goal, Approach):
        goal = Goal.on_any_floor(_stand(root, opponent, goal), goal.steps, exact=False)
    mean = np.array([goal.at[0] - root[0], 0.0, goal.at[1] - root[2]]) / goal.steps
    speed = math.hypot(mean[0], mean[2])
    top_speed = body.actions.top_speed / STEP_RATE
    is_busy = not playing.action.loops and not playing.finished

    is_down = playing.action.role in ("fall", "death") or (playing.action.role == "rise" and playing.progress < _RISEN)
    if is_down and goal.must_walk and (speed < top_speed or may_be_late):
        return None  # it gets up first, unless it would then be too late even at its top speed
    if is_busy and cue.held:
        is_needed = goal.steps <= playing.steps_left + _SPARE_STEPS
    else:
        enough = _BUSY_SETTING_OFF * top_speed if is_busy else _SETTING_OFF / STEP_RATE
        is_needed = is_under_way or command.has_fixed_heading or goal.steps <= _LAST_CALL or speed >= enough
    if not is_needed:
        return None

    arrival = mean if goal.arrival is None else limited(np.array(goal.arrival), _FASTEST_ARRIVAL * speed)
    step = _first_eased_step(mean, goal.steps, velocity, arrival)
    if goal.exact:
        return limited(step, max(top_speed, _CATCHING_UP * speed))
    return limited(step, _LUNGE * top_speed if is_busy else top_speed)


def _turn(body: Body, heading: Heading, yaw: float, step: Array, to_opponent: Array) -> float:
    """Radians that the root turns on this step, as it makes this `step`."""
    if not isinstance(heading.towards, str):
        return min(max(float(wrap(heading.towards - yaw)) * heading.share, -heading.most), heading.most)
    is_creeping = math.hypot(step[0], step[2]) * STEP_RATE < _CREEPING
    if heading.towards != OPPONENT and is_creeping:
        return 0.0
    way = to_opponent if heading.towards == OPPONENT else step
    most = turn_limit(turning_size(body))
    return float(np.clip(_TURN_SHARE * wrap(bearing(way) - yaw), -most, most))


def _first_eased_step(mean: Array, steps: int, velocity: Array, arrival: Array) -> Array:
    """The first of `steps` steps that average `mean` and lead from `velocity` to `arrival` with least acceleration."""
    if steps == 1:
        return mean
    bulge = 6 * steps * (mean - (velocity + arrival) / 2) / ((steps + 1) * (steps + 2))
    return velocity + (arrival - velocity) / (steps + 1) + bulge


def _stand(root: Array, opponent: Array, approach: Approach) -> Array:
    """The nearest place at the standoff from the opponent, or from one of its joints with the rest not in the way."""
    away = unit((root - opponent[approach.part or ROOT]) * LEVEL)
    if approach.part is None:
        return opponent[ROOT] + away * approach.standoff
    places = opponent[approach.part] + approach.standoff * _AROUND @ yaw_matrix(bearing(away)).T
    room = length((places[:, None] - opponent) * LEVEL).min(1)[:, 0]
    crowding = np.maximum(_ELBOW_ROOM * approach.standoff - room, 0)
    walks = length((places - root) * LEVEL)[:, 0]
    return places[(walks + _CROWDING_COST * crowding).argmin()]
