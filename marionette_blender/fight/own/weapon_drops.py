"""Shows a weapon that its fighter has let go of, whichever armature or objects play it.

It follows an empty of its own, in the world, so that it stays where it lies when the animator moves the arm.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from mathutils import Matrix

from ....backend.world.body.performers import weapons
from ....backend.world.exchange.retargeting import Retargeter
from ....backend.world.geometry import axes
from ....backend.world.geometry.arrays import Array
from ....backend.world.take.take import Take
from ...controls import carriers, handing, layers
from ...data import held, rigs, units
from ...data.loose import followers
from .. import fighters
from ..fight_objects import in_scene, objects_of
from . import rig_fits, rig_reading, rig_weapons


def carrier_of(scene: Any, name: str) -> Any:
    """The empty of a fighter's dropped weapon, or None."""
    rig = objects_of(scene, name).rig
    carrier = rig.get(rigs.DROP) if rig else None
    return carrier if in_scene(scene, carrier) else None


def show_take(scene: Any, take: Take, place: int) -> None:
    """Key the fighter's empty, and let the weapon of its generated armature follow that."""
    body, weapon = take.cast[place], take.bodies[place].weapon
    rig, carrier = objects_of(scene, body.name).rig, carrier_of(scene, body.name)
    follow_hand_over(scene, body.name)
    if weapon is None and not (carrier and carriers.is_needed(carrier)):
        _remove(scene, body.name)
        return
    if carrier is None:
        _remove(scene, body.name)  # what is left of one that the animator has deleted
        carrier = carriers.new_carrier(f"{rigs.shown_name(body.name)} Dropped Weapon", scene.marionette.collection)
        rig[rigs.DROP] = carrier
    metres = units.metres(scene)
    channels = carriers.channels_for(weapon, len(take.frames), metres)
    carriers.play_take(carrier, take.frames, channels, scene.marionette.take["id"], metres)
    if not carriers.has_hand_over(carrier):  # a rig that was handed over before any drop keeps hold of its weapon
        _key_hand_over(scene, take, place, np.zeros(0, int))
    if body.skeleton.weapon_points:
        bone = rig.pose.bones[body.skeleton.names[weapons.base_of(body.skeleton)]]
        from_grip = Matrix.Translation(-axes.to_blender(weapons.grip_of(body.skeleton)))
        followers.follow(bone, rig.data, carrier, from_grip @ bone.bone.matrix_local)


def show_on_target(scene: Any, take: Take, place: int, read_mover: Callable[[], Retargeter]) -> None:
    """Let whatever is the weapon on the animator's rig follow the fighter's empty."""
    body = take.cast[place]
    target, carrier = objects_of(scene, body.name).target, carrier_of(scene, body.name)
    mover = read_mover() if carrier and body.skeleton.weapon_points else None
    if not (mover and rig_weapons.can_hold(body.skeleton, target, mover)):
        followers.release_all(target)
        return
    at_rest = _weapon_parts(scene, body.name)
    for follower in followers.followers_on(target):
        if follower not in at_rest:
            followers.release(follower)
    from_grip = rig_weapons.grip_on(scene, body.skeleton, target, mover).inverted()
    for follower, place_at_rest in at_rest.items():
        followers.follow(follower, target.data, carrier, from_grip @ place_at_rest)


def hand_over(scene: Any, take: Take, place: int, frames: Array) -> None:
    """These frames of the take have been handed over, so on them the weapon stays as it is now in later takes."""
    if carrier_of(scene, take.names[place]):
        _key_hand_over(scene, take, place, frames)


def follow_hand_over(scene: Any, name: str) -> None:
    """Set the empty's hand-over aside, play it or remove it, as has been done to the rig's."""
    carrier, rig = carrier_of(scene, name), _shown_rig(scene, name)
    if carrier and layers.player_of(rig):
        carriers.play_hand_over(carrier, layers.is_playing(rig))
    elif carrier:
        carriers.drop_hand_over(carrier)


def _key_hand_over(scene: Any, take: Take, place: int, new_frames: Array) -> None:
    """Cover all that the rig's hand-over does. Only on the `new_frames` is the weapon as in the take."""
    name = take.names[place]
    if (span := handing.span_of(_shown_rig(scene, name))) is None:
        return
    frames = np.arange(span[0], span[1] + 1)
    is_new = np.isin(frames, new_frames)
    channels = carriers.channels_for(None, len(frames), units.metres(scene))
    in_take = carriers.channels_for(take.bodies[place].weapon, len(take.frames), units.metres(scene))
    for path, values in channels.items():
        values[is_new] = in_take[path][frames[is_new] - take.frames[0]]
    carriers.hand_over(carrier_of(scene, name), frames, channels, is_new)
    follow_hand_over(scene, name)


def _shown_rig(scene: Any, name: str) -> Any:
    objects = objects_of(scene, name)
    return objects.target if in_scene(scene, objects.target) else objects.rig


def _remove(scene: Any, name: str) -> None:
    objects = objects_of(scene, name)
    if rigs.DROP not in objects.rig:
        return
    for rig in filter(None, (objects.rig, objects.target)):
        followers.release_all(rig)
    if carrier := objects.rig.pop(rigs.DROP):
        carriers.remove(carrier)


def _weapon_parts(scene: Any, name: str) -> dict[Any, Matrix]:
    """The rig's children and bones that are its weapon, each with where it rests in the armature's own space."""
    objects = objects_of(scene, name)
    target = objects.target
    items = [item for item in target.children if held.WEAPON in item or held.STAND_IN in item]
    bones = set()
    if objects.outfit.holds_object:
        kind = fighters.kind_named(fighters.find(scene, name).body)
        fit = rig_fits.fit(scene, kind, target, rig_fits.map_of(objects))
        meshes = enumerate(rig_reading.meshes_of(scene, target), 1)
        items += [_child_of(target, mesh) for number, mesh in meshes if number in fit.held_pieces]
        bones = {target.pose.bones[each] for each in fit.held_bones if each in target.pose.bones}
    parts = {item: held.at_rest(item) for item in items if item.parent_bone in target.data.bones}
    tops = (bone for bone in bones if bones.isdisjoint(bone.parent_recursive))
    return parts | {bone: bone.bone.matrix_local for bone in tops}


def _child_of(rig: Any, item: Any) -> Any:
    """The item, or the one of its parents that hangs on the rig."""
    return item if item.parent == rig else _child_of(rig, item.parent)
