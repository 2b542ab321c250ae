"""How the timeline's markers divide an export: plain ones into clips, and those with a camera into shots."""

import re
from dataclasses import dataclass
from typing import Any

from ...backend.errors import MarionetteError
from ...backend.world.exchange.export_options import ExportOptions
from ...backend.world.take.take import Take

_LONGEST_NAME = 40  # characters


@dataclass(frozen=True)
class Section:
    name: str  # empty for the only one
    frames: tuple[int, int]  # the first and the last, handles included
    handles: tuple[int, int]  # how many of them come before the clip proper, and after it


def sections(scene: Any, take: Take, options: ExportOptions) -> list[Section]:
    """Divide the exported range into sections.

    Neighbours share a frame, so that they join without a gap. Handles end where the take does.
    """
    first, last = options.frames or take.choreography.frames
    if take.row_of(first) > take.row_of(last):
        raise MarionetteError(f"the range {first} to {last} ends before it begins; swap its ends")
    earliest, latest = take.choreography.frames
    spans = _between_markers(scene, first, last) if options.at_markers else [("", first, last)]
    found = []
    for name, start, end in spans:
        before = min(options.handles, start - earliest)
        after = min(options.handles, latest - end)
        found.append(Section(name, (start - before, end + after), (before, after)))
    return found


def cameras_of(scene: Any) -> list[Any]:
    """The scene's camera, and those that are bound to markers."""
    cameras = dict.fromkeys((scene.camera, *(marker.camera for marker in _camera_markers(scene))))
    return [camera for camera in cameras if camera and camera.type == "CAMERA"]


def cuts_in(scene: Any, frames: tuple[int, int]) -> dict[int, Any]:
    """The camera that takes over on each frame that has a cut, and on the first. Empty if no marker has a camera."""
    markers = [marker for marker in _camera_markers(scene) if not marker.camera.hide_render]  # as Blender plays them
    cameras = {marker.frame: marker.camera for marker in reversed(markers)}
    if not cameras:
        return {}
    opening = max((frame for frame in cameras if frame <= frames[0]), default=min(cameras))
    cuts = {frames[0]: (shown := cameras[opening])}
    for frame in sorted(frame for frame in cameras if frames[0] < frame <= frames[1]):
        if cameras[frame] != shown:
            cuts[frame] = shown = cameras[frame]
    return cuts


def _camera_markers(scene: Any) -> list[Any]:
    return [marker for marker in scene.timeline_markers if marker.camera and marker.camera.type == "CAMERA"]


def _between_markers(scene: Any, first: int, last: int) -> list[tuple[str, int, int]]:
    starts = {m.frame: m.name for m in scene.timeline_markers if first <= m.frame < last and not m.camera}
    if not starts:
        raise MarionetteError(
            f"frames {first} to {last} have no timeline marker without a camera; add one where each clip begins"
        )
    clips: dict[str, tuple[str, int, int]] = {}
    for start, end in zip(sorted(starts), [*sorted(starts)[1:], last], strict=True):
        name = re.sub(r"[^\w-]+", "_", starts[start]).strip("_")[:_LONGEST_NAME] or "clip"
        while name.casefold() in clips:
            name += f"_{start}"
        clips[name.casefold()] = name, start, end
    return list(clips.values())
