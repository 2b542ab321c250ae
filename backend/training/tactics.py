"""How the simulator's fighters behave. It knows roles and ranges, never an action's name, so it serves any pack."""

import math
from dataclasses import dataclass

import numpy as np

from ..world.actions import Action, Playing
from ..world.rotations import Array
from ..world.spacing import turn_limit
from ..world.state import STEP_RATE
from .library import Library

_IN_RANGE = 0.6  # metres either side of an attack's range
_FACING = 0.55  # radians
_WARNING = 0.75  # seconds before an impact in which a fighter sees it coming
_COMMITMENT = 12  # steps for which a fighter tends to keep to a loop


@dataclass(frozen=True)
class View:
    """One fighter's situation after the last step."""

    own: Playing
    other: Playing
    distance: float  # metres
    bearing: float  # radians to turn to face the opponent
    exposure: float  # radians that the opponent would have to turn to face this fighter


class Tactics:
    def __init__(self, own: Library, other: Library, space: float) -> None:
        self._own, self._other, self._space = own, other, space
        self._actions = own.body.actions
        self._turn_limit = turn_limit(own.body.skeleton.leg_length)
        self._ranges = {a.id: other.body.range_of(a) for a in self._actions.with_role("attack")}
        self._longest = max(self._ranges.values(), default=space)
        self._nimble = bool(self._actions.with_role("dodge"))

    def choose(self, view: View, random: np.random.Generator) -> Action:
        reactions = self._actions.with_role("reaction")
        if reactions and self._is_struck(view) and random.random() < (0.95 if self._nimble else 0.65):
            return reactions[0] if random.random() < 0.75 else reactions[random.integers(len(reactions))]
        if not view.own.may_choose:
            return view.own.action
        weights = np.array([self._appeal(action, view) for action in self._actions])
        return self._actions.actions[random.choice(len(weights), p=weights / weights.sum())]

    def root_motion(self, now: Playing, view: View, last: Array) -> Array:
        """The (x, z, turn) of a root that is left to itself, given the `last` one."""
        action, turn = now.action, 0.0
        if action.role == "travel":
            turn = 0.35 * view.bearing
            velocity = np.array(action.velocity) * now.speed / STEP_RATE
            if velocity[1] > 0:
                # Turn before setting off, and pull up in front of the opponent.
                room = min(max((view.distance - self._space) / (0.2 + 0.25 * action.speed), 0.0), 1.0)
                velocity *= room * min(max(1.2 * math.cos(view.bearing) + 0.1, 0.0), 1.0)
            step = last[:2] + 0.35 * (velocity - last[:2])
        else:
            clip = self._own.clips[self._actions.index(action)]
            span = np.array([now.progress - now.speed / (action.seconds * STEP_RATE), now.progress])
            step = np.diff(clip.at(clip.travel, span)[:, ::2], axis=0)[0]
            step = step + (1 - now.blend) * (last[:2] - step)
            if action.impact and now.progress < 0.8 * action.impact.progress:
                turn = 0.25 * (view.bearing - math.atan2(*action.impact.reach))
        turn = min(max(turn, -self._turn_limit), self._turn_limit)
        return np.array([*step, 0.5 * (turn + last[2])])

    def _is_struck(self, view: View) -> bool:
        attack = view.other.action
        evading = ("dodge", "guard", "reaction", "death") if self._nimble else ("attack", "reaction", "death")
        if attack.impact is None or view.own.action.role in evading:
            return False
        late = (view.other.progress - attack.impact.progress) * attack.seconds * STEP_RATE
        if not -0.5 * view.other.speed <= late < 0.5 * view.other.speed:
            return False
        clip = self._other.clips[self._other.body.actions.index(attack)]
        lunged = float(clip.at(clip.travel, np.array([attack.impact.progress]))[0, 2])
        return view.distance < self._own.body.range_of(attack) - lunged + 0.5 and abs(view.exposure) < 0.8

    def _is_threatened(self, view: View) -> bool:
        attack = view.other.action
        if attack.impact is None or view.distance > self._own.body.range_of(attack) + 1.0:
            return False
        return 0.1 < (attack.impact.progress - view.other.progress) * attack.seconds < _WARNING

    def _appeal(self, action: Action, view: View) -> float:
        if view.other.action.role == "death":
            return {"idle": 1.0, "display": 0.02}.get(action.role, 0.0)
        appeal = self._fit(action, view)
        if action.id != view.own.action.id:
            return appeal
        if action.loops:
            return appeal * (14.0 if view.own.age < _COMMITMENT else 3.0)
        return 0.2 * appeal

    def _fit(self, action: Action, view: View) -> float:
        """How well an action suits the distance, the angle and what the opponent is doing."""
        facing, threatened = abs(view.bearing) < _FACING, self._is_threatened(view)
        beyond = view.distance - self._longest
        crowded = view.distance < min(self._ranges.values(), default=0.0) - 0.3
        rested = view.own.action.loops and view.own.age >= _COMMITMENT
        sideways = abs(action.velocity[0]) > abs(action.velocity[1])
        match action.role:
            case "attack":
                miss = (view.distance - self._ranges[action.id]) / _IN_RANGE
                return (1.6 if rested else 0.3) * math.exp(-(miss**2)) * facing * (abs(miss) < 1.3)
            case "dodge" if sideways:
                return 5.0 * threatened + 0.1 * crowded
            case "dodge":
                return 0.25 * facing * (2.5 < view.distance - action.speed * action.seconds < 4.5)
            case "guard":
                return 2.5 * threatened + 0.02 * facing * (beyond < 0)
            case "display":
                return facing * (0.12 if action.seconds > 2 and beyond > 0.5 else 0.012)
            case "idle":
                return facing * (0.04 if self._nimble or beyond > 0 else 0.3)
            case "travel" if sideways:
                return (0.3 if action.speed < 1.5 else 0.15) * (beyond < 1.0) + 0.01
            case "travel" if action.velocity[1] < 0:
                return (1.0 if crowded else 0.25 * (view.own.action.role == "attack")) * (abs(view.bearing) < 1.2)
            case "travel":
                wanted = min(max(1.0 + 1.1 * beyond, 1.0), self._actions.top_speed / 1.4) if facing else 1.0
                urge = 1.0 if beyond > -0.4 or not facing else 0.1 * (not crowded)
                return urge * math.exp(-3 * math.log(action.speed / wanted) ** 2) + 1e-4
        return 0.0
