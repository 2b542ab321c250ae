"""Lays a generated armature's bones out for a skeleton. It never deletes a bone, since the animator's work may name it.

A bone that the skeleton lacks is made idle instead: it is hidden, deforms nothing, and follows its parent.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from mathutils import Vector

from ...backend.world.body.skeleton import ROOT, Skeleton
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import unit

EDITING = "marionette_editing"  # on the object that is active for a moment while bones are edited
_MOVING, _MARKERS, _IDLE = "Body", "Markers", "Other Bodies"  # bone collections
_ROOT_LENGTH = 0.4  # leg lengths
_TIP_LENGTH = 0.04  # metres


def lay_out(armature: Any, skeleton: Skeleton, old_joints: Collection[str] = (), growth: float = 1.0) -> None:
    """`old_joints` are the bones that were generated before. All other bones grow by `growth`, with their parents."""
    with editing(armature) as bones:
        _carry_along(bones, skeleton, growth)
        _place_joints(bones, skeleton)
        for bone in (bone for bone in bones if bone.name in old_joints and bone.name not in skeleton.names):
            bone.use_deform = False
            _move_to(armature, bone, _IDLE)
        # A bone with no children only marks a tip or fixes a twist. It is keyed too, but would clutter the view.
        for name, below in zip(skeleton.names, skeleton.children, strict=True):
            _move_to(armature, bones[name], _MOVING if len(below) else _MARKERS)


def is_idle(bone: Any) -> bool:
    return _IDLE in bone.collections


def _carry_along(bones: Any, skeleton: Skeleton, growth: float) -> None:
    """Moves each bone that is no joint as its nearest ancestor that is one will move."""
    places = dict(zip(skeleton.names, axes.to_blender(skeleton.rest), strict=True))
    moved = {}
    for bone in (bone for bone in bones if bone.name not in places):
        carrier = next((each for each in bone.parent_recursive if each.name in places), None)
        old, new = (carrier.head, Vector(places[carrier.name])) if carrier else (Vector(), Vector())
        moved[bone] = [new + growth * (end - old) for end in (bone.head, bone.tail)]
    for bone, (head, tail) in moved.items():
        bone.use_connect = False  # or it would take its parent's tail along
        bone.head, bone.tail = head, tail


def _place_joints(bones: Any, skeleton: Skeleton) -> None:
    for joint, name in enumerate(skeleton.names):
        bone = bones.get(name) or bones.new(name)
        bone.use_connect, bone.use_deform = False, True
        bone.head, bone.tail = axes.to_blender([skeleton.rest[joint], _tail(skeleton, joint)])
        bone.parent = bones[skeleton.names[skeleton.parents[joint]]] if joint else None


def _tail(skeleton: Skeleton, joint: int) -> Array:
    below = skeleton.children[joint]
    if joint == ROOT:
        return skeleton.rest[ROOT] + [0.0, 0.0, _ROOT_LENGTH * skeleton.leg_length]
    if len(below) == 0:
        return skeleton.rest[joint] + _TIP_LENGTH * unit(skeleton.offsets[joint])
    return skeleton.rest[max(below, key=lambda child: len(skeleton.subtrees[child]))]


def _move_to(armature: Any, bone: Any, name: str) -> None:
    """Puts it in one of our three collections. It stays in those of the animator."""
    known = armature.collections_all
    if name not in known:
        armature.collections.new(name).is_visible = name == _MOVING
    for other in {_MOVING, _MARKERS, _IDLE} & set(known.keys()) - {name}:
        known[other].unassign(bone)
    known[name].assign(bone)


@contextmanager
def editing(armature: Any) -> Iterator[Any]:
    """Its edit bones. A stand-in object goes into Edit Mode, since the armature's own may be hidden."""
    stand_in = bpy.data.objects.new("Marionette", armature)
    stand_in[EDITING] = True
    bpy.context.scene.collection.objects.link(stand_in)
    mirrors, armature.use_mirror_x = armature.use_mirror_x, False
    try:
        bpy.context.view_layer.objects.active = stand_in
        bpy.ops.object.mode_set(mode="EDIT")
        yield armature.edit_bones
    finally:
        bpy.ops.object.mode_set(mode="OBJECT")
        bpy.data.objects.remove(stand_in)
        armature.use_mirror_x = mirrors


@contextmanager
def nothing_selected() -> Iterator[None]:
    """Object Mode with no selection, as `lay_out` needs. The animator's mode and selection come back afterwards."""
    objects = bpy.context.view_layer.objects
    active, selected = objects.active, [item for item in objects.selected if item]
    mode = active.mode if active else "OBJECT"
    if mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    for item in selected:
        item.select_set(False)
    try:
        yield
    finally:
        for item in selected:
            item.select_set(True)
        objects.active = active
        if mode != "OBJECT":
            bpy.ops.object.mode_set(mode=mode)
