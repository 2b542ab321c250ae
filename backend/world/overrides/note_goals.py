"""Where a note sends a fighter that no path does: within reach of a pin, up to a take-off, or round to a look."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..body.actions.playing import Playing
from ..body.bodies import Body
from ..body.skeleton import Skeleton
from ..body.turning import turn_limit, turning_size
from ..fighters.state import TURN, Air, Roots
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, bearing, unit, wrap, yaw_matrix
from ..planner.commands import Command, Goal, Heading
from ..planner.step_notes import NO_NOTES, PUSH_STEPS, Holding, Leap
from ..state import STEP_RATE
from ..terrain.terrain import floor_for

_OVER_SHOULDER = math.radians(60)  # a look further round than this turns the body too
_LEFT_TO_NECK = 0.8 * _OVER_SHOULDER
_TURN_SHARE = 0.25  # of what is left of a turn, that it would like to make in a step
_TURN_RESPONSE = 0.4  # of the way from its last turn to that

_FASTEST_LEAP = 0.85  # of the top speed. A longer jump needs a run-up
_SHORT_HOP = 0.5  # leg lengths, for which it does not turn
_TURNING_STEPS = 25  # before the push, from which it faces the landing
_STOPPING_STEPS = 14  # before the push, from which one that needs no run-up comes to rest
_COASTING_STEPS = 2  # of its present speed, that it covers as it does so

_CATCH_UP_STEPS = 5  # before a pin is due, by which the fighter is in place
_CALMING_STEPS = 14  # over which one that is in place already comes to rest
_TOO_CALM = 0.5  # a fighter that a pose key holds this still does not set off for a pin
_AT_EASE = 0.12  # leg lengths from the best stance, within which a fighter stays where it is
_OFF_CENTRE = 0.3  # leg lengths from the root, beyond which it turns a pinned joint towards its mark
_NEAR_ENOUGH = 0.15  # radians
_SLOWEST = 0.1  # metres a second, that stand in for the top speed of a body without gaits
_ARM_OUT = 0.7  # of an arm's length, at which a hand is held
_ARM_IN = 0.3  # and the least that it is in front of the shoulder
_FOOT_OUT = 0.5  # leg lengths in front, at most, at which a raised foot is held


def with_landing(roots: Roots, air: Air, index: int, command: Command) -> Command:
    """A jump to a point without a height lands on the floor that it sets off from, if that reaches so far."""
    leap = command.notes.leap
    if leap is None or len(leap.floors) < 2:
        return command
    if leap.age <= 1:
        air.take_off_height[index] = roots.place[index, 1]
    floor = floor_for(leap.floors, float(air.take_off_height[index]))
    goal = command.goal
    if isinstance(goal, Goal) and leap.is_in_the_air:
        goal = goal._replace(floor=floor)
    leap = leap._replace(to=(leap.to[0], floor, leap.to[2]))
    return replace(command, goal=goal, notes=replace(command.notes, leap=leap))


def with_note_goal(
    body: Body, roots: Roots, points: Sequence[Array], index: int, playing: Playing, command: Command
) -> Command:
    """The command with the goal or the heading that its notes need. `points` are all fighters' joints."""
    notes = command.notes
    if notes is NO_NOTES or command.replay or command.has_place:
        return command
    if notes.leap and notes.leap.age <= 0:
        return _run_up(body, roots, index, command, notes.leap)
    pins = [pin for pin in notes.pins if pin.due >= 0]
    if pins and command.goal is None and notes.calm < _TOO_CALM:
        soonest = min(pin.due for pin in pins)
        together = [pin for pin in pins if pin.due <= soonest + _CATCH_UP_STEPS]
        return _reach(body, roots, points, index, command, together)
    if notes.look and command.heading is None and not playing.action.is_down:
        off = float(wrap(bearing(notes.look.among(points) - roots.place[index]) - roots.yaw[index]))
        if abs(off) > _OVER_SHOULDER:
            return _turning(body, roots, index, command, off - math.copysign(_LEFT_TO_NECK, off))
    return command


def _run_up(body: Body, roots: Roots, index: int, command: Command, leap: Leap) -> Command:
    """Before a jump: face the landing, and run up to where it is in reach or else come to rest."""
    root = roots.place[index]
    way = (np.array(leap.to) - root) * LEVEL
    distance = math.hypot(*way)
    speed = _FASTEST_LEAP * body.actions.top_speed / STEP_RATE
    run = distance - speed * (leap.steps + PUSH_STEPS / 2)
    steps = -leap.age - PUSH_STEPS + 1
    if distance > _SHORT_HOP * body.skeleton.leg_length and not command.has_fixed_heading and steps < _TURNING_STEPS:
        command = _turning(body, roots, index, command, float(bearing(way)) - roots.yaw[index])
    if steps < 1 or (run <= 0 and steps > _STOPPING_STEPS):
        return replace(command, goal=None)
    if run > 0:
        place = root + unit(way) * run
        arrival = unit(way) * speed
    else:
        place = root + (root - roots.last_place[index]) * min(steps / 2, _COASTING_STEPS)
        arrival = np.zeros(3)
    return replace(command, goal=Goal.on_any_floor(place, steps, arrival, exact=False))


def _reach(
    body: Body, roots: Roots, points: Sequence[Array], index: int, command: Command, pins: list[Holding]
) -> Command:
    """Before and during some pins: go and turn to where their joints reach their marks most easily."""
    root, yaw = roots.place[index], float(roots.yaw[index])
    size = body.skeleton.leg_length
    marks = np.array([pin.mark.among(points) for pin in pins])
    heights = (marks[:, 1] - root[1]).tolist()
    held = np.mean([_held_at(body.skeleton, pin.joint, y) for pin, y in zip(pins, heights, strict=True)], axis=0)
    way = (marks.mean(0) - root) * LEVEL
    if not command.has_fixed_heading:
        off = float(wrap(bearing(way) - bearing(held) - yaw))
        must_turn = math.hypot(held[0], held[2]) > _OFF_CENTRE * size and abs(off) > _NEAR_ENOUGH
        command = _turning(body, roots, index, command, off if must_turn else 0.0)

    miss = way - yaw_matrix(yaw) @ held * LEVEL
    due = min(pin.due for pin in pins)
    leeway = _AT_EASE * size if due else 2 * _AT_EASE * size  # once it holds, it would rather lean than step
    if math.hypot(*miss) < leeway:
        return replace(command, notes=replace(command.notes, calm=max(1 - due / _CALMING_STEPS, 0.0)))
    quickest = math.ceil(math.hypot(*miss) * STEP_RATE / max(body.actions.top_speed, _SLOWEST))
    steps = max(due - _CATCH_UP_STEPS, _CATCH_UP_STEPS, quickest)
    holds_fighter = any(not pin.mark.point for pin in pins)  # for that it must come nearer than the rules allow
    return replace(command, goal=Goal.on_any_floor(root + miss, steps, np.zeros(3), exact=holds_fighter))


def _held_at(skeleton: Skeleton, joint: int, height: float) -> Array:
    """Where a joint is held most easily at that height, in the root's frame. Only its x and z count."""
    for arm in skeleton.arms:
        if skeleton.ancestry[joint, arm.upper]:
            shoulder = skeleton.rest[arm.upper]
            span = skeleton.reach[joint] - skeleton.reach[arm.upper]
            rise = max(height - shoulder[1], 0.0)
            ahead = math.sqrt(max((_ARM_OUT * span) ** 2 - rise**2, (_ARM_IN * span) ** 2))
            return shoulder + np.array([0.0, 0.0, ahead])
    if any(skeleton.ancestry[joint, leg.upper] for leg in skeleton.legs):
        ahead = min(max(height, 0.0), _FOOT_OUT * skeleton.leg_length)
        return skeleton.rest[joint] + np.array([0.0, 0.0, ahead])
    return skeleton.rest[joint]


def _turning(body: Body, roots: Roots, index: int, command: Command, radians: float) -> Command:
    """The command with the heading for one step of an eased turn, of which so many `radians` are left."""
    most = turn_limit(turning_size(body))
    last = float(roots.motion[index, TURN])
    wanted = min(max(_TURN_SHARE * float(wrap(radians)), -most), most)
    return replace(command, heading=Heading(float(roots.yaw[index]) + last + _TURN_RESPONSE * (wanted - last)))
