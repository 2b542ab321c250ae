"""Takes as ordinary keys on an armature. They sit in its lowest NLA strip, so the animator's own keys lie on top."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import bpy
import numpy as np

from ...backend.errors import MarionetteError
from ...backend.progress import WORKING, Task, at_once
from ...backend.world.body.bridge import Pose
from ...backend.world.body.skeleton import HIPS, ROOT, Skeleton
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import without_flips
from . import units
from .curves import assign, channels_of, clear_animation, curves_of, new_action, write_curve
from .loose import followers
from .rigs import has_joints_of

BAKED = "marionette_baked"  # on our Blender actions: the id of the take that they hold
UNFINISHED = "unfinished"  # in place of an id, while frames are still arriving
_TRACK = "Take"
_ORIGIN_GRID = 256.0  # metres


@dataclass(frozen=True)
class RigKeys:
    location: Array | None  # metres, of the armature object; None leaves the object as it is
    channels: dict[str, Array]


def keys_for(rig: Any, skeleton: Skeleton, pose: Pose, location: Array | None = None) -> RigKeys:
    """What plays poses (F) on the rig: a rotation for every bone, and locations for the root and hips."""
    if not has_joints_of(rig, skeleton):
        raise MarionetteError(
            f"the bones of {rig.name!r} were moved or deleted in Edit Mode; click Repair Fight to put them back"
        )
    own = np.array([rig.data.bones[name].matrix_local for name in skeleton.names])[:, :3, :3]
    # Seen from a bone's own axes, a rotation keeps its angle and only its axis is turned.
    turned = (pose.rotations[..., 1:].swapaxes(0, 1) @ (axes.to_blender(np.eye(3)) @ own)).swapaxes(0, 1)
    rotations = without_flips(np.concatenate([pose.rotations[..., :1], turned], axis=-1))
    paths = [f'pose.bones["{bpy.utils.escape_identifier(name)}"]' for name in skeleton.names]
    # Blender poses in float32, and every bone adds its own rounding: 5 km from the object's origin that is over 1 mm.
    origin = np.round(pose.root[0] / _ORIGIN_GRID) * _ORIGIN_GRID if location is None else axes.to_state(location)
    channels = {
        f"{paths[ROOT]}.location": axes.to_blender(pose.root - origin - skeleton.rest[ROOT]) @ own[ROOT],
        f"{paths[HIPS]}.location": axes.to_blender(pose.hips - skeleton.offsets[HIPS]) @ own[HIPS],
        **{f"{path}.rotation_quaternion": rotations[:, joint] for joint, path in enumerate(paths)},
    }
    return RigKeys(axes.to_blender(origin), channels)


def take_player(rig: Any) -> Any:
    """The NLA strip that plays the take or, in a version 1 file, the animation data itself. None if neither does."""
    if not rig.animation_data:
        return None
    players = [*(strip for track in rig.animation_data.nla_tracks for strip in track.strips), rig.animation_data]
    return next((player for player in players if player.action and player.action.get(BAKED)), None)


def correctors(rig: Any) -> list[Any]:
    """What plays the animator's own Blender actions on the rig."""
    animation = rig.animation_data
    players = [animation, *(strip for track in animation.nla_tracks for strip in track.strips)] if animation else []
    return [player for player in players if player.action and not player.action.get(BAKED)]


def corrections(rig: Any) -> set[Any]:
    return {player.action for player in correctors(rig)}


def bake(rig: Any, frames: Array, keys: RigKeys, take_id: str = UNFINISHED) -> None:
    """Replace the rig's last take, and nothing else of its animation."""
    at_once(baking(lambda: rig, frames, keys, take_id))


def baking(find_rig: Callable[[], Any], frames: Array, keys: RigKeys, take_id: str = UNFINISHED) -> Task[None]:
    """As `bake`, a channel at a time. The animator can delete anything between two, so nothing is held on to."""
    rig = find_rig()
    if keys.location is not None:
        rig.matrix_basis.identity()
        size = 1 / units.metres(rig.users_scene[0])
        rig.location, rig.scale = size * keys.location, (size, size, size)
    if not _fits(rig, frames, keys):
        _replace_strip(rig, frames, keys)
    take_player(rig).action[BAKED] = UNFINISHED
    for path, values in keys.channels.items():
        curves = _curves(find_rig())
        for index, column in enumerate(values.T):
            write_curve(curves, path, index, frames, column)
        yield WORKING
    _changed(find_rig(), take_id)


def drop_take(rig: Any) -> None:
    """The rig goes back to its rest pose. The animator's own keys stay."""
    followers.release_all(rig)
    if (player := take_player(rig)) is None:
        return
    animation, action = rig.animation_data, player.action
    animation.use_tweak_mode = False
    if track := next((track for track in animation.nla_tracks if player in track.strips[:]), None):
        track.strips.remove(player)  # the track stays, under those of the animator
    else:
        animation.action = None
    if action.users == 0:
        bpy.data.actions.remove(action)
    for bone in rig.pose.bones if rig.pose else ():
        bone.matrix_basis.identity()


def patching(find_rig: Callable[[], Any], skeleton: Skeleton, every: Array, frames: Array, pose: Pose) -> Task[None]:
    """Show poses on a few of `every` frame. A rig without keys on all of those first gets the first pose on each."""
    rig = find_rig()
    keys = keys_for(rig, skeleton, pose, np.divide(rig.location, rig.scale))
    if not _fits(rig, every, keys):
        keys = keys_for(rig, skeleton, pose)
        held = {
            path: np.broadcast_to(values[0], (len(every), values.shape[1])) for path, values in keys.channels.items()
        }
        yield from baking(find_rig, every, RigKeys(keys.location, held))
    take_player(find_rig()).action[BAKED] = UNFINISHED
    rows = (frames - every[0]).tolist()
    for path, values in keys.channels.items():
        curves = _curves(find_rig())
        for index, column in enumerate(values.T.tolist()):
            if (curve := curves.find(path, index=index)) and len(points := curve.keyframe_points) == len(every):
                for row, value in zip(rows, column, strict=True):
                    points[row].co[1] = value
        yield WORKING
    _changed(find_rig(), UNFINISHED)


def _curves(rig: Any) -> Any:
    if (player := take_player(rig)) is None:
        raise MarionetteError(f"the take was removed from {rig.name!r} while it was being keyed; click Simulate")
    return channels_of(player.action)


def _changed(rig: Any, take_id: str) -> None:
    _curves(rig)
    action = take_player(rig).action
    action[BAKED] = take_id
    action.update_tag()
    rig.update_tag(refresh={"TIME"})


def _fits(rig: Any, frames: Array, keys: RigKeys) -> bool:
    """Whether the take's F-curves can be written over: they have these frames, and nothing else plays them."""
    strip = take_player(rig)
    if not isinstance(strip, bpy.types.NlaStrip) or strip.action.users > 1:
        return False
    curves = {(curve.data_path, curve.array_index): len(curve.keyframe_points) for curve in curves_of(strip)}
    wanted = {(path, index): len(frames) for path, values in keys.channels.items() for index in range(values.shape[1])}
    return curves == wanted and strip.frame_start == strip.action_frame_start == frames[0]


def _replace_strip(rig: Any, frames: Array, keys: RigKeys) -> None:
    animation = rig.animation_data_create()
    animation.use_tweak_mode = False
    if animation.action and animation.action.get(BAKED):
        clear_animation(rig)
    old = take_player(rig)
    emptied = next((track for track in animation.nla_tracks if track.name == _TRACK and not track.strips), None)
    track = next((track for track in animation.nla_tracks if old in track.strips[:]), emptied)
    if track is None:
        track = animation.nla_tracks.new()
        track.name = _TRACK
        if not animation.action:
            animation.action_blend_type = "COMBINE"  # keys that the animator sets then adjust the take
    elif old:
        action = old.action
        track.strips.remove(old)
        if action.users == 0:
            bpy.data.actions.remove(action)
    action = new_action(
        f"{rig.name} Take", frames, dict(islice(keys.channels.items(), 1))
    )  # enough to give it its range
    action[BAKED] = UNFINISHED
    assign(track.strips.new("Take", int(frames[0]), action), action)
