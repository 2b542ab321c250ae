"""A free archer keeps its distance and shoots along a clear line. One who is shot at may dodge, or raise its shield."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..body.actions.action import Action
from ..body.ranged.names import IDS, SHOOT
from ..body.ways import BOW
from ..choreography.choreography import OPPONENT
from ..fighters.state import NOBODY
from ..geometry.rotations import LEVEL, length, unit
from ..missiles.aiming import free_arc, shoulder_of
from ..missiles.arcs import usual_seconds
from ..planner.commands import Command, Goal, Heading
from ..state import STEP_RATE
from .moment import Moment

# Metres between the roots, at size 1, beyond the target's own girth:
_AT_BLOWS = 1.6  # within which it punches and kicks
_POINT_BLANK = 3.0  # within which it backs away before it draws
_RUN_DOWN = 5.0  # within which it stands its ground against one who charges
_KEPT = 8.0  # to which it backs away
_BOWSHOT = 40.0
_BACKING_METRES, _BACKING_STEPS = 2.4, 14  # to a place behind it, which moves on with it
_LONGEST_RETREAT = 30  # steps, after which it stands and shoots
_PAUSE_STEPS = (6, 30)  # between two shots, from the most eager to the least
_ALLY_ROOM = 0.7  # metres from an arrow's way, besides the ally's girth
_FACING = 0.5  # radians from its target, within which it begins to draw
# Of one who is shot at:
_ALERT = 0.5  # the chance that it dodges
_ALERT_WITH_SHIELD = 0.8
_SHIELD_LEAD = 0.65  # seconds before the arrow arrives
_DODGE_LEAD = 0.4
_LAST_CHANCE = 0.2
_HELD_AFTER = 0.2
_IN_SIGHT = 1.2  # radians either side of the way that it faces


def archery(moment: Moment) -> Command | None:
    """The command of a free archer, or None if it has no bow, no shot or no room, and so does as the model says."""
    fighters, index, now = moment.fighters, moment.index, moment.now
    target = int(fighters.attention.target[index])
    if BOW not in moment.body.actions.ways or target == NOBODY:
        return None
    facing = replace(moment.command, heading=moment.command.heading or Heading(OPPONENT))
    if now.action.name == SHOOT and not now.finished:
        return facing
    if not (now.action.loops or now.finished) or fighters.actions.playing[target].action.role == "death":
        return None
    metres = (fighters.roots.distance(index, target) - moment.setting.skeletons[target].girth) / moment.body.scale
    if not _AT_BLOWS < metres < _BOWSHOT or not _has_clear_line(moment, target):
        return None
    is_retreating = now.action.role == "travel" and now.age < _LONGEST_RETREAT
    is_cramped = metres < _POINT_BLANK and now.action.role != "travel"
    is_too_near = is_cramped or (metres < _KEPT and (is_retreating or now.finished))
    if is_too_near and not _is_run_down(moment, target, metres):
        away = unit((fighters.roots.place[index] - fighters.roots.place[target]) * LEVEL)
        behind = fighters.roots.place[index] + _BACKING_METRES * moment.body.scale * away
        return replace(facing, goal=Goal.on_any_floor(behind, _BACKING_STEPS, exact=False))
    has_paused = now.action.loops and now.age >= np.interp(-moment.eagerness, (-1, 1), _PAUSE_STEPS)
    if has_paused and moment.command.manner.aggression and _off_heading(moment, target) < _FACING:
        return replace(moment.beginning(moment.body.actions.find(IDS[SHOOT])), heading=facing.heading)
    return replace(facing, action=facing.action._replace(loop=moment.body.actions.idle))


def _is_run_down(moment: Moment, target: int, metres: float) -> bool:
    """Whether its target is about to reach it, so that backing away would gain nothing."""
    theirs = moment.fighters.actions.playing[target].action
    is_running = theirs.role == "travel" and theirs.speed > _BACKING_METRES * STEP_RATE / _BACKING_STEPS
    return metres < _RUN_DOWN and (is_running or theirs.role == "attack")


def _has_clear_line(moment: Moment, target: int) -> bool:
    """Whether neither the terrain nor a standing ally is in the way of an arrow."""
    setting, fighters, index = moment.setting, moment.fighters, moment.index
    arc, seconds = free_arc(setting, fighters, index, shoulder_of(setting, fighters, index))
    way = (fighters.roots.place[target] - fighters.roots.place[index]) * LEVEL
    for ally in setting.indices:
        if ally == index or setting.teams[ally] != setting.teams[index] or fighters.air.fall[ally]:
            continue
        offset = (fighters.roots.place[ally] - fighters.roots.place[index]) * LEVEL
        share = float((offset * way).sum() / (way * way).sum())
        if 0 < share < 1 and length(offset - share * way)[0] < _ALLY_ROOM + setting.skeletons[ally].girth:
            return False
    return arc.seconds_in_the_clear(setting.terrain, seconds) == math.inf


def _off_heading(moment: Moment, other: int) -> float:
    """Radians between the way that the fighter faces and another fighter."""
    roots = moment.fighters.roots
    return abs(math.remainder(roots.bearing(moment.index, other) - roots.yaw[moment.index], math.tau))


def answer_to_arrows(moment: Moment, planned: Sequence[Command]) -> Command | None:
    """The command that shields or dodges an arrow or a throw, or None.

    It tries that with some of a free archer's arrows, and with all that are keyed to miss. No other keyed one is seen.
    """
    for other, playing in enumerate(moment.fighters.actions.playing):
        keyed = [each for each in planned[other].launches if each.blow.on == moment.index]
        if keyed and keyed[0].blow.reaction == "miss":
            return _dodging(moment, (keyed[0].at - moment.seeds[1]) / STEP_RATE, keyed[0].frame % 2 / 2)
        is_aimed = playing.action.name == SHOOT and moment.fighters.attention.target[other] == moment.index
        if not is_aimed or planned[other].launches or _off_heading(moment, other) > _IN_SIGHT:
            continue
        metres = moment.fighters.roots.distance(other, moment.index)
        seconds = playing.seconds_to_impact + usual_seconds(metres, True, moment.setting.bodies[other].scale)
        alertness, side, _, _ = moment.luck_with(playing).tolist()
        guards = moment.body.actions.usable("guard") if moment.body.skeleton.shield_joint is not None else []
        if guards and alertness < _ALERT_WITH_SHIELD:
            command = _shielding(moment, guards[0], seconds)
        else:
            command = _dodging(moment, seconds, side) if alertness < _ALERT else None
        if command:
            return command
    return None


def _shielding(moment: Moment, guard: Action, seconds: float) -> Command | None:
    now = moment.now
    if not (-_HELD_AFTER < seconds < _SHIELD_LEAD and (now.action.loops or now.finished)):
        return None
    return replace(moment.command, action=moment.command.action._replace(loop=guard))


def _dodging(moment: Moment, seconds: float, luck: float) -> Command | None:
    """The command that begins a dodge to one side, if it is time for that."""
    dodges = [each for each in moment.body.actions.usable("dodge") if abs(each.velocity[0]) > abs(each.velocity[1])]
    if not (_LAST_CHANCE < seconds < _DODGE_LEAD and (moment.now.action.loops or moment.now.finished)):
        return None
    dodges = [each for each in dodges if moment.has_room_for(each)]
    if not dodges:
        return None
    widest = sorted(dodges, key=lambda each: -each.speed)[:2]  # one to each side
    return moment.beginning(widest[int(luck * len(widest))])
