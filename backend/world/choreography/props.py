"""Keys for props: the things that fighters pick up, swing, throw and knock over. Places are in Blender's world."""

from dataclasses import dataclass

MAX_PROPS = 64
PROP_SIZES = (0.002, 20.0)  # metres along a side
PROP_MASSES = (0.001, 10_000.0)  # kilograms
LEFT, RIGHT = HANDS = ("left", "right")
UNTURNED = (1.0, 0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Prop:
    """A box. It stays where it is until something touches it."""

    name: str
    at: tuple[float, ...]  # its centre
    size: tuple[float, ...] | None = None  # metres along its own x, y and z. None until its `file` has been read
    rotation: tuple[float, ...] = UNTURNED  # (w, x, y, z), from its own axes into the world's
    mass: float | None = None  # kilograms. Default: that of a piece of furniture of its size
    file: str | None = None  # that has its mesh
    object: str | None = None  # in that file


@dataclass(frozen=True)
class Carry:
    frames: tuple[int, int]  # on which the hand closes on the prop, and on which it lets go
    prop: str
    hand: str | None = None  # one of HANDS. Default: the free one
