"""A flyer that is keyed to hit or to seize leaves its curve between two keys, so that the blow or the grip arrives."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..body.bodies import Bodies
from ..body.capsules import closest_between
from ..body.skeleton import ROOT
from ..geometry.arrays import Array
from ..geometry.rotations import length, limited, unit
from ..planner.commands import Command, Course, PlannedHit
from ..state import GRAVITY
from ..terrain.terrain import Terrain

_HARDEST = 2.5 * GRAVITY  # the acceleration with which it leaves its curve, and comes back
_EASED = 6.0  # the peak acceleration of an eased move of 1 in a time of 1
_LOWEST = 0.25  # leg lengths between its feet and the ground
_MISS_BY = 0.6  # metres, for a near miss


def swooping_steps(strike: PlannedHit, commands: Sequence[Command]) -> range:
    """Of the attacker's `commands` for a hit's steps, those from its last key to the impact. Empty on the ground."""
    impact = min(int(strike.at) - strike.first, len(commands) - 1)
    first = impact + 1
    while first and _is_between_keys(commands[first - 1], impact - first + 2):
        first -= 1
    return range(first, impact + 1)


def _is_between_keys(command: Command, steps: int) -> bool:
    """Whether a fighter flies, with no key in so many steps."""
    return bool(command.course and command.course.is_in_the_air and command.course.due > steps)


def swoop_for(cast: Bodies, terrain: Terrain, strike: PlannedHit, points: Sequence[Array]) -> Array:
    """The move that brings the striking part to the target, given everyone's `points` at the impact."""
    own, theirs = points[strike.attacker], points[strike.target]
    attacker, target = cast[strike.attacker].skeleton, cast[strike.target].skeleton
    parts = np.array(strike.parts if strike.hit.part else target.torso)
    tip = own[strike.striking]
    ways = closest_between(theirs[parts], theirs[target.capsule_starts[parts]], tip, tip)
    gaps = length(ways)[:, 0] - target.radii[parts] - _MISS_BY * (strike.hit.reaction == "miss")
    move = unit(ways[gaps.argmin()]) * gaps.min()
    root = own[ROOT] + move
    floor = float(terrain.ground_for_body(root, own[ROOT, 1]).height) + _LOWEST * attacker.leg_length
    move[1] += 0.0 if math.isnan(floor) else max(min(floor, own[ROOT, 1]) - root[1], 0.0)
    return move


def with_swoop(commands: Sequence[Command], steps: range, aside: Array) -> list[Command]:
    """The attacker's commands, with its root `aside` from its curve on the last of the `steps`, as far as it can be."""
    last = commands[steps[-1]].course
    assert last is not None
    wanted = tuple(limited(aside, _HARDEST * min(len(steps), last.due) ** 2 / _EASED).tolist())
    changed = list(commands)
    for step in steps:
        if course := commands[step].course:
            changed[step] = replace(commands[step], course=course._replace(aside=wanted, due=steps.stop - step))
    return changed


def swooping_past(course: Course, terrain: Terrain, leg_length: float, root: Array, steps: int) -> Course:
    """The course on which a flyer passes that `root` in so many steps, unless a key comes first.

    It takes its curve for straight, so it must be asked again on each step.
    """
    if course.due <= steps:
        return course
    ground = float(terrain.ground_for_body(root, root[1]).height)
    place = np.array([root[0], np.fmax(root[1], ground + _LOWEST * leg_length), root[2]])
    aside = place - course.place - (steps - 1) * np.array(course.step)
    way_back = course.due - steps
    return course._replace(aside=tuple(limited(aside, _HARDEST * way_back**2 / _EASED).tolist()), due=steps)
