"""Keys manners and the outcome. A key that is refused changes nothing."""

from dataclasses import replace
from typing import Any

from ...backend.errors import MarionetteError
from ...backend.world.choreography.choreography import Choreography
from ...backend.world.choreography.file import parse_choreography
from ...backend.world.planner.story import with_finishing_blows
from ..fight import fighters
from ..fight.fight_objects import frame_range
from ..fight.properties.note_settings import OUTCOME, WOUNDED
from . import note_edits, story_notes
from .keying import body_named
from .note_keys import check_note, read_notes, write_notes
from .reading import read_choreography


def key_manner(scene: Any, body: str, frame: int, **fields: float | str | None) -> None:
    """`fields` are those of a choreography's manner. Each amount replaces its own key on that frame, and no other."""
    given = {name: value for name, value in fields.items() if value is not None}
    notes = story_notes.manner_notes(note_edits.checked(scene, body, manners=[{"frame": frame, **given}]))
    for note in notes:
        check_note(note, body_named(body), ())
    for note in notes:
        note_edits.add(scene, body, note)


def key_manner_as_set(scene: Any, body: str, manner: str) -> None:
    """On the current frame, with the amount that the panel shows."""
    settings = scene.marionette.story
    fields = {
        manner: round(getattr(settings, manner), 5),
        "part": (settings.part or None) if manner == WOUNDED else None,
    }
    key_manner(scene, body, scene.frame_current, **fields)


def set_outcome(scene: Any, winner: str, frame: int) -> None:
    """`winner` is a team, or one of its fighters. It replaces any other outcome."""
    now = read_choreography(scene, with_outcome=False)
    wanted = parse_choreography(now.to_json() | {"outcome": {"winner": winner, "frame": frame}})
    first, last = frame_range(scene)
    if not first < frame <= last:
        raise MarionetteError(f"the outcome is on frame {frame}; choose one after {first}, up to {last}")
    with_finishing_blows(wanted, fighters.cast_of(scene))
    write_outcome(scene, wanted)


def key_victory(scene: Any, body: str) -> None:
    """The fighter wins on the current frame, together with its team."""
    entry = fighters.find(scene, body)
    set_outcome(scene, entry.team.strip() or entry.name, scene.frame_current)


def write_outcome(scene: Any, choreography: Choreography) -> None:
    """Replace the scene's outcome with that of a choreography of the same fighters."""
    remove_outcome(scene)
    for name in choreography.names:
        for note in story_notes.outcome_notes(choreography, name):
            note_edits.add(scene, name, note)


def remove_outcome(scene: Any) -> None:
    for entry, _ in story_notes.keyed_outcomes(fighters.entries(scene)):
        handle = fighters.objects(entry).handle
        write_notes(handle, (note for note in read_notes(handle) if note.kind != OUTCOME))


def leave_outcome_to_ally(scene: Any, body: str) -> None:
    """Before a fighter is removed: if its team is to win, one of those who stay takes the note over."""
    entry = fighters.find(scene, body)
    keyed, allies = story_notes.keyed_outcomes([entry]), story_notes.allies_of(entry)
    if keyed and allies:
        remove_outcome(scene)
        note_edits.add(scene, allies[0].name, replace(keyed[0][1], names_team=True))
