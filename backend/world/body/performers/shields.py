"""A skeleton with a shield on the forearm of its free arm.

A shield collides as a row of rods, too close together for a blade to pass. In its own frame it faces +Z, its top is
towards +Y, and the origin is where the arm carries it.
"""

from dataclasses import replace

import numpy as np

from ....errors import MarionetteError
from ...geometry.arrays import Array
from ...geometry.rotations import UP, cross, length, unit
from ..skeleton import Limb, Shape, Skeleton
from .fitted import Fitted
from .outfit import SHIELD_SIZES
from .skins import Skin, scattered

NAMES = ("shield",)
_WIDTH = 0.33  # of the fighter's height, for a generated shield
_MASS = 0.035  # of the body's
_RODS = 7
_ROD_RADIUS = 0.27  # of the distance between two rods
_OUTERMOST_ROD = 0.94  # of the way to a round shield's edge
_PAINT = (0.42, 0.05, 0.03)
_ALONG_FOREARM = 0.7  # of the way from the elbow to the wrist
_STAND_OFF = 1.25  # the forearm's radii, from its axis to the shield
# A forearm does not twist, so the shield has one facing for all poses: ahead in a guard, and outwards in a walk.
# It is a mix of these directions in the rest pose.
_TOWARDS_HAND = 0.3
_UPWARDS = 0.55
_TOWARDS_ELBOW_POINT = 0.78
_SAMPLES = 2000
_NOTICED = 0.01  # of its size: the least bulge, or widening towards one end, that shows which way round a shield is
_MOST_POINTS = 600


def can_carry(skeleton: Skeleton) -> bool:
    """Whether it stands upright on two legs, and has two arms."""
    return len(skeleton.legs) == 2 and len(skeleton.arms) == 2 and not skeleton.is_long


def shield_arm(skeleton: Skeleton) -> Limb:
    """The arm that holds no weapon, or the left one if both are free."""
    arms = [arm for arm in skeleton.arms if not (skeleton.weapon_points and skeleton.ancestry[-1, arm.end])]
    return max(arms, key=lambda arm: skeleton.rest[arm.end, 0])


def mount_of(skeleton: Skeleton) -> tuple[Array, Array]:
    """Where a shield's own frame lies in the rest pose: its origin (3,), and its axes as columns (3, 3)."""
    arm = shield_arm(skeleton)
    forearm = skeleton.offsets[arm.end]
    along = unit(forearm)
    upwards = unit(UP - along * (UP @ along))
    facing = unit(_TOWARDS_HAND * along + _UPWARDS * upwards + _TOWARDS_ELBOW_POINT * np.array(arm.pole))
    towards_left = -np.sign(skeleton.rest[arm.end, 0]) * along  # in a guard, with the forearm across the chest
    top = unit(cross(facing, towards_left))
    stand_off = _STAND_OFF * skeleton.thickness[arm.middle]
    origin = skeleton.rest[arm.middle] + _ALONG_FOREARM * forearm + stand_off * facing
    return origin, np.column_stack([cross(top, facing), top, facing])


def carrying(skeleton: Skeleton, shield: Fitted) -> Skeleton:
    """The skeleton with the shield's shapes on its forearm. They weigh the same for any shield."""
    joint = shield_arm(skeleton).middle
    origin, axes = mount_of(skeleton)
    body_mass = sum(shape.mass for shape in skeleton.shapes)
    density = round(_MASS * body_mass / sum(shape.mass for shape in shield.shapes), 4)
    rods = []
    for shape in shield.shapes:
        start, end = map(tuple, (origin + np.array([shape.start, shape.end]) @ axes.T).tolist())
        rods.append(replace(shape, joint=joint, start=start, end=end, density=density, is_shield=True))
    return replace(skeleton, shapes=(*skeleton.shapes, *rods), shield_joint=joint)


def carried_skin(skeleton: Skeleton, skin: Skin) -> Skin:
    """A shield's own mesh, as it lies on the skeleton at rest."""
    origin, axes = mount_of(skeleton)
    return Skin.rigid(origin + skin.points @ axes.T, skin.triangles, shield_arm(skeleton).middle)


def usual_width(skeleton: Skeleton) -> float:
    """Metres across a generated shield."""
    return _WIDTH * skeleton.height


def generated(skeleton: Skeleton) -> Fitted:
    """A round shield of a size for the skeleton."""
    width = usual_width(skeleton)
    radius = _ROD_RADIUS * width / _RODS
    inner = width / 2 - radius  # from the middle to the rods' ends
    outermost = _OUTERMOST_ROD * inner
    rods = []
    for x in np.linspace(-outermost, outermost, _RODS):
        y = np.sqrt(inner**2 - x**2)
        rods.append(_rod(np.array([[x, -y, radius], [x, y, radius]]), radius))
    return _as_fitted(rods, None)


def frame_of(points: Array, triangles: Array) -> tuple[Array, Array]:
    """The origin (3,) and the axes, as columns (3, 3), of the own frame of a shield that lies along any axes.

    It faces the way that it bulges or, if it is flat, away from its mesh's origin. Its top is its wider end.
    """
    surface = scattered(points, triangles, _SAMPLES)[0]
    low, high = surface.min(0), surface.max(0)
    middle, size = (low + high) / 2, float((high - low).max())
    thinnest = int((high - low).argmin())
    # Of two sides that are about as long, the upright one is the height.
    tallest = int((high - low + _NOTICED * size * UP).argmax())
    facing, top = np.eye(3)[[thinnest, tallest]]
    depths = (surface - middle) @ facing
    from_axis = length(surface - middle - depths[:, None] * facing)[:, 0]
    is_inner = from_axis < np.median(from_axis)
    bulge = depths[is_inner].mean() - depths[~is_inner].mean() if is_inner.any() else 0.0
    if (bulge if abs(bulge) > _NOTICED * size else middle @ facing) < -_NOTICED * size:
        facing = -facing
    if (surface.mean(0) - middle) @ top < -_NOTICED * size:
        top = -top
    behind = np.quantile((surface - middle)[is_inner] @ facing, 0.1) if is_inner.any() else 0.0
    return middle + behind * facing, np.column_stack([cross(top, facing), top, facing])


def without_shield(skeleton: Skeleton) -> Skeleton:
    """For a picture in which the shield is an object of its own."""
    if skeleton.shield_joint is None:
        return skeleton
    shapes = tuple(shape for shape in skeleton.shapes if not shape.is_shield)
    return replace(skeleton, shapes=shapes, shield_joint=None)


def fit_shield(points: Array, triangles: Array) -> Fitted:
    """For a mesh in metres, in a shield's own frame."""
    size = float(np.ptp(points, axis=0).max()) if len(triangles) else 0.0
    if not SHIELD_SIZES[0] <= size <= SHIELD_SIZES[1]:
        raise MarionetteError(
            "its faces span {:.3g} m, and a shield measures {:g} to {:g} m; scale it".format(size, *SHIELD_SIZES)
        )
    surface = np.vstack([points[np.unique(triangles)], scattered(points, triangles, _SAMPLES)[0]])
    left, right = surface[:, 0].min(), surface[:, 0].max()
    spacing = max(right - left, size / _RODS) / _RODS
    radius = _ROD_RADIUS * spacing
    rods = []
    for x in np.linspace(left + radius, right - radius, _RODS):
        strip = surface[np.abs(surface[:, 0] - x) <= spacing / 2]
        if len(strip):
            rods.append(_rod(_ends_in(strip, x, radius), radius))
    return _as_fitted(rods, Skin.rigid(points, triangles).simplified(_MOST_POINTS))


def _ends_in(strip: Array, x: float, radius: float) -> Array:
    """The ends (2, 3) of the upright rod at `x` that lies just behind the face of a `strip` (N, 3) of a shield."""
    bottom, top = strip[:, 1].min(), strip[:, 1].max()
    inset = min(radius, (top - bottom) / 2)
    depth = np.quantile(strip[:, 2], 0.75) - radius
    return np.array([[x, bottom + inset, depth], [x, top - inset, depth]])


def _rod(ends: Array, radius: float) -> Shape:
    start, end = map(tuple, ends.tolist())
    return Shape(0, start, end, (float(radius), float(radius)), _PAINT)


def _as_fitted(rods: list[Shape], skin: Skin | None) -> Fitted:
    return Fitted(NAMES, ("",), np.zeros((1, 3)), np.array(rods[0].radii[:1]), tuple(rods), skin)
