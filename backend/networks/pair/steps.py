"""Steps of a fight as the networks read them. The simulator records them and the rollout builds them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from torch import Tensor

from ...world.body.actions.playing import Playing
from ...world.body.bodies import Bodies
from ...world.geometry.arrays import Array


@dataclass(frozen=True)
class Tensors:
    """A dataclass of tensors that share their leading axes, usually (batch, step)."""

    def map(self, function: Callable[[Tensor], Tensor]) -> Self:
        return type(self)(**{field.name: function(getattr(self, field.name)) for field in fields(self)})


@dataclass(frozen=True)
class Steps(Tensors):
    clock: Tensor  # (2, 7) see clock_row
    motion: Tensor  # (2, 4) each root's step in its own frame, and its turn
    opponent: Tensor  # (2, 7)
    patch: Tensor  # (2, 121)
    clearance: Tensor  # (2, 11)
    pose: Tensor  # (258,)


ACTION, PROGRESS, OUTGOING, OUTGOING_PROGRESS, BLEND, AGE, SPEED = range(7)


def clock_row(cast: Bodies, playing: Sequence[Playing]) -> Array:
    """Both bodies' places in their actions, as numbers (2, 7)."""
    rows = []
    for body, now in zip(cast, playing, strict=True):
        outgoing, index = now.outgoing or now, body.actions.index
        rows.append(
            (index(now.action), now.progress, index(outgoing.action), outgoing.progress, now.blend, now.age, now.speed)
        )
    return np.array(rows)
