"""The teacher's tactics for a body that can side-step: it keeps its weapon's range, and circles there."""

import math

import numpy as np

from ...world.body.actions.action import Action
from ...world.body.actions.playing import Playing
from ...world.body.ways import FISTS
from ...world.fighters.awareness import Awareness
from ...world.geometry.arrays import Array
from ...world.state import STEP_RATE
from ..clips.library import Library
from ..simulator.tactics import View
from .tactics import GroupTactics

# In metres:
_BAND = 0.3  # either side of its range, in which it is content
_LEAST_BAND = 0.17
_ENGAGED = 1.5  # beyond its range, within which these tactics hold
_REACHES = 0.1  # beyond an attack's own range
_CRAMPED = 0.25  # inside the range of its shortest lunge
_SHORTEST_LUNGE = 0.2  # of its own
_KEPT_BEYOND = 0.02
# Urges, against each other:
_ATTACKING = 0.62
_FLOURISH = 0.35  # of that, for an attack that takes long, or that leaves the weapon idle
_CIRCLING = 0.4
_WAITING = 0.3
_CLOSING = 1.5
_LONG_ATTACK = 1.35  # times the seconds of the quickest
_HOLDING_RANGE = 1.5  # metres a second for each metre that it is off, while it side-steps
_MOST_DRIFT = 0.45
_CREEPING = 0.3  # metres a second, at least, in a gait
_BACKING = 1.6  # metres a second for each metre that it is too near
_RUNNING = 2.0  # metres a second
_SPRINTING = 5.0
_SPRINTS_BEYOND = 9.0  # metres
_ACCELERATION = 0.012  # metres a step, each step: about 5 m/s², as people start and stop
_EASING = 0.3  # of the way to the wanted speed, that it goes in a step
_BRAKING = 3.2  # metres a second, each second, with which it plans to pull up at its range
_FACING = 0.5  # radians


class Duelling(GroupTactics):
    def __init__(self, library: Library) -> None:
        super().__init__(library)
        attacks = self._actions.usable("attack")
        self._range = float(np.median([attack.range for attack in attacks])) + _KEPT_BEYOND
        self._quickest = min(attack.seconds for attack in attacks)
        self._band = _LEAST_BAND if FISTS in self._actions.ways else _BAND

    def step(self, now: Playing, last_motion: Array, seen: Awareness) -> Array:
        """A gait pulls up at the range, from either side, and a side-step drifts towards it."""
        move = super().step(now, last_motion, seen)
        if now.action.role != "travel" or seen.detour is not None:
            return move
        off = self._view(now, seen).distance - self._range
        sideways, forwards = np.array(now.action.velocity) * now.speed
        if abs(sideways) > abs(forwards):
            forwards = np.clip(_HOLDING_RANGE * off, -_MOST_DRIFT, _MOST_DRIFT) * (abs(off) < _ENGAGED)
        elif forwards > 0:
            room = math.sqrt(2 * _BRAKING * max(off - self._band, 0.0))
            forwards = min(forwards, max(room, _CREEPING)) * np.clip(1.2 * math.cos(seen.bearing) + 0.1, 0, 1)
        elif off < _ENGAGED:
            forwards = max(forwards, min(_BACKING * off, -_CREEPING))
        last = last_motion[[0, 2]]
        change = _EASING * (np.array([sideways, forwards]) / STEP_RATE - last)
        move[:2] = last + change * min(1.0, _ACCELERATION / max(math.hypot(*change), 1e-9))
        return move

    def _fit(self, action: Action, view: View) -> float:
        off = view.distance - self._range
        if action.role == "attack":
            return self._attack_fit(action, view)
        if action.role in ("dodge", "guard"):
            return 0.0
        if action.loops and action.speed > _SPRINTING and off < _SPRINTS_BEYOND:
            return 0.0
        if off > _ENGAGED or abs(view.bearing) > _FACING or action.role not in ("idle", "travel"):
            return super()._fit(action, view)

        content = math.exp(-((off / (2 * self._band)) ** 2))
        sideways, forwards = action.velocity
        if action.role == "idle":
            return _WAITING * content
        if action.speed > _RUNNING:
            return 0.0
        if abs(sideways) > abs(forwards):
            spreading = 3.0 * max(abs(self._seen.spread) - 0.15, 0.0) * (sideways * self._seen.spread > 0)
            return _CIRCLING * content / 2 + spreading
        return _CLOSING * float(np.clip(math.copysign(1, forwards) * off / self._band - 1, 0, 1))

    def _attack_fit(self, attack: Action, view: View) -> float:
        assert attack.impact is not None
        beyond = view.distance - attack.range
        shortest = -(1 - _SHORTEST_LUNGE) * attack.impact.lunge
        too_far = max(beyond, 0.0) / _REACHES
        too_near = max(shortest - beyond, 0.0) / _CRAMPED
        urge = _ATTACKING / math.sqrt(len(self._ranges)) * math.exp(-(too_far**2) - too_near**2)
        if attack.seconds > _LONG_ATTACK * self._quickest:
            urge *= _FLOURISH
        skeleton = self._own.body.skeleton
        if FISTS not in self._actions.ways and skeleton.weapon_points and attack.impact.part != skeleton.names[-1]:
            urge *= _FLOURISH
        return urge * self._fresh * self._patience(self._seen) * (abs(view.bearing) < _FACING)


def tactics_for(library: Library) -> GroupTactics:
    """Those that suit the library's body, in the way that it fights."""
    gaits = library.body.actions.usable("travel")
    side_steps = any(abs(gait.velocity[0]) > abs(gait.velocity[1]) for gait in gaits)
    return Duelling(library) if side_steps and library.body.actions.usable("attack") else GroupTactics(library)
