"""Who carries whom on which steps: a body that hangs in a grip, or a rider."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..body.bodies import Bodies
from ..choreography.grabs import HIP_THROW
from ..geometry.arrays import Array
from ..geometry.rotations import smoothstep
from ..planner.grabs.planning import grasp_in
from ..take.grabs import PlayedGrab
from .seating import SETTLING_STEPS
from .throws import hoisted_step

_TAKING_UP_STEPS = 8  # in which a carrier takes the other's weight


class Burden(NamedTuple):
    carrier: int
    carried: int
    first: float  # the last step on which the carried one is on its own
    last: float  # and the last on which it is carried

    def is_on(self, steps: Array) -> Array:
        """At fractional `steps`."""
        return (steps > self.first) & (steps < self.last + 1)

    def shares(self, steps: Array) -> Array:
        """Of the carried one's weight, that the carrier has."""
        return self.is_on(steps) * smoothstep((steps - self.first) / _TAKING_UP_STEPS)


def burdens_of(grabs: Sequence[PlayedGrab], cast: Bodies) -> list[Burden]:
    burdens = []
    for grab in (each for each in grabs if each.has_held):
        if grab.is_ride:
            first = grab.seizes - SETTLING_STEPS
        elif grasp_in(grab, cast).lifts:
            first = grab.seizes
        elif grab.throw == HIP_THROW:
            first = hoisted_step(grab, cast[grab.by])
        else:
            continue
        burdens.append(Burden(grab.carrier, grab.carried, first, grab.last))
    return burdens


def is_carried(burdens: Sequence[Burden], index: int, steps: Array) -> Array:
    """Whether a fighter is, at fractional `steps`."""
    own = [burden.is_on(steps) for burden in burdens if burden.carried == index]
    return np.any([np.zeros(len(steps), bool), *own], axis=0)
