"""What is wrong with a take's grabs: one that misses or is broken, a grip that slips, and a throw that goes astray."""

import math
from collections.abc import Iterator

import numpy as np

from ..body.grips.anchors import Bones
from ..body.skeleton import HIPS
from ..choreography.paths import place
from ..geometry.arrays import Array
from ..geometry.rotations import length
from ..measures.floating import GRAVITY
from ..measures.grab_frames import held_rows
from ..measures.grabs import depths_inside, throw_miss
from ..measures.summary import MeasuredTake
from ..measures.surface import runs_of, steps_of
from ..planner.grabs.planning import grasp_in
from ..take.grabs import Fate, PlayedGrab
from ..take.take import Take
from .problem import Problem, problem_on

# Metres:
SLIPPED = 0.02
INSIDE = 0.05
ASTRAY = 0.2
_THROWING_SPEED = 6.0  # metres a second that a holder with a leg of a metre gives its own mass
_FASTEST_THROW = 11.0  # and that it gives anything at all
_SNAP_STEPS = 4  # in which a grip closes round the other, or comes away
_JUMP_STEPS = 40  # before a rider is seated, at most
_LANDING_STEPS = 2
_OF_THE_ROOT = ("floating", "leap", "too_fast", "locked_ground", "no_ground")
_OF_TWO_BODIES = ("overlap", "limb_inside")


def grab_problems(measured: MeasuredTake) -> Iterator[Problem]:
    take = measured.take
    for grab in take.grabs:
        holder = take.names[grab.by]
        joint = take.cast[grab.by].skeleton.names[grasp_in(grab, take.cast).ties[0].joint]
        rows = held_rows(take, grab)
        if grab.frame is not None and grab.fate != Fate.HELD:
            is_missed = grab.fate == Fate.MISSED
            row = min(rows.start if is_missed else rows.stop - 1, len(take.frames) - 1)
            frame = int(take.frames[row])
            gap = float(_gaps(take, grab, slice(row, row + 1))[0])
            yield Problem((frame, frame), holder, joint, "missed_grab" if is_missed else "broken_grab", gap)
        if not grab.has_held or rows.start >= rows.stop:
            continue
        gaps = _gaps(take, grab, rows)
        for run in runs_of(gaps > SLIPPED):
            yield problem_on(take, _within(rows, run), grab.by, joint, "slipped_grip", gaps[run], grab.on)
        depths, joints = depths_inside(take, grab, measured.overlaps_of(grab.by, grab.on))
        for run in runs_of(depths > INSIDE):
            part = take.cast[grab.by].skeleton.names[joints[run][depths[run].argmax()]]
            yield problem_on(take, _within(rows, run), grab.by, part, "grab_inside", depths[run], grab.on)
        if grab.to and grab.frame is not None and rows.stop < len(take.frames):
            yield from _throw_problems(take, grab, rows.stop - 1)


def _within(rows: slice, run: slice) -> slice:
    return slice(rows.start + run.start, rows.start + run.stop)


def _gaps(take: Take, grab: PlayedGrab, rows: slice) -> Array:
    """Metres on each row from the grip to its place on the other, for the hand that is nearer."""
    ours = Bones.of(take.cast[grab.by].skeleton, take.bodies[grab.by].scene_pose[rows])
    theirs = Bones.of(take.cast[grab.on].skeleton, take.bodies[grab.on].scene_pose[rows])
    return np.min([length(tie.own.on(ours) - tie.theirs.on(theirs))[:, 0] for tie in grasp_in(grab, take.cast).ties], 0)


def _throw_problems(take: Take, grab: PlayedGrab, row: int) -> Iterator[Problem]:
    """`row` is the last that is held."""
    assert grab.to is not None
    frame, thrown = int(take.frames[row]), take.cast[grab.carried]
    if (miss := throw_miss(take, grab)) > ASTRAY:
        yield Problem((frame, frame), take.names[grab.carried], "hips", "missed_landing", miss)
    thrower = take.cast[grab.carrier if grab.throw else grab.carried].skeleton
    way = np.nan_to_num(place(grab.to), nan=take.bodies[grab.carrier].scene_pose.root[row, 1])
    way -= take.bodies[grab.carried].scene_points[row, HIPS]
    least_speed = math.sqrt(GRAVITY * (way[1] + math.hypot(*way)))
    strength = min(_THROWING_SPEED * thrower.volume / thrown.skeleton.volume, _FASTEST_THROW)
    if (times := least_speed / (strength * math.sqrt(thrower.leg_length))) > 1:
        yield Problem((frame, frame), take.names[grab.by], "root", "too_heavy", times)


def without_what_grabs_explain(take: Take, problems: list[Problem]) -> list[Problem]:
    """A body that is carried is meant to be off the ground, and two that hold each other have their own problems."""
    steps = steps_of(take)
    held = [grab for grab in take.grabs if grab.has_held]
    return [each for each in problems if not any(_explains(take, grab, each, steps) for grab in held)]


def _explains(take: Take, grab: PlayedGrab, problem: Problem, steps: Array) -> bool:
    step = steps[np.clip((problem.worst or problem.frames[0]) - take.frames[0], 0, len(steps) - 1)]
    if problem.kind in _OF_TWO_BODIES:
        grip = [take.cast[grab.by].skeleton.names[bone] for bone in grasp_in(grab, take.cast).bones]
        is_on_its_way = problem.joint in grip and grab.seizes - _SNAP_STEPS <= step <= grab.last + _SNAP_STEPS
        is_of_pair = {problem.body, problem.other} <= {take.names[grab.by], take.names[grab.on], None}
        return is_of_pair and (is_on_its_way or grab.holds_on(step))
    is_of_root = problem.kind in _OF_THE_ROOT or (problem.kind, problem.joint) == ("wall", "root")
    is_dragged = problem.kind == "slide" and grasp_in(grab, take.cast).lifts
    first = grab.seizes - _JUMP_STEPS * grab.is_ride
    is_during = first <= step <= grab.last + grab.jump_steps + _LANDING_STEPS
    return (is_of_root or is_dragged) and problem.body == take.names[grab.carried] and is_during
