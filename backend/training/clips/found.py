"""What was found in a captured take. `marionette suggest` lists these for correction."""

from dataclasses import dataclass

from ...world.body.clip_names import SKIP
from ..rigs.rig_motion import SAMPLE_RATE

STEPS, START, STOP, TURN, STAND = LOCOMOTION = ("steps", "start", "stop", "turn", "stand")
JAB, CROSS, HOOK = PUNCHES = ("jab", "cross", "hook")
KICK, ROUND_KICK, SIDE_KICK = KICKS = ("kick", "round_kick", "side_kick")
STANCE, DUCK = "stance", "duck"
KINDS = (*LOCOMOTION, *PUNCHES, *KICKS, STANCE, DUCK, SKIP)


@dataclass(frozen=True)
class Found:
    take: str
    kind: str  # one of KINDS
    begins: float  # seconds into the take
    ends: float
    impact: float | None = None  # the moment at which a strike lands, or a duck is deepest
    mirrored: bool = False  # it is changed over, so that the left foot leads and the right one kicks

    @classmethod
    def on_rows(cls, take: str, kind: str, rows: slice, impact: int | None = None, mirrored: bool = False) -> "Found":
        begins, ends = _seconds(rows.start), _seconds(rows.stop - 1)
        return cls(take, kind, begins, ends, None if impact is None else _seconds(impact), mirrored)

    @property
    def rows(self) -> slice:
        return slice(round(self.begins * SAMPLE_RATE), round(self.ends * SAMPLE_RATE) + 1)


def _seconds(row: int) -> float:
    return round(int(row) / SAMPLE_RATE, 3)
