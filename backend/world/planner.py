"""Turns keys into one command per step and body. Only the planner looks ahead."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..errors import ChoreographyError, TerrainError, suggest
from . import axes
from .actions import Action, Playing
from .cast import Body, Cast
from .choreography import OPPONENT, TRAVEL, Choreography, Hit, PathKey
from .clearing import default_starts
from .paths import path_positions, pinned_spans, place
from .rotations import Array, bearing, smoothstep
from .state import BODIES, STEP_RATE
from .terrain import Terrain

LOOK_AHEAD = 3 * STEP_RATE  # steps before a hit or a first path key in which the body may set off for it
_TURN_STEPS = 14  # before a keyed heading, in which the body turns to it from some other kind
_GUARD_STEPS = 8  # either side of a guarded hit
_MISS_BY = 1.0  # metres


@dataclass(frozen=True)
class Command:
    """Overrides for one body on one step. The default leaves everything to the model."""

    start: Playing | None = None  # an action to begin
    held: bool = False  # a keyed action is playing, so the model does not choose
    release: bool = False  # the model chooses now, even in the middle of a one-shot
    goal: Array | None = None  # where the root must be `steps` from now; a height other than NaN picks the layer
    standoff: float | None = None  # instead of a goal: metres from the opponent
    steps: int = 1
    heading: float | str | None = None  # radians, TRAVEL or OPPONENT
    turn_share: float = 1.0  # of the remaining turn to a heading in radians, to make on this step


@dataclass(frozen=True)
class Plan:
    roots: Array  # (2, 3) before the first step
    yaws: Array  # (2,)
    commands: list[tuple[Command, ...]]  # per step and body


def plan(choreography: Choreography, cast: Cast, terrain: Terrain) -> Plan:
    columns = []
    for body, track in zip(cast, choreography.tracks, strict=True):
        commands = _action_commands(choreography, body, _cues(choreography, cast, body))
        for hit in choreography.hits:
            if hit.by == body.name:
                _close_in(commands, choreography, cast, hit)
        free_from = 0
        for span in pinned_spans(track.path):
            _check_on_ground(terrain, body, span)
            free_from = _follow(commands, choreography, span, free_from)
        columns.append(commands)
    return Plan(*_starts(choreography, terrain), list(zip(*columns, strict=True)))


def attack_of(hit: Hit, cast: Cast) -> Action:
    """The hit's action, once the hit is known to make sense for these bodies."""
    attacker, target = (cast[index] for index in sides_of(hit))
    action = attacker.actions.find(hit.action, f", hit on frame {hit.frame}")
    if action.impact is None:
        attacks = ", ".join(attack.name for attack in attacker.actions.with_role("attack"))
        raise ChoreographyError(f"hit on frame {hit.frame}: {action.name!r} is no attack; choose one of: {attacks}")
    parts = target.skeleton.names[1:]
    if hit.part is not None and hit.part not in parts:
        problem = f"the {target.name} has no joint {hit.part!r}"
        raise ChoreographyError(f"hit on frame {hit.frame}: {problem}; {suggest(hit.part, parts)}")
    return action


def sides_of(hit: Hit) -> tuple[int, int]:
    """The attacker's and the target's body numbers."""
    return BODIES.index(hit.by), 1 - BODIES.index(hit.by)


Cues = dict[int, Playing | None]  # step to the action that begins there; None frees the body


def _cues(choreography: Choreography, cast: Cast, body: Body) -> Cues:
    cues: Cues = {}
    for hit in choreography.hits:
        step, start = _wind_up(choreography, cast, hit)
        struck = math.floor(choreography.step_at(hit.frame))
        if hit.by == body.name:
            cues[step] = start
        elif hit.reaction == "guard" and (guards := body.actions.with_role("guard")):
            cues[struck - _GUARD_STEPS], cues[struck + _GUARD_STEPS] = Playing(guards[0]), None
        elif hit.reaction == "flinch" and (reactions := body.actions.with_role("reaction")):
            cues[struck + 1] = Playing(reactions[0])
        elif hit.reaction not in (None, "miss"):
            raise ChoreographyError(
                f"hit on frame {hit.frame}: the {body.name} cannot {hit.reaction}; remove the reaction"
            )
    for key in getattr(choreography, body.name).actions:
        action = body.actions.keyed(key.action, f", frame {key.frame}")
        cues[math.floor(choreography.step_at(key.frame))] = Playing(action, speed=key.speed) if action else None
    return cues


def _wind_up(choreography: Choreography, cast: Cast, hit: Hit) -> tuple[int, Playing]:
    """The step on which a hit's attack begins, a fraction of a step into it so that the impact is on its frame."""
    action = attack_of(hit, cast)
    assert action.impact is not None
    steps = action.seconds * STEP_RATE
    begins = choreography.step_at(hit.frame) - action.impact.progress * steps
    return math.ceil(begins), Playing(action, (math.ceil(begins) - begins) / steps)


def _action_commands(choreography: Choreography, body: Body, cues: Cues) -> list[Command]:
    earlier = [step for step in cues if step < 0]
    keyed = cues[max(earlier)] if earlier else None
    if keyed:
        # A key before the range is already under way on the first frame.
        progress = keyed.progress - max(earlier) * keyed.speed / (keyed.action.seconds * STEP_RATE)
        if keyed.action.loops or progress < 1 or keyed.action.role == "death":
            cues = {0: replace(keyed, progress=progress % 1 if keyed.action.loops else min(progress, 1.0)), **cues}
    commands, keyed = [], None
    for step in range(choreography.steps):
        if step in cues:
            keyed = cues[step]
            commands.append(Command(start=keyed, held=keyed is not None, release=keyed is None))
        else:
            keyed = keyed.advanced(0.0) if keyed and not keyed.finished else None
            commands.append(Command(held=keyed is not None))
    return commands


def _close_in(commands: list[Command], choreography: Choreography, cast: Cast, hit: Hit) -> None:
    begins, start = _wind_up(choreography, cast, hit)
    standoff = start.action.range + _MISS_BY * (hit.reaction == "miss")
    first = math.ceil(choreography.step_at(hit.frame)) - LOOK_AHEAD
    for step in range(max(first, 0), min(begins, len(commands))):
        if commands[step].standoff is None:
            commands[step] = replace(commands[step], standoff=standoff, steps=begins - step, heading=OPPONENT)


def _follow(commands: list[Command], choreography: Choreography, span: list[PathKey], free_from: int) -> int:
    """Pin the root along one span of keys, after travelling to the first. Returns the first step after it."""
    at = [choreography.step_at(key.frame) for key in span]
    first, last = math.floor(at[0]), math.ceil(at[-1])
    early = max(math.ceil(at[0]) - LOOK_AHEAD, min(free_from, first), 0)
    steps = np.arange(early, min(last + 1, len(commands)))
    plan = path_positions(span, np.array([choreography.frame_at(step) for step in steps]))
    layers = {math.floor(step): place(key.at)[1] for step, key in zip(at, span, strict=True)}
    for step, (x, z) in zip(steps.tolist(), plan, strict=True):
        heading, share = _heading(span, at, step)
        goal = np.array([x, layers.get(step, np.nan), z])
        remaining = max(first - step, 0) + 1
        commands[step] = replace(
            commands[step], goal=goal, standoff=None, steps=remaining, heading=heading, turn_share=share
        )
    return last + 1


def _heading(span: list[PathKey], at: list[float], step: int) -> tuple[float | str, float]:
    """The heading to turn towards on a step, and the share of the remaining turn to make."""
    arrivals = [math.floor(position) for position in at]
    index = next((i for i, arrival in enumerate(arrivals) if step <= arrival), len(span) - 1)
    key, previous = span[index], span[index - 1].heading if index else TRAVEL
    if isinstance(key.heading, str):
        return key.heading, 1.0
    begins = arrivals[index] - _TURN_STEPS
    if index:
        begins = max(begins, arrivals[index - 1]) if isinstance(previous, str) else arrivals[index - 1]
    if step <= begins and step < arrivals[index]:
        return previous, 1.0
    before, now = (smoothstep((s - begins) / max(arrivals[index] - begins, 1)) for s in (step - 1, step))
    return math.radians(key.heading), 1.0 if step >= arrivals[index] else float((now - before) / (1 - before))


def _check_on_ground(terrain: Terrain, body: Body, span: list[PathKey]) -> None:
    for key in span:
        if math.isnan(terrain.lowest_floor(place(key.at))):
            raise TerrainError(f"{body.name}, frame {key.frame}: {_no_ground(key.at)}; move the key onto the terrain")


def _starts(choreography: Choreography, terrain: Terrain) -> tuple[Array, Array]:
    roots, headings = [], []
    needed = any(track.start.at is None for track in choreography.tracks)
    defaults = axes.to_blender(default_starts(terrain if needed else Terrain.flat()))[:, :2]
    for name, track, default in zip(BODIES, choreography.tracks, defaults, strict=True):
        at, heading = track.start.at or tuple(default), track.start.heading
        for span in pinned_spans(track.path):
            if span[0].frame <= choreography.frames[0] <= span[-1].frame:
                at, heading = _start_on_path(span, choreography.frames[0], at, heading)
        root = place(at)
        root[1] = terrain.lowest_floor(root) if math.isnan(root[1]) else terrain.ground(root, root[1]).height
        if math.isnan(root[1]):
            raise TerrainError(f"{name}, start: {_no_ground(at)}; move the start onto the terrain")
        roots.append(root)
        headings.append(heading)
    facing = [float(bearing(other - own)) for own, other in pairwise([*roots, roots[0]])]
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
