"""The skinned mesh of a generated body, which follows its fighter's changes and keeps the animator's edits.

A mesh has two parts, the flesh and the weapon. A change of size scales both. When a part must make way for one of
another shape, it goes on its object's shelf if it has been edited, and comes back when that shape is wanted again.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

import bpy  # isort: skip  (bmesh can only be imported after it)
import bmesh
import numpy as np
from mathutils import Matrix

from ...backend.world.body.bodies import Body
from ...backend.world.body.body_mesh import build_mesh
from ...backend.world.body.performers.shields import without_shield
from ...backend.world.body.skeleton import Skeleton
from .meshes import new_body_mesh

WEAPON_JOINTS = ("weapon_base", "weapon_tip")
_BUILD = "marionette_build"  # on a mesh: its Build, as JSON
_AS_GENERATED = "marionette_generated"  # on a mesh: a digest of it before any edit
_MATERIALS = "marionette_materials"  # on a mesh: the names of the materials that it was generated with
_SHELF = "marionette_shelf"  # on the object: the edited meshes that are not in use, by number
_SAME_PLACE = 1e-4  # metres, for a fighter of size 1
Joints = dict[str, list[float]]


@dataclass(frozen=True)
class Build:
    """What a mesh was made for. The joints are at rest, for a fighter of size 1, in the state's axes."""

    size: float
    flesh: Joints
    weapon: Joints

    @classmethod
    def from_joints(cls, joints: Mapping[str, Any], size: float) -> "Build":
        scaled = {name: (np.array(place) / size).tolist() for name, place in joints.items()}
        flesh = {name: place for name, place in scaled.items() if name not in WEAPON_JOINTS}
        weapon = {name: place for name, place in scaled.items() if name in WEAPON_JOINTS}
        return cls(size, flesh, weapon)

    @classmethod
    def of(cls, body: Body) -> "Build":
        return cls.from_joints(dict(zip(body.skeleton.names, body.skeleton.rest, strict=True)), body.scale)


def generate(name: str, body: Body) -> Any:
    mesh = _skinned_mesh(name, without_shield(body.skeleton))  # which is an object of its own
    mesh[_MATERIALS] = mesh.materials.keys()
    mesh[_AS_GENERATED] = _digest(mesh)
    _record(mesh, Build.of(body))
    return mesh


def refit(item: Any, body: Body, present: Build) -> None:
    """Make the object's mesh suit `body`. `present` is what it suits now, in case the mesh itself does not say."""
    if _BUILD not in item.data:
        _record(item.data, present)
    wanted = Build.of(body)
    if not (_is_edited(item.data) and _is_alike(_build_of(item.data).flesh, wanted.flesh)):
        _change_flesh(item, body)
    _resize(item.data, wanted.size)
    if not _is_alike(_build_of(item.data).weapon, wanted.weapon):
        _change_weapon(item, body)


def has_edits(item: Any) -> bool:
    return bool(_shelf_of(item)) or _is_edited(item.data)


def _change_flesh(item: Any, body: Body) -> None:
    old, name = item.data, item.data.name
    item.data = _take_from_shelf(item, "flesh", Build.of(body)) or _generated_like(old, body)
    if _is_edited(old):
        old.name = f"{name} Shelved"
        _set_shelf(item, [*_shelf_of(item), old])
    elif not old.users:
        bpy.data.meshes.remove(old)
    item.data.name = name


def _generated_like(old: Any, body: Body) -> Any:
    """A new mesh, with the materials that the animator has put in place of the same generated ones."""
    mesh = generate(old.name, body)
    chosen = dict(zip(old.get(_MATERIALS, ()), old.materials, strict=False))
    for slot, name in enumerate(mesh[_MATERIALS]):
        mesh.materials[slot] = chosen.get(name, mesh.materials[slot])
    if not _is_edited(old):
        mesh[_AS_GENERATED] = _digest(mesh)
    return mesh


def _change_weapon(item: Any, body: Body) -> None:
    """Only an edited mesh gets here. Its weapon may hold some of the edits, so that is shelved."""
    mesh, wanted = item.data, Build.of(body)
    build = _build_of(mesh)
    if build.weapon:
        old = mesh.copy()
        old.name = f"{mesh.name} Weapon"
        _delete_part(old, weapon=False)
        _record(old, replace(build, flesh={}))
        _set_shelf(item, [*_shelf_of(item), old])
        _delete_part(mesh, weapon=True)
    if wanted.weapon:
        new = _take_from_shelf(item, "weapon", wanted) or _generated_weapon(body)
        _resize(new, wanted.size)
        _join(mesh, new)
    _record(mesh, replace(build, weapon=wanted.weapon))


def _generated_weapon(body: Body) -> Any:
    skeleton = body.skeleton
    shapes = tuple(shape for shape in skeleton.shapes if skeleton.names[shape.joint] in WEAPON_JOINTS)
    mesh = _skinned_mesh("Weapon", replace(skeleton, shapes=shapes))
    _record(mesh, replace(Build.of(body), flesh={}))
    return mesh


def _skinned_mesh(name: str, skeleton: Skeleton) -> Any:
    surface = build_mesh(skeleton)
    mesh = new_body_mesh(name, surface)
    bones, weights = surface.influences
    with _object_for(mesh) as holder:
        for joint in np.unique(bones[weights > 0]):
            group = holder.vertex_groups.new(name=skeleton.names[joint])
            own = (bones == joint) & (weights > 0)
            for weight in np.unique(weights[own]):
                vertices = np.flatnonzero((own & (weights == weight)).any(1))
                group.add(vertices.tolist(), float(weight), "REPLACE")
    return mesh


def _resize(mesh: Any, size: float) -> None:
    build = _build_of(mesh)
    if build.size != size:
        mesh.transform(Matrix.Scale(size / build.size, 4), shape_keys=True)
        mesh.update()
        _record(mesh, replace(build, size=size))


def _delete_part(mesh: Any, weapon: bool) -> None:
    with _object_for(mesh) as holder:
        groups = [group.index for group in holder.vertex_groups if group.name in WEAPON_JOINTS]
    editable = bmesh.new()
    editable.from_mesh(mesh)
    weights = editable.verts.layers.deform.verify()

    def is_of_weapon(vertex: Any) -> bool:
        return sum(vertex[weights].get(group, 0.0) for group in groups) > 0.5

    bmesh.ops.delete(editable, geom=[vertex for vertex in editable.verts if is_of_weapon(vertex) == weapon])
    editable.to_mesh(mesh)
    editable.free()


def _join(mesh: Any, other: Any) -> None:
    """Adds the other mesh to the first, and deletes it. Blender matches their groups, materials and shape keys."""
    with _object_for(mesh) as target:
        added = bpy.data.objects.new(other.name, other)
        bpy.context.scene.collection.objects.link(added)
        with bpy.context.temp_override(active_object=target, selected_editable_objects=[target, added]):
            bpy.ops.object.join()
    bpy.data.meshes.remove(other)


@contextmanager
def _object_for(mesh: Any) -> Iterator[Any]:
    """An object of its own for a moment, since Blender reaches vertex groups only through one."""
    holder = bpy.data.objects.new("Marionette", mesh)
    bpy.context.scene.collection.objects.link(holder)
    try:
        yield holder
    finally:
        bpy.data.objects.remove(holder)


def _take_from_shelf(item: Any, part: str, wanted: Build) -> Any:
    """The shelved mesh whose "flesh" or "weapon" is the wanted one, if any. A weapon must be on its own."""
    shelf = _shelf_of(item)
    for mesh in shelf:
        build = _build_of(mesh)
        is_that_part = bool(build.flesh) == (part == "flesh")
        if is_that_part and _is_alike(getattr(build, part), getattr(wanted, part)):
            _set_shelf(item, [each for each in shelf if each != mesh])
            return mesh
    return None


def _shelf_of(item: Any) -> list[Any]:
    return [mesh for mesh in item.get(_SHELF, {}).values() if mesh]


def _set_shelf(item: Any, meshes: Sequence[Any]) -> None:
    item[_SHELF] = {str(number): mesh for number, mesh in enumerate(meshes)}


def _is_alike(one: Joints, other: Joints) -> bool:
    return one.keys() == other.keys() and all(np.allclose(one[name], other[name], atol=_SAME_PLACE) for name in one)


def _build_of(mesh: Any) -> Build:
    return Build(**json.loads(mesh[_BUILD]))


def _record(mesh: Any, build: Build) -> None:
    mesh[_BUILD] = json.dumps(asdict(build))


def _is_edited(mesh: Any) -> bool:
    return mesh.get(_AS_GENERATED) != _digest(mesh)


def _digest(mesh: Any) -> str:
    """Differs after any edit, but not after a change of selection."""
    digest = hashlib.sha256()
    columns = (
        (mesh.vertices, "co", 3),
        (mesh.loops, "vertex_index", 1),
        (mesh.polygons, "material_index", 1),
        (mesh.polygons, "use_smooth", 1),
        (mesh.edges, "use_seam", 1),
    )
    for items, name, width in columns:
        values = np.empty(len(items) * width, np.float32)
        items.foreach_get(name, values)
        digest.update(values.tobytes())
    weights = [(each.group, each.weight) for vertex in mesh.vertices for each in vertex.groups]
    layers = sorted(name for name in mesh.attributes.keys() if not name.startswith("."))  # noqa: SIM118
    properties = sorted(set(mesh.keys()) - {_BUILD, _AS_GENERATED, _MATERIALS})
    additions = bool(mesh.shape_keys), bool(mesh.animation_data), mesh.has_custom_normals
    materials = [material and material.name for material in mesh.materials]
    digest.update(repr((weights, layers, properties, additions, materials)).encode())
    return digest.hexdigest()[:16]
