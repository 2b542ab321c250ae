"""Warnings about heights that no ground has, and about sizes that suggest the wrong unit or axis."""

import numpy as np

from ....errors import warn
from ..terrain import Terrain

DEEPEST, HIGHEST = -11_000.0, 8_900.0  # metres: the Challenger Deep and Everest
_SMALLEST = 5.0  # metres across: the monster alone is longer
_WIDEST_MAP = 200_000.0  # metres across: more than any one-degree tile
_WIDEST_MESH = 2_000.0  # metres across: a level of 20 m that was saved in centimetres
_STEEPEST = 2.0  # a height map's relief over its longer side


def warn_of_heights(lowest: float, highest: float) -> None:
    if lowest < DEEPEST or highest > HIGHEST:
        warn(
            f"its heights run from {lowest:,.0f} to {highest:,.0f} m, as no ground on Earth does; if they are in feet "
            'or another unit, give "height" in metres, and if some mean no data, mark them so in the file'
        )


def warn_of_map_size(width: float, depth: float, relief: float) -> None:
    sides, longer = f"{width:,.6g} x {depth:,.6g} m", max(width, depth)
    if longer < _SMALLEST:
        warn(f'it is only {sides}, too small for a fight; if that is degrees or kilometres, give "size" in metres')
    elif longer > _WIDEST_MAP:
        warn(f'it is {sides}, which suggests a smaller unit than metres; if so, give "size" in metres')
    elif relief > _STEEPEST * longer:
        warn(
            f"it is {relief:,.6g} m high on only {sides}, which suggests a wrong unit or a stray height; "
            'check the file, or give "size" and "height" in metres'
        )


def warn_of_mesh_size(terrain: Terrain) -> None:
    width, relief, depth = (float(np.ptp(axis)) for axis in terrain.vertices.T)
    sides, longer = f"{width:,.6g} x {depth:,.6g} m", max(width, depth)
    if relief > 3 * min(width, depth) and relief > longer / 3:  # the shape of a sheet that stands on its edge
        warn(f'it is {relief:,.6g} m high on only {sides}; if it stands on its edge, give the other axis as "up"')
    elif longer < _SMALLEST:
        warn(f"it is only {sides}, too small for a fight; if its unit is not metres, scale it or export it again")
    elif longer > _WIDEST_MESH:
        warn(f"it is {sides}, which suggests centimetres or millimetres; if so, scale it or export it in metres")
