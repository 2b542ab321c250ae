"""The grabs that a take lists: those of the steps that were kept, and those that a run has played."""

from ..world.take.grabs import Fate, PlayedGrab
from ..world.take.take import Take
from .run import Run


def grabs_of(run: Run, base: Take | None) -> tuple[PlayedGrab, ...]:
    """Each as it last stood."""
    kept = [grab for grab in base.grabs if grab.seizes < run.first] if base else []
    played = (grab for row in run.rows for grab in row.grabs)
    last_known = {(grab.seizes, grab.by, grab.on): grab for grab in (*kept, *played)}
    return tuple(grab for _, grab in sorted(last_known.items()) if _is_listed(grab))


def _is_listed(grab: PlayedGrab) -> bool:
    """One that the fight ends before is left out, and so is a free one that has missed."""
    return grab.has_held or (grab.fate == Fate.MISSED and grab.frame is not None)
