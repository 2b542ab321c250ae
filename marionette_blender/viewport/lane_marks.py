"""What each fighter's lane shows: strips, paths, targets, locks, contacts, problems and paint. Nothing here draws."""

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import bpy

from ...backend.errors import MarionetteError
from ...backend.world.choreography.choreography import BOTH
from ...backend.world.choreography.paths import pinned_spans
from ..data import edits
from ..data.curves import signature_of
from ..data.rigs import shown_name
from ..fight import fighters, takes
from ..fight.fight_objects import frame_range, in_scene
from ..fight.inspection import shown_report
from ..fight.properties.note_settings import CARRY, DISARM, GRAB, JUMP, LOOK, OUTCOME, PIN, POSE
from ..painting import canvas
from ..service.preferences import current_pack
from ..simulation import auto_simulate
from ..timeline import reading, strip_edits
from ..timeline.channels import Channels
from ..timeline.key_sets import HIT, ROOT, KeyId
from ..timeline.note_keys import read_notes
from ..timeline.range_drags import LOOP, RANGES, frames_of, time_ranges
from ..timeline.reach_warnings import warnings_for
from ..timeline.strips import CHOICE, FLIGHT, Lane, Strip
from . import conditions, crowd_lanes, paths
from .figures import FAULT, SKY, WHITE, YELLOW, Colour
from .grab_strips import linked_strips
from .lane_layout import (
    FLIGHT_BAND,
    OVER_ALL,
    RANGE_BAND,
    ROOT_BAND,
    STRIP_BAND,
    TIME_BAND,
    crowds_foot,
    gesture,
    note_band,
)

# Okabe and Ito's palette, which stays distinct for colour-blind viewers.
_ROLE_COLOURS = {
    "attack": (0.84, 0.37, 0.0),
    "dodge": (0.0, 0.55, 0.4),
    "travel": (0.0, 0.45, 0.7),
    "turn": (0.0, 0.45, 0.7),
    "guard": (0.25, 0.5, 0.7),
    "display": (0.68, 0.47, 0.0),
    "idle": (0.42, 0.42, 0.42),
}
_HURT = (0.7, 0.38, 0.56)
BACKDROP, _STALE = (0.08, 0.08, 0.08, 0.94), (0.5, 0.5, 0.5, 0.3)
_PAINT, _OLD_PAINT = (0.34, 0.7, 0.9, 1.0), (0.84, 0.37, 0.0, 1.0)
_STRIKE, _RECOVERY = (1.0, 1.0, 1.0, 0.25), (0.0, 0.0, 0.0, 0.3)
_CHOSEN_OPACITY = 0.3
_FAILED = ("missed_hit", "unwanted_hit", "lost_key", "locked_key", "missed_grab")
_NOTE_COLOURS = {POSE: (0.5, 0.33, 0.72), PIN: (0.68, 0.47, 0.0), LOOK: (0.1, 0.48, 0.52), JUMP: (0.0, 0.55, 0.4)}
_NOTE_COLOURS |= {OUTCOME: (0.94, 0.89, 0.26), CARRY: (0.55, 0.36, 0.2), DISARM: (0.84, 0.37, 0.0)}
_NOTE_COLOURS |= {GRAB: (0.72, 0.3, 0.5)}
_HELD, _FLIGHT = (0.42, 0.2, 0.31, 1.0), (0.14, 0.33, 0.5, 1.0)
_MANNER_COLOURS = {
    "aggression": (0.84, 0.37, 0.0),
    "wounded": (0.68, 0.55, 0.0),
    "tired": (0.1, 0.45, 0.75),
    "proud": (0.5, 0.33, 0.72),
}
_FAINTEST_MANNER = 0.3  # the share of its colour that a manner has at 0
_CONDITION_BAND = (0.64, 0.97)  # shares of a lane, at amounts of 0 and 1
_HURT_AREA = (0.88, 0.3, 0.28, 0.55)
_CONDITION_LINES = {"tired": (0.36, 0.67, 0.95, 1.0), "wounded": (0.95, 0.83, 0.3, 1.0)}
_LINE = 0.045  # of a lane's height
_SLOW, _LOOP, _CLEAR = (0.5, 0.33, 0.72, 1.0), (0.25, 0.25, 0.3, 1.0), (0.0, 0.0, 0.0, 0.0)
_POSE_LABEL_SECONDS = 2.0  # for which a pose's label may go on beside it


@dataclass(frozen=True)
class Mark:
    body: int
    frames: tuple[float, float]
    heights: tuple[float, float]  # shares of the lane
    colour: Colour
    label: str = ""
    pad: float = -0.5  # pixels added at either side
    up_to: int | None = None  # the fighter in whose lane its top is, if that is another


@dataclass
class _Known:
    sources: Any = None
    marks: tuple[Mark, ...] = ()


_known = _Known()
_read_notes: dict[int, tuple[Any, list[Any]]] = {}  # by handle, with when they were read
_own: dict[
    tuple[int, bool], tuple[Any, list[Mark]]
] = {}  # by fighter and layer: what its marks were made of, and those


def marks(scene: Any) -> tuple[Mark, ...]:
    """From the bottom layer to the top. It is the same tuple for as long as nothing that they show has changed."""
    if (sources := _sources(scene)) != _known.sources:
        _known.sources, _known.marks = sources, tuple(_all_marks(scene))
    return _known.marks


def _sources(scene: Any) -> list[Any]:
    fight, drag, held = scene.marionette, gesture.drag, gesture.held
    found: list[Any] = [scene.session_uid, frame_range(scene), reading.rate_of(scene), set(strip_edits.selected)]
    found += drag and (id(drag), drag.by), held and (held.which, held.frames), auto_simulate.stale_frame(scene)
    found += (
        fight.take and fight.take.get("id"),
        fight.measured,
        fight.show_contacts,
        fight.story.show_conditions,
        reading.slow_of(scene),
        fight.loop,
    )
    found += ((each.first, each.last, each.body) for kind in RANGES for each in getattr(fight, kind))
    found += crowd_lanes.sources(scene)
    for entry in fighters.listed(scene):
        handle = fighters.objects(entry).handle
        found += entry.name, entry.body, entry.scale, entry.weight, in_scene(scene, handle)
        if handle:
            own, signature = handle.marionette, signature_of(handle)
            found += signature, own.curve and own.curve.name, _unkeyed(own, signature)
            found += _notes(handle) if own.notes else ()
    with contextlib.suppress(MarionetteError):
        found += id(current_pack()), fight.take and canvas.painted_spans(scene, bpy.context.view_layer.depsgraph)
    return found


def _notes(handle: Any) -> list[Any]:
    """Read again only after an edit."""
    if _read_notes.get(handle.session_uid, (None,))[0] != (
        now := (edits.without_frames(), len(handle.marionette.notes))
    ):
        _read_notes[handle.session_uid] = now, read_notes(handle)
    return _read_notes[handle.session_uid][1]


def _unkeyed(settings: Any, signature: list[Any]) -> list[Any]:
    """A handle's settings that count as they stand while they have no keys."""
    return [
        getattr(settings, name) for name in ("speed", "in_force", "target") if f"marionette.{name}" not in signature
    ]


def _all_marks(scene: Any) -> Iterator[Mark]:
    places = {name: place for place, name in enumerate(fighters.names_of(scene))}
    problems = shown_report(scene).problems
    failed = {(problem.body, problem.frames[0]) for problem in problems if problem.kind in _FAILED}
    with contextlib.suppress(MarionetteError):  # no take, or a damaged one
        if (stale := auto_simulate.stale_frame(scene)) is not None:
            frames = stale, max(stale, int(takes.load(scene).frames[-1])) + 1
            yield from (Mark(place, frames, (0.0, 1.0), _STALE, pad=0) for place in places.values())
        yield from _condition_marks(scene, places) if scene.marionette.story.show_conditions else ()
    with contextlib.suppress(MarionetteError):  # a pack or keys that cannot be read, which Simulate reports
        drag = gesture.drag
        lanes = drag.lanes if drag else strip_edits.lanes_of(scene)
        selected = drag.ids if drag else strip_edits.selected
        unreachable = warnings_for(scene, (hit for lane in lanes for hit in lane.keys.hits.values()))
        failed |= {(hit.by, hit.frame) for hit in unreachable}
        yield from _path_marks(scene)
        yield from (mark for lane in lanes for mark in _lane_marks(lane, selected, places, failed, False))
        yield from _grab_marks(lanes, selected, failed)
        yield from (mark for lane in lanes for mark in _lane_marks(lane, selected, places, failed, True))
        yield from _outcome_marks(lanes)
    yield from (
        Mark(places[each.body], each.frames, (0.0, 0.08), FAULT, pad=2) for each in problems if each.body in places
    )
    with contextlib.suppress(MarionetteError):
        yield from _contact_marks(scene, places) if scene.marionette.show_contacts else ()
        for first, end, old in canvas.painted_spans(scene, bpy.context.view_layer.depsgraph):
            yield Mark(OVER_ALL, (first, end + 1), (0.0, TIME_BAND[0]), _OLD_PAINT if old else _PAINT, pad=0)
    yield from _range_marks(scene, places)
    yield from _time_marks(scene)
    yield from _crowd_marks(scene)


def _lane_marks(
    lane: Lane, selected: Collection[strip_edits.StripId], places: dict[str, int], failed: Collection[Any], links: bool
) -> list[Mark]:
    """Its strips or, with `links`, the lines from its hits to their targets. A drag changes few lanes."""
    own = {each for each in selected if each[0] == lane.fighter}
    key, sources = (lane.fighter, links), (lane, own, places, failed)
    if key not in _own or _own[key][0] != sources:
        strips = lane.strips()
        hits = (each for each in strips if each.kind == HIT and each.on in places)
        linked = (_hit_marks(hit, places[hit.on or ""], (lane.body.name, hit.frame) in failed) for hit in hits)
        notes = [strip for strip in strips if strip.row is not None]
        plain = (_strip_marks(strip, strip.id in own) for strip in strips if strip.row is None)
        drawn = linked if links else (*plain, *(_note_marks(lane, note, notes, note.id in own) for note in notes))
        _own[key] = sources, [mark for some in drawn for mark in some]
    return _own[key][1]


def _strip_marks(strip: Strip, is_selected: bool) -> Iterator[Mark]:
    fighter, frames = strip.fighter, (strip.first, strip.end)
    if strip.kind == ROOT:
        yield Mark(fighter, frames, ROOT_BAND, WHITE if is_selected else SKY, pad=4 if is_selected else 3)
        return
    if strip.kind == FLIGHT:
        if is_selected:
            yield Mark(fighter, frames, (FLIGHT_BAND[0] - 0.03, 1.0), WHITE, pad=1)
        yield Mark(fighter, frames, FLIGHT_BAND, _FLIGHT, strip.label, pad=0)
        return
    assert strip.action
    (low, high), colour = STRIP_BAND, _ROLE_COLOURS.get(strip.action.role, _HURT)
    if is_selected:
        yield Mark(fighter, frames, (low - 0.04, high + 0.04), WHITE, pad=1)
        yield Mark(fighter, frames, STRIP_BAND, (*BACKDROP[:3], 1.0))
    yield Mark(fighter, frames, STRIP_BAND, (*colour, _CHOSEN_OPACITY if strip.kind == CHOICE else 1.0), strip.label)
    if strip.top is not None:
        yield Mark(fighter, (strip.top, strip.frame), STRIP_BAND, _STRIKE)
    if strip.impact is not None:
        yield Mark(fighter, (strip.impact, strip.end), STRIP_BAND, _RECOVERY)
        yield Mark(fighter, (strip.impact, strip.impact), (low, low + 0.16), WHITE, pad=1)


def _note_marks(lane: Lane, strip: Strip, notes: list[Strip], is_selected: bool) -> Iterator[Mark]:
    """Yield the marks of one note. The label of one that has no length of its own goes on beside it."""
    assert strip.row is not None
    kind = lane.keys.notes[KeyId(strip.kind, strip.frame)].kind
    frames = (strip.first, strip.end)
    band = note_band(strip.row)
    if strip.is_manner:
        yield from _manner_marks(strip, kind, lane.keys.notes[KeyId(strip.kind, strip.frame)].amount, is_selected)
        return
    has_label_beside = kind in (POSE, OUTCOME, DISARM)
    pad = 3 if kind == POSE or strip.first == strip.end else 0
    colour = (*_NOTE_COLOURS[kind], 1.0)
    if is_selected:
        yield Mark(strip.fighter, frames, band, WHITE, pad=pad + 1.5)
        band = band[0] + 0.08, band[1] - 0.08
    yield Mark(strip.fighter, frames, band, colour, "" if has_label_beside else strip.label, pad)
    if has_label_beside:
        later = (each.first for each in notes if each.row == strip.row and each.first > strip.first)
        end = min([max(strip.end, strip.first + _POSE_LABEL_SECONDS * lane.timing.fps), *later])
        yield Mark(strip.fighter, (strip.first, end), band, _CLEAR, strip.label, pad=-4)


def _manner_marks(strip: Strip, manner: str, amount: float, is_selected: bool) -> Iterator[Mark]:
    """A bar up to the manner's next key, the brighter the more there is of it, and a tick on its own key."""
    assert strip.row is not None
    frames, band = (strip.first, strip.end), note_band(strip.row)
    brightness = _FAINTEST_MANNER + (1 - _FAINTEST_MANNER) * amount
    red, green, blue = (brightness * each for each in _MANNER_COLOURS[manner])
    if is_selected:
        yield Mark(strip.fighter, frames, band, WHITE, pad=1)
        band = band[0] + 0.08, band[1] - 0.08
    yield Mark(strip.fighter, frames, band, (red, green, blue, 1.0), strip.label)
    yield Mark(strip.fighter, (strip.first, strip.first), band, WHITE, pad=1)


def _grab_marks(lanes: list[Lane], selected: Collection[strip_edits.StripId], failed: Collection[Any]) -> list[Mark]:
    """Each grab's strip under the lane of the one whom it is on, with a line from either end to the holder's strip."""
    found = []
    for held in lanes:
        for strip in linked_strips(lanes, held.fighter):
            assert strip.row is not None
            holder = lanes[strip.fighter]
            frames, band = (strip.first, strip.end), note_band(strip.row)
            if strip.id in selected:
                found.append(Mark(held.fighter, frames, band, WHITE, pad=1.5))
                band = band[0] + 0.08, band[1] - 0.08
            found.append(Mark(held.fighter, frames, band, _HELD, strip.label, pad=0))
            rows = {held.fighter: strip.row, holder.fighter: holder.note_rows()[KeyId(strip.kind, strip.frame)]}
            upper, lower = sorted(rows)
            heights = note_band(rows[lower])[0], note_band(rows[upper])[1]
            colour = FAULT if (holder.body.name, strip.frame) in failed else (*_NOTE_COLOURS[GRAB], 1.0)
            found += (Mark(lower, (end, end), heights, colour, pad=0.75, up_to=upper) for end in frames)
    return found


def _outcome_marks(lanes: list[Lane]) -> Iterator[Mark]:
    """A line through every lane, since it ends the fight for all."""
    frames = [note.first for lane in lanes for note in lane.keys.notes.values() if note.kind == OUTCOME]
    colour = (*_NOTE_COLOURS[OUTCOME], 1.0)
    return (Mark(len(lanes) - 1, (frame, frame), (0.0, 1.0), colour, pad=1, up_to=0) for frame in frames)


def _condition_marks(scene: Any, places: dict[str, int]) -> Iterator[Mark]:
    """A graph over each fighter's strips: an area for how hurt it is, and lines for how tired and how wounded."""
    take, (low, high) = takes.load(scene), _CONDITION_BAND
    for fighter, name in enumerate(take.names):
        for kind in conditions.AMOUNTS if name in places else ():
            for first, end, amount in conditions.stretches_of(take, fighter, kind):
                top = low + amount * (high - low)
                bottom = top - _LINE if kind in _CONDITION_LINES else low
                yield Mark(places[name], (first, end), (bottom, top), _CONDITION_LINES.get(kind, _HURT_AREA), pad=0)


def _crowd_marks(scene: Any) -> Iterator[Mark]:
    take, foot = None, crowds_foot(scene)
    with contextlib.suppress(MarionetteError):  # no take, or a damaged one
        take = takes.load(scene) if scene.marionette.crowds else None
    for frames, (low, high), colour, label, pad in crowd_lanes.crowd_marks(scene, take):
        yield Mark(OVER_ALL, frames, (foot + low, foot + high), colour, label, pad)


def _time_marks(scene: Any) -> Iterator[Mark]:
    for which in time_ranges(scene):
        dragged = gesture.held if gesture.held and gesture.held.which == which else None
        frames, is_loop = dragged.frames if dragged else frames_of(scene, which), which[0] == LOOP
        words = "loop" if is_loop else f"speed x{scene.marionette.slow[which[1]].rate:.2g}"
        yield Mark(OVER_ALL, frames, TIME_BAND, _LOOP if is_loop else _SLOW, words, pad=0)
        yield from (Mark(OVER_ALL, (end, end), TIME_BAND, WHITE, pad=1) for end in frames)


def _hit_marks(strip: Strip, target: int, has_failed: bool) -> Iterator[Mark]:
    """A line from the attacker's strip to a block in the target's lane."""
    frames, colour, (low, high) = (strip.frame, strip.frame), FAULT if has_failed else WHITE, STRIP_BAND
    upper, lower = sorted((strip.fighter, target))
    yield Mark(lower, frames, (high, low), colour, pad=1, up_to=upper)
    yield Mark(
        target, frames, (low - 0.06, low + 0.12) if target == upper else (high - 0.12, high + 0.06), colour, pad=4
    )


def _path_marks(scene: Any) -> Iterator[Mark]:
    middle, (first, last) = sum(ROOT_BAND) / 2, frame_range(scene)
    for place, (entry, keys) in enumerate(zip(fighters.listed(scene), paths.path_keys(scene), strict=True)):
        for span in pinned_spans(keys):
            yield Mark(place, (span[0].frame, span[-1].frame), (middle - 0.03, middle + 0.03), SKY)
        handle = fighters.objects(entry).handle
        targets = reading.target_keys(Channels(handle), first) if in_scene(scene, handle) else ()
        for key, end in zip(targets, [*(each.frame for each in targets[1:]), last], strict=False):
            yield Mark(place, (key.frame, end), (ROOT_BAND[0], 1.0), _CLEAR, f"> {shown_name(key.target)}")


def _contact_marks(scene: Any, places: dict[str, int]) -> Iterator[Mark]:
    """A block at the foot of the struck fighter's strips, and a dot on top of the attacker's."""
    take, (low, high) = takes.load(scene), STRIP_BAND
    for contact in take.contacts:
        frames = (take.choreography.frame_at(contact.step),) * 2
        for fighter, heights, pad in (
            (contact.on, (low - 0.04, low + 0.2), 2.5),
            (contact.by, (high - 0.06, high + 0.06), 1.5),
        ):
            if take.names[fighter] in places:
                yield Mark(places[take.names[fighter]], frames, heights, YELLOW, pad=pad)


def _range_marks(scene: Any, places: dict[str, int]) -> Iterator[Mark]:
    for kind, colour in zip(reversed(RANGES), (SKY, YELLOW), strict=True):
        for index, each in enumerate(getattr(scene.marionette, kind)):
            dragged = gesture.held if gesture.held and gesture.held.which == (kind, index) else None
            frames, tint = (dragged.frames, WHITE) if dragged else ((each.first, each.last), colour)
            for place in (place for name, place in places.items() if each.body in (BOTH, name)):
                yield Mark(place, frames, RANGE_BAND, tint, pad=0.5)
                yield from (Mark(place, (end, end), (ROOT_BAND[0], RANGE_BAND[1]), tint, pad=1.5) for end in frames)
