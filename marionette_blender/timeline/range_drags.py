"""A lock or a reroll on its way along the timeline. It holds other frames afterwards; no motion is moved in time."""

import contextlib
import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from ...backend.errors import MarionetteError
from ..fight import takes
from .strip_edits import END, FIRST

RANGES = ("locks", "rerolls")  # the fight's collections of them
RangeId = tuple[str, int]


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
        held, limits = getattr(scene.marionette, which[0])[which[1]], (-math.inf, math.inf)
        with contextlib.suppress(MarionetteError):  # Simulate reports a damaged take
            limits = takes.read(held.holder).choreography.frames if getattr(held, "holder", None) else limits
        return cls(which, (held.first, held.last), limits, edge, snaps)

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
