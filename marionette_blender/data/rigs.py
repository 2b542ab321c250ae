"""Generated armatures with skinned bodies, one for each of a pack's skeletons."""

import hashlib
from functools import lru_cache
from typing import Any

import bpy
import numpy as np

from ...backend.errors import MarionetteError
from ...backend.world.body.bodies import Body
from ...backend.world.body.body_mesh import build_mesh
from ...backend.world.body.skeleton import ROOT, Skeleton
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import unit
from .meshes import new_body_mesh

BODY_OF = "marionette_rig"  # on a generated mesh: its armature, even after that is deleted from the scene
MARKER = "marionette_marker"  # on starts and handles, which are neither paths nor terrain
BUILT_AT = "marionette_scale"  # on a generated armature: the size of its fighter
_BUILT_FOR = "marionette_skeleton"


def build_rig(body: Body, scene: Any, collection: Any) -> Any:
    """An armature with one bone per joint, whose head is that joint, and a mesh skinned to it."""
    skeleton, title = body.skeleton, shown_name(body.name)
    rig = bpy.data.objects.new(title, bpy.data.armatures.new(title))
    collection.objects.link(rig)
    # Takes are baked in the world's frame, so the object is not for moving.
    rig.lock_location = rig.lock_rotation = rig.lock_scale = (True, True, True)
    rig.data.display_type = "STICK"
    _add_bones(rig, skeleton, scene)
    rig[_BUILT_FOR], rig[BUILT_AT] = _digest(skeleton), body.scale

    surface = build_mesh(skeleton)
    skin = bpy.data.objects.new(f"{title} Body", new_body_mesh(f"{title} Body", surface))
    collection.objects.link(skin)
    skin.parent = skin[BODY_OF] = rig
    skin.modifiers.new("Armature", "ARMATURE").object = rig
    bones, weights = surface.influences
    for joint in np.unique(bones[weights > 0]):
        group = skin.vertex_groups.new(name=skeleton.names[joint])
        for weight in np.unique(weights[own := (bones == joint) & (weights > 0)]):
            group.add(np.flatnonzero((own & (weights == weight)).any(1)).tolist(), float(weight), "REPLACE")
    return rig


def shown_name(name: str) -> str:
    """A fighter's, as its objects have it. One with capitals of its own stays as it is."""
    return name[0].upper() + name[1:] if name.islower() else name


def is_for_another(rig: Any, skeleton: Skeleton) -> bool:
    """Whether it was generated for another pack's body, or for another size."""
    return rig.get(_BUILT_FOR, _digest(skeleton)) != _digest(skeleton)


def joint_positions(rig: Any, skeleton: Skeleton, metres: float = 1.0) -> Array | None:
    """The evaluated joints (P, 3) in the state's axes, for so many `metres` a unit; None if a bone is gone."""
    bones, world = rig.pose.bones, np.array(rig.matrix_world)
    order, heads = _places(tuple(bones.keys()), skeleton), np.empty((len(bones), 3), np.float32)
    bones.foreach_get("head", heads.ravel())
    return None if order is None else metres * axes.to_state(heads[order] @ world[:3, :3].T + world[:3, 3])


@lru_cache(maxsize=32)
def _places(bones: tuple[str, ...], skeleton: Skeleton) -> Array | None:
    return np.array([*map(bones.index, skeleton.names)]) if set(bones) >= set(skeleton.names) else None


def _add_bones(rig: Any, skeleton: Skeleton, scene: Any) -> None:
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    layer = bpy.context.view_layer
    if bpy.context.scene != scene or rig.name not in layer.objects or not rig.visible_get():
        bpy.data.objects.remove(rig)
        raise MarionetteError("an armature can only be built in a visible collection; show the fight's and try again")
    for selected in list(layer.objects.selected):
        selected.select_set(False)
    layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    bones: list[Any] = []
    for joint, name in enumerate(skeleton.names):
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail = axes.to_blender([skeleton.rest[joint], _tail(skeleton, joint)])
        bone.parent = bones[skeleton.parents[joint]] if joint else None
        bones.append(bone)
    # A bone with no children only marks a tip or fixes a twist; it is keyed like the rest, but would clutter the view.
    moving, markers = (rig.data.collections.new(name) for name in ("Body", "Markers"))
    for bone, below in zip(bones, skeleton.children, strict=True):
        (moving if len(below) else markers).assign(bone)
    bpy.ops.object.mode_set(mode="OBJECT")
    markers.is_visible = False


def _tail(skeleton: Skeleton, joint: int) -> Array:
    below = skeleton.children[joint]
    if joint == ROOT:
        return skeleton.rest[ROOT] + [0.0, 0.0, 0.4 * skeleton.leg_length]
    if len(below) == 0:
        return skeleton.rest[joint] + 0.04 * unit(skeleton.offsets[joint])
    return skeleton.rest[max(below, key=lambda child: len(skeleton.subtrees[child]))]


def _digest(skeleton: Skeleton) -> str:
    return hashlib.sha256(repr(skeleton.names).encode() + skeleton.rest.tobytes()).hexdigest()[:16]
