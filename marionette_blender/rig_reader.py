"""Samples every clip of an artist's rig, for the clip library."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..backend.errors import MarionetteError
from ..backend.training.rig_motion import SAMPLE_RATE, RigMotion, Surface
from ..backend.world import axes
from .meshes import read_mesh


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
    surface = _surface(scene, rig)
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
    names = tuple(bone.name for bone in rig.pose.bones)
    parents = tuple(names.index(bone.parent.name) if bone.parent else -1 for bone in rig.pose.bones)
    return RigMotion(names, axes.to_state(rest[:, :3, 3]), clips, parents, surface)


def _surface(scene: Any, rig: Any) -> Surface | None:
    """Vertices that an exporter has split are joined again, so that the mesh shades smoothly."""
    vertices: list[np.ndarray] = []
    triangles, weights = [], []
    for item in (item for item in scene.objects if item.type == "MESH" and item.find_armature() == rig):
        (own, faces), world = read_mesh(item), np.array(item.matrix_world)
        bones = [rig.pose.bones.find(group.name) for group in item.vertex_groups]
        weights.append(np.zeros((len(own), len(rig.pose.bones) + 1), np.float32))
        for vertex in item.data.vertices:
            for entry in vertex.groups:
                weights[-1][vertex.index, bones[entry.group]] = entry.weight
        triangles.append(faces + sum(map(len, vertices)))
        vertices.append(axes.to_state(own @ world[:3, :3].T + world[:3, 3]))
    if not vertices:
        return None
    joined, first, numbers = np.unique(
        np.concatenate(vertices).round(6), axis=0, return_index=True, return_inverse=True
    )
    return Surface(joined, numbers.ravel()[np.concatenate(triangles)], np.concatenate(weights)[first, :-1])
