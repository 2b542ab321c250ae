"""Lays a free fighter's tactics over its command. Whatever a key asks comes first."""

from collections.abc import Sequence
from dataclasses import replace

from ..planner.commands import Command
from ..planner.step_notes import NO_NOTES
from .archery import answer_to_arrows, archery
from .bystanders import noticing
from .defence import answer, late_answer
from .moment import Moment, Threat
from .offence import follow_up

_NOT_LANDING = ("guard", "parry", "none")
_GUARD_STEPS = 5  # at least
_OPENING_AFTER = 0.3  # seconds after an impact, at which a guard that has not countered comes down


def with_intent(moment: Moment, planned: Sequence[Command]) -> Command:
    """The fighter's command for this step. `planned` are everyone's, which say what blows are keyed."""
    command, now, attention = moment.command, moment.now, moment.fighters.attention
    cue = command.action
    attention.is_late[moment.index] &= now.action.role == "guard" and not cue.held
    is_keyed = cue.start or cue.held or cue.release or command.replay or command.notes != NO_NOTES
    if is_keyed or now.action.is_down or moment.fighters.air.flight[moment.index]:
        return command
    if not command.goal and not command.launches and (evading := answer_to_arrows(moment, planned)):
        return evading
    if command.deadline:
        return _before_keyed_blow(moment, planned)
    if command.goal:
        return command

    threats = moment.threats()
    first = answer(moment, threats) or archery(moment)
    return first or follow_up(moment, threats) or _out_of_guard(moment, threats) or _at_large(moment)


def _before_keyed_blow(moment: Moment, planned: Sequence[Command]) -> Command:
    """The target of a hit that is to land sees it coming, and begins to answer too late."""
    if moment.command.goal:
        return moment.command
    for attacker, theirs in enumerate(planned):
        blow = theirs.blow
        if not blow or blow.on != moment.index or blow.reaction in _NOT_LANDING:
            continue
        if command := late_answer(moment, moment.threats(), attacker):
            moment.fighters.attention.is_late[moment.index] = True
            return command
    return moment.command


def _out_of_guard(moment: Moment, threats: list[Threat]) -> Command | None:
    """A guard stays up for a moment in which to counter. Then, or if it has missed the next blow, it comes down."""
    now, cue = moment.now, moment.command.action
    if now.action.role != "guard":
        return None
    may_counter = bool(threats) and all(-_OPENING_AFTER < threat.seconds <= 0 for threat in threats)
    if now.age < _GUARD_STEPS or may_counter:
        return replace(moment.command, action=cue._replace(loop=now.action))
    return replace(moment.command, action=cue._replace(loop=moment.body.actions.idle))


def _at_large(moment: Moment) -> Command:
    is_reeling = moment.now.action.is_involuntary
    return (not is_reeling and noticing(moment)) or moment.command
