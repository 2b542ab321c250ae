"""The vocabulary of a recipe: which bones become joints, and which clips become actions.

Lengths are in the source file's units, and positions in its rest pose with Y up. Anything named "*.L" gets a
mirrored ".R" twin.
"""

from dataclasses import dataclass, field

from ..world.skeleton import Vector


@dataclass(frozen=True)
class Joint:
    name: str
    parent: str
    bone: str  # the source bone that carries it
    radius: float  # of the capsule that ends here
    colour: Vector | None = None  # of that capsule; None leaves it invisible
    at: Vector | None = None  # default: the source bone's head
    taper: float = 1.0  # of the visible end, where no bone carries on
    squash: Vector = (1.0, 1.0, 1.0)


@dataclass(frozen=True)
class Ornament:
    """A visible shape with no effect on the motion. It should stay inside the capsules, or nearly."""

    joint: str
    start: Vector
    end: Vector
    radii: tuple[float, float]
    colour: Vector
    squash: Vector = (1.0, 1.0, 1.0)
    paired: bool = False  # mirrored on the same joint, as eyes are


Keys = dict[float, Vector]  # seconds to values, eased from each to the next


@dataclass(frozen=True)
class Footstep:
    leg: int
    seconds: tuple[float, float]
    ahead: float  # metres
    height: float  # metres


@dataclass(frozen=True)
class Gesture:
    """Motion authored on top of a clip, in metres. The feet stay where the clip has them, apart from `steps`."""

    turns: dict[str, Keys] = field(default_factory=dict)  # degrees about x (leans forward), y and z
    hips: Keys = field(default_factory=dict)
    travel: Keys = field(default_factory=dict)
    steps: tuple[Footstep, ...] = ()


@dataclass(frozen=True)
class Move:
    id: int  # permanent
    name: str
    role: str
    clip: str
    seconds: float | None = None  # default: the clip's own length
    mirrored: bool = False
    backwards: bool = False
    gesture: Gesture | None = None
    strikes: str | None = None  # an attack's striking joint
    impact: float | None = None  # seconds; default: when that joint, moving fast, is furthest ahead


@dataclass(frozen=True)
class Recipe:
    body: str
    source: str  # the file that it was written for
    credit: str
    scale: float  # metres per source unit
    sides: tuple[str, str]  # how the source's left and right bone names end
    joints: tuple[Joint, ...]  # all but the root
    leg: tuple[str, str, str, str, str]  # upper, middle, end, foot, toe
    arm: tuple[str, str, str]
    swings: tuple[str, ...]
    key_joints: tuple[str, ...]
    ornaments: tuple[Ornament, ...]
    moves: tuple[Move, ...]
    weapon: tuple[Joint, ...] = ()


def other_side(name: str) -> str:
    return name[:-1] + {"L": "R", "R": "L"}[name[-1]] if name.endswith((".L", ".R")) else name
