"""The points of pins, looks and jumps in the viewport, which are dragged as a path's are."""

from typing import Any

import numpy as np

from ...backend.world.geometry import axes
from ...backend.world.terrain.terrain import Terrain
from ..fight import fighters
from ..fight.fight_objects import in_scene
from ..fight.properties.note_settings import JUMP, POINT, POSE
from ..timeline.note_keys import note_of
from . import paths
from .figures import BODY_COLOURS, Figure
from .paths import PathPoint


def points_of(scene: Any, terrain: Terrain) -> list[PathPoint]:
    points = []
    for fighter, entry in enumerate(fighters.listed(scene)):
        handle = fighters.objects(entry).handle
        for index, stored in enumerate(handle.marionette.notes if in_scene(scene, handle) else ()):
            if stored.kind == JUMP:
                place = axes.to_state(stored.point)
                at = tuple(axes.to_blender(paths.on_ground(terrain, place, place[1])).tolist())
                points.append(PathPoint(fighter, stored.last, at, index))
            elif stored.kind != POSE and stored.aim == POINT:
                points.append(PathPoint(fighter, stored.first, tuple(stored.point), index, in_the_air=True))
    return [next((each for each in paths.dragged if each.id == point.id), point) for point in points]


def figure_of(scene: Any, terrain: Terrain) -> Figure:
    """Only the selected fighter's points say what they are."""
    figure, selected, listed = Figure(), fighters.selected_place(scene), fighters.listed(scene)
    for point in points_of(scene, terrain):
        figure.knobs.append((np.array([place := axes.to_state(point.at)]), BODY_COLOURS[point.fighter]))
        if point.fighter == selected:
            note = note_of(fighters.objects(listed[selected]).handle.marionette.notes[point.note])
            figure.names.append((place, f"{'land' if note.kind == JUMP else note.label} {point.frame}"))
    return figure


def place(scene: Any, point: PathPoint) -> None:
    settings = fighters.objects(fighters.listed(scene)[point.fighter]).handle.marionette
    settings.notes[point.note].point, settings.notes[point.note].any_layer = point.at, False
    settings.note_index = point.note
