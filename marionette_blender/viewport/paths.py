"""The keyed paths in the viewport, as they will be followed, and the dragging of their points."""

import contextlib
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from ...backend.errors import MarionetteError
from ...backend.world.choreography.choreography import MAX_SECONDS, PathKey
from ...backend.world.choreography.paths import path_positions, pinned_spans, place
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import UP, length
from ...backend.world.report.problems import TOO_FAST
from ...backend.world.terrain.terrain import Terrain
from ..fight import fighters
from ..fight.fight_objects import in_scene, objects_of
from ..timeline import reading
from ..timeline.channels import LOCATION, Channels
from .figures import BODY_COLOURS, FAULT, Figure

_RAISED = 0.04 * UP
_RAY_STEP, _RAY_REACH = 0.25, 300.0  # metres


@dataclass(frozen=True)
class PathPoint:
    fighter: int
    frame: int
    at: tuple[float, ...]  # metres in Blender's world


dragged: list[PathPoint] = []  # at most one, where the mouse has it now


def path_keys(scene: Any) -> list[tuple[PathKey, ...]]:
    """Each fighter's. They are empty where they cannot be read; Simulate says why."""
    found: list[tuple[PathKey, ...]] = [()] * len(names := fighters.names_of(scene))
    for fighter, name in enumerate(names):
        with contextlib.suppress(MarionetteError):
            keys = reading.path_of(scene, handle) if in_scene(scene, handle := objects_of(scene, name).handle) else ()
            found[fighter] = tuple(_as_dragged(fighter, key) for key in keys)
    return found


def points_of(scene: Any, terrain: Terrain) -> list[PathPoint]:
    """The keys that can be dragged, on the ground. Those of a curve are moved by editing the curve."""
    points = []
    for fighter, keys in enumerate(path_keys(scene)):
        placed = Channels(objects_of(scene, fighters.names_of(scene)[fighter]).handle).keys(LOCATION) if keys else {}
        for key in (key for key in keys if key.frame in placed):
            at = _on_ground(terrain, place(key.at), place(key.at)[1])
            points.append(PathPoint(fighter, key.frame, tuple(axes.to_blender(at).tolist())))
    return points


def figure_of(scene: Any, terrain: Terrain) -> Figure:
    figure, fps = Figure(), reading.rate_of(scene)
    for fighter, (body, keys) in enumerate(zip(fighters.cast_of(scene), path_keys(scene), strict=True)):
        for span in (span for span in pinned_spans(keys) if len(span) > 1):
            segments, speeds = _course(tuple(span), terrain, fps)
            too_fast = speeds > TOO_FAST * body.actions.top_speed
            figure.lines += [(segments[~too_fast], BODY_COLOURS[fighter]), (segments[too_fast], FAULT)]
            if too_fast.any():
                figure.names.append((segments[too_fast][too_fast.sum() // 2, 0], f"too fast, {speeds.max():.1f} m/s"))
    for point in points_of(scene, terrain):
        at = axes.to_state(point.at) + _RAISED
        figure.knobs.append((at[None], BODY_COLOURS[point.fighter]))
        figure.names.append((at, str(point.frame)))
    return figure


def ground_along(terrain: Terrain, origin: Array, direction: Array, layer: float) -> Array | None:
    """Where a ray first meets the ground of the `layer`, which is a height. All is in the state's axes."""
    start = max(float((layer - origin[1]) / min(direction[1], -1e-6)) - _RAY_REACH, 0.0) * (direction[1] < -0.1)
    places = origin + direction * (start + np.arange(0, 2 * _RAY_REACH, _RAY_STEP))[:, None]
    over = places[:, 1] - terrain.ground(places, layer).height
    (meets,) = np.nonzero((over[:-1] > 0) & (over[1:] <= 0))
    if not len(meets):
        return None
    share = over[meets[0]] / (over[meets[0]] - over[meets[0] + 1])
    return _on_ground(terrain, places[meets[0]] + share * _RAY_STEP * direction, layer)


def _as_dragged(fighter: int, key: PathKey) -> PathKey:
    return next((replace(key, at=p.at) for p in dragged if (p.fighter, p.frame) == (fighter, key.frame)), key)


@lru_cache(maxsize=64)
def _course(span: tuple[PathKey, ...], terrain: Terrain, fps: float) -> tuple[Array, Array]:
    """A segment (F, 2, 3) for each frame, and the metres a second along it."""
    frames = np.linspace(span[0].frame, span[-1].frame, min(span[-1].frame - span[0].frame, 10 * MAX_SECONDS) + 1)
    plan, heights = path_positions(span, frames), np.array([place(key.at)[1] for key in span])
    layers = np.interp(frames, [key.frame for key in span], np.nan_to_num(heights))
    points = _on_ground(terrain, np.column_stack([plan[:, 0], layers, plan[:, 1]]), layers) + _RAISED
    return np.stack([points[:-1], points[1:]], axis=1), length(np.diff(plan, axis=0))[:, 0] * fps / np.diff(frames)


def _on_ground(terrain: Terrain, points: Array, layers: Any) -> Array:
    points, layers = points.copy(), np.nan_to_num(layers)
    heights = terrain.ground(np.nan_to_num(points), layers).height
    points[..., 1] = np.where(np.isnan(heights), layers, heights)
    return points
