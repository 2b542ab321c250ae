"""Users' rigs of the kinds that engines get, and what the scene shows of them."""

import bpy
import numpy as np
from own_rigs import add_rig

from marionette_fights.backend.world.geometry import axes

SPINE = {"pelvis": 0.98, "spine_01": 1.1, "spine_02": 1.22, "spine_03": 1.34, "neck_01": 1.5, "head": 1.6}
ARM = {
    "clavicle": (0.03, 0, 1.45),
    "upperarm": (0.18, 0, 1.45),
    "lowerarm": (0.46, 0.01, 1.45),
    "hand": (0.72, 0, 1.45),
}
LEG = {"thigh": (0.09, 0, 0.93), "calf": (0.09, -0.02, 0.52), "foot": (0.09, 0.02, 0.1), "ball": (0.09, -0.12, 0.02)}


def rigify_rig(kind="basic_human"):
    add_skin(rig := add_rig(None, f"rigify:{kind}"))
    return rig


def unreal_rig():
    """As Blender imports one: in centimetres under a scaled empty, with `root` as the object and three top bones."""
    holder, rig = bpy.data.objects.new("Mannequin", None), bpy.data.objects.new("root", bpy.data.armatures.new("root"))
    for item in (holder, rig):
        bpy.context.scene.collection.objects.link(item)
    holder.scale, rig.parent, bpy.context.view_layer.objects.active = (0.01, 0.01, 0.01), holder, rig
    chains = [("", {name: (0, 0, height) for name, height in SPINE.items()})]
    chains += [("", {f"ik_{part}_root": (0, 0, 0)}) for part in ("foot", "hand")]
    for side, sign in (("l", 1), ("r", -1)):
        for top, limb in (("spine_03", ARM), ("pelvis", LEG)):
            chains.append((top, {f"{name}_{side}": (sign * x, y, z) for name, (x, y, z) in limb.items()}))
    bpy.ops.object.mode_set(mode="EDIT")
    for parent, chain in chains:
        for name, place in chain.items():
            bone = rig.data.edit_bones.new(name)
            bone.head, bone.tail = 100 * np.array(place), 100 * np.add(place, (0, 0.05, 0))
            bone.parent, parent = rig.data.edit_bones.get(parent), name
    bpy.ops.object.mode_set(mode="OBJECT")
    add_skin(rig)
    return rig


def add_skin(rig, name="Skin"):
    """A small triangle on each bone that deforms, as the rig's child."""
    bones = [bone for bone in rig.data.bones if bone.use_deform and not bone.name.startswith("ik_")]
    corners = [bone.head_local[:] + 0.3 * bone.length * way for bone in bones for way in np.eye(3)]
    skin = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    skin.data.from_pydata(corners, [], np.arange(len(corners)).reshape(-1, 3).tolist())
    bpy.context.scene.collection.objects.link(skin)
    for number, bone in enumerate(bones):
        skin.vertex_groups.new(name=bone.name).add(list(range(3 * number, 3 * number + 3)), 1.0, "REPLACE")
    skin.parent = skin.modifiers.new("Armature", "ARMATURE").object = rig
    return skin


def use(rig, body="hunter"):
    bpy.context.view_layer.update()
    bpy.context.view_layer.objects.active = rig
    bpy.ops.marionette.use_rig(body=body)


def shown_joints(rig, frames):
    """(F, 3) in metres and Y up, for each bone that deforms and for the root."""
    scene, rows = bpy.context.scene, []
    bones = [bone for bone in rig.pose.bones if bone.bone.use_deform or bone.name == "root"]
    for frame in frames:
        scene.frame_set(frame)
        rows.append([rig.matrix_world @ bone.head for bone in bones])
    points = scene.unit_settings.scale_length * axes.to_state(rows)
    return {bone.name: points[:, number] for number, bone in enumerate(bones)}
