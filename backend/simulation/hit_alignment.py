"""Plays the steps up to a hit, and plays them again with the attacker's footing changed until the swing arrives."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..world.body.actions.playing import Playing
from ..world.body.bodies import Bodies, Body, layout_of
from ..world.body.bridge import Pose, pose_points
from ..world.body.skeleton import ROOT
from ..world.body.turning import turn_limit, turning_size
from ..world.contacts.aiming import RootCorrection, best_correction, landed, miss_correction, strike_gap
from ..world.geometry.arrays import Array
from ..world.geometry.rotations import LEVEL, dot, length, smoothstep, unit, yaw_of
from ..world.planner.commands import Command, Goal, Heading, PlannedHit
from ..world.state import STEP_RATE, root_rotation
from ..world.terrain.terrain import Terrain
from ..world.wings.swoops import swoop_for, swooping_steps, with_swoop
from .rollout import Rollout, Row

Commands = list[tuple[Command, ...]]  # by step and fighter

_RETRIES = 3
_WAY_IN = np.array([-5, -3.5, -2.5, -1.75, -1, 0])  # steps from an impact, at which a swing is looked at
_WHOLE_SWING = np.arange(-3, 3.1, 0.25)  # the same for one that must miss
_UNTOUCHED = 0.02  # metres of gap on the way in
_DEEPEST = -0.2  # metres of gap at the impact, from which
_WIDEST = 0.08  # and up to which the finish lands it with a bend that nobody sees
_NEARER = 0.15  # metres, after a try that seemed near enough and did not land
_NEAR_IN_THE_AIR = 0.06  # leg lengths of gap, that a flyer leaves to the finish
_NO_CHANGE = 0.05  # metres plus radians
_PROGRESS = 0.8  # a try that leaves more than this share of the change still to make is blocked, so it is the last
_IN_THE_SWING = 0.5  # how readily ground is made up during the attack, against 1 on the way there
_PEAK_OF_EASING = 1.5  # the fastest that an eased turn goes, over its mean


def align_hit(
    start: Rollout,
    cast: Bodies,
    terrain: Terrain,
    strike: PlannedHit,
    commands: Commands,
    before_step: Callable[[], None],
) -> tuple[Rollout, list[Row]]:
    """Play the `commands` of a strike's steps, a few times if need be.

    Returns the rollout after them and their rows: of the last try that landed, or else of the last try.
    """
    own = strike.attacker
    if swooping_steps(strike, [row[own] for row in commands]):
        return _align_swoop(start, cast, terrain, strike, commands, before_step)
    free = _free_steps(strike, commands)
    may_turn = not any(row[own].has_fixed_heading for row in commands[free.start :])
    attempt = commands
    last_size = np.inf
    best = None
    for retries_left in range(_RETRIES, -1, -1):
        rollout, rows = _try(start, attempt, before_step)
        if landed([strike], rows[-1].contacts):
            best = rollout, rows
        if not retries_left or len(free) < 2 or rows[free[-1]].playing[own].action.id != strike.action.id:
            break
        has_not_landed = best is None and strike.hit.reaction != "miss"
        correction = _correction(cast, terrain, strike, rows, may_turn)
        if has_not_landed and _size_of(correction) < _NEARER:  # capsules are thicker than the surface
            correction = _nearer(strike, rows[-1])
        size = _size_of(correction)
        is_blocked = not has_not_landed and size >= _PROGRESS * last_size
        if size <= _NO_CHANGE or is_blocked:
            break
        last_size = size
        shifts, turns = _spread(cast[own], correction, rows, own, free)
        attempt = commands[: free.start]
        for step in range(free.start, len(rows)):
            attempt.append(_again(commands[step], rows[step], cast, strike, shifts[step], turns[step]))
    return best or (rollout, rows)


def _align_swoop(
    start: Rollout,
    cast: Bodies,
    terrain: Terrain,
    strike: PlannedHit,
    commands: Commands,
    before_step: Callable[[], None],
) -> tuple[Rollout, list[Row]]:
    """As `align_hit`, for an attacker in the air. Each try bends its course by what the last one has missed by."""
    own, impact = strike.attacker, np.array([strike.at - strike.first])
    courses = [row[own] for row in commands]
    steps, aside = swooping_steps(strike, courses), np.zeros(3)
    rollout, rows = _try(start, commands, before_step)
    for _ in range(_RETRIES):
        points = [_points_between(body, index, rows, impact)[0] for index, body in enumerate(cast)]
        move = swoop_for(cast, terrain, strike, points)
        if length(move)[0] < _NEAR_IN_THE_AIR * cast[own].skeleton.leg_length:
            break
        aside += move
        attempt = []
        for planned, row, swooping in zip(commands, rows, with_swoop(courses, steps, aside), strict=True):
            again = _again(planned, row, cast, strike, np.zeros(3), 0.0)
            attempt.append((*again[:own], swooping, *again[own + 1 :]))
        rollout, rows = _try(start, attempt, before_step)
    return rollout, rows


def _free_steps(strike: PlannedHit, commands: Commands) -> range:
    """Those of the strike's steps, counted from 0, that lie between the attacker's last path or lock and the impact."""
    own = [row[strike.attacker] for row in commands]
    last_pinned = max((step for step, each in enumerate(own) if each.has_place or each.replay), default=-1)
    return range(last_pinned + 1, min(int(strike.at) - strike.first + 1, len(commands)))


def _try(start: Rollout, commands: Commands, before_step: Callable[[], None]) -> tuple[Rollout, list[Row]]:
    """Play the commands on a copy of the rollout."""
    rollout = start.copy()
    rows = []
    for row in commands:
        before_step()
        rows.append(rollout.advance(row))
    return rollout, rows


def _size_of(correction: RootCorrection) -> float:
    """Metres plus radians."""
    return float(length(correction.shift)[0]) + abs(correction.turn)


def _nearer(strike: PlannedHit, row: Row) -> RootCorrection:
    """A small step towards the parts that are to be struck."""
    way = row.points[strike.target][list(strike.parts)].mean(0) - row.points[strike.attacker][ROOT]
    return RootCorrection(_NEARER * unit(way * LEVEL), 0.0)


def _correction(cast: Bodies, terrain: Terrain, strike: PlannedHit, rows: list[Row], may_turn: bool) -> RootCorrection:
    """How the attacker's root should differ at the impact from how it was in these rows."""
    must_miss = strike.hit.reaction == "miss"
    moments = strike.at - strike.first + (_WHOLE_SWING if must_miss else _WAY_IN)
    swing = [_points_between(cast[index], index, rows, moments) for index in range(len(cast))]
    if must_miss:
        return miss_correction(cast, strike, swing)
    impact = [points[-1] for points in swing]
    way_in = [points[:-1] for points in swing]
    touches_nothing_sooner = strike_gap(cast, strike, way_in, cast[strike.target].skeleton.flesh).min() > _UNTOUCHED
    if touches_nothing_sooner and _DEEPEST < strike_gap(cast, strike, impact) < _WIDEST:
        return RootCorrection(np.zeros(3), 0.0)
    return best_correction(cast, strike, terrain, impact, may_turn, way_in)


def _points_between(body: Body, index: int, rows: list[Row], moments: Array) -> Array:
    """A fighter's points at fractional row numbers."""
    poses = Pose.stacked([row.poses[index] for row in rows])
    return pose_points(body.skeleton, poses.resampled(np.clip(moments, 0, len(rows) - 1)))


def _spread(body: Body, correction: RootCorrection, rows: list[Row], own: int, free: range) -> tuple[Array, Array]:
    """Each step's shift (N, 3) and turn (N,): as much of the correction as its speed allows, eased in and out."""
    steps = np.arange(len(rows))
    roots = np.array([row.points[own][ROOT] for row in rows])
    bell = np.where(np.isin(steps, free), np.sin(np.pi * (steps - free.start + 0.5) / len(free)), 0.0)
    speeds = dot(np.diff(roots, axis=0, prepend=roots[:1]), unit(correction.shift))[:, 0]
    spare = np.maximum(body.actions.top_speed / STEP_RATE - speeds, 0)
    playing = [row.playing[own] for row in rows]
    room = bell * spare * [1.0 if now.action.loops else _IN_THE_SWING * now.unheld for now in playing]
    shifts = np.cumsum(room)[:, None] * correction.shift / max(room.sum(), length(correction.shift)[0], 1e-9)
    most = turn_limit(turning_size(body)) * len(free) / _PEAK_OF_EASING
    return shifts, smoothstep((steps - free.start + 1) / len(free)) * np.clip(correction.turn, -most, most)


def _again(
    commands: tuple[Command, ...], row: Row, cast: Bodies, strike: PlannedHit, shift: Array, turn: float
) -> tuple[Command, ...]:
    """A step's commands for the next try. The attacker goes where it went plus a change, and the target as it did."""
    again = list(commands)
    for index in (strike.attacker, strike.target):
        command, place = commands[index], row.points[index][ROOT]
        yaw = float(yaw_of(root_rotation(row.state, index, layout_of(cast))))
        is_on_path = isinstance(command.goal, Goal) and command.goal.steps == 1
        if index == strike.attacker:
            goal = Goal.on(place + shift)._replace(exact=is_on_path, must_walk=True)
            again[index] = replace(command, goal=goal, heading=Heading(yaw + float(turn)))
        elif not command.replay:
            goal = Goal.on(place)._replace(exact=is_on_path, must_walk=command.must_walk)
            again[index] = _repeating(replace(command, goal=goal, heading=Heading(yaw)), row.playing[index])
    return tuple(again)


def _repeating(command: Command, playing: Playing) -> Command:
    """The command that plays this very step of an action again. A reaction is left to the next try's own contact."""
    is_reacting = playing.action.role in ("reaction", "fall") and not command.action.held
    if is_reacting or command.action.if_struck:
        return command
    return replace(command, action=command.action._replace(start=playing))
