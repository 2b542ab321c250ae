"""Reads a rig as Blender evaluates it, and changes its keys as an animator would."""

import bpy
import numpy as np
from mathutils import Vector


def poses(rig, names=None, frames=None):
    """(F, B, 4, 4) in the world; by default of the deforming bones, on the scene's frames."""
    scene = bpy.context.scene
    names = names or deforming(rig)
    rows = []
    for frame in range(scene.frame_start, scene.frame_end + 1) if frames is None else frames:
        scene.frame_set(int(frame // 1), subframe=frame % 1)
        rows.append([rig.matrix_world @ rig.pose.bones[name].matrix for name in names])
    return np.array(rows)


def deforming(rig):
    return sorted(bone.name for bone in rig.data.bones if bone.use_deform)


def gaps(one, other):
    """(F, B) metres between the bones' heads."""
    return np.linalg.norm(one[..., :3, 3] - other[..., :3, 3], axis=-1)


def curves(addon, rig, bone, channel=""):
    start = f'pose.bones["{bone}"].{channel}'
    return [curve for curve in addon.curves.curves_of(rig) if curve.data_path.startswith(start)]


def shift_keys(addon, rig, bone, metres):
    """Moves a control up by shifting all of its location keys. It must hang on something upright."""
    rest = rig.matrix_world.to_3x3() @ rig.data.bones[bone].matrix_local.to_3x3()
    axes = rest if rig.data.bones[bone].use_local_location else rig.matrix_world.to_3x3()
    for curve in curves(addon, rig, bone, "location"):
        for point in curve.keyframe_points:
            point.co_ui.y += (axes.inverted() @ Vector((0, 0, metres)))[curve.array_index]
    rig.animation_data.action.update_tag()


def planted(take, name):
    """(F, legs) as on the nearest step."""
    steps = np.rint([take.choreography.step_at(frame) for frame in take.frames.tolist()]).astype(int)
    return take.bodies[take.names.index(name)].planted.take(steps, axis=0, mode="clip")
