"""Puts a weapon into a fighter's hand: an object of the animator's, or one that is generated for their rig."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ....backend.errors import MarionetteError
from ....backend.world.body.body_mesh import build_mesh
from ....backend.world.body.performers import weapons
from ....backend.world.body.performers.fitted import Fitted
from ....backend.world.body.performers.handling import bows
from ....backend.world.body.performers.handling.hands import is_left
from ....backend.world.body.performers.packed import digest
from ....backend.world.body.skeleton import Skeleton
from ....backend.world.exchange.retargeting import Retargeter
from ....backend.world.geometry import axes
from ....backend.world.geometry.arrays import Array
from ....backend.world.geometry.rotations import frame_from
from ...data import held, units
from ...data.loose import followers
from ...data.meshes import new_body_mesh
from .rig_reading import world_of
from .rig_sockets import holder_of


def in_fist(scene: Any, skeleton: Skeleton, item: Any, metres: float | None = None) -> Matrix:
    """From the object's own space to metres from the grip, at rest. With `metres`, it is made that long.

    The axis along which it reaches furthest goes along the blade, and the next is its edge.
    """
    scale = np.array(item.matrix_world.to_scale()) * units.metres(scene)
    points = held.surface_of(item)[0]
    points = scale * (points if len(points) else np.array(item.bound_box))
    reach = points[np.abs(points).argmax(0), range(3)]
    longest, widest, _ = np.argsort(-np.abs(reach), kind="stable")
    own = frame_from(np.eye(3)[longest] * (np.sign(reach[longest]) or 1), np.eye(3)[widest])
    wanted = frame_from(weapons.blade_line(*skeleton.offsets[-2:]), -skeleton.offsets[weapons.weapon_arm(skeleton).end])
    scale *= metres / max(np.ptp(points[:, longest]), 1e-9) if metres else 1.0
    return Matrix((axes.to_blender(wanted.T).T @ own.T * scale).tolist()).to_4x4()


def fitted(items: dict[Any, Matrix]) -> Fitted:
    """For objects that lie in the fist as `in_fist` gives it."""
    points, triangles = list[Array](), []
    for item, place in items.items():
        own, faces = held.surface_of(item)
        triangles.append(faces + sum(map(len, points)))
        points.append(axes.to_state(held.moved(own, place)))
    try:
        return weapons.fit_weapon(np.concatenate(points), np.concatenate(triangles))
    except MarionetteError as error:
        raise MarionetteError(f"{next(iter(items)).name!r} cannot be a weapon: {error}") from error


def put_in_hand(scene: Any, item: Any, place: Matrix, skeleton: Skeleton, target: Any, mover: Retargeter) -> None:
    """Of the animator's rig. `place` is as from `in_fist`."""
    hand = weapons.weapon_arm(skeleton).end
    if not can_hold(skeleton, target, mover):
        raise MarionetteError(f"{skeleton.names[hand]} has no bone on {target.name}; choose it in the map")
    holder = holder_of(target, mover.rig.names[mover.bones[hand]])
    held.hang(item, target, holder, grip_on(scene, skeleton, target, mover) @ place)


def put_object_in_hand(
    scene: Any, item: Any, place: Matrix, skeleton: Skeleton, target: Any, mover: Retargeter
) -> None:
    """As `put_in_hand`, for an object of the animator's. `place` is for the right fist, even if it is a bow."""
    is_bow = _is_in_left_hand(skeleton)
    put_in_hand(scene, item, held.TURNED_ROUND @ place if is_bow else place, skeleton, target, mover)
    item.pop(held.IN_BOW_HAND, None)
    if is_bow:
        item[held.IN_BOW_HAND] = True


def change_hands(scene: Any, skeleton: Skeleton, target: Any, mover: Retargeter) -> None:
    """An attached object that has become a bow, or has stopped being one, goes to the other hand."""
    for item in [item for item in target.children if held.WEAPON in item and item.parent_bone in target.data.bones]:
        was_bow = held.IN_BOW_HAND in item
        if was_bow != _is_in_left_hand(skeleton):
            place = grip_on(scene, bows.in_other_hand(skeleton), target, mover).inverted() @ held.at_rest(item)
            put_object_in_hand(scene, item, held.TURNED_ROUND @ place if was_bow else place, skeleton, target, mover)


def _is_in_left_hand(skeleton: Skeleton) -> bool:
    return is_left(skeleton, weapons.weapon_arm(skeleton))


def grip_on(scene: Any, skeleton: Skeleton, target: Any, mover: Retargeter) -> Matrix:
    """From metres from the skeleton's grip at rest, to the own space of the animator's armature at rest."""
    hand = weapons.weapon_arm(skeleton).end
    bone = mover.bones[hand]
    from_wrist = mover.size * mover.to_rest[bone].T @ (weapons.grip_of(skeleton) - skeleton.rest[hand])
    grip = mover.rig.heads[bone] + from_wrist if mover.is_exact or mover.fist is None else mover.fist
    return frame_on(scene, target, mover, bone, grip)


def frame_on(scene: Any, target: Any, mover: Retargeter, bone: int, origin: Array) -> Matrix:
    """The skeleton's axes as a bone has them at rest, at an `origin` in the world, seen from the armature."""
    world = np.eye(4)
    world[:3, :3] = axes.to_blender(axes.to_state(np.eye(3)) @ mover.to_rest[bone]).T
    world[:3, 3] = axes.to_blender(origin)
    return Matrix((np.linalg.inv(world_of(scene, target)) @ world).tolist())


def can_hold(skeleton: Skeleton, target: Any, mover: Retargeter) -> bool:
    """Whether a bone of the armature plays the weapon hand."""
    bone = mover.bones.get(weapons.weapon_arm(skeleton).end)
    return bone is not None and mover.rig.names[bone] in target.data.bones


def move_to_holder(skeleton: Skeleton, target: Any, mover: Retargeter) -> None:
    """A weapon that hangs from the hand's control goes to the bone that deforms the hand, and keeps its place."""
    hand = mover.rig.names[mover.bones[weapons.weapon_arm(skeleton).end]]
    for item in target.children:
        if item.parent_bone == hand and (held.WEAPON in item or held.STAND_IN in item):
            held.move_to_bone(item, holder_of(target, hand))


def let_go(rig: Any) -> None:
    """The object that was attached before stays in the scene, where it is."""
    for item in [item for item in rig.children if held.WEAPON in item]:
        held.unhang(item, held.WEAPON)


def show_stand_in(scene: Any, name: str, skeleton: Skeleton, target: Any, mover: Retargeter) -> None:
    """The skeleton's weapon, as an object in the hand of the animator's rig."""
    base = weapons.base_of(skeleton)
    shapes = tuple(shape for shape in skeleton.shapes if shape.joint >= base)
    made_from = digest(shapes, mover.is_exact, sorted(mover.bones.items()))
    if [item[held.STAND_IN] for item in target.children if held.STAND_IN in item] == [made_from]:
        return
    remove_stand_in(target)
    if shapes and can_hold(skeleton, target, mover):
        mesh = build_mesh(replace(skeleton, shapes=shapes))
        item = bpy.data.objects.new(
            name, new_body_mesh(name, replace(mesh, vertices=mesh.vertices - weapons.grip_of(skeleton)))
        )
        item[held.STAND_IN] = made_from
        scene.marionette.collection.objects.link(item)
        put_in_hand(scene, item, Matrix.Scale(mover.size, 4), skeleton, target, mover)


def remove_stand_in(target: Any) -> None:
    """Those of rigs that have been deleted go too."""
    ours = [item for item in bpy.data.objects if held.STAND_IN in item and not item.library]
    gone = [item for item in ours if item.parent in (target, None) or not item.parent.users_scene]
    for item in gone:
        followers.release(item)
    if gone:
        bpy.data.batch_remove([*gone, *(item.data for item in gone if item.data.users == 1)])
