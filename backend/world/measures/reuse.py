"""The costly measures of a take's frames. After an edit, only the frames that differ from the last take's are taken."""

import math
from collections.abc import Callable

import numpy as np

from ..geometry.arrays import Array
from ..take.take import Take
from ..terrain.terrain import Terrain
from .depths import Overlaps, find_overlaps
from .surface import Motion

Measure = Callable[[Motion, Terrain], Array]  # with a row for each frame


class FrameMeasures:
    """Callers share its arrays, so copy one before changing it."""

    def __init__(self, take: Take, earlier: "FrameMeasures | None" = None) -> None:
        self.take = take
        self.motions = [Motion.of(take, body) for body in range(len(take.cast))]
        self._arrays: dict[tuple[Measure, int], Array] = {}
        self._overlaps: dict[tuple[int, int, float], Overlaps] = {}
        if earlier and _is_same_stage(take, earlier.take):
            self._known_arrays, self._known_overlaps = earlier._arrays, earlier._overlaps
            self._changed = [_changed_rows(*each) for each in zip(self.motions, earlier.motions, strict=True)]
        else:
            self._known_arrays, self._known_overlaps, self._changed = {}, {}, []

    def of(self, body: int, measure: Measure, reach: float = 0.0) -> Array:
        """A `measure` of one fighter. Each of its rows may read the frames for `reach` seconds either way."""
        key = measure, body
        if key in self._arrays:
            return self._arrays[key]
        motion, known = self.motions[body], self._known_arrays.get(key)
        if known is None or (reach and motion.clock is not None):
            self._arrays[key] = measure(motion, self.take.terrain)
            return self._arrays[key]
        found = known.copy()
        if len(changed := self._changed[body]):
            frames = math.ceil(reach * motion.fps)
            first = max(changed[0] - frames, 0)
            end = changed[-1] + frames + 1
            read = slice(max(first - frames, 0), end + frames)
            found[first:end] = measure(motion[read], self.take.terrain)[first - read.start : end - read.start]
        self._arrays[key] = found
        return found

    def overlaps(self, body: int, other: int, within: float) -> Overlaps:
        """As `find_overlaps` gives them."""
        key = body, other, within
        if key not in self._overlaps:
            known = self._known_overlaps.get(key)
            if known is None:
                self._overlaps[key] = find_overlaps(self.motions[body], self.motions[other], within)
            else:
                self._overlaps[key] = self._overlaps_beside(known, *key)
        return self._overlaps[key]

    def _overlaps_beside(self, known: Overlaps, body: int, other: int, within: float) -> Overlaps:
        rows = np.union1d(self._changed[body], self._changed[other])
        if not len(rows):
            return known
        fresh = find_overlaps(self.motions[body][rows], self.motions[other][rows], within)
        is_kept = ~np.isin(known.rows, rows)
        all_rows = np.concatenate([known.rows[is_kept], rows[fresh.rows]])
        joints = np.concatenate([known.joints[:, is_kept], fresh.joints], axis=1)
        depths = np.concatenate([known.depths[is_kept], fresh.depths])
        order = np.argsort(all_rows, kind="stable")
        return Overlaps(all_rows[order], joints[:, order], depths[order])


def _is_same_stage(take: Take, other: Take) -> bool:
    """Whether two takes have the same frames, bodies and set, so that only their poses differ."""
    is_same_time = take.choreography.fps == other.choreography.fps and np.array_equal(take.frames, other.frames)
    is_same_cast = [body.described for body in take.cast] == [body.described for body in other.cast]
    return is_same_time and is_same_cast and take.terrain.digest == other.terrain.digest


def _changed_rows(motion: Motion, earlier: Motion) -> Array:
    """All rows, if the earlier one's frames were not evenly spaced."""
    has_moved = (motion.points != earlier.points).any((1, 2))
    has_turned = (motion.pose.rotations != earlier.pose.rotations).any((1, 2))
    has_other_joints = (motion.has_joints != earlier.has_joints).any(1)
    return np.flatnonzero(has_moved | has_turned | has_other_joints | (earlier.clock is not None))
