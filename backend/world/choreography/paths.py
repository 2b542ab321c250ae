"""The curve through a body's path keys, and when the root is where on it."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

from ..geometry import axes
from ..geometry.arrays import Array
from ..geometry.rotations import length
from .choreography import HeadingKey, PathKey

Key = TypeVar("Key", PathKey, HeadingKey)
_SAMPLES = 48  # per segment, for measuring distance along it


def place(at: Sequence[float]) -> Array:
    """A key's position in the state's axes. Its height is NaN unless the key picks a layer."""
    point = axes.to_state([*at, 0.0][:3])
    point[1] = at[2] if len(at) > 2 else np.nan
    return point


def pinned_spans(keys: Sequence[Key]) -> list[list[Key]]:
    """Runs of keys between which the root is pinned."""
    spans: list[list[Key]] = [[]]
    for key in keys:
        spans[-1].append(key)
        if key.release:
            spans.append([])
    return [span for span in spans if span]


def flies_on(keys: Sequence[PathKey], frame: float) -> bool:
    """Whether a frame lies between two keys of a path, of which one or both fly."""
    pairs = (pair for pair in pairwise(keys) if not pair[0].release)
    return any(before.frame <= frame <= key.frame and (before.fly or key.fly) for before, key in pairs)


def path_positions(keys: Sequence[PathKey], frames: Array, detours: Sequence[Array] = ()) -> Array:
    """Plan positions (F, 2), the state's x and z, on a centripetal Catmull-Rom curve through one span's keys.

    With `detours`, it also goes through those points (K, 2) between each key and the next.
    """
    if len(keys) == 1:
        return np.tile(place(keys[0].at)[::2], (len(frames), 1))
    pieces = curve_pieces(keys, detours)
    curve = np.concatenate([pieces[0][:1], *(piece[1:] for piece in pieces)])
    distance = np.concatenate([[0.0], np.cumsum(length(np.diff(curve, axis=0)))])
    on_keys = np.cumsum([0, *(len(piece) - 1 for piece in pieces)])
    times = np.array([key.frame for key in keys], float)
    speeds = _speeds_on_ground(keys, np.diff(distance[on_keys]) / np.diff(times))
    travelled = without_reversing(times, distance[on_keys], frames, speeds)
    return np.stack([np.interp(travelled, distance, axis) for axis in curve.T], axis=1)


def _speeds_on_ground(keys: Sequence[PathKey], rates: Array) -> dict[int, float]:
    """The most speed at each key that begins or ends a flight: that of the walk on its other side, if there is one."""
    speeds = {}
    for index, key in enumerate(keys):
        sides = [other for other in (index - 1, index + 1) if 0 <= other < len(keys)]
        if not key.fly and any(keys[other].fly for other in sides):
            speeds[index] = sum(float(rates[min(index, other)]) for other in sides if not keys[other].fly)
    return speeds


def path_heights(keys: Sequence[PathKey], heights: Sequence[float], frames: Array) -> Array:
    """The root's heights (F,) on a curve through those of the keys. It leaves and meets the ground with no corner."""
    if len(keys) == 1:
        return np.full(len(frames), heights[0])
    on_ground = {index: 0.0 for index, key in enumerate(keys) if not key.fly}
    return without_reversing(np.array([key.frame for key in keys], float), np.array(heights), frames, on_ground)


def curve_pieces(keys: Sequence[PathKey], detours: Sequence[Array] = ()) -> list[Array]:
    """Plan positions (K, 2) along the curve from each key to the next, both included."""
    points = [place(keys[0].at)[::2]]
    on_keys = [0]
    for index, key in enumerate(keys[1:]):
        points += [*(detours[index] if detours else ()), place(key.at)[::2]]
        on_keys.append(len(points) - 1)
    through = np.array(points)
    return [
        np.concatenate([through[first, None], *(_segment(through, index)[1:] for index in range(first, last))])
        for first, last in pairwise(on_keys)
    ]


def _segment(points: Array, index: int) -> Array:
    start, end = points[index], points[index + 1]
    span = float(np.sqrt(length(end - start)[0]))

    def tangent(neighbour: int, near: Array, far: Array) -> Array:
        """At `near`, towards `far`. At the path's ends and beside a hold, the curve leaves in a straight line."""
        gap = float(np.sqrt(length(near - points[neighbour])[0])) if 0 <= neighbour < len(points) else 0.0
        if gap < 1e-3 or span < 1e-3:
            return far - near
        return far - near + span * ((near - points[neighbour]) / gap - (far - points[neighbour]) / (gap + span))

    shares = np.linspace(0, 1, _SAMPLES + 1)[:, None]
    return _hermite(shares, start, end, tangent(index - 1, start, end), -tangent(index + 2, end, start))


def without_reversing(times: Array, values: Array, at: Array, most: Mapping[int, float] | None = None) -> Array:
    """A smooth interpolation that never overshoots: speed is continuous, and eases into a hold or a turning point.

    The `values` (..., K) may be those of several curves. `most` limits the speed at some of the times, by number.
    """
    rates = np.diff(values) / np.diff(times)
    before, after = rates[..., :-1], rates[..., 1:]
    inner = np.divide(2 * before * after, before + after, out=np.zeros_like(before), where=before * after > 0)
    slopes = np.concatenate([rates[..., :1], inner, rates[..., -1:]], axis=-1)
    for number, speed in (most or {}).items():
        slopes[..., number] = np.clip(slopes[..., number], -speed, speed)
    index = np.clip(np.searchsorted(times, at, side="right") - 1, 0, len(times) - 2)
    span = np.diff(times)[index]
    shares = np.clip((at - times[index]) / span, 0, 1)
    leaving = slopes[..., index] * span
    arriving = slopes[..., index + 1] * span
    return _hermite(shares, values[..., index], values[..., index + 1], leaving, arriving)


def _hermite(t: Array, start: Array, end: Array, leaving: Array, arriving: Array) -> Array:
    return start + (end - start) * t * t * (3 - 2 * t) + t * (1 - t) * ((1 - t) * leaving - t * arriving)
