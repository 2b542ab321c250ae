"""Begins a keyed throw or shot in time for its hit, and lets go of the prop or the arrow."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..body.actions.holds import Hold
from ..body.actions.playing import Playing
from ..body.ranged.names import SHOOT, is_ranged
from ..choreography.choreography import OPPONENT
from ..contacts.swings import striking_joint
from ..fighters.setting import Setting
from ..fighters.state import Fighters
from ..geometry.rotations import length
from ..planner.commands import Command, Heading, KeyedLaunch
from ..planner.launches import wind_up_steps
from ..state import STEP_RATE
from ..take.props import Launch
from .aiming import free_arc, keyed_mark, shoulder_of
from .arcs import Arc, top_speed, usual_seconds

LONGEST_FREE_FLIGHT = 6.0  # seconds, after which one that has met nothing is lost
_TURNING_STEPS = 14  # before a wind-up, from which the fighter turns to its target
_LEAST_WIND_UP = 4.0  # steps, however late it begins
_HELD_BEFORE = 4.0  # steps before the release, at which a hit's `hold` holds it
_SCATTER = 0.012  # radians, of a free archer's aim
_STREAM = 3  # keeps those draws apart from the others of a step


def with_launch(
    setting: Setting, fighters: Fighters, flying: Sequence[Launch], index: int, command: Command, step: int
) -> Command:
    """A fighter's command, with what its next keyed throw or shot needs on this step."""
    now, cue = fighters.actions.playing[index], command.action
    if command.replay or now.action.role == "death":
        return command
    if is_ranged(now.action) and cue.loop and not (cue.start or now.finished) and command.launches:
        command = replace(command, action=cue._replace(loop=None, held=True))  # the keyed loop goes on after it
    keyed = next_launch(flying, index, command)
    if keyed is None:
        return command
    if now.seconds_to_impact > 0 and is_playing(now, keyed, step - 1):
        return _facing(replace(command, action=cue._replace(start=None, loop=None, held=True)), keyed)
    release = _release_step(setting, fighters, index, keyed, step)
    begins = max(release - wind_up_steps(keyed.action) - keyed.held, keyed.earliest)
    if step < begins - _TURNING_STEPS:
        return command
    is_able = not (now.action.is_down or fighters.air.flight[index])
    if step < begins or not is_able or step + _LEAST_WIND_UP >= keyed.at:
        return _facing(command, keyed) if is_able else command
    start = _wind_up(keyed, max(release - step, _LEAST_WIND_UP))
    return _facing(replace(command, action=cue._replace(start=start, held=True, loop=None, if_struck=False)), keyed)


def next_launch(flying: Sequence[Launch], index: int, command: Command) -> KeyedLaunch | None:
    """The first of a fighter's keyed throws and shots that is not on its way yet."""
    gone = {launch.frame for launch in flying if launch.by == index}
    return next((keyed for keyed in command.launches if keyed.frame not in gone), None)


def is_playing(now: Playing, keyed: KeyedLaunch, step: int) -> bool:
    """Whether what a fighter plays on that step is this throw or shot, and not an earlier one."""
    return now.action.id == keyed.action.id and step - now.age >= keyed.earliest


def _release_step(setting: Setting, fighters: Fighters, index: int, keyed: KeyedLaunch, step: int) -> float:
    if keyed.release is not None:
        return keyed.release
    way = keyed_mark(setting, fighters, keyed, step) - shoulder_of(setting, fighters, index)
    seconds = usual_seconds(float(length(way)[0]), keyed.blow.prop is None, setting.bodies[index].scale)
    return keyed.at - seconds * STEP_RATE


def _wind_up(keyed: KeyedLaunch, steps: float) -> Playing:
    """The action, begun so that it lets go in so many `steps`. One that is late loses its hold, and then its start."""
    action, own = keyed.action, wind_up_steps(keyed.action)
    if keyed.held and steps > own:
        return Playing(action, hold=Hold(own - _HELD_BEFORE, steps - own))
    return Playing(action, progress=max(own - steps, 0.0) / (action.seconds * STEP_RATE))


def _facing(command: Command, keyed: KeyedLaunch) -> Command:
    """A fighter that is still reaching for a prop turns afterwards."""
    is_reaching = any(pin.due >= 0 for pin in command.notes.pins)
    if is_reaching or command.has_fixed_heading:
        return command
    return replace(command, heading=Heading(OPPONENT), target=keyed.blow.on)


def launch_on(
    setting: Setting, fighters: Fighters, flying: Sequence[Launch], index: int, command: Command, seeds: list[int]
) -> Launch | None:
    """What a fighter lets go of on this step, if anything. `seeds` are the fight's seed, the step and its id."""
    _, step, _ = seeds
    now = fighters.actions.playing[index]
    before = float(fighters.actions.last_progress[index])
    impact = now.action.impact
    if not (impact and is_ranged(now.action) and now.age and before < impact.progress <= now.progress):
        return None
    released = round(step - (now.progress - impact.progress) / (now.progress - before), 6)
    skeleton, is_arrow = setting.skeletons[index], now.action.name == SHOOT
    start = fighters.postures.shaped_points[index][-2 if is_arrow else striking_joint(skeleton, now)]
    keyed = next_launch(flying, index, command)
    if keyed and is_playing(now, keyed, step) and released < keyed.at:
        arc = Arc.between(start, keyed_mark(setting, fighters, keyed, step), (keyed.at - released) / STEP_RATE)
        arc = arc.no_faster_than(top_speed(is_arrow, setting.bodies[index].scale))
        return _launch(released, index, arc, keyed.at, keyed.blow.prop, keyed.frame)
    if not is_arrow:
        return None
    arc, _ = free_arc(setting, fighters, index, start)
    scatter = np.random.default_rng([*seeds, _STREAM]).normal(0.0, _SCATTER * arc.speed, 3)
    arc = Arc(start, arc.velocity + scatter)
    seconds = min(arc.seconds_in_the_clear(setting.terrain, LONGEST_FREE_FLIGHT), LONGEST_FREE_FLIGHT)
    return _launch(released, index, arc, released + seconds * STEP_RATE, None, None)


def _launch(step: float, by: int, arc: Arc, ends: float, prop: str | None, frame: int | None) -> Launch:
    return Launch(step, by, prop, tuple(arc.start.tolist()), tuple(arc.velocity.tolist()), ends, frame)


def arc_of(launch: Launch) -> Arc:
    return Arc(np.array(launch.start), np.array(launch.velocity))


def is_over(launch: Launch, step: int) -> bool:
    """Whether it has nothing left to strike after that step."""
    return step >= math.ceil(launch.ends)
