"""Free flight at g, in metres and seconds."""

import math
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import UP, length, limited
from ..state import GRAVITY, STEP_RATE
from ..terrain.terrain import STEP_UP, Terrain

G = GRAVITY * STEP_RATE**2  # metres a second, each second
# Metres a second, for a fighter of size 1:
_ARROW_SPEED, _FASTEST_ARROW = 45.0, 100.0
_THROW_SPEED, _FASTEST_THROW = 11.0, 30.0
_LOB = 0.75  # of the time of the slowest arc that gets there, which no throw passes
_BRIEFEST = 0.04  # seconds
_STRIDE = 0.25  # metres between two looks at the terrain
_CLOSER_LOOKS = 16  # within the stride that meets it
_STEEPEST_RISE = 2.0  # metres of ground for a metre of flight. Anything steeper is a wall


class Arc(NamedTuple):
    start: Array
    velocity: Array

    @classmethod
    def between(cls, start: Array, end: Array, seconds: float) -> "Arc":
        return cls(start, (end - start) / seconds + G * seconds / 2 * UP)

    @property
    def speed(self) -> float:
        return float(length(self.velocity)[0])

    def no_faster_than(self, speed: float) -> "Arc":
        return Arc(self.start, limited(self.velocity, speed))

    def place_at(self, seconds: float | Array) -> Array:
        time = np.asarray(seconds)[..., None]
        return self.start + time * self.velocity - G * time**2 / 2 * UP

    def velocity_at(self, seconds: float | Array) -> Array:
        return self.velocity - G * np.asarray(seconds)[..., None] * UP

    def seconds_in_the_clear(self, terrain: Terrain, most: float) -> float:
        """Until it meets a floor, a wall or a ceiling. It is infinite if that takes longer than `most`."""
        strides = math.ceil((self.speed + G * most / 2) * most / _STRIDE)
        times = np.linspace(0.0, most, strides + 1)
        first = _first_blocked(terrain, self.place_at(times))
        if first is None:
            return math.inf
        closer = np.linspace(times[first], times[first + 1], _CLOSER_LOOKS + 1)
        return float(closer[_first_blocked(terrain, self.place_at(closer)) or 0])


def usual_seconds(metres: float, is_arrow: bool, scale: float) -> float:
    """For which an arrow or a thrown prop flies so far."""
    if is_arrow:
        return max(metres / (_ARROW_SPEED * math.sqrt(scale)), _BRIEFEST)
    slowest = math.sqrt(2 * metres / G)
    return max(min(metres / (_THROW_SPEED * math.sqrt(scale)), _LOB * slowest), _BRIEFEST)


def top_speed(is_arrow: bool, scale: float) -> float:
    """Metres a second at which a fighter of that size can shoot or throw."""
    return (_FASTEST_ARROW if is_arrow else _FASTEST_THROW) * math.sqrt(scale)


def _first_blocked(terrain: Terrain, points: Array) -> int | None:
    """The first of the straight pieces between `points` (N, 3) that passes through the terrain."""
    starts, ends = points[:-1], points[1:]
    highest = np.maximum(starts[:, 1], ends[:, 1]) + _STEEPEST_RISE * length((ends - starts)[:, ::2])[:, 0]
    under_start, under_end = (terrain.ground(each, highest - STEP_UP).height for each in (starts, ends))
    # Under a table the floor that is found is the table's top, and the piece is below that at both ends.
    is_blocked = (starts[:, 1] >= under_start) & (ends[:, 1] < under_end) & (under_end <= highest)
    floor = terrain.ground(ends, starts[:, 1] - STEP_UP).height
    is_blocked |= (ends[:, 1] < floor) & (floor <= starts[:, 1])
    is_blocked |= terrain.headroom(starts) < ends[:, 1] - starts[:, 1]
    is_blocked |= terrain.walls.crossed(starts, ends)
    return int(is_blocked.argmax()) if is_blocked.any() else None
