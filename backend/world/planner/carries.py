"""Plans what a fighter does with props: when it sets off for one, which hand takes it, and how far that reaches."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...errors import ChoreographyError
from ..body.actions.action import Action
from ..body.bodies import Body
from ..body.performers.handling.hands import arm_on, fist_of, has_hands, held_by, is_left, usual_arm
from ..body.ranged.names import is_ranged
from ..body.skeleton import Limb
from ..choreography.choreography import Choreography, Hit
from ..choreography.prop_checks import carry_for
from ..choreography.props import LEFT, RIGHT, Carry, Prop
from ..geometry import axes
from ..geometry.arrays import Array
from ..geometry.boxes import Box, Build, build_of, grips_of, reach_of
from ..geometry.rotations import matrix_from, quaternion_from
from ..state import STEP_RATE
from ..take.loose import PLACE
from ..terrain.movers import STILL
from ..terrain.terrain import STEP_UP, Terrain
from .commands import LOOK_AHEAD, Command
from .editing import change_notes, get_ready, share_on, steps_for, steps_of, steps_within
from .step_notes import Holding, Mark

FINISH_STEPS = STEP_RATE  # before a step, from which scene frames can depend on it
# Steps, for a leg of a metre:
_REACHING_STEPS = 13
_LIFTING_STEPS = 14
_LEAST_STEPS = 24  # for the way to a prop
_LEAST_WAY_ON = 6  # steps from a pick-up to a later path or hit, for which the fighter sets off only afterwards
_GLANCE_STEPS = 24  # before a pick-up, from which the fighter looks at the prop
_DENSITY = 55.0  # kilograms in a cubic metre of a prop's box, most of which is air
_LEAST_MASS = 0.3  # kilograms, by default
_SWUNG_REACH = 0.6  # of a prop's reach, that the fist stays from what it strikes
_LEAST_REACH = 0.18  # metres. With less, the fist itself goes all the way


class Carrying(NamedTuple):
    """A carry, and the place in the cast of the fighter that makes it."""

    fighter: int
    carry: Carry


class Fetch(NamedTuple):
    """What an earlier run has shown of a carry."""

    place: tuple[float, ...]  # a row of a track: where the prop lies when it is to be picked up
    is_missed: bool = False  # the hand does not get there, so there is nothing to throw or to swing


Fetches = Mapping[Carrying, Fetch]  # a carry that has none finds its prop where the choreography puts that


def carryings_of(choreography: Choreography) -> Iterator[Carrying]:
    """In the order of the cast, and of each fighter's frames."""
    for fighter, track in enumerate(choreography.tracks):
        for carry in track.carries:
            yield Carrying(fighter, carry)


def prop_named(choreography: Choreography, name: str) -> Prop:
    return next(prop for prop in choreography.props if prop.name == name)


def size_of(prop: Prop) -> tuple[float, ...]:
    """Metres along its own axes, in the state's order."""
    if prop.size is None:
        remedy = "play the fight with `marionette simulate`, or give the prop a `size`"
        raise ChoreographyError(f"{prop.name}: {prop.file!r} has not been read; {remedy}")
    x, y, z = prop.size
    return float(x), float(z), float(y)


def mass_of(prop: Prop) -> float:
    """Kilograms."""
    return prop.mass or max(_DENSITY * math.prod(size_of(prop)), _LEAST_MASS)


def first_place(prop: Prop) -> Array:
    """The row of its track with which a prop begins."""
    turn = axes.rotation_to_state(matrix_from(np.array(prop.rotation, float)))
    return np.r_[axes.to_state(prop.at), quaternion_from(turn)]


def expected_place(choreography: Choreography, carrying: Carrying, fetches: Fetches) -> Array:
    """The row of its track at which a carry's prop is reached for."""
    if fetch := fetches.get(carrying):
        return np.array(fetch.place)
    return first_place(prop_named(choreography, carrying.carry.prop))


def fetching_steps(choreography: Choreography, body: Body, carry: Carry) -> range:
    """From the step on which a fighter may set off for a prop, until it has stood up with that.

    If there is time, it waits until its way there cannot change how the prop was last let go of.
    """
    closing = steps_of(choreography, (carry.frames[0], carry.frames[0]))
    frames = [each.frames[1] for _, each in carryings_of(choreography) if each.prop == carry.prop]
    frames += [hit.frame for hit in choreography.hits if hit.prop == carry.prop]
    free = [math.ceil(choreography.step_at(frame)) + FINISH_STEPS + 1 for frame in frames if frame < carry.frames[0]]
    sets_off = max([closing.start - LOOK_AHEAD, *(step for step in free if step <= closing.start - _LEAST_STEPS)])
    return range(sets_off, closing.stop + steps_for(body, _LIFTING_STEPS))


def arm_for(choreography: Choreography, body: Body, carry: Carry) -> Limb:
    """The arm that takes a carry's prop. Raises ChoreographyError if that is not free."""
    skeleton, where = body.skeleton, f"{body.name}, carry on frame {carry.frames[0]}"
    if not has_hands(skeleton):
        raise ChoreographyError(f"{where}: a {body.kind} has no hands to carry {carry.prop!r} in; remove the carry")
    disarmed = choreography.tracks[choreography.names.index(body.name)].disarmed
    is_disarmed = disarmed is not None and disarmed < carry.frames[0]
    arm = usual_arm(skeleton) if carry.hand is None else arm_on(skeleton, left=carry.hand == LEFT)
    if held := held_by(body, arm, is_disarmed):
        hand = LEFT if is_left(skeleton, arm) else RIGHT
        has_free_hand = not all(held_by(body, each, is_disarmed) for each in skeleton.arms)
        remedy = "use the other" if has_free_hand else "take that away, or disarm it first"
        raise ChoreographyError(f"{where}: its {hand} hand holds {held}; {remedy}")
    return arm


def swung_reach(choreography: Choreography, body: Body, hit: Hit, action: Action) -> float:
    """Metres that the fist stays from the target, so that a hit's prop is what touches. 0 without a prop."""
    carry = carry_for(choreography, hit)
    if carry is None or hit.is_ranged:
        return 0.0
    arm = arm_for(choreography, body, carry)
    if not _strikes_with(body, action, arm):
        attacks = ", ".join(each.name for each in body.actions if _strikes_with(body, each, arm))
        problem = f"{action.name!r} does not strike with the hand that holds {carry.prop!r}"
        raise ChoreographyError(f"hit on frame {hit.frame}: {problem}; choose one of: {attacks}")
    reach = _SWUNG_REACH * reach_of(size_of(prop_named(choreography, carry.prop)))
    return reach if reach >= _LEAST_REACH else 0.0


def _strikes_with(body: Body, action: Action, arm: Limb) -> bool:
    if action.impact is None or is_ranged(action):
        return False
    joint = body.skeleton.names.index(action.impact.part)
    return joint in body.skeleton.flesh and bool(body.skeleton.ancestry[joint, arm.end])


def plan_carries(
    commands: list[Command], choreography: Choreography, body: Body, own: int, terrain: Terrain, fetches: Fetches
) -> None:
    """Send a fighter to each prop that it picks up. One that it has from before the first frame is in its hand."""
    carries = choreography.tracks[own].carries
    arms = [arm_for(choreography, body, carry) for carry in carries]
    for place, (carry, arm) in enumerate(zip(carries, arms, strict=True)):
        for earlier, earlier_arm in zip(carries[:place], arms, strict=False):
            if earlier_arm == arm and carry.frames[0] <= earlier.frames[1]:
                problem = f"that hand holds {earlier.prop!r} until frame {earlier.frames[1]}"
                raise ChoreographyError(f"{body.name}, carry on frame {carry.frames[0]}: {problem}; let go of it first")
        if carry.frames[0] > choreography.frames[0]:
            carrying = Carrying(own, carry)
            place_then = expected_place(choreography, carrying, fetches)
            _plan_pick_up(commands, choreography, body, carrying, terrain.on(carry.frames[0]), place_then)


def _plan_pick_up(
    commands: list[Command], choreography: Choreography, body: Body, carrying: Carrying, terrain: Terrain, place: Array
) -> None:
    """A pin draws the fist to the prop's grip that is nearest to its shoulder. The grips ride on moving ground.

    The `terrain` and the prop's `place` are those on the frame of the pick-up.
    """
    arm = arm_for(choreography, body, carrying.carry)
    size = size_of(prop_named(choreography, carrying.carry.prop))
    frame, fist = carrying.carry.frames[0], fist_of(body.skeleton, arm)
    grips = Box.at(place, size).placed(grips_of(size))
    mover = terrain.ground(place[PLACE], place[1] - STEP_UP).mover if terrain.movers else STILL
    closing = steps_of(choreography, (frame, frame))
    reaching, lifting = steps_for(body, _REACHING_STEPS), steps_for(body, _LIFTING_STEPS)
    steps = fetching_steps(choreography, body, carrying.carry)
    for step in steps_within(commands, steps.start, steps.stop):
        if commands[step].replay:
            continue
        due = max(closing.start - step, 0) if step < closing.stop else -1
        get_ready(commands, step, max(due, 0))
        if (goal := commands[step].goal) and goal.steps > due + _LEAST_WAY_ON and due >= 0:
            heading = commands[step].heading if commands[step].has_fixed_heading else None
            commands[step] = replace(commands[step], goal=None, heading=heading)  # it fetches the prop first
        notes = commands[step].notes
        choices = tuple(map(tuple, terrain.carried(grips, mover, choreography.frame_at(step)).tolist()))
        mark = Mark(choices[0], carrying.fighter, arm.upper, choices)
        holding = Holding(fist, mark, share_on(step, closing, reaching, lifting), due)
        look = notes.look or (mark if 0 <= due < _GLANCE_STEPS else None)
        change_notes(commands, step, pins=(*notes.pins, holding), look=look)


def laden_steps(choreography: Choreography, own: int) -> Iterator[tuple[int, bool]]:
    """Each step on which a fighter takes up something bulky, with True, and each on which it is rid of that."""
    for carry in choreography.tracks[own].carries:
        if build_of(size_of(prop_named(choreography, carry.prop))) is Build.BULKY:
            thrown = (hit.frame for hit in choreography.hits if hit.is_throw and carry_for(choreography, hit) == carry)
            steps = steps_of(choreography, (carry.frames[0], min([carry.frames[1], *thrown])))
            yield from ((steps.start, True), (steps.stop, False))


def first_new_prop_step(old: Choreography, new: Choreography) -> int:
    """The first step that differs through props alone, beyond what the commands show.

    Props move no fighter, and are played anew for every take. So it is the last step, or the number of steps.
    """
    carries = [[track.carries for track in each.tracks] for each in (old, new)]
    is_same = old.props == new.props and carries[0] == carries[1]
    return new.steps if is_same else new.steps - 1
