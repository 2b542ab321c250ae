"""Keeps what is stored of a fighter's rig, weapon and clips up to date with the scene."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ....backend.errors import MarionetteError
from ....backend.world.body.bodies import Body
from ....backend.world.body.performers.equipping import check_size
from ....backend.world.body.performers.fitted import Fitted
from ....backend.world.body.performers.motions import Motion
from ....backend.world.body.performers.outfit import Outfit, Weapon
from ....backend.world.body.performers.packed import digest
from ....backend.world.body.performers.weapons import weapon_arm
from ....backend.world.body.rigs.bone_maps import guess_map, nearest_body
from ....backend.world.body.skeleton import Skeleton
from ....backend.world.exchange.retargeting import Retargeter
from ....backend.world.exchange.rig_fitting import RigFit
from ...data import held, outfits
from ...data.sampling import revealed
from .. import fighters
from ..fight_objects import in_scene
from . import rig_actions, rig_reading, rig_shields, rig_takeover, rig_weapons


def refresh(scene: Any, at_a_glance: bool = False) -> None:
    """Whatever has changed is read again. That waits while something is being dragged, or a panel is drawn.

    `at_a_glance` looks only at the clips whose Blender actions are open for editing, since a library takes long.
    """
    running = bpy.context.window.modal_operators if bpy.context.window else ()
    if not any(each.bl_idname.startswith("TRANSFORM_OT") for each in running):
        for entry in fighters.listed(scene) if fighters.takes_outfits(scene) else ():
            refresh_one(scene, entry, at_a_glance)


def refresh_one(scene: Any, entry: Any, at_a_glance: bool = False) -> None:
    objects, body = fighters.objects(entry), fighters.kind_named(entry.body, f"{entry.name}: ")
    outfit, state = outfits.read(objects), _state(scene, objects)
    if state != objects.outfit.state and _begins_reading(objects.outfit):
        outfit = rig_shields.with_shield_read(scene, entry, _with_rig_and_weapon(scene, objects, body, outfit))
        outfits.write(objects, outfit)
        objects.outfit.state = state
    sources = [each for each in objects.outfit.clips if each.action]
    if at_a_glance and sources:
        opened = {item.animation_data.action for item in scene.objects if item.animation_data}
        sources = [each for each in sources if each.action in opened]
    for source in (each for each in sources if in_scene(scene, each.rig)):
        if (state := action_state(scene, source.action)) != source.state and _begins_reading(source):
            motion = read_action(scene, body, source.action, source.rig).to_text()
            clips = (replace(clip, motion=motion) if clip.name == source.name else clip for clip in outfit.clips)
            outfits.write(objects, outfit := replace(outfit, clips=tuple(clips)))
            source.state = state


def action_state(scene: Any, action: Any) -> str:
    return digest(rig_actions.state_of(action), _fps(scene))


def accept(scene: Any, objects: Any) -> None:
    """What is stored was read from the very files that the fighter's rig and weapon have come from."""
    bpy.context.view_layer.update()
    objects.outfit.state = _state(scene, objects)


@contextmanager
def unchanged_by_controls(scene: Any, name: str) -> Iterator[None]:
    """Adding or removing controls changes nothing that is simulated, so the rig need not be read again afterwards."""
    objects = fighters.objects(fighters.find(scene, name))
    was_current = objects.outfit.state == _state(scene, objects)
    try:
        yield
    finally:
        if was_current:
            accept(scene, objects)


def guessed_map(skeleton: Skeleton, own: rig_reading.OwnRig) -> dict[str, str]:
    return Retargeter(skeleton, own.rig, guess_map(skeleton, own.rig), own.skin, own.origin).down_to_the_soles(own.skin)


def mapped(
    skeleton: Skeleton, rig: Any, own: rig_reading.OwnRig, bone_map: Mapping[str, str] | None = None
) -> Retargeter:
    try:
        bone_map = guessed_map(skeleton, own) if bone_map is None else bone_map
        return Retargeter(skeleton, own.rig, bone_map, own.skin, own.origin)
    except MarionetteError as error:
        raise MarionetteError(f"{rig.name}: {error}") from error


def map_of(objects: Any) -> dict[str, str]:
    return {each.name: each.bone for each in objects.bones if each.bone}


def fit(scene: Any, body: Body, rig: Any, bone_map: Mapping[str, str] | None = None) -> RigFit:
    own = rig_reading.read(scene, rig)
    return RigFit(body.skeleton, mapped(body.skeleton, rig, own, bone_map), rig_reading.mesh_of(scene, rig, own))


def better_body(kinds: Mapping[str, Body], chosen: str, own: rig_reading.OwnRig) -> str:
    """The body that the rig is built most like, unless that is the `chosen` one."""
    nearest = nearest_body({name: body.skeleton for name, body in kinds.items()}, own.rig)
    return nearest if nearest != chosen else ""


def read_action(scene: Any, body: Body, action: Any, rig: Any, fps: float | None = None) -> Motion:
    return action_reader(scene, body, rig, fps)(action)


def action_reader(scene: Any, body: Body, rig: Any, fps: float | None = None) -> Callable[[Any], Motion]:
    """Return what reads the rig's Blender actions for a body.

    A rig that plays a fighter of that body keeps its map, and a generated one has the body's own joints.
    """
    bone_map, before, skeleton = None, "", body.skeleton
    for objects in (fighters.objects(entry) for entry in scene.marionette.fighters if entry.body == body.kind):
        if objects.rig == rig:
            bone_map = {
                skeleton.names[joint]: skeleton.names[joint]
                for joint in skeleton.flesh
                if len(skeleton.children[joint])
            }
        bone_map = map_of(objects) if objects.target == rig else bone_map
    for objects in map(fighters.objects, scene.marionette.fighters):
        before = objects.before if objects.target == rig else before
    own, fitted = rig_reading.read(scene, rig), fit(scene, body, rig, bone_map)
    return lambda action: fitted.motion(*rig_actions.read_action(scene, action, rig, own, fps or _fps(scene), before))


def _begins_reading(settings: Any) -> bool:
    try:
        settings.state = "unread"
    except AttributeError:  # nothing may be written while a panel is drawn
        return False
    return True


def _with_rig_and_weapon(scene: Any, objects: Any, body: Body, outfit: Outfit) -> Outfit:
    found: Fitted | None = None
    grip: bool | None = None
    is_object = True  # a weapon that is part of the skin cannot be hidden, so another that was chosen overrules it
    if in_scene(scene, objects.target):
        if not (bone_map := map_of(objects)):
            raise MarionetteError(f"{objects.target.name}: no bone is mapped yet; choose them, and click Apply Map")
        fitted, size = fit(scene, body, objects.target, bone_map), rig_takeover.size_of(objects)
        check_size(objects.target.name, body, fitted.size)
        grip, is_object = False if fitted.has_other_hand_full() else None, bool(fitted.held_pieces - {0})
        rig = _without_empty_hand(body.skeleton, fitted.rig(), objects.target)
        outfit = replace(outfit, rig=None, fitted_rig=rig.sized(1 / size).to_text())
        try:
            found = (weapon := fitted.weapon()) and weapon.sized(1 / size)
        except MarionetteError as error:
            raise MarionetteError(f"what {objects.target.name} holds cannot be a weapon: {error}") from error
    else:
        outfit = replace(outfit, rig=None, fitted_rig=None) if len(objects.bones) else outfit
        if items := _held(scene, objects):
            with revealed(scene, items):
                found = rig_weapons.fitted({item: held.from_grip(item) for item in items})
    old = outfit.weapon or Weapon()
    if old.fitted and in_scene(scene, objects.target) and held.in_bow_hand(objects.target):
        return outfit  # a bow keeps the shape that was read in the right hand
    if found and (is_object or old.length is None):
        two_handed = grip if old.two_handed is None else old.two_handed
        kind = old.kind if old.fitted or not is_object else None  # that of a generated weapon goes with it
        outfit = replace(outfit, weapon=Weapon(two_handed=two_handed, fitted=found.to_text(), kind=kind))
    elif objects.outfit.holds_object and old.fitted:
        outfit = replace(outfit, weapon=None)
    objects.outfit.holds_object = bool(found and outfit.weapon and outfit.weapon.fitted)
    return outfit


def _without_empty_hand(skeleton: Skeleton, rig: Fitted, target: Any) -> Fitted:
    """A weapon hand that was made up, and could not be lent to the armature, can hold nothing."""
    hand = weapon_arm(skeleton).end if skeleton.weapon_points else None
    bones = ("" if joint == hand and name not in target.data.bones else name for joint, name in enumerate(rig.bones))
    return replace(rig, bones=tuple(bones))


def _held(scene: Any, objects: Any) -> list[Any]:
    if not in_scene(scene, objects.rig) or objects.rig.hide_render:
        return []
    return [item for item in held.on_generated(objects.rig) if in_scene(scene, item) and held.meshes_of(item)]


def _state(scene: Any, objects: Any) -> str:
    return _state_of_rig(scene, objects) + rig_shields.state_of(scene, objects)


def _state_of_rig(scene: Any, objects: Any) -> str:
    """With its weapon."""
    if in_scene(scene, target := objects.target):
        size = np.linalg.norm(rig_reading.world_of(scene, target)[:3, 0]) / rig_takeover.size_of(objects)
        return digest(rig_reading.state_of(scene, target), f"{size:.4g}", map_of(objects))
    meshes = [
        (
            np.round(np.array(held.from_grip(item)) + 1e-5 / 3, 3).tolist(),
            [*map(rig_reading.shape_of, held.meshes_of(item))],
        )
        for item in _held(scene, objects)
    ]
    return digest(meshes, len(objects.bones)) if meshes or len(objects.bones) else ""


def _fps(scene: Any) -> float:
    return scene.render.fps / scene.render.fps_base
