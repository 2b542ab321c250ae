"""Between a choreography's grabs and the notes that stand for them. Each is on the handle of the one who seizes."""

from collections.abc import Iterable
from typing import Any

from ....backend.errors import ChoreographyError
from ....backend.world.choreography.grabs import Grab
from ...fight import fighters
from ...fight.properties.note_settings import FIGHTER, GRAB, NO_THROW, USUAL
from ..note_keys import Note, note_of


def grabs_of(scene: Any) -> tuple[Grab, ...]:
    """Return the fight's grabs. One rests while either of its two fighters is removed."""
    names, grabs = fighters.names_of(scene), []
    for entry in fighters.listed(scene):
        handle = fighters.objects(entry).handle
        for note in (note_of(each) for each in (handle.marionette.notes if handle else ()) if each.kind == GRAB):
            if not note.on:
                raise ChoreographyError(f"{entry.name}'s grab on frame {note.first} holds nobody; choose a fighter")
            if note.on in names:
                grabs.append(grab_of(note, entry.name))
    return tuple(grabs)


def grab_of(note: Note, by: str) -> Grab:
    return Grab(
        frames=(note.first, note.last),
        by=by,
        on=note.on,
        grip=None if note.grip == USUAL else note.grip,
        to=None if note.throw == NO_THROW else note.point[: 2 if note.any_layer else 3],
        throw=None if note.throw in (NO_THROW, USUAL) else note.throw,
    )


def grab_notes(grabs: Iterable[Grab], name: str) -> list[Note]:
    """Return the notes of those grabs in which the fighter of that name seizes."""
    return [grab_note(grab) for grab in grabs if grab.by == name]


def grab_note(grab: Grab) -> Note:
    to = grab.to or (0.0, 0.0, 0.0)
    return Note(
        GRAB,
        *grab.frames,
        aim=FIGHTER,
        on=grab.on,
        grip=grab.grip or USUAL,
        throw=NO_THROW if grab.to is None else grab.throw or USUAL,
        point=(*to, 0.0)[:3],
        any_layer=len(to) == 2,
    )
