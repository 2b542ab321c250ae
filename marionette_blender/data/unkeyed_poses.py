"""New keys make Blender play an armature again, which would undo what the animator is posing at that moment."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from ...backend.progress import Task

_SAME = 1e-5


def keeping_pose(find_rig: Callable[[], Any], keying: Task[None]) -> Task[None]:
    """In Pose Mode, bones that have been posed but not keyed stay as they are."""
    if find_rig().mode != "POSE":
        return (yield from keying)
    frame, posed = bpy.context.scene.frame_current, _pose(find_rig())
    played = _play_again(find_rig())
    _put_back(find_rig(), posed, played)
    yield from keying
    if find_rig().mode == "POSE" and bpy.context.scene.frame_current == frame:
        posed = _pose(find_rig())
        _play_again(find_rig())
        _put_back(find_rig(), posed, played)


def _pose(rig: Any) -> dict[str, Any]:
    return {bone.name: bone.matrix_basis.copy() for bone in rig.pose.bones}


def _play_again(rig: Any) -> dict[str, Any]:
    rig.update_tag(refresh={"TIME"})
    bpy.context.view_layer.update()
    return _pose(rig)


def _put_back(rig: Any, posed: dict[str, Any], played: dict[str, Any]) -> None:
    for name in posed.keys() & played.keys():
        if not np.allclose(posed[name], played[name], atol=_SAME):
            rig.pose.bones[name].matrix_basis = posed[name]
