"""Between a choreography's grabs and the notes that stand for them. Each is on the handle of the one who seizes."""

import contextlib
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ....backend.errors import ChoreographyError
from ....backend.world.body.bodies import Bodies
from ....backend.world.choreography.choreography import Choreography
from ....backend.world.choreography.grab_checks import with_checked_grabs
from ....backend.world.choreography.grabs import Grab
from ....backend.world.planner.grabs.grasps import checked_grip
from ....backend.world.planner.grabs.planning import frames_of
from ....backend.world.take.take import Take
from ...fight import fighters
from ...fight.properties.note_settings import FIGHTER, GRAB, NO_THROW, USUAL
from ..note_keys import Note, note_of
from ..note_tracks import disarming_of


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


def check_bodies(scene: Any, grab: Grab, cast: Bodies) -> None:
    """Refuse a grab whose grip the two bodies of that cast do not allow."""
    holder, held = (cast[fighters.place_of(scene, name)] for name in (grab.by, grab.on))
    disarmed = disarming_of(fighters.find(scene, grab.by))
    checked_grip(grab, holder, held, is_disarmed=disarmed is not None and disarmed <= grab.frames[0])


def chosen_grabs(take: Take, now: Choreography) -> list[Grab]:
    """Return keys for the free grabs that hold in a take. Those that a lock or a grab of `now` has are left out."""
    chosen = []
    for played in (each for each in take.grabs if each.frame is None and each.has_held):
        first, last = frames_of(take.choreography, played)
        to = played.to and tuple(round(metres, 2) for metres in played.to)
        throw = played.throw if to else None
        grab = Grab((first, last), take.names[played.by], take.names[played.on], played.grip, to, throw)
        if not any(lock.holds(grab.by) and lock.frames[0] <= first <= lock.frames[1] for lock in now.locks):
            with contextlib.suppress(ChoreographyError):  # also if one of the two has been removed since
                with_checked_grabs(replace(now, grabs=(*now.grabs, grab)))
                chosen.append(grab)
    return chosen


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
