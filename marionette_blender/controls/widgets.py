"""The wire shapes by which controls are seen and picked. Each is about one unit across."""

from itertools import combinations, product
from typing import Any

import bpy
import numpy as np

BOX, DIAMOND, RING, SOLE = "Box", "Diamond", "Ring", "Sole"
_WIDGET = "marionette_widget"  # on such an object: which shape it is
_RING_POINTS = 24
_COLOURS = {".L": "THEME04", ".R": "THEME01"}  # blue and red, as animators know them
_MIDDLE_COLOUR = "THEME09"  # yellow


def widget(shape: str) -> Any:
    """Return the object of that shape. It is in no scene."""
    for item in bpy.data.objects:
        if item.get(_WIDGET) == shape and not item.library:
            return item
    mesh = bpy.data.meshes.new(f"WGT-{shape}")
    mesh.from_pydata(*_wires(shape), [])
    item = bpy.data.objects.new(mesh.name, mesh)
    item[_WIDGET] = shape
    return item


def is_widget(item: Any) -> bool:
    return item is not None and _WIDGET in item


def colour_of(name: str) -> str:
    return _COLOURS.get(name[-2:], _MIDDLE_COLOUR)


def put_ring_on(bone: Any, width: float, axis: Any) -> None:
    """Give a pose bone that has no shape a ring of that width, about an axis in the armature's own space."""
    if bone.custom_shape is None:
        own_axis = bone.bone.matrix_local.to_3x3().transposed() @ axis
        bone.custom_shape = widget(RING)
        if bone.color.palette == "DEFAULT":
            bone.color.palette = _MIDDLE_COLOUR
        bone.custom_shape_scale_xyz = [width / bone.bone.length] * 3
        bone.custom_shape_rotation_euler = own_axis.to_track_quat("Y", "Z").to_euler()


def take_off(bone: Any) -> None:
    bone.custom_shape = None
    if bone.color.palette == _MIDDLE_COLOUR:
        bone.color.palette = "DEFAULT"
    bone.custom_shape_scale_xyz = (1.0, 1.0, 1.0)
    bone.custom_shape_rotation_euler = (0.0, 0.0, 0.0)


def _wires(shape: str) -> tuple[list[Any], list[tuple[int, int]]]:
    """Return its points, and its edges as pairs of their numbers."""
    if shape == RING:
        angles = np.linspace(0, 2 * np.pi, _RING_POINTS, endpoint=False)
        points = np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)]) / 2
    elif shape == SOLE:
        points = np.array([(-0.3, 0.35, 0.0), (0.3, 0.35, 0.0), (0.35, -0.95, 0.0), (-0.35, -0.95, 0.0)])
    else:
        corners = np.array([*product((-0.5, 0.5), repeat=3)])
        points = corners if shape == BOX else np.concatenate([np.eye(3), -np.eye(3)]) / 2
        distances = {
            pair: np.linalg.norm(points[pair[0]] - points[pair[1]]) for pair in combinations(range(len(points)), 2)
        }
        shortest = min(distances.values())
        return points.tolist(), [pair for pair, distance in distances.items() if np.isclose(distance, shortest)]
    return points.tolist(), [(number, (number + 1) % len(points)) for number in range(len(points))]
