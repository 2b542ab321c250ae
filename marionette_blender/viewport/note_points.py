"""The points of pins, looks, jumps, throws and hits' landings in the viewport, which are dragged as a path's are."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...backend.world.geometry import axes
from ...backend.world.terrain.terrain import Terrain
from ..fight import fighters
from ..fight.fight_objects import in_scene
from ..fight.properties.note_settings import GRAB, JUMP, LOOK, NO_THROW, PIN, POINT
from ..timeline import keying
from ..timeline.channels import Channels
from ..timeline.note_keys import note_of
from . import paths
from .figures import BODY_COLOURS, Figure
from .paths import PathPoint


def points_of(scene: Any, terrain: Terrain) -> list[PathPoint]:
    points = []
    for fighter, entry in enumerate(fighters.listed(scene)):
        handle = fighters.objects(entry).handle
        if not in_scene(scene, handle):
            continue
        for frame, to in Channels(handle).landings().items():
            points.append(PathPoint(fighter, frame, _on_ground(terrain.on(frame), (*to, 0.0)[:3]), is_landing=True))
        for index, stored in enumerate(handle.marionette.notes):
            if stored.kind == JUMP or (stored.kind == GRAB and stored.throw != NO_THROW):
                points.append(PathPoint(fighter, stored.last, _on_ground(terrain.on(stored.last), stored.point), index))
            elif stored.kind in (PIN, LOOK) and stored.aim == POINT:
                points.append(PathPoint(fighter, stored.first, tuple(stored.point), index, in_the_air=True))
    return [next((each for each in paths.dragged if each.id == point.id), point) for point in points]


def _on_ground(terrain: Terrain, at: Sequence[float]) -> tuple[float, ...]:
    """Both are in Blender's world."""
    place = axes.to_state(at)
    return tuple(axes.to_blender(paths.on_ground(terrain, place, place[1])).tolist())


def figure_of(scene: Any, terrain: Terrain) -> Figure:
    """Only the selected fighter's points say what they are."""
    figure, selected, listed = Figure(), fighters.selected_place(scene), fighters.listed(scene)
    for point in points_of(scene, terrain):
        figure.knobs.append((np.array([place := axes.to_state(point.at)]), BODY_COLOURS[point.fighter]))
        if point.fighter == selected and point.is_landing:
            figure.names.append((place, f"thrown {point.frame}"))
        elif point.fighter == selected:
            note = note_of(fighters.objects(listed[selected]).handle.marionette.notes[point.note])
            figure.names.append((place, f"{'land' if note.kind == JUMP else note.label} {point.frame}"))
    return figure


def place(scene: Any, point: PathPoint) -> None:
    entry = fighters.listed(scene)[point.fighter]
    if point.is_landing:
        keying.write_hit(scene, replace(keying.hit_on_frame(scene, entry.name, point.frame), to=point.at))
        return
    settings = fighters.objects(entry).handle.marionette
    settings.notes[point.note].point, settings.notes[point.note].any_layer = point.at, False
    settings.note_index = point.note
