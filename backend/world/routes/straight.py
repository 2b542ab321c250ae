"""Whether a line can be walked as it is. That needs no map, so open ground never gets one."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, UP, cross, length, unit
from ..terrain.terrain import STEP_UP, Terrain
from .walker import Walker

_SAMPLE_CELLS = 2.0  # between two places at which the ground is looked at
_OVER_STEP = 0.05  # metres over a step's height, at which walls are looked for
_LOWEST_LEDGE = 0.06  # metres
_WAIST = 0.55  # of its height, at which they are looked for too
_SEGMENTS_AT_ONCE = 48  # so that only the walls near them are tested


def walked_heights(terrain: Terrain, walker: Walker, points: Array, width: float, may_drop: bool = False) -> Array:
    """The ground's heights (K,) at points (K, 3) for a walk through them, which begins on the first one's floor.

    They are NaN from where it meets a cliff, a hole, a low roof, or a barrier within `width` metres to either side.
    """
    way, rows = _resampled(points, _SAMPLE_CELLS * walker.cell)
    way[:, 1] = _followed_ground(terrain, way)
    rises = np.diff(way[:, 1])
    is_open = (rises <= walker.step) & (rises >= (-np.inf if may_drop else -walker.step))
    last = len(way) - 1 if is_open.all() else int(is_open.argmin())
    if last:
        last = _before_first_barrier(terrain, walker, way[: last + 1], width)
    return np.where(rows <= last, way[rows, 1], np.nan)


def ledge_rises(terrain: Terrain, points: Array) -> Array:
    """Metres (K - 1,) of height between points (K, 3) on the ground that its slope does not account for, or else 0."""
    ground = terrain.ground(points, points[:, 1])
    slopes = length(ground.normal * LEVEL)[:, 0] / ground.normal[:, 1]
    by_slope = np.maximum(slopes[:-1], slopes[1:]) * length(np.diff(points, axis=0) * LEVEL)[:, 0]
    breaks = np.abs(np.diff(ground.height)) - by_slope
    return np.where(breaks > _LOWEST_LEDGE, breaks, 0.0)


def _resampled(points: Array, spacing: float) -> tuple[Array, Array]:
    """The points with more between them, so that none are further apart than `spacing`, and the rows of the old."""
    counts = np.maximum(np.ceil(length(np.diff(points, axis=0) * LEVEL)[:, 0] / spacing), 1).astype(int)
    rows = np.r_[0, np.cumsum(counts)]
    every = np.arange(rows[-1] + 1)
    way = np.column_stack([np.interp(every, rows, axis) for axis in points.T])
    return way, rows


def _followed_ground(terrain: Terrain, way: Array) -> Array:
    """Each height is on the floor of the one before it."""
    heights = terrain.ground(way, way[0, 1]).height
    known = 1
    while known < len(way):
        references = np.nan_to_num(heights[known - 1 : -1], nan=way[0, 1])
        again = terrain.ground(way[known:], references).height
        (changed,) = (np.abs(again - heights[known:]) > 0).nonzero()
        heights[known:] = again
        known = known + int(changed[0]) + 1 if len(changed) else len(way)
    return heights


def _before_first_barrier(terrain: Terrain, walker: Walker, way: Array, width: float) -> int:
    """The last row of a way on the ground that can be reached."""
    is_blocked = terrain.headroom(way[1:] + (walker.step - _OVER_STEP) * UP) < walker.ducked - walker.step
    barriers = terrain.barriers
    aside = width * unit(cross(np.diff(way, axis=0), UP))
    lifts = np.array([walker.step + _OVER_STEP, max(_WAIST * walker.height, STEP_UP / 2)])[:, None] * UP
    offsets = (aside[:, None] * np.array([-1.0, 0.0, 1.0])[:, None])[:, :, None] + lifts
    starts = way[:-1, None, None] + offsets
    ends = way[1:, None, None] + offsets
    ends[..., 1] = np.maximum(ends[..., 1], starts[..., 1])  # over a drop, it goes on through the air
    for first in range(0, len(starts) if barriers else 0, _SEGMENTS_AT_ONCE):
        rows = slice(first, first + _SEGMENTS_AT_ONCE)
        is_blocked[rows] |= barriers.crossed(starts[rows], ends[rows]).any((1, 2))
        if is_blocked[rows].any():
            break
    return int(is_blocked.argmax()) if is_blocked.any() else len(way) - 1
