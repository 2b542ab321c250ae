"""Turns a command's goal and heading into this step's root, given where the bodies really are."""

import math
from dataclasses import dataclass

import numpy as np

from .actions import Playing
from .cast import Body
from .choreography import OPPONENT
from .planner import Command
from .rotations import Array, bearing, unit, wrap, yaw_matrix
from .spacing import turn_limit
from .state import STEP_RATE

_LAST_CALL = 14  # steps before a goal, from which the body makes for it however near it is
_SETTING_OFF = 0.9  # metres a second: a body stays free until it needs this speed to arrive in time
_CREEPING = 0.15  # metres a second, below which travel gives no heading


@dataclass(frozen=True)
class Pin:
    """A root that overrides the model's."""

    position: Array
    yaw: float
    exact: bool  # a key demands it, so no rule may move it

    def motion_from(self, root: Array, yaw: float) -> Array:
        return np.array([*((self.position - root) @ yaw_matrix(self.yaw)), wrap(self.yaw - yaw)])


class Steering:
    """One body's progress towards its goals. Call it once a step."""

    def __init__(self, body: Body) -> None:
        self._top_step = body.actions.top_speed / STEP_RATE
        self._turn_limit = turn_limit(body.skeleton.leg_length)
        self._under_way = False

    def __call__(self, command: Command, playing: Playing, root: Array, yaw: float, opponent: Array) -> Pin | None:
        step = self._step(command, command.start or playing, root, opponent)
        self._under_way = step is not None and command.steps > 1
        if step is None:
            return None
        position = root + step
        if command.goal is not None and not math.isnan(command.goal[1]):
            position[1] = command.goal[1]
        return Pin(position, yaw + self._turn(command, step, yaw, opponent - position), command.goal is not None)

    def _step(self, command: Command, playing: Playing, root: Array, opponent: Array) -> Array | None:
        if command.goal is not None:
            goal = command.goal
        elif command.standoff is not None and not (command.held and playing.action.role != "travel"):
            goal = opponent + unit((root - opponent) * [1.0, 0.0, 1.0]) * command.standoff
        else:
            return None
        step = np.array([goal[0] - root[0], 0.0, goal[2] - root[2]]) / command.steps
        size = math.hypot(step[0], step[2])
        busy = not playing.action.loops and not playing.finished
        if busy and command.held:
            needed = command.steps <= playing.steps_left + 6
        else:
            enough = 0.5 * self._top_step if busy else _SETTING_OFF / STEP_RATE
            needed = self._under_way or command.steps <= _LAST_CALL or size >= enough
        if not needed:
            return None
        return step if command.goal is not None else step * min(1.0, self._top_step / max(size, 1e-9))

    def _turn(self, command: Command, step: Array, yaw: float, to_opponent: Array) -> float:
        if isinstance(command.heading, float):
            return float(wrap(command.heading - yaw)) * command.turn_share
        if command.heading != OPPONENT and math.hypot(step[0], step[2]) * STEP_RATE < _CREEPING:
            return 0.0
        wanted = wrap(bearing(to_opponent if command.heading == OPPONENT else step) - yaw)
        return float(np.clip(0.6 * wanted, -self._turn_limit, self._turn_limit))
