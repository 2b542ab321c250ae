"""Turns keys into one command per step and body. Only the planner looks ahead."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...errors import TerrainError
from ..body.actions import Playing
from ..body.bodies import Bodies, Body
from ..body.skeleton import ROOT
from ..choreography.choreography import (
    BOTH,
    NEAREST,
    OPPONENT,
    TRAVEL,
    UNPINNED,
    Choreography,
    HeadingKey,
    PathKey,
    Track,
)
from ..choreography.paths import path_positions, pinned_spans, place
from ..geometry import axes
from ..geometry.arrays import Array
from ..geometry.rotations import bearing, length, turn_share
from ..rules.bodies import turning_size, turning_steps
from ..state import STEP_RATE
from ..terrain.start_place import default_starts, team_starts
from ..terrain.terrain import Terrain
from .commands import LOOK_AHEAD, Command, LockedSpan, Plan, PlannedHit
from .hits import Cues, hit_cues, last_before, plan_hits, prepare, reaction_step, steps_after
from .locks import Sources, lock_body
from .loops import OPENING, plan_loop
from .notes import plan_notes

# Most steps share these, which makes a plan quick to build and to compare on Blender's main thread.
_FREE, _HELD = Command(), Command(held=True)


def plan(choreography: Choreography, cast: Bodies, terrain: Terrain, sources: Sources | None = None) -> Plan:
    """`sources` are the locks' takes. Each layer overrules the last: actions, hits, paths, notes, locks."""
    columns, strikes = [], plan_hits(choreography, cast)
    locked: list[LockedSpan] = []
    for index, (body, track) in enumerate(zip(cast, choreography.tracks, strict=True)):
        commands = _action_commands(choreography, cues := keyed_cues(choreography, cast, body))
        _reroll(commands, choreography, body)
        _aim_at_targets(commands, choreography, track)
        _await_blows(commands, choreography, strikes, index)
        for strike in strikes:
            prepare(commands, choreography, cast, strike, index)
        free_from, landed = 0, steps_after(strikes, index)
        for span in pinned_spans(track.path):
            _check_on_ground(terrain, body, span)
            earlier = last_before(landed, choreography.step_at(span[0].frame))
            free_from = _follow(commands, choreography, body, span, max(free_from, earlier))
        for turns in pinned_spans(track.headings):
            _face(commands, choreography, body, turns)
        plan_notes(commands, choreography, cast, index, terrain)
        if choreography.loop and sources and OPENING in sources:
            plan_loop(commands, choreography, body, index, sources[OPENING])
        if body.reads_ahead:
            _announce(commands, cues)
        locked += lock_body(commands, choreography, cast, index, sources or {}, strikes)
        columns.append(commands)
    rows = list(zip(*columns, strict=True))
    return Plan(*start_places(choreography, terrain, rows[0], cast), rows, strikes, tuple(locked))


def keyed_cues(choreography: Choreography, cast: Bodies, body: Body) -> Cues:
    cues = hit_cues(choreography, cast, body)
    for key in choreography.tracks[choreography.names.index(body.name)].actions:
        action, at = body.actions.keyed(key.action, f", frame {key.frame}"), choreography.step_at(key.frame)
        cues[math.floor(at)] = Playing(action, speed=key.speed, delay=at % 1) if action else None
    return cues


def _action_commands(choreography: Choreography, cues: Cues) -> list[Command]:
    earlier = _last_before_start(cues)
    keyed = cues[earlier] if earlier else None
    if earlier and keyed:
        # A key before the range is already under way on the first frame.
        progress = keyed.progress - (earlier + keyed.delay) * keyed.speed / (keyed.action.seconds * STEP_RATE)
        if keyed.action.loops or progress < 1 or keyed.action.role == "death":
            cues = {
                0: replace(keyed, progress=progress % 1 if keyed.action.loops else min(progress, 1.0), delay=0.0),
                **cues,
            }
    commands, keyed = [], None
    for step in range(choreography.steps):
        if step in cues:
            keyed = cues[step]
            loop = keyed.action if keyed and keyed.action.loops else None
            commands.append(Command(start=keyed, held=keyed is not None, release=keyed is None, loop=loop))
        elif keyed and keyed.action.loops:
            commands.append(commands[-1] if commands[-1].start is None else Command(held=True, loop=keyed.action))
        else:
            keyed = keyed.advanced(0.0) if keyed and not keyed.finished else None
            commands.append(_HELD if keyed else _FREE)
    for step, cue in cues.items():
        if cue and cue.action.role in ("reaction", "fall") and 0 < step < len(commands):
            commands[step - 1] = replace(commands[step - 1], yields=True)
    return commands


def _last_before_start(cues: Cues) -> int | None:
    """The step of the last cue before step 0 that plays. After a death, only a get-up does."""
    last, is_dead = None, False
    for step in sorted(step for step in cues if step < 0):
        cue = cues[step]
        role = cue.action.role if cue else None
        if not is_dead or role == "rise":
            last, is_dead = step, role == "death"
    return last


def _aim_at_targets(commands: list[Command], choreography: Choreography, track: Track) -> None:
    firsts = [max(math.floor(choreography.step_at(key.frame)), 0) for key in track.targets]
    for key, first, end in zip(track.targets, firsts, [*firsts[1:], len(commands)], strict=False):
        for step in range(first, min(end, len(commands)) if key.target != NEAREST else 0):
            commands[step] = replace(commands[step], target=choreography.names.index(key.target))


def _await_blows(commands: list[Command], choreography: Choreography, strikes: Sequence[PlannedHit], body: int) -> None:
    keyed = {math.floor(choreography.step_at(key.frame)) for key in choreography.tracks[body].actions}
    taken = (each for each in strikes if (each.attacker if each.hit.reaction == "parry" else each.target) == body)
    for first in (reaction_step(choreography, each.hit) for each in taken):
        start = commands[first].start if first < len(commands) and first not in keyed else None
        for step in range(first, len(commands)) if start and start.action.role in ("reaction", "fall", "death") else ():
            if step > first and (commands[step].start or not commands[step].held):
                break
            commands[step] = replace(commands[step], if_struck=True)


def _announce(commands: list[Command], cues: Cues) -> None:
    for begins, keyed in sorted((step, cue.action.id) for step, cue in cues.items() if cue):
        for step in range(max(begins - LOOK_AHEAD + 1, 0), min(begins + 1, len(commands))):
            commands[step] = replace(commands[step], upcoming=(*commands[step].upcoming, keyed))


def _reroll(commands: list[Command], choreography: Choreography, body: Body) -> None:
    for reroll in (reroll for reroll in choreography.rerolls if reroll.body in (BOTH, body.name)):
        first, last = (choreography.step_at(frame) for frame in reroll.frames)
        # Starting after the frame's own step, since the frames before it are interpolated towards that step.
        for step in range(max(math.ceil(first) + (first > 0), 0), min(math.floor(last) + 1, len(commands))):
            commands[step] = replace(commands[step], seed=reroll.seed)


def _follow(
    commands: list[Command], choreography: Choreography, body: Body, span: list[PathKey], free_from: int
) -> int:
    """Pin the root along one span of keys, after travelling to the first. Returns the first step after it."""
    at = [choreography.step_at(key.frame) for key in span]
    first, last = math.floor(at[0]), math.ceil(at[-1])
    early = max(math.ceil(at[0]) - LOOK_AHEAD, min(free_from, first), 0)
    steps = np.arange(early, min(last + 1, len(commands)))
    timed, per_step = _on_the_clock(choreography, span), choreography.fps / STEP_RATE
    plan = path_positions(timed, choreography.frames[0] + steps * choreography.fps / STEP_RATE)
    [(ahead_x, ahead_z)] = np.diff(path_positions(timed, timed[0].frame + per_step * np.arange(2.0)), axis=0)
    arrival = np.array([ahead_x, 0.0, ahead_z])
    arrivals = [math.floor(step) for step in at]
    layers = {step: place(key.at)[1] for step, key in zip(arrivals, span, strict=True)}
    for step, (x, z) in zip(steps.tolist(), plan, strict=True):
        heading, share = _heading(span, arrivals, step, body, TRAVEL)
        # The first key usually lies between steps, so the step before it is that much short of it.
        goal = np.array([x, layers.get(step, np.nan), z]) - arrival * (at[0] - first) * (step <= first)
        commands[step] = replace(
            commands[step],
            goal=goal,
            standoff=None,
            steps=max(first - step, 0) + 1,
            heading=heading,
            turn_share=share,
            arrival=arrival if step < first else _opening_speed(plan) if step == 0 else None,
            errand=False,
        )
    return last + 1


def _opening_speed(places: Array) -> Array:
    """Metres a step, of a path that is under way as the fight begins."""
    x, z = places[min(1, len(places) - 1)] - places[0]
    return np.array([x, 0.0, z])


def _on_the_clock(choreography: Choreography, span: list[PathKey]) -> list[PathKey]:
    """A path stands still with the fight. Of keys within one standstill, the last counts."""
    timed: dict[Any, PathKey] = {round(choreography.clock_at(key.frame), 6): key for key in span}
    return [key if key.frame == frame else replace(key, frame=frame) for frame, key in timed.items()]


def _face(commands: list[Command], choreography: Choreography, body: Body, span: list[HeadingKey]) -> None:
    at = [choreography.step_at(key.frame) for key in span]
    arrivals = [math.floor(step) for step in at]
    first = arrivals[0] - turning_steps(turning_size(body)) + 1
    for step in range(max(first, 0), min(math.ceil(at[-1]) + 1, len(commands))):
        heading, share = _heading(span, arrivals, step, body, UNPINNED)
        commands[step] = replace(commands[step], heading=heading, turn_share=share)


def _heading(
    span: Sequence[PathKey | HeadingKey], arrivals: list[int], step: int, body: Body, initial: str
) -> tuple[float | str | None, float]:
    """The heading to turn towards on a step, and the share of the remaining turn to make."""
    index = min(bisect_left(arrivals, step), len(span) - 1)
    heading, previous = span[index].heading, span[index - 1].heading if index else initial
    if not isinstance(heading, str):
        begins = arrivals[index] - turning_steps(turning_size(body))
        if index:
            begins = max(begins, arrivals[index - 1]) if isinstance(previous, str) else arrivals[index - 1]
        if step > begins or step >= arrivals[index]:
            return math.radians(heading), turn_share(step, begins, arrivals[index])
        heading = previous
    return None if heading == UNPINNED else heading, 1.0


def _check_on_ground(terrain: Terrain, body: Body, span: list[PathKey]) -> None:
    for key in span:
        if math.isnan(terrain.lowest_floor(place(key.at))):
            raise TerrainError(f"{body.name}, frame {key.frame}: {_no_ground(key.at)}; move the key onto the terrain")


def start_places(
    choreography: Choreography, terrain: Terrain, opening: tuple[Command, ...] = (), cast: Bodies = ()
) -> tuple[Array, Array]:
    """The roots (N, 3) and yaws (N,). A lock or a heading in the `opening` step's commands overrules a start."""
    roots: list[Array] = []
    headings: list[float | None] = []
    needed = any(track.start.at is None for track in choreography.tracks)
    teams, girths = choreography.teams, [body.skeleton.girth for body in cast] or [1.0] * len(choreography.names)
    middle = default_starts(terrain if needed else Terrain.flat()).mean(0)
    defaults = axes.to_blender(middle + team_starts(teams, girths))[:, :2]
    fighters = zip(choreography.names, choreography.tracks, defaults, opening or [_FREE] * len(teams), strict=True)
    for name, track, default, command in fighters:
        if command.recorded:
            roots.append(command.recorded.points[ROOT])
            headings.append(math.degrees(command.recorded.yaw))
            continue
        at, heading = track.start.at or tuple(default), track.start.heading
        for span in pinned_spans(track.path):
            if span[0].frame <= choreography.frames[0] <= span[-1].frame:
                at, heading = _start_on_path(span, choreography.frames[0], at, heading)
        if isinstance(command.heading, float) and command.turn_share == 1:
            heading = math.degrees(command.heading)
        root = place(at)
        root[1] = terrain.lowest_floor(root) if math.isnan(root[1]) else terrain.ground(root, root[1]).height
        if math.isnan(root[1]):
            raise TerrainError(f"{name}, start: {_no_ground(at)}; move the start onto the terrain")
        roots.append(root)
        headings.append(heading)
    facing = []
    for own, team in zip(roots, teams, strict=True):
        enemies = [other - own for other, theirs in zip(roots, teams, strict=True) if theirs != team]
        facing.append(float(bearing(min(enemies, key=lambda way: length(way)[0]))) if enemies else 0.0)
    return np.array(roots), np.array(
        [f if h is None else math.radians(h) for f, h in zip(facing, headings, strict=True)]
    )


def _start_on_path(
    span: list[PathKey], frame: int, at: tuple[float, ...], heading: float | None
) -> tuple[tuple[float, ...], float | None]:
    """A path that is already in force on the first frame overrules the start."""
    key = [key for key in span if key.frame <= frame][-1]
    here, ahead = path_positions(span, np.array([frame, frame + 1.0]))
    if key.heading == OPPONENT:
        heading = None
    elif not isinstance(key.heading, str):
        heading = key.heading
    elif np.abs(ahead - here).max() > 1e-6:
        heading = math.degrees(math.atan2(*(ahead - here)))
    x, y, _ = axes.to_blender([here[0], 0.0, here[1]])
    return (x, y, *(key.at[2:] or at[2:])), heading


def _no_ground(at: tuple[float, ...]) -> str:
    return f"there is no ground at ({at[0]:.1f}, {at[1]:.1f})"
