"""When wings carry a body, which the measures of what the ground can carry then leave aside."""

import numpy as np

from ..geometry.arrays import Array
from ..take.aloft import aloft_column
from ..take.take import Take
from .surface import steps_of


def flying_steps(take: Take, body: int) -> Array:
    """(T,) whether it is in the air on its wings. One that has been brought down is not."""
    if take.aloft is None:
        return np.zeros(len(take.actions), bool)
    return aloft_column(take.aloft[:, body], "is_flying") > 0


def flying_frames(take: Take, body: int, margin: float = 0.0) -> Array:
    """(F,) whether that is so on a step either side of a frame, or within a `margin` of steps from those."""
    flown = np.r_[0, np.cumsum(flying_steps(take, body))]
    steps = steps_of(take)
    firsts = np.clip(np.floor(steps - margin), 0, len(flown) - 1).astype(int)
    stops = np.clip(np.ceil(steps + margin) + 1, 0, len(flown) - 1).astype(int)
    return flown[stops] > flown[firsts]


def are_wings_open(take: Take, body: int, step: int) -> bool:
    """Whether the wingbeat shows on a step, over whatever action plays."""
    return take.aloft is not None and bool(aloft_column(take.aloft[step, body], "spread"))
