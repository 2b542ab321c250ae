"""A grab's strip lies under the lane of the one who seizes, and again under the other's, where it is `linked`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..fight import fighters
from ..fight.properties.note_settings import GRAB, NOTE_KINDS
from ..timeline.note_keys import row_count, rows_of
from ..timeline.strips import Lane, Strip


def linked_strips(lanes: Sequence[Lane], fighter: int) -> list[Strip]:
    """Return the strips of the others' grabs on a fighter, in rows under its own notes.

    Each still belongs to the one who seizes, so dragging it edits that fighter's note.
    """
    own = lanes[fighter]
    strips = [
        Strip(lane.fighter, key.kind, key.frame, note.first, note.last, note=note.label_for_other(lane.body.name))
        for lane in lanes
        for key, note in lane.keys.notes.items()
        if note.kind == GRAB and note.on == own.body.name
    ]
    if not strips:
        return []
    first_free = max(own.note_rows().values(), default=-1) + 1
    rows = rows_of([(strip.frame, round(strip.end)) for strip in strips])
    return [replace(strip, row=first_free + row) for strip, row in zip(strips, rows, strict=True)]


def row_counts(scene: Any) -> tuple[int, ...]:
    """Return how many rows lie under each fighter's lane. Every redraw asks, so no note is read whole."""
    listed = fighters.listed(scene)
    handles = [fighters.objects(entry).handle for entry in listed]
    linked = defaultdict(list)  # frames, by the number of the fighter that is held
    for notes in (handle.marionette.notes for handle in handles if handle and handle.marionette.notes):
        columns = np.empty((4, len(notes)), np.int32)
        for name, column in zip(("kind", "on", "first", "last"), columns, strict=True):
            notes.foreach_get(name, column)
        for _, number, first, last in columns.T[columns[0] == NOTE_KINDS.index(GRAB)].tolist():
            linked[number].append((first, last))
    return tuple(
        row_count(handle) + len(set(rows_of(linked[entry.number])))
        for entry, handle in zip(listed, handles, strict=True)
    )
