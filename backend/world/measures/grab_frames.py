"""The scene frames on which a grab holds, or on which a fighter is in one."""

import numpy as np

from ..geometry.arrays import Array
from ..state import STEP_RATE
from ..take.grabs import PlayedGrab
from ..take.take import Take
from .surface import steps_of

EITHER_SIDE = STEP_RATE / 6  # steps


def held_rows(take: Take, grab: PlayedGrab) -> slice:
    steps = steps_of(take)
    return slice(int(np.searchsorted(steps, grab.seizes)), int(np.searchsorted(steps, grab.last, "right")))


def in_grabs(take: Take, body: int) -> Array:
    """(F,) whether a fighter holds another or is held, or rides. The ground alone does not account for it then."""
    is_in_grab = np.zeros(len(take.frames), bool)
    own = [grab for grab in take.grabs if grab.has_held and body in (grab.by, grab.carried)]
    steps = steps_of(take) if own else is_in_grab
    for grab in own:
        is_in_grab |= (steps > grab.seizes - EITHER_SIDE) & (steps < grab.last + EITHER_SIDE)
    return is_in_grab
