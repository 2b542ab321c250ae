"""Key Pose: an armature as the animator has posed it becomes a pose key."""

from collections.abc import Collection, Iterable
from typing import Any

import bpy
import numpy as np

from ...backend.errors import MarionetteError, suggest
from ...backend.world.body.bodies import Body
from ...backend.world.body.bridge import Pose, pose_points
from ...backend.world.body.skeleton import HIPS, ROOT
from ...backend.world.choreography.notes import PoseKey
from ...backend.world.choreography.paths import flies_on, pinned_spans
from ...backend.world.geometry import axes
from ...backend.world.geometry.rotations import length, matrix_from, quaternion_from, yaw_matrix, yaw_of
from ..controls import layers
from ..data import baking, rigs, units
from ..data.curves import curves_of, remove_keys
from ..fight import fighters, inspection, user_rigs
from ..fight.fight_objects import in_scene, objects_of
from ..fight.played import bones_of, has_loose_weapon, own_rig_pose
from ..fight.properties.note_settings import POSE
from . import note_edits, writing
from .keying import body_named, marker_of
from .note_keys import pose_note, pose_of, read_notes
from .reading import path_of

_MOVED = 0.005  # metres between a posed joint and where rotations alone put it


def armature_of(scene: Any, body: str) -> Any:
    """The animator's own rig, unless there is none or the generated one is being posed."""
    name = fighters.find(scene, body).name
    rig, target = objects_of(scene, name).rig, user_rigs.target_of(scene, name)
    if not in_scene(scene, rig):
        raise MarionetteError(f"the {name}'s armature is missing; click Repair Fight")
    return target if target and (target.mode == "POSE" or rig.mode != "POSE") else rig


def begin_posing(context: Any, body: str) -> None:
    """Into Pose Mode on the fighter's armature, or out of it again."""
    rig = armature_of(context.scene, body)
    was_posed = rig.mode == "POSE"
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    if was_posed:
        return
    if not rig.visible_get():
        raise MarionetteError(f"{rig.name!r} is hidden; show it in the Outliner")
    for selected in list(context.view_layer.objects.selected):
        selected.select_set(False)
    rig.select_set(True)
    rig.show_in_front, context.view_layer.objects.active = True, rig
    bpy.ops.object.mode_set(mode="POSE")


def selected_joints(context: Any, body: str) -> list[str]:
    """Return the names of the fighter's joints that the selected pose bones play."""
    rig = armature_of(context.scene, body)
    name = fighters.find(context.scene, body).name
    bones = {bone.name for bone in context.selected_pose_bones or () if bone.id_data == rig}
    objects = objects_of(context.scene, name)
    played = {joint: joint for joint in body_named(name).skeleton.names[HIPS:]}
    if rig != objects.rig:
        played = {each.name: each.bone for each in objects.bones if each.name in played}
    if not (joints := [joint for joint, bone in played.items() if bone in bones]):
        raise MarionetteError(
            f"no selected bone of {rig.name!r} plays a joint; select some in Pose Mode, or key the whole body"
        )
    return joints


def key_pose(
    scene: Any, body: str, frame: int, joints: Collection[str] | None = None, hold: int = 0, place: bool = False
) -> list[str]:
    """Of the whole body, or of some `joints`, which then join a pose on that frame. Returns warnings."""
    own, rig = body_named(body), armature_of(scene, body)
    if rig == objects_of(scene, own.name).rig and not rigs.plays_joints_of(rig, own.skeleton):
        raise MarionetteError(f"the armature still shows a take in which {own.name} had another body; click Simulate")
    names, (pose, size, warnings) = own.skeleton.names, _posed(scene, own, rig)
    for joint in (joint for joint in joints or () if joint not in names[HIPS:]):
        raise MarionetteError(f"the {own.name} has no joint {joint!r} to pose; {suggest(joint, names[HIPS:])}")
    chosen = names[HIPS:] if joints is None else joints
    rotations = {name: pose.rotations[names.index(name)].round(6) for name in chosen}
    hips = (pose.hips * own.scale / size).round(6) if names[HIPS] in chosen else None
    key_rotations(scene, body, frame, rotations, hips, hold, joining=joints is not None)
    if place:
        _key_place(scene, body, (frame, frame + hold), pose)
    return warnings + _take_in_corrections(rig, frame, joints is None)


def key_rotations(
    scene: Any, body: str, frame: int, rotations: Any, hips: Any, hold: int, joining: bool = False
) -> None:
    given = {"frame": frame, "rotations": rotations, "hips": hips, "hold": hold}
    track, notes = note_edits.checked(scene, body, poses=[given]), read_notes(marker_of(scene, body))
    [key] = track.poses
    for old in (pose_of(note, track.scale) for note in notes if joining and (note.kind, note.first) == (POSE, frame)):
        both = tuple(sorted((dict(old.rotations) | dict(key.rotations)).items()))
        key = PoseKey(frame, both, key.hips or old.hips, key.hold or old.hold)
    note_edits.add(scene, body, pose_note(key, track.scale))


def _posed(scene: Any, body: Body, rig: Any) -> tuple[Pose, float, list[str]]:
    """The pose with an upright root, the size of the fighter that the armature shows, and warnings."""
    depsgraph, warnings = bpy.context.evaluated_depsgraph_get(), []
    if rig != objects_of(scene, body.name).rig:
        pose, size = own_rig_pose(scene, depsgraph, body), body.scale
    else:
        points, turns = bones_of(scene, depsgraph, body.name, body.skeleton)
        pose = inspection.pose_from(body.skeleton, points[None], turns[None])[0]
        size = rig.get(rigs.BUILT_AT, 1.0) * rig.scale.x * units.metres(scene)
        if not rigs.is_for_another(rig, body.skeleton):
            gaps = length(pose_points(body.skeleton, pose) - points)[:, 0]
            if has_loose_weapon(scene, depsgraph, body):  # it is no part of the pose
                gaps = gaps[: -body.skeleton.weapon_points]
            for joint in np.flatnonzero(gaps > _MOVED)[:1].tolist():
                bone = body.skeleton.names[joint]
                warnings.append(
                    f"{bone} was moved or scaled, and a pose keeps only rotations and the hips' place; use a pin"
                )
    turn = matrix_from(pose.rotations[ROOT])
    upright, rotations = yaw_matrix(yaw_of(turn)), pose.rotations.copy()
    if has_loose_weapon(scene, depsgraph, body):
        rotations[-body.skeleton.weapon_points :] = quaternion_from(np.eye(3))
    lean = upright.T @ turn
    rotations[ROOT], rotations[HIPS] = quaternion_from(np.array([upright, lean @ matrix_from(rotations[HIPS])]))
    return Pose(pose.root, lean @ pose.hips, rotations), size, warnings


def _key_place(scene: Any, body: str, frames: tuple[int, int], pose: Pose) -> None:
    """A path that is in force there goes on through it."""
    handle = marker_of(scene, body)
    path = path_of(scene, handle)
    goes_on = any(span[0].frame <= frames[1] < span[-1].frame for span in pinned_spans(path))
    in_the_air = next((key.fly for key in path if key.frame == frames[0]), flies_on(path, frames[0]))
    if handle.parent:
        raise MarionetteError(f"the pose is keyed, but not its place: {handle.name!r} has a parent; click Key Position")
    remove_keys(handle, writing.ROOT_CHANNELS, frames[0] + 1, frames[1] - 1)
    place = axes.to_blender(pose.root) / units.metres(scene)
    for frame in sorted(set(frames)):
        handle.location = place
        writing.face(handle, float(np.degrees(yaw_of(matrix_from(pose.rotations[ROOT])))))
        writing.key_root(handle, frame, in_force=goes_on or frame < frames[1], fly=in_the_air)


def _take_in_corrections(rig: Any, frame: int, whole: bool) -> list[str]:
    """Clear the animator's bone keys if they hold only this `whole` pose. Return a warning if any keys stay.

    Auto Keying leaves the pose in the animator's own Blender action too, where it would be added to the new take.
    """
    players = [player for player in baking.correctors(rig) if not layers.is_ours(player.action)]
    own = [curve for player in players for curve in _bone_curves(curves_of(player))]
    if not own:
        return []
    if whole and all(round(point.co.x) == frame for curve in own for point in curve.keyframe_points):
        for curve in own:
            curve.keyframe_points.clear()
        return []
    return [f"your own keys on {rig.name!r} are part of this pose, and will be added to it again; remove those"]


def _bone_curves(curves: Iterable[Any]) -> list[Any]:
    return [c for c in curves if c.data_path.startswith("pose.bones") and c.keyframe_points and not c.mute]
