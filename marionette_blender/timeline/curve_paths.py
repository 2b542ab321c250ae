"""A curve object and its arrival keys, as path keys."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from ...backend.errors import ChoreographyError
from ...backend.world.choreography.choreography import TRAVEL, PathKey
from ...backend.world.choreography.paths import pinned_spans, without_reversing
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import length
from ..fight.fight_objects import in_scene
from ..fight.properties import HEADINGS
from .channels import ALONG, Channels

_KEY_SECONDS = 0.2  # between the path keys that stand for the curve


def with_curve(scene: Any, path: tuple[PathKey, ...], handle: Channels, fps: float) -> tuple[PathKey, ...]:
    """Return the `path` with keys along the handle's curve, from its first arrival key to its last.

    On either side of an arrival key that flies, they are at the curve's own height.
    """
    curve = handle.settings.curve
    arrivals = handle.keys(ALONG)
    if curve is None or not arrivals:
        return path
    times = list(arrivals)
    body = handle.fighter.name if handle.fighter else handle.settings.body
    if not in_scene(scene, curve):
        raise ChoreographyError(f"the {body}'s curve {curve.name!r} is no longer in the scene; clear the field")
    for span in pinned_spans(path):
        if span[0].frame <= times[-1] and span[-1].frame >= times[0]:
            raise ChoreographyError(
                f"the {body} has both root keys and a curve in force on frame {max(span[0].frame, times[0])}; "
                "release the root before the curve's first arrival, or key it after the last"
            )
    between = [np.linspace(a, b, int((b - a) / (_KEY_SECONDS * fps)) + 2) for a, b in pairwise(times)]
    frames = np.unique(np.rint(np.concatenate([times, *between])))
    shares = np.array(list(arrivals.values())) / 100  # of the curve's length
    if between:
        shares = without_reversing(np.array(times, float), shares, frames)
    line = _polyline(curve) * handle.metres
    flying = [handle.flies(time) for time in times]
    measured = line if any(flying) else line[:, :2]
    distance = np.concatenate([[0.0], np.cumsum(length(np.diff(measured, axis=0)))])
    places = np.stack([np.interp(shares * distance[-1], distance, axis) for axis in line.T], axis=1).round(5)
    keys = []
    for frame, at in zip(frames.astype(int).tolist(), places.tolist(), strict=True):
        heading = handle.heading_kind(frame)
        flies = flying[bisect_right(times, frame) - 1] or flying[bisect_left(times, frame)]
        place = tuple(at if flies else at[:2])
        keys.append(PathKey(frame, place, TRAVEL if heading == HEADINGS[0] else heading, fly=flies))
    earlier = [key for key in path if key.frame < times[0]]
    return (*earlier, *keys[:-1], replace(keys[-1], release=True), *path[len(earlier) :])


def _polyline(curve: Any) -> Array:
    """Return the curve's points (N, 3) in the world. A closed curve ends with its first point again."""
    data = curve.data
    if len(data.splines) != 1 or data.bevel_depth or data.extrude or data.bevel_object:
        raise ChoreographyError(f"{curve.name!r} cannot be a path; give it one spline, with no bevel or extrusion")
    try:
        line = np.array([vertex.co for vertex in curve.to_mesh().vertices]).reshape(-1, 3)
    finally:
        curve.to_mesh_clear()
    if len(line) < 2:
        raise ChoreographyError(f"{curve.name!r} has no length; give it at least two points")
    if data.splines[0].use_cyclic_u:
        line = np.vstack([line, line[:1]])
    world = np.array(curve.matrix_world)
    return line @ world[:3, :3].T + world[:3, 3]
