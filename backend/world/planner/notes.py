"""Plans pins, looks and jumps: when each begins to tell, and what the fighter may do until then."""

import math
from dataclasses import replace

import numpy as np

from ...errors import TerrainError
from ..body.bodies import Bodies, Body
from ..body.neck import neck_of
from ..choreography.choreography import Choreography
from ..choreography.notes import Aim, Jump, Look, Pin
from ..choreography.paths import place
from ..geometry import axes
from ..geometry.arrays import Array
from ..terrain.terrain import Terrain
from .commands import Command, Goal
from .editing import READY_STEPS, change_cue, change_notes, get_ready, share_on, steps_for, steps_of, steps_within
from .pose_keys import joint_of, plan_poses
from .step_notes import Holding, Leap, Mark

_GLANCE_STEPS = 20  # before a look, from which the head comes round
# Steps, for a leg of a metre:
_REACH_STEPS = 12  # in which a pinned joint goes to its mark, and back
_LANDING_STEPS = 8  # after a jump


def plan_notes(commands: list[Command], choreography: Choreography, cast: Bodies, own: int, terrain: Terrain) -> None:
    """Write all of one fighter's notes into its commands."""
    track, body = choreography.tracks[own], cast[own]
    plan_poses(commands, choreography, body, track.poses)
    for pin in track.pins:
        _plan_pin(commands, choreography, cast, body, pin)
    for look in track.looks:
        _plan_look(commands, choreography, cast, look)
    for jump in track.jumps:
        _plan_jump(commands, choreography, body, jump, terrain)


def _plan_pin(commands: list[Command], choreography: Choreography, cast: Bodies, body: Body, pin: Pin) -> None:
    joint = joint_of(body, pin.joint, f"pin on frame {pin.frames[0]}")
    span = steps_of(choreography, pin.frames)
    easing = steps_for(body, _REACH_STEPS)
    for step in steps_within(commands, span.start - READY_STEPS, span.stop + easing):
        due = -1  # the pin is letting go
        if step < span.stop:
            due = max(span.start - step, 0)
            get_ready(commands, step, due)
        mark = mark_of(pin, choreography.frame_at(step), cast)
        holding = Holding(joint, mark, share_on(step, span, easing, easing), due)
        change_notes(commands, step, pins=(*commands[step].notes.pins, holding))


def _plan_look(commands: list[Command], choreography: Choreography, cast: Bodies, look: Look) -> None:
    """The head comes round ahead of a look, unless an earlier one still has it."""
    span = steps_of(choreography, look.frames)
    for step in steps_within(commands, span.start - _GLANCE_STEPS, span.stop):
        if step >= span.start or commands[step].notes.look is None:
            change_notes(commands, step, look=mark_of(look, choreography.frame_at(step), cast))


def _plan_jump(commands: list[Command], choreography: Choreography, body: Body, jump: Jump, terrain: Terrain) -> None:
    """It leaves the ground on a whole step, and lands on its frame. In the air it idles, unless an action is keyed."""
    terrain = terrain.on(jump.frames[1])
    to = landing_of(jump, terrain, body)
    lands = choreography.step_at(jump.frames[1])
    leaves = min(math.ceil(choreography.step_at(jump.frames[0])), math.floor(lands) - 1)
    floors = terrain.open_floors(to) if len(jump.to) == 2 else ()
    for step in steps_within(commands, leaves - READY_STEPS, math.floor(lands) + steps_for(body, _LANDING_STEPS)):
        leap = Leap(tuple(to.tolist()), step - leaves, lands - leaves, floors)
        earlier, cue = commands[step].notes.leap, commands[step].action
        if leap.age <= 0 and earlier and earlier.age < earlier.steps + 1:
            continue  # that jump has not landed yet
        get_ready(commands, step, max(-leap.age, 0))
        change_notes(commands, step, leap=leap)
        if leap.is_in_the_air:
            commands[step] = replace(commands[step], goal=Goal.on(to)._replace(steps=2))
            change_cue(commands, step, loop=cue.loop if cue.held or cue.start else body.actions.idle)


def landing_of(jump: Jump, terrain: Terrain, body: Body) -> Array:
    """Where a jump comes down, on the ground."""
    to = place(jump.to)
    to[1] = terrain.lowest_floor(to) if math.isnan(to[1]) else terrain.ground(to, to[1]).height
    if math.isnan(to[1]):
        where = f"{body.name}, jump on frame {jump.frames[0]}"
        raise TerrainError(f"{where}: there is no ground at ({jump.to[0]:.1f}, {jump.to[1]:.1f}); land on the terrain")
    return to


def mark_of(aim: Aim, frame: float, cast: Bodies) -> Mark:
    """What a pin or a look points at on a frame.

    Outside its frames, a moving point is where it begins or ends. A fighter's part is by default its head.
    """
    if isinstance(aim.at, str):
        other = [body.name for body in cast].index(aim.at)
        where = f"{type(aim).__name__.lower()} on frame {aim.frames[0]}"
        joint = joint_of(cast[other], aim.part, where) if aim.part else neck_of(cast[other].skeleton).head
        return Mark((), other, joint)
    points = aim.along or (aim.at or (),)
    row = min(max(frame - aim.frames[0], 0), len(points) - 1)
    before = np.array(points[math.floor(row)])
    after = np.array(points[math.ceil(row)])
    return Mark(tuple(axes.to_state(before + row % 1 * (after - before)).tolist()))
