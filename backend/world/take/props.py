"""What a take holds of its props and its arrows."""

from dataclasses import dataclass
from enum import StrEnum

from ..geometry.arrays import Array

NO_HOLDER = -1


class PropKind(StrEnum):
    BOX = "box"  # one of the choreography's props
    ARROW = "arrow"  # it points along its own +Z


@dataclass(frozen=True, eq=False)
class PropMotion:
    """One prop or arrow on F scene frames. Its own axes are the state's: Blender's (x, y, z) is its (x, z, -y)."""

    name: str
    id: str  # that its arrays are named by. A name is the user's text, and never a key
    kind: PropKind
    size: tuple[float, ...]  # metres along its own axes
    track: Array  # (F, TRACK_COLUMNS) of its centre
    holders: Array  # (F,) the place in the cast of the fighter that has it in a hand, or NO_HOLDER
    visible: Array  # (F,) an arrow is not, before it is drawn


@dataclass(frozen=True)
class Launch:
    """A prop or an arrow leaves a fighter's hand, as the loop saw that. Fighters are their places in the cast."""

    step: float  # fractional
    by: int
    prop: str | None  # its name, or None for an arrow
    start: tuple[float, ...]
    velocity: tuple[float, ...]  # metres a second, at which it was aimed
    ends: float  # the step of its hit or, for a free arrow, that on which the terrain stops it
    frame: int | None = None  # of the hit that it is keyed for
    # Once it has been played on scene frames:
    track: int | None = None  # its place among the take's props
    arrives: int | None = None  # the frame on which it first meets anything


def prop_id(place: int) -> str:
    """Of the choreography's prop at that place in its list."""
    return f"prop_{place}"
