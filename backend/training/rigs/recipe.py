"""The vocabulary of a recipe: which bones become joints, and which clips become actions.

Lengths are in the source file's units, and positions in its rest pose with Y up. Anything named "*.L" gets a
mirrored ".R" twin.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...world.body.skeleton import Vector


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


@dataclass(frozen=True)
class Web:
    """The skin of the left wing. It is stretched from each rib to the next."""

    ribs: tuple[tuple[str, str], ...]  # from the body outwards: a joint on the leading edge, and one on the trailing
    colour: Vector


Keys = dict[float, Vector]  # seconds to values, eased from each to the next


@dataclass(frozen=True)
class Footstep:
    leg: int
    seconds: tuple[float, float]
    shift: Vector  # metres
    height: float  # metres
    turn: float = 0.0  # degrees about the root


@dataclass(frozen=True)
class Gesture:
    """Motion authored on top of a clip, in metres. The feet stay where the clip has them, apart from `steps`."""

    turns: dict[str, Keys] = field(default_factory=dict)  # degrees about x (leans forward), y and z
    hips: Keys = field(default_factory=dict)
    travel: Keys = field(default_factory=dict)
    heading: Keys = field(default_factory=dict)  # the root's turn, as degrees about y
    spin: Keys = field(default_factory=dict)  # the body's turn about a root that keeps its heading, in the same way
    steps: tuple[Footstep, ...] = ()
    steady: Vector = (0.0, 0.0, 0.0)  # travel at an even pace, as a gait needs


@dataclass(frozen=True)
class Cut:
    """A part of a source clip, between two shares of its length. It plays backwards if they fall."""

    clip: str
    shares: tuple[float, float]
    seconds: float


@dataclass(frozen=True)
class Move:
    id: int  # permanent
    name: str
    role: str
    clip: str | tuple[Cut, ...]  # cuts play one after another, each fading in over the last
    seconds: float | None = None  # default: the clip's own length
    mirrored: bool = False
    backwards: bool = False
    gesture: Gesture | None = None
    strikes: str | None = None  # an attack's striking joint
    impact: float | None = None  # seconds; default: when that joint, moving fast, is furthest straight ahead

    @property
    def sources(self) -> list[str]:
        return [self.clip] if isinstance(self.clip, str) else [cut.clip for cut in self.clip]


@dataclass(frozen=True)
class Recipe:
    body: str
    source: str  # the file that it was written for
    credit: str
    scale: float  # metres per source unit
    sides: tuple[str, str]  # how the source's left and right bone names end
    joints: tuple[Joint, ...]  # all but the root
    leg: tuple[str, ...]  # upper, middle, end, foot, toe
    arm: tuple[str, ...]  # upper, middle, end; empty for a body without arms
    swings: tuple[str, ...]
    key_joints: tuple[str, ...]
    ornaments: tuple[Ornament, ...]
    moves: tuple[Move, ...]
    weapon: tuple[Joint, ...] = ()
    more_legs: tuple[tuple[str, ...], ...] = ()
    web: Web | None = None
    has_both_sides: bool = False  # it lists its ".R" joints, swings and key joints itself
    # These are only for a body with networks of its own. A move there replaces the one above that has its id.
    own_moves: tuple[Move, ...] = ()
    performances: tuple[tuple[str, Move], ...] = ()  # more of the moves with those ids, each after its mark
    ways: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by name, where not all choose a move


def other_side(name: str) -> str:
    return name[:-1] + {"L": "R", "R": "L"}[name[-1]] if name.endswith((".L", ".R")) else name


def quarter_turn(side: int, seconds: float, lift: float) -> Gesture:
    """A turn on the spot: left for `side` 1, right for -1. The head leads; the inside foot steps first."""
    still, inside = (0.0, 0.0, 0.0), 0 if side > 0 else 1
    times = [(0.08 * seconds, 0.36 * seconds), (0.4 * seconds, 0.72 * seconds), (0.74 * seconds, 0.97 * seconds)]
    return Gesture(
        turns={
            name: {0.0: still, 0.3 * seconds: (0.0, 14.0 * side, 0.0), seconds: still} for name in ("chest", "head")
        },
        hips={
            0.0: still,
            0.2 * seconds: (-lift * side, -0.3 * lift, 0.0),
            0.55 * seconds: (lift * side, -0.3 * lift, 0.0),
            seconds: still,
        },
        heading={0.0: still, seconds: (0.0, 90.0 * side, 0.0)},
        steps=(
            Footstep(inside, times[0], still, lift, 55.0 * side),
            Footstep(1 - inside, times[1], still, lift, 90.0 * side),
            Footstep(inside, times[2], still, 0.7 * lift, 35.0 * side),
        ),
    )
