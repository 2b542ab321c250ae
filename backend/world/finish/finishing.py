"""From 20 steps a second to one rigid, grounded pose for each scene frame, one window after another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...progress import Progress, silent
from ..body.bridge import Pose, pose_points
from ..choreography.choreography import Choreography
from ..geometry.arrays import Array
from ..geometry.rotations import without_flips
from ..geometry.rows import chunks
from ..planner.commands import Plan
from ..take.grabs import PlayedGrab
from ..take.take import Contact, FighterMotion, Take
from ..terrain.terrain import Terrain
from .brief import brief_of, exact_rows
from .moments import Moments, Window, windows_of
from .steps import Steps
from .windows import finish_window

_RUN_IN_STEPS = 20  # before the first window, in which a lock or a look may have ended that is still fading out


class Earlier(NamedTuple):
    """A take whose steps before `first_step` are those of the run that is being finished."""

    take: Take
    first_step: int


class _Copied(NamedTuple):
    """Frames that are taken as they are from another take."""

    motion: FighterMotion
    theirs: slice
    ours: slice


def finish_take(
    choreography: Choreography,
    terrain: Terrain,
    plan: Plan,
    steps: Sequence[Steps],
    contacts: Sequence[Contact],
    grabs: Sequence[PlayedGrab],
    earlier: Earlier | None = None,
    progress: Progress = silent,
) -> tuple[FighterMotion, ...]:
    """Every fighter on every scene frame. The frames that no new step can change are those of the `earlier` take."""
    every = Moments.of(choreography)
    windows = [
        window
        for window in windows_of(every, exact_rows(choreography, plan, contacts, every))
        if _may_have_changed(window, choreography, earlier)
    ]
    frames = choreography.scene_frames
    kept = int(every.frames[windows[0].final[0]] - frames[0]) if windows else len(frames)
    solved: list[Pose | None] = [None] * len(steps)
    if windows:
        first_row = int(np.searchsorted(every.steps, every.steps[windows[0].knots[0]] - _RUN_IN_STEPS))
        moments = every.from_row(first_row)
        brief = brief_of(choreography, terrain, plan, steps, contacts, grabs, moments)
        done = slice(windows[0].final[0] - first_row)
        for draft, played in zip(brief.drafts, earlier.take.bodies if earlier else (), strict=False):
            draft.poses.put(done, played.scene_pose[moments.frames[done] - frames[0]])
        for window in windows:
            progress("Finishing", 1.0)
            finish_window(brief, window.shifted(-first_row))
        rows = np.maximum(moments.row_of(frames), 0)
        solved = [draft.poses.as_stored()[rows] for draft in brief.drafts]
        del brief  # in a long fight it is as large as the take

    motions = []
    for index, own in enumerate(steps):
        copied = _locked_frames(plan, index, frames)
        if earlier and kept:
            copied.append(_Copied(earlier.take.bodies[index], slice(kept), slice(kept)))
        motions.append(_motion(own, solved[index], kept, copied))
    return tuple(motions)


def _may_have_changed(window: Window, choreography: Choreography, earlier: Earlier | None) -> bool:
    """Whether a window can come out otherwise than in the earlier take."""
    if earlier is None:
        return True
    is_unchanged = earlier.first_step >= choreography.steps
    return not is_unchanged and window.last_step >= earlier.first_step


def _locked_frames(plan: Plan, index: int, frames: Array) -> list[_Copied]:
    copied = []
    for span in plan.locked:
        if span.body == index:
            first, last = span.frames
            theirs = slice(span.source.row_of(first), span.source.row_of(last) + 1)
            ours = slice(first - frames[0], last - frames[0] + 1)
            copied.append(_Copied(span.source.bodies[span.theirs], theirs, ours))
    return copied


def _motion(steps: Steps, solved: Pose | None, kept: int, copied: Sequence[_Copied]) -> FighterMotion:
    """A fighter's motion: the `solved` poses after the first `kept` frames, with the `copied` ones over them."""
    skeleton = steps.body.skeleton
    pose = copied[-1].motion.scene_pose[np.arange(kept)] if solved is None else solved
    for each in copied:
        pose.put(each.ours, each.motion.scene_pose[each.theirs])
    pose = Pose(pose.root, pose.hips, without_flips(pose.rotations))
    points = np.empty((len(pose.root), *skeleton.rest.shape))
    for rows in chunks(len(points) - kept):
        points[kept:][rows] = pose_points(skeleton, pose[kept:][rows])
    for each in copied:
        pose.put(each.ours, each.motion.scene_pose[each.theirs])  # again, for the signs of its quaternions
        points[each.ours] = each.motion.scene_points[each.theirs]
    return FighterMotion(steps.pose, steps.points, steps.planted, points, pose)
