"""Keys for the story of a fight: how each fighter carries itself, and who wins."""

from dataclasses import dataclass

MANNERS = ("aggression", "wounded", "tired", "proud")


@dataclass(frozen=True)
class MannerKey:
    """Each amount is from 0 to 1, and holds until its own next key. One that is None is not keyed here."""

    frame: int
    aggression: float | None = None
    wounded: float | None = None
    part: str | None = None  # the joint that is wounded. Default: that of the last such key, or else the hips
    tired: float | None = None
    proud: float | None = None


@dataclass(frozen=True)
class Outcome:
    winner: str  # a team, or one of its fighters
    frame: int  # on which its last enemy dies
