"""Builds an armature for each extra. Those of one look share their bones and their meshes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ....backend.errors import MarionetteError
from ....backend.world.body.body_mesh import BodyMesh
from ....backend.world.body.performers.fitted import read_fitted
from ....backend.world.body.performers.outfit import Outfit
from ....backend.world.body.skeleton import Skeleton, Vector
from ....backend.world.exchange.retargeting import Retargeter
from ....backend.world.geometry import axes
from ....backend.world.geometry.rotations import rotate, transposed
from ....backend.world.shots.extra_meshes import coarse_mesh
from ....backend.world.take.extras import Extra
from ...data import rig_bones
from ...data.meshes import new_body_mesh
from ..own import rig_fits, rig_reading
from .bone_drives import BoneDrive

EXTRA = "marionette_extra"  # on an extra's armature: its place in the battle
_PART = "marionette_extra_part"  # on what that carries


def build(scene: Any, collection: Any, extras: Sequence[Extra], rigs: Sequence[Any], dye: Vector) -> None:
    """For extras with one outfit. They wear the first of the `rigs` that it fits, or else the generated body."""
    first = extras[0]
    outfit = first.crowd.outfit_of(first.number)
    found = next(filter(None, (_mover_for(scene, first, outfit, rig) for rig in rigs)), None)
    model = _dressed(scene, collection, first, outfit, *found, dye) if found else _generated(collection, first, dye)
    for extra in extras[1:]:
        _named(_copies(model, collection), extra)
    _named(model, first)


def clear(collection: Any) -> None:
    """Delete the extras. Whatever the animator has put into the collection stays."""
    ours = [item for item in collection.objects if EXTRA in item or _PART in item]
    used = {item.data for item in ours if item.data}
    bpy.data.batch_remove(ours)
    bpy.data.batch_remove([data for data in used if not data.users])


def copy_rig(scene: Any, rig: Any, collection: Any) -> list[Any]:
    """A copy of a rig, and then of all that it carries. They share their data with the originals."""
    return _copies(list(dict.fromkeys([rig, *rig.children_recursive, *rig_reading.meshes_of(scene, rig)])), collection)


def look_of(scene: Any, extra: Extra, rigs: Sequence[Any]) -> Any:
    """The rig that an extra wears, if any."""
    outfit = extra.crowd.outfit_of(extra.number)
    return next((rig for rig in rigs if _mover_for(scene, extra, outfit, rig)), None)


def _mover_for(scene: Any, extra: Extra, outfit: Outfit, rig: Any) -> tuple[Any, Retargeter] | None:
    """The rig with what plays the extra's skeleton on it, unless that skeleton was fitted to another."""
    if not outfit.fitted_rig:
        return None
    fitted = read_fitted(outfit.fitted_rig, f"{extra.crowd.name}'s fitted rig")
    bone_map = {joint: bone for joint, bone in zip(fitted.names, fitted.bones, strict=True) if bone}
    try:
        mover = rig_fits.mapped(_unscaled(extra), rig, rig_reading.read(scene, rig), bone_map)
    except MarionetteError:
        return None
    return (rig, mover) if mover.is_exact else None


def _unscaled(extra: Extra) -> Skeleton:
    """Its troop's skeleton at the size of the rig that it was fitted to."""
    return extra.body.skeleton.sized(1 / extra.crowd.scale)


def _generated(collection: Any, extra: Extra, dye: Vector) -> list[Any]:
    skeleton = _unscaled(extra)
    armature = bpy.data.armatures.new(extra.crowd.name)
    with rig_bones.nothing_selected():
        rig_bones.lay_out(armature, skeleton)
    rig = bpy.data.objects.new(extra.name, armature)
    collection.objects.link(rig)
    skin = _skinned(collection, rig, coarse_mesh(skeleton, dye), skeleton.names)
    bpy.context.view_layer.update()  # which gives the armature its pose
    BoneDrive.generated(rig, skeleton).keep_on(rig)
    return _plain([rig, skin])


def _dressed(
    scene: Any, collection: Any, extra: Extra, outfit: Outfit, source: Any, mover: Retargeter, dye: Vector
) -> list[Any]:
    """A copy of the animator's rig whose bones only follow their parents, with the weapon and shield that it lacks."""
    skeleton, world = _unscaled(extra), rig_reading.world_of(scene, source)
    rig, *parts = copy_rig(scene, source, collection)
    for part in (part for part in parts if part.parent not in (rig, *parts)):
        part.parent, part.matrix_parent_inverse = rig, Matrix()
        part.matrix_basis = source.matrix_world.inverted() @ part.matrix_world
    rig.parent, rig.data = None, source.data.copy()
    rig.constraints.clear()
    rig.data.animation_data_clear()
    rig.data.pose_position = "POSE"
    with rig_bones.nothing_selected(), rig_bones.editing(rig.data) as bones:
        for bone in bones:
            bone.use_connect = False
            bone.use_inherit_rotation = bone.use_local_location = True
    bpy.context.view_layer.update()
    for bone in rig.pose.bones:
        bone.rotation_mode, bone.matrix_basis, bone.custom_shape = "QUATERNION", Matrix(), None
        for constraint in list(bone.constraints):
            bone.constraints.remove(constraint)
    drive = BoneDrive.retargeted(rig, world, skeleton, mover)
    drive.keep_on(rig)

    holds_its_own = bool(outfit.weapon and outfit.weapon.fitted and not outfit.weapon.file)
    held = [each for each in skeleton.shapes if each.is_shield or not (holds_its_own or each.joint in skeleton.flesh)]
    if held:
        gear = _on_bones(coarse_mesh(replace(skeleton, shapes=tuple(held)), dye), skeleton, drive)
        parts.append(_skinned(collection, rig, gear, rig.pose.bones.keys()))
    return _plain([rig, *parts])


def _on_bones(mesh: BodyMesh, skeleton: Skeleton, drive: BoneDrive) -> BodyMesh:
    """A skeleton's mesh in the space of a rig at rest, on the topmost bone that follows each of its joints."""
    has_bone = np.isin(np.arange(len(skeleton.names)), drive.joints)
    carriers = np.array([np.flatnonzero(line * has_bone).max(initial=0) for line in skeleton.ancestry])[mesh.joints]
    bones = (drive.joints == carriers[:, None]).argmax(1)
    from_heads = mesh.vertices - skeleton.rest[carriers] - drive.offsets[bones]
    in_world = axes.to_blender(drive.heads[bones] + rotate(transposed(drive.turns[bones]), from_heads))
    to_own = np.linalg.inv(drive.world)
    return replace(mesh, vertices=axes.to_state(in_world @ to_own[:3, :3].T + to_own[:3, 3]), joints=bones)


def _skinned(collection: Any, rig: Any, mesh: BodyMesh, names: Sequence[str]) -> Any:
    skin = bpy.data.objects.new("Body", new_body_mesh(rig.data.name, mesh))
    for joint in np.unique(mesh.joints).tolist():
        rig.data.bones[names[joint]].use_deform = True
        skin.vertex_groups.new(name=names[joint]).add(np.flatnonzero(mesh.joints == joint).tolist(), 1.0, "REPLACE")
    collection.objects.link(skin)
    skin.parent = skin.modifiers.new("Armature", "ARMATURE").object = rig
    return skin


def _plain(items: list[Any]) -> list[Any]:
    """A model's armature and parts, with no animation of their own. Its bones are not drawn: hundreds would be slow."""
    for item in items:
        item.animation_data_clear()
    rig = items[0]
    rig.hide_viewport = rig.hide_render = rig.show_in_front = False
    rig.lock_location = rig.lock_rotation = rig.lock_scale = True, True, True
    for bones in rig.data.collections_all:
        bones.is_visible = False
    for bone in rig.data.bones:
        bone.hide = True
    return items


def _copies(items: list[Any], collection: Any) -> list[Any]:
    """Each copy refers to the other copies, where its original refers to their originals."""
    copies = {item: item.copy() for item in items}
    for copy in copies.values():
        collection.objects.link(copy)
        if copy.parent in copies:
            kept = copy.parent_type, copy.parent_bone, copy.matrix_parent_inverse.copy()
            copy.parent = copies[copy.parent]
            copy.parent_type, copy.parent_bone, copy.matrix_parent_inverse = kept
        for modifier in (each for each in copy.modifiers if getattr(each, "object", None) in copies):
            modifier.object = copies[modifier.object]
        for constraint in (each for each in copy.constraints if getattr(each, "target", None) in copies):
            constraint.target = copies[constraint.target]
    return list(copies.values())


def _named(items: list[Any], extra: Extra) -> None:
    rig, *parts = items
    rig.name, rig[EXTRA] = extra.name, extra.place
    for number, part in enumerate(parts):
        part.name, part[_PART] = f"{extra.name} Part {number}" if number else f"{extra.name} Body", True
