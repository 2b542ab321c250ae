"""A skeleton with a bow. It is in the left hand, so that the right one draws."""

from dataclasses import replace

import numpy as np

from ....geometry.arrays import Array
from ...skeleton import Shape, Skeleton, Vector
from ..fitted import Fitted
from ..skins import Skin
from ..weapons import base_of, weapon_arm

USUAL_LENGTH = 0.8  # of the fighter's height
_ARROW_LENGTH = 0.5  # the same
_ARROW_THICKNESS = 0.018  # of its length
_WOOD, _LEATHER, _STRING = (0.25, 0.12, 0.04), (0.09, 0.045, 0.02), (0.8, 0.76, 0.62)
# In the bow's length. Along each limb: the way from the grip, the way back towards the archer, and the radius.
_LIMB = ((0.05, 0.0, 0.013), (0.2, 0.012, 0.011), (0.36, 0.05, 0.008), (0.495, 0.11, 0.005))
_STRING_RADIUS = 0.002
_OTHER_WAY = np.array([-1.0, -1.0, 1.0])  # half a turn about the line through a fist


def in_other_hand(skeleton: Skeleton) -> Skeleton:
    """With the weapon's joints on the other arm. Its shapes are still to be replaced."""
    base = base_of(skeleton)
    hand = next(arm.end for arm in skeleton.arms if arm != weapon_arm(skeleton))
    rest = skeleton.rest.copy()
    rest[base:] = rest[hand] + (rest[base:] - rest[skeleton.parents[base]]) * [-1, 1, 1]
    parents = (*skeleton.parents[:base], hand, *skeleton.parents[base + 1 :])
    return replace(skeleton, parents=parents, rest=rest)


def turned_round(bow: Fitted) -> Fitted:
    """A bow that was fitted as it lies in the right fist, as it lies in the left."""
    shapes = tuple(
        replace(shape, start=_vector(_OTHER_WAY * shape.start), end=_vector(_OTHER_WAY * shape.end))
        for shape in bow.shapes
    )
    skin = bow.skin and Skin.rigid(_OTHER_WAY * bow.skin.points, bow.skin.triangles)
    return replace(bow, rest=_OTHER_WAY * bow.rest, shapes=shapes, skin=skin)


def generated(skeleton: Skeleton, metres: float) -> Fitted:
    """A bow of that length for a skeleton's weapon hand. Its grip is at the origin, and its string towards the arm."""
    towards_archer = -np.sign(skeleton.rest[weapon_arm(skeleton).end, 0])
    upper = metres * np.array([(towards_archer * back, 0.0, along) for along, back, _ in _LIMB])
    lower = upper * [1, 1, -1]
    radii = [metres * radius for _, _, radius in _LIMB]
    shapes = [Shape(0, _vector(lower[0]), _vector(upper[0]), (radii[0], radii[0]), _LEATHER)]
    for limb in (upper, lower):
        for piece in range(len(limb) - 1):
            ends = _vector(limb[piece]), _vector(limb[piece + 1])
            shapes.append(Shape(0, *ends, (radii[piece], radii[piece + 1]), _WOOD))
    string = metres * _STRING_RADIUS
    shapes.append(Shape(0, _vector(lower[-1]), _vector(upper[-1]), (string, string), _STRING))
    rest = np.array([np.zeros(3), upper[-1]])
    return Fitted(skeleton.names[base_of(skeleton) :], ("", ""), rest, np.full(2, radii[0]), tuple(shapes), None)


def arrow_size(skeleton: Skeleton) -> tuple[float, float, float]:
    """The metres that an archer's arrows measure: across, across, and from the nock to the point."""
    metres = round(_ARROW_LENGTH * skeleton.height, 4)
    thickness = round(_ARROW_THICKNESS * metres, 4)
    return thickness, thickness, metres


def _vector(point: Array) -> Vector:
    x, y, z = point.tolist()
    return x, y, z
