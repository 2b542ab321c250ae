"""The finishing pass: from 20 steps a second to one rigid, grounded pose per scene frame. It has no weights."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...progress import Progress, silent
from ..body.bodies import Bodies
from ..body.bridge import Pose, fit_pose, fit_rigid, neighbours, pose_points
from ..body.offsets import offset_like
from ..body.skeleton import ROOT, Skeleton
from ..choreography.choreography import UNPINNED, Choreography, HeadingKey, PathKey
from ..choreography.paths import pinned_spans, place
from ..geometry.arrays import Array
from ..geometry.rotations import matrix_from, quaternion_from, smoothstep, without_flips, wrap, yaw_matrix, yaw_of
from ..geometry.rows import chunks
from ..planner.commands import LockedSpan, Plan, PlannedHit
from ..planner.hits import AIM_SECONDS
from ..solver.solver import Solver
from ..state import STEP_RATE
from ..take.take import FighterMotion, Take
from ..terrain.terrain import Terrain
from .aiming import bend

_SEAM_SECONDS = 0.4  # either side of a lock
_RUN_IN_SECONDS = 2.0  # finished again before an edit, because a hit or a lock there may still be fading out
_AIMING_ROUNDS = 3  # the ground, and a hit that the target lands at the same time, can undo part of a bend


@dataclass(frozen=True)
class Stepped:
    """One body on every step."""

    points: Array  # (T, P, 3)
    turns: Array  # (T, 3, 3) the root's rotations
    planted: Array


def scene_frames(choreography: Choreography) -> Array:
    return choreography.scene_frames


def finish_take(
    choreography: Choreography,
    cast: Bodies,
    terrain: Terrain,
    plan: Plan,
    steps: Sequence[Stepped],
    actions: Array,
    base: Take | None = None,
    first_step: int = 0,
    progress: Progress = silent,
    shares: Array | None = None,
) -> tuple[FighterMotion, ...]:
    """Every fighter on every scene frame. The frames that lie before `first_step` are those of `base`.

    `shares` (T, N) is the progress through the `actions`.
    """
    every = scene_frames(choreography)
    kept = sum(choreography.step_at(frame) <= first_step - 1 for frame in base.frames[: len(every)]) if base else 0
    frames = every[max(kept - round(_RUN_IN_SECONDS * choreography.fps), 0) :]
    bodies = []
    for index, body in enumerate(cast):
        locked = [span for span in plan.locked if span.body == index]
        bodies.append(_Finisher(choreography, index, body.skeleton, terrain, steps[index], frames, locked, progress))
    for strike in plan.strikes * _AIMING_ROUNDS:
        progress("Finishing", 1.0)
        swinging = actions[int(strike.at), strike.attacker] == strike.action.id
        if swinging and strike.hit.reaction != "miss" and strike.hit.frame >= frames[0]:
            stance = tuple(body.points_on(strike.hit.frame) for body in bodies)
            bodies[strike.attacker].aim(strike, stance[strike.attacker], bend(cast, strike, stance))
    return tuple(body.fighter_motion(every, base, kept) for body in bodies)


class _Finisher:
    """One body's poses on a run of frames."""

    def __init__(
        self,
        choreography: Choreography,
        body: int,
        skeleton: Skeleton,
        terrain: Terrain,
        steps: Stepped,
        frames: Array,
        locked: list[LockedSpan],
        progress: Progress,
    ) -> None:
        self._choreography, self._body, self._skeleton, self._terrain = choreography, body, skeleton, terrain
        self._steps, self._frames, self._locked = steps, frames, locked
        positions = np.array([choreography.step_at(frame) for frame in frames.tolist()])
        shape = (len(frames), len(skeleton.names), 4)
        pose = Pose(np.empty((len(frames), 3)), np.empty((len(frames), 3)), np.empty(shape))
        self._solver, self._rules = Solver(skeleton, terrain), choreography.rules
        before, after, self._share = neighbours(positions, len(steps.points))
        self._between, self._feet = np.c_[before, after], np.empty((len(steps.points), len(skeleton.legs), 8))
        self._held = np.full((len(frames), len(skeleton.legs)), choreography.rules.feet)
        for rows in chunks(len(frames)):
            progress("Finishing", 1.0)
            first, taken = before[rows.start], slice(before[rows.start], after[rows.stop - 1] + 1)
            points, early, late = fit_rigid(skeleton, steps.points[taken]), before[rows] - first, after[rows] - first
            stepped = fit_pose(skeleton, points, steps.turns[taken], rigid=True)
            pose.put(rows, stepped[early].blended(stepped[late], self._share[rows]))
            self._feet[taken] = self._solver.feet_of(stepped)
        self._pose = _through_keys(pose, frames, self._keys(), terrain, choreography.fps / STEP_RATE)
        for rows in chunks(len(frames)):
            progress("Finishing", 1.0)
            self._ground(np.arange(rows.start, rows.stop))
        self._free = np.ones(len(frames), bool)
        for span in locked:
            self._free[(frames >= span.frames[0]) & (frames <= span.frames[1])] = False
        for span in locked:
            self._join(span)

    def points_on(self, frame: int) -> Array:
        return pose_points(self._skeleton, self._pose[frame - int(self._frames[0])])

    def aim(self, strike: PlannedHit, now: Array, bent: Array) -> None:
        row = strike.hit.frame - int(self._frames[0])
        if bent is now or not self._free[row]:
            return
        wanted = fit_pose(self._skeleton, bent, matrix_from(self._pose.rotations[row, ROOT]))
        before, after = (self._fading(row, side, AIM_SECONDS) for side in (-1, 1))
        rows, shares = (np.r_[each] for each in zip(before, ([row], [1.0]), after, strict=True))
        self._pose.put(rows, offset_like(self._pose[rows], self._pose[row], wanted, shares))
        self._held[rows] &= [strike.striking not in self._skeleton.subtrees[leg.upper] for leg in self._skeleton.legs]
        self._ground(rows)

    def fighter_motion(self, every: Array, base: Take | None, kept: int) -> FighterMotion:
        """For `every` frame, of which the first `kept` come from `base`. This uses the finisher up."""
        copied = [(span.source.bodies[span.theirs], span.source, span.frames) for span in self._locked]
        copied += [(base.bodies[self._body], base, (int(every[0]), int(every[kept - 1])))] if base and kept else []
        sources = [(slice(a - every[0], b - every[0] + 1), played, slice(take.row_of(a), take.row_of(b) + 1))
                   for played, take, (a, b) in copied]  # fmt: skip
        pose = replace(self._pose, rotations=self._pose.rotations.astype(np.float32))
        del self._pose, self._feet  # in a long fight they would add a quarter to the take's memory
        pose = pose[np.maximum(every - self._frames[0], 0)]
        for rows, played, theirs in sources:
            pose.put(rows, played.scene_pose[theirs])
        pose = replace(pose, rotations=without_flips(pose.rotations))
        points = np.empty((len(every), *self._skeleton.rest.shape))
        own = slice(int(self._frames[0] - every[0]), None)
        for rows in chunks(len(self._frames)):
            points[own][rows] = pose_points(self._skeleton, pose[own][rows])
        for rows, played, theirs in sources:
            pose.put(rows, played.scene_pose[theirs])  # again, for the signs of its quaternions
            points[rows] = played.scene_points[theirs]
        return FighterMotion(self._steps.points, self._steps.planted, points, pose)

    def _keys(self) -> list[PathKey | HeadingKey]:
        """Those that are in force: a lock beats all, and a heading key beats the path's heading."""
        track, step_at = self._choreography.tracks[self._body], self._choreography.step_at
        turning = [(span[0].frame, span[-1].frame) for span in pinned_spans(track.headings)]
        path = [
            replace(key, heading=UNPINNED) if any(first <= key.frame <= last for first, last in turning) else key
            for key in track.path
        ]
        keys: list[PathKey | HeadingKey] = [*path, *track.headings]
        return [
            key
            for key in keys
            if self._frames[0] <= key.frame <= self._frames[-1]
            and not any(span.approach - 1 < step_at(key.frame) < span.steps.stop for span in self._locked)
        ]

    def _ground(self, rows: Array) -> None:
        pose, planted = self._pose, self._steps.planted
        for row, (before, after) in zip(rows.tolist(), self._between[rows].tolist(), strict=True):
            steps = self._feet[before], self._feet[after], planted[before], planted[after]
            self._solver.settle(self._rules, pose[row], steps, self._share[row], self._held[row])

    def _join(self, span: LockedSpan) -> None:
        """Copy a lock's frames. What they differ by from ours at its ends fades out over the frames outside."""
        theirs, shift = span.source.bodies[span.theirs].scene_pose, int(self._frames[0] - span.source.frames[0])
        first, last = (frame - int(self._frames[0]) for frame in span.frames)
        for row, side in ((first, -1), (last, 1)):
            if row >= 0:
                rows, shares = self._fading(row, side, _SEAM_SECONDS)
                self._pose.put(rows, offset_like(self._pose[rows], self._pose[row], theirs[row + shift], shares))
        rows = np.arange(max(first, 0), last + 1)
        self._pose.put(rows, theirs[rows + shift])

    def _fading(self, row: int, side: int, seconds: float) -> tuple[Array, Array]:
        """The rows on one side of `row`, up to any lock, and shares that fall from 1 to 0 over them."""
        rows = row + side * np.arange(1, round(seconds * self._choreography.fps))
        inside = (rows >= 0) & (rows < len(self._frames))
        rows = rows[np.cumprod(~inside | self._free[np.where(inside, rows, 0)]) > 0]
        shares = smoothstep(1 - np.arange(1, len(rows) + 1) / (len(rows) + 1))
        return rows[inside[: len(rows)]], shares[inside[: len(rows)]]


def _through_keys(pose: Pose, frames: Array, keys: list[PathKey | HeadingKey], terrain: Terrain, reach: float) -> Pose:
    """The root nudged onto each key, which usually falls between two steps. A nudge fades over `reach` frames."""
    yaws, roots = yaw_of(matrix_from(pose.rotations[:, ROOT])), pose.root
    moves, turns = {}, {}
    for key in keys:
        row = key.frame - int(frames[0])
        if isinstance(key, PathKey):
            moves[row] = place(key.at) - roots[row]
            moves[row][1] = np.nan_to_num(terrain.ground(place(key.at), roots[row, 1]).height - roots[row, 1])
        if not isinstance(key.heading, str):
            turns[row] = np.array([wrap(math.radians(key.heading) - yaws[row])])
    pose.rotations[:, ROOT] = quaternion_from(yaw_matrix(yaws + _nudges(turns, len(frames), reach)[:, 0]))
    return replace(pose, root=roots + _nudges(moves, len(frames), reach))


def _nudges(misses: dict[int, Array], count: int, reach: float) -> Array:
    """Each row takes its nearest key's miss, less with distance, so a key reaches no further than `reach` rows."""
    if not misses:
        return np.zeros((count, 1))
    rows, every = np.array(sorted(misses)), np.arange(count)
    nearest = np.rint(np.interp(every, rows, np.arange(len(rows)))).astype(int)
    shares = np.maximum(1 - np.abs(every - rows[nearest]) / reach, 0)
    return shares[:, None] * np.array([misses[row] for row in rows.tolist()])[nearest]
