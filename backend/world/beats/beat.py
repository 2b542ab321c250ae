"""One beat, as it was understood."""

from dataclasses import dataclass
from typing import NamedTuple

from ..body.actions.action import Action


class Hold(NamedTuple):
    """What a beat says of a grab. The words are those of a choreography."""

    grip: str | None = None
    throws: bool = False
    throw: str | None = None


@dataclass(frozen=True)
class Beat:
    """Fighters are their places in the cast. A beat whose action is an attack is a hit.

    One with a `hold` is a grab. Its action is the idle, and its frame that on which it seizes.
    """

    by: int
    action: Action
    on: int | None = None  # the target of a hit or a grab, or whom another action is aimed at
    part: str | None = None  # a joint of the target
    reaction: str | None = None  # one of a choreography's
    dodge: Action | None = None  # how the target escapes a hit whose reaction is "miss"
    seconds: float | None = None  # for which a loop or a grab is held, if the line says
    frame: int | None = None  # of a hit's impact, or of any other action's start
    where: str = ""  # its line, as messages name it
    hold: Hold | None = None

    @property
    def is_hit(self) -> bool:
        return self.action.impact is not None

    @property
    def needs_target(self) -> bool:
        """Whether it is a hit or a grab, for which the two must meet."""
        return self.is_hit or self.hold is not None

    @property
    def target(self) -> int:
        """The fighter that a hit or a grab is on."""
        assert self.on is not None
        return self.on
