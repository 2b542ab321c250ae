"""Drafts a fight from the lines of a beat list. It needs only numpy, so Blender's process can call it."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, groupby

from ...errors import ChoreographyError
from ..body.bodies import Body
from ..choreography.choreography import MAX_SECONDS, Choreography, Fighter, Hit
from ..choreography.grab_checks import with_checked_grabs
from ..choreography.story import MANNERS
from ..planner.reach import out_of_reach
from .beat import Beat
from .cast import Cast
from .falls import with_reactions
from .floor_plan import allies_of
from .keys import action_keys, grab_keys, hit_keys, target_keys
from .lines import Line
from .reading import read_list
from .spacing import spaced
from .story_keys import with_story

_TAIL = 0.5  # seconds that the fight goes on after its last action


@dataclass(frozen=True)
class Draft:
    choreography: Choreography  # every fighter, with only the keys that the beats make
    beats: tuple[Beat, ...]  # as they were understood, each with its frame
    warnings: tuple[str, ...]  # each about a beat begins with its line

    def described(self, beat: Beat) -> str:
        """Return a beat in the words of its keys, for the animator to check."""
        names = self.choreography.names
        if beat.hold:
            throw = beat.hold.throws and (beat.hold.throw or "throw")
            parts = (f"{names[beat.by]}: grab on {names[beat.target]}", beat.hold.grip, throw)
            return ", ".join(str(each) for each in (*parts, beat.seconds and f"{beat.seconds:g} s") if each)
        words = f"{names[beat.by]}: {beat.action.name}"
        if beat.on is not None:
            words += f" {'on' if beat.is_hit else 'towards'} {names[beat.on]}"
        details = (beat.part, beat.reaction, beat.dodge and beat.dodge.name, beat.seconds and f"{beat.seconds:g} s")
        return ", ".join([words, *(str(each) for each in details if each)])

    @property
    def understood(self) -> list[tuple[int, str]]:
        """The frame of each beat, each manner key and the outcome, with its words, in order."""
        lines = [(beat.frame or 0, self.described(beat)) for beat in self.beats]
        for fighter in self.choreography.fighters:
            for key in fighter.manners:
                amounts = [f"{name} {getattr(key, name):g}" for name in MANNERS if getattr(key, name) is not None]
                lines.append((key.frame, f"{fighter.name}: {', '.join(filter(None, [*amounts, key.part]))}"))
        if outcome := self.choreography.outcome:
            lines.append((outcome.frame, f"{outcome.winner}: wins"))
        return sorted(lines, key=lambda line: line[0])


def draft_fight(
    lines: Sequence[Line],
    kinds: Mapping[str, Body],
    fighters: Sequence[Fighter] = (),
    first_frame: int = 1,
    fps: float = 30,
    newcomers: Collection[str] = (),
) -> Draft:
    """Turn lines into keys. Raises ChoreographyError, which names each refused line.

    `kinds` are the pack's bodies. `fighters` are those that the scene has already: their keys are not read, and their
    starts should say where they stand on `first_frame`. One of them that no beat names gets no keys.
    `newcomers` names those of them that were placed for this list. They are treated as if its cast added them.
    """
    read = read_list(lines, kinds, fighters, first_frame, fps)
    existing = {fighter.name for fighter in fighters} - set(newcomers)
    cast = read.cast if existing else _in_teams(read.cast, read.beats)
    settled, fall_notes = with_reactions(read.beats, cast)
    beats, schedule = spaced(settled, cast, first_frame, fps)
    _check_one_at_a_time(beats, cast)
    seconds = schedule.finish() + _TAIL
    if seconds > MAX_SECONDS:
        raise ChoreographyError(f"the beats last over {MAX_SECONDS // 60} minutes, which is the limit; split the list")
    frames = (first_frame, first_frame + math.floor(seconds * fps))

    named = {place for beat in beats for place in (beat.by, beat.on)}
    keyed = []
    for place, (fighter, stretches) in enumerate(zip(cast.fighters, schedule.stretches, strict=True)):
        bare = _without_keys(fighter)
        if place in named or (beats and fighter.name not in existing):
            actions = action_keys(stretches, cast.bodies[place].actions.idle.name, frames, fps)
            bare = replace(bare, actions=actions, targets=target_keys(stretches, cast, first_frame, fps))
        keyed.append(bare)
    choreography = Choreography(frames, fps, fighters=tuple(keyed), hits=hit_keys(beats, cast))
    choreography = with_checked_grabs(replace(choreography, grabs=grab_keys(schedule.grabs, cast, fps)))
    choreography = with_story(choreography, read.statements, beats)
    added = [place for place, fighter in enumerate(keyed) if fighter.name not in existing]
    idle = [f"{cast.name(place)} is in no beat, and only waits" for place in added if beats and place not in named]
    warnings = (*read.notes, *idle, *fall_notes, *schedule.warnings, *_unreachable(beats, choreography.hits, cast))
    return Draft(choreography, tuple(beats), warnings)


def _in_teams(cast: Cast, beats: Sequence[Beat]) -> Cast:
    """Return the cast with allies on a team, which is named after its first fighter."""
    teams = allies_of(beats, len(cast.fighters))
    fighters = (
        replace(fighter, team=cast.name(team)) if teams.count(team) > 1 else fighter
        for fighter, team in zip(cast.fighters, teams, strict=True)
    )
    return replace(cast, fighters=tuple(fighters))


def _without_keys(fighter: Fighter) -> Fighter:
    bare = replace(fighter, actions=(), path=(), headings=(), targets=(), manners=())
    return replace(bare, poses=(), pins=(), looks=(), jumps=())


def _check_one_at_a_time(beats: Sequence[Beat], cast: Cast) -> None:
    for frame, together in groupby(beats, key=lambda beat: beat.frame):
        for one, other in combinations(together, 2):
            if one.by == other.by:
                problem = f"{cast.name(one.by)} has the beat of {one.where} on frame {frame} too"
                raise ChoreographyError(f"{other.where}: {problem}; give one of them another time")


def _unreachable(beats: Sequence[Beat], hits: Sequence[Hit], cast: Cast) -> list[str]:
    places = [beat.where for beat in beats if beat.is_hit]
    warnings = (out_of_reach(hit, cast.bodies) for hit in hits)
    return [f"{where}: {warning}" for where, warning in zip(places, warnings, strict=True) if warning]
