"""Plans throws and shots. The planner does not know how far off the target will be, so the loop chooses the moment."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..body.actions.action import Action
from ..body.bodies import Bodies, Body
from ..body.guarding import guarding_bones
from ..body.performers.handling.hands import usual_arm
from ..body.ranged.names import IDS, OFF_HAND_THROW, THROW
from ..body.skeleton import Skeleton
from ..choreography.choreography import Choreography, Hit
from ..choreography.prop_checks import LONGEST_FLIGHT, carry_for
from ..state import STEP_RATE
from .carries import Carrying, Fetches, arm_for, mass_of, prop_named
from .commands import Command, Deadline, KeyedBlow, KeyedLaunch, PlannedHit
from .editing import steps_within
from .hits import held_steps, reaction_kind, sides_of

_LONGEST_SHOT = 1.2  # seconds that an arrow flies, at most
_READY_STEPS = 24  # before the earliest wind-up, from which the fighter begins nothing else
_BARELY_LIFTED = 6  # steps after a pick-up, before which no throw begins


def plan_launches(
    commands: list[Command],
    choreography: Choreography,
    cast: Bodies,
    own: int,
    strikes: Sequence[PlannedHit],
    fetches: Fetches,
) -> None:
    """Tell a fighter of its coming throws and shots, and keep it where it is for them. Locked steps are told too."""
    for hit in (each for each in choreography.hits if each.by == cast[own].name and each.is_ranged):
        if hit.frame >= choreography.frames[0] and not _is_empty_handed(choreography, own, hit, fetches):
            _await(commands, _launch_for(choreography, cast, hit))
    for strike in strikes:
        if strike.attacker == own and _is_empty_handed(choreography, own, strike.hit, fetches):
            _swing_bare_handed(commands, strike)


def _is_empty_handed(choreography: Choreography, own: int, hit: Hit, fetches: Fetches) -> bool:
    """Whether the attacker has missed the prop that a hit needs."""
    carry = carry_for(choreography, hit)
    fetch = fetches.get(Carrying(own, carry)) if carry else None
    return fetch is not None and fetch.is_missed


def _swing_bare_handed(commands: list[Command], strike: PlannedHit) -> None:
    """Without its prop, a swing stops short of the target, and so deals no blow."""
    for step in steps_within(commands, strike.first, strike.last + 1):
        if blow := commands[step].blow:
            commands[step] = replace(commands[step], blow=blow._replace(early=1.0))


def _await(commands: list[Command], launch: KeyedLaunch) -> None:
    earliest = math.floor(launch.earliest)
    for step in steps_within(commands, earliest - _READY_STEPS, math.ceil(launch.at) + 1):
        now = replace(commands[step], launches=(*commands[step].launches, launch))
        if not (now.replay or now.deadline):
            deadline = Deadline(max(earliest - step, 0), still=True)
            now = replace(now, deadline=deadline, target=launch.blow.on)
        commands[step] = now


def _launch_for(choreography: Choreography, cast: Bodies, hit: Hit) -> KeyedLaunch:
    by, on = sides_of(hit, cast)
    body, target = cast[by], cast[on]
    at = choreography.step_at(hit.frame)
    action = launching_action(choreography, body, hit)
    held = held_steps(choreography, hit)
    wind_up = wind_up_steps(action) + held
    carry = carry_for(choreography, hit)
    release, mass = None, 0.0
    earliest = at - wind_up - STEP_RATE * (LONGEST_FLIGHT if carry else _LONGEST_SHOT)
    if carry:
        mass = mass_of(prop_named(choreography, carry.prop))
        if choreography.step_at(carry.frames[1]) < at:
            release = choreography.step_at(carry.frames[1])
            earliest = release - wind_up
        if carry.frames[0] > choreography.frames[0]:
            earliest = max(earliest, choreography.step_at(carry.frames[0]) + _BARELY_LIFTED)
    bones = tuple(aimed_bones(hit, target.skeleton))
    reaction = reaction_kind(hit, target)
    blow = KeyedBlow(on, bones, 0.0, reaction, hit.knock_back, hit.to, hit.prop)
    return KeyedLaunch(hit.frame, at, action, blow, bones, earliest, release, held, mass)


def launching_action(choreography: Choreography, body: Body, hit: Hit) -> Action:
    """The shot, or the throw with the hand that has the prop."""
    carry = carry_for(choreography, hit)
    if carry is None:
        return body.actions.find(hit.action)
    is_usual = arm_for(choreography, body, carry) == usual_arm(body.skeleton)
    return body.actions.find(IDS[THROW if is_usual else OFF_HAND_THROW])


def wind_up_steps(action: Action) -> float:
    """From the start of a throw or a shot until its release."""
    return action.impact.progress * action.seconds * STEP_RATE if action.impact else 0.0


def aimed_bones(hit: Hit, target: Skeleton) -> list[int]:
    """The joints that carry the shapes which a hit's prop or arrow must touch. By default it goes for the trunk."""
    if hit.reaction in ("guard", "parry") and len(guarding_bones(target)):
        return guarding_bones(target).tolist()
    if hit.part is None:
        return (target.torso if hit.is_ranged else target.flesh).tolist()
    return bones_round(target, target.names.index(hit.part))


def bones_round(skeleton: Skeleton, joint: int) -> list[int]:
    """The bone that ends at a joint, and the one that begins there."""
    return np.unique([joint, skeleton.capsule_starts[joint]]).tolist()
