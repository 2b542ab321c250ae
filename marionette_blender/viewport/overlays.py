"""Draws the inspection overlays. A figure is worked out once per frame and edit; a redraw only draws it."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ...backend.errors import MarionetteError
from ...backend.world.body.skeleton import ROOT
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.report.contact_problems import intended_contacts
from ...backend.world.routes.walker import Walker, walker_of
from ...backend.world.terrain.terrain import Terrain
from ..data import edits, units
from ..fight import fighters, inspection, takes
from ..fight.fight_objects import objects_of
from ..fight.ground import scene_terrain
from ..fight.played import shown_bones
from . import figures, note_points, paths, walkable
from .balance import draw_balance
from .figures import FAULT, WHITE, Colour, Figure, Moment
from .labels import without_overlaps, write

PER_FRAME = ("skeletons", "names", "clearance", "overlap", "feet", "blade", "patches", "raw_pose")
SWITCHES = (*PER_FRAME, "balance", "trails", "walkable", "ground")
_DOT_PIXELS, _KNOB_PIXELS, _FAULT_PIXELS, _LINE_PIXELS = 3.0, 5.0, 6.0, 1.6
_LABELLED = 5  # faults; more would hide the body
_DIAMOND = np.array([(-1, 0), (0, -1), (1, 0), (-1, 0), (1, 0), (0, 1)])
_GROUND_GRID = np.array([8.0, 1.0, 8.0])  # metres that the selected fighter moves before the ground is sampled again


@dataclass
class _Sheet:
    """A figure, with its lines and faces ready for the graphics card."""

    figure: Figure
    scale: float
    batches: dict[str, Any] = field(default_factory=dict)


@dataclass
class _Cache:
    key: Any = None
    sheets: list[_Sheet] = field(default_factory=list)


_cache, _paths = _Cache(), _Cache()


def forget() -> None:
    _cache.key, _cache.sheets, _paths.key, _paths.sheets = None, [], None, []
    for cached in (_trails, _ground, _walkable, _intended):
        cached.cache_clear()


def sheets(scene: Any, depsgraph: Any) -> list[_Sheet]:
    """Empty when the take or the terrain cannot be read; Simulate reports those."""
    fight = scene.marionette
    on = [name for name in SWITCHES if getattr(fight.overlays, name)]
    always = fight.show_penetrations, fight.show_paths, fight.show_contacts, fight.show_names
    key = (
        scene.session_uid,
        scene.frame_current,
        edits.count(),
        on,
        *always,
        *paths.dragged,
        fight.fighters.keys(),
        fight.fighter_index,
    )
    if key != _cache.key:
        _cache.key, _cache.sheets = key, []
        try:
            _cache.sheets = _work_out(scene, depsgraph, on) if fight.version and (on or any(always)) else []
        except MarionetteError:
            return []
    return _cache.sheets


def _work_out(scene: Any, depsgraph: Any, on: list[str]) -> list[_Sheet]:
    fight, terrain, scale = scene.marionette, scene_terrain(scene, depsgraph), 1 / units.metres(scene)
    start = objects_of(scene, selected := fight.fighter).start
    around, found = units.to_state(scene, start.location if start else (0, 0, 0)), []
    if fight.take:
        take, figure = takes.load(scene), Figure()
        row = min(max(scene.frame_current - int(take.frames[0]), 0), len(take.frames) - 1)
        points, report = inspection.posed(scene, depsgraph, take), inspection.shown_report(scene)
        now = Moment(
            take,
            terrain.on(scene.frame_current),
            report,
            scene.frame_current,
            points,
            [each[row] for each in _intended(take)] if "overlap" in on else (),
            lambda body: shown_bones(scene, depsgraph, take.cast[body])[1],
        )
        for name in (name for name in on if name in PER_FRAME):
            getattr(figures, name)(figure, now)
        if "balance" in on:
            draw_balance(figure, now)
        if fight.show_penetrations and "clearance" not in on:
            figures.clearance(figure, now, all_joints=False)
        if fight.show_contacts:
            figures.contacts(figure, now, selected)
        if fight.show_names and len(take.cast) > 2:
            figures.fighter_names(figure, now)
        found = [_trails(take, scale)] if "trails" in on else []
        found.append(_Sheet(figure, scale))
        if selected in take.names:
            around = take.bodies[take.names.index(selected)].scene_points[row, ROOT]
    if fight.show_paths:
        found += _path_sheets(scene, terrain, scale)
    middle = tuple(np.round(around / _GROUND_GRID) * _GROUND_GRID)
    if "walkable" in on and selected:
        walker = walker_of(fighters.body_of(fighters.find(scene, selected)))
        moving = _Sheet(walkable.on_movers(terrain, walker, scene.frame_current), scale)
        found[:0] = _walkable(terrain, walker, (middle[0], 0.0, middle[2]), scale), moving
    if "ground" in on:
        found.insert(0, _ground(terrain, scene.frame_current if terrain.movers else 0, middle, scale))
    return found


def _path_sheets(scene: Any, terrain: Terrain, scale: float) -> list[_Sheet]:
    selected = scene.marionette.fighter_index
    if (key := (scene.session_uid, edits.without_frames(), terrain, selected, *paths.dragged)) != _paths.key:
        drawn = paths.figure_of(scene, terrain)
        notes = note_points.figure_of(scene, terrain)
        drawn.knobs += notes.knobs
        drawn.names += notes.names
        _paths.sheets = [_Sheet(drawn, scale)] if drawn.lines or drawn.knobs else []
        _paths.key = key
    return _paths.sheets


_intended = lru_cache(maxsize=1)(lambda take: [intended_contacts(take, place) for place in range(len(take.cast))])
_trails = lru_cache(maxsize=1)(lambda take, scale: _Sheet(figures.trails(take), scale))


@lru_cache(maxsize=1)
def _ground(terrain: Terrain, frame: int, around: tuple[float, ...], scale: float) -> _Sheet:
    return _Sheet(figures.ground(terrain.on(frame), np.array(around)), scale)


@lru_cache(maxsize=1)
def _walkable(terrain: Terrain, walker: Walker, around: tuple[float, ...], scale: float) -> _Sheet:
    return _Sheet(walkable.on_still_ground(terrain, walker, around), scale)


def draw_in_space() -> None:
    """Faces lie in the scene. Lines show through the bodies, which would otherwise hide their own skeletons."""
    context = bpy.context
    gpu.state.blend_set("ALPHA")
    for sheet in _shown(context):
        for kind, parts, name in (("TRIS", sheet.figure.faces, ""), ("LINES", sheet.figure.lines, "POLYLINE_")):
            if not any(len(shapes) for shapes, _ in parts):
                continue
            shader = gpu.shader.from_builtin(f"{name}SMOOTH_COLOR")
            if kind not in sheet.batches:
                places = axes.to_blender(np.concatenate([shapes.reshape(-1, 3) for shapes, _ in parts])) * sheet.scale
                sheet.batches[kind] = _batch(shader, kind, places, [(shapes.size // 3, tint) for shapes, tint in parts])
            if name:
                shader.uniform_float("viewportSize", (context.region.width, context.region.height))
                shader.uniform_float("lineWidth", _LINE_PIXELS * context.preferences.system.ui_scale)
            gpu.state.depth_test_set("NONE" if name else "LESS_EQUAL")
            sheet.batches[kind].draw(shader)
    gpu.state.depth_test_set("NONE")
    gpu.state.blend_set("NONE")


def draw_on_screen() -> None:
    context = bpy.context
    size = context.preferences.system.ui_scale
    shown = _shown(context)
    faults = sorted((fault for sheet in shown for fault in sheet.figure.faults), key=lambda fault: -fault[0])
    knobs = [each for sheet in shown for each in sheet.figure.knobs]
    layers = [(dots, tint, _DOT_PIXELS) for sheet in shown for dots, tint in sheet.figure.dots]
    layers += [(dots, WHITE, 1.35 * _KNOB_PIXELS) for dots, _ in knobs]
    layers += [(dots, tint, _KNOB_PIXELS) for dots, tint in knobs]
    if faults:
        places = np.array([place for _, place, _ in faults])
        layers += [(places, WHITE, 1.35 * _FAULT_PIXELS), (places, FAULT, _FAULT_PIXELS)]
    if any(counts := [len(dots) for dots, _, _ in layers]):
        middles = _pixels(context, shown[0], np.concatenate([dots for dots, _, _ in layers]))
        radii = size * np.repeat([radius for _, _, radius in layers], counts)
        shader = gpu.shader.from_builtin("SMOOTH_COLOR")
        flat = np.zeros((len(radii), len(_DIAMOND), 3), np.float32)
        flat[..., :2] = middles[:, None] + radii[:, None, None] * _DIAMOND
        tints = [(len(_DIAMOND) * len(dots), tint) for dots, tint, _ in layers]
        _batch(shader, "TRIS", flat.reshape(-1, 3), tints).draw(shader)
    labelled = [(place, words) for _, place, words in faults[:_LABELLED]]
    if labelled := labelled + [each for sheet in shown for each in sheet.figure.names]:
        pixels = _pixels(context, shown[0], np.array([place for place, _ in labelled])) + size * np.array([9, -3])
        write(context, without_overlaps(context, zip(pixels.tolist(), (words for _, words in labelled), strict=True)))


def _shown(context: Any) -> list[_Sheet]:
    return sheets(context.scene, context.view_layer.depsgraph) if context.space_data.overlay.show_overlays else []


def _batch(shader: Any, kind: str, places: Array, runs: list[tuple[int, Colour]]) -> Any:
    colours = np.repeat(np.array([colour for _, colour in runs], np.float32), [count for count, _ in runs], axis=0)
    return batch_for_shader(shader, kind, {"pos": np.ascontiguousarray(places, np.float32), "color": colours})


def _pixels(context: Any, sheet: _Sheet, places: Array) -> Array:
    """What is behind the viewer lands far outside the region."""
    view = np.array(context.region_data.perspective_matrix)
    clip = axes.to_blender(places) * sheet.scale @ view[:, :3].T + view[:, 3]
    shares = np.where(clip[:, 3:] > 0, clip[:, :2] / np.maximum(clip[:, 3:], 1e-9), -9.0)
    return (shares + 1) / 2 * (context.region.width, context.region.height)
