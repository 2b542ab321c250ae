"""Puts planned shots into a scene as ordinary cameras and markers, and takes them out again."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...backend.world.cutting.edit import CameraShot, Edit
from ...backend.world.cutting.setups import Kind
from ...backend.world.shots.camera import Camera
from ..data import cut_shots
from ..data.curves import clear_animation
from ..export.clips import cuts_in
from ..fight.cameras import add_camera, render_aspect
from ..fight.fight_objects import in_scene
from ..timeline.reading import rate_of

_COLLECTION = "Cut Cameras"
_COAST_SECONDS = 0.5  # before and after its shot, in which a moving camera gathers and loses its speed
_LONGEST_NAME = 56  # bytes. Blender has room for 63, and adds a number to a name that is taken
_KIND_WORDS = {Kind.WIDE: "Wide", Kind.MEDIUM: "Medium", Kind.SHOULDER: "OTS", Kind.LOW: "Low", Kind.CLOSE: "Close"}


def covered_ranges(scene: Any, frames: tuple[int, int]) -> list[tuple[int, int]]:
    """Return the ranges within `frames` that the animator's own shots play, each from its marker to the next cut."""
    _, replaceable = cut_shots.untouched(scene)
    cuts = [each for each in scene.timeline_markers if each.camera and not each.camera.hide_render]
    ranges = []
    for marker in (each for each in cuts if each not in replaceable):
        following = min((each.frame for each in cuts if each.frame > marker.frame), default=frames[1] + 1)
        first = max(marker.frame, frames[0])
        last = min(following - 1, frames[1])
        if first <= last:
            ranges.append((first, last))
    return sorted(ranges)


def replace_shots(scene: Any, edit: Edit, covered: list[tuple[int, int]]) -> None:
    """Put the edit's shots in place of the untouched ones. They are numbered along with the `covered` ranges."""
    _remove_untouched(scene)
    starts = sorted([*(first for first, _ in covered), *(shot.frames[0] for shot in edit.shots)])
    for shot in edit.shots:
        first = shot.frames[0]
        frames, views = _coasting(shot, rate_of(scene), render_aspect(scene))
        camera = add_camera(_collection_of(scene), frames, views, _name_of(shot, starts.index(first) + 1))
        marker = scene.timeline_markers.new(camera.name, frame=first)
        marker.camera = camera
        marker.select = False  # a selected marker would be dragged along with the animator's own
        cut_shots.record(scene, camera, first)
    scene.marionette.paint_camera = "SCENE"
    _show_current_camera(scene)


def remove_shots(scene: Any) -> None:
    """Remove the shots that the animator has not changed. If no cut is left, the fight's follow camera takes over."""
    fight = scene.marionette
    _remove_untouched(scene)
    fight.cuts.notes = ""
    collection = fight.cuts.collection
    if collection and not (collection.all_objects or collection.children):
        bpy.data.collections.remove(collection)
    _show_current_camera(scene)
    if scene.camera is None:
        scene.camera = fight.camera if in_scene(scene, fight.camera) else None
        fight.paint_camera = "FOLLOW"


def _remove_untouched(scene: Any) -> None:
    cameras, markers = cut_shots.untouched(scene)
    for marker in markers:
        scene.timeline_markers.remove(marker)
    for camera in cameras:
        lens = camera.data
        clear_animation(camera)
        bpy.data.objects.remove(camera)
        if not lens.users:
            bpy.data.cameras.remove(lens)
    scene.marionette.cuts.shots.clear()


def _show_current_camera(scene: Any) -> None:
    """Blender looks at the markers only when the frame changes."""
    for camera in cuts_in(scene, (scene.frame_current, scene.frame_current)).values():
        scene.camera = camera


def _collection_of(scene: Any) -> Any:
    cuts = scene.marionette.cuts
    if cuts.collection not in scene.collection.children_recursive:
        cuts.collection = bpy.data.collections.new(_COLLECTION)
        scene.collection.children.link(cuts.collection)
    return cuts.collection


def _name_of(shot: CameraShot, number: int) -> str:
    name = f"{number:02} {_KIND_WORDS[shot.kind]}"
    if shot.kind is not Kind.WIDE:
        name += " " + ", ".join(shot.subjects)
    return name.encode()[:_LONGEST_NAME].decode(errors="ignore")


def _coasting(shot: CameraShot, fps: float, aspect: float) -> tuple[Any, list[Camera]]:
    """Return frames and a camera on each. They reach beyond the shot, so that a cut can be moved without a jolt."""
    count = max(round(_COAST_SECONDS * fps), 1)
    travelled = np.cumsum(1 - np.arange(count) / count)[:, None]  # in frames at the speed of the shot's end

    def extended(points: Any) -> Any:
        speeds = np.diff(points, axis=0) if len(points) > 1 else np.zeros((1, 3))
        return np.concatenate([points[0] - travelled[::-1] * speeds[0], points, points[-1] + travelled * speeds[-1]])

    longer = replace(shot, eyes=extended(shot.eyes), aims=extended(shot.aims))
    return np.arange(shot.frames[0] - count, shot.frames[1] + count + 1), longer.cameras(aspect)
