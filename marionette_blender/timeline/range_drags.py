"""A lock, a reroll, slow motion or a loop on its way along the timeline. No motion is moved in time."""

import contextlib
import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from ...backend.errors import MarionetteError
from ..fight import takes
from ..fight.fight_objects import frame_range
from .strip_edits import END, FIRST

RANGES = ("locks", "rerolls")  # the fight's collections of them
SLOW, LOOP = "slow", "loop"
RangeId = tuple[str, int]


def frames_of(scene: Any, which: RangeId) -> tuple[int, int]:
    if which[0] == LOOP:
        return frame_range(scene)
    held = getattr(scene.marionette, which[0])[which[1]]
    return held.first, held.last


def time_ranges(scene: Any) -> list[RangeId]:
    """Those that hold for the fight's clock, from the bottom layer to the top."""
    return [(LOOP, 0)] * scene.marionette.loop + [(SLOW, index) for index in range(len(scene.marionette.slow))]


@dataclass
class RangeDrag:
    which: RangeId
    before: tuple[int, int]
    limits: tuple[float, float]  # a lock stays within its take
    edge: str | None = None
    snaps: Collection[float] = ()
    by: int = 0

    @classmethod
    def of(cls, scene: Any, which: RangeId, edge: str | None, snaps: Collection[float] = ()) -> "RangeDrag":
        held = None if which[0] == LOOP else getattr(scene.marionette, which[0])[which[1]]
        limits = (0 if which[0] == LOOP and not scene.marionette.own_range else -math.inf, math.inf)
        with contextlib.suppress(MarionetteError):  # Simulate reports a damaged take
            limits = takes.read(holder).choreography.frames if (holder := getattr(held, "holder", None)) else limits
        return cls(which, frames_of(scene, which), limits, edge, snaps)

    @property
    def frames(self) -> tuple[int, int]:
        return self.before[0] + self.by * (self.edge != END), self.before[1] + self.by * (self.edge != FIRST)

    def to(self, by: float, snap_within: float = 0.0) -> None:
        first, last = self.before
        points = {FIRST: [first], END: [last], None: [first, last]}[self.edge]
        near = min((snap - point for snap in self.snaps for point in points), key=lambda d: abs(d - by), default=by)
        least = first - last if self.edge == END else self.limits[0] - first
        most = last - first if self.edge == FIRST else self.limits[1] - last
        self.by = round(min(max(near if abs(near - by) < snap_within else by, least), most))
