"""A free fighter does not dodge into a wall, or towards an edge."""

import math

import numpy as np

from ..body.actions.action import Action
from ..fighters.setting import Setting
from ..fighters.state import Roots
from ..geometry.arrays import Array
from ..geometry.rotations import limited
from ..routes.straight import walked_heights
from ..routes.walker import walker_of, wall_margin

_FURTHEST = 3.5  # metres that are looked at. An edit of the set beyond that must not change the choice


def has_room_for(setting: Setting, roots: Roots, index: int, dodge: Action) -> bool:
    """Whether the ground is open for as far as a dodge goes."""
    if setting.terrain.is_open_country or not setting.rules.walls or not dodge.speed:
        return True
    body, root = setting.bodies[index], roots.place[index]
    x, z = dodge.velocity
    metres = dodge.speed * dodge.seconds + wall_margin(body)
    way = limited(roots.facing[index] @ np.array([x, 0.0, z]) * metres / dodge.speed, _FURTHEST)
    walker = walker_of(body)
    return not math.isnan(walked_heights(setting.terrain, walker, np.array([root, root + way]), walker.radius)[-1])


def without_cramped_dodges(setting: Setting, roots: Roots, index: int, scores: Array) -> Array:
    """The scores of a fighter's actions, of which the highest is no dodge that lacks room."""
    actions = setting.bodies[index].actions.actions
    for place in np.argsort(-scores, kind="stable").tolist():
        if actions[place].role != "dodge" or has_room_for(setting, roots, index, actions[place]):
            break
        scores = np.where(np.arange(len(scores)) == place, -np.inf, scores)
    return scores
