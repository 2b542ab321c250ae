"""A body's poses as keys on the animator's own bones, whatever options those have."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from mathutils import Matrix, Quaternion

from ....backend.progress import WORKING, Task
from ....backend.world.body.bodies import Body
from ....backend.world.body.bridge import Pose
from ....backend.world.body.skeleton import HIPS, ROOT
from ....backend.world.exchange.clip_bones import ClipBones
from ....backend.world.exchange.retargeting import Retargeter
from ....backend.world.exchange.rig_poses import RigPose
from ....backend.world.geometry import axes
from ....backend.world.geometry.arrays import Array
from ....backend.world.geometry.rotations import quaternion_from, rotate, transposed, without_flips
from ....backend.world.terrain.terrain import Terrain
from ...data import baking
from ...data.curves import curves_of
from .gripping import GrippingFingers
from .rig_reading import OwnRig, world_of


@dataclass(frozen=True)
class _Keyed:
    """All that is needed of a bone, since Blender's own data cannot be held while other work has a turn."""

    bone: int
    parent: int
    path: str
    mode: str
    inherits: bool  # its parent's rotation
    own_axes: Array  # (3, 3) at rest, in metres and the state's axes
    location_axes: Array | None  # the same for its location, if that is keyed


def carrier_of(target: Any, hips: str) -> str:
    """The bone whose location moves the hips. Blender ignores that of a connected bone."""
    bone = target.data.bones[hips]
    while bone.use_connect and bone.parent:
        bone = bone.parent
    return str(bone.name)


def keyed_bones(
    target: Any, own: OwnRig, mover: Retargeter, clips: ClipBones | GrippingFingers | None = None
) -> dict[int, bool]:
    """The bones that get keys, each with whether its location does too."""
    rig, hips = own.rig, mover.bones[HIPS]
    turning = [*mover.joints, *(bone for arm in mover.forearms for bone in arm.twists)]
    keyed = dict.fromkeys(filter(own.is_real, turning), False) | (clips.moves_location if clips else {})
    for bone in filter(own.is_real, rig.subtree(hips)):
        name, parent = rig.names[bone], rig.parents[bone]
        if bone in mover.displaced or own.parents[name] != (rig.names[parent] if parent >= 0 else ""):
            keyed[bone] = True
        elif not target.data.bones[name].use_inherit_rotation and keyed.keys() & rig.subtree(bone):
            keyed.setdefault(bone, False)
    return keyed | dict.fromkeys(
        [rig.names.index(carrier_of(target, rig.names[hips])), mover.bones.get(ROOT, hips)], True
    )


def pose_fingers(scene: Any, target: Any, own: OwnRig, mover: Retargeter, body: Body) -> None:
    """Pose the rig's fingers, with no keys, so that the animator can pose them anew.

    A finger that the animator has posed is left alone.
    """
    others = _fingers_posed_otherwise(scene, target, own, mover)
    for bone, turn in (mover.fingers_if(closed=True) if body.two_handed else mover.fingers).items():
        posed = target.pose.bones[own.rig.names[bone]]
        wanted = _in_own_axes(scene, target, own, bone, turn)
        if bone not in others and not np.allclose(posed.matrix_basis.to_3x3(), wanted, atol=1e-4):
            posed.matrix_basis = Matrix(wanted.tolist()).to_4x4()


def fingers_posed_by_hand(scene: Any, target: Any, own: OwnRig, mover: Retargeter) -> set[int]:
    """The finger bones whose pose is the animator's, and has no keys to keep it. A take's keys would replace it."""
    curves = (*curves_of(baking.take_player(target)), *curves_of(target))
    keyed = {curve.data_path.rpartition(".")[0] for curve in curves}
    others = _fingers_posed_otherwise(scene, target, own, mover)
    return {bone for bone in others if target.pose.bones[own.rig.names[bone]].path_from_id() not in keyed}


def _fingers_posed_otherwise(scene: Any, target: Any, own: OwnRig, mover: Retargeter) -> set[int]:
    """The finger bones that are neither at rest, nor relaxed, nor in a fist."""
    relaxed = mover.fingers_if(closed=False)
    fists = mover.fingers_if(closed=True)
    others = set()
    for bone in mover.fingers:
        now = target.pose.bones[own.rig.names[bone]].matrix_basis.to_3x3()
        known = _in_own_axes(scene, target, own, bone, np.array([np.eye(3), relaxed[bone], fists[bone]]))
        if not any(np.allclose(now, each, atol=1e-3) for each in known):
            others.add(bone)
    return others


def _in_own_axes(scene: Any, target: Any, own: OwnRig, bone: int, turns: Array) -> Array:
    """A bone's `turns` (..., 3, 3) as seen at rest, as its pose has them."""
    own_axes = _described(target, world_of(scene, target), own, bone, moves=False).own_axes
    return np.linalg.inv(own_axes) @ turns @ own_axes


def rest_unkeyed(target: Any, keys: baking.RigKeys) -> bool:
    """Put back to rest what the rig's last take keyed and the new one does not, such as the fingers of a clip.

    Returns whether there was any such bone.
    """
    player = baking.take_player(target)
    dropped = {curve.data_path for curve in curves_of(player)} - keys.channels.keys() if player else set()
    owners = {path.rpartition(".")[0] for path in dropped}
    for bone in (bone for bone in target.pose.bones if bone.path_from_id() in owners):
        bone.matrix_basis = Matrix()
    return bool(owners)


def keying(
    scene: Any,
    target: Any,
    own: OwnRig,
    mover: Retargeter,
    pose: Pose,
    terrain: Terrain | None,
    clips: ClipBones | GrippingFingers | None,
    is_weapon_loose: Array | None = None,
) -> Task[baking.RigKeys]:
    """With a `terrain`, the rig's skin is kept out of it."""
    world, rig, hips = world_of(scene, target), own.rig, mover.bones[HIPS]
    bones = [_described(target, world, own, *each) for each in keyed_bones(target, own, mover, clips).items()]
    carrier, parts = rig.names.index(carrier_of(target, rig.names[hips])), []
    for posed in mover.in_pieces(pose, terrain, None, clips.play if clips else None, is_weapon_loose):
        lift = posed.heads[:, hips] - posed.carried([carrier], rig.heads[[hips]])[:, 0]
        posed.shift(carrier, lift)
        posed.shift(hips, -lift)
        parts.append([_local(posed, each) for each in bones])
        yield WORKING
    channels: dict[str, Array] = {}
    for each, column in zip(bones, zip(*parts, strict=True), strict=True):
        turns, places = (np.concatenate(values) for values in zip(*column, strict=True))
        channels |= _rotation_channel(each, without_flips(turns))
        if each.location_axes is not None:
            channels[f"{each.path}.location"] = places @ np.linalg.inv(each.location_axes).T
        yield WORKING
    return baking.RigKeys(None, channels)


def _described(target: Any, world: Array, own: OwnRig, number: int, moves: bool) -> _Keyed:
    def axes_of(bone: Any) -> Array:
        return axes.to_state((world @ np.array(bone.matrix_local) if bone else world)[:3, :3].T).T

    posed = target.pose.bones[own.rig.names[number]]
    bone, parent = posed.bone, own.parents[posed.name]
    if posed.rotation_mode == "AXIS_ANGLE":
        posed.rotation_mode = "QUATERNION"
    location_axes = axes_of(bone if bone.use_local_location else bone.parent) if moves else None
    above = own.rig.names.index(parent) if parent else -1
    return _Keyed(
        number,
        above,
        posed.path_from_id(),
        posed.rotation_mode,
        bone.use_inherit_rotation,
        axes_of(bone),
        location_axes,
    )


def _local(posed: RigPose, keyed: _Keyed) -> tuple[Array, Array]:
    """Return a bone's quaternions (F, 4), and how far (F, 3) it is from where its parent would carry it.

    Both are as seen at rest.
    """
    rest = posed.rig.heads
    heads = posed.heads[:, keyed.bone]
    turns = posed.turns[:, keyed.bone]
    if keyed.parent >= 0:
        back = transposed(posed.turns[:, keyed.parent])
        heads = rotate(back, heads - posed.heads[:, keyed.parent]) + rest[keyed.parent]
        turns = back @ turns if keyed.inherits else turns
    return quaternion_from(np.linalg.inv(keyed.own_axes) @ turns @ keyed.own_axes), heads - rest[keyed.bone]


def _rotation_channel(keyed: _Keyed, turns: Array) -> dict[str, Array]:
    if keyed.mode == "QUATERNION":
        return {f"{keyed.path}.rotation_quaternion": turns}
    angles = [Quaternion(turns[0]).to_euler(keyed.mode)]
    for turn in turns[1:].tolist():
        angles.append(Quaternion(turn).to_euler(keyed.mode, angles[-1]))
    return {f"{keyed.path}.rotation_euler": np.array(angles)}
