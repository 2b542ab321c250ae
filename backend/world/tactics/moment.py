"""One free fighter on one step, with what its tactics need to know. They keep no state of their own."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..body.actions.action import Action
from ..body.actions.playing import Playing
from ..body.bodies import Body
from ..body.ranged.names import is_ranged
from ..fighters.setting import Setting
from ..fighters.state import Fighters
from ..geometry.arrays import Array
from ..overrides.elbow_room import has_room_for
from ..overrides.leanings import eagerness_of
from ..planner.commands import Command

_STREAM = 2  # keeps these draws apart from the others of a step
_DRAWS = 4
_MARGIN = 0.6  # metres beyond an attack's range, at size 1, within which it is a threat
_SEEN_SECONDS = 0.75  # before an impact, at size 1
_PASSED_SECONDS = 0.45  # after it


class Threat(NamedTuple):
    """An attack at a fighter, which is coming or has just gone by."""

    by: int
    playing: Playing
    seconds: float  # until its impact, at the threatened fighter's own size. It is negative after that


@dataclass
class Moment:
    setting: Setting
    fighters: Fighters
    index: int
    command: Command
    seeds: list[int]  # of this step: the fight's seed, the step and the fighter's id

    @property
    def body(self) -> Body:
        return self.setting.bodies[self.index]

    @property
    def now(self) -> Playing:
        return self.fighters.actions.playing[self.index]

    @property
    def eagerness(self) -> float:
        return eagerness_of(self.fighters, self.index, self.command.manner)

    def seconds_to_impact(self, playing: Playing) -> float:
        """Of any fighter's attack, in the time of this fighter's own size."""
        return playing.seconds_to_impact / playing.speed / math.sqrt(self.body.scale)

    def luck_with(self, playing: Playing) -> Array:
        """Four numbers from 0 to 1, which are the same on every step of one play of anyone's action."""
        seed, step, identity = self.seeds
        began = max(step - playing.age, 0)
        return _luck(seed, began, identity, _STREAM, playing.action.id)

    def has_room_for(self, dodge: Action) -> bool:
        return has_room_for(self.setting, self.fighters.roots, self.index, dodge)

    def beginning(self, action: Action) -> Command:
        """The fighter's command, with the start of that action in it. A blow may still interrupt that."""
        return replace(self.command, action=self.command.action._replace(start=Playing(action)))

    def threats(self) -> list[Threat]:
        """The attacks that are aimed at the fighter and could reach it, the soonest first."""
        fighters, found = self.fighters, []
        for by, playing in enumerate(fighters.actions.playing):
            if not playing.action.impact or fighters.attention.target[by] != self.index:
                continue
            if is_ranged(playing.action):
                continue
            attacker, seconds = self.setting.bodies[by], self.seconds_to_impact(playing)
            reach = attacker.range_of(playing.action, self.body) + _MARGIN * attacker.scale
            if -_PASSED_SECONDS < seconds < _SEEN_SECONDS and fighters.roots.distance(by, self.index) < reach:
                found.append(Threat(by, playing, seconds))
        return sorted(found, key=lambda threat: threat.seconds)


@lru_cache(maxsize=64)
def _luck(*seeds: int) -> Array:
    return np.random.default_rng(seeds).random(_DRAWS)
