"""Plays the steps up to a hit, and plays them again with the attacker's footing changed until the swing arrives."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..world.body.actions import Playing
from ..world.body.bodies import Bodies, Body, layout_of
from ..world.body.bridge import Pose, pose_points
from ..world.body.skeleton import ROOT
from ..world.geometry.arrays import Array
from ..world.geometry.rotations import LEVEL, dot, length, smoothstep, unit, yaw_of
from ..world.motion.aiming import RootCorrection, best_correction, landed, miss_correction, strike_gap
from ..world.planner.commands import Command, PlannedHit
from ..world.rules.bodies import turn_limit, turning_size
from ..world.state import STEP_RATE, root_rotation
from ..world.terrain.terrain import Terrain
from .rollout import Rollout, Row

Commands = list[tuple[Command, ...]]

_RETRIES = 3
_WAY_IN = np.array([-5, -3.5, -2.5, -1.75, -1, 0])  # steps from an impact
_NEAR_ENOUGH = (-0.2, 0.08)  # metres of gap that the finishing pass closes with a bend that nobody sees
_NEARER = 0.15  # metres, after a try that seemed near enough and did not land
_NO_CHANGE = 0.05  # metres plus radians
_PROGRESS = 0.8  # a try that leaves more than this share of the change still to make is blocked, so it is the last


def align_hit(
    start: Rollout,
    cast: Bodies,
    terrain: Terrain,
    strike: PlannedHit,
    commands: Commands,
    before_step: Callable[[], None],
) -> tuple[Rollout, list[Row]]:
    """`commands` are those of the strike's steps. Returns the best try's rollout after them, and its rows."""
    own = strike.attacker
    pinned = [step for step, row in enumerate(commands) if row[own].goal is not None or row[own].recorded]
    free = range(max(pinned, default=-1) + 1, min(int(strike.at) - strike.first + 1, len(commands)))
    may_turn = not any(isinstance(row[own].heading, float) for row in commands[free.start :])
    attempt, needed, touched = commands, np.inf, None
    for retries in range(_RETRIES, -1, -1):
        rollout, rows = start.copy(), []
        for row in attempt:
            before_step()
            rows.append(rollout.advance(row))
        if landed([strike], rows[-1].contacts):
            touched = rollout, rows
        if not (retries and len(free) > 1 and rows[free[-1]].playing[own].action.id == strike.action.id):
            break
        correction = _correction(cast, terrain, strike, rows, may_turn)
        size = float(length(correction.shift)[0]) + abs(correction.turn)
        if not touched and strike.hit.reaction != "miss" and size < _NEARER:  # capsules are thicker than the surface
            way = rows[-1].points[strike.target][list(strike.parts)].mean(0) - rows[-1].points[own][ROOT]
            correction, size = RootCorrection(_NEARER * unit(way * LEVEL), 0.0), _NEARER
        if not _NO_CHANGE < size < (_PROGRESS * needed if touched or strike.hit.reaction == "miss" else np.inf):
            break
        needed, (shifts, turns) = size, _spread(cast[own], correction, rows, own, free)
        attempt = [
            _again(commands[step], row, cast, strike, shifts[step], turns[step])
            if step >= free.start
            else commands[step]
            for step, row in enumerate(rows)
        ]
    return touched or (rollout, rows)


def _correction(cast: Bodies, terrain: Terrain, strike: PlannedHit, rows: list[Row], may_turn: bool) -> RootCorrection:
    missing = strike.hit.reaction == "miss"
    moments = strike.at - strike.first + (np.arange(-3, 3.1, 0.25) if missing else _WAY_IN)
    swing = tuple(_between(cast, index, rows, moments) for index in range(len(cast)))
    if missing:
        return miss_correction(cast, strike, swing)
    impact, swing = tuple(points[-1] for points in swing), tuple(points[:-1] for points in swing)
    is_first = strike_gap(cast, strike, swing, cast[strike.target].skeleton.flesh).min() > 0.02
    if is_first and _NEAR_ENOUGH[0] < strike_gap(cast, strike, impact) < _NEAR_ENOUGH[1]:
        return RootCorrection(np.zeros(3), 0.0)
    return best_correction(cast, strike, terrain, impact, may_turn, swing)


def _between(cast: Bodies, index: int, rows: list[Row], moments: Array) -> Array:
    """The body's points at fractional row numbers, as the finishing pass will interpolate them."""
    pose = Pose.stacked([row.poses[index] for row in rows])
    return pose_points(cast[index].skeleton, pose.resampled(np.clip(moments, 0, len(rows) - 1)))


def _spread(body: Body, correction: RootCorrection, rows: list[Row], own: int, free: range) -> tuple[Array, Array]:
    """Each step's shift (N, 3) and turn (N,): as much of the footing as the body's speed allows, eased in and out."""
    steps, roots = np.arange(len(rows)), np.array([row.points[own][ROOT] for row in rows])
    bell = np.where(np.isin(steps, free), np.sin(np.pi * (steps - free.start + 0.5) / len(free)), 0.0)
    spare = body.actions.top_speed / STEP_RATE - dot(np.diff(roots, axis=0, prepend=roots[:1]), unit(correction.shift))
    # Ground is better made up on the way there than during the swing.
    room = bell * np.maximum(spare[:, 0], 0) * [1.0 if row.playing[own].action.loops else 0.5 for row in rows]
    shifts = np.cumsum(room)[:, None] * correction.shift / max(room.sum(), length(correction.shift)[0], 1e-9)
    most = turn_limit(turning_size(body)) * len(free) / 1.5
    return shifts, smoothstep((steps - free.start + 1) / len(free)) * np.clip(correction.turn, -most, most)


def _again(
    commands: tuple[Command, ...], row: Row, cast: Bodies, strike: PlannedHit, shift: Array, turn: float
) -> tuple[Command, ...]:
    """The attacker's root goes where it went, plus the change. The target does exactly what it did."""
    again = []
    for body, command in enumerate(commands):
        goal, yaw = row.points[body][ROOT], float(yaw_of(root_rotation(row.state, body, layout_of(cast))))
        exact = command.goal is not None and command.steps == 1
        tracked = replace(command, goal=goal, heading=yaw, standoff=None, steps=1, turn_share=1.0, exact=exact)
        if body == strike.attacker:
            again.append(replace(tracked, goal=goal + shift, heading=yaw + float(turn), errand=True))
        else:
            again.append(
                command if command.recorded or body != strike.target else _repeating(tracked, row.playing[body])
            )
    return tuple(again)


def _repeating(command: Command, playing: Playing) -> Command:
    """A reaction is left to the contact, which the next try may not have."""
    reacting = playing.action.role in ("reaction", "fall") and not command.held
    return command if reacting or command.if_struck else replace(command, start=playing)
