"""Gives a beat list's statements their frames, as manner keys and an outcome."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...errors import ChoreographyError
from ..choreography.choreography import Choreography
from ..choreography.story import MannerKey, Outcome
from .beat import Beat
from .statements import Statement

_FINISHING = 4.0  # seconds after the beats, in which a winner finishes an enemy that no beat has killed
_DYING = 3.0  # seconds that the fight goes on after the outcome


def with_story(draft: Choreography, statements: Sequence[Statement], beats: Sequence[Beat]) -> Choreography:
    """Return the draft with the statements' keys, and long enough for them. The `beats` have their frames."""
    first, last = draft.frames
    for statement in (each for each in statements if each.manner):
        frame = statement.frame
        if frame is None:
            frame = beats[statement.after - 1].frame if statement.after else first
        assert frame is not None
        keys = {key.frame: key for key in draft.tracks[statement.by].manners}
        fields: dict[Any, Any] = {statement.manner: statement.amount} | (
            {"part": statement.part} if statement.part else {}
        )
        keys[frame] = replace(keys.get(frame, MannerKey(frame)), **fields)
        draft = draft.with_track(statement.by, manners=tuple(keys[each] for each in sorted(keys)))
        last = max(last, frame)
    victories = [each for each in statements if not each.manner]
    if len(victories) > 1:
        raise ChoreographyError(f"{victories[1].where}: {victories[0].where} says who wins already; remove one")
    for victory in victories:
        frame = _frame_of(victory, draft, beats)
        draft = replace(draft, outcome=Outcome(draft.names[victory.by], frame))
        last = max(last, frame + round(_DYING * draft.fps))
    return replace(draft, frames=(first, last))


def _frame_of(victory: Statement, draft: Choreography, beats: Sequence[Beat]) -> int:
    """Return its own time, or else that of the last enemy's death, or else a while after the beats."""
    enemies = [place for place, team in enumerate(draft.teams) if team != draft.teams[victory.by]]
    if not enemies:
        raise ChoreographyError(f"{victory.where}: {draft.names[victory.by]} has no enemy; add one to the cast")
    deaths = {beat.by: beat.frame for beat in beats if beat.action.role == "death"}
    deaths |= {beat.target: beat.frame for beat in beats if beat.reaction == "death"}
    if victory.frame is not None:
        return victory.frame
    if all(enemy in deaths for enemy in enemies):
        return max(deaths[enemy] or 0 for enemy in enemies)
    return draft.frames[1] + round(_FINISHING * draft.fps * sum(enemy not in deaths for enemy in enemies))
