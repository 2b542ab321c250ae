"""How the teacher's fighters behave among any others. They know only what ActionGPT is told."""

import math
from itertools import compress

import numpy as np

from ...world.body.actions.action import Action
from ...world.body.actions.playing import Playing
from ...world.body.bridge import pose_points
from ...world.body.neck import neck_of
from ...world.body.turning import turn_limit, turning_size
from ...world.fighters.awareness import Awareness
from ...world.geometry.arrays import Array
from ..clips.library import Library
from ..simulator.tactics import Tactics, View

_STAMINA = 1.5  # seconds of recent attacking at which the urge to go on is halved
_RIVAL_HEIGHT = 1.7  # metres; a snout above this is in nobody's way
_PRESSING, _TAKING_TURNS, _ON_THE_FALLEN = 0.3, 0.03, 0.3  # shares of the urge to attack
_CIRCLING = 1.35  # radians off the line to the target, for a body that cannot strafe
_POSTURE = 0.6  # leg lengths by which the head is lower than in idle, as a clip begins


class GroupTactics(Tactics):
    """The pair's tactics, with every target put at the distance of the rival that the ranges were measured on."""

    def __init__(self, library: Library) -> None:
        """The `library` says in which way its body fights."""
        body = library.body
        self._rival = body.rival_girth or body.skeleton.girth
        ahead = body.skeleton.rest[body.skeleton.torso]
        snout = float(ahead[ahead[:, 1] < _RIVAL_HEIGHT, 2].max(initial=0.0)) - 0.1
        super().__init__(library, library, max(body.skeleton.girth, snout) + self._rival)
        self._elbow_room = min(self._elbow_room, 0.35 * (self._longest - self._space))
        self._turn_limit = turn_limit(turning_size(body))
        self._spin_up = 0.55 * self._turn_limit**1.7
        self._strafes = any(abs(gait.velocity[0]) > abs(gait.velocity[1]) for gait in body.actions.with_role("travel"))
        # Sleeping or grazing is there to be keyed. Nobody drops into it in the middle of a fight.
        starts = np.array([pose_points(body.skeleton, clip.pose[0]) for clip in library.clips])
        lower = (starts[body.actions.index(body.actions.idle)] - starts)[:, neck_of(body.skeleton).head, 1]
        postures = compress(body.actions, lower > _POSTURE * body.skeleton.leg_length)
        self._postures = {action.id for action in postures if action.role == "display"}

    def odds(self, before: Playing, effort: float, seen: Awareness) -> Array:
        """The chance of each action, for a fighter that may choose what follows `before`."""
        allowed = self._actions.choices(before) & ~self._actions.forced
        if allowed.sum() == 1:
            return allowed * 1.0
        self._seen = seen
        self._fresh = 1 / (1 + (effort / _STAMINA) ** 5)
        view = self._view(before, seen)
        appeal = np.array([self._urge(action, view) + 1e-6 for action in self._actions]) * allowed
        return appeal / appeal.sum()

    def step(self, now: Playing, last_motion: Array, seen: Awareness) -> Array:
        """The root's (x, z, turn), after its last (x, y, z, turn)."""
        view = self._view(now, seen)
        if view.detour is None and not self._strafes and now.action.role == "travel":
            near = min(max((self._longest + 3.0 - view.distance) / 2, 0.0), 1.0)
            aside = near * _CIRCLING * min(max(3 * seen.spread, -1.0), 1.0)
            room = view.distance + 2 * abs(aside)  # it is not walking into the target, so it need not pull up
            view = View(now, now, room, view.bearing, view.exposure, view.bearing + aside)
        return self.root_motion(now, view, last_motion[[0, 2, 3]])

    def _view(self, now: Playing, seen: Awareness) -> View:
        return View(now, Playing(self._actions.idle), seen.gap + self._rival, seen.bearing, seen.exposure, seen.detour)

    def _urge(self, action: Action, view: View) -> float:
        if action.id in self._postures:
            return 0.0
        if self._seen.role == "death":
            return {"idle": 1.0, "display": 0.01}.get(action.role, 0.0)
        return self._appeal(action, view)

    def _is_threatened(self, view: View) -> bool:
        """The loop answers a blow by itself, on the very step."""
        return False

    def _patience(self, seen: Awareness) -> float:
        """How much of its urge to attack is left while an ally does, or the target is down. Beasts press their prey."""
        is_beast = self._own.body.skeleton.is_long
        in_turn = _PRESSING if is_beast else _TAKING_TURNS
        return (in_turn if seen.waiting else 1.0) * (_ON_THE_FALLEN if seen.role in ("fall", "rise") else 1.0)

    def _fit(self, action: Action, view: View) -> float:
        seen, fit = self._seen, super()._fit(action, view)
        near = view.distance < self._longest + 1.0
        crowded = max(abs(seen.spread) - 0.15, 0.0)
        keen = self._fresh * self._patience(seen)
        if action.role == "attack":
            return 1.5 * fit * keen
        if action.role in ("dodge", "guard"):
            return 0.35 * fit * (action.role == "dodge")
        if action.role == "idle":
            return fit + 0.35 * (1 - keen) * near * (abs(view.bearing) < 0.7)
        if action.role == "display":
            return fit * (1 + (1 - keen) * near)
        if action.role != "travel":
            return fit * (self._strafes or crowded < 0.1)
        sideways, forwards = action.velocity
        if abs(sideways) > abs(forwards):
            return fit + 3.0 * crowded * near * (sideways * seen.spread > 0) * (action.speed < 2.5)
        if forwards < 0:
            return fit + 0.25 * (1 - keen) * (view.distance < self._longest - 0.3) * (action.speed < 2)
        circling = 3.0 * crowded * (not self._strafes) * math.exp(-3 * math.log(action.speed / 1.4) ** 2)
        return fit * (max(keen, 0.1) if near and abs(view.bearing) < 0.7 else 1.0) + circling
