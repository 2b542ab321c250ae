"""Writes Bézier keys into a stretch of an F-curve, and leaves what the curve plays outside that stretch as it is."""

from typing import Any

import numpy as np

from ...backend.world.exchange.sparse_keys.bezier import split
from ...backend.world.geometry.arrays import Array
from .thinning import Part

# Blender's own numbers for the kinds of interpolation, of handle and of key.
_CONSTANT, _LINEAR, _BEZIER = 0, 1, 2
_FREE, _AUTOMATIC, _VECTOR, _ALIGNED, _CLAMPED = 0, 1, 2, 3, 4
_KEYFRAME, _EXTREME, _BREAKDOWN = 0, 1, 2
_POINTS = ("co", "handle_left", "handle_right")
_SIDES = ("handle_left_type", "handle_right_type")
_SELECTIONS = ("select_control_point", "select_left_handle", "select_right_handle")
KEY = np.dtype(
    [(name, np.float32, 2) for name in _POINTS]
    + [(name, np.int32) for name in (*_SIDES, "interpolation", "easing", "type")]
    + [(name, np.float32) for name in ("back", "amplitude", "period")]
)
_EASING_DEFAULTS = {"back": 1.70158, "amplitude": 0.8, "period": 4.1}  # as on a key that Blender inserts
_SAME_FRAME = 0.01  # frames within which Blender takes two keys for one


def keys_of(part: Part, column: int, first: int) -> Array:
    """Return the keys of one of a part's channels, whose first frame is `first`. A hold has keys only at its ends."""
    spline = part.spline
    assert spline is not None
    held = part.is_held[:, column]
    inside_hold = np.zeros_like(held)
    inside_hold[1:-1] = held[:-2] & held[1:-1] & held[2:]
    kept = ~inside_hold[spline.rows]
    rows = spline.rows[kept]
    keys = _new_keys(first + rows, spline.values[kept, column], _BEZIER)
    thirds = np.diff(rows) / 3
    keys["handle_left"][1:] -= np.column_stack([thirds, thirds * spline.arriving[kept, column][1:]])
    keys["handle_right"][:-1] += np.column_stack([thirds, thirds * spline.leaving[kept, column][:-1]])
    keys["handle_left"][0, 0] -= 1
    keys["handle_right"][-1, 0] += 1
    is_smooth = ~spline.is_broken[kept, column]
    is_smooth[[0, -1]] = False
    for side in _SIDES:
        keys[side][is_smooth] = _ALIGNED
    keys["type"] = np.select([part.is_contact[rows], part.is_extreme[rows]], [_KEYFRAME, _EXTREME], _BREAKDOWN)
    return keys


def stepped_keys(frames: tuple[int, int], value: float) -> Array:
    """Return the keys that hold a switch at one value."""
    return _new_keys(np.unique(frames), value, _CONSTANT)


def _new_keys(frames: Array, values: Array | float, interpolation: int) -> Array:
    keys = np.zeros(len(frames), KEY)
    for name in _POINTS:
        keys[name][:, 0] = frames
        keys[name][:, 1] = values
    for name, value in {**_EASING_DEFAULTS, "interpolation": interpolation}.items():
        keys[name] = value
    return keys


def read_keys(curve: Any) -> Array:
    keys = np.zeros(len(curve.keyframe_points), KEY)
    for name in KEY.names or ():
        column = keys[name].copy()
        curve.keyframe_points.foreach_get(name, column.ravel())
        keys[name] = column
    return keys


def write_keys(curve: Any, keys: Array) -> None:
    """Replace the curve's keys. An automatic handle that Blender would move is made one that stays."""
    points = curve.keyframe_points
    points.clear()
    points.add(len(keys))
    for name in _SELECTIONS:  # or the animator's first grab would move every key
        points.foreach_set(name, np.zeros(len(keys), bool))
    while True:
        for name in KEY.names or ():
            points.foreach_set(name, keys[name].copy().ravel())
        curve.update()
        now = read_keys(curve)
        has_moved = np.any([(now[name] != keys[name]).any(1) for name in _POINTS], axis=0)
        has_moved &= np.any([~np.isin(keys[side], (_FREE, _ALIGNED)) for side in _SIDES], axis=0)
        if not has_moved.any():
            return
        for side in _SIDES:
            is_smooth = np.isin(keys[side], (_AUTOMATIC, _ALIGNED, _CLAMPED))
            keys[side] = np.where(has_moved, np.where(is_smooth, _ALIGNED, _FREE), keys[side])


def value_on(curve: Any, frame: float) -> float:
    """Return what the curve's keys give, without its modifiers."""
    active = [each for each in curve.modifiers if not each.mute]
    for each in active:
        each.mute = True
    value = float(curve.evaluate(frame))
    for each in active:
        each.mute = False
    return value


def spliced(
    curve: Any, new: Array, keeps_before: bool, keeps_after: bool, rewriting: tuple[float, float] | None
) -> Array:
    """Return the `new` keys, with the curve's own from before and after them where those are to be kept.

    A kept side is joined at the new keys' first or last frame, on which the curve keeps its value. The later keys
    are multiplied by the first number of `rewriting`, and shifted by the second.
    """
    new = new.copy()
    before = after = new[:0]
    if keeps_before:
        old, place = _with_key_on(curve, float(new["co"][0, 0]))
        before = old[:place]
        _join(new[:1], old[place], kept="handle_left", following="handle_right")
    if keeps_after:
        old, place = _with_key_on(curve, float(new["co"][-1, 0]))
        factor, shift = rewriting or (1.0, 0.0)
        for name in _POINTS:
            old[name][:, 1] = factor * old[name][:, 1] + shift
        after = old[place + 1 :]
        _join(new[-1:], old[place], kept="handle_right", following="handle_left")
        for name in ("interpolation", "easing", *_EASING_DEFAULTS):
            new[name][-1] = old[name][place]
    return np.concatenate([before, new, after])


def _join(key: Array, old: Any, kept: str, following: str) -> None:
    """Give a new key the value of the old one on its frame, and the old one's handle on the side that is kept."""
    key[following] += old["co"] - key["co"]
    key["co"] = old["co"]
    key[kept] = old[kept]
    for side in _SIDES:
        key[side] = _FREE


def _with_key_on(curve: Any, frame: float) -> tuple[Array, int]:
    """Return keys that play as the curve's do and that have one on this frame, and the number of that one."""
    keys = read_keys(curve)
    frames = keys["co"][:, 0]
    place = int(np.searchsorted(frames, frame - _SAME_FRAME))
    if place < len(keys) and frames[place] <= frame + _SAME_FRAME:
        return keys, place
    is_outside = place in (0, len(keys))
    interpolation = _LINEAR if is_outside else keys["interpolation"][place - 1]
    if interpolation == _BEZIER:
        return _cut_bezier(keys, place, frame), place
    cuts = np.array([frame])
    if interpolation not in (_CONSTANT, _LINEAR):  # an easing cannot be cut, so it becomes a key on every frame
        cuts = np.arange(np.floor(frames[place - 1]) + 1, frames[place])
        interpolation = _LINEAR
    if place:
        keys["interpolation"][place - 1] = interpolation
    added = _new_keys(cuts, np.array([value_on(curve, each) for each in cuts]), interpolation)
    return np.insert(keys, place, added), place + int(np.searchsorted(cuts, frame))


def _cut_bezier(keys: Array, place: int, frame: float) -> Array:
    start, end = keys[place - 1], keys[place]
    before, after = split(np.array([start["co"], start["handle_right"], end["handle_left"], end["co"]], float), frame)
    cut = _new_keys(np.array([frame]), after[0, 1], _BEZIER)
    start["handle_right"], cut["handle_left"] = before[1:3]
    cut["handle_right"], end["handle_left"] = after[1:3]
    return np.insert(keys, place, cut)
