"""The OpenTimelineIO timeline of some footage. It names its movies relative to itself, so its folder can be moved."""

from typing import Any

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from ..world.exchange.footage import CUT_SOUND_FILE, FilmedShot, Footage, movie_name
from ..world.exchange.sound import exact_rate

_OWN = "marionette"  # the key of our part of any metadata
_COLOURS = {"hit": "RED", "contact": "ORANGE", "impact": "YELLOW", "action": "GREEN", "footstep": "BLUE"}
_OTHER_COLOUR = "PURPLE"


def timeline_of(footage: Footage, has_sound: bool) -> Any:
    """Return a timeline whose first track holds the shots. It begins on the scene's first frame."""
    rate = float(exact_rate(footage.fps))
    timeline = otio.schema.Timeline(footage.name, global_start_time=RationalTime(footage.frames[0], rate))
    pictures = otio.schema.Track("Shots", kind=otio.schema.TrackKind.Video)
    for number, shot in enumerate(footage.shots, 1):
        clip = _clip_of(shot, movie_name(number), rate)
        for event in footage.events:
            if shot.first <= round(event["frame"]) <= shot.last:
                clip.markers.append(_marker_of(event, shot, rate))
        pictures.append(clip)
    timeline.tracks.append(pictures)
    if has_sound:
        whole = _frames(0, len(footage.frames), rate)
        sound = otio.schema.Track("Sound", kind=otio.schema.TrackKind.Audio)
        sound.append(otio.schema.Clip("Sound", otio.schema.ExternalReference(CUT_SOUND_FILE, whole), whole))
        timeline.tracks.append(sound)
    return timeline


def _clip_of(shot: FilmedShot, movie: str, rate: float) -> Any:
    """A clip's times count from the start of its movie, which has no timecode of its own."""
    media = otio.schema.ExternalReference(movie, _frames(0, len(shot.frames), rate))
    shown = _frames(shot.head, shot.last - shot.first + 1, rate)
    details = {"frames": [shot.first, shot.last], "handles": [shot.head, shot.tail]}
    return otio.schema.Clip(shot.camera, media, shown, metadata={_OWN: details})


def _marker_of(event: dict[str, Any], shot: FilmedShot, rate: float) -> Any:
    moment = _frames(round(event["frame"]) - shot.frames[0], 0, rate)
    return otio.schema.Marker(_words_for(event), moment, _COLOURS.get(event["type"], _OTHER_COLOUR), {_OWN: event})


def _words_for(event: dict[str, Any]) -> str:
    """Return a marker's name, such as "hit: Ada on Rex" or "action: Rex roar"."""
    words = [event["body"], event.get("action"), event.get("foot"), event.get("item")]
    if "on" in event:
        words += ["on", event["on"]]
    return f"{event['type']}: {' '.join(filter(None, words))}".removesuffix(": ")


def _frames(first: int, count: int, rate: float) -> Any:
    return TimeRange(RationalTime(first, rate), RationalTime(count, rate))
