"""When the dead let go of their weapons. That follows from the action's clock alone, so every stage agrees on it."""

import math

import numpy as np

from ..body.actions.action import Action
from ..body.bodies import Body
from ..geometry.arrays import Array

_GRIP_SECONDS = 0.15  # into a death, after which the hand opens, for a body with a leg of a metre


def has_let_go(body: Body, action: Action, progress: float | Array) -> Array:
    """Whether a fighter's hand has opened at that progress of an action, if it holds a weapon."""
    if action.role != "death" or not body.skeleton.weapon_points:
        return np.zeros(np.shape(progress), bool)
    seconds = _GRIP_SECONDS * math.sqrt(body.skeleton.leg_length)
    return np.greater_equal(progress, min(seconds / action.seconds, 1.0))


def open_hand_steps(body: Body, actions: Array, progress: Array) -> Array:
    """(T,) whether its hand is open, given the id of its action and the `progress` of that on each step."""
    is_open = np.zeros(len(actions), bool)
    for death in body.actions.with_role("death"):
        is_open |= (actions == death.id) & has_let_go(body, death, progress)
    return is_open
