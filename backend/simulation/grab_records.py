"""The grabs that a take lists: those of the steps that were kept, and those that a run has played."""

from ..world.take.grabs import Fate, PlayedGrab
from ..world.take.take import Take
from .run import Run


def grabs_of(run: Run, base: Take | None) -> tuple[PlayedGrab, ...]:
    """Each as it last stood. One that the fight ends before is left out."""
    kept = [grab for grab in base.grabs if grab.seizes < run.first] if base else []
    played = (grab for row in run.rows for grab in row.grabs)
    last_known = {(grab.seizes, grab.by, grab.on): grab for grab in (*kept, *played)}
    return tuple(grab for _, grab in sorted(last_known.items()) if grab.fate != Fate.CLOSING)
