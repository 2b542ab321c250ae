"""Dolls with IK as people rig it by hand."""

import bpy
import numpy as np
from mathutils import Vector
from own.dolls import doll

SPINE = ("Hips", "Spine", "Spine2")
SIDES = ("Left", "Right")
LIMBS = (("UpLeg", "Leg", "Foot", -0.6), ("Arm", "ForeArm", "Hand", 0.6))  # each with the y of its pole


def add_bone(bones, name, head, tail, parent=None):
    bone = bones.new(name)
    bone.head, bone.tail, bone.parent, bone.use_deform = head, tail, parent, False
    return bone


def copy_of(bones, name, original, parent):
    bone = add_bone(bones, name, original.head, original.tail, parent)
    bone.roll = original.roll
    return bone


def constrain(rig, bone, kind, target, **settings):
    constraint = rig.pose.bones[bone].constraints.new(kind)
    constraint.target, constraint.subtarget = rig, target
    for name, value in settings.items():
        setattr(constraint, name, value)
    return constraint


def pole_angle(rig, upper, pole):
    towards = rig.data.bones[upper].matrix_local.inverted() @ rig.data.bones[pole].head_local
    return np.arctan2(towards.z, towards.x)


def ik_doll(name="Puppet", poles=True, feet_copy=True, switched=False, euler=False):
    """Its controls hang on a root.

    With `switched`, the spine copies controls too, and IK solves a second chain, which a property blends in at 0.
    """
    rig = doll(name)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    root = bones["Hips"].parent = add_bone(bones, "Root", (0, 0, 0), (0, 0.3, 0))
    above = root
    for bone in SPINE if switched else ():
        above = copy_of(bones, f"{bone} Control", bones[bone], above)
    limbs = [(side + a, side + b, side + c, way) for side in SIDES for a, b, c, way in LIMBS]
    for upper, lower, end, way in limbs:
        copy_of(bones, f"{end} IK", bones[end], root)
        place = bones[lower].head + Vector((0, way, 0))
        add_bone(bones, f"{lower} Pole", place, place + Vector((0, 0, 0.1)), root)
        if switched:
            parent = bones.get(f"{bones[upper].parent.name} Control", bones[upper].parent)
            second = copy_of(bones, f"{upper} Solved", bones[upper], parent)
            copy_of(bones, f"{lower} Solved", bones[lower], second)
    bpy.ops.object.mode_set(mode="OBJECT")
    rig.pose.bones["Root"]["FK"] = 1.0
    for bone in SPINE if switched else ():
        constrain(rig, bone, "COPY_TRANSFORMS", f"{bone} Control")
    ending = " Solved" * switched
    for upper, lower, end, _ in limbs:
        solver = constrain(rig, lower + ending, "IK", f"{end} IK", chain_count=2)
        if poles:
            solver.pole_target, solver.pole_subtarget = rig, f"{lower} Pole"
            solver.pole_angle = pole_angle(rig, upper, f"{lower} Pole")
        if feet_copy or "Hand" in end:
            constrain(rig, end, "COPY_ROTATION", f"{end} IK")
        for bone in (upper, lower) if switched else ():
            driver = constrain(rig, bone, "COPY_TRANSFORMS", bone + ending).driver_add("influence").driver
            source = driver.variables.new().targets[0]
            source.id, source.data_path, driver.expression = rig, 'pose.bones["Root"]["FK"]', "1 - var"
    for bone in rig.pose.bones if euler else ():
        bone.rotation_mode = "XYZ"
    return rig
