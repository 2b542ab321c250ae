"""What the loop has left of one fighter, for the finish to work from."""

from dataclasses import dataclass

import numpy as np

from ..body.actions import Action
from ..body.bodies import Body
from ..body.bridge import Pose
from ..geometry.arrays import Array


@dataclass(frozen=True)
class Steps:
    """One fighter on all T steps."""

    body: Body
    pose: Pose
    points: Array  # (T, P, 3)
    planted: Array  # (T, legs)
    actions: Array  # (T,) ids
    progress: Array  # (T,) through those
    is_empty_handed: Array  # (T,) whether its weapon is loose, and so in the way of nothing that the hand does
    is_on_wings: Array  # (T,) whether they are open. No arc and no balance is then asked of it

    def playing(self, actions: list[Action]) -> Array:
        """(T,) whether it plays one of these actions."""
        return np.isin(self.actions, [action.id for action in actions])
