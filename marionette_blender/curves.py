"""F-curves, the same way on Blender 4.2 and on the slotted Blender actions of 4.4 and later."""

from typing import Any

import bpy
import numpy as np

from ..backend.world.rotations import Array

_LINEAR = 1


def curves_of(owner: Any) -> list[Any]:
    """The F-curves that animate an object."""
    animation = owner.animation_data
    if animation is None or animation.action is None:
        return []
    if bpy.app.version < (4, 4):
        return list(animation.action.fcurves)
    strips = [strip for layer in animation.action.layers for strip in layer.strips] if animation.action_slot else []
    bags = (strip.channelbag(animation.action_slot) for strip in strips)
    return [curve for bag in bags if bag for curve in bag.fcurves]


def animate(owner: Any, name: str, frames: Array, channels: dict[str, Array]) -> Any:
    """Give an object a new Blender action with a linear key per frame. `channels` maps data paths to (F, n) values."""
    animation = owner.animation_data_create()
    action = animation.action = bpy.data.actions.new(name)
    if bpy.app.version < (4, 4):
        curves = action.fcurves
    else:
        animation.action_slot = action.slots.new("OBJECT", owner.name)
        strip = action.layers.new("Layer").strips.new(type="KEYFRAME")
        curves = strip.channelbag(animation.action_slot, ensure=True).fcurves
    linear = np.full(len(frames), _LINEAR, np.int32)
    for path, values in channels.items():
        for index, column in enumerate(values.T):
            curve = curves.new(path, index=index)
            curve.keyframe_points.add(len(frames))
            curve.keyframe_points.foreach_set("co", np.column_stack([frames, column]).astype(np.float32).ravel())
            curve.keyframe_points.foreach_set("interpolation", linear)
            curve.update()
    return action
