"""Puts the textures of what is exported into files, wherever Blender has them: on disk, packed, or only in memory."""

import hashlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .reading_back import fail, last_words
from .temporary import Temporary

_TILE = "<UDIM>"  # stands for a tile's number in a path


def texture_nodes(scene: Any, holds_tiles: bool, warn: Callable[[str], None]) -> list[Any]:
    """The image nodes of its objects' materials that have a picture."""
    materials = dict.fromkeys(slot.material for item in scene.objects for slot in item.material_slots if slot.material)
    nodes = []
    for node in dict.fromkeys(node for material in materials for node in _image_nodes(material.node_tree)):
        image = node.image
        if image.source == "TILED" and not holds_tiles:
            warn(f"the texture {image.name!r} is left out, because it has UDIM tiles; export as glTF")
        elif image.packed_file or _is_in_memory(image) or all(path.is_file() for path in _paths(image).values()):
            nodes.append(node)
        else:
            warn(f"the texture {image.name!r} is left out, because {image.filepath} is missing; find it first")
    return nodes


def use_copies(nodes: list[Any], folder: Path, kept: Temporary) -> None:
    """Each copy is named after its contents, so that it never replaces another picture that is in the folder."""
    copies = {image: _copy(image, folder, kept) for image in dict.fromkeys(node.image for node in nodes)}
    for node in nodes:
        kept.change(node, "image", copies[node.image])


def _image_nodes(tree: Any) -> Iterator[Any]:
    for node in tree.nodes if tree else ():
        if node.type == "GROUP":
            yield from _image_nodes(node.node_tree)
        elif node.type == "TEX_IMAGE" and node.image and any(output.is_linked for output in node.outputs):
            yield node


def _is_in_memory(image: Any) -> bool:
    return image.source == "GENERATED" or (image.is_dirty and image.source != "TILED")


def _paths(image: Any) -> dict[int, Path]:
    path = bpy.path.abspath(image.filepath, library=image.library)
    return {tile.number: Path(path.replace(_TILE, str(tile.number))) for tile in image.tiles}


def _copy(image: Any, folder: Path, kept: Temporary) -> Any:
    folder.mkdir(exist_ok=True)
    if _is_in_memory(image):
        suffix = ".exr" if image.is_float else ".png"
        tiles = {image.tiles[0].number: _encoded(image, folder / f"unsaved{suffix}", kept)}
    else:
        suffix = Path(image.filepath).suffix or f".{image.file_format.lower()}"
        packed = {each.tile_number: each.packed_file.data for each in image.packed_files}
        tiles = packed or {number: path.read_bytes() for number, path in _paths(image).items()}
    stem = re.sub(r"[^\w-]+", "_", image.name.removesuffix(suffix))[:40]
    digest = hashlib.sha256(b"".join(tiles.values())).hexdigest()[:8]
    name = f"{stem}_{digest}{f'.{_TILE}' * (image.source == 'TILED')}{suffix}"
    files = [folder / name.replace(_TILE, str(number)) for number in tiles]
    for file, data in zip(files, tiles.values(), strict=True):
        file.write_bytes(data)
    copy = kept.own(bpy.data.images.load(str(files[0])))
    if image.source == "TILED":
        copy.source = "TILED"
        # From 4.5, the USD exporter writes a tiled image's path as it finds it, without making it relative.
        copy.filepath_raw = f"./{folder.name}/{name}" if bpy.app.version >= (4, 5) else str(folder / name)
    copy.alpha_mode = image.alpha_mode
    if image.colorspace_settings.name:  # an image that Blender has not yet read has none
        copy.colorspace_settings.name = image.colorspace_settings.name
    return copy


def _encoded(image: Any, path: Path, kept: Temporary) -> bytes:
    """Through a second image, since saving the user's would mark their painting as saved."""
    twin = kept.own(bpy.data.images.new("Marionette Export", *image.size, alpha=True, float_buffer=image.is_float))
    pixels = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(pixels)
    twin.pixels.foreach_set(pixels)
    twin.file_format = "OPEN_EXR" if image.is_float else "PNG"
    try:
        twin.save(filepath=str(path))
    except RuntimeError as error:
        fail(path, last_words(error))
    data = path.read_bytes()
    path.unlink()
    return data
