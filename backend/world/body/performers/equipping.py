"""A fighter's own skeleton and skin: those of its rig, with what it holds."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ....errors import ChoreographyError
from ...geometry.arrays import Array
from ...geometry.rotations import length, unit
from ..bodies import Body, as_fighter
from ..skeleton import HIPS, Leg, Shape, Skeleton
from ..ways import BOW, GREATSWORD, SPEAR
from . import shields, weapons
from .fitted import Fitted, read_fitted
from .handling import bows
from .outfit import UNARMED, Outfit, Shield, Weapon
from .packed import digest
from .skins import Skin
from .transfer import size_against

SIZES = (0.02, 120.0)  # of its legs against the body's
_KNEE = 0.01  # of a leg's length, by which a joint that lies off its line shows how it bends


def fitted_skeleton(body: Skeleton, fitted: Fitted) -> Skeleton:
    skeleton = replace(body, rest=fitted.rest, radii=fitted.radii, shapes=_weighing_like(body, fitted.shapes))
    return replace(skeleton, legs=tuple(_bending_its_own_way(skeleton, leg) for leg in body.legs))


def _weighing_like(body: Skeleton, shapes: tuple[Shape, ...]) -> tuple[Shape, ...]:
    """A rig's shapes, with densities that give each bone the share of the mass that it has in the `body`.

    The networks balance that body. By its own volumes, a cartoon would carry most of its weight in its head.
    """
    own, wanted = _masses(body, shapes), _masses(body, body.shapes)
    for joint in reversed(range(HIPS + 1, len(wanted))):
        if not own[joint]:  # the rig has no flesh there, so the bone above carries that share
            wanted[body.parents[joint]] += wanted[joint]
    wanted[own == 0] = 0.0
    if not wanted.any():
        return shapes
    densities = np.ones(len(body.names))
    has_both = np.flatnonzero(wanted)
    densities[has_both] = wanted[has_both] / own[has_both] * own[has_both].sum() / wanted.sum()
    return tuple(replace(shape, density=float(f"{densities[shape.joint]:.4g}")) for shape in shapes)


def _masses(body: Skeleton, shapes: tuple[Shape, ...]) -> Array:
    """Of the flesh on each of the body's joints, up to its weapon."""
    masses = np.bincount([shape.joint for shape in shapes], [shape.mass for shape in shapes], len(body.names))
    return masses[: weapons.base_of(body)]


@dataclass(frozen=True, eq=False)
class Equipped:
    skeleton: Skeleton
    size: float
    two_handed: bool
    skin: Skin | None
    fit: str
    kind: str | None  # of its weapon, if it holds one


@lru_cache(maxsize=64)
def equipped(body: Body, name: str, scale: float, outfit: Outfit) -> Equipped:
    """Give it an `outfit` without clips, so that all that has been worked out about a skeleton outlasts a new clip."""
    fitted_rig, weapon = outfit.fitted_rig, outfit.weapon
    skeleton, size, flesh = as_fighter(body, name, scale).skeleton, scale, None
    if fitted_rig:
        rig = read_fitted(fitted_rig, f"{name}'s fitted rig").sized(scale)
        if rig.names != body.skeleton.names:
            raise ChoreographyError(f"{name}'s rig was fitted to another body than the {body.name}; choose it again")
        skeleton, flesh = fitted_skeleton(body.skeleton, rig), rig.skin
        size = float(f"{size_against(skeleton, body.skeleton):.6g}")
        check_size(name, body, size)
        if skeleton.weapon_points and not rig.bones[weapons.weapon_arm(skeleton).end]:
            weapon = UNARMED  # no bone could hold one
    skeleton, held = _with_weapon(skeleton, body, name, scale, weapon)
    kind = (weapon and weapon.kind) or weapons.kind_of(skeleton)
    two_handed = _is_two_handed(name, kind, weapon, outfit.shield)
    skin = _skin(skeleton, flesh, held.skin if held else None)
    fit = digest(fitted_rig, held and weapon and weapon.fitted) if fitted_rig or held else ""
    if outfit.shield:
        shield = _shield_for(skeleton, body, name, scale, outfit.shield)
        skin = _with_shield_skin(skeleton, skin, shield)
        skeleton = shields.carrying(skeleton, shield)
        fit = digest(fit, "shield", outfit.shield.fitted)
    return Equipped(skeleton, size, two_handed, skin, fit, kind)


def _with_weapon(
    skeleton: Skeleton, body: Body, name: str, scale: float, weapon: Weapon | None
) -> tuple[Skeleton, Fitted | None]:
    """The skeleton with that weapon in its hand, and the weapon itself if it is the animator's."""
    if weapon is None:
        return skeleton, None
    if weapon == UNARMED:
        return (weapons.unarmed(skeleton) if skeleton.weapon_points else skeleton), None
    if not skeleton.weapon_points:
        raise ChoreographyError(f"{name} is a {body.name}, which holds no weapon; remove its `weapon`")
    if weapon.kind == BOW:
        skeleton = _ready_for_bow(skeleton, body, name)
    if weapon.fitted:
        held = read_fitted(weapon.fitted, f"{name}'s fitted weapon").sized(scale)
        if len(held.names) != skeleton.weapon_points or not held.rest[-1].any():
            raise ChoreographyError(f"{name}'s fitted weapon is damaged; remove it, and name its file instead")
        held = bows.turned_round(held) if weapon.kind == BOW else held
        return weapons.holding(skeleton, held), held
    if weapon.kind == BOW:
        bow = bows.generated(skeleton, weapon.length or bows.USUAL_LENGTH * skeleton.height)
        return weapons.holding(skeleton, bow), None
    if metres := weapon.length or weapons.usual_length(skeleton, weapon.kind):
        return weapons.holding(skeleton, weapons.generated(skeleton, metres, weapon.kind)), None
    return skeleton, None


def _ready_for_bow(skeleton: Skeleton, body: Body, name: str) -> Skeleton:
    if not shields.can_carry(body.skeleton):
        raise ChoreographyError(f"{name} is a {body.name}, which cannot draw a bow; choose another kind of weapon")
    return bows.in_other_hand(skeleton)


def _is_two_handed(name: str, kind: str | None, weapon: Weapon | None, shield: Shield | None) -> bool:
    if not (weapon and kind):
        return False
    if kind == BOW:
        if shield:
            raise ChoreographyError(f"{name} cannot draw a bow and carry a shield; remove one")
        return False  # the second hand holds it only in a shot
    if shield and weapon.two_handed:
        raise ChoreographyError(
            f"{name} cannot hold its weapon in both hands and carry a shield; remove `two_handed`, or the `shield`"
        )
    if weapon.two_handed is not None:
        return weapon.two_handed
    return kind in (GREATSWORD, SPEAR) and not shield


def _shield_for(skeleton: Skeleton, body: Body, name: str, scale: float, shield: Shield) -> Fitted:
    if not shields.can_carry(body.skeleton):
        raise ChoreographyError(f"{name} is a {body.name}, which carries no shield; remove its `shield`")
    if shield.fitted:
        fitted = read_fitted(shield.fitted, f"{name}'s fitted shield").sized(scale)
        if fitted.names != shields.NAMES:
            raise ChoreographyError(f"{name}'s fitted shield is damaged; remove it, and name its file instead")
        return fitted
    if shield.file:
        raise ChoreographyError(f"{name}: {shield.file!r} has not been read; play the fight with `marionette simulate`")
    return shields.generated(skeleton)


def _with_shield_skin(skeleton: Skeleton, skin: Skin | None, shield: Fitted) -> Skin | None:
    """The `skin` of a skeleton that has no shield yet, with that shield's. None if no part is the animator's."""
    if shield.skin:
        return Skin.joined([skin or Skin.of_shapes(skeleton), shields.carried_skin(skeleton, shield.skin)])
    if not skin:
        return None
    carrier = shields.carrying(skeleton, shield)
    alone = replace(carrier, shapes=tuple(shape for shape in carrier.shapes if shape.is_shield))
    return Skin.joined([skin, Skin.of_shapes(alone)])


def check_size(name: str, body: Body, size: float) -> None:
    if not SIZES[0] <= size <= SIZES[1]:
        least, most = (each * body.skeleton.leg_length for each in SIZES)
        raise ChoreographyError(
            f"{name}: its legs are {size * body.skeleton.leg_length:.3g} m long, and a {body.kind}'s can be "
            f"{least:.2g} to {most:.2g} m; scale the rig"
        )


def _skin(skeleton: Skeleton, flesh: Skin | None, weapon: Skin | None) -> Skin | None:
    if not (flesh or weapon):
        return None
    base, shapes = weapons.base_of(skeleton), Skin.of_shapes(skeleton)
    held = weapon and Skin.rigid(weapon.points + skeleton.rest[base], weapon.triangles, base)
    return Skin.joined([flesh or shapes.only(shapes.owners < base), held or shapes.only(shapes.owners >= base)])


def _bending_its_own_way(skeleton: Skeleton, leg: Leg) -> Leg:
    """A horse's front knee is nearly straight, and folds the other way than a wolf's elbow."""
    hip, knee, ankle = skeleton.rest[[leg.upper, leg.middle, leg.end]]
    line = unit(ankle - hip)
    ahead = (knee - hip - line * ((knee - hip) @ line))[2] / length(ankle - hip)[0]
    return (
        replace(leg, pole=(0.0, 0.0, math.copysign(1.0, ahead)))
        if abs(ahead) > _KNEE and len(skeleton.legs) > 2
        else leg
    )
