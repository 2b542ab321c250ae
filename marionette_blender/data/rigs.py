"""Generated armatures with skinned bodies, one for each of a pack's skeletons."""

import hashlib
from collections.abc import Collection
from functools import lru_cache
from typing import Any

import bpy
import numpy as np

from ...backend.world.body.bodies import Body
from ...backend.world.body.skeleton import Skeleton
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from . import body_meshes, rig_bones

BODY_OF = "marionette_rig"  # on a generated mesh: its armature, even after that is deleted from the scene
MARKER = "marionette_marker"  # on starts and handles, which are neither paths nor terrain
BUILT_AT = "marionette_scale"  # on a generated armature: the size of its fighter
DROP = "marionette_drop"  # on a generated armature: the empty that carries its fighter's dropped weapon
_BUILT_FOR = "marionette_skeleton"
_JOINTS = "marionette_joints"  # on a generated armature: the names of the bones that are its skeleton's


def build_rig(body: Body, collection: Any) -> Any:
    """An armature with one bone per joint, whose head is that joint, and a mesh skinned to it."""
    title = shown_name(body.name)
    armature = bpy.data.armatures.new(title)
    armature.display_type = "STICK"
    with rig_bones.nothing_selected():
        rig_bones.lay_out(armature, body.skeleton)
    rig = bpy.data.objects.new(title, armature)
    collection.objects.link(rig)
    # Takes are baked in the world's frame, so the object is not for moving.
    rig.lock_location = rig.lock_rotation = rig.lock_scale = (True, True, True)
    _record(rig, body)

    skin = bpy.data.objects.new(f"{title} Body", body_meshes.generate(f"{title} Body", body))
    collection.objects.link(skin)
    skin.parent = skin[BODY_OF] = rig
    skin.modifiers.new("Armature", "ARMATURE").object = rig
    bpy.context.view_layer.update()  # which gives the armature its pose
    return rig


def refit_rig(rig: Any, body: Body, known_joints: Collection[str]) -> None:
    """Give the same armature and meshes another body, size or weapon.

    An armature from .blend data 3 does not list its joints, so `known_joints` tells them from added bones.
    """
    size = rig.get(BUILT_AT, 1.0)
    with rig_bones.nothing_selected():
        listed = rig.get(_JOINTS, known_joints)
        joints = {bone.name: axes.to_state(bone.head_local) for bone in rig.data.bones if bone.name in listed}
        rig_bones.lay_out(rig.data, body.skeleton, joints, body.scale / size)
        for mesh in generated_meshes(rig):
            body_meshes.refit(mesh, body, body_meshes.Build.from_joints(joints, size))
    _record(rig, body)
    rig.update_tag()
    bpy.context.view_layer.update()


def generated_meshes(rig: Any) -> list[Any]:
    return [item for item in bpy.data.objects if item.get(BODY_OF) == rig and item.type == "MESH"]


def own_bones(rig: Any) -> list[str]:
    """Those that the animator has added."""
    joints = rig.get(_JOINTS, rig.data.bones.keys())
    return [bone.name for bone in rig.data.bones if bone.name not in joints and not rig_bones.is_idle(bone)]


def plays_joints_of(rig: Any, skeleton: Skeleton) -> bool:
    """Whether it is laid out for a body with these joints, at whatever size and with whatever weapon."""
    flesh = set(skeleton.names) - set(body_meshes.WEAPON_JOINTS)
    return flesh <= set(rig.get(_JOINTS, rig.data.bones.keys()))


def has_joints_of(rig: Any, skeleton: Skeleton, with_weapon: bool = True) -> bool:
    """Whether each joint has a bone that rests where it does. An edit in Edit Mode can spoil that."""
    count = len(skeleton.names) - (0 if with_weapon else skeleton.weapon_points)
    bones = [rig.data.bones.get(name) for name in skeleton.names[:count]]
    heads = [bone.head_local for bone in bones if bone]
    return all(bones) and np.allclose(heads, axes.to_blender(skeleton.rest[:count]), atol=1e-4)


def shown_name(name: str) -> str:
    """A fighter's, as its objects have it. One with capitals of its own stays as it is."""
    return name[0].upper() + name[1:] if name.islower() else name


def is_for_another(rig: Any, skeleton: Skeleton) -> bool:
    """Whether it is laid out for another body, size or weapon."""
    return rig.get(_BUILT_FOR, _digest(skeleton)) != _digest(skeleton)


def joint_positions(rig: Any, skeleton: Skeleton, metres: float = 1.0) -> Array | None:
    """The evaluated joints (P, 3) in the state's axes, for so many `metres` a unit; None if a bone is gone."""
    bones = rig.pose.bones
    world = np.array(rig.matrix_world)
    order = _places(tuple(bones.keys()), skeleton)
    heads = np.empty((len(bones), 3), np.float32)
    bones.foreach_get("head", heads.ravel())
    return None if order is None else metres * axes.to_state(heads[order] @ world[:3, :3].T + world[:3, 3])


@lru_cache(maxsize=32)
def _places(bones: tuple[str, ...], skeleton: Skeleton) -> Array | None:
    return np.array([*map(bones.index, skeleton.names)]) if set(bones) >= set(skeleton.names) else None


def _record(rig: Any, body: Body) -> None:
    rig[_BUILT_FOR] = _digest(body.skeleton)
    rig[BUILT_AT] = float(body.scale)
    rig[_JOINTS] = list(body.skeleton.names)


def _digest(skeleton: Skeleton) -> str:
    return hashlib.sha256(repr(skeleton.names).encode() + skeleton.rest.tobytes()).hexdigest()[:16]
