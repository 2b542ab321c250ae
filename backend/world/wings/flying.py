"""One step of a flying root: along its course, or back on to that, or down to the ground where it has none."""

import math

import numpy as np

from ..choreography.choreography import OPPONENT
from ..fighters.setting import Setting
from ..fighters.state import NOBODY, Fighters, Flight
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, ramp
from ..overrides.steering import RootOverride
from ..physics.stepping import step_by
from ..planner.commands import Command, Course, Goal
from ..state import STEP_RATE
from ..take.aloft import NEVER, Aloft
from ..terrain.movers import STILL

_HOVERING_DRAG = 0.08  # of its speed, that a flyer with nowhere to land loses on each step
# For a leg of a metre:
_TURN_STEPS = 3.2  # by which its heading follows the way that it goes
_FASTEST_TURN = 0.13  # radians a step
_STEERAGE = (0.3, 1.5)  # metres a second, between which the way that it goes comes to give it a heading


def fly_root(
    setting: Setting, fighters: Fighters, index: int, command: Command, override: RootOverride, velocity: Array
) -> bool:
    """Move and turn a fighter's root if it is flying, and tell whether it is. `velocity` is the root's last move."""
    roots, state = fighters.roots, fighters.air.aloft[index]
    if not (state and state.is_flying) or command.replay:
        return False
    root = roots.place[index]
    if command.course and command.course.is_in_the_air:
        move = _along(command.course, root, velocity)
    else:
        move = _down(setting, state, root, velocity, command)
    arrival = root + move
    depth = float(setting.terrain.ground_for_body(arrival, arrival[1]).height) - arrival[1]
    if depth > 0:
        move[1] += min(depth, setting.skeletons[index].leg_length)

    if command.has_fixed_heading and override.yaw is not None:
        turn = override.yaw - roots.yaw[index]
    else:
        turn = _turn(setting, fighters, index, command, move, state.turning)
    roots.yaw[index] += turn
    roots.pinned[index] = True
    roots.reeling[index] = fighters.actions.stalled[index] = False
    roots.mover[index] = STILL
    roots.lock_lift[index] = 0.0
    step_by(roots, index, *move.tolist())
    fighters.air.aloft[index] = state._replace(turning=float(turn))
    return True


def carry_on_wings(fighters: Fighters, index: int) -> None:
    """Tell the rest of the step that a flying fighter is off its feet, and that its legs cover no ground."""
    roots = fighters.roots
    fighters.air.flight[index] = Flight(age=1, rise=float(roots.motion[index, 1]), tuck=0.0, is_on_wings=True)
    roots.motion[index] = 0.0


def _along(course: Course, root: Array, velocity: Array) -> Array:
    """The course's own move, and the gentlest with which the root is where it should be when that is due."""
    step = np.array(course.step)
    astray = root - (course.place - step)
    return step + _gentlest(course.aside - astray, velocity - course.last_step, course.due)


def _gentlest(way: Array, velocity: Array, steps: float) -> Array:
    """The first of so many steps that cover a `way` and come to rest there, with the least acceleration."""
    if steps <= 1:
        return way
    bulge = 6 * (way - steps * velocity / 2) / ((steps + 1) * (steps + 2))
    return velocity * steps / (steps + 1) + bulge


def _down(setting: Setting, state: Aloft, root: Array, velocity: Array, command: Command) -> Array:
    """It brakes evenly and lands ahead, or at its goal if that is due first. With no ground there it lands below."""
    if state.to_landing >= NEVER / 2:
        return velocity * (1 - _HOVERING_DRAG)
    goal, steps = command.goal, state.to_landing
    ahead = root + velocity * LEVEL * steps / 2
    if isinstance(goal, Goal) and 1 < goal.steps <= steps + 1:
        ahead = np.array([goal.at[0], root[1], goal.at[1]])
    for place in (ahead, root.copy()):
        place[1] = setting.terrain.ground_for_body(place, root[1]).height
        if not math.isnan(place[1]):
            return _gentlest(place - root, velocity, steps)
    return velocity * (1 - _HOVERING_DRAG)


def _turn(setting: Setting, fighters: Fighters, index: int, command: Command, move: Array, last_turn: float) -> float:
    """Radians by which a flyer comes round to its opponent, if its keys say so, or else to the way that it goes."""
    roots, target = fighters.roots, fighters.attention.target[index]
    slower = math.sqrt(setting.skeletons[index].leg_length)
    wanted = math.atan2(move[0], move[2])
    share = ramp(math.hypot(move[0], move[2]) * STEP_RATE / slower, *_STEERAGE)
    if command.heading and command.heading.towards == OPPONENT and target != NOBODY:
        wanted, share = roots.bearing(index, target), 1.0
    steps, fastest = _TURN_STEPS * slower, _FASTEST_TURN / slower
    off = share * math.remainder(wanted - roots.yaw[index], math.tau)
    return last_turn + (fastest * math.tanh(off / (steps * fastest)) - last_turn) * min(2 / steps, 1.0)
