"""A scratch scene for Blender's exporters: copies of the fight's objects, in metres, with plain keys from frame 0."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import quaternion_from, without_flips
from ..data.curves import assign, new_action
from ..data.sampling import Sampled

_NO_STRETCH = 1e-4


@contextmanager
def scratch_scene(
    name: str, moving: Sequence[Sampled], still: Sequence[Any], metres: float, rig_name: str = ""
) -> Iterator[Any]:
    """It is the window's scene meanwhile. The copies have their originals' names, or `rig_name` for an armature."""
    window, present = bpy.context.window or bpy.context.window_manager.windows[0], set(bpy.context.scene.objects)
    with ExitStack() as undo:
        made: list[Any] = []

        def named(block: Any, wanted: str, among: Any) -> Any:
            if (holder := among.get((wanted, None))) and holder != block:
                undo.callback(setattr, holder, "name", wanted)
                holder.name = "Marionette Held"
            block.name = wanted
            made.append(block)
            return block

        def copy(item: Any, wanted: str = "") -> Any:
            twin = named(item.copy(), wanted or item.name, bpy.data.objects)
            twin.animation_data_clear()
            twin.constraints.clear()
            twin.hide_viewport = twin.hide_render = False
            scene.collection.objects.link(twin)
            return twin

        if (active := bpy.context.view_layer.objects.active) and active.mode != "OBJECT":
            undo.callback(bpy.ops.object.mode_set, mode=active.mode)
            bpy.ops.object.mode_set(mode="OBJECT")
        shown, layer = window.scene, window.view_layer
        try:
            scene = named(bpy.data.scenes.new("Export"), name, bpy.data.scenes)
            scene.frame_start, scene.frame_end, scene.frame_current = (
                0,
                max((len(m.world) for m in moving), default=1) - 1,
                0,
            )
            for item in still:
                _place(copy(item), np.diag([metres, metres, metres, 1.0]) @ np.array(item.matrix_world))
            for each in moving:
                below = [child for child in each.item.children_recursive if child in present]
                twins = {each.item: (twin := copy(each.item, rig_name if each.item.pose else ""))}
                made.append(data := twin.data.copy())
                twin.data, twins = data, twins | {child: copy(child) for child in below}
                data.animation_data_clear()
                _rewire(twins, each.item)
                channels = _bone_channels(twin, each) if each.item.pose else _camera_channels(twin, each, metres)
                made.append(action := new_action(name, np.arange(len(each.world)), channels))
                assign(twin.animation_data_create(), action)
            window.scene = scene
            with bpy.context.temp_override(window=window):
                scene.frame_set(0)
                yield scene
        finally:
            window.scene, window.view_layer = shown, layer
            bpy.data.batch_remove(made)


def _place(twin: Any, world: Array) -> None:
    twin.parent = None
    twin.matrix_world = Matrix(world.tolist())


def _rewire(twins: dict[Any, Any], top: Any) -> None:
    for item, twin in twins.items():
        if item != top:
            twin.parent = twins[item.parent]
            twin.parent_type, twin.parent_bone = item.parent_type, item.parent_bone
            twin.matrix_parent_inverse = item.matrix_parent_inverse
        for modifier in (modifier for modifier in twin.modifiers if modifier.type == "ARMATURE"):
            modifier.object = twins.get(modifier.object, modifier.object)


def _bone_channels(twin: Any, sampled: Sampled) -> dict[str, Array]:
    """The object stands still, so that all motion is on bones."""
    _place(twin, sampled.world[0])
    bpy.context.view_layer.update()
    posed, rest, channels = np.linalg.inv(sampled.world[0]) @ sampled.bones, sampled.rest, {}
    for index, (bone, parent) in enumerate(zip(twin.pose.bones, sampled.parents, strict=True)):
        for constraint in list(bone.constraints):
            bone.constraints.remove(constraint)
        bone.rotation_mode, bone.matrix_basis = "QUATERNION", Matrix()
        bone.bone.use_inherit_rotation, bone.bone.inherit_scale, bone.bone.use_local_location = True, "FULL", True
        carried = rest[index] if parent < 0 else posed[:, parent] @ np.linalg.inv(rest[parent]) @ rest[index]
        for name, values in _parts(np.linalg.inv(carried) @ posed[:, index]).items():
            channels[f"{bone.path_from_id()}.{name}"] = values
    return channels


def _camera_channels(twin: Any, sampled: Sampled, metres: float) -> dict[str, Array]:
    _place(twin, np.eye(4))
    twin.rotation_mode = "QUATERNION"
    for name in ("clip_start", "clip_end", "ortho_scale"):
        setattr(twin.data, name, getattr(twin.data, name) * metres)
    parts = _parts(sampled.world)
    return {"location": sampled.world[:, :3, 3], "rotation_quaternion": parts["rotation_quaternion"]}


def _parts(matrices: Array) -> dict[str, Array]:
    """Of (F, 4, 4). A location or a scale that does nothing is left out."""
    location, scale = matrices[:, :3, 3], np.linalg.norm(matrices[:, :3, :3], axis=1)
    parts = {
        "rotation_quaternion": without_flips(quaternion_from(matrices[:, :3, :3] / np.maximum(scale[:, None], 1e-12)))
    }
    changes = (("location", location, 0.0), ("scale", scale, 1.0))
    return parts | {name: values for name, values, none in changes if np.abs(values - none).max() > _NO_STRETCH}
