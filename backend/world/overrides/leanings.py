"""How a fighter's manner and condition sway what it chooses to do."""

from ..body.ways import BOW
from ..fighters.setting import Setting
from ..fighters.state import NOBODY, Fighters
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
_CHARGING = 8.0  # for running at an archer
_BRISK = 2.2  # leg lengths a second


def eagerness_of(fighters: Fighters, index: int, manner: Manner) -> float:
    """A fighter's aggression as its fortune and its condition leave it: from -1, through 0 for the usual, to 1."""
    if not manner.aggression:
        return -1.0
    weariness = fighters.conditions.weariness(index)
    aggression = manner.aggression + _FORTUNE * manner.fortune - _WEARINESS * weariness
    return min(max((aggression - _USUAL) / _USUAL, -0.95), 1.0)


def leanings(setting: Setting, fighters: Fighters, index: int, manner: Manner) -> Array:
    """What is added to ActionGPT's score for each of a fighter's actions."""
    actions, skeleton = setting.bodies[index].actions, setting.skeletons[index]
    eagerness = eagerness_of(fighters, index, manner)
    forwards = actions.forwards
    is_brisk = actions.speeds > _BRISK * skeleton.leg_length
    scores = actions.having("attack") * (_ATTACKING * eagerness if manner.aggression else -_NEVER)
    scores += actions.having("travel") * forwards * _ADVANCING * eagerness
    if _is_under_fire(setting, fighters, index) and manner.aggression:
        scores += actions.having("travel") * (forwards > 0) * is_brisk * _CHARGING
    scores += actions.having("display") * _SHOWING_OFF * manner.proud
    return scores - actions.having("travel", "dodge") * is_brisk * _LAME * fighters.conditions.wounded[index] ** 2


def _is_under_fire(setting: Setting, fighters: Fighters, index: int) -> bool:
    """Whether its target is a living archer who is out of its reach. ActionGPT has met none, and would stroll."""
    body, target = setting.bodies[index], fighters.attention.target[index]
    if target == NOBODY or BOW in body.actions.ways or BOW not in setting.bodies[target].actions.ways:
        return False
    ranges = [body.range_of(each, setting.bodies[target]) for each in body.actions.usable("attack")]
    is_out_of_reach = fighters.roots.distance(index, target) > min(ranges, default=0.0)
    return is_out_of_reach and fighters.actions.playing[target].action.role != "death"
