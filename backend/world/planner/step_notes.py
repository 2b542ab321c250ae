"""What a director's notes ask of one fighter on one step."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..body.actions.action import Action
from ..choreography.notes import Point, PoseKey
from ..geometry.arrays import Array

PUSH_STEPS = 3  # before a take-off, in which the root gathers its speed


class Mark(NamedTuple):
    """A point in the state's axes, or else a fighter's joint."""

    point: Point = ()
    fighter: int = -1
    joint: int = 0
    choices: tuple[Point, ...] = ()  # with these, it is whichever of them is nearest to that joint

    def among(self, points: Sequence[Array]) -> Array:
        """Where it is, given every fighter's joints."""
        if self.choices:
            return np.array(min(self.choices, key=lambda each: math.dist(each, points[self.fighter][self.joint])))
        return np.array(self.point) if self.point else points[self.fighter][self.joint]


class Posing(NamedTuple):
    """A pose key, laid over the networks' pose."""

    key: PoseKey
    share: float
    stepped: float | None = None  # from 0 to 1, while the feet make their way to the pose and then stay there


class Holding(NamedTuple):
    """A pin, which draws a joint its `share` of the way to a mark."""

    joint: int
    mark: Mark
    share: float
    due: int  # steps until it must hold; negative once it is over


class Leap(NamedTuple):
    """A keyed jump, from before its take-off until after its landing."""

    to: Point  # in the state's axes
    age: int  # steps since the last one on the ground
    steps: float  # in the air
    floors: tuple[float, ...] = ()  # the heights that it may land at, if its key leaves that open

    @property
    def is_in_the_air(self) -> bool:
        """Whether this is a step of the flight, or the one on which it lands."""
        return 0 < self.age < self.steps + 1


class Phase(NamedTuple):
    """A loop that must be at some progress in `due` steps."""

    action: Action
    progress: float
    due: float


@dataclass(frozen=True)
class StepNotes:
    poses: tuple[Posing, ...] = ()  # each over those before it
    pins: tuple[Holding, ...] = ()
    look: Mark | None = None
    leap: Leap | None = None
    phase: Phase | None = None
    calm: float = 0.0  # the share of the root's own motion that is held back


NO_NOTES = StepNotes()
