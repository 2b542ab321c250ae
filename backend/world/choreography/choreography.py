"""What the animator asks for, in the animator's terms: scene frames, and Blender's world in metres."""

import math
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from ..state import BODIES, STEP_RATE
from ..terrain.source import TerrainSource

CHOREOGRAPHY_VERSION = 1
MAX_SECONDS = 1800
TRAVEL, OPPONENT, UNPINNED = "travel", "opponent", "free"  # headings
BOTH = "both"
REACTIONS = ("flinch", "guard", "miss")


@dataclass(frozen=True)
class Start:
    at: tuple[float, ...] | None = None  # (x, y), or (x, y, z) to pick a layer
    heading: float | None = None  # degrees about +Z, 0 facing -Y; default: towards the opponent


@dataclass(frozen=True)
class ActionKey:
    frame: int
    action: str | int
    speed: float = 1.0


@dataclass(frozen=True)
class PathKey:
    frame: int
    at: tuple[float, ...]
    heading: float | str = TRAVEL
    release: bool = False


@dataclass(frozen=True)
class HeadingKey:
    """Pins the heading alone. While in force it overrules the path's."""

    frame: int
    heading: float | str
    release: bool = False


@dataclass(frozen=True)
class Track:
    """One body's keys, in order of frame."""

    start: Start = Start()
    actions: tuple[ActionKey, ...] = ()
    path: tuple[PathKey, ...] = ()
    headings: tuple[HeadingKey, ...] = ()


@dataclass(frozen=True)
class Hit:
    frame: int
    by: str
    action: str | int
    part: str | None = None
    reaction: str | None = None


@dataclass(frozen=True)
class Lock:
    frames: tuple[int, int]
    take: str  # in a file, a path relative to it
    body: str = BOTH

    @property
    def bodies(self) -> tuple[str, ...]:
        return BODIES if self.body == BOTH else (self.body,)


@dataclass(frozen=True)
class Reroll:
    """Free choices on these frames are drawn from another seed."""

    frames: tuple[int, int]
    seed: int
    body: str = BOTH


@dataclass(frozen=True)
class Rules:
    """Switches for the corrections inside the loop."""

    rigid: bool = True
    ground: bool = True
    feet: bool = True
    walls: bool = True
    bodies: bool = True
    inertia: bool = True


NO_RULES = Rules(*[False] * len(fields(Rules)))


@dataclass(frozen=True)
class Choreography:
    frames: tuple[int, int]  # first and last, inclusive
    fps: float = 30
    seed: int = 0
    temperature: float = 0.9
    terrain: TerrainSource | None = None
    monster: Track = Track()
    hunter: Track = Track()
    hits: tuple[Hit, ...] = ()
    rules: Rules = field(default_factory=Rules)
    separation_cap: float | None = None
    locks: tuple[Lock, ...] = ()
    rerolls: tuple[Reroll, ...] = ()

    @property
    def tracks(self) -> tuple[Track, ...]:
        return tuple(getattr(self, body) for body in BODIES)

    @property
    def steps(self) -> int:
        return math.ceil(self.step_at(self.frames[1])) + 1

    def step_at(self, frame: float) -> float:
        """The fractional row of a scene frame. Rounded, so that a frame on a step is never a hair before it."""
        return round((frame - self.frames[0]) * STEP_RATE / self.fps, 9)

    def frame_at(self, step: Any) -> Any:
        return self.frames[0] + step * self.fps / STEP_RATE

    def key_frame(self, step: int) -> int:
        """The first scene frame on which an action key takes that step, or a later one."""
        return math.ceil(round(self.frame_at(step), 6))

    def to_json(self) -> dict[str, Any]:
        return {"version": CHOREOGRAPHY_VERSION, **_plain(asdict(self))}


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items() if item is not None and item != ()}
    return [_plain(item) for item in value] if isinstance(value, tuple | list) else value
