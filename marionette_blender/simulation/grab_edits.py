"""Adds grabs, throws and rides. One that is refused changes nothing."""

from dataclasses import asdict, replace
from typing import Any

from ...backend.world.choreography.file import parse_choreography
from ...backend.world.choreography.grabs import RIDE, Grab
from ..fight import fighters
from ..fight.properties.note_settings import GRAB
from ..timeline import note_edits
from ..timeline.keying import beyond
from ..timeline.off_ground.grab_notes import check_bodies, grab_note, grabs_of


def key_grab(scene: Any, grab: Grab) -> None:
    """It replaces the grab in which the same fighter seizes on the same frame."""
    by = fighters.find(scene, grab.by).name
    others = [each for each in grabs_of(scene) if (each.by, each.frames[0]) != (by, grab.frames[0])]
    [checked] = _checked(scene, [grab])
    _checked(scene, [*others, checked])
    check_bodies(scene, checked, fighters.cast_of(scene))
    note_edits.add(scene, by, grab_note(checked))


def key_grab_now(scene: Any, by: str, on: str, rides: bool, throws: bool) -> None:
    """The fighter seizes or mounts on the current frame. A throw ends a little beyond the one who is thrown."""
    grab = Grab(note_edits.frames_from_now(scene, RIDE if rides else GRAB), by, on, RIDE if rides else None)
    key_grab(scene, replace(grab, to=beyond(scene, grab.carrier, grab.carried)) if throws else grab)


def _checked(scene: Any, grabs: list[Grab]) -> tuple[Grab, ...]:
    """The grabs, through the reader of choreography files."""
    cast = [{"name": entry.name, "body": entry.body} for entry in fighters.listed(scene)]
    return parse_choreography({"frames": [1, 1], "fighters": cast, "grabs": [asdict(each) for each in grabs]}).grabs
