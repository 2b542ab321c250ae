"""Turns a beat list into ordinary keys on a scene's timeline. All is checked before anything changes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import bpy

from ...backend.errors import ChoreographyError
from ...backend.world.beats.casting import Casting, casting_of
from ...backend.world.beats.draft import Draft, draft_fight
from ...backend.world.beats.lines import Line, lines_of_file, lines_of_markers, lines_of_text
from ...backend.world.body.actions.action import FREE
from ...backend.world.choreography.choreography import Choreography, Fighter, Hit, Track
from ...backend.world.choreography.file import parse_choreography
from ...backend.world.choreography.story import MANNERS
from ...backend.world.planner.planner import plan
from ..data.curves import remove_keys
from ..fight import fighters
from ..fight.ground import scene_terrain
from ..fight.properties.note_settings import GRAB
from ..service.preferences import current_pack
from ..timeline import keying, note_edits, story_edits, story_notes, writing
from ..timeline.channels import TARGET, Channels
from ..timeline.key_sets import LAST_FRAME
from ..timeline.off_ground.grab_notes import grab_notes
from ..timeline.reading import lock_sources, read_choreography
from .beat_casts import recast, roster_after, spares_of, standing_on

_KEYED_CHANNELS = (*writing.ACTION_CHANNELS, *writing.HIT_CHANNELS, *writing.TARGET_CHANNELS)


@dataclass(frozen=True)
class KeyedBeats:
    beats: list[tuple[int, str]]  # each one's frame, and how it was understood
    warnings: list[str]


def lines_from(scene: Any, text: Any = None, file: Path | None = None, markers: bool = False) -> list[Line]:
    """Return the lines of one source: a string or a Blender text, a file, or the markers that have no camera."""
    if (text is not None) + (file is not None) + bool(markers) != 1:
        raise ChoreographyError("beats come from one source; choose a text, a file or the markers")
    if file is not None:
        return lines_of_file(file)
    if markers:
        lines = lines_of_markers((each.name, each.frame) for each in scene.timeline_markers if not each.camera)
        if not lines:
            raise ChoreographyError("no marker names a beat; add one, and call it 'The monster roars', for example")
        return lines
    if not isinstance(text, str | bpy.types.Text):
        raise ChoreographyError(f"the beats' text is a {type(text).__name__}; give a string or a Blender text")
    return lines_of_text(text if isinstance(text, str) else text.as_string())


def key_beats(scene: Any, lines: Sequence[Line], first: int | None = None, replaces: bool = False) -> KeyedBeats:
    """Key the beats from the frame `first`, which is by default the fight's.

    Action, hit, grab and target keys that their fighters have on those frames refuse them, unless it `replaces` those.
    """
    depsgraph = bpy.context.evaluated_depsgraph_get()
    pack = current_pack()
    now = read_choreography(scene)
    first = _checked_first(now, first)
    casting = casting_of(lines, pack.kinds, now.roster, spares_of(now))
    cast = roster_after(scene, now, casting)
    newcomers = [each.name for each in casting.newcomers]
    draft = draft_fight(lines, pack.kinds, standing_on(scene, cast, first), first, now.fps, newcomers)
    named = [each.name for each in draft.choreography.fighters if each.actions]
    span = _span_of(scene, draft)
    in_the_way = " and ".join(filter(None, (_keys_in_the_way(now, named, span), _story_in_the_way(now, draft, span))))
    if in_the_way and not replaces:
        raise ChoreographyError(
            f"the beats would replace {in_the_way}; tick Replace Keys, or begin the beats on a later frame"
        )
    merged = _merged(now, cast, draft, named, span)
    plan(merged, pack.cast_of(merged), scene_terrain(scene, depsgraph), lock_sources(scene))

    recast(scene, casting, merged.roster)
    _write(scene, draft, named, span)
    _write_story(scene, draft, merged, span)
    warnings = [*draft.warnings, *_changes(now, merged, casting), *_rivals(merged, named, span)]
    if in_the_way:
        warnings.insert(0, f"the beats replaced {in_the_way}")
    scene.marionette.beats.notes = "\n".join(warnings)
    return KeyedBeats(draft.understood, warnings)


def key_beats_as_set(scene: Any, file: Path | None = None, markers: bool = False) -> KeyedBeats:
    """Key the beats with the Beats panel's settings. Without a `file` or `markers`, they are those of its text."""
    settings = scene.marionette.beats
    text = None if file or markers else settings.text
    if not (file or markers or text):
        raise ChoreographyError("no text is chosen; choose one in the Beats panel, and write one beat a line in it")
    first = scene.frame_current if settings.from_playhead else None
    return key_beats(scene, lines_from(scene, text, file, markers), first, settings.replace_keys)


def _checked_first(now: Choreography, first: int | None) -> int:
    if first is None:
        return now.frames[0]
    if not isinstance(first, int) or first < now.frames[0]:
        raise ChoreographyError(f"the beats cannot begin on frame {first!r}; give a whole frame from {now.frames[0]}")
    return first


def _span_of(scene: Any, draft: Draft) -> tuple[int, int]:
    """Return the frames whose keys the beats take over. A list that is keyed again also takes those of its last run."""
    settings = scene.marionette.beats
    first, last = draft.choreography.frames
    if last >= LAST_FRAME:
        raise ChoreographyError(f"frame {last} is beyond the end of Blender's timeline; begin the beats earlier")
    freed_on = last + 1
    return first, max(freed_on, settings.keyed_last) if settings.keyed_first == first else freed_on


def _keys_in_the_way(now: Choreography, named: Collection[str], span: tuple[int, int]) -> str:
    """Return words for the keys that the `named` fighters have in the span, if any. A Free key holds no work."""
    found = []
    for fighter in (each for each in now.roster if each.name in named):
        keyed = [key.frame for key in fighter.actions if key.action != FREE]
        keyed += [key.frame for key in fighter.targets]
        keyed += [hit.frame for hit in now.hits if hit.by == fighter.name]
        keyed += [grab.frames[0] for grab in now.grabs if grab.by == fighter.name]
        frames = sorted(frame for frame in keyed if span[0] <= frame <= span[1])
        if len(frames) == 1:
            found.append(f"{fighter.name}'s key on frame {frames[0]}")
        elif frames:
            found.append(f"{fighter.name}'s {len(frames)} keys on frames {frames[0]} to {frames[-1]}")
    return " and ".join(found)


def _story_in_the_way(now: Choreography, draft: Draft, span: tuple[int, int]) -> str:
    """Return words for the outcome, and for the manners in the span, that the draft has new ones for."""
    restated = {each.name for each in draft.choreography.fighters if each.manners}
    found = [
        f"{fighter.name}'s manners"
        for fighter in now.roster
        if fighter.name in restated and any(span[0] <= key.frame <= span[1] for key in fighter.manners)
    ]
    if now.outcome and draft.choreography.outcome:
        found.append(f"the outcome on frame {now.outcome.frame}")
    return " and ".join(found)


def _merged(
    now: Choreography, cast: Sequence[Fighter], draft: Draft, named: Collection[str], span: tuple[int, int]
) -> Choreography:
    """Return the fight as it will be once the draft is keyed."""

    def with_new(old: Sequence[Any], new: Sequence[Any]) -> tuple[Any, ...]:
        kept = [key for key in old if not span[0] <= key.frame <= span[1]]
        return tuple(sorted([*kept, *new], key=lambda key: key.frame))

    roster = []
    hits: list[Hit] = []
    for fighter, drafted in zip(cast, draft.choreography.fighters, strict=True):
        own_hits = tuple(_with_victim(hit, now) for hit in now.hits if hit.by == fighter.name)
        if fighter.name in named:
            own_hits = with_new(own_hits, [hit for hit in draft.choreography.hits if hit.by == fighter.name])
            actions = with_new(fighter.actions, drafted.actions)
            targets = with_new(fighter.targets, drafted.targets)
            fighter = replace(fighter, actions=actions, targets=targets, team=drafted.team)
        if drafted.manners:
            fighter = replace(fighter, manners=with_new(fighter.manners, drafted.manners))
        roster.append(fighter)
        hits += own_hits
    frames = now.frames[0], max(now.frames[1], draft.choreography.frames[1])
    merged = replace(now, frames=frames, fighters=tuple(roster), hits=tuple(hits), monster=Track(), hunter=Track())
    grabs = [grab for grab in now.grabs if not (grab.by in named and span[0] <= grab.frames[0] <= span[1])]
    merged = replace(merged, grabs=(*grabs, *draft.choreography.grabs))
    return parse_choreography(replace(merged, outcome=draft.choreography.outcome or now.outcome).to_json())


def _with_victim(hit: Hit, now: Choreography) -> Hit:
    """Return the hit with the fighter that it is on, which a fight of two leaves unsaid."""
    return hit if hit.on else replace(hit, on=next(name for name in now.names if name != hit.by))


def _write(scene: Any, draft: Draft, named: Collection[str], span: tuple[int, int]) -> None:
    fight = scene.marionette
    for fighter in (each for each in draft.choreography.fighters if each.name in named):
        handle = keying.marker_of(scene, fighter.name)
        body = fighters.body_of(fighters.find(scene, fighter.name))
        writing.pin_victims(handle)
        had_target = bool(Channels(handle).keys(TARGET))
        remove_keys(handle, _KEYED_CHANNELS, *span)
        keying.forget_unkeyed_target(handle, had_target)
        for target in fighter.targets:
            writing.write_target(handle, target)
        for action in fighter.actions:
            writing.write_action(handle, body, action)
        note_edits.remove(scene, fighter.name, [GRAB], span)
        for note in grab_notes(draft.choreography.grabs, fighter.name):
            note_edits.add(scene, fighter.name, note)
    for hit in draft.choreography.hits:
        keying.write_hit(scene, hit)
    first, last = draft.choreography.frames
    for owner in (scene, fight) if fight.own_range else (scene,):
        owner.frame_end = max(owner.frame_end, last)
    fight.beats.keyed_first = first
    fight.beats.keyed_last = last + 1


def _write_story(scene: Any, draft: Draft, merged: Choreography, span: tuple[int, int]) -> None:
    for fighter in (each for each in draft.choreography.fighters if each.manners):
        note_edits.remove(scene, fighter.name, MANNERS, span)
        for note in story_notes.manner_notes(fighter):
            note_edits.add(scene, fighter.name, note)
    if draft.choreography.outcome:
        story_edits.write_outcome(scene, merged)


def _changes(now: Choreography, merged: Choreography, casting: Casting) -> list[str]:
    """Return what has changed in the scene besides keys and newcomers."""
    changes = [f"the {name} was in no beat and had no keys, so it was removed" for name in casting.dismissed]
    if merged.frames != now.frames:
        changes.append(f"the fight now ends on frame {merged.frames[1]}")
    return changes


def _rivals(merged: Choreography, named: Collection[str], span: tuple[int, int]) -> list[str]:
    """Return a warning for whatever else has a say on the beats' frames."""
    first, last = span
    warnings = []
    for fighter in merged.roster:
        held = [lock.frames for lock in merged.locks if lock.holds(fighter.name)]
        notes: tuple[Any, ...] = (*fighter.poses, *fighter.pins, *fighter.jumps)
        held += [note.frames for note in notes]
        held += [(key.frame, key.frame) for key in fighter.path]
        if fighter.name not in named:
            warnings.append(f"{fighter.name} is in no beat, and may join in by itself")
        elif any(begins <= last and first <= ends for begins, ends in held):
            warnings.append(f"{fighter.name} keeps its path, notes and locks, which may get in the way of its beats")
    return warnings
