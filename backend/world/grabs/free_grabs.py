"""Now and then a free brawler or creature grabs its opponent, and the more often for its aggression."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..body.bodies import Body
from ..body.performers.handling.hands import has_hands
from ..choreography.choreography import LEAST_FALLING_WEIGHT
from ..choreography.grabs import COLLAR, JAWS, WAIST
from ..fighters.state import NOBODY
from ..geometry import axes
from ..geometry.arrays import Array
from ..geometry.rotations import UP, length, yaw_matrix
from ..planner.commands import ActionCue, Command
from ..planner.editing import steps_for
from ..planner.grabs.planning import grasp_in
from ..planner.step_notes import NO_NOTES
from ..solver.ground import ground_height
from ..tactics.moment import Moment
from ..take.grabs import PlayedGrab

CHOOSING_STEPS = 10  # between two chances
_STREAM = 3  # keeps these draws apart from the others of a step
_CHANCE = 0.015  # with an opponent at hand, and the usual aggression
_MOST_EAGER = 12.0  # times that
_UNDECIDED = 0.3  # the fortune, either way, within which no outcome needs the two on their feet
_AT_HAND = 0.9  # leg lengths from where the holder must stand
_MOST_MASSES = 1.3  # times its own, of an opponent that it would grab
_LEAST_HEIGHT = 0.6  # of its own, of one that a brawler would
_BY_THE_WAIST = 0.3  # of a brawler's grabs
_THROWN = 0.75  # of all
_ROOM_TO_THROW = 1.3  # times the way to the landing, that must be open
_LEVEL_ENOUGH = 0.5  # leg lengths
# Steps, for a leg of a metre:
_CLOSING_STEPS = 18
_HOLDING_STEPS = (32, 48)
_THROW = 2.3  # leg lengths beyond the other's place


def free_grab(moment: Moment, commands: Sequence[Command], under_way: Sequence[PlayedGrab]) -> PlayedGrab | None:
    """The grab that a fighter begins on this step, if any."""
    by, on = moment.index, int(moment.fighters.attention.target[moment.index])
    if on == NOBODY or not moment.command.manner.aggression:
        return None
    wish, choice, seconds, throws, bearing = np.random.default_rng([*moment.seeds, _STREAM]).random(5).tolist()
    if wish >= _CHANCE * _MOST_EAGER**moment.eagerness:
        return None
    is_taken = any({grab.by, grab.on} & {by, on} for grab in under_way)
    grip = _grip_for(moment.body, moment.setting.bodies[on], choice)
    if is_taken or grip is None or not all(_is_at_large(moment, each, commands[each]) for each in (by, on)):
        return None

    seizes = moment.seeds[1] + steps_for(moment.body, _CLOSING_STEPS)
    releases = seizes + steps_for(moment.body, float(np.interp(seconds, (0, 1), _HOLDING_STEPS)))
    grab = PlayedGrab(by, on, grip, seizes, releases)
    grasp = grasp_in(grab, moment.setting.bodies)
    standoff, size = float(length(grasp.stand)[0]), moment.body.skeleton.leg_length
    if abs(moment.fighters.roots.distance(by, on) - standoff) > _AT_HAND * size or not _is_open(moment, on):
        return None
    if throws > _THROWN and not grasp.lifts:
        return grab
    ahead = moment.fighters.roots.bearing(by, on)
    aside = (2 * bearing - 1) * (math.pi if grip == COLLAR else math.pi / 4)
    return replace(grab, to=_landing(moment, ahead + aside, standoff + _THROW * size))


def _grip_for(holder: Body, held: Body, choice: float) -> str | None:
    """A fighter with a weapon grabs nobody, and bare hands grab nobody who has one."""
    ours, theirs = holder.skeleton, held.skeleton
    if theirs.volume > _MOST_MASSES * ours.volume or held.actions.reaction("knock_down") is None:
        return None
    if ours.is_long:
        return JAWS if "jaw" in ours.names else None
    is_brawler = has_hands(ours) and not ours.weapon_points and ours.shield_joint is None
    if not is_brawler or theirs.is_long or theirs.weapon_points or theirs.height < _LEAST_HEIGHT * ours.height:
        return None
    return WAIST if choice < _BY_THE_WAIST else COLLAR


def _is_at_large(moment: Moment, index: int, command: Command) -> bool:
    """Whether a fighter is on its feet between two moves, with no key in sight."""
    air, cue = moment.fighters.air, command.action
    is_keyed = cue != ActionCue(seed=cue.seed) or command.notes != NO_NOTES or command.manner.is_laden
    is_keyed |= any((command.goal, command.heading, command.deadline, command.replay, command.grab, command.launches))
    is_standing = moment.fighters.actions.playing[index].action.loops and not (air.flight[index] or air.aloft[index])
    may_fall = moment.setting.weights[index] >= LEAST_FALLING_WEIGHT and abs(command.manner.fortune) < _UNDECIDED
    return is_standing and may_fall and not is_keyed


def _is_open(moment: Moment, on: int) -> bool:
    """Whether the two stand on one floor, with no wall between them."""
    ours, theirs = moment.fighters.roots.place[[moment.index, on]]
    size = moment.body.skeleton.leg_length
    return abs(ours[1] - theirs[1]) < _LEVEL_ENOUGH * size and not _is_walled(moment, theirs - ours)


def _is_walled(moment: Moment, way: Array) -> bool:
    start = moment.fighters.roots.place[moment.index] + _LEVEL_ENOUGH * moment.body.skeleton.leg_length * UP
    return bool(moment.setting.terrain.barriers.crossed(start[None], start[None] + way).any())


def _landing(moment: Moment, bearing: float, metres: float) -> tuple[float, ...] | None:
    """So far from the holder, in Blender's world. None if a wall or a drop is there."""
    root = moment.fighters.roots.place[moment.index]
    way = metres * yaw_matrix(bearing)[:, 2]
    place = root + way
    place[1] = ground_height(moment.setting.solvers[moment.index].floor, place[0], place[2], root[1])
    is_level = abs(place[1] - root[1]) < _LEVEL_ENOUGH * metres
    if not is_level or _is_walled(moment, _ROOM_TO_THROW * (place - root)):
        return None
    return tuple(axes.to_blender(place).tolist())
