"""Says where the animator's rig, as Blender evaluates it, does not do what the take asks."""

from typing import Any

import bpy
import numpy as np

from ....backend.world.body.skeleton import HIPS
from ....backend.world.exchange.retargeting import Retargeter
from ....backend.world.geometry import axes
from ....backend.world.geometry.arrays import Array
from ....backend.world.geometry.rotations import length
from ...data import baking, evaluated
from ...data.sampling import revealed
from .rig_reading import world_of

_FRAMES = 5
_OFF = 0.05  # of the hips' height


def checked_rows(frames: Array) -> Array:
    return np.unique(np.linspace(0, len(frames) - 1, _FRAMES).astype(int))


def misplayed(scene: Any, target: Any, mover: Retargeter, frames: Array, heads: Array) -> str:
    """Return a warning if the evaluated rig strays from the take, or else "".

    `heads` (F, B, 3) are where the take puts the bones on those frames.
    """
    player = baking.take_player(target)
    tracks = [track for track in target.animation_data.nla_tracks if not track.mute]
    if target.animation_data.action or any(strip != player for track in tracks for strip in track.strips):
        return ""  # the animator's corrections move it on purpose
    bones = [bone for bone in mover.joints if bone != mover.bones[HIPS] and mover.rig.names[bone] in target.pose.bones]
    seen = []
    with evaluated.sweeping(scene), revealed(scene, [target]):
        for frame in frames.tolist():
            scene.frame_set(frame)
            played = target.evaluated_get(bpy.context.evaluated_depsgraph_get())
            world = world_of(scene, played)
            own = np.array([played.pose.bones[mover.rig.names[bone]].head for bone in bones])
            seen.append(axes.to_state(own @ world[:3, :3].T + world[:3, 3]))
    off = length(np.array(seen) - heads[:, bones])[..., 0]
    tolerance = _OFF * mover.hip_height
    if off.max() < tolerance:
        return ""
    worst_row, _ = np.unravel_index(off.argmax(), off.shape)
    first_astray = bones[int((off.max(0) > tolerance).argmax())]
    return (
        f"{mover.rig.names[first_astray]} does not follow the take, and a bone is {100 * off.max():.0f} cm off "
        f"on frame {frames[worst_row]}. "
        "Look for a driver, a constraint or a parent that was added since you chose the rig."
    )
