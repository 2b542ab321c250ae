"""The course of each grab: it is announced, takes hold or misses, may be broken, and ends."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ..fighters.setting import Setting
from ..fighters.state import Fighters
from ..planner.commands import Command
from ..solver.solver import bones_of
from ..take.grabs import Fate, PlayedGrab
from .pair import PARTING_STEPS, Pair
from .seating import LANDING_STEPS, can_jump_on, jump_steps, with_jump_down
from .throws import is_off_its_feet, throw_for, time_in_throw

_IN_REACH = 0.12  # leg lengths between a hand and its grip, that the finish can close
_TORN_LOOSE = 0.45  # the same, from which a grip is lost
_CHOOSING_THROW = -1.0  # the time in a throw from which it is settled which that is
_BAILING_STEPS = 6  # after its mount goes down, on which a rider jumps off
_FOLLOWING_THROUGH = 1.5  # times the steps in which two part


def grabs_on(
    setting: Setting, fighters: Fighters, earlier: Sequence[PlayedGrab], commands: Sequence[Command], step: int
) -> list[Pair]:
    """The grabs that have a say in a step: the `earlier` ones that still do, and those that the commands begin."""
    grabs = list(earlier)
    for keyed in filter(None, (command.grab for command in commands)):
        known = next((place for place, grab in enumerate(grabs) if grab.is_same_as(keyed)), None)
        if known is None:
            grabs.append(_begun(Pair(setting, fighters, keyed, step)))
        elif grabs[known].fate != Fate.BROKEN:
            throw = keyed.throw if grabs[known].throw is None or keyed.to is None else grabs[known].throw
            grabs[known] = replace(grabs[known], releases=keyed.releases, to=keyed.to, throw=throw)
    pairs = [Pair(setting, fighters, grab, step) for grab in grabs]
    return [replace(pair, grab=_as_it_stands(pair, commands)) for pair in pairs if not _is_over(pair, commands)]


def _begun(pair: Pair) -> PlayedGrab:
    """One that is found in full swing, as at the start of a fight, holds already."""
    grab, roots = pair.grab, pair.fighters.roots
    if grab.has_held:  # in the take of a lock
        return replace(grab, fate=Fate.HELD if pair.step > grab.seizes else Fate.CLOSING)
    is_on_left = (roots.place[grab.by] - roots.place[grab.on]) @ roots.facing[grab.on, :, 0] >= 0
    return replace(grab, side=1.0 if is_on_left else -1.0, fate=Fate.HELD if pair.step > grab.seizes else grab.fate)


def _is_over(pair: Pair, commands: Sequence[Command]) -> bool:
    """One that has been broken is remembered for as long as its key lasts, or it would begin again."""
    grab, keyed = pair.grab, commands[pair.grab.by].grab
    if keyed and keyed.is_same_as(grab):
        return False
    if grab.comes_down:
        return pair.step > grab.last + grab.jump_steps + LANDING_STEPS
    return pair.step > grab.last + _FOLLOWING_THROUGH * pair.steps(PARTING_STEPS)


def _as_it_stands(pair: Pair, commands: Sequence[Command]) -> PlayedGrab:
    grab, playing = pair.grab, pair.fighters.actions.playing
    is_down = {each: (commands[each].action.start or playing[each]).action.is_down for each in (grab.by, grab.on)}
    if grab.is_ride:
        return _ride_as_it_stands(pair, is_down)
    if grab.fate == Fate.CLOSING and _is_called_off(grab, commands):
        return replace(grab, fate=Fate.MISSED, releases=grab.seizes)
    must_end = is_down[grab.by] or (is_down[grab.on] and not is_off_its_feet(pair)) or _is_called_off(grab, commands)
    if must_end and pair.is_holding and grab.fate == Fate.HELD:
        return _broken(grab, pair.step - 1)
    if grab.to and _CHOOSING_THROW < time_in_throw(pair) <= 1:
        return replace(grab, throw=throw_for(pair))
    return grab


def _is_called_off(grab: PlayedGrab, commands: Sequence[Command]) -> bool:
    """Whether a key is about to need one of the two in a free grab."""
    if grab.frame is not None or (commands[grab.by].replay and commands[grab.by].grab):
        return False
    both = commands[grab.by], commands[grab.on]
    return any(each.deadline or each.goal or each.replay or each.action.start for each in both)


def _broken(grab: PlayedGrab, releases: int) -> PlayedGrab:
    return replace(grab, fate=Fate.BROKEN, releases=releases, to=None, throw=None)


def _ride_as_it_stands(pair: Pair, is_down: dict[int, bool]) -> PlayedGrab:
    grab = pair.grab
    if grab.fate == Fate.CLOSING and pair.step > grab.seizes - jump_steps(pair):
        may_jump = can_jump_on(pair) and not any(is_down.values())
        return replace(grab, fate=Fate.HELD if may_jump else Fate.MISSED)
    if grab.has_held and is_down[grab.by] and pair.step <= grab.last:
        return _broken(grab, max(pair.step - 1, grab.seizes))
    if grab.fate == Fate.HELD and is_down[grab.on] and grab.seizes < pair.step < grab.last - _BAILING_STEPS:
        return replace(grab, fate=Fate.BROKEN, releases=pair.step + _BAILING_STEPS, throw=None)
    if grab.has_held and pair.step == grab.last + 1 and not (grab.throw or is_down[grab.by]):
        return with_jump_down(pair)
    return grab


def after_step(pair: Pair) -> PlayedGrab:
    """The grab once the step has been solved: it takes hold if the grip has got there, and is lost if that is torn."""
    grab, fighters = pair.grab, pair.fighters
    is_seizing = grab.fate == Fate.CLOSING and pair.step >= grab.seizes
    if grab.is_ride or not (is_seizing or (pair.is_holding and grab.fate == Fate.HELD and pair.step > 0)):
        return grab
    ours = bones_of(pair.holder, fighters.postures.shown[grab.by])
    theirs = bones_of(pair.held, fighters.postures.shown[grab.on])
    gap = min(math.dist(tie.own.on(ours), tie.theirs.on(theirs)) for tie in pair.grasp.ties) / pair.holder.leg_length
    if not is_seizing:
        return _broken(grab, pair.step) if gap > _TORN_LOOSE and pair.step < grab.last else grab
    playing = fighters.actions.playing
    is_down = playing[grab.by].action.is_down or (playing[grab.on].action.is_down and not pair.grasp.lifts)
    if gap > _IN_REACH or is_down or fighters.air.is_carried[[grab.by, grab.on]].any():
        return replace(grab, fate=Fate.MISSED, releases=grab.seizes if grab.frame is None else grab.releases)
    point = fighters.roots.in_frame(grab.by, pair.grasp.ties[0].own.on(ours))
    return replace(grab, fate=Fate.HELD, point=tuple(point.tolist()))


def still_holding(grabs: Sequence[PlayedGrab], step: int) -> tuple[PlayedGrab, ...]:
    """Of a take's grabs, those that a run which begins on this step must know of, as they stood before it."""
    begun = (grab for grab in grabs if grab.seizes < step <= grab.last + grab.jump_steps + PARTING_STEPS)
    return tuple(replace(grab, fate=Fate.HELD) if grab.holds_on(step) else grab for grab in begun)
