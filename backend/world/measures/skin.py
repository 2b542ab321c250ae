"""Skin depth: how far the surface is under the ground, or inside a wall."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ..body.bridge import Pose
from ..body.skeleton import ROOT, Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import length, matrix_from, quaternion_from, transposed, yaw_matrix
from ..terrain.movers import TURN, Mover, out_of_world
from ..terrain.terrain import Terrain
from .surface import Motion, Surface, cones_of

_BALL_SPACING = 0.25  # metres at most along a cone, so that a ridge under its middle is found
_HALVINGS = 8  # of a segment, to find where it meets a wall
_SIDEWAYS = yaw_matrix(np.arange(8) * np.pi / 4)[..., 2]


@dataclass(frozen=True)
class Balls:
    """B places along the cones."""

    cones: Array  # (B,)
    shares: Array  # (B,) of the way along each
    radii: Array  # (B,) metres

    def centres(self, surface: Surface) -> Array:
        ends = surface.ends[:, self.cones]
        return ends[:, :, 0] + self.shares[:, None] * (ends[:, :, 1] - ends[:, :, 0])


@lru_cache(maxsize=8)
def balls_of(skeleton: Skeleton, joints: tuple[int, ...] | None = None) -> Balls:
    """Space balls along the cones of the whole body, or along those that `joints` carry."""
    cones = cones_of(skeleton)
    wanted = np.flatnonzero(np.isin(cones.joints, cones.joints if joints is None else joints))
    counts = np.ceil(cones.lengths[wanted] / _BALL_SPACING).astype(int) + 1
    index = np.repeat(wanted, counts)
    shares = np.concatenate([np.zeros(0), *(np.linspace(0, 1, n) for n in counts)])
    return Balls(index, shares, (1 - shares) * cones.radii[index, 0] + shares * cones.radii[index, 1])


def nearest_to_ground(surface: Surface, balls: Balls, terrain: Terrain) -> tuple[Array, Array]:
    """Each ball's point (F, B, 3) that is nearest the ground, and its distance in metres.

    That is infinite over a hole, and for a weapon that is loose.
    """
    centres = balls.centres(surface)
    ground = surface.set_under(terrain).ground_for_body(centres, surface.points[:, ROOT, 1:2])
    outwards = balls.radii[:, None] * surface.outermost(np.arange(len(centres))[:, None], balls.cones, -ground.normal)
    distances = (centres[..., 1] - ground.height) * ground.normal[..., 1] + (outwards * ground.normal).sum(-1)
    counts = surface.is_present[:, balls.cones] & ~np.isnan(distances)
    return centres + outwards, np.where(counts, distances, np.inf)


def ground_distance(motion: Motion, terrain: Terrain, joints: tuple[int, ...] | None = None) -> Array:
    """Metres (F,) from the ground up to the nearest part, of those that `joints` carry; negative under the ground."""
    balls = balls_of(motion.skeleton, joints)
    runs = (nearest_to_ground(each, balls, terrain)[1].min(1, initial=np.inf) for each in motion.surfaces())
    return np.concatenate([np.zeros(0), *runs])


def wall_depth(motion: Motion, terrain: Terrain) -> Array:
    """Metres (F,) by which the body reaches through a wall, seen from its hips."""
    depths = [_depth_in_still_walls(motion, terrain.still)]
    depths += [_depth_in_still_walls(_seen_from(mover, motion), mover.shape) for mover in terrain.movers]
    return np.max(depths, axis=0)


def _seen_from(mover: Mover, motion: Motion) -> Motion:
    """The motion in a mover's own coordinates."""
    placings = mover.placings(np.zeros(len(motion.points)) if motion.frames is None else motion.frames)
    points = out_of_world(placings[:, None], motion.points)
    rotations = motion.pose.rotations.copy()
    rotations[:, ROOT] = quaternion_from(transposed(matrix_from(placings[:, TURN])) @ matrix_from(rotations[:, ROOT]))
    return replace(motion, points=points, pose=Pose(points[:, ROOT], motion.pose.hips, rotations))


def _depth_in_still_walls(motion: Motion, terrain: Terrain) -> Array:
    if not terrain.walls:
        return np.zeros(len(motion.points))
    balls = balls_of(motion.skeleton)
    depths = []
    for surface in motion.surfaces():
        centres = balls.centres(surface)
        frames = np.arange(len(surface.points))[:, None, None]
        rims = balls.radii[:, None, None] * surface.outermost(frames, balls.cones[:, None], _SIDEWAYS)
        found = _beyond(terrain, centres[:, :, None], centres[:, :, None] + rims).max(2)
        past = _past_walls(motion.skeleton, surface, balls, terrain)
        # The way back out is shorter than the way along the bones, unless they meet the wall square on.
        inside = centres[past > 0, None]
        furthest = past[past > 0, None]
        back = furthest - _beyond(terrain, inside, inside + furthest[..., None] * _SIDEWAYS)
        found[past > 0] = back.min(1) + np.broadcast_to(balls.radii, past.shape)[past > 0]
        depths.append((found * surface.is_present[:, balls.cones]).max(1))
    return np.concatenate(depths)


def _past_walls(skeleton: Skeleton, surface: Surface, balls: Balls, terrain: Terrain) -> Array:
    """Metres (F, B) of the way from the hips along the bones to each ball that lie past a wall."""
    points, centres, joints = surface.points, balls.centres(surface), surface.cones.joints[balls.cones]
    crossing = _beyond(terrain, points[:, skeleton.capsule_starts], points)
    inside = (crossing > 0) @ skeleton.ancestry.T > 0
    along = np.where(inside[:, skeleton.parent_index], skeleton.lengths, crossing) @ skeleton.ancestry.T
    onwards = along[:, joints] + length(centres - points[:, joints])[..., 0]
    return np.where(inside[:, joints], onwards, _beyond(terrain, points[:, joints], centres))


def skin_depth(motion: Motion, terrain: Terrain) -> Array:
    """Metres (F,); 0 where the body is clear."""
    return np.maximum(-ground_distance(motion, terrain), wall_depth(motion, terrain))


def _beyond(terrain: Terrain, starts: Array, ends: Array) -> Array:
    """Metres of each segment (...,) that lie past the first wall on it."""
    starts, ends = np.broadcast_arrays(starts, ends)
    crossed = terrain.walls.crossed(starts, ends)
    metres = np.zeros(starts.shape[:-1])
    start = starts[crossed]
    along = (ends - starts)[crossed]
    share = np.full((len(start), 1), 0.5)
    for halving in range(2, _HALVINGS + 2):
        share += np.where(terrain.walls.crossed(start, start + share * along), -1, 1)[:, None] / 2**halving
    metres[crossed] = (length(along) * (1 - share))[:, 0]
    return metres
