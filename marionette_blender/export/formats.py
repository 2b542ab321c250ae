"""Writes one file in each format."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import bpy

from ...backend.errors import MarionetteError
from ...backend.world.exchange.bvh import bvh_text
from ...backend.world.exchange.export_options import GLTF, USD
from ...backend.world.exchange.transforms import rigid
from ...backend.world.geometry import axes
from ...backend.world.geometry.rotations import transposed
from ..data.sampling import Sampled
from .bones import bind_space, export_bones
from .gltf_timing import stretch_time
from .reading_back import Contents, check_export, fail, last_words
from .scratch import Rules, scratch_scene
from .temporary import temporary
from .textures import texture_nodes, use_copies
from .twins import at_rest

_CENTIMETRE = 0.01  # metres
_Y_UP_ENGINES = ("unity", "godot")
_UNTRIED_WITH_TILES = ((4, 3), (4, 4))  # between these, the USD exporter changed how it names a UDIM texture
_PICTURE_SHAPE = ("resolution_x", "resolution_y", "pixel_aspect_x", "pixel_aspect_y")  # a camera's angles depend on it


def write_file(
    path: Path,
    name: str,
    moving: Sequence[Sampled],
    still: Sequence[Any],
    metres: float,
    render: Any,
    preset: str,
    all_bones: bool = False,
    warn: Callable[[str], None] = print,
) -> None:
    """Write one file in the format of its suffix. `name` is the animation's, and `render` has the frame rate."""
    named = path.with_suffix(suffix := path.suffix.lower())  # an exporter would add a second suffix to ".GLB"
    if suffix == ".bvh":
        text = _bvh(moving[0], metres, all_bones, render.fps / render.fps_base)
        path.write_text(text, encoding="utf-8")
        if path.read_text(encoding="utf-8") != text:
            fail(path, "it reads back as something else")
        return
    unit = _CENTIMETRE if (preset, suffix) == ("unreal", ".fbx") else 1.0
    rules = Rules(
        unit,
        even_scale=preset in ("unity", "unreal"),
        upright_root=preset in _Y_UP_ENGINES and suffix not in USD,
        y_up=preset in _Y_UP_ENGINES and suffix == ".fbx",
        all_bones=all_bones,
        warn=warn,
    )
    # Unreal would make the armature object one more root bone, unless it has this name.
    rig_name = "Armature" if preset == "unreal" else ""
    with scratch_scene(name, moving, still, metres, rig_name, rules) as scene:
        scene.render.fps = render.fps
        scene.render.fps_base = 1.0 if suffix in GLTF else render.fps_base
        for setting in _PICTURE_SHAPE:
            setattr(scene.render, setting, getattr(render, setting))
        holds_tiles = suffix in GLTF or (suffix != ".fbx" and bpy.app.version[:2] not in _UNTRIED_WITH_TILES)
        textures = texture_nodes(scene, holds_tiles, warn)
        try:
            if suffix in GLTF:
                _gltf(named, preset, textures)
            elif suffix == ".fbx":
                _fbx(named, preset, textures)
            else:
                _usd(named, preset, textures)
        except RuntimeError as error:
            fail(named, last_words(error))
        if suffix in GLTF and render.fps_base != 1:
            stretch_time(named, render.fps_base)
        check_export(named, Contents.of(scene.objects))
    named.replace(path)


def _gltf(path: Path, preset: str, textures: list[Any]) -> None:
    _run(
        bpy.ops.export_scene.gltf,
        path,
        export_format="GLB" if path.suffix == ".glb" else "GLTF_SEPARATE",
        export_texture_dir=f"{path.stem}_textures" if textures else "",
        use_active_scene=True,
        export_cameras=True,
        export_animations=_is_animated(),
        # Godot's cuts need an animation to be in, even if no camera moves.
        export_optimize_animation_keep_anim_object=all(item.type == "CAMERA" for item in bpy.context.scene.objects),
        export_pointer_animation=any(camera.animation_data for camera in _cameras()),
        export_animation_mode="SCENE",
        export_anim_scene_split_object=False,
        export_frame_range=True,
    )


def _fbx(path: Path, preset: str, textures: list[Any]) -> None:
    with tempfile.TemporaryDirectory(prefix="marionette-") as folder, temporary() as kept:
        use_copies(textures, Path(folder), kept)
        _run(
            bpy.ops.export_scene.fbx,
            path,
            apply_scale_options="FBX_SCALE_NONE" if preset == "unreal" else "FBX_SCALE_ALL",  # no object is scaled
            use_space_transform=preset not in _Y_UP_ENGINES,  # or it would turn every top node
            mesh_smooth_type="FACE",
            add_leaf_bones=False,
            bake_anim=_is_animated(),
            bake_anim_use_all_actions=False,
            bake_anim_use_nla_strips=False,
            bake_anim_simplify_factor=0,
            path_mode="COPY",
            embed_textures=True,
        )


def _usd(path: Path, preset: str, textures: list[Any]) -> None:
    as_they_are = {"export_textures": False} if bpy.app.version < (4, 3) else {"export_textures_mode": "KEEP"}
    with temporary() as kept:
        use_copies(textures, path.with_name("textures"), kept)
        _run(bpy.ops.wm.usd_export, path, export_animation=_is_animated(), export_armatures=True, **as_they_are)


def _cameras() -> list[Any]:
    return [item.data for item in bpy.context.scene.objects if item.type == "CAMERA"]


def _is_animated() -> bool:
    objects = bpy.context.scene.objects
    return any(item.animation_data or (item.type == "MESH" and item.data.shape_keys) for item in objects)


def _run(exporter: Any, path: Path, **options: Any) -> None:
    try:
        exporter.get_rna_type()
    except KeyError as error:
        remedy = "enable its add-on in the preferences, or choose another format"
        raise MarionetteError(f"this Blender has no {path.suffix} exporter; {remedy}") from error
    exporter(filepath=str(path), **options)


def _bvh(rig: Sampled, metres: float, all_bones: bool, fps: float) -> str:
    """Blender's own exporter ignores where the object is, and writes Z up."""
    with at_rest([rig]):
        bones = export_bones(rig, bind_space(rig.item, metres), all_bones)
    turns = axes.rotation_to_state(rigid(bones.poses)[..., :3, :3] @ transposed(bones.rest[:, :3, :3]))
    rest, points = (axes.to_state(each[..., :3, 3]) for each in (bones.rest, bones.poses))
    return bvh_text(bones.names, bones.parents, rest, points, turns, fps)
