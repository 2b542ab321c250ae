"""A person made of boxes, whose rig can lack parts or have its sides misnamed."""

import bpy
import numpy as np
from mathutils import Euler, Vector
from rig_conventions import bones_of

# Of the last bones, from their heads. A foot without a toe bone has the toe's flesh too.
REACHES = {"ForeArm": (0.34, 0, 0), "Leg": (0, 0, -0.47), "Foot": (0, -0.16, -0.05), "ToeBase": (0, -0.06, 0.03)}
GIRTH = 0.05


def doll(name="Doll", without=(), mirrored=False, skinned=True):
    """Its bones have Mixamo's names, and `without` has words of those to leave out."""
    rig = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    bpy.context.scene.collection.objects.link(rig)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    for title, (parent, (x, y, z)) in bones_of("mixamo").items():
        if not any(word in title for word in without):
            bone = bones.new(title[2:])
            bone.head, bone.parent = (-x if mirrored else x, y, z), parent and bones[parent[2:]]
    for bone in bones:
        x, y, z = REACHES.get(bone.name.removeprefix("Left").removeprefix("Right"), (0.05, 0, 0.02))
        bone.tail = bone.children[0].head if bone.children else bone.head + Vector((np.sign(bone.head.x) * x, y, z))
    bpy.ops.object.mode_set(mode="OBJECT")
    if skinned:
        add_skin(rig)
    return rig


def add_skin(rig):
    for bone in rig.data.bones:
        ends = np.array([bone.head_local, bone.tail_local])
        low, high = np.maximum(ends.min(0) - GIRTH, (-9, -9, 0)), ends.max(0) + GIRTH
        bpy.ops.mesh.primitive_cube_add(size=1, location=(low + high) / 2, scale=high - low)
        bpy.context.object.vertex_groups.new(name=bone.name).add(range(8), 1, "REPLACE")
        bpy.context.object["piece"] = True
    for item in bpy.context.scene.objects:
        item.select_set(item.pop("piece", False))
    bpy.ops.object.join()
    bpy.ops.object.transform_apply()
    skin = bpy.context.object
    skin.name, skin.parent = f"{rig.name} Skin", rig
    skin.modifiers.new("Armature", "ARMATURE").object = rig


def key_turns(rig, frame, **degrees):
    """About the armature's own axes."""
    for name, angles in degrees.items():
        bone, rest = rig.pose.bones[name], rig.data.bones[name].matrix_local.to_quaternion()
        bone.rotation_quaternion = rest.inverted() @ Euler(np.radians(angles)).to_quaternion() @ rest
        bone.keyframe_insert("rotation_quaternion", frame=frame)


def vertices(item, frame):
    """In the world."""
    bpy.context.scene.frame_set(frame)
    played = item.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([played.matrix_world @ vertex.co for vertex in played.data.vertices])
