"""The answer to a blow that is seen coming: a guard, a parry, a dodge, or none."""

import math
from dataclasses import replace

from ..body.actions.action import Action
from ..body.ways import FISTS, SWORD
from ..contacts.outcomes import can_be_guarded
from ..contacts.swings import strikes_with_weapon
from ..planner.commands import Command
from .moment import Moment, Threat

# Chances:
_ALERT = 0.62  # that a fresh fighter answers at all
_ALERT_BY_WAYS: dict[tuple[str, ...], float] = {(SWORD,): 0.88, (FISTS,): 0.74}  # these guards are quicker to raise
_ALERT_WITH_NO_GUARD = 0.45  # if it could only dodge
_DODGES = 0.25  # that it dodges what it could guard
_DODGES_BLADE = 0.12  # the same with blade against blade, where a step seldom gets out of reach
_PARRIES = 0.2  # that it meets a blade with its own at the last moment
# Shares of the first, that are lost:
_TO_WEARINESS = 0.35
_TO_RECKLESSNESS = 0.3  # for the most aggression or pride
_TO_ILL_FORTUNE = 0.6
# Seconds before the impact, at size 1:
_GUARD_LEAD = 0.55
_PARRY_LEAD = 0.3
_DODGE_LEAD = 0.48
_LAST_CHANCE = 0.17
_TOO_LATE_LEAD = 0.2  # for a keyed blow that is to land
_HELD_AFTER = 0.15  # the impact, for which a guard stays up
_RECOVERED = 0.12  # after an impact of its own, from which a fighter can give up the rest of its attack
_BEATEN_TO_IT = 0.15  # by which a blow must come before its own, for it to break off a wind-up
_STEADIED = 0.45  # the progress of a reaction from which it can answer
_SETTLED_STEPS = 3  # of an attack, before it can be broken off
_CRAMPED = 0.3  # a lunge that is shorter comes from too near to step away from
_IN_SIGHT = 1.9  # radians either side of the way that it faces
_SMALL_DODGE = 2.2  # leg lengths a second


def answer(moment: Moment, threats: list[Threat]) -> Command | None:
    """The command that defends a free fighter against the first of these threats, or None if it does not."""
    threat = next((each for each in threats if each.seconds > -_HELD_AFTER), None)
    if threat is None:
        return None
    alertness, means, timing, way = moment.luck_with(threat.playing).tolist()
    guard = _guard_against(moment, threat)
    if alertness >= _chance_to_answer(moment, guard is not None) or not _sees(moment, threat):
        return None
    if guard and moment.now.action.role == "guard":
        return replace(moment.command, action=moment.command.action._replace(loop=moment.now.action))

    dodge = _dodge(moment, guard is not None, way)
    would_rather = means < (_DODGES_BLADE if _has_blade(moment, threat) else _DODGES)
    if dodge and (guard is None or (would_rather and threat.playing.lunge > _CRAMPED)):
        action, lead = dodge, _DODGE_LEAD
    elif guard:
        action, lead = guard, _PARRY_LEAD if timing < _PARRIES and _has_blade(moment, threat) else _GUARD_LEAD
    else:
        return None
    if not (threat.seconds > _LAST_CHANCE and _may_break_off(moment, threat)):
        return None
    if threat.seconds < lead:
        return moment.beginning(action)
    return _waiting(moment)


def late_answer(moment: Moment, threats: list[Threat], attacker: int) -> Command | None:
    """The command that begins a guard too late for that attacker's keyed blow, once it is time for it."""
    threat = next((each for each in threats if each.by == attacker), None)
    now = moment.now
    if threat is None or not 0 < threat.seconds < _TOO_LATE_LEAD or not _sees(moment, threat):
        return None
    guards = moment.body.actions.usable("guard")
    return moment.beginning(guards[0]) if guards and now.action.role in ("idle", "travel") else None


def _chance_to_answer(moment: Moment, can_guard: bool) -> float:
    manner = moment.command.manner
    weariness = moment.fighters.conditions.weariness(moment.index)
    recklessness = max(moment.eagerness, manner.proud, 0.0)
    chance = _ALERT_BY_WAYS.get(moment.body.actions.ways, _ALERT) if can_guard else _ALERT_WITH_NO_GUARD
    chance *= (1 - _TO_WEARINESS * weariness) * (1 - _TO_RECKLESSNESS * recklessness)
    return chance * (1 + _TO_ILL_FORTUNE * manner.fortune)


def _sees(moment: Moment, threat: Threat) -> bool:
    roots = moment.fighters.roots
    return abs(math.remainder(roots.bearing(moment.index, threat.by) - roots.yaw[moment.index], math.tau)) < _IN_SIGHT


def _has_blade(moment: Moment, threat: Threat) -> bool:
    """Whether both fighters have one."""
    is_armed = bool(moment.body.skeleton.weapon_points)
    return is_armed and strikes_with_weapon(moment.setting.skeletons[threat.by], threat.playing)


def _guard_against(moment: Moment, threat: Threat) -> Action | None:
    guards = moment.body.actions.usable("guard")
    return guards[0] if guards and can_be_guarded(moment.setting, threat.by, moment.index, threat.playing) else None


def _dodge(moment: Moment, is_an_equal: bool, luck: float) -> Action | None:
    """One that does not lead into the blow. Against an equal it is a small one, which keeps the fighter in range."""
    dodges = [each for each in moment.body.actions.usable("dodge") if each.velocity[1] <= abs(each.velocity[0])]
    dodges = [each for each in dodges if moment.has_room_for(each)]
    small = [each for each in dodges if each.speed < _SMALL_DODGE * moment.body.skeleton.leg_length]
    large = [each for each in dodges if each not in small]
    dodges = (small if is_an_equal else large) or dodges
    return dodges[int(luck * len(dodges))] if dodges else None


def _may_break_off(moment: Moment, threat: Threat) -> bool:
    now = moment.now
    if now.action.impact:
        own = moment.seconds_to_impact(now)
        return own < -_RECOVERED or (now.age >= _SETTLED_STEPS and own > threat.seconds + _BEATEN_TO_IT)
    if now.action.role == "reaction":
        return now.progress > _STEADIED
    return now.action.role != "dodge" or now.finished


def _waiting(moment: Moment) -> Command:
    """The command that keeps a fighter from beginning anything, until it is time for its answer."""
    now = moment.now
    if not (now.action.loops or now.finished):
        return moment.command
    loop = now.action if now.action.loops else moment.body.actions.idle
    return replace(moment.command, action=moment.command.action._replace(loop=loop))
