"""The files that a choreography names for its fighters: reading them, and putting their objects into the scene."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from mathutils import Matrix

from ...backend.errors import MarionetteError, warn, warnings_to
from ...backend.files import named_in
from ...backend.pack import Pack
from ...backend.world.body.bodies import Bodies, Body
from ...backend.world.body.performers.equipping import check_size
from ...backend.world.body.performers.fitted import read_fitted
from ...backend.world.body.performers.outfit import Clip, Outfit, Shield, Weapon
from ...backend.world.body.performers.shields import can_carry
from ...backend.world.choreography.choreography import SCALES, Choreography, Fighter
from ...backend.world.choreography.outfits import with_files
from ...backend.world.choreography.shared_names import place_of, remembered
from ...backend.world.exchange.true_rest import RestPose
from ..data import held, outfits
from . import fighters, user_rigs
from .fight_objects import objects_of
from .own import rig_clips, rig_fits, rig_libraries, rig_reading, rig_shields, rig_takeover, rig_weapons
from .own.rig_imports import Imported, importing


def with_files_read(scene: Any, choreography: Choreography, folder: Path, pack: Pack) -> Choreography:
    """The scene is left as it was."""
    known: dict[tuple[str, Outfit, float], Outfit] = {}
    rate = scene.render.fps, scene.render.fps_base
    for place, fighter in enumerate(choreography.roster):
        if fighter.outfit.files and fighter.body in pack.kinds:
            places = {name: str(_to_read(fighter.outfit, name, folder)) for name in fighter.outfit.files}
            outfit = with_files(fighter.outfit, places.__getitem__)
            scale, unit = _scale_and_unit(fighter)
            try:
                scene.render.fps, scene.render.fps_base = (
                    round(choreography.fps),
                    round(choreography.fps) / choreography.fps,
                )
                key = fighter.body, outfit, unit
                known[key] = known.get(key) or _read(scene, pack, replace(fighter, outfit=outfit, scale=scale), unit)
            except MarionetteError as error:
                raise MarionetteError(f"{fighter.name}: {error}") from error
            finally:
                scene.render.fps, scene.render.fps_base = rate
            typed = {place: name for name, place in places.items()}
            choreography = choreography.with_track(place, outfit=remembered(known[key], typed), scale=scale)
    return choreography


def bring_in(scene: Any, choreography: Choreography, cast: Bodies, beside: Path | None = None) -> None:
    """Each fighter gets the rig, the weapon and the shield of its files.

    A file that has moved is looked for `beside`, a folder.
    """
    for fighter, body in zip(choreography.roster, cast, strict=True):
        outfit, objects = fighter.outfit, objects_of(scene, fighter.name)
        weapon, shield = outfit.weapon or Weapon(), outfit.shield or Shield()
        if outfit.rig and outfit.fitted_rig:
            _bring_rig(scene, fighter, body, _found(outfit, outfit.rig, beside))
        if weapon.file:
            with importing(scene, _found(outfit, weapon.file, beside)) as found, warnings_to(lambda _: None):
                item = found.weapon(weapon.object)
                place = rig_weapons.in_fist(scene, body.skeleton, item, weapon.length)
                user_rigs.put_in_hand(scene, body, item, Matrix.Scale(fighter.scale, 4) @ place)
                found.kept = [item, *item.children_recursive]
        if shield.file:
            with importing(scene, _found(outfit, shield.file, beside)) as found:
                item = _shield_in(found, shield.object)
                place = Matrix.Scale(fighter.scale, 4) @ rig_shields.on_arm(scene, item)
                rig_shields.attach(scene, fighters.find(scene, fighter.name), item, place)
                found.kept = [item, *item.children_recursive]
        rig_shields.show(scene, objects, body)
        if outfit.rig or weapon.file or shield.file:
            outfits.write(objects, outfit)
            objects.outfit.holds_object = bool(weapon.fitted)
            objects.outfit.holds_shield = bool(shield.file)
            rig_fits.accept(scene, objects)


def _scale_and_unit(fighter: Fighter) -> tuple[float, float]:
    """A `scale` that no fighter can have is its rig's unit. From then on, the fitted rig remembers that."""
    if not SCALES[0] <= fighter.scale <= SCALES[1]:
        return 1.0, fighter.scale
    fitted = fighter.outfit.fitted_rig
    return fighter.scale, read_fitted(fitted, f"{fighter.name}'s fitted rig").unit if fitted else 1.0


def _read(scene: Any, pack: Pack, fighter: Fighter, unit: float) -> Outfit:
    """Return the fighter's outfit with its weapon, shield, rig and clips read from the files that it names."""
    outfit = fighter.outfit
    body = pack.kinds[fighter.body]
    weapon = outfit.weapon or Weapon()
    if weapon.file and body.skeleton.weapon_points:
        with importing(scene, Path(weapon.file)) as found:
            item = found.weapon(weapon.object)
            place = rig_weapons.in_fist(scene, body.skeleton, item, weapon.length)
            outfit = replace(outfit, weapon=replace(weapon, fitted=rig_weapons.fitted({item: place}).to_text()))
    elif weapon.file:
        raise MarionetteError(f"a {body.name} holds no weapon; remove its `weapon`")
    if outfit.shield and outfit.shield.file:
        outfit = replace(outfit, shield=_read_shield(scene, body, outfit.shield, Path(outfit.shield.file)))
    sources = {clip: clip.file or (outfit.rig if clip.motion is None else None) for clip in outfit.clips}
    models = []
    for file in dict.fromkeys(filter(None, (outfit.rig, *sources.values()))):
        with importing(scene, Path(file)) as found:
            if file == outfit.rig:
                found.convert(scene, unit)
                outfit = _with_rig(scene, pack, fighter, found.armature(), outfit, unit)
                models = [] if found.may_rest_in_a_pose else [rig_clips.rest_of(scene, found.armature())]
            clips = (clip for clip, source in sources.items() if source == file)
            own = {clip: _with_motion(scene, body, clip, found, models) for clip in clips}
            outfit = replace(outfit, clips=tuple(own.get(clip, clip) for clip in outfit.clips))
    return rig_libraries.with_all_clips(scene, body, replace(fighter, outfit=outfit), unit, models)


def _read_shield(scene: Any, body: Body, shield: Shield, path: Path) -> Shield:
    if not can_carry(body.skeleton):
        raise MarionetteError(f"a {body.name} carries no shield; remove its `shield`")
    with importing(scene, path) as found:
        item = _shield_in(found, shield.object)
        return replace(shield, fitted=rig_shields.fitted(item, rig_shields.on_arm(scene, item)).to_text())


def _shield_in(found: Imported, name: str | None) -> Any:
    """The object of that name, or else the only one that is called a shield, or else all that the file has."""
    called = [item for item in found.objects if "shield" in item.name.casefold() and held.meshes_of(item)]
    tops = [item for item in called if item.parent not in called]
    if name is None and len(tops) == 1:
        return tops[0]
    doubts: list[str] = []
    with warnings_to(doubts.append):
        item = found.weapon(name)
    if doubts:
        raise MarionetteError(f"{found.path.name} has several objects that could be the shield; name its `object`")
    return item


def _with_rig(scene: Any, pack: Pack, fighter: Fighter, rig: Any, outfit: Outfit, unit: float) -> Outfit:
    body, weapon = pack.kinds[fighter.body], outfit.weapon or Weapon()
    user_rigs.check_armature(rig)
    better = rig_fits.better_body(pack.kinds, body.name, rig_reading.read(scene, rig))
    try:
        fit = rig_fits.fit(scene, body, rig)
    except MarionetteError as error:
        remedy = f"make it a {better}, which it is built like" if better else "map it by hand in Blender"
        raise MarionetteError(f"{error}; {remedy}") from error
    check_size(rig.name, body, fit.size * fighter.scale)
    for message in filter(
        None, (fit.unplayed, better and f"Its rig is built more like the {better} than the {body.name}.")
    ):
        warn(f"{fighter.name}: {message}")
    if weapon.length is None and not weapon.fitted and (held := fit.weapon()):
        grip = False if weapon.two_handed is None and fit.has_other_hand_full() else weapon.two_handed
        outfit = replace(outfit, weapon=replace(weapon, two_handed=grip, fitted=held.to_text()))
    return replace(outfit, fitted_rig=replace(fit.rig(), unit=unit).to_text())


def _with_motion(scene: Any, body: Body, clip: Clip, found: Imported, models: list[RestPose]) -> Clip:
    action = found.action(clip.action or ("" if len(found.actions) == 1 else clip.name))
    return replace(clip, motion=rig_clips.read_imported(scene, body, action, found, models).to_text())


def _bring_rig(scene: Any, fighter: Fighter, body: Body, path: Path) -> None:
    outfit, objects = fighter.outfit, objects_of(scene, fighter.name)
    fitted = read_fitted(outfit.fitted_rig or "", f"{fighter.name}'s fitted rig")
    with importing(scene, path) as found:
        found.convert(scene, fitted.unit)
        rig, old = found.armature(), user_rigs.target_of(scene, fighter.name)
        user_rigs.take_over(
            scene, body, rig, {joint: bone for joint, bone in zip(fitted.names, fitted.bones, strict=True) if bone}
        )
        found.keep(rig)
    for item in (old, *old.children_recursive) if old else ():
        item.hide_viewport = item.hide_render = True
    rig_takeover.resize(objects, fighter.scale)
    if outfit.weapon and (outfit.weapon.file or outfit.weapon.length is not None):
        user_rigs.hide_held(scene, fighter.name, body)
    if not user_rigs.retargeter(scene, body).is_exact:
        warn(f"{path.name} has changed since {fighter.name} was simulated, so it only follows the take; simulate again")


def _to_read(outfit: Outfit, name: str, folder: Path) -> Path:
    """A choreography that was saved from a take may name a file that lies elsewhere."""
    path = named_in(folder, name).resolve()
    has_gear = any(each and each.fitted for each in (outfit.weapon, outfit.shield))
    was_read = outfit.fitted_rig or has_gear or any(c.motion for c in outfit.clips)
    return place_of(outfit, name, folder) if was_read and not path.is_file() else path


def _found(outfit: Outfit, name: str, beside: Path | None) -> Path:
    path = place_of(outfit, name, beside)
    if not path.is_file():
        remedy = "put it back, or beside the take" if beside else "put it back"
        raise MarionetteError(f"cannot read {name}: there is no such file; {remedy}")
    return path
