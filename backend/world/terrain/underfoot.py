"""A mesh as a foot meets it: without its grass, with its narrow gaps bridged, and with fences round its obstacles."""

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import length
from .columns import bounds
from .foliage import is_foliage, welded
from .rims import NARROWEST_GAP, STEEPEST_FLOOR, bridges, fences, rims_of
from .surfaces import Facets, can_be_crossed, face_normals, hashes_of, outside

_NO_FACES = np.zeros((0, 3, 3))


class Use(IntEnum):
    """What a triangle has been marked as. Takes store these numbers."""

    UNMARKED = 0  # ground, unless it is grass or a leaf
    GROUND = 1
    OBSTACLE = 2  # solid, but nobody chooses to walk on it or to jump over it


@dataclass(frozen=True, eq=False)
class Underfoot:
    corners: Array  # (N, 3, 3) of all that is solid
    facets: Facets | None  # None if no vertical line crosses any
    fences: Array  # (K, 3, 3) that stop a root, and nothing else
    is_open_country: bool  # no route is needed on it: it is one rectangle of gentle ground, or it has no floor
    steepest: float = math.inf  # the greatest slope of such a rectangle, if it has no ledge and no crack


def underfoot(vertices: Array, triangles: Array, uses: Array) -> Underfoot:
    """Return a mesh as a foot meets it. `uses` has a Use for each triangle."""
    corners = vertices.astype(float, copy=False)[triangles]
    normals = face_normals(corners)
    if not can_be_crossed(normals).any():
        return Underfoot(corners, None, _NO_FACES, is_open_country=True, steepest=0.0)
    is_obstacle = uses == Use.OBSTACLE
    if _covers_its_box_once(corners, normals) and not is_obstacle.any():
        least_rise = float((np.abs(normals[:, 1]) / length(normals)[:, 0]).min())
        is_gentle = least_rise > STEEPEST_FLOOR
        is_smooth = is_gentle and _is_seamless(vertices, triangles)
        steepest = math.tan(math.acos(min(least_rise, 1.0))) if is_smooth else math.inf
        return Underfoot(corners, Facets(corners), _NO_FACES, is_gentle, steepest)

    seamed = welded(vertices, triangles, NARROWEST_GAP)  # a crack that the coarser weld closes still needs its bridge
    triangles = welded(vertices, triangles)
    is_solid = ~(is_foliage(corners, triangles) & (uses == Use.UNMARKED))
    if can_be_crossed(normals[is_solid]).any():  # otherwise the scraps are all that there is to stand on
        corners, triangles, seamed, normals, is_obstacle = (
            each[is_solid] for each in (corners, triangles, seamed, normals, is_obstacle)
        )
    outwards = int(outside(corners, normals[:, 1]))
    corners = corners[:, ::outwards]
    triangles = triangles[:, ::outwards]

    facets = Facets(corners)
    added = bridges(rims_of(corners, seamed[:, ::outwards]), facets)
    fenced = fences(rims_of(corners[is_obstacle], triangles[is_obstacle]))
    if not len(added):
        return Underfoot(corners, facets, fenced, is_open_country=False)
    bridged = np.concatenate([corners, added])
    return Underfoot(bridged, Facets(bridged), fenced, is_open_country=False)


def _covers_its_box_once(corners: Array, normals: Array) -> bool:
    """Whether it is a single sheet with no holes, as a height map is."""
    low, high = bounds(corners[:, :, ::2])
    box = np.prod(high.max(0) - low.min(0))
    rises = normals[:, 1] / 2
    faces_one_way = bool((rises > 0).all() or (rises < 0).all())
    return faces_one_way and bool(np.isclose(abs(rises.sum()), box, rtol=1e-9))


def _is_seamless(vertices: Array, triangles: Array) -> bool:
    """Whether each edge inside a sheet's box is walked once each way, by the two triangles that it joins.

    An edge gets a hash that changes its sign with its direction, so those of a seamless sheet add up to 0.
    """
    plan = vertices[:, ::2]
    on_sides = np.hstack([plan == plan.min(0), plan == plan.max(0)])
    sides = np.packbits(on_sides, axis=1)[:, 0][triangles]
    is_inside = sides & np.roll(sides, -1, axis=1) == 0
    starts = hashes_of(vertices.astype(float))[triangles]
    ends = np.roll(starts, -1, axis=1)
    return not (starts * ends * (starts - ends) * is_inside).sum()
