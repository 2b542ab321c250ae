"""Attacks that follow at once on another move: a counter, the next of a combination, or the real one after a feint."""

import math

import numpy as np

from ..body.actions.action import Action
from ..fighters.state import NOBODY
from ..planner.commands import Command
from ..planner.reach import attacks_on
from .moment import Moment, Threat

# Chances, at the usual aggression:
_COUNTERS = 0.75
_HITS_BACK = 0.4  # out of a flinch
_COMBINES = 0.4
_PRESSES = 0.6  # against a target that is reeling
_FEINTS = 0.1
_PER_EAGERNESS = 0.8  # the share by which each grows, up to the most aggression
_UNARMED_BLOW = 0.2  # the appeal of a kick to one who holds a weapon
_LEAST_APPEAL = 0.5
_STAMINA = 3.2  # seconds of recent attacking at which each is halved
# Seconds, at size 1:
_COUNTER_AFTER = 0.2  # the other's impact
_FOLLOW_WITHIN = 0.12  # after the moment for it, in which a move may still begin
_COMBINE_AFTER = 0.5  # of its own attack's time to the impact, after that impact
_SOONEST_COMBINATION = 0.15
_FEINT_BEFORE = 0.3  # its own impact
_LEAST_FEINT = 0.25  # that the false wind-up shows for
_LONGEST_FOLLOWER = 1.5  # of an attack that follows another move
_DODGED = 0.65  # the progress of a dodge, or of a flinch, from which a counter may begin
# Metres at size 1, by which the target may be:
_TOO_FAR = 0.2  # beyond an attack's range
_TOO_NEAR = 0.22  # inside the range of its shortest lunge


def follow_up(moment: Moment, threats: list[Threat]) -> Command | None:
    """The command that begins a free fighter's next attack, or None if this is no moment for one."""
    if any(threat.seconds > 0 for threat in threats) or not moment.command.manner.aggression:
        return None
    chance = _chance_now(moment, threats)
    if not chance:
        return None
    effort = moment.fighters.attention.effort[moment.index]
    chance *= (1 + _PER_EAGERNESS * moment.eagerness) / (1 + (effort / _STAMINA) ** 6)
    feint, follow, choice, _ = moment.luck_with(moment.now).tolist()
    is_feint = moment.now.seconds_to_impact > 0 and moment.now.action.impact
    if (feint if is_feint else follow) >= chance:
        return None
    attack = _attack_in_range(moment, choice)
    return moment.beginning(attack) if attack else None


def _chance_now(moment: Moment, threats: list[Threat]) -> float:
    """That of the move for which this is the moment, or else 0."""
    now, role = moment.now, moment.now.action.role
    target = moment.fighters.attention.target[moment.index]
    if target == NOBODY or moment.fighters.actions.playing[target].action.is_down:
        return 0.0
    if role == "guard":
        return _COUNTERS if any(threat.seconds < -_COUNTER_AFTER for threat in threats) else 0.0
    if role == "dodge":
        return _COUNTERS if now.progress > _DODGED else 0.0
    if role == "reaction":
        return _HITS_BACK if now.progress > _DODGED and now.action == moment.body.actions.reaction("flinch") else 0.0
    if not now.action.impact or moment.body.skeleton.is_long:  # a beast's attack has no wind-up to spare
        return 0.0

    left = moment.seconds_to_impact(now)
    wind_up = now.action.impact.progress * now.action.seconds / math.sqrt(moment.body.scale)
    if wind_up > _FEINT_BEFORE + _LEAST_FEINT and 0 < _FEINT_BEFORE - left < _FOLLOW_WITHIN:
        return _FEINTS
    if 0 < -left - max(_COMBINE_AFTER * wind_up, _SOONEST_COMBINATION) < _FOLLOW_WITHIN:
        return _PRESSES if moment.fighters.actions.playing[target].action.role == "reaction" else _COMBINES
    return 0.0


def _attack_in_range(moment: Moment, luck: float) -> Action | None:
    """A quick attack that can reach the target from here, other than the one that is playing."""
    body, roots = moment.body, moment.fighters.roots
    target = moment.fighters.attention.target[moment.index]
    theirs, distance = moment.setting.bodies[target], roots.distance(moment.index, target)
    attacks = attacks_on(body, theirs)
    quickest = min((each.seconds for each in attacks), default=0.0)
    longest = max(_LONGEST_FOLLOWER * math.sqrt(body.scale), _LONGEST_FOLLOWER * quickest)

    def fits(attack: Action) -> bool:
        beyond = distance - body.range_of(attack, theirs)
        slack = attack.impact.lunge if attack.impact else 0.0
        return -slack - _TOO_NEAR * body.scale < beyond < _TOO_FAR * body.scale

    attacks = [each for each in attacks if each.seconds <= longest and fits(each) and each != moment.now.action]
    weights = np.cumsum([0.0, *(_appeal(moment, each, quickest) for each in attacks)])
    drawn = luck * max(weights[-1], _LEAST_APPEAL)  # with only poor attacks in range, it may make none
    return attacks[int(np.searchsorted(weights, drawn, "right")) - 1] if drawn < weights[-1] else None


def _appeal(moment: Moment, attack: Action, quickest: float) -> float:
    """A quicker attack has more, and one with the weapon that the fighter holds."""
    skeleton = moment.body.skeleton
    is_unarmed_blow = skeleton.weapon_points and attack.impact and attack.impact.part != skeleton.names[-1]
    return (quickest / attack.seconds) ** 2 * (_UNARMED_BLOW if is_unarmed_blow else 1.0)
