"""What a fighter knows of the others, in terms that fit any body, and whom it fights. The teacher knows the same."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..body.actions import Playing, foot_pace
from ..body.bodies import Body
from ..geometry.arrays import Array
from ..state import STEP_RATE

AWARENESS_SIZE = 32
WARNING_SECONDS = 0.75  # before an impact, from which a fighter sees it coming

_RECOVERY_SECONDS = 6.0  # in which effort fades to a third
_LOYALTY = 2.0  # metres by which another enemy must be nearer to become the target
_GRUDGE, _GRUDGE_SECONDS = 6.0, 5.0  # metres nearer that an enemy seems after it has struck, and for how long
_RUNNING = 4.0  # a gait leaves the ground once its speed squared is this many times the leg's length
_DOWN = ("reaction", "fall", "rise")


class Combatant:
    """One fighter, as the others see it after a step. Its arrays are replaced and never written to."""

    def __init__(self, body: Body, team: int, root: Array, yaw: float) -> None:
        self.body, self.team, self.girth = body, team, body.skeleton.girth
        self.root, self.yaw, self.motion = root, yaw, np.zeros(4)  # the last step (x, y, z) in its frame, and its turn
        self.playing = Playing(body.actions.idle)
        self.target: int | None = None
        self.effort = 0.0  # seconds of recent attacking
        self.struck_by: int | None = None
        self.grudge = 0.0

    @property
    def root(self) -> Array:
        return self._root

    @root.setter
    def root(self, root: Array) -> None:
        """`place` is its (x, z) in plain numbers, for the many sums that are done for every pair of fighters."""
        self._root, self.place = root, root[::2].tolist()

    @property
    def pace(self) -> float:
        return foot_pace(self.motion, self.body.skeleton.leg_length)

    @property
    def is_dead(self) -> bool:
        return self.playing.action.role == "death"

    @property
    def own_motion(self) -> Array:
        """The last step, as the body would have made it at its own size and speed."""
        if self.body.scale == 1:
            return self.motion
        slower = math.sqrt(self.body.scale)
        return self.motion * (1 / slower, 1 / slower, 1 / slower, slower)

    @property
    def is_running(self) -> bool:
        fast = self.pace**2 > _RUNNING * self.body.skeleton.leg_length
        return fast and any(now.action.role == "travel" and share > 0.3 for now, share in self.playing.layers)

    def girth_towards(self, other: "Combatant", angle: float) -> float:
        """As it is for one who comes from `angle` radians off its heading."""
        return self.girth

    def tire(self) -> None:
        """Call once a step."""
        seconds = 1 / (STEP_RATE * math.sqrt(self.body.scale))
        self.effort += seconds * ((self.playing.action.role == "attack") - self.effort / _RECOVERY_SECONDS)
        self.grudge = max(self.grudge - _GRUDGE / (_GRUDGE_SECONDS * STEP_RATE), 0.0)

    def struck(self, attacker: int) -> None:
        self.struck_by, self.grudge = attacker, _GRUDGE


class Awareness(NamedTuple):
    """Lengths and times are in the units of the fighter's body at its own size."""

    gap: float  # metres from the root to the target's girth
    bearing: float  # radians to turn to face it
    exposure: float  # radians that it would have to turn to face back
    closing: float  # metres a second at which it comes nearer
    size: float  # the log of its girth over ours
    role: str  # of its action; "death" too if there is no enemy
    threat: float  # seconds to the soonest impact that could reach us; 0 for none
    spread: float  # from -1 to 1: how much to move left round the target, to leave an ally room
    waiting: bool  # an ally is attacking the same target
    detour: float | None  # radians to turn instead, where a wall or a cliff is in the way


def pick_target(fighters: Sequence[Combatant], index: int) -> int | None:
    """The nearest living enemy. The present target, and one who presses or has just struck, seem nearer."""
    own = fighters[index]
    if own.target is not None and own.playing.action.role == "attack" and not own.playing.finished:
        return own.target
    best, least = None, math.inf
    for number, other in enumerate(fighters):
        if other.team != own.team:
            gap = _distance(own, other) - other.girth + 1e6 * other.is_dead
            gap -= _LOYALTY * (number == own.target) + own.grudge * (number == own.struck_by)
            gap -= _LOYALTY * (other.target == index and other.playing.action.role == "attack")
            best, least = (number, gap) if gap < least else (best, least)
    return best


def awareness(fighters: Sequence[Combatant], index: int, detour: float | None = None) -> Awareness:
    own = fighters[index]
    if own.target is None:
        return Awareness(10.0, 0.0, 0.0, 0.0, 0.0, "death", 0.0, 0.0, False, None)
    target, scale = fighters[own.target], own.body.scale
    line, threat, spread, waiting = _line(own, target), math.inf, 0.0, False
    allies = [each for each in fighters if each.team == own.team and each.target == own.target and not each.is_dead]
    for other in fighters:
        if other.target == index and (impact := other.playing.action.impact):
            action = other.playing.action
            seconds = (impact.progress - other.playing.progress) * action.seconds / other.playing.speed
            girth = own.girth_towards(other, _line(own, other) - own.yaw)
            reach = action.range - (other.body.rival_girth or girth) + girth + other.body.scale
            threat = min(threat, seconds) if seconds > 0 and _distance(own, other) < reach else threat
    for ally in allies:
        if ally is not own:
            apart = math.remainder(line - _line(ally, target), math.tau)
            spread -= math.copysign(max(1 - abs(apart) * len(allies) / (1.6 * math.pi), 0.0), apart)
            waiting |= ally.playing.action.role == "attack"
    exposure = math.remainder(line + math.pi - target.yaw, math.tau)
    closing = (target.motion[2] * math.cos(exposure) + target.motion[0] * math.sin(exposure)) * STEP_RATE
    return Awareness(
        (_distance(own, target) - target.girth_towards(own, exposure)) / scale,
        math.remainder(line - own.yaw, math.tau),
        exposure,
        closing / math.sqrt(scale),
        math.log(target.girth / own.girth),
        target.playing.action.role,
        threat if threat < WARNING_SECONDS else 0.0,
        min(max(spread, -1.0), 1.0),
        waiting,
        detour,
    )


def awareness_row(own: Combatant, seen: Awareness) -> list[float]:
    """AWARENESS_SIZE numbers of about unit size, for ActionGPT."""
    gap, detour, (x, _, z, turn) = min(seen.gap, 14.0), seen.detour or 0.0, own.own_motion.tolist()
    return [
        *(math.exp(-(((gap - middle) / 0.6) ** 2)) for middle in (0.5, 1.1, 1.7, 2.3, 2.9, 3.5, 4.1)),
        gap / 5,
        math.sin(seen.bearing),
        math.cos(seen.bearing),
        math.tanh(3 * seen.bearing),
        seen.bearing / 2,
        math.sin(seen.exposure),
        math.cos(seen.exposure),
        math.tanh(seen.closing / 4),
        math.tanh(seen.size),
        seen.role == "attack",
        seen.role in _DOWN,
        seen.role == "death",
        seen.threat > 0,
        seen.threat,
        2 * seen.spread,
        seen.waiting,
        seen.detour is not None,
        detour,
        math.tanh(3 * detour),
        own.effort / 2,
        math.exp(-own.playing.age / 12),
        own.playing.age < 12,
        *(min(max(8 * each, -5.0), 5.0) for each in (x, z, turn)),
    ]


def _distance(one: Combatant, other: Combatant) -> float:
    return math.dist(one.place, other.place)


def _line(one: Combatant, other: Combatant) -> float:
    return math.atan2(other.place[0] - one.place[0], other.place[1] - one.place[1])
