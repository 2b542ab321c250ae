"""Reads a Blender action as a clip. It is played on a copy of its armature, in a scene of its own."""

import hashlib
import re
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....backend.errors import MarionetteError
from ....backend.world.body.performers.motions import LONGEST, SAMPLE_RATE
from ....backend.world.exchange.transforms import rigid
from ....backend.world.geometry import axes
from ....backend.world.geometry.arrays import Array
from ....backend.world.geometry.rotations import rotate, transposed
from ...data import evaluated
from . import rig_takeover, rigify
from .rig_reading import OwnRig, world_of

_BONE = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]')


class TooLongError(MarionetteError):
    pass


class Played(NamedTuple):
    heads: Array  # (F, B, 3)
    turns: Array  # (F, B, 3, 3) from rest
    frames: tuple[float, float]
    seconds: float


def curves_by_slot(action: Any) -> dict[Any, list[Any]]:
    """Before Blender 4.4 there is one slot, which is None."""
    if bpy.app.version < (4, 4):
        return {None: list(action.fcurves)}
    bags = (bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags)
    return {bag.slot: list(bag.fcurves) for bag in bags}


def share_of(action: Any, rig: Any) -> float:
    """Of the bones that the Blender action moves, how many the rig has."""
    return max((_share(curves, rig) for curves in curves_by_slot(action).values()), default=0.0)


def state_of(action: Any) -> str:
    found = hashlib.sha256(repr(action.frame_range[:]).encode())
    for curve in (curve for curves in curves_by_slot(action).values() for curve in curves if not curve.mute):
        keys = np.empty(2 * len(curve.keyframe_points), np.float32)
        curve.keyframe_points.foreach_get("co", keys)
        found.update(keys.tobytes())
    return found.hexdigest()[:16]


def slot_for(action: Any, rig: Any, before: str = "") -> Any:
    """The slot that suits the rig's bones best. Among equals, as in a paired move, the one that is the rig's own."""
    slots = curves_by_slot(action)
    return max(slots, key=lambda slot: (round(_share(slots[slot], rig), 1), _claim(rig, slot, before)), default=None)


def has_slot(action: Any, rig: Any, before: str = "") -> bool:
    """Whether one of its slots is the rig's own."""
    return any(any(_claim(rig, slot, before)) for slot in curves_by_slot(action))


def _claim(rig: Any, slot: Any, before: str) -> tuple[bool, ...]:
    """The signs that a slot is the rig's own, the surest first."""
    if slot is None:
        return ()
    animation = rig.animation_data
    strips = [strip for track in animation.nla_tracks for strip in track.strips] if animation else []
    is_playing = any(player.action_slot == slot for player in filter(None, (animation, *strips)))
    return is_playing, slot.identifier == rig_takeover.slot_of(before), slot.name_display == rig.name


def read_action(scene: Any, action: Any, rig: Any, own: OwnRig, fps: float, before: str = "") -> Played:
    """`before` is how the rig was before it played a fighter, if it does."""
    first, last = action.frame_range
    seconds = max((last - first) / fps, 3 / SAMPLE_RATE)
    if seconds > LONGEST:
        raise TooLongError(
            f"{action.name!r} lasts {seconds:.0f} s, and a move {LONGEST:.0f} s at most; give it a Manual Frame Range"
        )
    frames = np.linspace(first, last, round(seconds * SAMPLE_RATE) + 1)
    # A control that IK overrules stays behind, so the bone that it would move is read instead.
    read = rigify.originals_of(rig) if rigify.is_rigify(rig) else {}
    bones = [rig.data.bones[read.get(name, name)] for name in own.real_names]
    world = world_of(scene, rig)
    poses = world @ _played(rig, action, frames, before)[:, [rig.pose.bones.find(bone.name) for bone in bones]]
    rest = world @ np.array([bone.matrix_local for bone in bones])
    turns = axes.rotation_to_state(rigid(poses)[..., :3, :3] @ transposed(rigid(rest)[:, :3, :3]))
    heads = axes.to_state(poses[..., :3, 3]) + rotate(turns, own.rig.heads - axes.to_state(rest[:, :3, 3]))
    return Played(heads, turns, (first, last), seconds)


def _played(rig: Any, action: Any, frames: Array, before: str) -> Array:
    """(F, B, 4, 4) in the space that the armature has on the first frame."""
    stage, twin, rows = bpy.data.scenes.new(".Marionette Clip"), rig.copy(), []
    data = twin.data = rig.data.copy() if rig.data.pose_position == "REST" else rig.data
    try:
        stage.collection.objects.link(twin)
        rig_takeover.as_it_was(twin, before)
        animation, slot = twin.animation_data_create(), slot_for(action, rig, before)
        if data != rig.data:
            data.pose_position = "POSE"
        twin.hide_viewport, animation.use_tweak_mode, animation.use_nla = False, False, False
        animation.action, animation.action_blend_type, animation.action_influence = action, "REPLACE", 1.0
        if slot:
            animation.action_slot = slot
        _rotate_as_keyed(twin, curves_by_slot(action)[slot])
        with evaluated.sweeping(stage):
            for frame in frames.tolist():
                stage.frame_set(int(frame // 1), subframe=frame % 1)
                played = twin.evaluated_get(stage.view_layers[0].depsgraph)
                rows.append((np.array(played.matrix_world), evaluated.matrices(played.pose.bones, "matrix")))
    finally:
        bpy.data.batch_remove([twin, stage, *[data] * (data != rig.data)])
    return np.array([np.linalg.inv(rows[0][0]) @ world @ bones for world, bones in rows])


def _rotate_as_keyed(rig: Any, curves: list[Any]) -> None:
    """Each bone starts from rest, in the mode that the curves were made for."""
    paths = {curve.data_path for curve in curves}
    for bone in rig.pose.bones:
        modes = {"quaternion": "QUATERNION", "axis_angle": "AXIS_ANGLE", "euler": "XYZ"}
        keyed = [mode for name, mode in modes.items() if bone.path_from_id(f"rotation_{name}") in paths]
        if keyed and (bone.rotation_mode if bone.rotation_mode in modes.values() else "XYZ") not in keyed:
            bone.rotation_mode = keyed[0]
        bone.matrix_basis.identity()


def _share(curves: list[Any], rig: Any) -> float:
    moved = {found[1] for curve in curves if (found := _BONE.match(curve.data_path))}
    return sum(bpy.utils.unescape_identifier(name) in rig.pose.bones for name in moved) / max(len(moved), 1)
