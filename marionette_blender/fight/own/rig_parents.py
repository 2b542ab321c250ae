"""Frees the animator's rig from parents and constraints that would move it as a whole, and ties it on again."""

from typing import Any

import bpy
from mathutils import Matrix

_TIES = "marionette_ties"  # on an object that was freed: its parent, and its constraints
_MOVING_PARENTS = ("ARMATURE", "CURVE")  # a bone or a path can carry a child with no keys on the parent itself


def free(target: Any) -> None:
    """It stays where it is now. Its skins hang on it meanwhile, so that they move and grow with it alone."""
    bpy.context.view_layer.update()
    world, skins = target.matrix_world.copy(), _loose_skins(target)
    for item in skins:
        carried = item.matrix_world @ item.matrix_basis.inverted_safe()
        _record(item, Matrix(), [])
        item.parent, item.parent_type = target, "OBJECT"
        item.matrix_parent_inverse = world.inverted_safe() @ carried
    constraints = [each for each in target.constraints if not each.mute]
    if constraints or any(map(_can_move, _ancestors(target))):
        _record(target, world @ target.matrix_basis.inverted_safe(), constraints)
        for constraint in constraints:
            constraint.mute = True
        target.parent, target.matrix_basis = None, world


def tie_again(target: Any) -> None:
    """What the animator has moved or scaled it by in the meantime stays, and so does a parent that they gave it."""
    for skin in (item for item in target.children if _TIES in item):
        _restore_parent(skin)
        del skin[_TIES]
    if (ties := target.get(_TIES)) is None:
        return
    if target.parent is None:
        _restore_parent(target)
        target.matrix_basis = _matrix(ties["carried"]).inverted_safe() @ target.matrix_basis
    for constraint in (each for each in target.constraints if each.name in ties["constraints"]):
        constraint.mute = False
    del target[_TIES]


def _restore_parent(item: Any) -> None:
    ties = item[_TIES]
    item.parent = ties.get("parent")
    if item.parent:
        item.parent_type, item.parent_bone = ties["type"], ties["bone"]
    item.matrix_parent_inverse = _matrix(ties["inverse"])


def _record(item: Any, carried: Matrix, constraints: list[Any]) -> None:
    """`carried` is what its parents and constraints do to it now."""
    item[_TIES] = {
        "type": item.parent_type,
        "bone": item.parent_bone,
        "inverse": [value for row in item.matrix_parent_inverse for value in row],
        "carried": [value for row in carried for value in row],
        "constraints": {each.name: True for each in constraints},
        **({"parent": item.parent} if item.parent else {}),
    }


def _loose_skins(target: Any) -> list[Any]:
    """The meshes that it deforms and that do not hang on it."""
    skins = (item for item in bpy.data.objects if item.type == "MESH" and item.find_armature() == target)
    return [item for item in skins if not (item.library or target in _ancestors(item) or item in _ancestors(target))]


def _ancestors(item: Any) -> list[Any]:
    return [item.parent, *_ancestors(item.parent)] if item.parent else []


def _can_move(parent: Any) -> bool:
    return bool(parent.animation_data or parent.constraints or parent.rigid_body or parent.type in _MOVING_PARENTS)


def _matrix(values: Any) -> Matrix:
    return Matrix([values[row : row + 4] for row in range(0, 16, 4)])
