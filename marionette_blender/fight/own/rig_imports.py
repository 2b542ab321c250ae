"""Brings a file's objects and Blender actions into the scene, for good or only to be read."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ....backend.errors import MarionetteError, suggest, warn
from ...data import baking, held

_GLTF: tuple[str, str, dict[str, Any]] = ("import_scene", "gltf", {"disable_bone_shape": True})
_IMPORTERS = {
    ".glb": _GLTF,
    ".gltf": _GLTF,
    ".fbx": ("import_scene", "fbx", {}),
    ".bvh": ("import_anim", "bvh", {"use_fps_scale": True}),
    ".obj": ("wm", "obj_import", {}),
}
_RESTING_BY_SKIN = (".glb", ".gltf", ".fbx")
_KINDS = (
    "objects",
    "collections",
    "meshes",
    "armatures",
    "actions",
    "materials",
    "images",
    "node_groups",
    "cameras",
    "lights",
)


@dataclass
class Imported:
    path: Path
    objects: list[Any]
    actions: list[Any]
    fps: float  # that its Blender actions' frames count in
    kept: list[Any] = field(default_factory=list)  # the objects that stay in the scene

    def armature(self, action: Any = None) -> Any:
        """The one with the most bones, among those that play the `action` if any does."""
        rigs = [item for item in self.objects if item.type == "ARMATURE"]
        if not rigs:
            raise MarionetteError(f"{self.path} has no armature; export the character together with its rig")
        return max(rigs, key=lambda rig: (action in baking.corrections(rig), len(rig.data.bones)))

    def action(self, name: str) -> Any:
        """An exporter's prefix, and an importer's suffix, may be left out. With no name, its only one."""
        rigs = "|".join(re.escape(item.name) for item in self.objects if item.type == "ARMATURE")
        names = {re.sub(rf"(_({rigs}))?(\.\d{{3}})?$", "", each.name): each for each in self.actions}
        for short in (lambda text: text, lambda text: re.sub(r"[\W_]", "", text.rpartition("|")[2]).casefold()):
            if found := [each for own, each in names.items() if short(own) == short(name)]:
                return found[0]
        if len(names) == 1 and not name:
            return self.actions[0]
        remedy = suggest(name, (own.rpartition("|")[2] for own in names)) if names else "it has none at all"
        raise MarionetteError(f"{self.path.name} has no Blender action {name!r}; {remedy}")

    def weapon(self, name: str | None) -> Any:
        """The object of that name, or else the longest. Its children go with it."""
        meshes = [item for item in self.objects if item.type == "MESH" and item.data.polygons]
        named = {re.sub(r"\.\d{3}$", "", item.name): item for item in self.objects if held.meshes_of(item)}
        if not meshes:
            raise MarionetteError(f"{self.path} has no mesh; export the weapon again")
        if name is not None:
            if name not in named:
                raise MarionetteError(f"{self.path.name} has no object {name!r}; {suggest(name, named)}")
            return named[name]
        tops = [item for item in meshes if item.parent not in meshes]
        if len(tops) > 1 and tops[0].parent and len({item.parent for item in tops}) == 1 and not tops[0].parent.pose:
            return tops[0].parent
        longest = max(tops, key=lambda item: np.max(item.dimensions))
        if len(tops) > 1:
            warn(f"{longest.name!r} is the longest object in {self.path.name}, so it is the weapon; see `object`")
        return longest

    def convert(self, scene: Any, unit: float) -> None:
        """Scales all of it from that many metres to a unit. A new parent does so, since keys may hold its own scale."""
        if unit != 1:
            holder = bpy.data.objects.new(self.path.stem, None)
            holder.scale = unit, unit, unit
            scene.collection.objects.link(holder)
            for item in (item for item in self.objects if not item.parent):
                item.parent = holder
                item.matrix_parent_inverse.identity()
            self.objects.append(holder)
            bpy.context.view_layer.update()

    @property
    def may_rest_in_a_pose(self) -> bool:
        """Without a skin, glTF and FBX have no rest pose but the one that the file was saved in."""
        has_skin = any(item.type == "MESH" and item.find_armature() for item in self.objects)
        return self.path.suffix.lower() in _RESTING_BY_SKIN and not has_skin

    def keep(self, item: Any) -> None:
        """With its parents, and all that hangs on it or is skinned to it."""
        skinned = (each for each in self.objects if each.type == "MESH" and each.find_armature() == item)
        for each in (item, *item.children_recursive, *skinned):
            while each:
                self.kept.append(each)
                each = each.parent


@contextmanager
def importing(scene: Any, path: Path) -> Iterator[Imported]:
    """Afterwards the scene is as it was, but for what has been kept."""
    if (suffix := path.suffix.lower()) not in (*_IMPORTERS, ".blend"):
        raise MarionetteError(f"cannot read {path}: unknown type; save it as .blend, {', '.join(_IMPORTERS)}")
    if not path.is_file():
        raise MarionetteError(f"cannot read {path}: there is no such file; correct its name")
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    layer, render, before = bpy.context.view_layer, scene.render, set(_blocks(_KINDS))
    was = layer.objects.active, list(layer.objects.selected), render.fps, render.fps_base
    found = Imported(path, [], [], 0.0)
    try:
        render.fps_base = 1.0  # the importers disagree on what any other means
        _import(scene, path, suffix)
        found.objects, found.actions = (
            [each for each in _blocks([kind]) if each not in before] for kind in ("objects", "actions")
        )
        found.fps, render.fps, render.fps_base = render.fps / render.fps_base, *was[2:]
        layer.update()
        yield found
    finally:
        render.fps, render.fps_base = was[2:]
        added = [each for each in _blocks(_KINDS) if each not in before]
        unwanted = [each for each in found.objects if each not in found.kept] if found.kept else added
        bpy.data.batch_remove(unwanted)
        layer.update()
        for item in filter(None, layer.objects):
            item.select_set(item in was[1])
        layer.objects.active = next((item for item in layer.objects if item == was[0]), None)


def _import(scene: Any, path: Path, suffix: str) -> None:
    try:
        if suffix == ".blend":
            with bpy.data.libraries.load(str(path)) as (theirs, ours):
                ours.objects, ours.actions = theirs.objects, theirs.actions
            shapes = {bone.custom_shape for item in ours.objects if item and item.pose for bone in item.pose.bones}
            for item in (item for item in ours.objects if item and item not in shapes):
                scene.collection.objects.link(item)
            _take_frame_rate(scene, path)
        else:
            group, name, options = _IMPORTERS[suffix]
            getattr(getattr(bpy.ops, group), name)(filepath=str(path), **options)
    except (RuntimeError, OSError) as error:
        cause = (str(error).strip().splitlines() or ["no message"])[-1]
        raise MarionetteError(f"cannot read {path} ({cause}); export it again") from error


def _take_frame_rate(scene: Any, path: Path) -> None:
    """From a .blend's scene that has an armature, as the FBX importer takes its file's."""
    with bpy.data.temp_data() as data:
        with data.libraries.load(str(path)) as (theirs, ours):
            ours.scenes = theirs.scenes
        if own := max(filter(None, ours.scenes), key=_has_armature, default=None):
            scene.render.fps, scene.render.fps_base = own.render.fps, own.render.fps_base


def _has_armature(scene: Any) -> bool:
    return any(item.type == "ARMATURE" for item in scene.objects)


def _blocks(kinds: Iterable[str]) -> list[Any]:
    return [block for kind in kinds for block in getattr(bpy.data, kind)]
