"""Tells the cameras and markers that Cut Cameras made from those that the animator has made or changed since.

The scene keeps a record of each shot as it was made. A shot that no longer matches its record is the animator's.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from operator import attrgetter
from typing import Any

import bpy

from .curves import curves_of

_OBJECT_SETTINGS = attrgetter("rotation_mode", "hide_render")
_OBJECT_VECTORS = ("scale", "delta_location", "delta_rotation_quaternion", "delta_scale")
_LENS_SETTINGS = attrgetter(
    "type",
    "lens",
    "ortho_scale",
    "sensor_fit",
    "sensor_width",
    "sensor_height",
    "shift_x",
    "shift_y",
    "clip_start",
    "clip_end",
    "dof.use_dof",
    "dof.focus_distance",
    "dof.aperture_fstop",
)


def record(scene: Any, camera: Any, frame: int) -> None:
    """Note that a camera and the marker of its name on `frame` are as Cut Cameras made them."""
    shot = scene.marionette.cuts.shots.add()
    shot.name = camera.name
    shot.frame = frame
    shot.digest = _digest_of(camera)


def untouched(scene: Any) -> tuple[list[Any], list[Any]]:
    """Return the cameras and the markers that Cut Cameras may replace.

    If the animator has deleted a shot's camera or its marker, what is left of that shot is among them.
    """
    shots = scene.marionette.cuts.shots
    present = [camera for shot in shots if (camera := scene.objects.get(shot.name))]
    users = bpy.data.user_map(subset=present) if present else {}
    cameras = []
    markers = []
    for shot in shots:
        camera = scene.objects.get(shot.name)
        as_made = [each for each in scene.timeline_markers if (each.name, each.frame) == (shot.name, shot.frame)]
        markers += [each for each in as_made if each.camera is None]
        if camera is None or camera.type != "CAMERA" or _digest_of(camera) != shot.digest:
            continue
        bound = [each for each in scene.timeline_markers if each.camera == camera]
        is_needed = any(user != scene and not isinstance(user, bpy.types.Collection) for user in users[camera])
        if not is_needed and all(each in as_made for each in bound):
            cameras.append(camera)
            markers += bound
    return cameras, markers


@contextmanager
def moving_in_time(scene: Any) -> Iterator[None]:
    """Meanwhile keys and markers may be moved with the whole fight, and that does not make a shot the animator's."""
    cameras, _ = untouched(scene)
    yield
    for camera in cameras:
        shot = scene.marionette.cuts.shots[camera.name]
        shot.frame = next((each.frame for each in scene.timeline_markers if each.camera == camera), shot.frame)
        shot.digest = _digest_of(camera)


def _digest_of(camera: Any) -> str:
    lens = camera.data
    vectors = [getattr(camera, name)[:] for name in _OBJECT_VECTORS]
    additions = [camera.parent, camera.constraints, lens.dof.focus_object, lens.background_images]
    state = [_OBJECT_SETTINGS(camera), vectors, _LENS_SETTINGS(lens), [bool(each) for each in additions]]
    state += [_animation_of(camera), _animation_of(lens)]
    return hashlib.sha256(repr(state).encode()).hexdigest()


def _animation_of(owner: Any) -> list[Any]:
    animation = owner.animation_data
    if animation is None:
        return []
    found: list[Any] = [len(animation.drivers), len(animation.nla_tracks)]
    for curve in sorted(curves_of(owner), key=attrgetter("data_path", "array_index")):
        keys = [(point.co[:], point.interpolation) for point in curve.keyframe_points]
        found.append((curve.data_path, curve.mute, curve.extrapolation, len(curve.modifiers), keys))
    return found
