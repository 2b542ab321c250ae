"""Stands in for an animator while the teacher spars: random action keys, paths, hits and looks, as commands."""

import math
from dataclasses import replace

import numpy as np

from ...world.body.actions.playing import Playing, foot_pace
from ...world.body.bodies import Body
from ...world.fighters.state import NOBODY
from ...world.geometry.rotations import UP, yaw_matrix
from ...world.planner import commands
from ...world.planner.commands import ActionCue, Command, Goal, Heading, KeyedBlow
from ...world.planner.step_notes import NO_NOTES, Mark, StepNotes
from ...world.state import STEP_RATE
from ..simulator.simulator import FREE, KEYED, PINNED, Director
from .teacher import Bout

_KINDS = {FREE: 0.5, KEYED: 0.3, PINNED: 0.2}  # the chance of each way of directing a fighter
_BETWEEN_STEPS = 0.6  # the chance that an action key falls between two steps
_HIT_CHANCE = 0.6  # that an attack is keyed as a hit
_PART_CHANCE = 0.5  # that this names a part
_REACTIONS = ("flinch", "stagger", "knock_down")
_GLANCE_CHANCE = 0.04  # a step, of a new look or of none
_LOOK_CHANCE = 0.5
_LOOK_YAW = 1.0  # radians either way
_LOOK_PITCH = 0.5
_LOOK_METRES = 10.0


class Animator:
    """Directs one fighter. All fighters are copies of `body`, and only one at its own size gets actions and paths."""

    def __init__(self, body: Body, is_own_size: bool, random: np.random.Generator) -> None:
        self._body = body
        self._random = random
        self._kind = random.choice(list(_KINDS), p=list(_KINDS.values())) if is_own_size else FREE
        self._director = Director(body, random)
        self._hit: KeyedBlow | None = None
        self._glance: tuple[float, float] | None = None  # a yaw from the way that the fighter faces, and a pitch

    def command(self, before: Playing, bout: Bout) -> Command:
        """For the next step of a fighter that was playing `before` on the last step of its `bout`."""
        return replace(self._keys(before, bout), blow=self._blow(before, bout.targets[-1]), notes=self._look(bout))

    def _keys(self, before: Playing, bout: Bout) -> Command:
        """Nothing, an action, or an action and a path."""
        if self._kind == FREE:
            return commands.FREE
        motion = bout.motions[-1]
        root = bout.roots[-1]
        yaw = bout.yaws[-1]
        if self._kind == KEYED:
            now = self._director.keyed(before, foot_pace(motion, self._body.skeleton.leg_length))
            if not now.age and self._random.random() < _BETWEEN_STEPS:
                now = replace(now, progress=0.0, delay=self._random.random())
            return Command(self._cue(before, now))
        now, (x, z, turn) = self._director.pinned(before, motion, root, yaw)
        place = root + yaw_matrix(yaw + turn) @ np.array([x, 0.0, z])
        return Command(
            self._cue(before, now), Goal.on_any_floor(place, steps=1, exact=False), Heading(yaw + float(turn))
        )

    def _cue(self, before: Playing, now: Playing) -> ActionCue:
        """The cue that plays `now`. The dead play nothing but a get-up, so that is what a new key then becomes."""
        rises = self._body.actions.with_role("rise")
        if before.action.role == "death" and not now.age:
            now = Playing(rises[0]) if rises else replace(now, age=1)
        return ActionCue(start=now, held=True)

    def _blow(self, before: Playing, target: int) -> KeyedBlow | None:
        """Some attacks become hits, which land at their impact if the attacker can bend so far."""
        if not before.age:
            is_hit = before.action.impact and target != NOBODY and self._random.random() < _HIT_CHANCE
            self._hit = self._some_hit(target) if is_hit else None
        steps_left = before.seconds_to_impact * STEP_RATE / before.speed
        if self._hit is None or not 0 < steps_left < math.inf:
            return None
        return self._hit._replace(early=1.0 if steps_left > 1 else 1 - steps_left)

    def _some_hit(self, target: int) -> KeyedBlow:
        random, flesh = self._random, self._body.skeleton.flesh
        parts = [random.choice(flesh)] if random.random() < _PART_CHANCE else flesh
        kinds = [kind for kind in _REACTIONS if self._body.actions.reaction(kind)]
        reaction = str(random.choice(kinds)) if kinds else None
        return KeyedBlow(target, tuple(map(int, parts)), 1.0, reaction, knock_back=None)

    def _look(self, bout: Bout) -> StepNotes:
        """Now and then it looks somewhere else than at its target, for a second or so."""
        random = self._random
        if random.random() < _GLANCE_CHANCE:
            glance = random.uniform(-_LOOK_YAW, _LOOK_YAW), random.uniform(-_LOOK_PITCH, _LOOK_PITCH)
            self._glance = glance if random.random() < _LOOK_CHANCE else None
        if self._glance is None:
            return NO_NOTES
        yaw, pitch = self._glance
        way = yaw_matrix(bout.yaws[-1] + yaw)[:, 2] + math.tan(pitch) * UP
        point = bout.roots[-1] + self._body.skeleton.height * UP + _LOOK_METRES * way
        return StepNotes(look=Mark(tuple(point.tolist())))
