"""Objects as plain meshes: modifiers applied, shape keys kept, and instances made real."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...backend.world.geometry.arrays import Array
from .temporary import Temporary

_PLACE = "marionette_place"  # an attribute: where an instance is
_MIRROR = np.diag([-1.0, 1.0, 1.0, 1.0])
_NO_SURFACE = {"CURVES": "hair curves", "POINTCLOUD": "points", "VOLUME": "a volume", "GREASEPENCIL": "Grease Pencil"}


def own_surface(item: Any, kept: Temporary, warn: Callable[[str], None]) -> Any:
    """A new object with a mesh object's own faces, in that object's space. None if it has none."""
    keys = item.data.shape_keys if item.type == "MESH" else None
    if keys and keys.use_relative and len(keys.key_blocks) > 1:
        twin = _with_shape_keys(item, kept, warn)
    else:
        twin = _evaluated(item, kept) if item.type == "MESH" else None
    return twin if twin and twin.data.polygons else None


def instanced_surfaces(items: Sequence[Any], kept: Temporary, warn: Callable[[str], None]) -> dict[Any, list[Any]]:
    """By item, a new object for each mesh that it instances, with all of those instances, in the item's space.

    Blender lists the surface of a curve or a text as an instance too.
    """
    wanted, meshes, places = set(items), {}, defaultdict(list)
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        shown = instance.object
        owner = (instance.parent if instance.is_instance else shown).original
        if owner in wanted and instance.is_instance and shown.type == "MESH" and shown.data.polygons:
            key = shown.data.as_pointer(), *(slot.name for slot in shown.material_slots)
            if key not in meshes:
                meshes[key] = _dressed(kept.own(bpy.data.meshes.new_from_object(shown)), shown), shown.original.name
            place = instance.parent.matrix_world.inverted_safe() @ instance.matrix_world
            places[owner, key, place.is_negative].append(place)
    found: dict[Any, list[Any]] = {item: [] for item in items}
    for (owner, key, _), matrices in places.items():
        mesh, source = meshes[key]
        name = source if source == owner.name else f"{owner.name} {source}"
        name += " Instances" * (source == owner.name and owner.type == "MESH")
        found[owner].append(_object(_joined(mesh, matrices, kept), name, name, kept))
    for item in (item for item in items if item.type in _NO_SURFACE and not found[item]):
        warn(f"{item.name!r} is left out, because it is {_NO_SURFACE[item.type]}; convert it to a mesh")
    return found


def transform(mesh: Any, matrix: Array | Matrix) -> None:
    """Its faces still point outwards after a mirroring."""
    matrix = Matrix(np.array(matrix).tolist())
    mesh.transform(matrix, shape_keys=True)
    if matrix.determinant() < 0:
        mesh.flip_normals()
    mesh.update()


def positions(mesh: Any) -> Array:
    points = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.vertices.foreach_get("co", points.ravel())
    return points


def _evaluated(item: Any, kept: Temporary, named_after: Any = None) -> Any:
    depsgraph, original = bpy.context.evaluated_depsgraph_get(), named_after or item
    shown = item.evaluated_get(depsgraph)
    mesh = bpy.data.meshes.new_from_object(shown, preserve_all_data_layers=True, depsgraph=depsgraph)
    twin = _object(_dressed(mesh, shown), original.name, original.data.name, kept)
    twin.shape_key_clear()
    return twin


def _with_shape_keys(item: Any, kept: Temporary, warn: Callable[[str], None]) -> Any:
    """Blender cannot apply modifiers to a mesh that has shape keys, so each key goes through them by itself."""
    model = kept.own(item.copy())
    model.data = kept.own(item.data.copy())
    model.data.shape_keys.animation_data_clear()
    model.hide_viewport = model.show_only_shape_key = False
    bpy.context.scene.collection.objects.link(model)
    try:
        if (shapes := _shapes(model)) is None:
            warn(f"{item.name!r} goes out without its modifiers, which give each shape key other vertices")
            model.modifiers.clear()
            shapes = _shapes(model) or []
        twin = _evaluated(model, kept, item)
    finally:
        bpy.context.scene.collection.objects.unlink(model)
    for key, shape in zip(item.data.shape_keys.key_blocks, shapes, strict=True):
        made = twin.shape_key_add(name=key.name, from_mix=False)
        made.data.foreach_set("co", shape.ravel())
        made.slider_min, made.slider_max = min(key.slider_min, 0.0), max(key.slider_max, 1.0)
    return twin


def _shapes(model: Any) -> list[Array] | None:
    """The evaluated vertices with each shape key at 1, the first being the basis. None unless they correspond."""
    keys, shapes = model.data.shape_keys.key_blocks, []
    for key in keys:
        key.mute, key.slider_min = False, -1.0
        key.slider_max, key.value = 1.0, 0.0
    for key in keys:
        key.value = 1.0
        shapes.append(positions(model.evaluated_get(bpy.context.evaluated_depsgraph_get()).data))
        key.value = 0.0
    return shapes if len({len(shape) for shape in shapes}) == 1 else None


def _dressed(mesh: Any, shown: Any) -> Any:
    """A material may be the object's and not the mesh's."""
    for number, slot in enumerate(shown.material_slots[: len(mesh.materials)]):
        mesh.materials[number] = slot.material and slot.material.original
    return mesh


def _joined(mesh: Any, matrices: list[Matrix], kept: Temporary) -> Any:
    """One mesh with a copy at each place. Geometry Nodes makes it, since that keeps every attribute.

    Either all of the places are mirrored, or none is.
    """
    if len(matrices) == 1:
        transform(single := kept.own(mesh.copy()), matrices[0])
        return single
    places = np.array(matrices)
    model = kept.own(bpy.data.objects.new("Marionette Export", kept.own(mesh.copy())))
    if np.linalg.det(places[0]) < 0:
        transform(model.data, _MIRROR)
        places = places @ _MIRROR
    points = kept.own(bpy.data.objects.new("Marionette Export", kept.own(bpy.data.meshes.new("Marionette Export"))))
    points.data.vertices.add(len(places))
    columns = places.swapaxes(1, 2).astype(np.float32).ravel()
    points.data.attributes.new(_PLACE, "FLOAT4X4", "POINT").data.foreach_set("value", columns)
    points.modifiers.new("Instances", "NODES").node_group = kept.own(_realizer(model))
    bpy.context.scene.collection.objects.link(points)
    try:
        joined = bpy.data.meshes.new_from_object(points.evaluated_get(bpy.context.evaluated_depsgraph_get()))
    finally:
        bpy.context.scene.collection.objects.unlink(points)
    if _PLACE in joined.attributes:
        joined.attributes.remove(joined.attributes[_PLACE])
    return kept.own(joined)


def _realizer(model: Any) -> Any:
    tree = bpy.data.node_groups.new("Marionette Export", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    steps = ("GeometryNodeInstanceOnPoints", "GeometryNodeSetInstanceTransform", "GeometryNodeRealizeInstances")
    chain = [tree.nodes.new(kind) for kind in ("NodeGroupInput", *steps, "NodeGroupOutput")]
    for before, after in pairwise(chain):
        tree.links.new(before.outputs[0], after.inputs[0])
    source, place = tree.nodes.new("GeometryNodeObjectInfo"), tree.nodes.new("GeometryNodeInputNamedAttribute")
    source.inputs["Object"].default_value = model
    place.data_type, place.inputs["Name"].default_value = "FLOAT4X4", _PLACE
    tree.links.new(source.outputs["Geometry"], chain[1].inputs["Instance"])
    tree.links.new(place.outputs["Attribute"], chain[2].inputs["Transform"])
    return tree


def _object(mesh: Any, name: str, mesh_name: str, kept: Temporary) -> Any:
    return kept.own(bpy.data.objects.new("Marionette Export", kept.own(mesh, mesh_name)), name)
