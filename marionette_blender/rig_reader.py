"""Samples every clip of an artist's rig, for the clip library."""

from pathlib import Path

import bpy
import numpy as np

from ..backend.errors import MarionetteError
from ..backend.training.rig_motion import SAMPLE_RATE, RigMotion
from ..backend.world import axes


def read_rig(path: Path) -> RigMotion:
    """Replaces the open file, so it belongs in a process of its own."""
    if path.suffix.lower() not in (".glb", ".gltf"):
        raise MarionetteError(f"cannot read a rig from {path}: only glTF is supported; export it as .glb")
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps = SAMPLE_RATE
    try:
        bpy.ops.import_scene.gltf(filepath=str(path))
    except RuntimeError as error:
        raise MarionetteError(f"cannot read the rig {path}: {str(error).strip()}; export it again") from error
    rig = next((item for item in scene.objects if item.type == "ARMATURE"), None)
    if rig is None or not bpy.data.actions:
        raise MarionetteError(f"{path} has no animated armature; export the rig together with its clips")
    for mesh in [item for item in scene.objects if item.type == "MESH"]:
        bpy.data.objects.remove(mesh)

    rest = np.array([rig.matrix_world @ bone.bone.matrix_local for bone in rig.pose.bones])
    animation = rig.animation_data_create()
    animation.use_nla = False
    clips = {}
    for action in bpy.data.actions:
        for bone in rig.pose.bones:
            bone.matrix_basis.identity()
        animation.action = action
        if bpy.app.version >= (4, 4):
            animation.action_slot = action.slots[0]
        first, last = (round(frame) for frame in action.frame_range)
        posed = []
        for frame in range(first, last + 1):
            scene.frame_set(frame)
            posed.append([rig.matrix_world @ bone.matrix for bone in rig.pose.bones])
        moved = np.array(posed) @ np.linalg.inv(rest)
        turns, shifts = axes.rotation_to_state(moved[..., :3, :3]), axes.to_state(moved[..., :3, 3])
        clips[action.name] = np.concatenate([turns, shifts[..., None]], axis=-1)
    return RigMotion(tuple(bone.name for bone in rig.pose.bones), axes.to_state(rest[:, :3, 3]), clips)
