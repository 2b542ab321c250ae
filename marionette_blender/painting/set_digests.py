"""A digest of the props, materials and corrections that a painter sees. It is the same on every frame.

So a property that is keyed or driven counts by its curves, and any other by its value.
"""

import hashlib
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from ..data import baking, edits
from ..data.curves import curves_of, signature_of
from ..data.rigs import BUILT_AT, MARKER
from ..fight.ground import geometry_edits
from .materials import base_colour, image_state

_UNPAINTED = ("CAMERA", "SPEAKER", "LIGHT_PROBE")  # types of object
_PLACING = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")
_SHOWING = ("hide_render", "hide_viewport", "display_type")
_OF_THE_INTERFACE = {"name", "show_expanded", "is_active", "active", "show_in_editmode", "show_on_cage"}
_last: dict[tuple[int, int], bytes] = {}  # at most one, by its scene and the count of edits
_meshes: dict[int, tuple[Any, bytes]] = {}  # by an object's session_uid, each with the edit that it was taken after


def set_digest(scene: Any) -> bytes:
    key = scene.session_uid, edits.without_frames()
    if key not in _last:
        described = sorted(repr(list(_describe(item))) for item in _painted_objects(scene))
        _last.clear()
        _last[key] = hashlib.sha256("".join(described).encode()).digest()
    return _last[key]


def forget() -> None:
    _last.clear()
    _meshes.clear()


def _painted_objects(scene: Any) -> set[Any]:
    """With those of the collections that they instance."""
    waiting = [item for item in scene.objects if item.visible_get() or item.animation_data]
    found: set[Any] = set()
    while waiting:
        item = waiting.pop()
        if item not in found and item.type not in _UNPAINTED and MARKER not in item:
            found.add(item)
            waiting += item.instance_collection.all_objects if item.instance_collection else ()
    return found


def _describe(item: Any) -> Iterator[Any]:
    yield from _keys_of(item)
    if BUILT_AT in item:
        return  # the take places a generated armature, and that counts frame by frame
    yield item.parent_bone, np.array(item.matrix_parent_inverse).tolist()
    is_placed_by_take = not item.pose and baking.take_player(item)  # an arrow, or the empty that a loose thing follows
    yield from _unkeyed(item, _SHOWING if is_placed_by_take else (*_PLACING, *_SHOWING))
    for each in (*item.modifiers, *item.constraints):
        yield from _unkeyed(each, _settings_of(each))
    if item.type == "MESH":
        yield _mesh_digest(item)
        yield from _shape_keys(item.data.shape_keys)
    elif item.type == "LIGHT":
        yield from (*_unkeyed(item.data, ("type", "energy")), *_keys_of(item.data))
    for material in filter(None, (slot.material for slot in item.material_slots)):
        yield from _material(material)


def _shape_keys(keys: Any) -> Iterator[Any]:
    for block in keys.key_blocks if keys else ():
        yield from _unkeyed(block, ("value", "mute"))
    yield from _keys_of(keys)


def _material(material: Any) -> Iterator[Any]:
    keys = [*_keys_of(material), *_keys_of(material.node_tree)]
    base = base_colour(material)
    if base and base.image:
        yield image_state(base.image)
    if not keys:
        yield base and {name: value for name, value in vars(base).items() if name != "image"}
        return
    yield from (*keys, *_unkeyed(material, ("diffuse_color",)))
    for node in material.node_tree.nodes if material.node_tree else ():
        for socket in (each for each in (*node.inputs, *node.outputs) if hasattr(each, "default_value")):
            yield socket.is_linked, *_unkeyed(socket, ("default_value",))


def _mesh_digest(item: Any) -> bytes:
    state = geometry_edits(item), item.data.session_uid
    if _meshes.get(item.session_uid, (None,))[0] != state:
        mesh, digest = item.data, hashlib.sha256()
        columns = [(mesh.vertices, "co", 3), (mesh.polygons, "material_index", 1)]
        columns += [(layer.uv, "vector", 2) for layer in mesh.uv_layers]
        columns += [(layer.data, "color", 4) for layer in mesh.color_attributes]
        for items, name, width in columns:
            values = np.empty(len(items) * width, np.float32)
            items.foreach_get(name, values)
            digest.update(values.tobytes())
        _meshes[item.session_uid] = state, digest.digest()
    return _meshes[item.session_uid][1]


def _players(block: Any) -> list[Any]:
    return baking.correctors(block) if block and block.animation_data else []


def _keys_of(block: Any) -> Iterator[Any]:
    for player in _players(block):
        yield getattr(player, "frame_start", None), signature_of(player)
    for curve in block.animation_data.drivers if block and block.animation_data else ():
        yield curve.data_path, curve.driver.expression


def _unkeyed(owner: Any, names: tuple[str, ...]) -> Iterator[Any]:
    """The values of those of its properties that have no curve."""
    block = owner.id_data
    curves = [curve for player in _players(block) for curve in curves_of(player)]
    curves += block.animation_data.drivers if block.animation_data else ()
    animated = {curve.data_path for curve in curves}
    for name in names:
        if not (animated and owner.path_from_id(name) in animated):
            value = getattr(owner, name)
            yield value.name if isinstance(value, bpy.types.ID) else np.array(value).tolist()


def _settings_of(owner: Any) -> tuple[str, ...]:
    """Of a modifier or a constraint."""
    kinds = owner.bl_rna.properties.items()
    plain = (name for name, kind in kinds if kind.type in ("BOOLEAN", "INT", "FLOAT") and not kind.is_readonly)
    return tuple(name for name in plain if name not in _OF_THE_INTERFACE)
