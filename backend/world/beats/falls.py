"""Settles what the beats leave unsaid about blows and falls, and refuses beats that the dead would have to play."""

from collections.abc import Sequence
from dataclasses import replace

from ...errors import ChoreographyError
from .beat import Beat
from .cast import Cast


def with_reactions(beats: Sequence[Beat], cast: Cast) -> tuple[list[Beat], list[str]]:
    """Return the beats with a reaction for every hit, and notes on the falls that are played as deaths.

    A blow with no answer makes its target flinch, since the spacing must know how long the target is busy.
    A fallen fighter gets up at once, and only a dead one stays down. So a fall with a later get-up is keyed as a death.
    """
    settled, notes = [], []
    for number, beat in enumerate(beats):
        if beat.is_hit and beat.reaction is None:
            can_flinch = cast.bodies[beat.target].actions.reaction("flinch")
            beat = replace(beat, reaction="flinch" if can_flinch else "none")
        fallen = beat.target if beat.is_hit else beat.by
        falls = beat.reaction == "knock_down" or beat.action.role == "fall"
        rise = _later_rise(beats[number + 1 :], fallen) if falls else None
        death = cast.bodies[fallen].actions.reaction("death")
        if rise and death:
            beat = replace(beat, reaction="death") if beat.is_hit else replace(beat, action=death)
            notes.append(f"{beat.where}: {cast.name(fallen)}'s fall is keyed as a death, to last until {rise.where}")
        settled.append(beat)
    _check_who_is_down(settled, cast)
    return settled, notes


def _later_rise(following: Sequence[Beat], fallen: int) -> Beat | None:
    """Return the fighter's next beat if that is a get-up, and not one that comes at once."""
    for number, beat in enumerate(following):
        if beat.by == fallen and beat.action.role == "rise":
            return beat if number > 0 or beat.frame is not None else None
        if beat.by == fallen or (beat.is_hit and beat.on == fallen):
            break
    return None


def _check_who_is_down(beats: Sequence[Beat], cast: Cast) -> None:
    deaths: dict[int, Beat] = {}
    just_fallen = None
    for beat in beats:
        if beat.action.role == "rise" and deaths.pop(beat.by, None) is None and beat.by != just_fallen:
            raise ChoreographyError(
                f"{beat.where}: {cast.name(beat.by)} is not down; put it after a fall, before that fighter's next beat"
            )
        for place in (beat.by, beat.target) if beat.needs_target else (beat.by,):
            if place in deaths:
                name = cast.name(place)
                raise ChoreographyError(
                    f"{beat.where}: {name} died on {deaths[place].where}; write '{name} gets up' first, or remove it"
                )
        struck = beat.target if beat.is_hit else beat.by
        if beat.reaction == "death" or beat.action.role == "death":
            deaths[struck] = beat
        just_fallen = struck if beat.reaction == "knock_down" or beat.action.role == "fall" else None
        if beat.hold and beat.hold.throws:
            just_fallen = beat.target
