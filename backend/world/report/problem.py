"""What an entry in the problem list holds, and its words."""

from dataclasses import dataclass

from ..geometry.arrays import Array
from ..state import BODIES
from ..take.take import Take

_WORDS = {
    "missed_hit": "misses by {size:.2f} m",
    "unwanted_hit": "touches in a near miss",
    "too_fast": "too fast, {size:.1f} m/s",
    "wall": "in a wall, {size:.2f} m",
    "no_ground": "off the terrain for {size:.1f} m",
    "lost_key": "ignores a key",
    "locked_key": "is locked against a key",
    "locked_ground": "locked {cm:.0f} cm off ground",
    "penetration": "{cm:.0f} cm under ground",
    "overlap": "overlaps {cm:.0f} cm",
    "slide": "slides {cm:.0f} cm",
    "floating": "floats {cm:.0f} cm up",
    "deep_blow": "blow {cm:.0f} cm deep",
    "limb_inside": "limb {cm:.0f} cm inside",
    "leap": "leaps {cm:.0f} cm",
}


@dataclass(frozen=True)
class Problem:
    frames: tuple[int, int]
    body: str
    joint: str
    kind: str
    size: float  # metres, or metres a second for "too_fast"
    worst: int | None = None  # the frame to look at, if not the first


@dataclass(frozen=True)
class HitResult:
    frame: int
    landed: bool
    gap: float  # metres
    depth: float | None = None  # metres in any part of the target through the whole swing; negative for a gap


def describe(problem: Problem) -> str:
    return _WORDS.get(problem.kind, "").format(size=problem.size, cm=100 * problem.size) or problem.kind


def problem_on(take: Take, rows: slice, body: int, joint: str, kind: str, sizes: Array) -> Problem:
    """`sizes` are those of its rows."""
    frames = take.frames[rows].tolist()
    return Problem((frames[0], frames[-1]), BODIES[body], joint, kind, float(sizes.max()), frames[sizes.argmax()])
