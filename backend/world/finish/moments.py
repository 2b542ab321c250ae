"""Scene frames as the finish sees them: moments on the fight's clock, and the windows in which those are solved.

Frames on which the clock stands still share one moment. Windows lie on a fixed grid, so that a run which starts again
in the middle of a take solves the very same ones.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..choreography.choreography import Choreography
from ..geometry.arrays import Array
from ..geometry.rotations import smoothstep
from ..state import STEP_RATE

WINDOW_STEPS = 8  # that each window makes final
LOOK_AHEAD_STEPS = 8  # beyond those, that it solves too
# From a window's start to the last step that can change it. Curves, rounding and fades read 4 beyond its moments.
REACH_STEPS = WINDOW_STEPS + LOOK_AHEAD_STEPS + 4
_KNOT_RATE = 30.0  # a second. Moments that lie closer together take their corrections from the knots round them
_FIXED_KNOTS = 2  # of the window before, which give a window the corrections that it starts from and their speed
_ROUNDING = 1e-6  # steps


@dataclass(frozen=True)
class Moments:
    """A run of M moments, each of which is a row of the finish's arrays."""

    frames: Array  # (M,) the first scene frame of each
    steps: Array  # (M,) its place on the fight's clock
    last_frame: int

    @classmethod
    def of(cls, choreography: Choreography) -> "Moments":
        frames = choreography.scene_frames
        steps, firsts = np.unique([choreography.step_at(frame) for frame in frames.tolist()], return_index=True)
        return cls(frames[firsts], steps, int(frames[-1]))

    def __len__(self) -> int:
        return len(self.frames)

    def from_row(self, row: int) -> "Moments":
        return Moments(self.frames[row:], self.steps[row:], self.last_frame)

    def up_to(self, step: int) -> "Moments":
        """Those that need no later step than this one."""
        count = int(np.searchsorted(self.steps, step, "right"))
        if count == len(self):
            return self
        return Moments(self.frames[:count], self.steps[:count], int(self.frames[count]) - 1)

    def row_of(self, frames: Array | int) -> Array:
        """The rows of these frames; -1 for one that comes before the first."""
        return np.searchsorted(self.frames, frames, "right") - 1

    def rows_of(self, frames: tuple[int, int]) -> range:
        """The rows of a first and a last frame and those between, as far as they are here."""
        if frames[0] > self.last_frame:
            return range(0)
        return range(max(int(self.row_of(frames[0])), 0), int(self.row_of(frames[1])) + 1)

    def row_at(self, step: float) -> int | None:
        """The first row at or after a fractional step, or None if that step is outside these moments."""
        if not self.steps[0] - _ROUNDING <= step <= self.steps[-1] + _ROUNDING:
            return None
        return int(np.searchsorted(self.steps, step - _ROUNDING))

    def fade(self, row: int, side: int, seconds: float) -> tuple[Array, Array]:
        """The rows within so many seconds before (`side` -1) or after (1) a row, with shares that fall from 1 to 0."""
        away = side * (self.steps - self.steps[row]) / (seconds * STEP_RATE)
        rows = np.flatnonzero((away > 0) & (away < 1))
        return rows, smoothstep(1 - away[rows])


class Window(NamedTuple):
    """Rows of the moments."""

    knots: Array  # those that are solved together
    fixed: int  # how many of the first knots are final already
    final: Array  # those that this window makes final, whether they are knots or not
    last_step: int  # that can change its result

    def shifted(self, rows: int) -> "Window":
        return Window(self.knots + rows, self.fixed, self.final + rows, self.last_step)


def windows_of(moments: Moments, exact_rows: Iterable[int], first_row: int = 0) -> Iterator[Window]:
    """Each window of a whole take that makes a row final from `first_row` on. The `exact_rows` are made knots."""
    cells = np.floor(moments.steps / WINDOW_STEPS + _ROUNDING)
    starts = np.flatnonzero(np.diff(cells, prepend=-1))
    ticks = np.floor(moments.steps * _KNOT_RATE / STEP_RATE + _ROUNDING)
    is_knot = np.diff(ticks, prepend=-1) > 0
    is_knot[[*starts, *exact_rows, -1]] = True
    knots = np.flatnonzero(is_knot)
    for start, end in zip(starts.tolist(), [*starts[1:].tolist(), len(moments) - 1], strict=True):
        if end < first_row:
            continue
        first_step = int(cells[start]) * WINDOW_STEPS
        horizon = int(np.searchsorted(moments.steps, first_step + WINDOW_STEPS + LOOK_AHEAD_STEPS - _ROUNDING))
        first_final = start + 1 if start else 0
        first_free, stop = np.searchsorted(knots, [first_final, max(horizon, end + 1)])
        fixed = min(int(first_free), _FIXED_KNOTS)
        if first_final <= end:
            final = np.arange(first_final, end + 1)
            yield Window(knots[first_free - fixed : stop], fixed, final, first_step + REACH_STEPS)
