"""Where a note sends a fighter that no path does: within reach of a pin, up to a take-off, or round to a look."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..body.actions import Playing
from ..body.skeleton import Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, bearing, unit, wrap, yaw_matrix
from ..planner.commands import Command
from ..planner.step_notes import NO_NOTES, Holding, Leap, Phase
from ..rules.bodies import turn_limit, turning_size
from ..state import STEP_RATE
from .fighter import LiveFighter
from .notes.flight import PUSH_STEPS

_AT_EASE = 0.12  # leg lengths from the best stance, within which a fighter stays where it is
_OUT = 0.7  # of an arm's length, at which a hand is held
_OVER_SHOULDER = math.radians(60)
_FASTEST_LEAP = 0.85  # of the top speed
_CATCH_UP_STEPS = 5


def with_errand(own: LiveFighter, command: Command, fighters: Sequence[LiveFighter]) -> Command:
    if command.notes is NO_NOTES or command.recorded or command.goal is not None:
        return command
    notes, points = command.notes, [each.points for each in fighters]
    if notes.leap and notes.leap.age <= 0:
        return _run_up(own, command, notes.leap)
    pins = [pin for pin in notes.pins if pin.due >= 0]
    if pins and command.standoff is None and notes.calm < 0.5:
        soonest = min(pin.due for pin in pins)
        return _reach(own, command, [pin for pin in pins if pin.due <= soonest + _CATCH_UP_STEPS], points)
    if notes.look and command.heading is None and own.is_up:
        off = float(wrap(bearing(notes.look.among(points) - own.root) - own.yaw))
        if abs(off) > _OVER_SHOULDER:
            return _turning(own, command, own.yaw + off - math.copysign(0.8 * _OVER_SHOULDER, off))
    return command


def in_phase(now: Playing, phase: Phase | None, pace: float) -> Playing:
    """A little ahead or behind, so that what is missing is made up evenly."""
    if not phase or now.action.id != phase.action.id:
        return now
    ahead = now.progress + phase.due * now.rate(pace) / (now.action.seconds * STEP_RATE)
    return replace(now, progress=(now.progress + math.remainder(phase.progress - ahead, 1) / max(phase.due, 4)) % 1)


def _run_up(own: LiveFighter, command: Command, leap: Leap) -> Command:
    way = (np.array(leap.to) - own.root) * LEVEL
    far, speed = math.hypot(*way), _FASTEST_LEAP * own.body.actions.top_speed / STEP_RATE
    left, run = -leap.age - PUSH_STEPS + 1, far - speed * (leap.steps + PUSH_STEPS / 2)
    if far > 0.5 * own.skeleton.leg_length and not isinstance(command.heading, float) and left < 25:
        command = _turning(own, command, float(bearing(way)))
    if left < 1 or (run <= 0 and left > 14):
        return replace(command, standoff=None)
    goal = own.root + unit(way) * run if run > 0 else own.root + (own.root - own.last_root) * min(left / 2, 2)
    arrival = unit(way) * speed * (run > 0)
    return replace(
        command, goal=goal * [1, np.nan, 1], standoff=None, steps=left, arrival=arrival, exact=False, errand=True
    )


def _reach(own: LiveFighter, command: Command, pins: list[Holding], points: list[Array]) -> Command:
    marks = np.array([pin.mark.among(points) for pin in pins])
    heights = (marks[:, 1] - own.root[1]).tolist()
    held = np.mean([_held_at(own.skeleton, pin.joint, y) for pin, y in zip(pins, heights, strict=True)], axis=0)
    way, size = (marks.mean(0) - own.root) * LEVEL, own.skeleton.leg_length
    if not isinstance(command.heading, float):
        off = float(wrap(bearing(way) - bearing(held) - own.yaw))
        turns = math.hypot(held[0], held[2]) > 0.3 * size and abs(off) > 0.15
        command = _turning(own, command, own.yaw + off * turns)
    miss, due = way - yaw_matrix(own.yaw) @ held * LEVEL, min(pin.due for pin in pins)
    if math.hypot(*miss) < _AT_EASE * size * (1 + (not due)):
        return replace(command, notes=replace(command.notes, calm=max(1 - due / 14, 0.0)))
    steps = max(
        due - _CATCH_UP_STEPS,
        _CATCH_UP_STEPS,
        math.ceil(math.hypot(*miss) * STEP_RATE / max(own.body.actions.top_speed, 0.1)),
    )
    goal = (own.root + miss) * [1, np.nan, 1]
    close = any(not pin.mark.point for pin in pins)  # to hold another fighter, it must come nearer than is polite
    return replace(command, goal=goal, steps=steps, arrival=np.zeros(3), exact=close, errand=True)


def _held_at(skeleton: Skeleton, joint: int, height: float) -> Array:
    """Where a joint is held most easily at that height, in the root's frame."""
    for arm in (arm for arm in skeleton.arms if skeleton.ancestry[joint, arm.upper]):
        shoulder, span = skeleton.rest[arm.upper], skeleton.reach[joint] - skeleton.reach[arm.upper]
        rise = max(height - shoulder[1], 0.0)
        return shoulder + np.array([0.0, 0.0, math.sqrt(max((_OUT * span) ** 2 - rise**2, (0.3 * span) ** 2))])
    in_leg = any(skeleton.ancestry[joint, leg.upper] for leg in skeleton.legs)
    return skeleton.rest[joint] + np.array([0.0, 0.0, in_leg * min(max(height, 0.0), 0.5 * skeleton.leg_length)])


def _turning(own: LiveFighter, command: Command, yaw: float) -> Command:
    """One step of an eased turn."""
    most, last = turn_limit(turning_size(own.body)), float(own.motion[3])
    turn = min(max(0.25 * float(wrap(yaw - own.yaw)), -most), most)
    return replace(command, heading=own.yaw + last + 0.4 * (turn - last), turn_share=1.0)
