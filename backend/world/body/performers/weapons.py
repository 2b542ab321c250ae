"""A skeleton with another weapon, or with none. A weapon of the animator's has its base in the middle of the fist."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from ....errors import MarionetteError
from ...geometry.arrays import Array
from ...geometry.rotations import length, unit
from ..skeleton import Limb, Shape, Skeleton, Vector
from ..ways import GREATSWORD, SPEAR, SWORD
from .fitted import Fitted, moved_shape
from .outfit import WEAPON_LENGTHS
from .shape_fitting import ALL_WAYS, cones_through, tips, within
from .skins import Skin, scattered

_NAMES = ("weapon_base", "weapon_tip")
_STEEL, _BRASS, _LEATHER, _WOOD = (0.88, 0.90, 0.94), (0.75, 0.48, 0.08), (0.09, 0.045, 0.02), (0.22, 0.11, 0.04)
_ROUND = (1.0, 1.0, 1.0)
_FLAT = (1.0, 0.45, 1.0)
_SPEAR = 1.0  # of the fighter's height, from which a generated weapon is a spear
_POLEARM = 0.75  # the same for a shaft with a head
_HEAD = 0.65  # of a weapon's length, beyond which its head lies
_PLAIN = 1.6  # times its least width, which a bare staff does not pass
_BROAD = 0.14  # of its length: the half width of an axe's head, which is swung
_STRETCHES = 8  # into which its length is divided
_PROFILE_PLACES = 2 * _STRETCHES  # on each shape
_TWO_HANDED = 0.85  # of the fighter's height
_USUAL_LENGTHS = {GREATSWORD: 0.9, SPEAR: 1.3}  # of the fighter's height
_GREATSWORD_BULK = 1.35  # its hilt, guard and blade against a sword's
_MOST_POINTS = 600
_SHRUNK = 0.01  # of its size, at which a weapon lies hidden in the fist
_LEVEL = 1e-4  # metres


def base_of(skeleton: Skeleton) -> int:
    return len(skeleton.names) - skeleton.weapon_points


def weapon_arm(skeleton: Skeleton) -> Limb:
    return next(arm for arm in skeleton.arms if skeleton.ancestry[-1, arm.end])


def blade_line(base: Array, tip: Array) -> Array:
    """The way through the fist at rest, for a weapon's base from the wrist and its tip from that base.

    A weapon of the animator's has its base level with the wrist, and its tip anywhere: an axe's is off to one side.
    """
    return np.array([0.0, 0.0, 1.0]) if abs(base[2]) < _LEVEL else unit(tip)


def grip_of(skeleton: Skeleton) -> Array:
    """The middle of the fist at rest: the place on the weapon's line that is nearest to the hand."""
    base, along = base_of(skeleton), blade_line(*skeleton.offsets[-2:])
    return skeleton.rest[base] - along * (skeleton.offsets[base] @ along)


def span_of(skeleton: Skeleton) -> tuple[float, float]:
    """Metres that the weapon reaches behind its base, and ahead of it."""
    base, along = base_of(skeleton), unit(skeleton.offsets[-1])
    ends = [end for shape in skeleton.shapes if shape.joint >= base for end in (shape.start, shape.end)]
    reach = (np.array([*ends, *skeleton.rest[base:]]) - skeleton.rest[base]) @ along
    return float(-reach.min()), float(reach.max())


def needs_two_hands(skeleton: Skeleton) -> bool:
    return sum(span_of(skeleton)) >= _TWO_HANDED * skeleton.height


def kind_of(skeleton: Skeleton) -> str | None:
    """The kind of weapon that the shape of a skeleton's suggests, or None if it holds none.

    A polearm is long, and either plain or widest at a narrow head. A blade is widest at its guard, and an axe's head
    is broad.
    """
    if not skeleton.weapon_points:
        return None
    metres = sum(span_of(skeleton))
    widths = _half_widths(skeleton)
    is_plain = widths.max() < _PLAIN * widths.min()
    has_head = widths.argmax() >= _HEAD * len(widths) and not is_plain
    is_slender = widths.max() < _BROAD * metres
    shortest = _POLEARM if has_head else _SPEAR
    if metres >= shortest * skeleton.height and is_slender and (has_head or is_plain):
        return SPEAR
    return GREATSWORD if needs_two_hands(skeleton) else SWORD


def _half_widths(skeleton: Skeleton) -> Array:
    """Metres from the weapon's line to its outline, for each of some equal stretches from its butt to its point."""
    base = base_of(skeleton)
    shapes = [shape for shape in skeleton.shapes if shape.joint >= base]
    places = np.concatenate([np.linspace(shape.start, shape.end, _PROFILE_PLACES) for shape in shapes])
    radii = np.concatenate([np.linspace(*shape.radii, _PROFILE_PLACES) for shape in shapes])
    line = blade_line(*skeleton.offsets[-2:])
    along = (places - skeleton.rest[base]) @ line
    widths = length(places - skeleton.rest[base] - along[:, None] * line)[:, 0] + radii
    stretches = np.digitize(along, np.linspace(along.min(), along.max(), _STRETCHES + 1)[1:-1])
    return np.array([widths[stretches == each].max() for each in np.unique(stretches)])


def usual_length(skeleton: Skeleton, kind: str | None) -> float | None:
    """Metres for a generated weapon of that kind, or None for the body's own."""
    return _USUAL_LENGTHS[kind] * skeleton.height if kind in _USUAL_LENGTHS else None


def holding(skeleton: Skeleton, weapon: Fitted) -> Skeleton:
    base = base_of(skeleton)
    grip = grip_of(skeleton)
    own = [shape for shape in skeleton.shapes if shape.joint < base]
    shapes = (*own, *(moved_shape(shape, base, 1.0, grip) for shape in weapon.shapes))
    rest = np.vstack([skeleton.rest[:base], grip + weapon.rest])
    radii = np.r_[skeleton.radii[:base], weapon.radii]
    return replace(skeleton, rest=rest, radii=radii, shapes=shapes)


def unarmed(skeleton: Skeleton) -> Skeleton:
    base, hand = base_of(skeleton), weapon_arm(skeleton).end
    return Skeleton(
        skeleton.names[:base],
        skeleton.parents[:base],
        skeleton.rest[:base],
        skeleton.radii[:base],
        skeleton.legs,
        skeleton.arms,
        tuple(joint for joint in skeleton.swings if joint < base),
        tuple(joint if joint < base else hand for joint in skeleton.key_joints),
        tuple(shape for shape in skeleton.shapes if shape.joint < base),
    )


@lru_cache(maxsize=64)
def empty_handed(skeleton: Skeleton) -> Skeleton:
    """With the weapon's joints, so that it has the same poses, but without the weapon's shapes."""
    return replace(skeleton, shapes=tuple(shape for shape in skeleton.shapes if shape.joint < base_of(skeleton)))


def hidden_in_fist(skeleton: Skeleton) -> Skeleton:
    """With the weapon's shapes shrunk until they meet nothing. Their number stays, so a running fight's arrays fit."""
    base, shift = base_of(skeleton), (1 - _SHRUNK) * grip_of(skeleton)
    shapes = (moved_shape(each, each.joint, _SHRUNK, shift) if each.joint >= base else each for each in skeleton.shapes)
    return replace(skeleton, shapes=tuple(shapes))


def generated(skeleton: Skeleton, metres: float, kind: str | None = None) -> Fitted:
    """A weapon of that length, with a grip for the skeleton's hand. Without a `kind`, a long one is a spear."""
    along = unit(skeleton.offsets[-1])
    across = unit(skeleton.offsets[weapon_arm(skeleton).end])
    size = min(skeleton.height / 1.7, metres / 0.3)
    shapes: list[Shape] = []

    def add(start: Array, end: Array, radii: tuple[float, float], colour: Vector, squash: Vector = _ROUND) -> None:
        sized = size * radii[0], size * radii[1]
        shapes.append(Shape(0, tuple(start.tolist()), tuple(end.tolist()), sized, colour, squash))

    if kind == SPEAR or (kind is None and metres >= _SPEAR * skeleton.height):
        size = min(size, metres)  # so that a short one has room for its head
        back, tip = -0.25 * metres, 0.75 * metres
        neck = tip - 0.3 * size
        add((back + 0.018 * size) * along, neck * along, (0.018, 0.016), _WOOD)
        add((neck - 0.05 * size) * along, neck * along, (0.02, 0.022), _BRASS)
        add((neck + 0.05 * size) * along, (tip - 0.004 * size) * along, (0.045, 0.004), _STEEL, _FLAT)
    else:
        if kind == GREATSWORD:
            size *= _GREATSWORD_BULK
        back = -min(0.17 * metres, 0.19 * size)
        guard = 0.065 * size
        tip = back + metres
        wide = min(0.09 * size, 0.09 * metres) * across
        add((back + 0.02 * size) * along, guard * along, (0.02, 0.016), _LEATHER)
        add(guard * along - wide, guard * along + wide, (0.015, 0.015), _BRASS)
        add((guard + 0.035 * size) * along, (tip - 0.12 * size) * along, (0.033, 0.026), _STEEL, _FLAT)
        add((tip - 0.12 * size) * along, (tip - 0.004 * size) * along, (0.026, 0.004), _STEEL, _FLAT)
    rest = np.array([np.zeros(3), (tip - 0.02 * size) * along])
    return Fitted(_NAMES, ("", ""), rest, size * np.array([0.02, 0.02]), tuple(shapes), None)


def fit_weapon(points: Array, triangles: Array) -> Fitted:
    """For a mesh in metres, as it lies in the fist at rest, with the grip at the origin."""
    size = float(np.ptp(points, axis=0).max()) if len(triangles) else 0.0
    if not WEAPON_LENGTHS[0] <= size <= WEAPON_LENGTHS[1]:
        raise MarionetteError(
            "its faces span {:.3g} m, and a weapon measures {:g} to {:g} m; scale it".format(size, *WEAPON_LENGTHS)
        )
    cones = cones_through(scattered(points, triangles, 800)[0], 0.005 * size, 6)
    cones = [within(cone, points, 0.004 * size) for cone in cones]
    cones += tips(points, cones, ALL_WAYS, 0.004 * size, 0.01 * size, 8)
    far = points[length(points)[:, 0] > 0.9 * length(points).max()]
    tip = far[far @ far[length(far).argmax()] > 0].mean(0)
    radius = min(float(np.median([cone.radii for cone in cones])), 0.03 * size)
    shapes = tuple(cone.as_shape(0, _STEEL) for cone in cones)
    skin = Skin.rigid(points, triangles)
    return Fitted(_NAMES, ("", ""), np.array([0 * tip, tip]), np.full(2, radius), shapes, skin.simplified(_MOST_POINTS))
