"""One beat, as it was understood."""

from dataclasses import dataclass

from ..body.actions import Action


@dataclass(frozen=True)
class Beat:
    """Fighters are their places in the cast. A beat whose action is an attack is a hit."""

    by: int
    action: Action
    on: int | None = None  # the target of a hit, or whom another action is aimed at
    part: str | None = None  # a joint of the target
    reaction: str | None = None  # one of a choreography's
    dodge: Action | None = None  # how the target escapes a hit whose reaction is "miss"
    seconds: float | None = None  # for which a loop is held, if the line says
    frame: int | None = None  # of a hit's impact, or of any other action's start
    where: str = ""  # its line, as messages name it

    @property
    def is_hit(self) -> bool:
        return self.action.impact is not None

    @property
    def target(self) -> int:
        """The fighter that a hit is on."""
        assert self.on is not None
        return self.on
