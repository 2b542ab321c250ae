"""Between the notes on the handles and a choreography's manners and outcome.

Each amount of a manner is a note of its own. The outcome is a note on one of the winners, and so follows its name.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...backend.errors import ChoreographyError
from ...backend.world.choreography.choreography import Choreography, Track
from ...backend.world.choreography.fighters import winners_of
from ...backend.world.choreography.story import MANNERS, MannerKey, Outcome
from ..fight import fighters
from ..fight.properties.note_settings import OUTCOME, WOUNDED
from .note_keys import Note, note_of


def manners_of(entry: Any) -> tuple[MannerKey, ...]:
    """Return a fighter's manner keys. Notes on one frame make one key."""
    keys: dict[int, MannerKey] = {}
    for note in _notes_of(entry, MANNERS):
        key = keys.get(note.first, MannerKey(note.first))
        if getattr(key, note.kind) is not None:
            raise ChoreographyError(f"{entry.name} has two {note.kind!r} keys on frame {note.first}; delete one")
        amount: dict[str, Any] = {note.kind: note.amount}
        part = (note.wound or None) if note.kind == WOUNDED else key.part
        keys[note.first] = replace(key, part=part, **amount)
    return tuple(keys[frame] for frame in sorted(keys))


def manner_notes(track: Track) -> list[Note]:
    return [
        Note(name, key.frame, key.frame, amount=amount, wound=(key.part or "") if name == WOUNDED else "")
        for key in track.manners
        for name in MANNERS
        if (amount := getattr(key, name)) is not None
    ]


def keyed_outcomes(entries: Sequence[Any]) -> list[tuple[Any, Note]]:
    """Return each of those fighters that is keyed to win, with its note."""
    return [(entry, note) for entry in entries for note in _notes_of(entry, [OUTCOME])]


def outcome_of(scene: Any) -> Outcome | None:
    """Return the fight's outcome. It rests while its winner, or the last of its enemies, is removed."""
    listed = fighters.listed(scene)
    keyed = keyed_outcomes(listed)
    if len(keyed) > 1:
        wins = " and ".join(f"{entry.name} on frame {note.first}" for entry, note in keyed)
        raise ChoreographyError(f"a fight has one outcome, but these win: {wins}; delete all but one")
    if not keyed:
        return None
    winner, note = keyed[0]
    if len(allies_of(winner)) == len(listed) - 1 and len(fighters.entries(scene)) > len(listed):
        return None
    team = winner.team.strip()
    is_a_teams_name = any(each.team.strip().casefold() == winner.name.casefold() for each in listed)
    return Outcome(team if team and (note.names_team or is_a_teams_name) else winner.name, note.first)


def outcome_notes(choreography: Choreography, name: str) -> list[Note]:
    """Return the note of the outcome, if the fighter of that name is to carry it."""
    outcome = choreography.outcome
    if outcome is None:
        return []
    winners = [choreography.roster[place] for place in winners_of(choreography)]
    typed = outcome.winner.strip().casefold()
    names_team = (winners[0].team or "").strip().casefold() == typed
    carrier = next((each for each in winners if each.name.casefold() == typed), winners[0])
    return [Note(OUTCOME, outcome.frame, outcome.frame, names_team=names_team)] if carrier.name == name else []


def allies_of(entry: Any) -> list[Any]:
    """The other fighters of its team that are in the fight."""
    team = entry.team.strip().casefold()
    others = (each for each in fighters.listed(entry.id_data) if each != entry)
    return [each for each in others if team and each.team.strip().casefold() == team]


def _notes_of(entry: Any, kinds: Sequence[str]) -> list[Note]:
    handle = fighters.objects(entry).handle
    return [note_of(stored) for stored in handle.marionette.notes if stored.kind in kinds] if handle else []
