"""What the loop has left of one fighter, for the finish to work from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..body.actions.action import Action, Impact
from ..body.bodies import Body
from ..body.bridge import Pose
from ..geometry.arrays import Array


@dataclass(frozen=True)
class Steps:
    """One fighter on the T steps that have been played."""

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
        is_playing = np.zeros(len(self.actions), bool)
        for identity in self._played_ids.intersection(action.id for action in actions):
            is_playing |= self.actions == identity
        return is_playing

    @cached_property
    def impacts(self) -> list[tuple[Action, Impact]]:
        """The actions that it plays and that have an impact, each with that."""
        return [
            (action, action.impact) for action in self.body.actions if action.impact and action.id in self._played_ids
        ]

    @cached_property
    def _played_ids(self) -> frozenset[int]:
        return frozenset(self.actions.tolist())
