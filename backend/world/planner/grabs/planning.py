"""Plans grabs. Each is only announced to the loop, which knows where the two fighters are."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ....errors import TerrainError
from ...body.bodies import Bodies
from ...body.grips.grasp import Grasp
from ...choreography.choreography import Choreography
from ...choreography.grabs import Grab
from ...choreography.paths import place
from ...geometry.arrays import Array
from ...geometry.rotations import yaw_matrix
from ...take.grabs import Fate, PlayedGrab
from ...terrain.terrain import Terrain
from ..commands import LOOK_AHEAD, Command, LockedSpan
from ..editing import get_ready, steps_within
from ..starts import no_ground_at
from .grasps import checked_grip, grasp_of

BEFORE_THE_FIGHT = -1000  # the step on which a grab seizes that holds from the first frame


def planned_grabs(choreography: Choreography, cast: Bodies) -> list[PlayedGrab]:
    """The keyed grabs that reach into the frame range. Each holds on all the steps that its frames lie between."""
    planned = []
    for grab in choreography.grabs:
        by, on = choreography.names.index(grab.by), choreography.names.index(grab.on)
        first, last = grab.frames
        disarmed = choreography.tracks[by].disarmed
        is_disarmed = disarmed is not None and disarmed <= first
        grip = checked_grip(grab, cast[by], cast[on], is_disarmed)
        if last >= choreography.frames[0] and first <= choreography.frames[1]:
            seizes = max(math.floor(choreography.step_at(first)), 0) or BEFORE_THE_FIGHT
            releases = math.ceil(choreography.step_at(last))
            planned.append(PlayedGrab(by, on, grip, seizes, releases, grab.to, grab.throw, first, is_disarmed))
    return planned


def grasp_in(grab: PlayedGrab, cast: Bodies) -> Grasp:
    return grasp_of(cast[grab.by], cast[grab.on], grab.grip, grab.side, grab.is_disarmed)


def check_throw(grab: Grab, terrain: Terrain) -> None:
    if grab.to and math.isnan(terrain.on(grab.frames[1]).lowest_floor(place(grab.to))):
        raise TerrainError(f"grab on frame {grab.frames[0]}: {no_ground_at(grab.to)}; move its `to` onto the terrain")


def plan_grabs(commands: list[Command], grabs: list[PlayedGrab], own: int) -> None:
    """Write a fighter's grabs into its commands. A later one waits until the one before has let go."""
    for grab in (each for each in grabs if own in (each.by, each.on)):
        for step in steps_within(commands, grab.seizes - LOOK_AHEAD, grab.seizes):
            get_ready(commands, step, grab.seizes - step)
        if own != grab.by:
            continue
        open_ended = replace(grab, releases=None, to=None, throw=None)
        for step in steps_within(commands, grab.seizes - LOOK_AHEAD, int(grab.last) + 1):
            if commands[step].grab is None:
                commands[step] = replace(commands[step], grab=open_ended if step < grab.last - LOOK_AHEAD else grab)


def steps_set_free(grabs: list[PlayedGrab], cast: Bodies, own: int) -> list[int]:
    """The steps on which a fighter is thrown or dropped. A loop that is keyed before then does not hold after."""
    let_fall = (each for each in grabs if each.carried == own and (each.to or grasp_in(each, cast).lifts))
    return [int(each.last) + 1 for each in let_fall]


def frames_of(choreography: Choreography, grab: PlayedGrab) -> tuple[int, int]:
    """On which a grab seized and let go: its key's, unless it is free or was broken."""
    holder = choreography.names[grab.by]
    last = math.floor(choreography.frame_at(min(grab.last, choreography.steps)))
    keys = (key for key in choreography.grabs if (key.by, key.frames[0]) == (holder, grab.frame))
    if key := next(keys, None):
        return key.frames[0], last if grab.fate == Fate.BROKEN else key.frames[1]
    return math.ceil(choreography.frame_at(grab.seizes)), last


def plan_locked_grabs(commands: list[Command], choreography: Choreography, locked: Sequence[LockedSpan]) -> None:
    """Write the free grabs that one fighter makes in the takes of its locks, so that they go on when a lock ends."""
    for span in locked:
        timing = span.source.choreography
        is_on_same_clock = all(timing.step_at(frame) == choreography.step_at(frame) for frame in span.frames)
        if timing.names != choreography.names or not is_on_same_clock:
            continue
        free = (grab for grab in span.source.grabs if grab.frame is None and grab.has_held)
        for grab in (each for each in free if each.by == span.body):
            for step in range(max(grab.seizes, span.steps.start), min(int(grab.last) + 1, span.steps.stop)):
                commands[step] = replace(commands[step], grab=commands[step].grab or grab)


def stand_together(roots: Array, yaws: Array, opening: Sequence[Command], cast: Bodies, terrain: Terrain) -> None:
    """Change the start of each fighter that is held on the first step, so that it stands in its holder's grip."""
    for grab in filter(None, (command.grab for command in opening)):
        if grab.seizes != BEFORE_THE_FIGHT or grab.is_ride or opening[grab.on].replay:
            continue
        grasp = grasp_in(grab, cast)
        root = roots[grab.by] + yaw_matrix(yaws[grab.by]) @ grasp.offset
        root[1] = np.nan_to_num(terrain.ground(root, root[1]).height, nan=root[1])
        roots[grab.on], yaws[grab.on] = root, yaws[grab.by] - grasp.turn
