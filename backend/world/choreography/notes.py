"""A director's notes. Like all keys, they are on scene frames and in Blender's world."""

from dataclasses import dataclass

Point = tuple[float, ...]
RATES = (0.1, 4.0)


@dataclass(frozen=True)
class PoseKey:
    """As in a take's `scene_rotations` and `scene_hips`. Joints that are left out stay free."""

    frame: int
    rotations: tuple[tuple[str, tuple[float, ...]], ...]  # joints, each with its (w, x, y, z)
    hips: Point | None = None
    hold: int = 0  # frames after its own

    @property
    def frames(self) -> tuple[int, int]:
        return self.frame, self.frame + self.hold


@dataclass(frozen=True, kw_only=True)
class Aim:
    """Somewhere to hold or to look at, over some frames. It has either `at` or `along`."""

    frames: tuple[int, int]
    at: Point | str | None = None  # a point, or a fighter's name
    part: str | None = None  # that fighter's joint
    along: tuple[Point, ...] = ()  # a moving point, on each of the frames


@dataclass(frozen=True, kw_only=True)
class Look(Aim):
    pass


@dataclass(frozen=True, kw_only=True)
class Pin(Aim):
    joint: str


@dataclass(frozen=True)
class Jump:
    frames: tuple[int, int]  # of the take-off and the landing
    to: Point  # where the root lands: (x, y), or (x, y, z) to pick a layer


@dataclass(frozen=True)
class Slow:
    frames: tuple[int, int]
    rate: float  # of the fight's clock
    ramp: int | None = None  # frames at either end, within the range, over which the rate changes. Default: a quarter
