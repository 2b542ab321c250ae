"""Each fighter's condition in a take, as the lanes and the panel show it."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...backend.world.choreography.choreography import MAX_FIGHTERS
from ...backend.world.take.take import CONDITIONS, Take

AMOUNTS = ("hurt", "tired", "wounded")
_LEVELS = 20  # into which an amount is rounded, so that a slow change makes few stretches


class Stretch(NamedTuple):
    """Frames on which one amount is about the same, and not 0."""

    first: float
    end: float
    amount: float


@lru_cache(maxsize=2 * len(AMOUNTS) * MAX_FIGHTERS)
def stretches_of(take: Take, fighter: int, name: str) -> list[Stretch]:
    """`name` is one of AMOUNTS. A take of an earlier release has none."""
    if take.conditions is None:
        return []
    levels = np.rint(_LEVELS * take.conditions[:, fighter, CONDITIONS.index(name)])
    starts = np.flatnonzero(np.diff(levels, prepend=-1)).tolist()
    end = take.choreography.frames[1] + 1
    frames = [*(min(float(take.choreography.frame_at(step)), end) for step in starts), end]
    runs = zip(starts, frames, frames[1:], strict=False)
    return [Stretch(first, end, float(levels[step]) / _LEVELS) for step, first, end in runs if levels[step]]


def condition_on(take: Take, fighter: int, frame: int) -> tuple[dict[str, float], str]:
    """Return the AMOUNTS on the take's nearest frame, and the wounded joint. Both are empty if the take has none."""
    if take.conditions is None:
        return {}, ""
    first, last = take.choreography.frames
    step = int(take.choreography.step_at(min(max(frame, first), last)))
    values = dict(zip(CONDITIONS, take.conditions[step, fighter].tolist(), strict=True))
    part = take.cast[fighter].skeleton.names[int(values["part"])] if values["wounded"] else ""
    return {name: values[name] for name in AMOUNTS}, part
