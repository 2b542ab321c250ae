"""The empty that carries a loose thing. It plays the take in an NLA strip, and a hand-over in another above that."""

from typing import Any

import bpy
import numpy as np

from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import without_flips
from ...backend.world.take.loose import PLACE, TRACK_COLUMNS, TURN, Grip, LooseMotion
from ..data import baking
from ..data.curves import assign, curves_of, new_action
from ..data.loose.followers import LOOSE, anchors_of

_HANDED_OVER = "Hand Over"  # the NLA track
_SHOWN_SIZE = 0.1  # metres
_LOOSE_PATH = f'["{LOOSE}"]'
Channels = dict[str, Array]  # (F, n) by data path


def new_carrier(name: str, collection: Any) -> Any:
    carrier = bpy.data.objects.new(name, None)
    carrier.rotation_mode = "QUATERNION"
    carrier.empty_display_size = _SHOWN_SIZE
    carrier[LOOSE] = 0.0
    collection.objects.link(carrier)
    return carrier


def remove(carrier: Any) -> None:
    """With its anchors and its take."""
    drop_hand_over(carrier)
    baking.drop_take(carrier)
    bpy.data.batch_remove([*anchors_of(carrier), carrier])


def channels_for(motion: LooseMotion | None, frames: int, metres: float) -> Channels:
    """What plays a motion, in a scene with so many `metres` to a unit. With none, nothing is ever loose."""
    if motion is None:
        motion = LooseMotion(np.tile(np.eye(TRACK_COLUMNS)[TURN.start], (frames, 1)), np.full(frames, Grip.FIRM))
    turns = motion.track[:, TURN]
    return {
        "location": axes.to_blender(motion.track[:, PLACE]) / metres,
        "rotation_quaternion": without_flips(np.hstack([turns[:, :1], axes.to_blender(turns[:, 1:])])),
        _LOOSE_PATH: motion.is_loose[:, None].astype(float),
    }


def play_take(carrier: Any, frames: Array, channels: Channels, take_id: str, metres: float) -> None:
    """Its own space is in metres."""
    carrier.scale = (1 / metres,) * 3
    baking.bake(carrier, frames, baking.RigKeys(None, channels), take_id)


def has_hand_over(carrier: Any) -> bool:
    return _strip_of(carrier) is not None


def is_needed(carrier: Any) -> bool:
    """Without a take that uses it: whether its hand-over has something loose, or the animator has used it."""
    strip = _strip_of(carrier)
    curves = [curve for curve in curves_of(strip) if curve.data_path == _LOOSE_PATH] if strip else []
    has_loose = any(point.co.y for curve in curves for point in curve.keyframe_points)
    has_keys = any(player != strip for player in baking.correctors(carrier))
    return has_loose or has_keys or len(carrier.children) > len(anchors_of(carrier))


def hand_over(carrier: Any, frames: Array, channels: Channels, is_new: Array) -> None:
    """Key these `frames` over the take. Those that are not new (F,) stay as an earlier hand-over has them."""
    channels = {path: values.copy() for path, values in channels.items()}
    strip = _strip_of(carrier)
    for curve in curves_of(strip) if strip else ():
        if curve.data_path in channels:
            kept = [curve.evaluate(frame) for frame in frames[~is_new].tolist()]
            channels[curve.data_path][~is_new, curve.array_index] = kept
    channels["rotation_quaternion"] = without_flips(channels["rotation_quaternion"])
    drop_hand_over(carrier)
    track = carrier.animation_data.nla_tracks.new()
    track.name = _HANDED_OVER
    action = new_action(f"{carrier.name} {_HANDED_OVER}", frames, channels)
    strip = track.strips.new(_HANDED_OVER, int(frames[0]), action)
    assign(strip, action)
    strip.extrapolation = "NOTHING"
    carrier.update_tag(refresh={"TIME"})


def play_hand_over(carrier: Any, is_on: bool) -> None:
    if strip := _strip_of(carrier):
        strip.mute = not is_on
        carrier.update_tag(refresh={"TIME"})


def drop_hand_over(carrier: Any) -> None:
    if strip := _strip_of(carrier):
        action, tracks = strip.action, carrier.animation_data.nla_tracks
        tracks.remove(tracks[_HANDED_OVER])
        if action and action.users == 0:
            bpy.data.actions.remove(action)
        carrier.update_tag(refresh={"TIME"})


def _strip_of(carrier: Any) -> Any:
    track = carrier.animation_data and carrier.animation_data.nla_tracks.get(_HANDED_OVER)
    return track.strips[0] if track and track.strips else None
