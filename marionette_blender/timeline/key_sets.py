"""One fighter's keys as plain values, which an edit can be tried on before the handle is touched."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ...backend.errors import ChoreographyError
from ...backend.world.body.actions.action import FREE
from ...backend.world.body.bodies import Bodies
from ...backend.world.choreography.choreography import ActionKey, Hit
from ..data.curves import rearrange_keys, remove_keys
from . import reading, writing
from .channels import Channels
from .note_keys import Note, read_notes, write_notes

ACTION, HIT, ROOT = "action", "hit", "root"
_ROOT_CHANNELS = (*writing.ROOT_CHANNELS, *writing.TARGET_CHANNELS)
LAST_FRAME = 1_048_574  # of Blender's timeline


class KeyId(NamedTuple):
    kind: str
    frame: int


@dataclass(frozen=True)
class KeySet:
    """Each by frame. A root key stands for all the position, heading, arrival and target keys on its frame."""

    actions: Mapping[int, ActionKey] = field(default_factory=dict)
    hits: Mapping[int, Hit] = field(default_factory=dict)
    roots: Mapping[int, int] = field(default_factory=dict)  # the frame that it has on the handle
    notes: Mapping[KeyId, Note] = field(default_factory=dict)  # by slot and first frame, in the handle's order

    def between(self, first: int, last: int) -> set[KeyId]:
        kinds = {ACTION: self.actions, HIT: self.hits, ROOT: self.roots}
        every = (*(KeyId(kind, frame) for kind, keys in kinds.items() for frame in keys), *self.notes)
        return {key for key in every if first <= key.frame <= last}

    def frees(self, frame: int) -> bool:
        return frame in self.actions and self.actions[frame].action == FREE

    def without(self, gone: Collection[KeyId]) -> "KeySet":
        return KeySet(
            {frame: key for frame, key in self.actions.items() if (ACTION, frame) not in gone},
            {frame: key for frame, key in self.hits.items() if (HIT, frame) not in gone},
            {frame: key for frame, key in self.roots.items() if (ROOT, frame) not in gone},
            {key: note for key, note in self.notes.items() if key not in gone},
        )

    def with_key(self, key: ActionKey | Hit) -> "KeySet":
        """It replaces one of its kind on its frame."""
        if isinstance(key, Hit):
            return replace(self, hits={**self.hits, key.frame: key})
        return replace(self, actions={**self.actions, key.frame: key})

    def moved(self, which: Collection[KeyId], by: int, copy: bool = False) -> "KeySet":
        """Return the set with those keys moved, or copied, `by` so many frames.

        No key is lost under another, except for a Free key where an action begins anyway.
        """
        stay = self if copy else self.without(which)
        actions = dict(stay.actions)
        hits = dict(stay.hits)
        roots = dict(stay.roots)
        notes = dict(stay.notes)
        for kind, frame in sorted(which):
            to = frame + by
            note = self.notes.get(KeyId(kind, frame))
            if max(abs(to), note.last + by if note else 0) > LAST_FRAME:
                raise ChoreographyError(f"frame {to} is beyond the end of Blender's timeline; move the keys less far")
            if kind == ACTION and self.frees(frame):
                actions.setdefault(to, replace(self.actions[frame], frame=to))
            elif kind == ACTION and (to not in stay.actions or stay.frees(to)):
                actions[to] = replace(self.actions[frame], frame=to)
            elif kind == HIT and to not in stay.hits:
                hits[to] = replace(self.hits[frame], frame=to)
            elif kind == ROOT and to not in stay.roots:
                roots[to] = self.roots[frame]
            elif note and (kind, to) not in stay.notes:
                notes[KeyId(kind, to)] = note.moved(by)
            else:
                raise ChoreographyError(f"frame {to} already has a {kind} key; move or remove that one first")
        return KeySet(actions, hits, roots, notes)


def read_keys(handle: Any, cast: Bodies, fighter: int) -> KeySet:
    channels, body = Channels(handle), cast[fighter]
    return KeySet(
        {key.frame: key for key in reading.action_keys(channels, body)},
        {hit.frame: hit for hit in reading.hit_keys(channels, body, cast)},
        {frame: frame for frame in channels.keys(*_ROOT_CHANNELS)},
        _by_id(read_notes(handle)),
    )


def _by_id(notes: list[Note]) -> dict[KeyId, Note]:
    """A file or the panel can put two of a kind on one frame. Both are kept, for Simulate to report."""
    found: dict[KeyId, Note] = {}
    for note in notes:
        key = KeyId(note.slot, note.first)
        while key in found:
            key = KeyId(f"{key.kind}+", key.frame)
        found[key] = note
    return found


def write_keys(handle: Any, cast: Bodies, fighter: int, keys: KeySet) -> None:
    """Only what differs is touched. A key that the pack cannot play is refused before anything is."""
    now = read_keys(handle, cast, fighter)
    for key in set(keys.actions.values()) - set(now.actions.values()):
        cast[fighter].actions.keyed(key.action, f", frame {key.frame}")
    for hit in set(keys.hits.values()) - set(now.hits.values()):
        writing.check_hit(cast, hit)
    writing.pin_victims(handle)
    write_notes(handle, keys.notes.values())
    rearrange_keys(handle, _ROOT_CHANNELS, keys.roots)
    for frame in now.actions.keys() - keys.actions.keys():
        remove_keys(handle, writing.ACTION_CHANNELS, frame, frame)
    for frame in now.hits.keys() - keys.hits.keys():
        remove_keys(handle, writing.HIT_CHANNELS, frame, frame)
    # A key that was set with I over one menu borrows its speed or part from its neighbours, which may just have moved.
    for _ in range(2):
        now = read_keys(handle, cast, fighter)
        for key in set(keys.actions.values()) - set(now.actions.values()):
            writing.write_action(handle, cast[fighter], key)
        for hit in set(keys.hits.values()) - set(now.hits.values()):
            writing.write_hit(handle, cast, hit)
    handle.update_tag(refresh={"TIME"})
