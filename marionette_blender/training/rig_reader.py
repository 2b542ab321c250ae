"""Samples every clip of an artist's rig, for the clip library."""

import re
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...backend.errors import MarionetteError
from ...backend.progress import Progress, silent
from ...backend.training.rigs.rig_motion import SAMPLE_RATE, RigMotion, Surface
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ..data import evaluated, units
from ..data.baking import BAKED
from ..data.curves import curves_of
from ..data.meshes import read_mesh
from ..fight.own.rig_actions import slot_for

_GLTF: tuple[str, str, dict[str, Any]] = ("import_scene", "gltf", {})
_IMPORTERS = {
    ".glb": _GLTF,
    ".gltf": _GLTF,
    ".fbx": ("import_scene", "fbx", {}),
    ".bvh": ("import_anim", "bvh", {"use_fps_scale": True}),
}
_BONE = re.compile(r'pose\.bones\["(.*)"\]')


def read_rig(path: Path) -> RigMotion:
    """The file's largest armature. It replaces the open file, so it belongs in a process of its own."""
    if (suffix := path.suffix.lower()) not in (*_IMPORTERS, ".blend"):
        raise MarionetteError(f"cannot read a rig from {path}: unknown type; save it as .blend, .glb, .fbx or .bvh")
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = SAMPLE_RATE
    try:
        if suffix == ".blend":
            bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
        else:
            group, name, options = _IMPORTERS[suffix]
            getattr(getattr(bpy.ops, group), name)(filepath=str(path), **options)
    except RuntimeError as error:
        raise MarionetteError(f"cannot read the rig {path}: {str(error).strip()}; export it again") from error
    scene = bpy.context.scene
    rig = max(
        (item for item in scene.objects if item.type == "ARMATURE"), key=lambda item: len(item.pose.bones), default=None
    )
    if rig is None or not bpy.data.actions:
        raise MarionetteError(f"{path} has no animated armature; export the rig together with its clips")
    for item in (item for item in scene.objects if item.type == "MESH"):
        item.hide_viewport = True  # skinning it on every frame would take most of the time
    return sample_rig(scene, rig)


def sample_rig(scene: Any, rig: Any, progress: Progress = silent) -> RigMotion:
    """Sample every Blender action that moves the rig's bones. They play on a copy, so the rig is not touched."""
    metres = units.metres(scene)
    to_metres = np.diag([metres, metres, metres, 1.0])
    twin = rig.copy()
    clips = {}
    world = to_metres @ np.array(rig.matrix_world)
    names = tuple(rig.pose.bones.keys())
    rest = world @ np.array([bone.bone.matrix_local for bone in rig.pose.bones])
    stride = scene.render.fps / scene.render.fps_base / SAMPLE_RATE  # frames between samples
    with evaluated.sweeping(scene):
        try:
            scene.collection.objects.link(twin)
            twin.hide_viewport = False
            twin.animation_data_create().use_nla = False
            actions = [each for each in bpy.data.actions if not each.get(BAKED)]
            for done, action in enumerate(actions):
                progress("Reading the clips", done / len(actions))
                if _plays(twin, action, slot_for(action, rig)):
                    first, last = (round(frame) for frame in action.frame_range)
                    frames = first + stride * np.arange(round((last - first) / stride) + 1)
                    poses = np.array([_posed(scene, twin, frame) for frame in frames.tolist()])
                    moved = to_metres @ poses @ np.linalg.inv(rest)
                    turns = axes.rotation_to_state(moved[..., :3, :3])
                    shifts = axes.to_state(moved[..., :3, 3])
                    clips[action.name] = np.concatenate([turns, shifts[..., None]], axis=-1)
        finally:
            bpy.data.objects.remove(twin)
    if all(name.endswith(f"_{rig.name}") for name in clips):  # as Blender 4.2's glTF importer names them
        clips = {name.removesuffix(f"_{rig.name}"): clip for name, clip in clips.items()}
    parents = tuple(names.index(bone.parent.name) if bone.parent else -1 for bone in rig.pose.bones)
    return RigMotion(names, axes.to_state(rest[:, :3, 3]), clips, parents, _surface(scene, rig))


def _plays(rig: Any, action: Any, slot: Any) -> bool:
    """Assigns it, and returns whether it is meant for this rig."""

    def fits() -> bool:
        moved = {found[1] for curve in curves_of(rig) if (found := _BONE.match(curve.data_path))}
        return 2 * sum(bpy.utils.unescape_identifier(name) in rig.pose.bones for name in moved) > len(moved)

    if bpy.app.version < (4, 4) and action.id_root != "OBJECT":
        return False
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    rig.animation_data.action = action
    if slot and slot.target_id_type in ("OBJECT", "UNSPECIFIED"):
        rig.animation_data.action_slot = slot
    return fits()


def _posed(scene: Any, rig: Any, frame: float) -> Array:
    scene.frame_set(int(frame // 1), subframe=frame % 1)
    return np.array(rig.matrix_world) @ evaluated.matrices(rig.pose.bones, "matrix")


def _surface(scene: Any, rig: Any) -> Surface | None:
    """At rest. Vertices that an exporter has split are joined again, so that the mesh shades smoothly."""
    vertices: list[Array] = []
    triangles, weights = [], []
    for item in (item for item in scene.objects if item.type == "MESH" and item.find_armature() == rig):
        (own, faces), world = read_mesh(item), np.array(item.matrix_world)
        bones = [rig.pose.bones.find(group.name) for group in item.vertex_groups]
        weights.append(np.zeros((len(own), len(rig.pose.bones) + 1), np.float32))
        for vertex in item.data.vertices:
            for entry in vertex.groups:
                weights[-1][vertex.index, bones[entry.group]] = entry.weight
        triangles.append(faces + sum(map(len, vertices)))
        vertices.append(units.to_state(scene, own @ world[:3, :3].T + world[:3, 3]))
    if not vertices:
        return None
    joined, first, numbers = np.unique(
        np.concatenate(vertices).round(6), axis=0, return_index=True, return_inverse=True
    )
    return Surface(joined, numbers.ravel()[np.concatenate(triangles)], np.concatenate(weights)[first, :-1])
