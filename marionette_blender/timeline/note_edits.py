"""Adds pins, looks, jumps and slow motion, and removes notes. A note that is refused changes nothing."""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...backend.errors import ChoreographyError, MarionetteError
from ...backend.world.body.skeleton import ROOT
from ...backend.world.choreography.choreography import Track
from ...backend.world.choreography.file import parse_choreography
from ...backend.world.choreography.grabs import RIDE
from ...backend.world.geometry import axes
from ...backend.world.geometry.rotations import LEVEL, unit
from ..fight import fighters
from ..fight.fight_objects import frame_range
from ..fight.ground import scene_terrain
from ..fight.played import shown_bones
from ..fight.properties.note_settings import CARRY, GRAB, JUMP, LOOK, OBJECT, PIN
from . import note_tracks, strip_edits
from .key_sets import KeyId
from .keying import body_named, marker_of
from .note_keys import Note, check_note, read_notes, write_notes
from .reading import rate_of
from .writing import write_slow

Frames = tuple[int, int]
_SECONDS = {
    PIN: 1.0,
    LOOK: 2.0,
    JUMP: 0.8,
    CARRY: 3.0,
    GRAB: 2.0,
    RIDE: 4.0,
    "slow": 1.0,
}  # of a note that a button adds
_JUMP_LEGS = 3.0  # leg lengths ahead at which such a jump lands


def frames_from_now(scene: Any, kind: str) -> Frames:
    first, last = scene.frame_current, frame_range(scene)[1]
    end = first + max(round(_SECONDS[kind] * rate_of(scene)), 1)
    return first, min(end, last) if first < last else end


def pin(scene: Any, body: str, frames: Frames, joint: str, at: Any = None, part: str | None = None) -> None:
    """Without `at`, the joint is held where the armature has it now."""
    if at is None:
        own = body_named(body)
        check_note(Note(PIN, *frames, joint), own, ())
        points, _ = shown_bones(scene, bpy.context.evaluated_depsgraph_get(), own)
        at = axes.to_blender(points[own.skeleton.names.index(joint)])
    _aimed(scene, body, PIN, {"frames": frames, "joint": joint}, at, part)


def look(scene: Any, body: str, frames: Frames, at: Any, part: str | None = None) -> None:
    _aimed(scene, body, LOOK, {"frames": frames}, at, part)


def jump(scene: Any, body: str, frames: Frames, to: Any = None) -> None:
    """Without `to`, it lands some way ahead of where the armature is now."""
    if to is None:
        own, depsgraph = body_named(body), bpy.context.evaluated_depsgraph_get()
        points, turns = shown_bones(scene, depsgraph, own)
        to = points[ROOT] + _JUMP_LEGS * own.skeleton.leg_length * unit(turns[ROOT][:, 2] * LEVEL)
        height = float(scene_terrain(scene, depsgraph).on(frames[1]).ground(to, to[1]).height)
        to = axes.to_blender(np.array([to[0], to[1] if math.isnan(height) else height, to[2]]))
    [note] = note_tracks.notes_from(scene, body, checked(scene, body, jumps=[{"frames": frames, "to": to}]))
    add(scene, body, note)


def checked(scene: Any, body: str, **fields: Any) -> Track:
    """Notes in a choreography file's words, through its reader."""
    place, listed = fighters.place_of(scene, body), fighters.listed(scene)
    cast = [{"name": each.name, "body": each.body, "scale": fighters.scale_of(each)} for each in listed]
    cast[place] |= fields
    return parse_choreography({"frames": [1, 1], "fighters": cast}).fighters[place]


def add(scene: Any, body: str, note: Note) -> None:
    """It replaces one of its kind that begins on its frame, and becomes selected."""
    handle, place = marker_of(scene, body), fighters.place_of(scene, body)
    check_note(note, body_named(body), fighters.cast_of(scene))
    others = (each for each in read_notes(handle) if (each.slot, each.first) != (note.slot, note.first))
    write_notes(handle, [*others, note])
    strip_edits.select([(place, *KeyId(note.slot, note.first))])


def remove(scene: Any, body: str, kinds: Collection[str], frames: Frames) -> None:
    """Those that begin on these frames."""
    handle = marker_of(scene, body)
    write_notes(handle, (n for n in read_notes(handle) if not (n.kind in kinds and frames[0] <= n.first <= frames[1])))


def remove_shown(scene: Any, body: str) -> None:
    notes, place = read_notes(handle := marker_of(scene, body)), handle.marionette.note_index
    if not 0 <= place < len(notes):
        raise MarionetteError(f"{body!r} has no selected note; click one in the list or in its lane")
    write_notes(handle, notes[:place] + notes[place + 1 :])


def slow(scene: Any, frames: Frames, rate: float, ramp: int | None = None) -> None:
    """It replaces slow motion of just those frames."""
    [added] = parse_choreography({"frames": [1, 1], "slow": [{"frames": frames, "rate": rate, "ramp": ramp}]}).slow
    ranges = scene.marionette.slow
    for index in reversed(range(len(ranges))):
        if (ranges[index].first, ranges[index].last) == added.frames:
            ranges.remove(index)
    write_slow(scene, added)


def _aimed(scene: Any, body: str, kind: str, fields: dict[str, Any], at: Any, part: str | None) -> None:
    """`at` is a point, a fighter's name, or an object, whose bone `part` may then name."""
    item = at if isinstance(at, bpy.types.ID) else None
    if at is None:
        raise ChoreographyError(f"a {kind} needs something to aim at; give a point, an object or a fighter's name")
    aim = {"at": (0, 0, 0)} if item else {"at": at, "part": part}
    [note] = note_tracks.notes_from(scene, body, checked(scene, body, **{f"{kind}s": [fields | aim]}))
    if item:
        note_tracks.check_object(scene, item, part or "", f"{body}, {kind} on frame {note.first}")
        note = replace(note, aim=OBJECT, item=item.name_full, bone=part or "")
    add(scene, body, note)
