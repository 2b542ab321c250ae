"""A material's base colour, as far as a painter can use it: a colour, times a picture, times a colour attribute."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...backend.world.geometry.arrays import Array

_PLAIN = (0.8, 0.8, 0.8)  # of a face without a material, as Blender renders it
_TEXTURE_SIDE = 1024  # pixels, at most
_COLOUR_INPUTS = ("Base Color", "Color")
_WHITE = np.full((1, 1, 4), 255, np.uint8)
_textures: dict[tuple[Any, ...], Array] = {}


@dataclass(frozen=True)
class BaseColour:
    colour: tuple[float, ...] = (1.0, 1.0, 1.0)  # linear
    image: Any = None
    uv_map: str | None = ""  # empty for the one that renders use; None if the image is laid on in another way
    uv_scale: tuple[float, ...] = (1.0, 1.0)
    uv_shift: tuple[float, ...] = (0.0, 0.0)
    attribute: str | None = None  # empty for the one that renders use
    has_holes: bool = False


def base_colour(material: Any) -> BaseColour | None:
    """None for one that has no surface, such as fog, or that is more than half transparent."""
    if material is None:
        return BaseColour(_PLAIN)
    plain = BaseColour(tuple(material.diffuse_color[:3]))
    tree = material.node_tree if bpy.app.version >= (5, 0) or material.use_nodes else None
    output = tree and (tree.get_output_node("CYCLES") or tree.get_output_node("EEVEE"))
    if not output:
        return plain
    if not output.inputs["Surface"].is_linked:
        return None
    for node in _upstream(output.inputs["Surface"]):
        if socket := next((each for each in node.inputs if each.name in _COLOUR_INPUTS and each.type == "RGBA"), None):
            alpha = next((each for each in node.inputs if each.name == "Alpha"), None)
            if alpha and not alpha.is_linked and alpha.default_value < 0.5:
                return None
            if node.type != "BSDF_TRANSPARENT":
                return replace(_colour_of(socket) or plain, has_holes=bool(alpha and alpha.is_linked))
    return plain


def is_the_looks(material: Any) -> bool:
    """Whether ground with this material is left to the painter's look: it has none, or the one that we made."""
    return material is None or bool(material.node_tree and {"Pattern", "Haze"} <= set(material.node_tree.nodes.keys()))


def texture_of(base: BaseColour, edits: int) -> Array:
    """See `Faces.texture`. An image that has been painted on is read again whenever `edits` changes."""
    if (image := base.image) is None or not all(image.size):
        return _WHITE  # the picture then shows the rest of the colour, where Blender's would be pink
    state = image_state(image), edits if image.is_dirty else None
    if (key := (image.session_uid, base.has_holes, base.uv_map is None, state)) not in _textures:
        for old in [each for each in _textures if each[:-1] == key[:-1]]:
            del _textures[old]
        _textures[key] = _read(image, base.has_holes, base.uv_map is None)
    return _textures[key]


def image_state(image: Any) -> tuple[Any, ...]:
    """Differs when the image is another, or its file has been written again."""
    file = Path(bpy.path.abspath(image.filepath, library=image.library))
    written = file.stat().st_mtime_ns if not image.packed_file and file.is_file() else None
    return image.name, image.filepath, *image.size, written, image.is_dirty


def forget_textures() -> None:
    _textures.clear()


def _read(image: Any, has_holes: bool, averaged: bool) -> Array:
    pixels = np.empty((image.size[1], image.size[0], image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    stride = -(-max(image.size) // _TEXTURE_SIDE)
    pixels = np.clip(np.nan_to_num(pixels[::stride, ::stride]), 0, 1)
    colours = pixels[..., [0, 1, 2] if image.channels > 2 else [0, 0, 0]] ** (1 / 2.2 if image.is_float else 1)
    alpha = pixels[..., 3:] if has_holes and image.channels == 4 and not averaged else np.ones_like(pixels[..., :1])
    picture = np.concatenate([colours, alpha], axis=-1)
    return (255 * (picture.mean((0, 1), keepdims=True) if averaged else picture)).round().astype(np.uint8)


def _upstream(socket: Any) -> Iterator[Any]:
    """The shaders that feed a socket, nearest first, and those inside groups."""
    for node in (link.from_node for link in socket.links if link.is_valid):
        yield node
        inner = [each for each in node.node_tree.nodes if each.type == "GROUP_OUTPUT"] if _is_group(node) else []
        for each in (each for owner in (*inner, node) for each in owner.inputs if each.type == "SHADER"):
            yield from _upstream(each)


def _is_group(node: Any) -> bool:
    return node.type == "GROUP" and node.node_tree is not None


def _colour_of(socket: Any) -> BaseColour | None:
    """Return the base colour that feeds a socket, or None for one that is made up, such as a noise.

    Nodes that only adjust a colour are passed over.
    """
    if not socket.is_linked or not socket.links[0].is_valid:
        return BaseColour(tuple(socket.default_value[:3])) if hasattr(socket, "default_value") else None
    node = socket.links[0].from_node
    if node.type == "TEX_IMAGE":
        return _laid_on(BaseColour(image=node.image), node.inputs["Vector"])
    if node.type in ("VERTEX_COLOR", "ATTRIBUTE"):
        return BaseColour(attribute=node.layer_name if node.type == "VERTEX_COLOR" else node.attribute_name)
    if node.type == "RGB":
        return BaseColour(tuple(node.outputs[0].default_value[:3]))
    if node.type == "VALTORGB":
        return BaseColour(tuple(np.mean([each.color[:3] for each in node.color_ramp.elements], 0).tolist()))
    inputs = [each for each in node.inputs if each.enabled and each.type == "RGBA"]
    parts = [part for part in map(_colour_of, inputs) if part]
    if len(parts) < 2:
        return parts[0] if parts else None
    one, other = parts[:2]
    factor = next((each for each in node.inputs if each.enabled and each.type == "VALUE"), None)
    share = factor.default_value if factor and not factor.is_linked and node.type in ("MIX", "MIX_RGB") else 0.5
    main = other if other.image and not one.image else one
    attribute = other.attribute if one.attribute is None else one.attribute
    if getattr(node, "blend_type", "") == "MULTIPLY":
        colour = np.multiply(one.colour, 1 + share * (np.array(other.colour) - 1))
        return replace(main, colour=tuple(colour.tolist()), attribute=attribute)
    if main.image or attribute is not None:
        return other if share > 0.5 else one
    return BaseColour(tuple(np.average([one.colour, other.colour], 0, [1 - share, share]).tolist()))


def _laid_on(base: BaseColour, vector: Any) -> BaseColour:
    """Return `base` with the UV map, scale and shift that feed its picture's `vector` socket."""
    if not vector.is_linked:
        return base
    link = vector.links[0]
    node = link.from_node
    if node.type == "MAPPING":
        scale, shift = (tuple(node.inputs[name].default_value[:2]) for name in ("Scale", "Location"))
        return _laid_on(replace(base, uv_scale=scale, uv_shift=shift), node.inputs["Vector"])
    if node.type == "REROUTE":
        return _laid_on(base, node.inputs[0])
    if node.type == "UVMAP":
        return replace(base, uv_map=node.uv_map)
    return replace(base, uv_map="" if link.from_socket.identifier == "UV" else None)
