"""A fighter's notes as plain values, as they are stored on its handle."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import bpy
import numpy as np

from ...backend.errors import ChoreographyError, suggest
from ...backend.world.body.bodies import Bodies, Body
from ...backend.world.body.ranged.names import SWING
from ...backend.world.choreography.choreography import Hit
from ...backend.world.choreography.grabs import RIDE
from ...backend.world.choreography.notes import PoseKey
from ...backend.world.choreography.story import MANNERS
from ..data.rigs import shown_name
from ..fight import markers
from ..fight.properties.menus import ANY, NO_PROP, parts_of
from ..fight.properties.note_settings import (
    CARRY,
    DISARM,
    FIGHTER,
    FREE_HAND,
    GRAB,
    JUMP,
    NO_THROW,
    NOTE_KINDS,
    OBJECT,
    OUTCOME,
    PIN,
    POINT,
    POSE,
    USUAL,
)

MAX_ROWS = 4  # under a lane; notes that would need more share the last
_PLAIN: tuple[str, ...] = ("kind", "first", "last", "joint", "aim", "grip", "throw", "point", "any_layer")
_PLAIN += ("bone", "part", "pose", "wound", "names_team")


@dataclass(frozen=True)
class Note:
    """The fields of `NoteSettings`. It holds names in place of Blender's data, so it outlives an undo."""

    kind: str
    first: int
    last: int
    joint: str = ""
    aim: str = POINT
    point: tuple[float, ...] = (0.0, 0.0, 0.0)
    any_layer: bool = False
    item: str = ""  # an object's full name
    bone: str = ""
    on: str = ""
    part: str = ""
    pose: str = ""
    amount: float = 1.0
    wound: str = ""
    names_team: bool = False
    prop: str = ""  # its name
    hand: str = FREE_HAND
    grip: str = USUAL
    throw: str = NO_THROW

    @property
    def slot(self) -> str:
        """A frame has one note of each."""
        return f"{self.kind} {self.joint or self.prop}".strip()

    @property
    def label(self) -> str:
        if self.kind == OUTCOME:
            return "wins"
        if self.kind == DISARM:
            return "disarmed"
        if self.kind == GRAB:
            return self._grab_label()
        if self.kind == CARRY:
            return self.slot if self.hand == FREE_HAND else f"{self.slot}, {self.hand} hand"
        if self.kind in MANNERS:
            return f"{self.kind} {self.amount:.2g} {self.wound}".rstrip()
        if self.kind in (POSE, JUMP):
            return self.kind + f" {self.last - self.first} f" * (self.kind == POSE and self.last > self.first)
        at = {OBJECT: f"{self.item} {self.bone}", FIGHTER: f"{self.on and shown_name(self.on)} {self.part}"}
        return self.slot + (f" > {at[self.aim]}".rstrip() if self.aim in at else "")

    def label_for_other(self, holder: str) -> str:
        """A grab's label under the lane of the one whom it is `on`."""
        if self.grip == RIDE:
            return f"ridden by {shown_name(holder)}"
        return f"{'held' if self.throw == NO_THROW else 'thrown'} by {shown_name(holder)}"

    def _grab_label(self) -> str:
        other = shown_name(self.on) if self.on else "nobody"
        if self.grip == RIDE:
            return f"ride {other}"
        verb = {NO_THROW: GRAB, USUAL: "throw"}.get(self.throw, self.throw)
        return f"{verb} {other}" if self.grip == USUAL else f"{verb} {other}, {self.grip}"

    def moved(self, by: int) -> "Note":
        return replace(self, first=self.first + by, last=self.last + by)


def read_notes(handle: Any) -> list[Note]:
    return [note_of(stored) for stored in handle.marionette.notes]


def note_of(stored: Any) -> Note:
    values = {name: getattr(stored, name) for name in _PLAIN}
    values["point"] = tuple(round(value, 5) + 0.0 for value in stored.point)
    values["amount"] = round(stored.amount, 5)
    if stored.kind == CARRY:
        values["prop"] = "" if stored.prop == NO_PROP else stored.prop
        values["hand"] = stored.hand
    on = stored.on if stored.aim == FIGHTER else ""
    return Note(**values, item=stored.item.name_full if stored.item else "", on="" if on == ANY else on)


def write_notes(handle: Any, notes: Iterable[Note]) -> None:
    """Replace the handle's notes. The panel then shows a new note if there is one, or else the one that it showed."""
    settings = handle.marionette
    before = read_notes(handle)
    ordered = sorted(notes, key=_place_in_list)
    if sorted(before, key=_place_in_list) == ordered:
        return
    items = {item.name_full: item for item in bpy.data.objects} if any(note.item for note in ordered) else {}
    shown = [note for note in ordered if note not in before] + before[settings.note_index : settings.note_index + 1]
    settings.notes.clear()
    for note in ordered:
        stored = settings.notes.add()
        for name in _PLAIN:
            setattr(stored, name, getattr(note, name))
        stored.amount = note.amount
        stored.item = items.get(note.item)
        stored.on = note.on or ANY
        stored.prop = note.prop or NO_PROP
        stored.hand = note.hand
    settings.note_index = next((ordered.index(note) for note in shown if note in ordered), 0)
    handle.update_tag()
    markers.keep_copy(handle)


def _place_in_list(note: Note) -> tuple[int, str]:
    return note.first, note.slot


def _joints_in(note: Note) -> list[str]:
    """Return the names of its own fighter's joints that the note pins or poses."""
    if note.kind == PIN:
        return [note.joint]
    if note.pose:
        return [name for name, _ in pose_of(note, 1).rotations]
    return []


def check_note(note: Note, body: Body, cast: Bodies) -> None:
    """Refuse a note that names a joint which its fighter lacks, or a part which the fighter it aims at lacks."""
    if note.wound and note.wound not in (parts := parts_of(body)):
        problem = f"it has no part {note.wound!r}; {suggest(note.wound, parts)}"
        raise ChoreographyError(f"{body.name}, wound on frame {note.first}: {problem}")
    joints = _joints_in(note)
    others = [each for each in cast if note.aim == FIGHTER and each.name == note.on and note.part]
    for owner, name in [*((body, name) for name in joints), *((other, note.part) for other in others)]:
        if name not in (names := owner.skeleton.names):
            problem = f"the {owner.name} has no joint {name!r}; {suggest(name, names)}"
            raise ChoreographyError(f"{body.name}, {note.kind} on frame {note.first}: {problem}")


def prop_for(hit: Hit, body: Body, notes: Iterable[Note]) -> str | None:
    """Return the prop for a hit's attack. A weapon's has none, and a throw or a swing the last that was picked up."""
    attack = body.actions.find(hit.action, f", hit on frame {hit.frame}")
    is_with_weapon = (
        attack.impact is not None and body.skeleton.names.index(attack.impact.part) not in body.skeleton.flesh
    )
    if hit.is_shot or is_with_weapon:
        return None
    carries = [note for note in notes if note.kind == CARRY and note.prop and note.first < hit.frame]
    needs_one = hit.is_throw or attack.name == SWING
    return hit.prop or (max(carries, key=lambda note: note.first).prop if needs_one and carries else None)


def pose_note(key: PoseKey, scale: float) -> Note:
    """`scale` is the size of the fighter that the key's hips are for."""
    stored = {"rotations": dict(key.rotations), "hips": key.hips, "scale": scale}
    return Note(POSE, *key.frames, pose=json.dumps(stored))


@lru_cache(maxsize=1024)
def pose_of(note: Note, scale: float) -> PoseKey:
    """For a fighter of that size."""
    try:
        stored = json.loads(note.pose)
        rotations = tuple(sorted((name, tuple(turn)) for name, turn in stored["rotations"].items()))
        hips = stored["hips"] and tuple(value * (scale / stored["scale"]) for value in stored["hips"])
    except (KeyError, TypeError, ValueError, AttributeError, ZeroDivisionError) as error:
        raise ChoreographyError(f"the pose on frame {note.first} is damaged; delete it, and key it again") from error
    return PoseKey(note.first, rotations, hips, note.last - note.first)


def rows_of(ranges: Sequence[tuple[int, int]]) -> list[int]:
    """The row under the lane for each of those first and last frames, so that notes do not cover each other."""
    rows, ends = [0] * len(ranges), list[int]()
    for place in sorted(range(len(ranges)), key=ranges.__getitem__):
        rows[place] = min(
            next((row for row, end in enumerate(ends) if end < ranges[place][0]), len(ends)), MAX_ROWS - 1
        )
        ends[rows[place] : rows[place] + 1] = [max([ranges[place][1], *ends[rows[place] : rows[place] + 1]])]
    return rows


def rows_of_notes(notes: Sequence[tuple[str, int, int]]) -> list[int]:
    """The row for each kind, first frame and last frame. Under the other notes, each manner has a row of its own."""
    plain = rows_of([(first, last) for kind, first, last in notes if kind not in MANNERS])
    keyed = [manner for manner in MANNERS if any(kind == manner for kind, _, _ in notes)]
    first_free, plain_rows = max(plain, default=-1) + 1, iter(plain)
    return [first_free + keyed.index(kind) if kind in MANNERS else next(plain_rows) for kind, _, _ in notes]


def row_count(handle: Any) -> int:
    if not (handle and (notes := handle.marionette.notes)):
        return 0
    columns = np.empty((3, len(notes)), np.int32)
    for name, column in zip(("kind", "first", "last"), columns, strict=True):
        notes.foreach_get(name, column)
    return _row_count(columns.T.tobytes())


@lru_cache(maxsize=64)
def _row_count(columns: bytes) -> int:
    notes = np.frombuffer(columns, np.int32).reshape(-1, 3).tolist()
    return max(rows_of_notes([(NOTE_KINDS[kind], first, last) for kind, first, last in notes])) + 1
