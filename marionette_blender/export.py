"""Exports the fight's armatures and bodies as they play in the scene."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import bpy

from ..backend.errors import MarionetteError
from ..backend.files import staged
from ..backend.world.state import BODIES
from . import takes, units
from .baking import take_player
from .fight import in_scene, objects_of
from .gltf_timing import stretch_time
from .ground import terrain_objects

GLTF_FORMATS = {".glb": "GLB", ".gltf": "GLTF_SEPARATE"}


def export_gltf(scene: Any, layer: Any, path: Path, with_terrain: bool = False) -> None:
    """One animation that holds both bodies and starts at time 0. The scene is left as it was."""
    if path.suffix.lower() not in GLTF_FORMATS:
        raise MarionetteError(f"cannot export to {path.name}: end the name in {' or '.join(GLTF_FORMATS)}")
    frames = takes.load(scene).choreography.frames
    rigs = [objects_of(scene, body).rig for body in BODIES]
    if not all(in_scene(scene, rig) and take_player(rig) for rig in rigs):
        raise MarionetteError("an armature is missing or has lost its take; click Simulate, then export")
    wanted = [*rigs, *(child for rig in rigs for child in rig.children_recursive if in_scene(scene, child))]
    wanted += terrain_objects(scene) if with_terrain else []
    fps_base = scene.render.fps_base
    with staged(path) as scratch, _as_selection(scene, layer, wanted, frames):
        named = scratch.with_suffix(scratch.suffix.lower())  # the exporter would add a second suffix to ".GLB"
        try:
            bpy.ops.export_scene.gltf(
                filepath=str(named),
                export_format=GLTF_FORMATS[named.suffix],
                use_selection=True,
                use_active_scene=True,
                export_apply=with_terrain,
                export_animation_mode="SCENE",  # as evaluated, so that correction layers count
                export_anim_scene_split_object=False,
                export_frame_range=True,
                export_anim_slide_to_zero=True,
            )
        except RuntimeError as error:
            cause = str(error).strip().splitlines()[-1]
            raise MarionetteError(f"Blender's glTF exporter failed ({cause}); check that it is enabled") from error
        if fps_base != 1:
            stretch_time(named, fps_base)
        named.replace(scratch)


@contextmanager
def _as_selection(scene: Any, layer: Any, wanted: list[Any], frames: tuple[int, int]) -> Iterator[None]:
    with ExitStack() as undo:

        def change(owner: Any, name: str, value: Any) -> None:
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)

        if layer.objects.active and layer.objects.active.mode != "OBJECT":
            undo.callback(bpy.ops.object.mode_set, mode=layer.objects.active.mode)
            bpy.ops.object.mode_set(mode="OBJECT")
        undo.callback(scene.frame_set, scene.frame_current)
        undo.callback(_set_range, scene, (scene.frame_start, scene.frame_end))
        _set_range(scene, frames)
        change(scene.render, "fps_base", 1.0)  # stretch_time puts it back into the file
        for item in layer.objects:
            if item in wanted:
                change(item, "hide_viewport", False)
                change(item, "hide_select", False)
                undo.callback(item.hide_set, item.hide_get())
                item.hide_set(False)
            undo.callback(item.select_set, item.select_get())
            item.select_set(item in wanted)
        for item in (item for item in wanted if item.parent not in wanted and units.metres(scene) != 1):
            for name in ("location", "scale"):  # glTF is in metres, and the exporter does not know the scene's unit
                undo.callback(setattr, item, name, getattr(item, name).copy())
                setattr(item, name, getattr(item, name) * units.metres(scene))
        for item in wanted:
            if item.name not in layer.objects or not item.select_get():
                raise MarionetteError(f"{item.name!r} is in a hidden or locked collection; show it, then export")
        yield


def _set_range(scene: Any, frames: tuple[int, int]) -> None:
    scene.frame_start, scene.frame_end = frames
