"""Plans action keys, and the keys that bear on a fighter's choices: targets and rerolls."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ..body.actions.playing import Playing
from ..body.bodies import Bodies, Body
from ..choreography.choreography import BOTH, NEAREST, Choreography, Track
from ..state import STEP_RATE
from .commands import FREE, HELD, LOOK_AHEAD, ActionCue, Command, PlannedHit
from .editing import change_cue, steps_within
from .hits import Cues, hit_cues, reaction_step


def keyed_cues(choreography: Choreography, cast: Bodies, body: Body) -> Cues:
    """The actions that a fighter's hits and action keys begin, by step. A key wins over a hit on the same step."""
    cues = hit_cues(choreography, cast, body)
    for key in choreography.tracks[choreography.names.index(body.name)].actions:
        action = body.actions.keyed(key.action, f", frame {key.frame}")
        at = choreography.step_at(key.frame)
        cues[math.floor(at)] = Playing(action, speed=key.speed, delay=at % 1) if action else None
    return cues


def action_commands(choreography: Choreography, cues: Cues) -> list[Command]:
    """A fighter's commands for all steps, with nothing in them yet but its actions.

    Most steps share one object, which makes a plan quick to build and to compare on Blender's main thread.
    """
    if under_way := _under_way(cues):
        cues = {0: under_way, **cues}
    commands: list[Command] = []
    keyed, looping = None, FREE
    for step in range(choreography.steps):
        if step in cues:
            keyed = cues[step]
            loop = keyed.action if keyed and keyed.action.loops else None
            looping = Command(ActionCue(held=True, loop=loop))
            commands.append(Command(ActionCue(start=keyed, held=keyed is not None, release=keyed is None, loop=loop)))
        elif keyed and keyed.action.loops:
            commands.append(looping)
        else:
            keyed = keyed.advanced(0.0) if keyed and not keyed.finished else None
            commands.append(HELD if keyed else FREE)
    for step, cue in cues.items():
        if cue and cue.action.role in ("reaction", "fall") and 0 < step < len(commands):
            change_cue(commands, step - 1, yields=True)
    return commands


def _under_way(cues: Cues) -> Playing | None:
    """The action that a key before the range still has playing on step 0. After a death, only a get-up plays."""
    began, keyed = 0, None
    for step in sorted(step for step in cues if step < 0):
        cue = cues[step]
        is_dead = keyed is not None and keyed.action.role == "death"
        if not is_dead or (cue and cue.action.role == "rise"):
            began, keyed = step, cue
    if keyed is None:
        return None
    if keyed.hold or keyed.phases:
        return _played_on(keyed, -began)
    progress = keyed.progress - (began + keyed.delay) * keyed.speed / (keyed.action.seconds * STEP_RATE)
    if keyed.action.loops:
        return replace(keyed, progress=progress % 1, delay=0.0)
    if progress < 1 or keyed.action.role == "death":
        return replace(keyed, progress=min(progress, 1.0), delay=0.0)
    return None


def _played_on(attack: Playing, steps: int) -> Playing | None:
    """An attack whose speed changes, so many steps later. None if it has ended by then."""
    for _ in range(steps):
        if attack.finished:
            return None
        attack = attack.advanced(0.0)
    return attack


def aim_at_targets(commands: list[Command], choreography: Choreography, track: Track) -> None:
    """Each target key holds until the next."""
    firsts = [math.floor(choreography.step_at(key.frame)) for key in track.targets]
    for key, first, stop in zip(track.targets, firsts, [*firsts[1:], len(commands)], strict=False):
        if key.target == NEAREST:
            continue
        for step in steps_within(commands, first, stop):
            commands[step] = replace(commands[step], target=choreography.names.index(key.target))


def await_blows(commands: list[Command], choreography: Choreography, strikes: Sequence[PlannedHit], body: int) -> None:
    """Mark the steps of each reaction that a hit asks of a fighter, so that they give way if the blow misses."""
    keyed = {math.floor(choreography.step_at(key.frame)) for key in choreography.tracks[body].actions}
    for strike in strikes:
        reacting = strike.attacker if strike.hit.reaction == "parry" else strike.target
        first = reaction_step(choreography, strike.hit)
        if reacting != body or first >= len(commands) or first in keyed:
            continue
        start = commands[first].action.start
        if not (start and start.action.is_involuntary):
            continue
        change_cue(commands, first, if_struck=True)
        for step in range(first + 1, len(commands)):
            if commands[step].action.start or not commands[step].action.held:
                break
            change_cue(commands, step, if_struck=True)


def announce(commands: list[Command], cues: Cues) -> None:
    """Tell a body that reads ahead which actions are keyed in the next few seconds."""
    for begins, keyed in sorted((step, cue.action.id) for step, cue in cues.items() if cue):
        for step in steps_within(commands, begins - LOOK_AHEAD + 1, begins + 1):
            change_cue(commands, step, upcoming=(*commands[step].action.upcoming, keyed))


def reroll(commands: list[Command], choreography: Choreography, body: Body) -> None:
    """Give the steps of each of a fighter's rerolls that one's seed."""
    for each in choreography.rerolls:
        if each.body not in (BOTH, body.name):
            continue
        first, last = (choreography.step_at(frame) for frame in each.frames)
        # It starts after the frame's own step, so that the steps which that frame lies between are kept.
        begins = math.ceil(first) + 1 if first > 0 else 0
        for step in steps_within(commands, begins, math.floor(last) + 1):
            change_cue(commands, step, seed=each.seed)
