"""A crowd's looks: the animator's rigs in a collection, and the outfits that they give its extras."""

import contextlib
import json
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from ....backend.errors import MarionetteError
from ....backend.world.body.bodies import Body
from ....backend.world.body.performers.equipping import check_size
from ....backend.world.body.performers.outfit import NO_OUTFIT, UNARMED, Outfit, Shield, Weapon
from ....backend.world.body.performers.packed import digest
from ....backend.world.choreography.crowds import MAX_OUTFITS
from ....backend.world.choreography.outfits import parse_outfit
from ...data.sampling import revealed
from .. import fighters
from ..fight_objects import in_scene
from ..own import rig_fits, rig_reading, rigify
from ..properties.crowd_settings import NO_WEAPON, OWN_WEAPON


def rigs_of(entry: Any) -> list[Any]:
    """In the order of their names."""
    items = entry.looks.all_objects if entry.looks else ()
    return sorted((item for item in items if item.type == "ARMATURE"), key=lambda item: item.name)


def outfits_of(scene: Any, entry: Any) -> tuple[Outfit, ...]:
    """Its rigs and its arms are each taken in turn. Raises MarionetteError."""
    arms = [_arms_of(each) for each in entry.arms] or [NO_OUTFIT]
    rigs = rigs_of(entry)
    if entry.looks and not rigs:
        raise MarionetteError(
            f"{entry.name}: the collection {entry.looks.name!r} has no armature; add one, or clear it"
        )
    if max(len(rigs), len(arms)) > MAX_OUTFITS:
        raise MarionetteError(f"{entry.name}: a crowd has {MAX_OUTFITS} looks or arms at most; split it in two")
    if not rigs:
        return tuple(arms)
    looks = _fits(scene, entry, rigs)
    return tuple(_worn(looks[n % len(looks)], arms[n % len(arms)]) for n in range(max(len(looks), len(arms))))


def write_arms(entry: Any, outfits: tuple[Outfit, ...]) -> None:
    entry.arms.clear()
    for outfit in outfits:
        arms, weapon = entry.arms.add(), outfit.weapon
        arms.weapon = NO_WEAPON if weapon == UNARMED else (weapon and weapon.kind) or OWN_WEAPON
        arms.shield = outfit.shield is not None
        arms.stored = json.dumps(outfit.to_json()) if outfit != _arms_of(arms) else ""


def _arms_of(arms: Any) -> Outfit:
    if arms.stored:
        return parse_outfit(json.loads(arms.stored), "the crowd")
    weapon = {OWN_WEAPON: None, NO_WEAPON: UNARMED}.get(arms.weapon, Weapon(kind=arms.weapon))
    return Outfit(weapon=weapon, shield=Shield() if arms.shield else None)


def _worn(look: Outfit, arms: Outfit) -> Outfit:
    """A rig that holds a weapon keeps it, since that is part of what is seen."""
    if look.weapon:
        return replace(arms, rig=None, fitted_rig=look.fitted_rig, weapon=look.weapon)
    return replace(arms, rig=None, fitted_rig=look.fitted_rig)


def _fits(scene: Any, entry: Any, rigs: list[Any]) -> list[Outfit]:
    """Each rig is read again only once it has changed."""
    body = fighters.kind_named(entry.body, f"{entry.name}: ")
    states = [_state_of(scene, entry, body, rig) for rig in rigs]
    for rig, state in zip(rigs, states, strict=True):
        if state not in entry.fits:
            try:
                entry.id = entry.id  # nothing may be written while a panel is drawn, and reading a rig does that
            except AttributeError as error:
                raise MarionetteError(f"{entry.name}: its looks have not been read yet; click Simulate") from error
            stored = json.dumps(_read(scene, body, rig).to_json())
            added = entry.fits.add()
            added.name, added.stored = state, stored
    with contextlib.suppress(AttributeError):
        for name in set(entry.fits.keys()) - set(states):
            entry.fits.remove(entry.fits.find(name))
    return [_parsed(entry.fits[state].stored) for state in states]


@lru_cache(maxsize=MAX_OUTFITS)
def _parsed(stored: str) -> Outfit:
    return parse_outfit(json.loads(stored), "the crowd's look")


def _state_of(scene: Any, entry: Any, body: Body, rig: Any) -> str:
    if not in_scene(scene, rig):
        raise MarionetteError(f"{entry.name}: its look {rig.name!r} is not in this scene; link its collection")
    size = np.linalg.norm(rig_reading.world_of(scene, rig)[:3, 0])
    return digest(body.name, rig_reading.state_of(scene, rig), f"{size:.4g}")


def _read(scene: Any, body: Body, rig: Any) -> Outfit:
    if rigify.is_rigify(rig):
        raise MarionetteError(
            f"{rig.name!r} is a control rig, too heavy for a crowd; use one with only deforming bones"
        )
    with revealed(scene, [rig]):
        fitted = rig_fits.fit(scene, body, rig)
    check_size(rig.name, body, fitted.size)
    held = fitted.weapon()
    return Outfit(fitted_rig=fitted.rig().to_text(), weapon=Weapon(fitted=held.to_text()) if held else None)
