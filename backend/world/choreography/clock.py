"""The time map. Keys stay on their frames; slow motion and hit-stop change how fast the fight's clock runs between."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..geometry.rotations import smoothstep
from .notes import Slow

_BEYOND = 2400  # frames after the last, up to which keys can still bear on the fight


class Clock:
    """It counts in frames, and reads the same as the scene on the first."""

    def __init__(self, frames: tuple[int, int], slow: Sequence[Slow], stops: Sequence[tuple[int, int]]) -> None:
        """`stops` are the first and last frames of standstills. Where ranges overlap, their rates multiply."""
        self._first = first = frames[0]
        end = min(max([first, *(each.frames[1] for each in slow), *(last for _, last in stops)]), frames[1] + _BEYOND)
        rates = np.ones(end - first)  # from each frame to the next
        for each in slow:
            begins, ends = each.frames
            ramp = (ends - begins) / 4 if each.ramp is None else each.ramp
            rows = np.arange(max(begins, first), min(ends, end))
            inside = np.minimum(rows + 0.5 - begins, ends - rows - 0.5)
            rates[rows - first] *= each.rate ** smoothstep(inside / max(min(ramp, (ends - begins - 1) / 2), 1e-9))
        for begins, ends in stops:
            rates[max(begins - first, 0) : max(ends - first, 0)] = 0.0
        self._readings = first + np.r_[0.0, np.cumsum(rates)]
        self._listed = self._readings.tolist()

    def at(self, frame: float) -> float:
        row, readings = frame - self._first, self._listed
        if row <= 0:
            return frame
        if row >= len(readings) - 1:
            return readings[-1] + row - (len(readings) - 1)
        whole = int(row)
        return readings[whole] + (row - whole) * (readings[whole + 1] - readings[whole])

    def frame_of(self, reading: Any) -> Any:
        """The first, where the fight stands still."""
        readings = self._readings
        if len(readings) == 1:
            return reading
        after = np.clip(np.searchsorted(readings, reading - 1e-7), 1, len(readings) - 1)
        share = (reading - readings[after - 1]) / np.maximum(readings[after] - readings[after - 1], 1e-9)
        outside = np.minimum(reading - readings[0], 0) + np.maximum(reading - readings[-1], 0)
        return self._first + after - 1 + np.clip(share, 0, 1) + outside
