"""Turns a command's goal and heading into this step's root, given where the bodies really are."""

import math
from dataclasses import dataclass

import numpy as np

from ..body.actions import Playing
from ..body.bodies import Body
from ..body.skeleton import ROOT
from ..choreography.choreography import OPPONENT
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, bearing, length, limited, unit, wrap, yaw_matrix
from ..planner.commands import Command
from ..rules.bodies import AROUND, turn_limit, turning_size
from ..state import STEP_RATE

_LAST_CALL = 14  # steps before a goal, from which the body makes for it however near it is
_SETTING_OFF = 0.9  # metres a second: a body stays free until it needs this speed to arrive in time
_CREEPING = 0.15  # metres a second, below which travel gives no heading
_RISEN = 0.75  # the progress of a get-up from which a body can set off
_LUNGE = 1.4  # times the top speed of a gait, which a roll or an attack may reach


@dataclass(frozen=True)
class RootOverride:
    """A root that overrides the model's."""

    position: Array
    yaw: float
    exact: bool  # a key demands it, so no rule may move it
    moves: bool = True  # otherwise only the yaw counts
    turns: bool = True  # otherwise only the position counts

    def motion_from(self, root: Array, yaw: float) -> Array:
        return np.array([*((self.position - root) @ yaw_matrix(self.yaw)), wrap(self.yaw - yaw)])


class Steering:
    """One body's progress towards its goals. Call it once a step."""

    def __init__(self, body: Body) -> None:
        self._top_step = body.actions.top_speed / STEP_RATE
        self._turn_limit = turn_limit(turning_size(body))
        self._under_way = False

    def __call__(
        self, command: Command, playing: Playing, root: Array, yaw: float, velocity: Array, opponent: Array
    ) -> RootOverride | None:
        """`velocity` is the root's last step in the world, and `opponent` the other body's points (P, 3)."""
        if command.recorded:
            self._under_way = False
            return RootOverride(command.recorded.points[ROOT], command.recorded.yaw, exact=True)
        step = self._step(command, command.start or playing, root, velocity * LEVEL, opponent)
        self._under_way = step is not None and command.steps > 1
        watched = opponent[command.part or ROOT]
        if step is None:
            alone = command.goal is None and command.standoff is None and command.heading is not None
            if not (alone or isinstance(command.heading, float)):
                return None
            return RootOverride(
                root, yaw + self._turn(command, velocity, yaw, watched - root), exact=False, moves=False
            )
        position = root + step
        if command.goal is not None and not math.isnan(command.goal[1]):
            position[1] = command.goal[1]
        turn, exact = self._turn(command, step, yaw, watched - position), command.goal is not None and command.exact
        return RootOverride(position, yaw + turn, exact, turns=command.heading is not None)

    def _step(self, command: Command, playing: Playing, root: Array, velocity: Array, opponent: Array) -> Array | None:
        if command.goal is not None:
            goal = command.goal
        elif command.standoff is not None and not (command.held and command.loop is None):
            goal = _stand(root, opponent, command.standoff, command.part)
        else:
            return None
        mean = np.array([goal[0] - root[0], 0.0, goal[2] - root[2]]) / command.steps
        size = math.hypot(mean[0], mean[2])
        busy = not playing.action.loops and not playing.finished
        down = playing.action.role in ("fall", "death") or (playing.action.role == "rise" and playing.progress < _RISEN)
        if down and command.errand and (size < self._top_step or not command.exact):
            return None  # it gets up first, unless it would then be too late even at its top speed
        if busy and command.held:
            needed = command.steps <= playing.steps_left + 6
        else:
            enough = 0.5 * self._top_step if busy else _SETTING_OFF / STEP_RATE
            turning = isinstance(command.heading, float)
            needed = self._under_way or turning or command.steps <= _LAST_CALL or size >= enough
        if not needed:
            return None
        # Arriving much faster than the way there allows would take a run-up in the wrong direction.
        arrival = mean if command.arrival is None else limited(command.arrival, 3 * size)
        step = _eased(mean, command.steps, velocity, arrival)
        if command.goal is not None and command.exact:
            return limited(step, max(self._top_step, 1.05 * size))
        return limited(step, self._top_step * (_LUNGE if busy else 1.0))

    def _turn(self, command: Command, step: Array, yaw: float, to_opponent: Array) -> float:
        if isinstance(command.heading, float):
            return float(wrap(command.heading - yaw)) * command.turn_share
        creeping = math.hypot(step[0], step[2]) * STEP_RATE < _CREEPING
        if command.heading is None or (command.heading != OPPONENT and creeping):
            return 0.0
        wanted = wrap(bearing(to_opponent if command.heading == OPPONENT else step) - yaw)
        return float(np.clip(0.6 * wanted, -self._turn_limit, self._turn_limit))


def _eased(mean: Array, steps: int, velocity: Array, arrival: Array) -> Array:
    """The first of `steps` steps that average `mean` and lead from `velocity` to `arrival` with least acceleration."""
    if steps == 1:
        return mean
    bulge = 6 * steps * (mean - (velocity + arrival) / 2) / ((steps + 1) * (steps + 2))
    return velocity + (arrival - velocity) / (steps + 1) + bulge


def _stand(root: Array, opponent: Array, standoff: float, part: int | None) -> Array:
    """The nearest place at `standoff` from the opponent, or from one of its joints with the rest not in the way."""
    away = unit((root - opponent[part or ROOT]) * LEVEL)
    if part is None:
        return opponent[ROOT] + away * standoff
    places = opponent[part] + standoff * AROUND @ yaw_matrix(bearing(away)).T
    room = length((places[:, None] - opponent) * LEVEL).min(1)[:, 0]
    return places[(length((places - root) * LEVEL)[:, 0] + 8 * np.maximum(0.5 * standoff - room, 0)).argmin()]
