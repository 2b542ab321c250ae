"""Where a hand-over lies in a rig's animation.

From the bottom, its NLA tracks hold the take, the animator's corrections of that, and the IK and FK switches as the
take needs them. The handed-over Blender action lies on top, and replaces what it keys.
"""

import contextlib
import re
from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from ..data.curves import assign, channels_of, curves_of, new_action, write_curve
from . import added_bones

HANDED_OVER = "marionette_handed_over"  # on the Blender action
_SWITCHES = "marionette_switches"  # on the Blender action that holds the take's switches
_CORRECTIONS = "marionette_corrections"  # on the Blender action that was the active one before
_BONE = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]')
_CUSTOM = re.compile(r'(.*)\["((?:[^"\\]|\\.)*)"\]')  # the path of a custom property: its owner's, and its name
_TRANSFORMS = ("location", "rotation_quaternion", "rotation_euler")


def bone_in(path: str) -> str:
    """Return the name of the bone that a data path leads to, or "" if it leads to none."""
    found = _BONE.match(path)
    return bpy.utils.unescape_identifier(found[1]) if found else ""


def player_of(rig: Any) -> Any:
    """Return the animation data or the NLA strip that plays the rig's hand-over, or None."""
    animation = rig.animation_data if rig else None
    if animation is None:
        return None
    players = [animation, *(strip for track in animation.nla_tracks if not track.mute for strip in track.strips)]
    return next((each for each in players if each.action and HANDED_OVER in each.action), None)


def is_playing(rig: Any) -> bool:
    """Whether the rig's hand-over is on, and not set aside to show the take."""
    player = player_of(rig)
    return bool(player.action_influence > 0 if player == rig.animation_data else not player.mute)


def set_playing(rig: Any, is_on: bool) -> None:
    player = player_of(rig)
    if player == rig.animation_data:
        player.action_influence = float(is_on)
    else:
        player.mute = not is_on
    rig.update_tag(refresh={"TIME"})


def is_ours(action: Any) -> bool:
    """Whether Hand Over made this Blender action."""
    return HANDED_OVER in action or _SWITCHES in action


def play_over(animation: Any) -> None:
    """Make the active Blender action replace what the NLA tracks under it play."""
    animation.action_blend_type = "REPLACE"
    animation.action_extrapolation = "HOLD"
    animation.action_influence = 1.0
    animation.use_nla = True


def keep_only_the_take(twin: Any) -> None:
    """Make a copy of a rig play the take and its corrections, all in NLA tracks, and nothing that lies over those."""
    animation = twin.animation_data
    animation.use_tweak_mode = False
    player = player_of(twin)
    if player is None:
        _push_down(animation)
        return
    tracks = list(animation.nla_tracks)
    lowest = next((place for place, track in enumerate(tracks) if player in track.strips[:]), len(tracks))
    for track in tracks[lowest:]:
        animation.nla_tracks.remove(track)
    animation.action = None


def begin(rig: Any, name: str, switches: Iterable[str], frame: int) -> None:
    """Give the rig an empty handed-over Blender action, over tracks with its corrections and these switches."""
    animation = rig.animation_data
    animation.use_tweak_mode = False
    if animation.action:
        animation.action[_CORRECTIONS] = True
    _push_down(animation)
    keep_switches(rig, switches, frame)
    action = new_action(name, np.zeros(0), {})
    action[HANDED_OVER] = {}
    action.use_fake_user = True
    assign(animation, action)
    play_over(animation)


def show_take_outside(rig: Any, is_shown: bool) -> None:
    """Choose what plays before and after the handed-over frames: the take, or their first and last pose."""
    player = player_of(rig)
    setting = "action_extrapolation" if player == rig.animation_data else "extrapolation"
    setattr(player, setting, "NOTHING" if is_shown else "HOLD")


def _push_down(animation: Any) -> None:
    action = animation.action
    if action is None:
        return
    slot = getattr(animation, "action_slot", None)
    track = animation.nla_tracks.new()
    track.name = "Corrections"
    strip = track.strips.new(action.name, int(action.frame_range[0]), action)
    assign(strip, action, slot and slot.handle)
    strip.action_frame_start, strip.action_frame_end = action.curve_frame_range
    strip.frame_start_ui = strip.action_frame_start
    strip.blend_type = animation.action_blend_type
    strip.extrapolation = animation.action_extrapolation
    if animation.action_influence < 1:
        strip.influence = animation.action_influence
        strip.use_animated_influence = True
    animation.action = None


def keep_switches(rig: Any, paths: Iterable[str], frame: int) -> None:
    """Record these switches as they are now, for the frames on which the take plays. A recorded one stays as it is."""
    animation = rig.animation_data
    strip = _strip_with(animation, _SWITCHES)
    action = strip.action if strip else new_action(f"{rig.name} Take Switches", np.zeros(0), {})
    curves = channels_of(action)
    for path in (path for path in paths if not curves.find(path)):
        write_curve(curves, path, 0, np.array([frame]), np.array([float(_switch(rig, path))]))
    if strip is None:
        action[_SWITCHES] = True
        track = animation.nla_tracks.new()
        track.name = "Take Switches"
        assign(track.strips.new(track.name, frame, action), action)


def switch_to_take(rig: Any) -> None:
    """Set the rig's switches as the take needs them."""
    strip = _strip_with(rig.animation_data, _SWITCHES) if rig.animation_data else None
    for curve in curves_of(strip) if strip else ():
        with contextlib.suppress(ValueError, KeyError):  # the animator has deleted that bone or constraint
            _set_switch(rig, curve.data_path, curve.evaluate(0))


def _switch(rig: Any, path: str) -> Any:
    """Return the number or the truth value at a data path. Blender itself would give a menu's choice by name."""
    if custom := _CUSTOM.fullmatch(path):
        return _owner(rig, custom[1])[bpy.utils.unescape_identifier(custom[2])]
    return rig.path_resolve(path)


def _set_switch(rig: Any, path: str, number: float) -> None:
    value = type(_switch(rig, path))(number)
    if custom := _CUSTOM.fullmatch(path):
        _owner(rig, custom[1])[bpy.utils.unescape_identifier(custom[2])] = value
    else:
        owner, _, name = path.rpartition(".")
        setattr(_owner(rig, owner), name, value)


def _owner(rig: Any, path: str) -> Any:
    return rig.path_resolve(path) if path else rig


def take_back(rig: Any) -> None:
    """The rig plays the take again, and loses the controls that were added. The Blender action stays in the file."""
    animation = rig.animation_data if rig and rig.pose else None
    if not (animation and (player_of(rig) or _strip_with(animation, _SWITCHES))):
        return
    animation.use_tweak_mode = False
    if player := player_of(rig):
        player.action.use_fake_user = True
        posed = {bone_in(curve.data_path) for curve in curves_of(player) if curve.data_path.endswith(_TRANSFORMS)}
        for name in posed & set(rig.pose.bones.keys()):
            rig.pose.bones[name].matrix_basis.identity()
        _stop_with_layers(animation, player)
    switch_to_take(rig)
    if strip := _strip_with(animation, _SWITCHES):
        action = strip.action
        _remove_strip(animation, strip)
        if action.users == 0:
            bpy.data.actions.remove(action)
    if animation.action is None:
        _bring_up_corrections(animation)
    added_bones.remove_all(rig)
    rig.update_tag(refresh={"TIME"})


def _stop_with_layers(animation: Any, player: Any) -> None:
    """What the animator has laid over the hand-over was made for it, so that is muted or put away too."""
    tracks = list(animation.nla_tracks)
    if player != animation:
        place = next(place for place, track in enumerate(tracks) if player in track.strips[:])
        for track in tracks[place + 1 :]:
            track.mute = True
        _remove_strip(animation, player)
    if animation.action:
        animation.action.use_fake_user = True
    animation.action = None


def _bring_up_corrections(animation: Any) -> None:
    animation.action_blend_type = "COMBINE"
    animation.action_extrapolation = "HOLD"
    animation.action_influence = 1.0
    if strip := _strip_with(animation, _CORRECTIONS):
        slot = getattr(strip, "action_slot", None)
        assign(animation, strip.action, slot and slot.handle)
        animation.action_blend_type = strip.blend_type
        animation.action_extrapolation = strip.extrapolation
        animation.action_influence = strip.influence if strip.use_animated_influence else 1.0
        del strip.action[_CORRECTIONS]
        _remove_strip(animation, strip)


def _strips(animation: Any) -> list[Any]:
    return [strip for track in animation.nla_tracks for strip in track.strips]


def _strip_with(animation: Any, mark: str) -> Any:
    return next((strip for strip in _strips(animation) if strip.action and mark in strip.action), None)


def _remove_strip(animation: Any, strip: Any) -> None:
    track = next(track for track in animation.nla_tracks if strip in track.strips[:])
    track.strips.remove(strip)
    if not track.strips:
        animation.nla_tracks.remove(track)
