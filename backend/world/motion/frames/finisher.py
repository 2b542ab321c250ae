"""One body's poses on scene frames: between its steps, through its keys, on the ground and joined to its locks."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ....progress import Progress
from ...body.bridge import Pose, fit_pose, neighbours, pose_points
from ...body.offsets import offset_like, stacked
from ...body.skeleton import ROOT, Skeleton
from ...choreography.choreography import UNPINNED, Choreography, HeadingKey, PathKey
from ...choreography.paths import pinned_spans, place
from ...geometry.arrays import Array
from ...geometry.rotations import (
    LEVEL,
    matrix_from,
    quaternion_from,
    smoothstep,
    without_flips,
    wrap,
    yaw_matrix,
    yaw_of,
)
from ...geometry.rows import chunks
from ...planner.commands import LockedSpan, PlannedHit
from ...planner.hits import AIM_SECONDS
from ...solver.frames import Track
from ...solver.solver import NO_EXTRAS, Extras, Solver
from ...state import STEP_RATE
from ...take.take import FighterMotion, Take
from ...terrain.terrain import Terrain
from .arcs import curved, flight_lifts

_FALLING = 0.1  # metres over the ground, at which a root on a key is in the air
_SEAM_SECONDS = 0.4  # either side of a lock


@dataclass(frozen=True)
class Stepped:
    """One body on every step."""

    pose: Pose
    points: Array  # (T, P, 3)
    planted: Array
    dead: Array  # (T,)


class Finisher:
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
        self._steps, self.frames, self._locked = steps, frames, locked
        self.positions = positions = np.array([choreography.step_at(frame) for frame in frames.tolist()])
        shape = (len(frames), len(skeleton.names), 4)
        pose = Pose(np.empty((len(frames), 3)), np.empty((len(frames), 3)), np.empty(shape))
        self.solver, self._rules = Solver(skeleton, terrain), choreography.rules
        before, after, shares = neighbours(positions, len(steps.points))
        feet, held = (
            np.empty((len(steps.points), len(skeleton.legs), 8)),
            np.full((len(frames), len(skeleton.legs)), self._rules.feet),
        )
        self._track = Track(feet, np.ascontiguousarray(steps.planted), np.c_[before, after], shares, held)
        weights = np.zeros((len(steps.points), 2))
        slowed = _slowed(choreography, frames) & (shares > 0)
        held[slowed] &= steps.planted[before[slowed]] | steps.planted[after[slowed]]
        for rows in chunks(len(frames)):
            progress("Finishing", 1.0)
            first = max(before[rows.start] - 1, 0)
            taken, slow = slice(first, after[rows.stop - 1] + 2), np.flatnonzero(slowed[rows])
            early, late = before[rows] - first, after[rows] - first
            stepped = steps.pose[taken].widened()
            pose.put(rows, stepped[early].blended(stepped[late], shares[rows]))
            pose.put(rows.start + slow, curved(stepped, early[slow], shares[rows][slow]))
            feet[taken] = self.solver.feet_of(stepped)
            if len(aloft := np.flatnonzero(np.convolve(~steps.planted[taken].any(1), np.ones(3))[1:-1])):
                weights[first + aloft] = self.solver.weights_of(stepped[aloft])
        self.pose = _through_keys(pose, frames, self._keys(), terrain, positions)
        for rows in chunks(len(frames)):
            progress("Finishing", 1.0)
            self.settle(np.arange(rows.start, rows.stop))
        if self._rules.feet:
            self._follow_flights(weights, np.flatnonzero(~steps.planted[before].any(1)))
        self.free = np.ones(len(frames), bool)
        for span in locked:
            self.free[(frames >= span.frames[0]) & (frames <= span.frames[1])] = False
        for span in locked:
            self._join(span)

    def points_on(self, frame: int) -> Array:
        return pose_points(self._skeleton, self.pose[frame - int(self.frames[0])])

    def rows_of(self, frames: tuple[int, int]) -> Array:
        """Those of the frames that are here, and not locked."""
        rows = np.arange(*np.clip(np.array([frames[0], frames[1] + 1]) - self.frames[0], 0, len(self.frames)))
        return rows[self.free[rows]]

    def change(self, rows: Array, wanted: Pose, seconds: float, after: int = -1) -> None:
        """Put poses on rows. The change fades over `seconds` either side, but is over `after` that earlier row."""
        for end, side in ((0, -1), (-1, 1)):
            fading, shares = self.fading(rows[end], side, seconds, after if side < 0 else -1)
            self.pose.put(fading, offset_like(self.pose[fading], self.pose[rows[end]], wanted[end], shares))
        self.pose.put(rows, wanted)

    def step_towards(self, row: int, wanted: Pose, seconds: float, after: int) -> None:
        """Go into a run of one pose as `change` does, but let each foot make up its miss while it is in the air."""
        rows, track = np.r_[self.fading(row, -1, seconds, after)[0][::-1], row], self._track
        misses = (self.solver.feet_of(wanted) - self.solver.feet_of(self.pose[rows[-1:]]))[0, :, 4:7] * LEVEL
        first, last = track.between[rows[0], 1], track.between[row, 1]
        lifted = np.cumsum(~track.planted[first:last] * 1.0 + ~track.planted[first + 1 : last + 1], 0)
        track.feet[first + 1 : last + 1, :, 4:7] += (lifted / np.maximum(lifted[-1:], 1))[..., None] * misses
        self.change(rows[-1:], wanted, seconds, after)
        self.settle(rows)

    def aim(self, strike: PlannedHit, now: Array, bent: Array) -> None:
        row = strike.hit.frame - int(self.frames[0])
        if bent is now or not self.free[row]:
            return
        wanted = fit_pose(self._skeleton, bent, matrix_from(self.pose.rotations[row, ROOT]))
        self.reach(row, stacked(wanted), strike.striking)

    def reach(self, row: int, wanted: Pose, striking: int) -> None:
        """Bend into a run of one pose for a blow, and out of it again."""
        self.change(np.array([row]), wanted, AIM_SECONDS)
        rows = np.r_[self.fading(row, -1, AIM_SECONDS)[0], row, self.fading(row, 1, AIM_SECONDS)[0]]
        self.free_limb(rows, striking)
        self.settle(rows)

    def fighter_motion(self, every: Array, base: Take | None, kept: int) -> FighterMotion:
        """For `every` frame, of which the first `kept` come from `base`. This uses the finisher up."""
        copied = [(span.source.bodies[span.theirs], span.source, span.frames) for span in self._locked]
        copied += [(base.bodies[self._body], base, (int(every[0]), int(every[kept - 1])))] if base and kept else []
        sources = [(slice(a - every[0], b - every[0] + 1), played, slice(take.row_of(a), take.row_of(b) + 1))
                   for played, take, (a, b) in copied]  # fmt: skip
        pose = replace(self.pose, rotations=self.pose.rotations.astype(np.float32))
        del self.pose, self._track  # in a long fight they would add a quarter to the take's memory
        pose = pose[np.maximum(every - self.frames[0], 0)]
        for rows, played, theirs in sources:
            pose.put(rows, played.scene_pose[theirs])
        pose = replace(pose, rotations=without_flips(pose.rotations))
        points = np.empty((len(every), *self._skeleton.rest.shape))
        own = slice(int(self.frames[0] - every[0]), None)
        for rows in chunks(len(self.frames)):
            points[own][rows] = pose_points(self._skeleton, pose[own][rows])
        for rows, played, theirs in sources:
            pose.put(rows, played.scene_pose[theirs])  # again, for the signs of its quaternions
            points[rows] = played.scene_points[theirs]
        return FighterMotion(self._steps.pose, self._steps.points, self._steps.planted, points, pose)

    def _keys(self) -> list[PathKey | HeadingKey]:
        """Those that are in force: a lock beats all, and a heading key beats the path's heading."""
        track, step_at = self._choreography.tracks[self._body], self._choreography.step_at
        turning = [(span[0].frame, span[-1].frame) for span in pinned_spans(track.headings)]
        jumps = [jump for jump in track.jumps if not self._is_dead_on(jump.frames[0])]
        path = [
            replace(key, heading=UNPINNED) if any(first <= key.frame <= last for first, last in turning) else key
            for key in track.path
            if not any(jump.frames[0] < key.frame <= jump.frames[1] for jump in jumps)
        ]
        landings = (PathKey(jump.frames[1], jump.to, UNPINNED) for jump in jumps)
        keys: list[PathKey | HeadingKey] = [*path, *landings, *track.headings]
        return [
            key
            for key in keys
            if self.frames[0] <= key.frame <= self.frames[-1]
            and not any(span.approach - 1 < step_at(key.frame) < span.steps.stop for span in self._locked)
        ]

    def _is_dead_on(self, frame: int) -> bool:
        dead = self._steps.dead
        return bool(dead[np.clip(math.ceil(self._choreography.step_at(frame)), 0, len(dead) - 1)])

    def hold_still(self) -> None:
        """While the fight's clock stands, every frame gets the pose of the first."""
        firsts = np.searchsorted(self.positions, self.positions)
        rows = np.flatnonzero(self.free & (firsts < np.arange(len(firsts))))
        self.pose.put(rows, self.pose[firsts[rows]])

    def settle(self, rows: Array, extras: Extras = NO_EXTRAS, stiff: Array | None = None) -> None:
        solver = self.solver if stiff is None else self.solver.stiffened(stiff)
        solver.settle(self._rules, self.pose, self._track, rows, extras)

    def _follow_flights(self, steps: Array, rows: Array) -> None:
        frames, track = self.solver.weights_of(self.pose[rows]), self._track
        lifts = flight_lifts(steps, frames, track.between[rows, 0], track.shares[rows])
        self.pose.hips[rows, 1] += lifts
        track.held[rows[lifts != 0]] = False

    def free_limb(self, rows: Array, joint: int) -> None:
        """A leg that strikes leaves its track."""
        self._track.held[rows] &= [joint not in self._skeleton.subtrees[leg.upper] for leg in self._skeleton.legs]

    def _join(self, span: LockedSpan) -> None:
        """Copy a lock's frames. What they differ by from ours at its ends fades out over the frames outside."""
        theirs, shift = span.source.bodies[span.theirs].scene_pose, int(self.frames[0] - span.source.frames[0])
        first, last = (frame - int(self.frames[0]) for frame in span.frames)
        for row, side in ((first, -1), (last, 1)):
            if row >= 0:
                rows, shares = self.fading(row, side, _SEAM_SECONDS)
                self.pose.put(rows, offset_like(self.pose[rows], self.pose[row], theirs[row + shift], shares))
        rows = np.arange(max(first, 0), last + 1)
        self.pose.put(rows, theirs[rows + shift])

    def fading(self, row: int, side: int, seconds: float, fixed: int = -1) -> tuple[Array, Array]:
        """The rows on one side of `row`, up to any lock or the `fixed` row, with shares that fall from 1 to 0."""
        span = round(seconds * self._choreography.fps) * STEP_RATE / self._choreography.fps
        first, stop = np.searchsorted(self.positions, self.positions[row] + np.array([1e-6 - span, span - 1e-6]))
        rows = np.arange(row + 1, stop) if side > 0 else np.arange(row - 1, first - 1, -1)
        if not (free := self.free[rows] & (rows > fixed)).all():
            span, rows = abs(self.positions[rows[free.argmin()]] - self.positions[row]) or 1.0, rows[: free.argmin()]
        return rows, smoothstep(1 - np.abs(self.positions[rows] - self.positions[row]) / span)


def _slowed(choreography: Choreography, frames: Array) -> Array:
    slowed = np.zeros(len(frames), bool)
    for first, last in (each.frames for each in choreography.slow if each.rate < 1):
        slowed[slice(*np.searchsorted(frames, [first, last + 1]))] = True
    return slowed


def _through_keys(
    pose: Pose, frames: Array, keys: list[PathKey | HeadingKey], terrain: Terrain, positions: Array
) -> Pose:
    """The root nudged onto each key, which usually falls between two steps. `positions` are the frames' steps."""
    yaws, roots = yaw_of(matrix_from(pose.rotations[:, ROOT])), pose.root
    moves, turns = {}, {}
    for key in keys:
        row = int(np.searchsorted(positions, positions[key.frame - int(frames[0])]))  # the first of a standstill
        if isinstance(key, PathKey):
            moves[row] = place(key.at) - roots[row]
            rise = np.nan_to_num(terrain.ground(place(key.at), roots[row, 1]).height - roots[row, 1])
            falling = -rise > _FALLING and roots[min(row + 2, len(roots) - 1), 1] > roots[row, 1] + rise + _FALLING / 4
            moves[row][1] = 0.0 if falling else rise
        if not isinstance(key.heading, str):
            turns[row] = np.array([wrap(math.radians(key.heading) - yaws[row])])
    pose.rotations[:, ROOT] = quaternion_from(yaw_matrix(yaws + _nudges(turns, positions)[:, 0]))
    return replace(pose, root=roots + _nudges(moves, positions))


def _nudges(misses: dict[int, Array], positions: Array) -> Array:
    """Each row takes its nearest key's miss, less with distance, so that a key reaches no further than one step."""
    if not misses:
        return np.zeros((len(positions), 1))
    rows = sorted(misses)
    keyed = positions[rows]
    nearest = np.searchsorted((keyed[1:] + keyed[:-1]) / 2, positions)
    shares = np.maximum(1 - np.abs(positions - keyed[nearest]), 0)
    return shares[:, None] * np.array([misses[row] for row in rows])[nearest]
