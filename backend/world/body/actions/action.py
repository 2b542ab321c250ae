"""A named action: its role, its length, and when it strikes."""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...geometry.arrays import Array
from ..ways import USUAL

FREE = "free"  # the key that hands a body back to the model
OTHER = "other"  # the role of a recorded action of which nothing is known
FLY = "fly"  # the role of a beat of the wings, or a glide
LOOP_ROLES = ("idle", "travel", "guard", OTHER, FLY)
# A .blend stores a role by its place here.
ROLES = (
    *("idle", "travel", "guard", "turn", "attack", "dodge", "display", "reaction", "fall", "rise", "death"),
    *(OTHER, FLY),
)
INVOLUNTARY = ("reaction", "fall", "death")

DECISION_STEPS = 6  # a loop is reconsidered this often; choosing at every step would never leave it at temperature 0
CADENCE = (0.6, 1.9)  # slowest and fastest playback of a gait; beyond them only the stride changes


@dataclass(frozen=True)
class Impact:
    """The moment at which an attack strikes."""

    progress: float
    part: str  # the joint at which the striking capsule ends
    range: float = 0.0  # metres between the roots, at its start, from which it strikes a standing opponent
    lunge: float = 0.0  # metres that the root has gone by then, if PoseGPT has learned to lunge by more and by less

    def sized(self, scale: float) -> "Impact":
        return replace(self, range=self.range * scale, lunge=self.lunge * scale)

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "lunge" or value}


@dataclass(frozen=True)
class Action:
    name: str
    id: int  # permanent: timeline keys store it
    role: str
    seconds: float
    velocity: tuple[float, float] = (0.0, 0.0)  # mean (x, z) metres a second in the body's frame
    turn: float = 0.0  # degrees to the left, over the whole action
    impact: Impact | None = None
    contacts: tuple[str, ...] = ()  # per foot, a "1" for each evenly spaced sample at which it is on the ground
    jolts: tuple[float, ...] = ()  # per joint, the source clip's largest second difference in metres
    twists: tuple[float, ...] = ()  # the same for each bone's twist, in degrees
    decision_steps: int = DECISION_STEPS  # 1 for a loop that is learned from recordings, which change on any step
    ways: tuple[str, ...] = ()  # of fighting, in which a free fighter chooses it. With none, it does in all
    performances: tuple[str, ...] = ()  # what each of those that PoseGPT knows is marked with, if there are several
    like: int | None = None  # of a clip with a role: the id of the learned action that the networks see in its place

    @cached_property
    def loops(self) -> bool:
        return self.role in LOOP_ROLES

    @cached_property
    def is_involuntary(self) -> bool:
        """Whether only a blow or a key brings it about."""
        return self.role in INVOLUNTARY

    @cached_property
    def is_down(self) -> bool:
        """Whether the body is on the ground in it, or on its way there or back."""
        return self.role in ("fall", "rise", "death")

    @property
    def kind(self) -> str:
        return "loop" if self.loops else "once"

    @cached_property
    def speed(self) -> float:
        return math.hypot(*self.velocity)

    @cached_property
    def limits(self) -> Array:
        """`jolts` and `twists` (2, P), in metres and radians."""
        return np.array([self.jolts, np.radians(self.twists)])

    @property
    def range(self) -> float:
        return self.impact.range if self.impact else 0.0

    @cached_property
    def marks(self) -> tuple[str, ...]:
        """What each of its performances is marked with. There is at least one."""
        return self.performances or (USUAL,)

    def cadence(self, pace: float) -> float:
        """Playback rate of a gait at `pace` metres a second. Cadence and stride share a change of speed equally."""
        return min(max(math.sqrt(pace / self.speed), CADENCE[0]), CADENCE[1])

    def to_json(self) -> dict[str, Any]:
        item = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "like"}
        item["impact"] = self.impact and self.impact.to_json()
        for name in ("ways", "performances"):
            if not item[name]:
                del item[name]
        return item


def numbered(number: int) -> str:
    """The name of an action that has been given none."""
    return f"action_{number}"
