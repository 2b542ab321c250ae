"""Keeps each handle at its fighter's feet, on the frames where no key says where it is."""

import contextlib
from typing import Any

import bpy

from ...backend.errors import MarionetteError
from ...backend.world.body.skeleton import ROOT
from ...backend.world.choreography.paths import pinned_spans
from ...backend.world.geometry.rotations import matrix_from, yaw_of
from ...backend.world.take.take import Take
from ..data import units
from ..data.curves import curves_of
from ..fight import fighters, takes
from ..fight.fight_objects import in_scene, objects_of
from .channels import LOCATION, TURN_IN_FORCE, Channels
from .reading import path_of

_seen: dict[int, tuple[object, object]] = {}  # by handle: the take and frame, and its place, at the last look


def forget() -> None:
    _seen.clear()


def follow_fighters(scene: Any, depsgraph: Any) -> None:
    """Once for each frame that the playhead stops on, so that the animator can then move the handle away."""
    windows = bpy.context.window_manager.windows
    if scene.marionette.take is None or any(w.screen and w.screen.is_animation_playing for w in windows):
        return
    with contextlib.suppress(MarionetteError):  # a damaged take, unreadable keys, or a frame outside the take
        take, moment = takes.load(scene), (scene.marionette.take.get("id"), scene.frame_current)
        listed = fighters.names_of(scene)
        for fighter, name in enumerate(take.names):
            if name in listed and in_scene(scene, handle := objects_of(scene, name).handle):
                then, place = _seen.get(handle.session_uid, (None, handle.location[:]))
                _seen[handle.session_uid] = moment, handle.location[:]
                # One that has moved since was put back by its keys, or else moved on purpose.
                if then != moment if place == handle.location[:] else _is_as_keyed(scene, handle):
                    _place(scene, handle, take, fighter)
                    _seen[handle.session_uid] = moment, handle.location[:]


def _is_as_keyed(scene: Any, handle: Any) -> bool:
    keyed = (Channels(handle).value(LOCATION, scene.frame_current, float("nan"), axis) for axis in range(3))
    return all(abs(now - value) < 1e-4 for now, value in zip(handle.location, keyed, strict=True))


def _place(scene: Any, handle: Any, take: Take, fighter: int) -> None:
    """A channel without keys is left alone wherever a path or a facing reads its value."""
    path, frame = path_of(scene, handle), scene.frame_current
    if handle.parent or any(span[0].frame <= frame <= span[-1].frame for span in pinned_spans(path)):
        return
    keyed = [curve.data_path for curve in curves_of(handle) if curve.keyframe_points and not curve.mute]
    pose = take.bodies[fighter].scene_pose[take.row_of(frame)]
    if not path or keyed.count(LOCATION) == 3:
        handle.location = units.from_state(scene, pose.root)
    if not (path or TURN_IN_FORCE in keyed) or keyed.count("rotation_euler") == 3:
        handle.rotation_euler.z = float(yaw_of(matrix_from(pose.rotations[ROOT])))
