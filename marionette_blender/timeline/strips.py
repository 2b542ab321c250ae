"""Keys and the model's choices as strips with a length, and what dragging a strip's edge does to the keys."""

import contextlib
import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...backend.errors import ChoreographyError
from ...backend.world.body.actions.action import FREE, Action
from ...backend.world.body.actions.phases import FASTEST, SLOWEST, Phases
from ...backend.world.body.bodies import Body
from ...backend.world.body.performers.outfit import is_clip
from ...backend.world.body.ranged.names import IDS
from ...backend.world.choreography.choreography import ActionKey, Choreography, Hit, PathKey
from ...backend.world.choreography.story import MANNERS
from ...backend.world.planner.hits import phases_of
from ...backend.world.report.spans import Span
from ...backend.world.state import STEP_RATE
from ..fight.properties.note_settings import LASTING_KINDS
from .hit_borders import Borders, borders_of, with_border
from .key_sets import ACTION, HIT, ROOT, KeyId, KeySet
from .note_keys import Note, prop_for, rows_of_notes
from .off_ground.flights import flights_of

CHOICE, FLIGHT = "choice", "flight"
_SLIVER = 2.0  # frames; what is left of a choice beside a key is not shown if it is shorter


@dataclass(frozen=True)
class Strip:
    fighter: int
    kind: str  # ACTION, HIT, ROOT, CHOICE, FLIGHT, or a note's slot
    frame: int  # of its key, or of the key that it would become
    first: float
    end: float
    action: Action | None = None
    impact: float | None = None
    free: int | None = None  # the frame of the Free key that ends it
    note: str = ""  # its speed, or a hit's part and reaction
    on: str | None = None  # whom a hit lands on
    row: int | None = None  # under the lane, where notes lie
    top: float | None = None  # where a hit's strike begins
    roots: tuple[int, ...] = ()  # the frames of a flight's root keys

    @property
    def id(self) -> tuple[int, str, int]:
        return self.fighter, self.kind, self.frame

    @property
    def is_manner(self) -> bool:
        return self.kind.rstrip("+") in MANNERS

    @property
    def keys(self) -> set[KeyId]:
        if self.kind == FLIGHT:
            return {KeyId(ROOT, frame) for frame in self.roots}
        return {KeyId(self.kind, self.frame), *([] if self.free is None else [KeyId(ACTION, self.free)])}

    @property
    def label(self) -> str:
        is_own = self.action is not None and is_clip(self.action) and self.action.id not in IDS.values()
        played = f"{self.action.name}{' (clip)' * is_own}" if self.action else ""
        return f"{played} {self.note}".replace("_", " ").strip()


@dataclass(frozen=True)
class Lane:
    """One fighter's keys, with what is needed to give them a length."""

    fighter: int
    body: Body
    keys: KeySet
    timing: Choreography  # for its frames and its clock
    played: Sequence[Span] = ()
    weight: float = 1.0
    releases: Mapping[int, float] = field(default_factory=dict)  # in the take, by the frame of each throw and shot
    path: Sequence[PathKey] = ()  # as the handle has it, if it flies

    @property
    def last(self) -> int:
        return self.timing.frames[1]

    def strips(self) -> list[Strip]:
        """Where two overlap, the later in the list lies on top."""
        keyed = self._keyed()
        roots = [Strip(self.fighter, ROOT, frame, frame, frame) for frame in self.keys.roots]
        rows = self.note_rows()
        notes = (
            Strip(self.fighter, key.kind, key.frame, note.first, self._end_of(note), note=note.label, row=rows[key])
            for key, note in self.keys.notes.items()
        )
        return [*self._choices(keyed), *keyed, *self._flights(), *roots, *notes]

    def note_rows(self) -> dict[KeyId, int]:
        """The row under the lane in which each note lies."""
        rows = rows_of_notes([(note.kind, note.first, note.last) for note in self.keys.notes.values()])
        return dict(zip(self.keys.notes, rows, strict=True))

    def with_note_edge(self, strip: Strip, first_by: int, last_by: int) -> tuple["Lane", int]:
        """Move a note's edges by so many frames. Return the new lane, and the note's first frame in it."""
        key = KeyId(strip.kind, strip.frame)
        note = self.keys.notes[key]
        shortest = 1 if note.kind in LASTING_KINDS else 0  # frames
        first = min(note.first + first_by, note.last - shortest)
        last = max(note.last + last_by, note.first + shortest)
        keys = self.keys.moved({key}, first - note.first)
        notes = {**keys.notes, KeyId(key.kind, first): replace(note, first=first, last=last)}
        return self.with_keys(replace(keys, notes=notes)), first

    def with_keys(self, keys: KeySet) -> "Lane":
        return replace(self, keys=keys)

    def adopting(self, strip: Strip) -> tuple["Lane", Strip]:
        """Turn a choice of the model's into a key, and return the lane and strip then. Any other stays as it is."""
        if strip.kind != CHOICE:
            return self, strip
        assert strip.action
        keys = self.keys.with_key(ActionKey(strip.frame, strip.action.name))
        end = math.ceil(strip.end)
        if strip.action.loops and strip.frame < end < self._next_start(strip.frame) - 1:
            keys = keys.with_key(ActionKey(end, FREE))
        lane = self.with_keys(keys)
        return lane, next(each for each in lane._keyed() if each.id == (self.fighter, ACTION, strip.frame))

    def with_first(self, strip: Strip, first: int) -> "Lane":
        """Make a strip begin on frame `first`. A one-shot changes its speed too, to end where it did."""
        assert strip.action
        key = self.keys.actions[strip.frame]
        first = min(first, math.ceil(strip.end) - 1)
        if not strip.action.loops:
            usual_seconds = strip.action.seconds
            end = self._after(strip.first, usual_seconds / key.speed)
            slowest, fastest = (self._after(end, -usual_seconds / speed) for speed in (SLOWEST, FASTEST))
            first = min(max(first, math.ceil(slowest)), math.floor(fastest))
            key = replace(key, speed=self._speed(strip.action, first, end))
        return self.with_keys(self.keys.with_key(key).moved({KeyId(ACTION, key.frame)}, first - key.frame))

    def with_end(self, strip: Strip, end: int) -> "Lane":
        """A loop is ended by a Free key. A one-shot changes its speed."""
        assert strip.action
        lane = self.with_keys(self.keys.without(strip.keys - {KeyId(ACTION, strip.frame)}))
        end = max(end, strip.frame + 1)
        if strip.action.loops:
            is_cut = end < lane._next_start(strip.frame)
            return lane.with_keys(lane.keys.with_key(ActionKey(end, FREE))) if is_cut else lane
        speed = self._speed(strip.action, strip.frame, end)
        return lane.with_keys(lane.keys.with_key(replace(self.keys.actions[strip.frame], speed=speed)))

    def with_border(self, strip: Strip, border: str, frame: float) -> tuple["Lane", int]:
        """Retime a hit by moving one border of its strip. Return the new lane, and the hit's frame in it."""
        assert strip.action
        old = self.keys.hits[strip.frame]
        if old.is_ranged:  # it has no speeds, so it moves whole
            new = replace(old, frame=old.frame + round(frame - getattr(strip, border)))
        else:
            new = with_border(old, self._phases(old, strip.action), self.timing, border, frame)
        keys = self.keys.moved({KeyId(HIT, old.frame)}, new.frame - old.frame)
        return self.with_keys(keys.with_key(new)), new.frame

    def with_move(self, frame: int, name: str, lands: bool, old: Strip | None = None, on: str | None = None) -> "Lane":
        """An action that begins on `frame` or, if it `lands`, a hit `on` someone. It takes an `old` strip's place."""
        action, keys = self.body.actions.find(name), self.keys
        hit = keys.hits[old.frame] if old and old.kind == HIT else Hit(frame, self.body.name, name, on=on)
        if old:
            frame = round(old.impact or self._after(old.first, _wind_up(action))) if lands else math.ceil(old.first)
            keys = keys.without({KeyId(old.kind, old.frame)} if action.loops else old.keys)
            if action.loops and old.free is None and math.ceil(old.end) < self.with_keys(keys)._next_start(frame) - 1:
                keys = keys.with_key(ActionKey(math.ceil(old.end), FREE))
        if not lands:
            return self.with_keys(keys.with_key(ActionKey(frame, name)))
        hit = replace(hit, frame=frame, action=name)
        speeds = None if hit.is_ranged else hit.speeds
        hit = replace(hit, prop=prop_for(hit, self.body, keys.notes.values()), speeds=speeds)
        return self.with_keys(keys.with_key(hit))

    def _flights(self) -> Iterator[Strip]:
        """Each stands for all the root keys from its take-off to its landing."""
        stored = {key.frame: key for key in self.path}
        roots = sorted(self.keys.roots.items())
        path = [replace(stored[source], frame=frame) for frame, source in roots if source in stored]
        for first, last in flights_of(path):
            frames = tuple(frame for frame, _ in roots if first <= frame <= last)
            yield Strip(self.fighter, FLIGHT, first, first, last, note=FLIGHT, roots=frames)

    def _end_of(self, note: Note) -> int:
        """A manner holds until its own next key."""
        if note.kind not in MANNERS:
            return note.last
        later = (each.first for each in self.keys.notes.values() if each.kind == note.kind and each.first > note.first)
        return min(later, default=max(self.last + 1, note.first))

    def _after(self, frame: float, seconds: float) -> float:
        """The frame that is so much later on the fight's clock, which slow motion and hit-stop hold back."""
        if not seconds:
            return frame
        return round(float(self.timing.frame_at(self.timing.step_at(frame) + seconds * STEP_RATE)), 6)

    def _speed(self, action: Action, first: float, end: float) -> float:
        """At which it fills those frames."""
        seconds = (self.timing.step_at(end) - self.timing.step_at(first)) / STEP_RATE
        return round(min(max(action.seconds / max(seconds, 1e-6), SLOWEST), FASTEST), 4)

    def _known(self, keys: Iterable[ActionKey | Hit]) -> Iterator[tuple[ActionKey | Hit, Action]]:
        for key in keys:
            with contextlib.suppress(ChoreographyError):  # Simulate reports an action that the pack lacks
                if action := self.body.actions.keyed(key.action):
                    yield key, action

    def _phases(self, hit: Hit, action: Action) -> Phases:
        return phases_of(hit, self.body, action, self.weight)

    def _borders(self, hit: Hit, action: Action) -> Borders:
        """Once the take shows when a throw or a shot is released, the middle of its strip is the flight."""
        borders = borders_of(hit, self._phases(hit, action), self.timing)
        if not (hit.is_ranged and hit.frame in self.releases):
            return borders
        flight = hit.frame - self.releases[hit.frame]
        return Borders(borders.first - flight, hit.frame - flight, hit.frame, max(borders.end - flight, hit.frame + 1))

    def _starts(self) -> list[float]:
        known = self._known(self.keys.hits.values())
        wind_ups = (self._borders(hit, action).first for hit, action in known if isinstance(hit, Hit))
        return [*sorted([*self.keys.actions, *wind_ups]), math.inf]

    def _next_start(self, frame: float) -> float:
        starts = self._starts()
        return min(starts[bisect_right(starts, frame)], self.last + 1)

    def _keyed(self) -> list[Strip]:
        """Return a strip for each hit key and action key whose action the body has."""
        starts = self._starts()
        known = self._known([*self.keys.hits.values(), *self.keys.actions.values()])
        return [self._strip(key, action, starts[bisect_right(starts, key.frame)]) for key, action in known]

    def _strip(self, key: ActionKey | Hit, action: Action, cut: float) -> Strip:
        """Return the strip of one key. `cut` is the frame on which the next key takes over."""
        if isinstance(key, Hit):
            first, top, impact, end = self._borders(key, action)
            note = f"> {_hit_words(key) or 'hit'}"
            return Strip(
                self.fighter, HIT, key.frame, first, min(end, cut), action, impact, note=note, on=key.on, top=top
            )
        end = self._after(key.frame, action.seconds / key.speed)
        if action.loops and cut < math.inf:
            end = cut
        elif action.loops and key.frame <= self.last:
            end = self.last + 1
        free = int(cut) if cut <= end and self.keys.frees(int(cut)) else None
        strip = Strip(self.fighter, ACTION, key.frame, key.frame, min(end, cut), action, free=free)
        impact = self._after(key.frame, _wind_up(action) / key.speed)
        note = f"x{key.speed:.2g}" if key.speed != 1 else ""
        return replace(strip, impact=impact if action.impact and impact < strip.end else None, note=note)

    def _choices(self, keyed: list[Strip]) -> Iterator[Strip]:
        """What the take plays between the keyed strips."""
        gaps, reached = [], -math.inf
        for first, end in sorted((strip.first, strip.end) for strip in keyed):
            if first > reached:
                gaps.append((reached, first))
            reached = max(reached, end)
        gaps.append((reached, math.inf))
        for span in self.played:
            for opens, closes in gaps[max(bisect_right(gaps, (span.first, math.inf)) - 1, 0) :]:
                first, end = max(span.first, opens), min(span.end, closes)
                if opens >= span.end:
                    break
                if end - first >= min(_SLIVER, span.end - span.first):
                    impact = span.impact if span.impact is not None and first <= span.impact < end else None
                    yield Strip(self.fighter, CHOICE, math.ceil(round(first, 6)), first, end, span.action, impact)


def _wind_up(action: Action) -> float:
    """Seconds."""
    return action.impact.progress * action.seconds if action.impact else 0.0


def _hit_words(hit: Hit) -> str:
    thrown = "" if hit.knock_back is None else f"{hit.knock_back:.2g} m"
    stop = f"stop {hit.stop}" if hit.stop else ""
    hold = f"hold {hit.hold}" if hit.hold else ""
    landing = "to a mark" if hit.to else ""
    speeds = " ".join(f"x{speed:.2g}" for speed in hit.speeds or ())
    prop = f"with {hit.prop}" if hit.prop else ""
    return " ".join(filter(None, (hit.part, hit.reaction, prop, thrown, landing, hold, speeds, stop)))
