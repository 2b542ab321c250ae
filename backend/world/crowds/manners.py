"""A crowd's keys of manner, as they hold for each of its extras."""

import math

import numpy as np

from ..choreography.choreography import Choreography
from ..choreography.crowds import Crowd
from ..choreography.story import MANNERS
from ..geometry.arrays import Array
from ..geometry.rotations import clamp
from ..planner.commands import Manner
from .muster import Muster
from .state import Host

AGGRESSION, WOUNDED, TIRED, PROUD = map(MANNERS.index, ("aggression", "wounded", "tired", "proud"))
USUAL_AGGRESSION = Manner().aggression
_LEAST_AGGRESSION = 0.05  # of an extra whose crowd has any


def keyed_manners(choreography: Choreography, crowd: Crowd, steps: int) -> Array:
    """(steps, MANNERS) of the crowd as a whole."""
    manners = np.zeros((steps, len(MANNERS)))
    manners[:, AGGRESSION] = USUAL_AGGRESSION
    for key in crowd.manners:
        first = max(math.ceil(choreography.step_at(key.frame)), 0)
        for column, name in enumerate(MANNERS):
            if getattr(key, name) is not None:
                manners[first:, column] = getattr(key, name)
    return manners


def own_manners(muster: Muster, of_crowds: Array) -> Array:
    """(N, MANNERS) from those of the crowds on one step. In a crowd with no aggression, nobody has any."""
    manners = of_crowds[muster.crowd]
    aggression = manners[:, AGGRESSION]
    manners[:, AGGRESSION] = clamp(aggression + muster.zeal, _LEAST_AGGRESSION, 1.0) * (aggression > 0)
    return manners


def weariness_of(host: Host) -> Array:
    """From 0 to 1: the worse of being tired and being wounded."""
    return host.manners[:, [WOUNDED, TIRED]].max(1)
