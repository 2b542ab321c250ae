"""The keyed paths in the viewport, as they will be followed, and the dragging of their points."""

import contextlib
import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ...backend.errors import MarionetteError
from ...backend.world.body.bodies import Body
from ...backend.world.choreography.choreography import (
    MAX_FIGHTERS,
    MAX_SECONDS,
    Choreography,
    Fighter,
    PathKey,
    Rules,
    Start,
)
from ...backend.world.choreography.notes import Jump
from ...backend.world.choreography.paths import path_positions, pinned_spans, place
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import UP, length
from ...backend.world.planner.detours import detours_of
from ...backend.world.planner.flying.curves import flight_places
from ...backend.world.report.problems import TOO_FAST
from ...backend.world.state import STEP_RATE
from ...backend.world.terrain.terrain import Terrain
from ..data import edits, units
from ..data.curves import signature_of
from ..fight import fighters
from ..fight.fight_objects import frame_range, in_scene
from ..fight.properties.note_settings import JUMP
from ..timeline import reading
from ..timeline.channels import HEADING, IN_FORCE, LOCATION, ROTATIONS, Channels
from ..timeline.off_ground.flights import flights_of
from .figures import BODY_COLOURS, FAULT, Figure

_RAISED = 0.04 * UP
_PLUMB_OPACITY = 0.35
_RAY_STEP, _RAY_REACH = 0.25, 300.0  # metres


@dataclass(frozen=True)
class PathPoint:
    fighter: int
    frame: int
    at: tuple[float, ...]  # metres in Blender's world
    note: int | None = None  # its place among the fighter's notes, if it is a note's
    in_the_air: bool = False
    is_landing: bool = False  # of the target of the fighter's hit on that frame

    @property
    def id(self) -> tuple[int, int, int | None, bool]:
        return self.fighter, self.frame, self.note, self.is_landing


class Path(NamedTuple):
    keys: tuple[PathKey, ...]
    placed: frozenset[int]  # the frames on which the handle's position is keyed


_read: dict[int, tuple[list[Any], Path]] = {}  # by handle, with what it was read from
dragged: list[PathPoint] = []  # at most one, where the mouse has it now


def path_keys(scene: Any) -> list[tuple[PathKey, ...]]:
    """Each fighter's. They are empty where they cannot be read; Simulate says why."""
    return [tuple(_as_dragged(fighter, key) for key in keys) for fighter, (keys, _) in enumerate(_paths_of(scene))]


def points_of(scene: Any, terrain: Terrain) -> list[PathPoint]:
    """The keys that can be dragged, on the ground or in the air. Those of a curve are moved by editing the curve."""
    return [point for fighter, path in enumerate(_paths_of(scene)) for point in _points(fighter, path, terrain)]


def figure_of(scene: Any, terrain: Terrain) -> Figure:
    """Only the selected fighter's points have their frames written beside them."""
    figure, timing, selected = Figure(), reading.timing_of(scene), fighters.selected_place(scene)
    for fighter, (entry, (keys, placed)) in enumerate(zip(fighters.listed(scene), _paths_of(scene), strict=True)):
        if keys:
            path = Path(tuple(_as_dragged(fighter, key) for key in keys), placed)
            alone = _alone(scene, entry, timing)
            own = _figure(fighter, path, terrain, alone, fighters.body_of(entry), fighter == selected)
            figure.lines += own.lines
            figure.knobs += own.knobs
            figure.names += own.names
    return figure


def _alone(scene: Any, entry: Any, timing: Choreography) -> Choreography:
    """The fight's timing, with what else decides this fighter's way round walls: that rule, its start and its jumps."""
    objects = fighters.objects(entry)
    start = Start()
    if in_scene(scene, objects.start):
        start = Start(Channels(objects.start, units.metres(scene)).placement(timing.frames[0])[0])
    notes = objects.handle.marionette.notes
    jumps = tuple(Jump((note.first, note.last), tuple(note.point)) for note in notes if note.kind == JUMP)
    fighter = Fighter(start, jumps=jumps, name=entry.name, body=entry.body)
    return replace(timing, fighters=(fighter,), rules=Rules(walls=scene.marionette.rules.walls))


def _paths_of(scene: Any) -> list[Path]:
    found, timing = [], (frame_range(scene), reading.rate_of(scene), units.metres(scene))
    for entry in fighters.listed(scene):
        handle, path = fighters.objects(entry).handle, Path((), frozenset())
        if in_scene(scene, handle):
            if (known := _read.get(handle.session_uid)) and known[0] == _sources(handle, timing):
                path = known[1]
            else:
                with contextlib.suppress(MarionetteError):
                    path = Path(reading.path_of(scene, handle), frozenset(Channels(handle).keys(LOCATION)))
                _read[handle.session_uid] = _sources(handle, timing), path
        found.append(path)
    return found


def _sources(handle: Any, timing: Any) -> list[Any]:
    """All that its path depends on. A handle follows its fighter, so where it is counts only if that is not keyed."""
    signature, settings = signature_of(handle), handle.marionette
    if handle.parent or settings.curve or not {LOCATION, ROTATIONS[0], IN_FORCE, HEADING} <= set(signature):
        signature += (
            handle.matrix_basis.copy(),
            settings.in_force,
            settings.heading,
            settings.curve and edits.without_frames(),
        )
        signature += [handle.parent.matrix_world.copy()] if handle.parent else []
    return [timing, *signature]


def _points(fighter: int, path: Path, terrain: Terrain) -> list[PathPoint]:
    keys = [key for key in path.keys if key.frame in path.placed]
    places = np.reshape([place(key.at) for key in keys], (-1, 3))
    ground = terrain.on([key.frame for key in keys])
    grounded = axes.to_blender(on_ground(ground, places, places[:, 1])).tolist() if keys else []
    return [
        PathPoint(fighter, key.frame, key.at if key.fly else tuple(at), in_the_air=key.fly)
        for key, at in zip(keys, grounded, strict=True)
    ]


@lru_cache(maxsize=2 * MAX_FIGHTERS)
def _figure(fighter: int, path: Path, terrain: Terrain, timing: Choreography, body: Body, is_selected: bool) -> Figure:
    """`timing` has this fighter alone."""
    figure = Figure()
    for span in (span for span in pinned_spans(path.keys) if len(span) > 1):
        # Of keys within one hit-stop, the last counts.
        timed = {timing.clock_at(key.frame): key for key in span}
        if len(timed) < 2:
            continue
        segments, speeds = _course(tuple(timed.values()), terrain, timing, body)
        too_fast = speeds > TOO_FAST * body.actions.top_speed
        figure.lines += [(segments[~too_fast], BODY_COLOURS[fighter]), (segments[too_fast], FAULT)]
        if too_fast.any():
            figure.names.append((segments[too_fast][too_fast.sum() // 2, 0], f"too fast, {speeds.max():.1f} m/s"))
    if points := _points(fighter, path, terrain):
        places = axes.to_state([point.at for point in points]) + _RAISED
        if len(flying := places[[point.in_the_air for point in points]]):
            below = on_ground(terrain, flying, flying[:, 1])  # a plumb line shows how high each is, and over what
            figure.lines.append((np.stack([flying, below], axis=1), (*BODY_COLOURS[fighter][:3], _PLUMB_OPACITY)))
        figure.knobs.append((places, BODY_COLOURS[fighter]))
        figure.names += [(at, str(point.frame)) for at, point in zip(places, points, strict=True) if is_selected]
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
    return on_ground(terrain, places[meets[0]] + share * _RAY_STEP * direction, layer)


def _as_dragged(fighter: int, key: PathKey) -> PathKey:
    return next((replace(key, at=p.at) for p in dragged if p.id == (fighter, key.frame, None, False)), key)


@lru_cache(maxsize=64)
def _course(keys: tuple[PathKey, ...], terrain: Terrain, timing: Choreography, body: Body) -> tuple[Array, Array]:
    """A segment (F, 2, 3) for each frame of the fight's clock, and the metres a second along it on foot."""
    detours = detours_of(timing, terrain, body, 0, keys)
    span = [replace(key, frame=timing.clock_at(key.frame)) for key in keys]  # type: ignore[arg-type]
    frames = np.linspace(
        span[0].frame, span[-1].frame, min(math.ceil(span[-1].frame - span[0].frame), 10 * MAX_SECONDS) + 1
    )
    plan = path_positions(span, frames, detours)
    heights = np.array([place(key.at)[1] for key in span])
    layers = np.interp(frames, [key.frame for key in span], np.nan_to_num(heights))
    points = np.column_stack([plan[:, 0], layers, plan[:, 1]])
    shown_on = np.interp(frames, [key.frame for key in span], [key.frame for key in keys])
    points = _walked(terrain, points, shown_on) if detours else on_ground(terrain.on(shown_on), points, layers)
    on_foot = np.ones(len(frames), bool)
    for take_off, landing in flights_of(span):
        in_the_air = (take_off <= frames) & (frames <= landing)
        points[in_the_air] = _flown(span, (take_off, landing), frames[in_the_air], terrain, timing, body)
        on_foot &= ~in_the_air
    points += _RAISED
    segments = np.stack([points[:-1], points[1:]], axis=1)
    speeds = length(np.diff(plan, axis=0))[:, 0] * timing.fps / np.diff(frames)
    return segments, speeds * (on_foot[:-1] & on_foot[1:])


def _flown(
    span: list[PathKey], flight: tuple[int, int], frames: Array, terrain: Terrain, timing: Choreography, body: Body
) -> Array:
    """The root (F, 3) on some frames of one flight, as the planner has it. All frames are on the fight's clock."""
    times = [key.frame for key in span]
    own = slice(times.index(flight[0]), times.index(flight[1]) + 1)
    on_keys, steps = ((np.array(each) - timing.frames[0]) * STEP_RATE / timing.fps for each in (times[own], frames))
    return flight_places(timing, terrain, body, span, own, on_keys.tolist(), steps)


def _walked(terrain: Terrain, points: Array, frames: Array) -> Array:
    """Put each point on the floor that is reached from the last, since a detour may lead over another storey."""
    walked, layer = points.copy(), points[0, 1]
    for row, frame in enumerate(frames.tolist()):
        walked[row] = on_ground(terrain.on(frame), points[row], layer)
        layer = walked[row, 1]
    return walked


def on_ground(terrain: Terrain, points: Array, layers: Any) -> Array:
    points, layers = points.copy(), np.nan_to_num(layers)
    heights = terrain.ground(np.nan_to_num(points), layers).height
    points[..., 1] = np.where(np.isnan(heights), layers, heights)
    return points
