"""The animator's own rigs: their bone maps, their keys, and a weapon in the hand."""

from typing import Any

import numpy as np
from mathutils import Matrix, Quaternion

from ...backend.errors import MarionetteError
from ...backend.world.body.bodies import Body
from ...backend.world.body.bone_maps import Rig, guess_map
from ...backend.world.body.bridge import Pose
from ...backend.world.body.skeleton import HIPS, ROOT
from ...backend.world.exchange.retargeting import Retargeter
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import frame_from, quaternion_from, rotate, transposed, without_flips
from ...backend.world.state import BODIES
from ..data import baking, rigs, units
from .fight_objects import in_scene, objects_of

_SIDE = {
    "shoulder.@": "",
    "upper_arm_fk.@": "shoulder.@",
    "forearm_fk.@": "upper_arm_fk.@",
    "hand_fk.@": "forearm_fk.@",
}
_SIDE |= {"thigh_fk.@": "torso", "shin_fk.@": "thigh_fk.@", "foot_fk.@": "shin_fk.@", "toe_fk.@": "foot_fk.@"}
# Rigify's controls hang from mechanisms. With the switches below, each follows another control as a child would.
_RIGIFY = {"root": "", "torso": "root", "spine_fk.002": "torso", "spine_fk.003": "spine_fk.002", "neck": "spine_fk.003"}
_RIGIFY |= {"head": "neck"} | {
    name.replace("@", side): parent.replace("@", side) or "spine_fk.003"
    for side in "LR"
    for name, parent in _SIDE.items()
}
_RIGIFY_SWITCHES = {"IK_FK": 1.0, "FK_limb_follow": 0.0, "neck_follow": 1.0, "head_follow": 1.0}
_SIZES = (0.75, 1.3)  # of its legs against the body's, beyond which a rig is scaled to fit


def assign(scene: Any, body: Body, target: Any, fit_size: bool = True) -> None:
    """Map its bones. A Blender action that it was playing is set aside."""
    objects = objects_of(scene, body.name)
    _check(scene, body, target)
    objects.target = target
    objects.bones.clear()
    for name in (name for name, below in zip(body.skeleton.names, body.skeleton.children, strict=True) if len(below)):
        objects.bones.add().name = name
    if (animation := target.animation_data) and animation.action and not baking.take_player(target):
        animation.action.use_fake_user, animation.action = True, None
    for bone in target.pose.bones:
        bone.matrix_basis = Matrix()
        for name in _RIGIFY_SWITCHES.keys() & bone.keys() if _is_rigify(target) else ():
            bone[name] = _RIGIFY_SWITCHES[name]
    for joint, bone in guess_map(body.skeleton, _rest_of(scene, target)).items():
        objects.bones[joint].bone = bone
    size = retargeter(scene, body).size
    if fit_size and not _SIZES[0] < size < _SIZES[1]:
        target.matrix_world = target.matrix_world @ Matrix.Scale(1 / size, 4)


def clear(scene: Any, body: Body) -> None:
    """The rig keeps the keys that it has."""
    objects = objects_of(scene, body.name)
    objects.target = None
    objects.bones.clear()
    show_generated(scene, body.name, True)


def target_of(scene: Any, body: str) -> Any:
    target = objects_of(scene, body).target
    return target if in_scene(scene, target) else None


def retargeter(scene: Any, body: Body) -> Retargeter:
    objects = objects_of(scene, body.name)
    bone_map = {entry.name: entry.bone for entry in objects.bones if entry.bone}
    try:
        return Retargeter(body.skeleton, _rest_of(scene, objects.target), bone_map)
    except MarionetteError as error:
        raise MarionetteError(f"{objects.target.name}: {error}") from error


def keys_for(scene: Any, body: Body, pose: Pose) -> baking.RigKeys:
    """A rotation for each mapped bone, in its own mode, and a location for the root and the hips."""
    target, mover = objects_of(scene, body.name).target, retargeter(scene, body)
    rig, (heads, turns), channels = _rest_of(scene, target), mover(pose), dict[str, Array]()
    for joint, index in mover.bones.items():
        bone, parent = target.pose.bones[rig.names[index]], rig.parents[index]
        own = axes.to_state((_world(scene, target) @ np.array(bone.bone.matrix_local))[:3, :3].T).T
        back = transposed(turns[:, parent]) if parent >= 0 else np.eye(3)
        turn = without_flips(quaternion_from(np.linalg.inv(own) @ back @ turns[:, index] @ own))
        channels |= _rotation_channel(bone, turn)
        if joint in (ROOT, HIPS):
            place = (
                rotate(back, heads[:, index] - heads[:, parent]) + rig.heads[parent] if parent >= 0 else heads[:, index]
            )
            channels[bone.path_from_id("location")] = (place - rig.heads[index]) @ np.linalg.inv(own).T
    return baking.RigKeys(None, channels)


def attach_weapon(scene: Any, body: Body, weapon: Any) -> None:
    """Its origin goes to the grip, and the axis along which it reaches furthest goes along the blade."""
    skeleton, objects = body.skeleton, objects_of(scene, body.name)
    base, target = len(skeleton.names) - skeleton.weapon_points, target_of(scene, body.name)
    if not skeleton.weapon_points or weapon in (None, objects.rig, target) or rigs.BODY_OF in weapon:
        raise MarionetteError(f"the {body.name} cannot hold that; select a weapon's object")
    hand, holder, name = skeleton.parents[base], objects.rig, skeleton.names[base]
    grip, back, size = np.zeros(3), np.eye(3), 1.0
    if target:
        mover = retargeter(scene, body)
        if hand not in mover.bones:
            raise MarionetteError(f"{skeleton.names[hand]} has no bone on {target.name}; choose it in the map")
        holder, name = target, _rest_of(scene, target).names[mover.bones[hand]]
        grip, back, size = skeleton.offsets[base], mover.to_rest[mover.bones[hand]].T, mover.size
    corners = np.array(weapon.bound_box) * weapon.scale
    reach = corners[np.abs(corners).argmax(0), range(3)]
    longest, widest, _ = np.argsort(-np.abs(reach))
    own = frame_from(np.eye(3)[longest] * (np.sign(reach[longest]) or 1), np.eye(3)[widest])
    held = back @ frame_from(skeleton.offsets[base + 1], -skeleton.offsets[hand])
    bone, world = holder.data.bones[name], np.eye(4)
    rest = np.array(holder.matrix_world @ bone.matrix_local @ Matrix.Translation((0, bone.length, 0)))
    world[:3, :3] = axes.to_blender(held.T).T @ own.T * np.array(weapon.matrix_world.to_scale())
    world[:3, 3] = np.array(holder.matrix_world @ bone.head_local) + units.from_state(scene, size * back @ grip)
    weapon.parent, weapon.parent_type, weapon.parent_bone = holder, "BONE", name
    weapon.matrix_parent_inverse, weapon.matrix_basis = Matrix(), Matrix((np.linalg.inv(rest) @ world).tolist())


def _check(scene: Any, body: Body, target: Any) -> None:
    others = [
        getattr(objects_of(scene, name), part)
        for name in BODIES
        for part in ("rig", "target")
        if (name, part) != (body.name, "target")
    ]
    if target is None or target.type != "ARMATURE" or target in others or not in_scene(scene, target):
        raise MarionetteError("choose an armature of your own, in this scene, that plays no other body")
    if target.library:
        raise MarionetteError(f"{target.name!r} is linked and cannot be keyed; make a library override of it")
    scale = np.linalg.norm(np.array(target.matrix_world)[:3, :3], axis=0)
    if np.ptp(scale) > 1e-3 * scale.max() or target.matrix_world.determinant() <= 0:
        raise MarionetteError(f"{target.name!r} is scaled unevenly or mirrored; apply its scale")


def _is_rigify(target: Any) -> bool:
    return "rig_id" in target.data and all(name in target.data.bones for name in _RIGIFY if "toe" not in name)


def _world(scene: Any, target: Any) -> Array:
    return np.diag([*[units.metres(scene)] * 3, 1.0]) @ np.array(target.matrix_world)


def _rest_of(scene: Any, target: Any) -> Rig:
    bones, world = target.data.bones, _world(scene, target)
    ordered = sorted(bones, key=lambda bone: len(bone.parent_recursive))
    tree = _RIGIFY if _is_rigify(target) else {bone.name: bone.parent.name if bone.parent else "" for bone in ordered}
    names = tuple(name for name in tree if name in bones)
    heads, tails = (
        np.array([getattr(bones[name], end) for name in names]).reshape(-1, 3) for end in ("head_local", "tail_local")
    )
    heads, tails = (axes.to_state(each @ world[:3, :3].T + world[:3, 3]) for each in (heads, tails))
    return Rig(names, tuple(names.index(tree[name]) if tree[name] else -1 for name in names), heads, tails)


def _rotation_channel(bone: Any, turns: Array) -> dict[str, Array]:
    if bone.rotation_mode in ("QUATERNION", "AXIS_ANGLE"):
        bone.rotation_mode = "QUATERNION"
        return {bone.path_from_id("rotation_quaternion"): turns}
    angles = [Quaternion(turns[0]).to_euler(bone.rotation_mode)]
    for turn in turns[1:].tolist():
        angles.append(Quaternion(turn).to_euler(bone.rotation_mode, angles[-1]))
    return {bone.path_from_id("rotation_euler"): np.array(angles)}


def show_generated(scene: Any, body: str, shown: bool) -> None:
    objects = objects_of(scene, body)
    for item in (item for item in scene.objects if objects.rig and item.get(rigs.BODY_OF) == objects.rig):
        item.hide_viewport = item.hide_render = not shown
