"""A free fighter notices a body that falls beside it: it turns its head, and steps clear if it is in the way."""

from dataclasses import replace

import numpy as np

from ..body.skeleton import HIPS
from ..choreography.choreography import OPPONENT
from ..fighters.state import Fall
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, UP, cross, length, unit
from ..planner.commands import Command, Goal, Heading
from ..planner.step_notes import Mark
from .moment import Moment

_NOTICED_AFTER = 2  # steps of a fall
_WATCHED_STEPS = 45
_WATCHED_WITHIN = 5.0  # times the height of the one who falls
_DANGEROUS = 0.7  # of a fighter's own mass
_ROOM = 0.35  # metres, at size 1, that it wants between the two trunks
_ESCAPE_STEPS = 8
_FALLING_STEPS = 22  # for a leg of a metre, after which the body is down
_WORTH_A_STEP = 0.1  # metres


def noticing(moment: Moment) -> Command | None:
    """The fighter's command with a look at a falling body and, if need be, a way out. None if nobody is falling."""
    for other, fall in enumerate(moment.fighters.air.fall):
        if other == moment.index or fall is None or fall.recovered or fall.is_resting:
            continue
        skeleton = moment.setting.skeletons[other]
        is_near = moment.fighters.roots.distance(moment.index, other) < _WATCHED_WITHIN * skeleton.height
        if not (is_near and _NOTICED_AFTER <= fall.age < _WATCHED_STEPS):
            continue
        command = replace(moment.command, notes=replace(moment.command.notes, look=Mark(fighter=other, joint=HIPS)))
        place = _place_clear_of(moment, other, fall)
        if place is None:
            return command
        goal = Goal.on_any_floor(place, _ESCAPE_STEPS, exact=False)
        return replace(command, goal=goal, heading=command.heading or Heading(OPPONENT))
    return None


def _place_clear_of(moment: Moment, other: int, fall: Fall) -> Array | None:
    """The nearest place beside the strip of ground on which the other is coming down. None if it need not move."""
    own, theirs = moment.body.skeleton, moment.setting.skeletons[other]
    is_busy = moment.now.action.impact and moment.now.seconds_to_impact > 0
    if is_busy or theirs.volume < _DANGEROUS * own.volume or fall.age > _FALLING_STEPS * theirs.leg_length**0.5:
        return None
    place = moment.fighters.roots.place[moment.index]
    trunk = moment.fighters.postures.points[other][theirs.torso]
    heights = np.maximum(trunk[:, 1] - place[1], 0.0)
    landings = (trunk + heights[:, None] * fall.way) * LEVEL  # each joint goes on by about its height
    swept = np.linspace(trunk * LEVEL, landings, 3).reshape(-1, 3)
    room = theirs.radii[theirs.torso].max() + own.radii[own.torso].max() + _ROOM * moment.body.scale
    gaps = length(place * LEVEL - swept)[:, 0]
    if room - gaps.min() < _WORTH_A_STEP:
        return None
    aside = cross(UP, fall.way)
    away = unit(place * LEVEL - swept.mean(0))
    return place + unit(away + np.sign(away @ aside) * aside) * room
