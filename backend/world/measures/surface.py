"""A body's visible surface on some frames. Its mesh is made of cones with round ends, which are measured exactly."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..body.bridge import Pose, world_rotations
from ..body.skeleton import Shape, Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import length, rotate, transposed
from ..geometry.rows import chunks
from ..state import STEP_RATE
from ..take.take import Take
from ..terrain.terrain import Terrain


@dataclass(frozen=True)
class Cones:
    """A skeleton's S shapes, as arrays."""

    joints: Array  # (S,) the bone that carries each
    ends: Array  # (S, 2, 3) the centres of both ends, from that joint in the rest pose
    radii: Array  # (S, 2) metres
    squash: Array  # (S, 3)
    densities: Array  # (S,) against that of flesh

    @property
    def lengths(self) -> Array:
        return length(self.ends[:, 1] - self.ends[:, 0])[:, 0]

    @property
    def volumes(self) -> Array:
        near, far = self.radii.T
        trunk = self.lengths * (near**2 + near * far + far**2) / 3
        return np.pi * (trunk + 2 * (near**3 + far**3) / 3) * self.squash.prod(1)

    @property
    def masses(self) -> Array:
        return self.volumes * self.densities


@lru_cache(maxsize=8)
def cones_of(skeleton: Skeleton) -> Cones:
    """A skeleton without shapes is measured by its capsules."""
    rest, starts = skeleton.rest, skeleton.capsule_starts
    shapes = skeleton.shapes or [
        Shape(int(starts[joint]), tuple(rest[starts[joint]]), tuple(rest[joint]), (radius, radius), (0, 0, 0))
        for joint, radius in enumerate(skeleton.radii[1:], 1)
    ]
    joints = np.array([shape.joint for shape in shapes])
    ends = np.array([(shape.start, shape.end) for shape in shapes]) - rest[joints, None]
    radii = np.array([each.radii for each in shapes])
    squash = np.array([each.squash for each in shapes])
    return Cones(joints, ends, radii, squash, np.array([each.density for each in shapes]))


@dataclass(frozen=True)
class Surface:
    """The cones on F frames, in the world."""

    cones: Cones
    points: Array  # (F, P, 3) the joints
    turns: Array  # (F, S, 3, 3) from the rest pose
    ends: Array  # (F, S, 2, 3)
    is_present: Array  # (F, S) false for the cones of a weapon that is loose
    frames: Array | None = None  # (F,) in the scene

    def set_under(self, terrain: Terrain) -> Terrain:
        """The terrain on these frames."""
        return terrain if self.frames is None else terrain.on(self.frames)

    def outermost(self, frames: Array, cones: Array, directions: Array) -> Array:
        """From a ball's centre to its furthest point along unit `directions` (..., 3), for a radius of 1."""
        turns, squash = self.turns[frames, cones], self.cones.squash[cones]
        local = squash * rotate(transposed(turns), directions)
        return rotate(turns, squash * local / np.maximum(length(local), 1e-12))


@dataclass(frozen=True)
class Motion:
    """One body on consecutive scene frames."""

    skeleton: Skeleton
    points: Array  # (F, P, 3)
    pose: Pose
    fps: float
    clock: Array | None = None  # the fight's own seconds (F,), where they are not the scene's
    is_weapon_loose: Array | None = None  # (F,) if it ever is. It is no part of the body then
    frames: Array | None = None  # (F,) in the scene, for a set that moves

    @classmethod
    def of(cls, take: Take, body: int) -> "Motion":
        played, timing = take.bodies[body], take.choreography
        clock = steps_of(take) / STEP_RATE if timing.slow or any(hit.stop for hit in timing.hits) else None
        is_loose = played.weapon.is_loose if played.weapon else None
        return cls(
            take.cast[body].skeleton, played.scene_points, played.scene_pose, timing.fps, clock, is_loose, take.frames
        )

    @property
    def has_joints(self) -> Array:
        """(F, P) whether each joint is part of the body."""
        has_joints = np.ones(self.points.shape[:2], bool)
        if self.is_weapon_loose is not None:
            has_joints[self.is_weapon_loose, -self.skeleton.weapon_points :] = False
        return has_joints

    @property
    def seconds(self) -> Array:
        return np.arange(len(self.points)) / self.fps if self.clock is None else self.clock - self.clock[0]

    def __getitem__(self, rows: slice | Array) -> "Motion":
        clock = None if self.clock is None else self.clock[rows]
        is_loose = None if self.is_weapon_loose is None else self.is_weapon_loose[rows]
        frames = None if self.frames is None else self.frames[rows]
        return Motion(self.skeleton, self.points[rows], self.pose[rows], self.fps, clock, is_loose, frames)

    def surface(self, rows: slice) -> Surface:
        cones, points = cones_of(self.skeleton), self.points[rows]
        turns = world_rotations(self.skeleton, self.pose[rows])[:, cones.joints]
        ends = points[:, cones.joints, None] + cones.ends @ transposed(turns)
        own = self[rows]
        return Surface(cones, points, turns, ends, own.has_joints[:, cones.joints], own.frames)

    def surfaces(self, overlap: int = 0) -> Iterator[Surface]:
        """A few hundred frames at a time, each run with `overlap` frames of the next."""
        runs = chunks(len(self.points) - overlap)
        return (self.surface(slice(rows.start, rows.stop + overlap)) for rows in runs)


def runs_of(flags: Array) -> list[slice]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [slice(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]


def steps_of(take: Take) -> Array:
    """The fractional step (F,) of each scene frame."""
    return take.scene_steps.copy()


def falling_frames(take: Take, body: int) -> Array:
    """(F,) whether a body is being knocked down, or is dead."""
    falls = [action.id for action in take.cast[body].actions.with_role("fall", "death")]
    return np.isin(take.actions[np.ceil(steps_of(take)).astype(int), body], falls)
