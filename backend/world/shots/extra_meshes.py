"""A body's surface with a fraction of the triangles of `body_mesh`, for extras. Each shape is rigid."""

import colorsys
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..body.body_mesh import BodyMesh, build_mesh
from ..body.skeleton import Shape, Skeleton, Vector
from ..geometry.arrays import Array
from ..geometry.rotations import UP, swing, unit

_THICK = 0.045  # of the body's leg, from which a shape gets more sides and round ends
_CLOTH = 0.6  # the saturation from which a colour is dyed
_TINTED = 0.12  # of the dye, that all other colours get
_LATITUDES = np.radians([50.0, 0.0])  # of the rings of a thick shape's end


@lru_cache(maxsize=64)
def coarse_mesh(skeleton: Skeleton, dye: Vector) -> BodyMesh:
    """`dye` is linear RGB. It replaces the body's main bright colour, so that two crowds can be told apart."""
    bright = [shape for shape in skeleton.shapes if colorsys.rgb_to_hsv(*shape.colour)[1] > _CLOTH]
    bright = [shape for shape in bright if not shape.is_shield]
    cloth = max(bright, key=lambda shape: shape.mass).colour if bright else None
    parts, first = [], 0
    for shape in (each for each in skeleton.shapes if not each.is_shield):
        vertices, normals, triangles = _capsule(shape, max(shape.radii) > _THICK * skeleton.leg_length)
        share = 1.0 if shape.colour == cloth else _TINTED
        colour = np.array(shape.colour) + share * (np.array(dye) - shape.colour)
        count = len(vertices)
        parts.append((vertices, normals, triangles + first, np.full(count, shape.joint), np.tile(colour, (count, 1))))
        first += count
    if rods := tuple(shape for shape in skeleton.shapes if shape.is_shield):
        plate = build_mesh(replace(skeleton, shapes=tuple(replace(rod, colour=dye) for rod in rods)))
        parts.append((plate.vertices, plate.normals, plate.triangles + first, plate.joints, plate.colours))
    return BodyMesh(*map(np.concatenate, zip(*parts, strict=True)))


def _capsule(shape: Shape, is_thick: bool) -> tuple[Array, Array, Array]:
    """Its vertices, normals and triangles. The last two vertices are its poles."""
    sides, latitudes = (8, _LATITUDES) if is_thick else (4, _LATITUDES[1:])
    ends = np.array([shape.start, shape.end])
    axis = unit(ends[1] - ends[0]) if (ends[0] != ends[1]).any() else UP
    angles = np.arange(sides) * 2 * np.pi / sides
    circle = np.c_[np.sin(angles), 0 * angles, np.cos(angles)] @ swing(UP, axis).T
    ups = np.r_[-latitudes, latitudes[::-1]][:, None, None]
    normals = np.vstack([(np.cos(ups) * circle + np.sin(ups) * axis).reshape(-1, 3), -axis, axis])
    end_of = np.r_[np.repeat([0, 1], len(latitudes) * sides), 0, 1]
    vertices = ends[end_of] + np.array(shape.radii)[end_of, None] * normals * shape.squash

    rings = np.arange(len(ups) * sides).reshape(-1, sides)
    grid = np.vstack([np.full(sides, rings.size), rings, np.full(sides, rings.size + 1)])
    here, onward = grid[:-1], grid[1:]
    beside, opposite = np.roll(here, -1, 1), np.roll(onward, -1, 1)
    halves = np.stack([opposite, here, beside], -1)[1:], np.stack([opposite, onward, here], -1)[:-1]
    return vertices, unit(normals / shape.squash), np.concatenate(halves).reshape(-1, 3)
