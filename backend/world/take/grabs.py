"""What a take holds of its grabs."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from ..choreography.grabs import GRIPS, RIDE, THROWS


class Fate(StrEnum):
    CLOSING = "closing"  # it has not taken hold yet
    HELD = "held"
    MISSED = "missed"
    BROKEN = "broken"  # it ended before its time, because one of the two went down or was out of reach


@dataclass(frozen=True)
class PlayedGrab:
    """A grab, keyed or free, as the loop has played it so far. Fighters are their places in the cast."""

    by: int
    on: int
    grip: str
    seizes: int  # the first step on which it holds
    releases: int | None = None  # and the last. None while that is too far off to matter
    to: tuple[float, ...] | None = None  # as a grab's key has that
    throw: str | None = None
    frame: int | None = None  # on which its key seizes. A free one has none
    is_disarmed: bool = False  # the holder's weapon hand is free
    side: float = 1.0  # 1 if the holder comes from the other's left, and -1 from its right
    fate: Fate = Fate.CLOSING
    point: tuple[float, ...] = ()  # where it took hold, in the frame of the holder's root
    comes_down: tuple[float, ...] = ()  # where a rider that has jumped off lands, in the state's axes
    jump_steps: float = 0.0  # for which it is in the air then

    @property
    def is_ride(self) -> bool:
        return self.grip == RIDE

    @property
    def carried(self) -> int:
        return self.by if self.is_ride else self.on

    @property
    def carrier(self) -> int:
        return self.on if self.is_ride else self.by

    @property
    def last(self) -> float:
        """The step on which it releases, however far off."""
        return math.inf if self.releases is None else self.releases

    @property
    def has_held(self) -> bool:
        return self.fate in (Fate.HELD, Fate.BROKEN)

    def holds_on(self, step: float) -> bool:
        return self.has_held and self.seizes <= step <= self.last

    def is_same_as(self, other: "PlayedGrab") -> bool:
        """Whether both are one grab, at any two stages."""
        return (self.by, self.on, self.seizes) == (other.by, other.on, other.seizes)


def grab_from(fields: dict[str, Any], fighters: int) -> PlayedGrab:
    """From a take's JSON. Raises TypeError or ValueError if it is damaged."""
    points = {name: tuple(map(float, fields[name])) for name in ("to", "point", "comes_down") if fields.get(name)}
    grab = PlayedGrab(**{**fields, "point": (), "comes_down": (), **points, "fate": Fate(fields["fate"])})
    is_of_cast = grab.by != grab.on and grab.by in range(fighters) and grab.on in range(fighters)
    if not (is_of_cast and grab.grip in GRIPS and grab.throw in (None, *THROWS)):
        raise ValueError("a grab has a fighter, a grip or a throw that is not known")
    return grab
