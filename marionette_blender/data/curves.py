"""F-curves, the same way on Blender 4.2 and on the slotted Blender actions of 4.4 and later."""

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np

from ...backend.world.geometry.arrays import Array

_LINEAR = 1


def curves_of(owner: Any) -> list[Any]:
    """The F-curves of an object's active Blender action, or of an NLA strip's."""
    animation = getattr(owner, "animation_data", owner)
    if animation is None or animation.action is None:
        return []
    if bpy.app.version < (4, 4):
        return list(animation.action.fcurves)
    strips = [strip for layer in animation.action.layers for strip in layer.strips] if animation.action_slot else []
    bags = (strip.channelbag(animation.action_slot) for strip in strips)
    return [curve for bag in bags if bag for curve in bag.fcurves]


def signature_of(owner: Any) -> list[Any]:
    """Differs whenever an object's keys do, and is far quicker to get than they are."""
    found: list[Any] = []
    for curve in curves_of(owner):
        keys = np.empty(2 * len(points := curve.keyframe_points), np.float32)
        points.foreach_get("co", keys)
        found += curve.data_path, curve.mute, keys.tobytes()
    return found


def new_action(name: str, frames: Array, channels: dict[str, Array], kind: str = "OBJECT") -> Any:
    """A Blender action with a linear key per frame. `channels` maps data paths to (F, n) values."""
    action = bpy.data.actions.new(name)
    if bpy.app.version >= (4, 4):
        action.layers.new("Layer").strips.new(type="KEYFRAME")
        action.slots.new(kind, name)
    for path, values in channels.items():
        for index, column in enumerate(values.T):
            write_curve(channels_of(action), path, index, frames, column)
    return action


def channels_of(action: Any) -> Any:
    """The collection of F-curves of a Blender action that `new_action` made."""
    if bpy.app.version < (4, 4):
        return action.fcurves
    return action.layers[0].strips[0].channelbag(action.slots[0], ensure=True).fcurves


def new_curve(player: Any, path: str, index: int, group: str) -> Any:
    """Add an empty F-curve, in a named group, to what animation data or an NLA strip plays."""
    action = player.action
    if bpy.app.version < (4, 4):
        return action.fcurves.new(path, index=index, action_group=group)
    bag = action.layers[0].strips[0].channelbag(player.action_slot, ensure=True)
    curve = bag.fcurves.new(path, index=index)
    curve.group = bag.groups.get(group) or bag.groups.new(group)
    return curve


def write_curve(curves: Any, path: str, index: int, frames: Array, values: Array) -> None:
    curve = curves.find(path, index=index) or curves.new(path, index=index)
    points = curve.keyframe_points
    is_new = len(points) != len(frames) or (points[0].co.x, points[-1].co.x) != (frames[0], frames[-1])
    if is_new:
        points.clear()
        points.add(len(frames))
        points.foreach_set("interpolation", np.full(len(frames), _LINEAR, np.int32))
    points.foreach_set("co", np.column_stack([frames, values]).astype(np.float32).ravel())
    if is_new:  # linear keys on the same frames need no sorting and no handles, which would take as long again
        curve.update()


def assign(player: Any, action: Any, slot: int | None = None) -> None:
    """Make animation data, or an NLA strip, play a Blender action. `slot` is a handle; by default, the first's."""
    if player.action != action:
        player.action = action
    if bpy.app.version >= (4, 4) and action.slots:
        player.action_slot = next((each for each in action.slots if each.handle == slot), action.slots[0])


def animate(owner: Any, name: str, frames: Array, channels: dict[str, Array]) -> Any:
    """Give an object a new Blender action in place of its last, which goes if nothing else uses it."""
    clear_animation(owner)
    assign(owner.animation_data_create(), action := new_action(name, frames, channels))
    return action


def clear_animation(owner: Any) -> None:
    old = owner.animation_data and owner.animation_data.action
    if old:
        owner.animation_data.action = None
        if old.users == 0:
            bpy.data.actions.remove(old)


def remove_keys(owner: Any, paths: tuple[str, ...], first: int, last: int) -> None:
    for curve in (curve for curve in curves_of(owner) if curve.data_path in paths):
        for index in reversed(range(len(curve.keyframe_points))):
            if first <= round(curve.keyframe_points[index].co.x) <= last:
                curve.keyframe_points.remove(curve.keyframe_points[index])


def rearrange_keys(owner: Any, paths: tuple[str, ...], sources: Mapping[int, int]) -> None:
    """Afterwards each frame of `sources` has the keys that its source frame had, and no other frame has any."""
    for curve in (curve for curve in curves_of(owner) if curve.data_path in paths and not curve.mute):
        points = curve.keyframe_points
        had = {round(point.co.x): (point.co.y, point.interpolation, point.type) for point in points}
        for index in reversed(range(len(points))):
            if sources.get(frame := round(points[index].co.x)) != frame:
                points.remove(points[index])
        for frame, source in sources.items():
            if frame != source and source in had:
                point = points.insert(frame, had[source][0])
                point.interpolation, point.type = had[source][1:]
