"""The animator's own rigs: their bone maps, their keys, and a weapon in the hand."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...backend.errors import MarionetteError
from ...backend.progress import Task, at_once
from ...backend.world.body.actions.action import FREE
from ...backend.world.body.bodies import Body
from ...backend.world.body.bridge import Pose
from ...backend.world.body.performers.equipping import check_size
from ...backend.world.body.performers.outfit import Weapon
from ...backend.world.body.performers.performer import outfitted
from ...backend.world.body.performers.weapons import weapon_arm
from ...backend.world.body.skeleton import HIPS, ROOT
from ...backend.world.exchange.retargeting import Retargeter
from ...backend.world.take.take import Take
from ...backend.world.terrain.terrain import Terrain
from ..controls import layers
from ..data import baking, held, outfits, rigs
from ..data.curves import curves_of
from ..data.loose import followers
from ..service.preferences import current_pack
from . import fighters
from .fight_objects import in_scene, objects_of
from .own import (
    played_clips,
    rig_check,
    rig_fits,
    rig_keys,
    rig_reading,
    rig_shields,
    rig_sockets,
    rig_takeover,
    rig_weapons,
    weapon_drops,
)
from .properties.menus import ANY

_SIZES = (0.75, 1.3)  # of its legs against the body's, beyond which Fit Size scales a rig
_HIT_KEYS = "marionette.hit"
_ACTION_KEYS = ("marionette.action", _HIT_KEYS)


def assign(scene: Any, body: Body, target: Any, fit_size: bool | None = None, by_hand: bool = False) -> None:
    """Map its bones, fit the body to it, and set its own animation aside. A rig that is refused is left as it was.

    It keeps its size unless `fit_size` says otherwise, or the pack cannot play any size but its own.
    """
    _check(scene, body, target)
    rig_reading.forget()
    entry = fighters.find(scene, body.name)
    simulated = fighters.takes_outfits(scene)
    kind = fighters.kind_named(entry.body)
    objects = fighters.objects(entry)
    own = rig_reading.read(scene, target)
    found = {}
    factor = 1.0
    better = rig_fits.better_body(current_pack().kinds, kind.name, own) if simulated else ""
    if not by_hand:
        try:
            found = rig_fits.guessed_map(kind.skeleton, own)
            size = Retargeter(kind.skeleton, own.rig, found, own.skin, own.origin).size
        except MarionetteError as error:
            remedy = "click Map by Hand to choose its bones yourself"
            if better:
                remedy = f"make the fighter a {better}, or {remedy}"
            raise MarionetteError(f"{target.name}: {error}; {remedy}") from error
        size /= rig_takeover.factor_of(objects) if target == objects.target else 1.0
        fits = not simulated if fit_size is None else fit_size
        factor = entry.scale / size if fits and not _SIZES[0] < size / entry.scale < _SIZES[1] else 1.0
        check_size(target.name, kind, size * factor)
        if simulated and factor == 1:
            rig_fits.fit(scene, kind, target, found).weapon()  # what it holds may be refused too
    weapons = held.on_generated(objects.rig) if in_scene(scene, objects.rig) and found else []
    shield = rig_shields.attached(scene, objects) if found and simulated else None
    take_over(scene, kind if kind.name == body.name else replace(kind, name=body.name), target, found, factor)
    entry.scale = 1.0
    objects.outfit.nearest = better
    if found and simulated:
        rig_fits.refresh_one(scene, entry)
    if shield and shield.parent == objects.rig:
        rig_shields.attach(scene, entry, shield, rig_shields.on_arm(scene, shield))
        rig_fits.refresh_one(scene, entry)
    for item in weapons:
        if held.WEAPON in item and objects.bones.get("hand.R", objects.bones[0]).bone:
            attach_weapon(scene, fighters.body_of(entry), item)


def take_over(scene: Any, body: Body, target: Any, bone_map: Mapping[str, str], factor: float = 1.0) -> None:
    objects, names, found = objects_of(scene, body.name), body.skeleton.names, dict(bone_map)
    if found:
        rig_fits.mapped(body.skeleton, target, rig_reading.read(scene, target), found)
        if found.get(names[ROOT]) == rig_keys.carrier_of(target, found[names[HIPS]]):
            del found[names[ROOT]]  # it has to carry the hips, so an export gives the root motion a bone of its own
    clear(scene, body)
    layers.take_back(objects.rig)
    objects.target = target
    for name in (name for name, below in zip(names, body.skeleton.children, strict=True) if len(below)):
        entry = objects.bones.add()
        entry.name, entry.bone = name, found.get(name, "")
    rig_takeover.take_over(objects, factor)
    if found:
        _free_bones(scene, body)


def apply_map(scene: Any, body: Body) -> None:
    """Make the rig ready for the keys of its map as that is now, and fit the body to it again."""
    _free_bones(scene, body)
    if fighters.takes_outfits(scene):
        objects_of(scene, body.name).outfit.state = "old"
        rig_fits.refresh_one(scene, fighters.find(scene, body.name))


def _free_bones(scene: Any, body: Body) -> None:
    objects = objects_of(scene, body.name)
    if (kind := fighters.kind_named(fighters.find(scene, body.name).body).skeleton).weapon_points:
        hand = objects.bones[kind.names[weapon_arm(kind).end]].bone
        rig_sockets.lend_hand(scene, objects.target, rig_reading.read(scene, objects.target), hand)
    own, mover = read(scene, body)
    keyed = {own.rig.names[bone] for bone in rig_keys.keyed_bones(objects.target, own, mover)}
    rig_takeover.free_bones(objects, own.rig, keyed, own.rig.names[mover.bones[HIPS]])
    rig_keys.pose_fingers(scene, objects.target, own, mover, body)
    objects.warning, objects.unchecked = mover.unplayed, True


def clear(scene: Any, body: Body) -> None:
    give_back(scene, body.name)


def give_back(scene: Any, name: str) -> None:
    """The fighter's rig is again as it was. It keeps the take's keys, in a muted NLA track."""
    objects = objects_of(scene, name)
    rig_takeover.give_back(objects)
    rig_weapons.remove_stand_in(objects.target)
    rig_shields.remove_stand_ins(objects)
    if objects.target:
        followers.release_all(objects.target)
    if in_scene(scene, objects.target):
        rig_sockets.take_back(objects.target)
    old = outfits.read(objects)
    weapon = None if objects.target and objects.outfit.holds_object else old.weapon
    shield = None if objects.target and objects.outfit.holds_shield else old.shield
    outfits.write(objects, replace(old, rig=None, fitted_rig=None, weapon=weapon, shield=shield))
    objects.outfit.holds_shield = False
    objects.outfit.state, objects.outfit.nearest, objects.outfit.holds_object = "", "", False
    objects.target, objects.warning, objects.target_gone = None, "", False
    objects.bones.clear()
    show_generated(scene, name, True)
    weapon_drops.follow_hand_over(scene, name)


def target_of(scene: Any, body: str) -> Any:
    target = objects_of(scene, body).target
    return target if in_scene(scene, target) else None


def stands_aside(scene: Any, body: Body) -> bool:
    """A rig is mapped to its fighter's present body. In a take of an earlier one, the generated mesh plays instead."""
    target = target_of(scene, body.name)
    if not target or body.kind == scene.marionette.fighters[body.name].body:
        return False
    baking.drop_take(target)
    show_generated(scene, body.name, True)
    return True


def uses_own_rigs(scene: Any) -> bool:
    return any(target_of(scene, body) for body in fighters.names_of(scene))


@bpy.app.handlers.persistent
def on_depsgraph_update(scene: Any, *_: Any) -> None:
    """The generated mesh stands in for a rig that has been deleted."""
    for body in fighters.names_of(scene):
        objects = objects_of(scene, body)
        if len(objects.bones) and (gone := target_of(scene, body) is None) != objects.target_gone:
            objects.target_gone = gone
            show_generated(scene, body, gone)
            for item in (item for item in scene.objects if held.STAND_IN in item or held.SHIELD_STAND_IN in item):
                item.hide_viewport = item.hide_render = not in_scene(scene, item.parent)


def retargeter(scene: Any, body: Body) -> Retargeter:
    return read(scene, body)[1]


def prepare(scene: Any, take: Take, place: int) -> None:
    """Before a take is keyed: the rig gets the size, the weapon and the fists that its fighter has there."""
    fighter, body = take.choreography.roster[place], take.cast[place]
    if target_of(scene, body.name) and fighter.outfit.fitted_rig:
        rig_takeover.resize(objects_of(scene, body.name), fighter.scale)
    dress(scene, body)


def dress(scene: Any, body: Body) -> None:
    objects, target = objects_of(scene, body.name), target_of(scene, body.name)
    if in_scene(scene, objects.rig):
        held.show_generated_weapon(objects.rig)
    rig_shields.show(scene, objects, body)
    if target:
        own, mover = read(scene, body)
        show_generated(scene, body.name, False)
        rig_keys.pose_fingers(scene, target, own, mover, body)
        if body.skeleton.weapon_points and rig_weapons.can_hold(body.skeleton, target, mover):
            rig_weapons.change_hands(scene, body.skeleton, target, mover)
            rig_weapons.move_to_holder(body.skeleton, target, mover)
        if objects.outfit.holds_object or any(held.WEAPON in item and not item.hide_render for item in target.children):
            rig_weapons.remove_stand_in(target)
        else:
            rig_weapons.show_stand_in(scene, f"{rigs.shown_name(body.name)} Weapon", body.skeleton, target, mover)


def keys_for(scene: Any, body: Body, pose: Pose) -> baking.RigKeys:
    """A rotation for each bone that plays, in its own mode, and a location where that is needed."""
    return at_once(rig_keys.keying(scene, objects_of(scene, body.name).target, *read(scene, body), pose, None, None))


def keying(scene: Any, take: Take, place: int) -> Task[baking.RigKeys]:
    """The same for one fighter of a take: on its ground, and with every bone of its clips and grabs."""
    body = take.cast[place]
    target = objects_of(scene, body.name).target
    own, mover = read(scene, body)
    clips = played_clips.free_bones(scene, target, own, mover, take, place)
    played = take.bodies[place]
    return rig_keys.keying(
        scene, target, own, mover, played.scene_pose, ground_for(take), clips, played.is_weapon_loose
    )


def release_unkeyed(scene: Any, target: Any, body: Body, keys: baking.RigKeys) -> None:
    """Before `keys` replace the last take's: bones that only its clips moved go back to rest, or to their grip."""
    if rig_keys.rest_unkeyed(target, keys):
        rig_keys.pose_fingers(scene, target, *read(scene, body), body)


def ground_for(take: Take) -> Terrain | None:
    return take.terrain.on(take.frames) if take.choreography.rules.ground else None


def check_once(scene: Any, take: Take, index: int) -> None:
    """After a new map's first keys, compare the rig with the take."""
    objects = objects_of(scene, take.cast[index].name)
    if objects.unchecked:
        own, mover = read(scene, take.cast[index])
        rows = rig_check.checked_rows(take.frames)
        clips = played_clips.free_bones(scene, objects.target, own, mover, take, index)
        played, add_clips = take.bodies[index], clips.play if clips else None
        pieces = mover.in_pieces(played.scene_pose, ground_for(take), rows, add_clips, played.is_weapon_loose)
        heads = np.concatenate([posed.heads for posed in pieces])
        found = rig_check.misplayed(scene, objects.target, mover, take.frames[rows], heads)
        objects.warning, objects.unchecked = f"{objects.warning} {found}".strip(), False


def read(scene: Any, body: Body) -> tuple[rig_reading.OwnRig, Retargeter]:
    """The structure of the fighter's rig, and what plays the body's poses on it."""
    objects = objects_of(scene, body.name)
    own = rig_reading.read(scene, objects.target)
    return own, rig_fits.mapped(body.skeleton, objects.target, own, rig_fits.map_of(objects))


def attach_weapon(scene: Any, body: Body, weapon: Any) -> None:
    """Its origin goes into the fist, and the axis along which it reaches furthest goes along the blade."""
    entry, simulated = fighters.find(scene, body.name), fighters.takes_outfits(scene)
    kind, objects = fighters.kind_named(entry.body), fighters.objects(entry)
    if not kind.skeleton.weapon_points:
        raise MarionetteError(f"{body.name} is a {body.kind}, which holds no weapon; choose a fighter that does")
    if not held.can_be_held(weapon):
        raise MarionetteError(f"the {body.name} cannot hold that; select a weapon's object")
    bpy.context.view_layer.update()
    weapon.hide_viewport = weapon.hide_render = False
    place = rig_weapons.in_fist(scene, kind.skeleton, weapon)
    if simulated:
        rig_weapons.fitted({weapon: place})
        rig_fits.refresh_one(scene, entry)
        old = outfits.read(objects)
        grip = Weapon(two_handed=old.weapon.two_handed) if old.weapon and old.weapon.two_handed is not None else None
        size = rig_takeover.size_of(objects) if objects.target else 1.0
        body = outfitted(kind, entry.name, size, replace(old, weapon=grip), fighters.has_props(scene))
        check_keys(entry, body)
    put_in_hand(scene, body, weapon, place)
    if simulated:
        outfits.write(objects, replace(old, weapon=grip))
        objects.outfit.state = "old"
        rig_fits.refresh_one(scene, entry)
    dress(scene, fighters.body_of(entry))


def put_in_hand(scene: Any, body: Body, item: Any, place: Matrix) -> None:
    """`place` is as from `in_fist`. What the fighter was given before is let go."""
    objects, target = objects_of(scene, body.name), target_of(scene, body.name)
    item.pop(held.WEAPON, None)
    item.pop(held.SHIELD, None)
    if target:
        rig_weapons.put_object_in_hand(scene, item, place, body.skeleton, target, retargeter(scene, body))
    else:
        held.put_in_generated(item, objects.rig, Matrix.Scale(1 / objects.rig.get(rigs.BUILT_AT, 1.0), 4) @ place)
    rig_weapons.let_go(target or objects.rig)
    item[held.WEAPON] = True
    bpy.context.view_layer.update()


def weapon_objects(scene: Any, name: str, body: Body | None = None) -> list[Any]:
    """The animator's meshes that are the fighter's weapon."""
    objects, target = objects_of(scene, name), target_of(scene, name)
    if target:
        kind = body or fighters.kind_named(fighters.find(scene, name).body)
        pieces = rig_fits.fit(scene, kind, target, rig_fits.map_of(objects)).held_pieces
        bows = [mesh for item in held.in_bow_hand(target) for mesh in held.meshes_of(item)]
        return bows + [item for number, item in enumerate(rig_reading.meshes_of(scene, target), 1) if number in pieces]
    return [each for item in held.on_generated(objects.rig) for each in held.meshes_of(item)]


def hide_held(scene: Any, name: str, body: Body | None = None) -> list[str]:
    """Hides the objects that are the fighter's weapon, and returns their names."""
    items = weapon_objects(scene, name, body)
    for item in items:
        item.hide_viewport = item.hide_render = True
    return [item.name for item in items]


def check_keys(entry: Any, new: Body) -> None:
    """Refuses a change of weapon or clips that would take away a move which is keyed."""
    handle, kept = fighters.objects(entry).handle, {action.id for action in new.actions}
    gone = {action.id + 1: action.name for action in fighters.body_of(entry).actions if action.id not in kept}
    _check_hits(entry, new)
    for curve in (curve for curve in curves_of(handle) if curve.data_path in _ACTION_KEYS):
        for frame, value in (point.co for point in curve.keyframe_points if round(point.co.y) in gone):
            raise MarionetteError(
                f"{entry.name} has {gone[round(value)]!r} keyed on frame {frame:.0f}; remove that key first"
            )
    if handle and gone:
        handle.marionette.action, handle.marionette.hit = FREE, ANY


def _check_hits(entry: Any, new: Body) -> None:
    """Refuses a change after which a move that is keyed as a hit would be no attack."""
    harmless = {action.id + 1: action.name for action in new.actions if not action.impact}
    for curve in (curve for curve in curves_of(fighters.objects(entry).handle) if curve.data_path == _HIT_KEYS):
        for frame, value in (point.co for point in curve.keyframe_points if round(point.co.y) in harmless):
            raise MarionetteError(
                f"{entry.name} hits with {harmless[round(value)]!r} on frame {frame:.0f}; remove that hit first"
            )


def _check(scene: Any, body: Body, target: Any) -> None:
    others = [
        getattr(fighters.objects(entry), part)
        for entry in fighters.entries(scene)
        for part in ("rig", "target")
        if (entry.name, part) != (body.name, "target")
    ]
    if target is None or target.type != "ARMATURE" or target in others or not in_scene(scene, target):
        raise MarionetteError("choose an armature of your own, in this scene, that plays no other fighter")
    check_armature(target)


def check_armature(target: Any) -> None:
    if not target.data.bones or target.mode == "EDIT":
        raise MarionetteError(f"{target.name!r} has no bones, or is in Edit Mode; finish it, and leave that mode")
    if target.library:
        raise MarionetteError(f"{target.name!r} is linked and cannot be keyed; make a library override of it")
    scale = np.linalg.norm(np.array(target.matrix_world)[:3, :3], axis=0)
    if np.ptp(scale) > 1e-3 * scale.max() or target.matrix_world.determinant() <= 0:
        raise MarionetteError(f"{target.name!r} is scaled unevenly or mirrored; apply its scale")


def show_generated(scene: Any, body: str, shown: bool) -> None:
    objects = objects_of(scene, body)
    for item in (item for item in scene.objects if objects.rig and item.get(rigs.BODY_OF) == objects.rig):
        item.hide_viewport = item.hide_render = not shown
