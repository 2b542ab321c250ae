"""What moves a fighter's root on a step. A lock comes first, then a jump, a goal, a fall, a blow, and the model."""

import math

import numpy as np

from ..body.performers.outfit import plays_clip
from ..fighters.setting import Setting
from ..fighters.state import TURN, Air, Fighters, Flight, Roots
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL
from ..overrides.steering import RootOverride
from ..planner.commands import Command
from ..planner.step_notes import PUSH_STEPS, Leap
from ..routes.walker import STEP_HEIGHT
from ..solver.ground import ground_height
from ..state import GRAVITY
from .flight import leap_step, skid_step, tuck_of
from .stairs import at_stair_pace
from .stepping import follow_replay, step_by, step_to
from .traction import within_grip

_SKID_STEPS = 4  # after a landing
_STALLED = 0.3  # of the model's motion, that a fighter keeps while its swing rests on a body
_SPIN_KEPT = 0.4  # of its turn, on each of the first steps after a blow
_SPINNING_STEPS = 4


def begin_step(roots: Roots, air: Air) -> Array:
    """Make the present step the last one, for all fighters. Returns the roots' moves (N, 3) on it, in the world."""
    velocities = roots.place - roots.last_place
    roots.last_place[:] = roots.place
    roots.last_yaw[:] = roots.yaw
    roots.last_motion[:] = roots.motion
    roots.steps_from_lock += 1
    air.last_flight = air.flight
    air.flight = [None] * len(air.flight)
    air.steps_since_landing += 1
    air.last_thrown_lift[:] = air.thrown_lift
    air.thrown_lift[:] = 0.0
    return velocities


def move_root(
    setting: Setting,
    fighters: Fighters,
    index: int,
    command: Command,
    override: RootOverride,
    proposed: Array,
    velocity: Array,
) -> None:
    """Move and turn one root. `proposed` is the model's (x, z, turn), and `velocity` the root's last move."""
    roots, air, leap = fighters.roots, fighters.air, command.notes.leap
    target = fighters.attention.target[index]
    recoil = fighters.impacts.recoil[index]
    freedom = 1 - command.notes.calm
    roots.reeling[index] = recoil is not None and fighters.actions.playing[index].action.is_involuntary
    roots.pinned[index] = override.exact or not freedom
    x, z, turn = _own_motion(setting, fighters, index, proposed, freedom)
    roots.yaw[index] = roots.yaw[index] + turn if override.yaw is None else override.yaw

    if command.replay:  # in a lock, or easing into one
        follow_replay(setting, roots, index, command.replay)
    elif leap and -PUSH_STEPS < leap.age < leap.steps + (1 if roots.pinned[index] else _SKID_STEPS):
        _leap(setting, roots, air, index, target, leap, velocity)
    elif override.place is not None:
        step_to(setting, roots, air, index, target, override.place)
    elif air.last_flight[index]:
        step_to(setting, roots, air, index, target, roots.place[index] + velocity * LEVEL)
    else:
        now = fighters.actions.playing[index]
        if now.action.role == "travel":
            x, z = at_stair_pace(setting, fighters, index, x, z)
        if not (roots.reeling[index] or plays_clip(now) or now.action.impact):  # a lunge must reach its range
            x, z = within_grip(roots, index, x, z, setting.skeletons[index].leg_length, setting.weights[index])
        push_x, push_z = recoil.step if recoil else (0.0, 0.0)
        _walk(setting, roots, air, index, target, (x, z), (freedom * push_x, freedom * push_z))
    _note_landing(roots, air, index)


def _own_motion(setting: Setting, fighters: Fighters, index: int, proposed: Array, freedom: float) -> list[float]:
    """The (x, z, turn) that a root makes by itself. This uses up a stall."""
    freedom *= fighters.actions.playing[index].unheld
    if fighters.actions.stalled[index]:
        freedom *= _STALLED
        fighters.actions.stalled[index] = False
    roots, recoil = fighters.roots, fighters.impacts.recoil[index]
    if not (recoil and roots.reeling[index]):
        now = fighters.actions.playing[index]
        x, z, turn = (proposed * freedom).tolist()
        return [x, z * (1 + now.blend * (now.lunge - 1)), turn]
    turn = recoil.turn(setting.skeletons[index], roots.yaw[index])
    if recoil.age < _SPINNING_STEPS:
        turn += _SPIN_KEPT * roots.motion[index, TURN]
    return [0.0, 0.0, turn]


def _walk(
    setting: Setting,
    roots: Roots,
    air: Air,
    index: int,
    target: int,
    own: tuple[float, float],
    push: tuple[float, float],
) -> None:
    """Take a root's `own` step (x, z) in its frame, and a blow's `push` (x, z) in the world."""
    (x, z), (push_x, push_z) = own, push
    cos = math.cos(roots.yaw[index])
    sin = math.sin(roots.yaw[index])
    step = (cos * x + sin * z + push_x, 0.0, cos * z - sin * x + push_z)
    step_to(setting, roots, air, index, target, roots.place[index] + step)
    if any(push) and not roots.reeling[index]:  # its next step builds on its own speed alone
        roots.motion[index, :TURN] -= np.array([push_x, 0.0, push_z]) @ roots.facing[index]


def _note_landing(roots: Roots, air: Air, index: int) -> None:
    """Record a flight that has just ended, and leave in the root's motion only the rise of the ground under it."""
    last_flight, flight = air.last_flight[index], air.flight[index]
    if last_flight and not flight:
        speed = GRAVITY - last_flight.rise
        air.landing_speed[index] = speed
        air.steps_since_landing[index] = max(1 + roots.motion[index, 1] / speed, 0.0) if speed > 0 else 0.0
    if flight or last_flight:
        roots.motion[index, 1] = 0.0
    else:
        roots.motion[index, 1] += air.last_thrown_lift[index]


def _leap(setting: Setting, roots: Roots, air: Air, index: int, target: int, leap: Leap, velocity: Array) -> None:
    """One step of a keyed jump: of its push, its flight, or its landing."""
    root, floor = roots.place[index].copy(), setting.solvers[index].floor
    roots.pinned[index] = leap.age < leap.steps + 1
    roots.lock_lift[index] = 0.0
    if leap.age <= 0:
        gathered = velocity + (leap_step(leap, root) - velocity) / (2 - leap.age)
        x, y, z = (root + gathered).tolist()
        has_footing = abs(ground_height(floor, x, z, y) - root[1]) < STEP_HEIGHT * setting.bodies[index].scale
        step_to(setting, roots, air, index, target, root + gathered * LEVEL if has_footing else root)
    elif leap.age < leap.steps:
        x, rise, z = leap_step(leap, root).tolist()
        last = air.last_flight[index]
        air.flight[index] = Flight(
            leap.age, rise, tuck_of(leap, setting.skeletons[index]), last.centre if last else math.nan
        )
        ground_rise = ground_height(floor, root[0] + x, root[2] + z, root[1]) - root[1]
        skims_ground = rise < ground_rise < rise + STEP_HEIGHT
        step_by(roots, index, x, ground_rise if skims_ground else rise, z)
    else:
        _land(setting, roots, air, index, target, leap, root + skid_step(leap, root, velocity))


def _land(setting: Setting, roots: Roots, air: Air, index: int, target: int, leap: Leap, wanted: Array) -> None:
    """Step to `wanted` as if the root stood on the floor of the landing already, so that it does not fall past it."""
    start, flight = roots.place[index].copy(), air.last_flight[index]
    floor = leap.to[1] if flight else start[1]
    roots.last_place[index, 1] = floor
    air.last_flight[index] = None
    step_to(setting, roots, air, index, target, np.array([wanted[0], floor, wanted[2]]))
    roots.last_place[index] = start
    air.last_flight[index] = flight
    step_by(roots, index, *(roots.place[index] - start).tolist())
