"""From 20 steps a second to one rigid, grounded pose for each scene frame, one window after another.

No window reads far ahead, so a take can be finished in stretches while its later steps are still being played.
"""

from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ..body.bridge import Pose
from ..choreography.choreography import Choreography
from ..geometry.arrays import Array
from ..geometry.rotations import without_flips
from ..geometry.rows import chunks
from ..planner.commands import Plan
from ..solver.solver import bones_of
from ..take.grabs import PlayedGrab
from ..take.take import Contact, FighterMotion, Take
from ..terrain.terrain import Terrain
from .brief import brief_of, exact_rows
from .moments import Moments, Window, windows_of
from .steps import Steps
from .windows import finish_window

_RUN_IN_STEPS = 20  # before the first window, in which a lock or a look may have ended that is still fading out
_FADING_IN_STEPS = 10  # before a lock or a look, in which it needs the steps on which it begins


class Earlier(NamedTuple):
    """A take whose steps before `first_step` are those of the run that is being finished."""

    take: Take
    first_step: int


class Played(NamedTuple):
    """What the loop has played so far."""

    choreography: Choreography  # with any keys that follow from the steps
    steps: Sequence[Steps]
    contacts: Sequence[Contact]
    grabs: Sequence[PlayedGrab]


class _Copied(NamedTuple):
    """Frames that are taken as they are from another take."""

    motion: FighterMotion
    theirs: slice
    ours: slice


class Finish:
    """One take's finish. The frames that no new step can change are those of the `earlier` take."""

    def __init__(self, choreography: Choreography, terrain: Terrain, plan: Plan, earlier: Earlier | None) -> None:
        self._terrain = terrain
        self._plan = plan
        self._earlier = earlier
        self._frames = choreography.scene_frames
        self._moments = Moments.of(choreography)
        self._first_row = self._next_row = _first_changed_row(self._moments, choreography, earlier)
        self._solved: list[Pose] = []  # for each fighter, on the moments before the next row

    def advance(self, played: Played, after_window: Callable[[], None]) -> None:
        """Solve the windows that these steps decide. `after_window` may raise to cancel."""
        choreography, steps, contacts, grabs = played
        windows = self._decided_windows(played)
        if not windows:
            return
        every = self._moments
        first_row = int(np.searchsorted(every.steps, every.steps[windows[0].knots[0]] - _RUN_IN_STEPS))
        moments = every.up_to(len(steps[0].actions) - 1).from_row(first_row)
        brief = brief_of(choreography, self._terrain, self._plan, steps, contacts, grabs, moments)
        self._solved = self._solved or [self._kept_poses(index, own) for index, own in enumerate(steps)]
        for draft, solved in zip(brief.drafts, self._solved, strict=True):
            draft.poses.put(slice(self._next_row - first_row), solved[first_row : self._next_row])
        for window in windows:
            finish_window(brief, window.shifted(-first_row))
            after_window()
        end = int(windows[-1].final[-1]) + 1
        for draft, solved in zip(brief.drafts, self._solved, strict=True):
            solved.put(slice(self._next_row, end), draft.poses[self._next_row - first_row : end - first_row])
        self._next_row = end

    def motions(self, steps: Sequence[Steps]) -> tuple[FighterMotion, ...]:
        """Every fighter on every scene frame, once the finish has advanced through all `steps`."""
        frames = self._frames
        kept = int(self._moments.frames[self._first_row] - frames[0]) if self._solved else len(frames)
        rows = self._moments.row_of(frames)
        motions = []
        for index, own in enumerate(steps):
            copied = _locked_frames(self._plan, index, frames)
            if self._earlier and kept:
                copied.append(_Copied(self._earlier.take.bodies[index], slice(kept), slice(kept)))
            motions.append(_motion(own, self._solved[index][rows] if self._solved else None, kept, copied))
        return tuple(motions)

    def _decided_windows(self, played: Played) -> list[Window]:
        """Those that are still to be solved, and that no step which is still to be played can change."""
        choreography, plan = played.choreography, self._plan
        exact = exact_rows(choreography, plan, played.contacts, self._moments)
        windows = windows_of(self._moments, exact, self._next_row)
        known = len(played.steps[0].actions)
        if known == choreography.steps:
            return list(windows)
        if plan.opening:  # a loop's seam reaches back from its very end
            return []
        if plan.locked or any(track.looks for track in choreography.tracks):
            known -= _FADING_IN_STEPS
        return list(takewhile(lambda window: window.last_step < known, windows))

    def _kept_poses(self, index: int, steps: Steps) -> Pose:
        """A fighter's poses on all moments, of which only those of the earlier take are filled in."""
        count, joints = len(self._moments), len(steps.body.skeleton.names)
        poses = Pose(np.zeros((count, 3)), np.zeros((count, 3)), np.zeros((count, joints, 4), np.float32))
        if self._earlier:
            frames = self._moments.frames[: self._first_row] - self._frames[0]
            poses.put(slice(self._first_row), self._earlier.take.bodies[index].scene_pose[frames])
        return poses


def _first_changed_row(moments: Moments, choreography: Choreography, earlier: Earlier | None) -> int:
    """The first of the first window that can come out otherwise than in the earlier take, or else their number."""
    if earlier is None:
        return 0
    windows = windows_of(moments, ()) if earlier.first_step < choreography.steps else ()
    changed = (window for window in windows if window.last_step >= earlier.first_step)
    return next((int(window.final[0]) for window in changed), len(moments))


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
        points[kept:][rows] = bones_of(skeleton, pose[kept:][rows]).points
    for each in copied:
        pose.put(each.ours, each.motion.scene_pose[each.theirs])  # again, for the signs of its quaternions
        points[each.ours] = each.motion.scene_points[each.theirs]
    return FighterMotion(steps.pose, steps.points, steps.planted, points, pose)
