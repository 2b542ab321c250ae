"""The finishing pass: from 20 steps a second to one rigid, grounded pose per scene frame. It has no weights."""

import math
from dataclasses import replace

import numpy as np

from .bridge import Pose, fit_pose, fit_rigid, neighbours, pose_points
from .choreography import Choreography, PathKey
from .collider import collide
from .deflection import deflect
from .paths import place
from .planting import replant
from .rotations import Array, matrix_from, quaternion_from, without_flips, wrap, yaw_matrix, yaw_of
from .skeleton import ROOT, Skeleton
from .state import STEP_RATE
from .terrain import Terrain

_CHUNK = 2000  # frames at a time, which bounds the memory of a long fight


def scene_frames(choreography: Choreography) -> Array:
    return np.arange(choreography.frames[0], choreography.frames[1] + 1)


def finish(
    choreography: Choreography,
    body: int,
    skeleton: Skeleton,
    terrain: Terrain,
    points: Array,
    turns: Array,
    planted: Array,
) -> Pose:
    """One body's pose on every scene frame, from its points (T, P, 3), root rotations and planted feet per step."""
    frames = scene_frames(choreography)
    positions = np.array([choreography.step_at(frame) for frame in frames])
    points = fit_rigid(skeleton, points)
    pose = fit_pose(skeleton, points, turns).resampled(positions)
    pose = _through_keys(pose, frames, choreography.tracks[body].path, terrain, choreography.fps / STEP_RATE)

    before, after, share = neighbours(positions, len(points))
    toes = points[:, skeleton.toes]
    toes = toes[before] + share[:, None, None] * (toes[after] - toes[before])
    standing = planted[before] & (planted[after] | (share == 0)[:, None])
    parts = []
    for rows in np.array_split(np.arange(len(frames)), math.ceil(len(frames) / _CHUNK)):
        posed = pose_points(skeleton, pose[rows])
        if choreography.rules.feet:
            replant(skeleton, terrain, posed, toes[rows], standing[rows])
        if choreography.rules.ground:
            collide(skeleton, terrain, posed)
        if choreography.rules.walls:
            deflect(skeleton, terrain, posed)
        parts.append(fit_pose(skeleton, posed, matrix_from(pose.rotations[rows, ROOT])))
    rotations = without_flips(np.concatenate([part.rotations for part in parts]))
    return Pose(pose.root, np.concatenate([part.hips for part in parts]), rotations.astype(np.float32))


def _through_keys(pose: Pose, frames: Array, path: tuple[PathKey, ...], terrain: Terrain, reach: float) -> Pose:
    """The root nudged onto each path key, which usually falls between two steps. A nudge fades over `reach` frames."""
    keys = [key for key in path if frames[0] <= key.frame <= frames[-1]]
    if not keys:
        return pose
    rows = np.array([key.frame for key in keys]) - frames[0]
    yaws = yaw_of(matrix_from(pose.rotations[:, ROOT]))
    wanted = np.array([place(key.at) for key in keys])
    wanted[:, 1] = terrain.ground(wanted, pose.root[rows, 1]).height
    turns = [
        0.0 if isinstance(key.heading, str) else wrap(math.radians(key.heading) - yaw)
        for key, yaw in zip(keys, yaws[rows], strict=True)
    ]
    misses = np.column_stack([wanted - pose.root[rows], turns])

    every = np.arange(len(frames))
    nearest = np.abs(every - rows[np.rint(np.interp(every, rows, np.arange(len(rows)))).astype(int)])
    nudges = np.stack([np.interp(every, rows, miss) for miss in misses.T], axis=1)
    nudges *= np.maximum(1 - nearest / reach, 0)[:, None]
    rotations = pose.rotations.copy()
    rotations[:, ROOT] = quaternion_from(yaw_matrix(yaws + nudges[:, 3]))
    return replace(pose, root=pose.root + nudges[:, :3], rotations=rotations)
