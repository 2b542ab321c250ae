"""The animator's own rigs: their bone maps, their keys, and a weapon in the hand."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...backend.errors import MarionetteError
from ...backend.progress import Task, at_once
from ...backend.world.body.bodies import Body
from ...backend.world.body.bone_maps import guess_map
from ...backend.world.body.bridge import Pose
from ...backend.world.body.skeleton import HIPS, ROOT
from ...backend.world.exchange.retargeting import Retargeter
from ...backend.world.geometry import axes
from ...backend.world.geometry.rotations import frame_from
from ...backend.world.take.take import Take
from ...backend.world.terrain.terrain import Terrain
from ..data import baking, rigs, units
from . import fighters, rig_check, rig_handover, rig_keys, rig_reading
from .fight_objects import in_scene, objects_of

_SIZES = (0.75, 1.3)  # of its legs against the body's, beyond which a rig is scaled to fit


def assign(scene: Any, body: Body, target: Any, fit_size: bool = True, by_hand: bool = False) -> None:
    """Map its bones, and set its own animation aside. A rig that is refused is left as it was."""
    objects, names = objects_of(scene, body.name), body.skeleton.names
    _check(scene, body, target)
    rig_reading.forget()
    own, size, found = rig_reading.read(scene, target), 1.0, {}
    if not by_hand:
        try:
            found = guess_map(body.skeleton, own.rig)
            size = Retargeter(body.skeleton, own.rig, found, own.skin, own.origin).size
        except MarionetteError as error:
            raise MarionetteError(f"{target.name}: {error}; click Map by Hand to choose its bones yourself") from error
        if found.get(names[ROOT]) == rig_keys.carrier_of(target, found[names[HIPS]]):
            del found[names[ROOT]]  # it has to carry the hips, so an export gives the root motion a bone of its own
    scale = target.scale[0]
    clear(scene, body)
    size *= target.scale[0] / scale
    objects.target = target
    for name in (name for name, below in zip(names, body.skeleton.children, strict=True) if len(below)):
        entry = objects.bones.add()
        entry.name, entry.bone = name, found.get(name, "")
    rig_handover.take_over(objects, 1 / size if fit_size and found and not _SIZES[0] < size < _SIZES[1] else 1.0)
    if found:
        apply_map(scene, body)


def apply_map(scene: Any, body: Body) -> None:
    """Make the rig ready for the keys of its map as that is now."""
    objects = objects_of(scene, body.name)
    own, mover = _read(scene, body)
    keyed = {own.rig.names[bone] for bone in rig_keys.keyed_bones(objects.target, own, mover)}
    rig_handover.free_bones(objects, own.rig, keyed, own.rig.names[mover.bones[HIPS]])
    rig_keys.pose_fingers(scene, objects.target, own, mover)
    objects.warning, objects.unchecked = rig_check.unplayed(body.skeleton, mover), True


def clear(scene: Any, body: Body) -> None:
    give_back(scene, body.name)


def give_back(scene: Any, name: str) -> None:
    """The fighter's rig is again as it was. It keeps the take's keys, in a muted NLA track."""
    objects = objects_of(scene, name)
    rig_handover.give_back(objects)
    objects.target, objects.warning, objects.target_gone = None, "", False
    objects.bones.clear()
    show_generated(scene, name, True)


def target_of(scene: Any, body: str) -> Any:
    target = objects_of(scene, body).target
    return target if in_scene(scene, target) else None


def uses_own_rigs(scene: Any) -> bool:
    return any(target_of(scene, body) for body in fighters.names_of(scene))


@bpy.app.handlers.persistent
def on_depsgraph_update(scene: Any, *_: Any) -> None:
    """The generated mesh stands in for a rig that has been deleted."""
    for body in fighters.names_of(scene):
        objects = objects_of(scene, body)
        if len(objects.bones) and (gone := target_of(scene, body) is None) != objects.target_gone:
            objects.target_gone = gone
            show_generated(scene, body, gone)


def retargeter(scene: Any, body: Body) -> Retargeter:
    return _read(scene, body)[1]


def keys_for(scene: Any, body: Body, pose: Pose) -> baking.RigKeys:
    """A rotation for each bone that plays, in its own mode, and a location where that is needed."""
    return at_once(keying(scene, body, pose, None))


def keying(scene: Any, body: Body, pose: Pose, terrain: Terrain | None) -> Task[baking.RigKeys]:
    return rig_keys.keying(scene, objects_of(scene, body.name).target, *_read(scene, body), pose, terrain)


def ground_for(take: Take) -> Terrain | None:
    return take.terrain if take.choreography.rules.ground else None


def check_once(scene: Any, take: Take, index: int) -> None:
    """After a new map's first keys, compare the rig with the take."""
    objects = objects_of(scene, take.cast[index].name)
    if objects.unchecked:
        mover, rows = retargeter(scene, take.cast[index]), rig_check.checked_rows(take.frames)
        pieces = mover.in_pieces(take.bodies[index].scene_pose, ground_for(take), rows)
        heads = np.concatenate([posed.heads for posed in pieces])
        found = rig_check.misplayed(scene, objects.target, mover, take.frames[rows], heads)
        objects.warning, objects.unchecked = f"{objects.warning} {found}".strip(), False


def _read(scene: Any, body: Body) -> tuple[rig_reading.OwnRig, Retargeter]:
    objects = objects_of(scene, body.name)
    own, bone_map = (
        rig_reading.read(scene, objects.target),
        {each.name: each.bone for each in objects.bones if each.bone},
    )
    try:
        return own, Retargeter(body.skeleton, own.rig, bone_map, own.skin, own.origin)
    except MarionetteError as error:
        raise MarionetteError(f"{objects.target.name}: {error}") from error


def attach_weapon(scene: Any, body: Body, weapon: Any) -> None:
    """Its origin goes to the grip, and the axis along which it reaches furthest goes along the blade."""
    skeleton, objects = body.skeleton, objects_of(scene, body.name)
    base, target = len(skeleton.names) - skeleton.weapon_points, target_of(scene, body.name)
    if not skeleton.weapon_points:
        raise MarionetteError(f"{body.name} is a {body.kind}, which holds no weapon; choose a fighter that does")
    if weapon in (None, objects.rig, target) or rigs.BODY_OF in weapon:
        raise MarionetteError(f"the {body.name} cannot hold that; select a weapon's object")
    hand, holder, name = skeleton.parents[base], objects.rig, skeleton.names[base]
    grip, back, size = np.zeros(3), np.eye(3), 1.0
    if target:
        mover = retargeter(scene, body)
        if hand not in mover.bones:
            raise MarionetteError(f"{skeleton.names[hand]} has no bone on {target.name}; choose it in the map")
        holder, name = target, mover.rig.names[mover.bones[hand]]
        grip, back, size = skeleton.offsets[base], mover.to_rest[mover.bones[hand]].T, mover.size
        if mover.fist is not None:
            grip = back.T @ (mover.fist - mover.rig.heads[mover.bones[hand]]) / size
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
        getattr(fighters.objects(entry), part)
        for entry in fighters.entries(scene)
        for part in ("rig", "target")
        if (entry.name, part) != (body.name, "target")
    ]
    if target is None or target.type != "ARMATURE" or target in others or not in_scene(scene, target):
        raise MarionetteError("choose an armature of your own, in this scene, that plays no other fighter")
    if not target.data.bones or target.mode == "EDIT":
        raise MarionetteError(f"{target.name!r} has no bones, or is in Edit Mode; finish it, and leave that mode")
    if target.library:
        raise MarionetteError(f"{target.name!r} is linked and cannot be keyed; make a library override of it")
    scale = np.linalg.norm(np.array(target.matrix_world)[:3, :3], axis=0)
    if np.ptp(scale) > 1e-3 * scale.max() or target.matrix_world.determinant() <= 0:
        raise MarionetteError(f"{target.name!r} is scaled unevenly or mirrored; apply its scale")


def show_generated(scene: Any, body: str, shown: bool) -> None:
    objects = objects_of(scene, body)
    for item in (item for item in scene.objects if objects.rig and item.get(rigs.BODY_OF) == objects.rig):
        item.hide_viewport = item.hide_render = not shown
