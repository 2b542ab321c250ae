"""Reads a file back before it may replace another. Blender's USD and movie writers do not report a failed write."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import unquote

import bpy

from ...backend.errors import MarionetteError
from ...backend.world.exchange.export_options import GLTF
from ...backend.world.exchange.gltf import read_gltf

_PROBE_BYTES = 2**20


@dataclass(frozen=True)
class Contents:
    bones: int
    meshes: int

    @classmethod
    def of(cls, objects: Any) -> "Contents":
        bones = sum(len(item.data.bones) for item in objects if item.type == "ARMATURE")
        return cls(bones, sum(item.type == "MESH" and len(item.data.polygons) > 0 for item in objects))


def check_export(path: Path, wanted: Contents) -> None:
    """Fail unless the file can be read and holds at least the `wanted` bones and meshes.

    A USD file is imported into the current scene for a moment, so that had better be a scratch scene.
    """
    try:
        if path.suffix in GLTF:
            found = _gltf(path)
        elif path.suffix == ".fbx":
            found = _fbx(path)
        else:
            found = _usd(path)
    except Exception as error:  # a parser may raise anything at a damaged file
        fail(path, f"it cannot be read back: {last_words(error)}")
    if found.bones < wanted.bones or found.meshes < wanted.meshes:
        fail(path, f"it holds {found.bones} of {wanted.bones} bones and {found.meshes} of {wanted.meshes} meshes")


def check_blend(path: Path) -> None:
    try:
        with bpy.data.temp_data() as data, data.libraries.load(str(path)) as (stored, loaded):
            loaded.scenes = stored.scenes
    except OSError as error:
        fail(path, f"it cannot be read back: {last_words(error)}")


def check_movie(path: Path, frames: int) -> None:
    with _discarding_new_data():
        try:
            movie = bpy.data.movieclips.load(str(path))
            whole = all(movie.size) and movie.frame_duration == frames
        except RuntimeError as error:
            fail(path, f"it cannot be read back: {last_words(error)}")
    if not whole or _boxed_bytes(path) != path.stat().st_size:
        fail(path, f"it is not a complete movie of {frames} frames")


def fail(path: Path, symptom: str) -> NoReturn:
    """Raises the system's own error if the disk is the cause. `path` is in a scratch folder, and is given up."""
    for written in [each for each in path.parent.rglob("*") if each.is_file()] or [path]:
        with written.open("ab") as file:
            file.write(bytes(_PROBE_BYTES))
    raise MarionetteError(f"Blender did not write {path.name} whole ({symptom}); no file was replaced")


def last_words(error: Exception) -> str:
    """An operator's error is a whole traceback, followed by the place that called it."""
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location:")]
    return lines[-1].strip() if lines else type(error).__name__


def _boxed_bytes(path: Path) -> int:
    """How long an MP4 says that it is. Each of its boxes begins with its own length."""
    total = 0
    with path.open("rb") as file:
        while size := int.from_bytes((header := file.read(16))[:4]):
            total += max(int.from_bytes(header[8:]) if size == 1 else size, 1)  # 1 announces a 64-bit length
            file.seek(total)
    return total


def _gltf(path: Path) -> Contents:
    gltf = read_gltf(path).fields
    for name in (unquote(image["uri"]) for image in gltf.get("images", ()) if "uri" in image):
        if not (path.parent / name).stat().st_size:
            raise ValueError(f"the texture {name} is empty")
    joints = {joint for skin in gltf.get("skins", ()) for joint in skin["joints"]}
    return Contents(len(joints), sum("mesh" in node for node in gltf.get("nodes", ())))


def _fbx(path: Path) -> Contents:
    parser = importlib.import_module("io_scene_fbx.parse_fbx")  # of the add-on that has just written it
    [objects] = (each for each in parser.parse(str(path))[0].elems if each.id == b"Objects")
    kinds = [each.props[2] for each in objects.elems if each.id == b"Model"]
    return Contents(kinds.count(b"LimbNode"), kinds.count(b"Mesh"))


def _usd(path: Path) -> Contents:
    before = set(bpy.data.objects)
    with _discarding_new_data():
        if bpy.ops.wm.usd_import(filepath=str(path), set_frame_range=False, import_materials=False) != {"FINISHED"}:
            raise ValueError("it is no USD file")
        return Contents.of(set(bpy.data.objects) - before)


@contextmanager
def _discarding_new_data() -> Iterator[None]:
    before = set(_all_data())
    try:
        yield
    finally:
        bpy.data.batch_remove(
            [block for block in _all_data() if block not in before and not isinstance(block, bpy.types.Key)]
        )


def _all_data() -> Iterator[Any]:
    for kind in (each.identifier for each in bpy.data.bl_rna.properties if each.type == "COLLECTION"):
        yield from getattr(bpy.data, kind)
