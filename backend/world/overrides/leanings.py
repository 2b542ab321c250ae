"""How a fighter's manner and condition sway what it chooses to do."""

import numpy as np

from ..fighters.setting import Setting
from ..fighters.state import Fighters
from ..geometry.arrays import Array
from ..planner.commands import Manner

_USUAL = Manner().aggression
_FORTUNE = 0.3  # aggression, for a fortune of 1
_WEARINESS = 0.25  # aggression that is lost to the worst of tiredness and hurt
# Scores, each for the whole way from the usual aggression to the most:
_ATTACKING = 2.0
_ADVANCING = 1.0
_NEVER = 30.0  # against attacking with no aggression at all
_SHOWING_OFF = 3.0  # for a pride of 1
_LAME = 6.0  # against running and rolling, for a wound of 1
_BRISK = 2.2  # leg lengths a second


def eagerness_of(fighters: Fighters, index: int, manner: Manner) -> float:
    """A fighter's aggression as its fortune and its condition leave it: from -1, through 0 for the usual, to 1."""
    if not manner.aggression:
        return -1.0
    weariness = fighters.conditions.weariness(index)
    aggression = manner.aggression + _FORTUNE * manner.fortune - _WEARINESS * weariness
    return float(np.clip((aggression - _USUAL) / _USUAL, -0.95, 1.0))


def leanings(setting: Setting, fighters: Fighters, index: int, manner: Manner) -> Array:
    """What is added to ActionGPT's score for each of a fighter's actions."""
    actions, skeleton = setting.bodies[index].actions, setting.skeletons[index]
    eagerness = eagerness_of(fighters, index, manner)
    forwards = np.sign([action.velocity[1] for action in actions])
    is_brisk = np.array([action.speed > _BRISK * skeleton.leg_length for action in actions])
    scores = actions.having("attack") * (_ATTACKING * eagerness if manner.aggression else -_NEVER)
    scores += actions.having("travel") * forwards * _ADVANCING * eagerness
    scores += actions.having("display") * _SHOWING_OFF * manner.proud
    return scores - actions.having("travel", "dodge") * is_brisk * _LAME * fighters.conditions.wounded[index] ** 2
