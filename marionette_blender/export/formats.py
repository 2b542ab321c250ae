"""Writes one file in each format."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...backend.errors import MarionetteError
from ...backend.world.exchange.bvh import bvh_text
from ...backend.world.exchange.export_options import GLTF
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ..data.sampling import Sampled
from .gltf_timing import stretch_time
from .reading_back import Contents, check_export, fail, last_words
from .scratch import scratch_scene


def write_file(
    path: Path, name: str, moving: Sequence[Sampled], still: Sequence[Any], metres: float, render: Any, preset: str
) -> None:
    """`name` is the animation's, and `render` has the frame rate."""
    named = path.with_suffix(suffix := path.suffix.lower())  # an exporter would add a second suffix to ".GLB"
    if suffix == ".bvh":
        path.write_text(_bvh(moving[0], render.fps / render.fps_base), encoding="utf-8")
        return
    # Unreal would make the armature object one more root bone, unless it has this name.
    with scratch_scene(name, moving, still, metres, "Armature" * (preset == "unreal")) as scene:
        scene.render.fps, scene.render.fps_base = render.fps, 1.0 if suffix in GLTF else render.fps_base
        try:
            (_gltf if suffix in GLTF else _fbx if suffix == ".fbx" else _usd)(named, preset)
        except AttributeError as error:
            raise MarionetteError(
                f"this Blender has no {suffix} exporter; enable its add-on, or choose another format"
            ) from error
        except RuntimeError as error:
            fail(named, last_words(error))
        if suffix in GLTF and moving and render.fps_base != 1:
            stretch_time(named, render.fps_base)
        check_export(named, Contents.of(scene.objects))
    named.replace(path)


def _gltf(path: Path, preset: str) -> None:
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        export_format="GLB" if path.suffix == ".glb" else "GLTF_SEPARATE",
        use_active_scene=True,
        export_apply=True,
        export_cameras=True,
        export_animation_mode="SCENE",
        export_anim_scene_split_object=False,
        export_frame_range=True,
    )


def _fbx(path: Path, preset: str) -> None:
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        apply_scale_options="FBX_SCALE_NONE" if preset == "unreal" else "FBX_SCALE_ALL",  # so that objects have scale 1
        mesh_smooth_type="FACE",
        add_leaf_bones=False,
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=False,
        bake_anim_simplify_factor=0,
    )


def _usd(path: Path, preset: str) -> None:
    bpy.ops.wm.usd_export(filepath=str(path), export_animation=True, export_armatures=True)


def _bvh(rig: Sampled, fps: float) -> str:
    """Blender's own exporter ignores where the object is, and writes Z up."""
    rest = rig.world[0] @ rig.rest
    turns = axes.rotation_to_state(_unscaled(rig.bones) @ np.linalg.inv(_unscaled(rest)))
    places = (axes.to_state(each[..., :3, 3]) for each in (rest, rig.bones))
    return bvh_text(rig.item.pose.bones.keys(), rig.parents, next(places), next(places), turns, fps)


def _unscaled(matrices: Array) -> Array:
    return matrices[..., :3, :3] / np.maximum(np.linalg.norm(matrices[..., :3, :3], axis=-2, keepdims=True), 1e-12)
