"""Objects in a fighter's hand."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...backend.world.body.performers.weapons import blade_line
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from .body_meshes import WEAPON_JOINTS
from .loose import followers
from .meshes import read_mesh
from .rigs import BODY_OF, BUILT_AT, MARKER

WEAPON = "marionette_weapon"  # on an object that was attached as a weapon
IN_BOW_HAND = "marionette_in_bow_hand"  # on such an object, while the animator's rig has it in the left hand
STAND_IN = "marionette_stand_in"  # on the weapon that is generated for the animator's rig: what it was made from
SHIELD = "marionette_shield"  # on an object that was attached as a shield
SHIELD_STAND_IN = "marionette_shield_stand_in"  # on a shield that is generated: what it was made from
TURNED_ROUND = Matrix.Diagonal((-1, 1, -1, 1))  # from how a weapon lies in the right fist to the left, and back
_BASE, _TIP = WEAPON_JOINTS
_FIST = "fist.R"
_MASK = "Without Weapon"


def on_generated(rig: Any) -> list[Any]:
    """The animator's objects on a generated armature's weapon."""
    children = (item for item in rig.children if BODY_OF not in item and item.parent_type == "BONE")
    return [item for item in children if WEAPON in item or item.parent_bone in (_BASE, _TIP)]


def in_bow_hand(rig: Any) -> list[Any]:
    """The objects that were attached as a weapon, and that the animator's rig holds as a bow."""
    return [item for item in rig.children if WEAPON in item and item.get(IN_BOW_HAND)]


def from_grip(item: Any) -> Matrix:
    """Where an object on a generated armature lies at rest: from the grip, in metres for a fighter of size 1."""
    return _grip(item.parent).inverted() @ at_rest(item)


def at_rest(item: Any) -> Matrix:
    """Where a child of a bone lies at rest, in its armature's own space."""
    return _tail(item.parent, item.parent_bone) @ item.matrix_parent_inverse @ item.matrix_basis


def can_be_held(item: Any) -> bool:
    """Whether it is an object of the animator's own, and neither an armature nor skinned to one."""
    if item is None or item.type == "ARMATURE":
        return False
    is_ours = any(mark in item for mark in (BODY_OF, MARKER, STAND_IN, SHIELD_STAND_IN))
    return not (is_ours or item.find_armature())


def is_of_shield(item: Any) -> bool:
    """Whether it, or one of its parents, is a fighter's shield."""
    return bool(item) and (SHIELD in item or SHIELD_STAND_IN in item or is_of_shield(item.parent))


def put_in_generated(item: Any, rig: Any, place: Matrix) -> None:
    """`place` is as from `from_grip`."""
    bone = _BASE if _BASE in rig.data.bones else _FIST
    hang(item, rig, bone, _grip(rig) @ place)


def hang(item: Any, rig: Any, bone: str, place: Matrix) -> None:
    """Makes it an ordinary child of the bone. `place` is at rest, in the armature's own space."""
    followers.release(item)
    item.parent, item.parent_type, item.parent_bone = rig, "BONE", bone
    item.matrix_parent_inverse, item.matrix_basis = Matrix(), _tail(rig, bone).inverted() @ place


def unhang(item: Any, mark: str) -> None:
    """It stays in the scene, where it is, and loses the `mark` of what it was attached as."""
    world = item.matrix_world.copy()
    followers.release(item)
    item.parent = None
    item.matrix_world = world
    del item[mark]


def move_to_bone(item: Any, bone: str) -> None:
    """Of the same armature. It keeps its place at rest, and its own transform and keys."""
    if bone != item.parent_bone:
        between = _tail(item.parent, bone).inverted() @ _tail(item.parent, item.parent_bone)
        item.parent_bone, item.matrix_parent_inverse = bone, between @ item.matrix_parent_inverse


@contextmanager
def carried_along(rig: Any) -> Iterator[None]:
    """While a generated armature is laid out anew, its children keep their places on it and grow with it.

    Only their parent inverses change, so their own transforms and keys stay as the animator set them.
    """
    children = [item for item in rig.children if BODY_OF not in item]
    before = {item: _anchor(item) for item in children}
    yield
    for item, anchor in before.items():
        item.matrix_parent_inverse = _anchor(item) @ anchor.inverted() @ item.matrix_parent_inverse


def _anchor(item: Any) -> Matrix:
    """The frame in which a child of a generated armature stays put, seen from where Blender hangs it."""
    rig = item.parent
    if item.parent_bone in rig.data.bones and item in on_generated(rig):
        return _tail(rig, item.parent_bone).inverted() @ _grip(rig)
    return Matrix.Scale(rig.get(BUILT_AT, 1.0), 4)


def show_generated_weapon(rig: Any) -> None:
    """The generated body keeps its own weapon unless it holds one of the animator's."""
    replaced = any(not item.hide_render for item in on_generated(rig))
    for mesh in (item for item in rig.children if BODY_OF in item and _BASE in item.vertex_groups):
        if replaced and _MASK not in mesh.modifiers:
            mask = mesh.modifiers.new(_MASK, "MASK")
            mask.vertex_group, mask.invert_vertex_group = _BASE, True
        elif not replaced and _MASK in mesh.modifiers:
            mesh.modifiers.remove(mesh.modifiers[_MASK])


def meshes_of(item: Any) -> list[Any]:
    return [each for each in (item, *item.children_recursive) if each.type == "MESH" and not each.hide_render]


def surface_of(item: Any) -> tuple[Array, Array]:
    """The points and the triangles of an object with its children, in its own space."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    points = [np.zeros((0, 3))]
    triangles = [np.zeros((0, 3), int)]
    for each in meshes_of(item):
        vertices, faces = read_mesh(each.evaluated_get(depsgraph))
        into_item = Matrix()
        link = each
        while link != item:
            into_item = link.matrix_parent_inverse @ link.matrix_basis @ into_item
            link = link.parent
        triangles.append(faces + sum(map(len, points)))
        points.append(moved(vertices, into_item))
    return np.concatenate(points), np.concatenate(triangles)


def moved(points: Array, matrix: Any) -> Array:
    return points @ np.array(matrix)[:3, :3].T + np.array(matrix)[:3, 3]


def _tail(rig: Any, name: str) -> Matrix:
    bone = rig.data.bones[name]
    return bone.matrix_local @ Matrix.Translation((0, bone.length, 0))


def _grip(rig: Any) -> Matrix:
    """From how a weapon lies in the right fist, to the armature's own space at rest."""
    bones = rig.data.bones
    if base := bones.get(_BASE):
        ways = np.diff([bone.head_local for bone in (base.parent, base, bones[_TIP])], axis=0)
        along = Vector(axes.to_blender(blade_line(*axes.to_state(ways))))
        place = base.head_local - along * (base.head_local - base.parent.head_local).dot(along)
    else:
        place = bones[_FIST].head_local
    grip = Matrix.Translation(place) @ Matrix.Scale(rig.get(BUILT_AT, 1.0), 4)
    return grip @ TURNED_ROUND if place.x > 0 else grip  # a bow is in the left hand
