"""How the simulator's fighters behave. It knows roles and ranges, never an action's name, so it serves any pack."""

import math
from dataclasses import dataclass

import numpy as np

from ...world.body.actions.action import Action
from ...world.body.actions.playing import Playing
from ...world.body.turning import turn_limit
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import yaw_matrix
from ...world.state import STEP_RATE
from ...world.terrain.terrain import Terrain
from ..clips.library import Library
from .walls import open_distances

_IN_RANGE = 0.6  # metres either side of an attack's range
_SLOWEST_TURN = 25.0  # degrees a second; walking round is quicker than a slower one
_FACING = 0.55  # radians
_WARNING = 0.75  # seconds before an impact in which a fighter sees it coming
_ACCELERATION = 0.022  # metres a step, each step: about 9 m/s²
_FAN = np.radians(np.arange(-120, 121, 12))
_SIGHT = 1.3 + 1.7 * np.maximum(np.cos(_FAN), 0) ** 0.7  # metres
_COMMITMENT = 12  # steps for which a fighter tends to keep to a loop


@dataclass(frozen=True)
class View:
    """One fighter's situation after the last step."""

    own: Playing
    other: Playing
    distance: float  # metres
    bearing: float  # radians to turn to face the opponent
    exposure: float  # radians that the opponent would have to turn to face this fighter
    detour: float | None  # radians to turn instead, where a wall or a cliff is in the way


class Tactics:
    def __init__(self, own: Library, other: Library, space: float) -> None:
        self._own, self._other, self._space = own, other, space
        self._actions = own.body.actions
        self._turn_limit = turn_limit(own.body.skeleton.leg_length)
        self._spin_up = 0.55 * self._turn_limit**1.7  # radians a step, each step
        self._ranges = {a.id: a.range for a in self._actions.usable("attack")}
        self._longest = max(self._ranges.values(), default=space)
        self._nimble = bool(self._actions.with_role("dodge"))
        self._elbow_room = 0.95 if self._nimble else 0.15  # metres

    def choose(self, view: View, random: np.random.Generator) -> Action:
        blows = self._actions.with_role("reaction", "fall")
        if blows and self._is_struck(view) and random.random() < (0.95 if self._nimble else 0.65):
            # The longer the wind-up, the harder the blow.
            heavy = random.random() < 0.2 * view.other.action.seconds**2 * (0.6 if self._nimble else 0.25)
            return blows[random.integers(len(blows))] if heavy else blows[0]
        if not view.own.may_choose:
            return view.own.action
        if view.own.action.role == "fall" and (rises := self._actions.with_role("rise")):
            return rises[0]
        weights = np.array([self._appeal(action, view) for action in self._actions])
        return self._actions.actions[random.choice(len(weights), p=weights / weights.sum())]

    def root_motion(self, now: Playing, view: View, last: Array) -> Array:
        """The (x, z, turn) of a root that is left to itself, given the `last` one."""
        action, turn = now.action, 0.0
        if action.role == "travel":
            velocity = np.array(action.velocity) * now.speed / STEP_RATE
            forwards = velocity[1] > abs(velocity[0])
            course = view.detour if forwards and view.detour is not None else view.bearing
            turn = self._turn_towards(course)
            if forwards:
                # Turn before setting off, and pull up in front of the opponent.
                room = min(max((view.distance - self._space) / (0.2 + 0.4 * action.speed), 0.0), 1.0)
                velocity *= room * min(max(1.2 * math.cos(course) + 0.1, 0.0), 1.0)
            change = 0.35 * (velocity - last[:2])
            step = last[:2] + change * min(1.0, _ACCELERATION / max(math.hypot(*change), 1e-9))
        else:
            clip = self._own.clip_of(now)
            span = np.array([now.progress - now.stride / (action.seconds * STEP_RATE), now.progress])
            step = np.diff(clip.at(clip.travel, span)[:, ::2], axis=0)[0]
            step = step + (1 - now.blend) * (last[:2] - step)
            if action.turn:
                return np.array([*step, last[2] + now.blend * (np.diff(clip.at(clip.yaws, span)[:, 0])[0] - last[2])])
            if action.impact and now.progress < 0.7 * action.impact.progress:
                turn = self._turn_towards(view.bearing)
        return np.array([*step, last[2] + min(max(turn - last[2], -self._spin_up), self._spin_up)])

    def _turn_towards(self, angle: float) -> float:
        """The turn for this step that can still be braked in time."""
        rate = min(0.3 * abs(angle), math.sqrt(1.2 * self._spin_up * abs(angle)), self._turn_limit)
        return math.copysign(rate, angle)

    def _is_struck(self, view: View) -> bool:
        attack = view.other.action
        evading = ("reaction", "fall", "rise", "death", *(("dodge", "guard") if self._nimble else ("attack",)))
        if attack.impact is None or view.own.action.role in evading:
            return False
        late = (view.other.progress - attack.impact.progress) * attack.seconds * STEP_RATE
        if not -0.5 * view.other.speed <= late < 0.5 * view.other.speed:
            return False
        clip = self._other.clips[self._other.body.actions.index(attack)]
        lunged = float(clip.at(clip.travel, np.array([attack.impact.progress]))[0, 2])
        return view.distance < attack.range - lunged + 0.5 and abs(view.exposure) < 0.8

    def _is_threatened(self, view: View) -> bool:
        attack = view.other.action
        if attack.impact is None or view.distance > attack.range + 1.0:
            return False
        return 0.1 < (attack.impact.progress - view.other.progress) * attack.seconds < _WARNING

    def _appeal(self, action: Action, view: View) -> float:
        if view.other.action.role == "death":
            return {"idle": 1.0, "display": 0.02}.get(action.role, 0.0)
        if view.detour is not None:
            forwards = action.role == "travel" and action.velocity[1] > abs(action.velocity[0])
            return forwards * math.exp(-3 * math.log(max(action.speed, 0.1) / 1.5) ** 2)
        appeal = self._fit(action, view)
        if action.id != view.own.action.id:
            return appeal
        if action.loops:
            # A gait that is dropped after a few steps looks like a twitch, even if another would suit better.
            return 14.0 * appeal + 2.0 * (action.speed < 2.5) if view.own.age < _COMMITMENT else 3.0 * appeal
        return 0.2 * appeal

    def _fit(self, action: Action, view: View) -> float:
        """How well an action suits the distance, the angle and what the opponent is doing."""
        facing, threatened = abs(view.bearing) < _FACING, self._is_threatened(view)
        beyond = view.distance - self._longest
        crowded = view.distance < self._space + self._elbow_room
        rested = view.own.action.loops and view.own.age >= _COMMITMENT
        sideways = abs(action.velocity[0]) > abs(action.velocity[1])
        match action.role:
            case "attack":
                miss = (view.distance - action.range) / _IN_RANGE
                return (1.6 if rested else 0.3) * math.exp(-(miss**2)) * facing * (abs(miss) < 1.3)
            case "dodge" if sideways:
                return 5.0 * threatened + 0.15 * crowded
            case "dodge" if action.velocity[1] < 0:
                return 3.0 * threatened + 0.25 * crowded
            case "turn":
                brisk = abs(action.turn) > _SLOWEST_TURN * action.seconds
                return 4.0 * brisk * (1.2 < view.bearing * math.copysign(1, action.turn) < 2.6)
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
                if crowded:
                    urge = 1.5 if self._nimble else 0.4
                elif view.own.action.role == "attack":
                    urge = 0.25
                else:
                    urge = 0.0
                return urge * (abs(view.bearing) < 1.2) * (1.0 if action.speed < 2 else 0.3)
            case "travel":
                wanted = min(max(1.0 + 1.1 * beyond, 1.0), self._actions.top_speed / 1.4) if facing else 1.0
                urge = 1.0 if beyond > -0.4 or not facing else 0.1 * (not crowded)
                return urge * math.exp(-3 * math.log(action.speed / wanted) ** 2) + 1e-4
        return 0.0


def find_detour(
    terrain: Terrain, root: Array, yaw: float, bearing: float, distance: float, width: float
) -> float | None:
    """Radians to turn to skirt what lies between a fighter and its opponent; None if the way is open.

    It looks no further than the networks' height patch does, so that ActionGPT can learn the same.
    """
    sight = np.minimum(_SIGHT, distance)
    free = open_distances(terrain, root, yaw_matrix(yaw + _FAN)[..., 2], float(sight.max()))
    # Each obstruction also rules out the directions that would graze it.
    shadows = np.where(free < sight - 0.3, np.arctan2(width, free + 0.3), -1.0)
    blocked = (np.abs(_FAN[:, None] - _FAN) <= shadows).any(1)
    ahead = len(_FAN) // 2
    goal = int(np.abs(_FAN - bearing).argmin())
    if blocked[ahead]:
        # Left, unless the right is far shorter. A network that regresses an even choice would walk straight on.
        return float(_FAN[np.where(blocked, 9.0, np.abs(_FAN) + 0.9 * (_FAN < 0)).argmin()])
    side = 1 if goal >= ahead else -1
    return next((float(_FAN[index - side]) for index in range(ahead, goal + side, side) if blocked[index]), None)
